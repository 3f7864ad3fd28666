"""Checks what users pass, and brings it into the forms that the native module takes."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict

from ._documents import Document, is_missing, settle

Path: TypeAlias = str | os.PathLike[str]
Record: TypeAlias = Document | Mapping[str, Any]
Tree: TypeAlias = Path | Mapping[str, Sequence[str]]
Renaming: TypeAlias = Mapping[str, str | None]
PATH = (str, os.PathLike)


class Reading(TypedDict, total=False):
    """How to read files, under the names of the command line's flags."""

    from_: str | None
    lines: bool
    skip_bad: bool
    text_column: str | None
    id_column: str | None
    sheet: str | None
    encoding: str | None
    offsets: str | None
    tag_names: Path | Sequence[str] | None
    gaps: str | None
    empty_ann: str | None
    names: Mapping[str, str] | Sequence[str] | None
    texts: Path | None
    annotated_for: Sequence[str] | None


_Value: TypeAlias = str | bool | list[str] | None
_FOR_MEMORY_TOO = ("names", "annotated_for")


class Options(NamedTuple):
    """What all jobs share."""

    reading: dict[str, _Value]
    map: list[tuple[str, str]]
    force: bool = False
    threads: int = 0


def reading(options: Reading, *inputs: object) -> dict[str, _Value]:
    """Every option, as a truth value, a text or a list. Of the `inputs`, a `str` is a path."""
    values: dict[str, _Value] = {
        name: False if kind is bool else None for name, kind in Reading.__annotations__.items()
    }
    for name, value in options.items():
        if name not in values:
            raise TypeError(
                f'unexpected keyword argument {name!r}; a setting of the recipe goes into set={{"epochs": 20}}, and '
                f"the options for reading files are {', '.join(Reading.__annotations__)}"
            )
        if Reading.__annotations__[name] is bool:
            values[name] = bool(value)
        elif name in _FOR_MEMORY_TOO and value is not None:
            values[name] = _listed(value)
        elif value is not None:
            values[name] = ",".join(value) if isinstance(value, list | tuple) else str(value)
    for_files = [name for name, value in values.items() if value and name not in _FOR_MEMORY_TOO]
    if for_files and not any(isinstance(one, str) for one in inputs):
        raise TypeError(f"{', '.join(for_files)}: this is for reading files, and all documents here are in memory")
    return values


def _listed(labels: Any) -> list[str]:
    if isinstance(labels, Mapping):
        return [f"{label}={column}" for label, column in labels.items()]
    return [labels] if isinstance(labels, str) else list(labels)


def renaming(map: Renaming | None) -> list[tuple[str, str]]:
    return [(old, new or "") for old, new in mapping(map, "map", '{"PER": "PERSON"}').items()]


def mapping(argument: Mapping[str, Any] | None, name: str, example: str) -> Mapping[str, Any]:
    if argument is not None and not isinstance(argument, Mapping):
        raise TypeError(f"{name} must be a dict such as {example}, not {type(argument).__name__}")
    return argument or {}


def optional_path(argument: Path | None) -> str | None:
    return None if argument is None else os.fspath(argument)


def tree(labels: Tree | None) -> str | list[tuple[str, list[str]]] | None:
    if labels is None or isinstance(labels, PATH):
        return optional_path(labels)
    example = '{"PERSON": ["VICTIM", "SUSPECT"]}'
    families = mapping(labels, "labels", f"{example}, or a path")
    if any(isinstance(children, str) for children in families.values()):
        raise TypeError(f"in labels, each parent needs a list, such as {example}")
    return [(parent, list(children)) for parent, children in families.items()]


def thread_count(threads: int | None) -> int:
    """As the native module takes it: 0 is all cores."""
    if threads is not None and operator.index(threads) < 1:
        raise ValueError(f"threads must be at least 1, or None for all cores, not {threads}")
    return threads or 0


def probability(min_score: float) -> float:
    if not 0 <= min_score <= 1:
        raise ValueError(f"min_score must be a number from 0 to 1, not {min_score}")
    return min_score


def items(argument: Iterable[Any], name: str) -> Iterator[Any]:
    """Refuses what can be iterated, but gives characters, keys or the names of columns."""
    if isinstance(argument, str | bytes | Mapping | Document):
        raise TypeError(f"{name} takes many, and this is one {type(argument).__name__}; put it into a list")
    if hasattr(argument, "columns"):
        raise TypeError(f'{name} takes no table; give one column, such as df["text"], or df.to_dict("records")')
    return iter(argument)


def document(item: object, position: int | None = None, with_entities: bool = True) -> Document:
    """From a text, a record or a document. `position` counts from 0, and messages from 1, as in a file."""
    if isinstance(item, str):
        return Document(item)
    place = "" if position is None else f"document {position + 1}: "
    if not isinstance(item, Document | Mapping):
        remedy = '; leave out missing values, or make them ""' if is_missing(item) else ""
        if position is None and isinstance(item, Iterable) and not isinstance(item, bytes):
            remedy = "; tag_many takes many texts"
        raise TypeError(f"{place}expected a str, a held.Document or a dict, not {type(item).__name__}{remedy}")
    try:
        if isinstance(item, Mapping):
            return Document.from_dict(item if with_entities else {**item, "entities": None})
        if not with_entities:
            return Document(item.text, None, item.id, dict(item.extra))
        settle(item)
        return item
    except (TypeError, ValueError) as problem:
        raise type(problem)(f"{place}{problem}") from None


def labelled(argument: Path | Iterable[Record], name: str) -> str | list[Document]:
    if isinstance(argument, PATH):
        return os.fspath(argument)
    documents = []
    for position, item in enumerate(items(argument, name)):
        if isinstance(item, PATH):
            raise TypeError(
                f"{name}: item {position + 1} is a text or a path, not a labelled document; "
                "for several files, add up what held.read returns"
            )
        documents.append(document(item, position))
    return documents
