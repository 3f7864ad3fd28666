"""Documents and their entities."""

import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, get_args

from . import _held

if TYPE_CHECKING:
    import pandas

Rows = Literal["entities", "groups", "documents"]

_coloured_roots: list[str] = []
"""The root labels that were shown so far, so that each keeps its colour throughout a notebook."""


class _WithSupport:
    """How much an entity's context speaks for its role. Not a field, since no file holds it."""

    __slots__ = ("_support",)
    _support: float


@dataclass(slots=True)
class Entity(_WithSupport):
    """A labelled stretch of a text. To label by hand, `Entity(start, end, label)` is enough.

    Attributes:
        start: The first character. `document.text[start:end]` is the entity.
        end: One past the last.
        label: Spelled as in the training data.
        text: The text between `start` and `end`.
        path: The labels from the root of the tree down to `label`.
        depth: How many entities lie around this one.
        score: The estimated probability that this span with this label is right. Gold entities have none.
        partial: The label has finer roles, and which of them applies is unknown.
        group: The same for all entities of a document that name one person or thing.
        extra: Its other keys, such as `id`, which pass through.
    """

    start: int
    end: int
    label: str
    text: str = ""
    path: list[str] = field(default_factory=list)
    depth: int = 0
    score: float | None = None
    partial: bool = False
    group: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._support = 0.0  # type: ignore[misc]  # mypy overlooks the inherited slot

    def to_dict(self) -> dict[str, Any]:
        """The entity as the JSON Lines format has it."""
        record = {"start": self.start, "end": self.end, "text": self.text, "label": self.label}
        record |= {"path": list(self.path), "depth": self.depth}
        if self.score is not None:
            record["score"] = self.score
        if self.partial:
            record["partial"] = True
        if self.group is not None:
            record["group"] = self.group
        return record | self.extra


_ENTITY_KEYS = [one.name for one in fields(Entity) if one.name != "extra"]
_ENTITY_COLUMNS = [key for key in _ENTITY_KEYS if key != "group"]
_GROUP_COLUMNS = ["group", "name", "label", "score", "mentions", "evidence"]


class _WithOrigin:
    """Not a field, so that `dataclasses.asdict` and pandas pass it by."""

    __slots__ = ("_origin",)
    _origin: _held.Origin | None


@dataclass(slots=True)
class Document(_WithOrigin):
    """A text with its entities. A notebook shows it highlighted.

    Attributes:
        text: The untouched text.
        entities: Sorted by start, then longest first. `None` means not annotated, and `[]` checked and empty.
        id: The record's `id`, if it has one.
        extra: The record's other keys or columns, which pass through tagging.
    """

    text: str
    # With `Any` for `None`, type checkers ask for no test before a tagged document's entities are used.
    entities: list[Entity] | Any = None
    id: Any = None
    extra: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._origin = None  # type: ignore[misc]  # mypy overlooks the inherited slot
        if isinstance(self.entities, list | tuple):
            self.entities = [copy(entity) for entity in self.entities]
        settle(self)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Document":
        """From a record of the JSON Lines format. It needs `text`, and each entity `start`, `end` and `label`."""
        extra = dict(record)
        try:
            text, written = extra.pop("text"), extra.pop("entities", None)
            given = None if is_missing(written) else [_as_entity(one) for one in written]
        except KeyError as missing:
            remedy = 'write {"text": ..., "entities": [{"start": 0, "end": 4, "label": "PERSON"}]}'
            raise ValueError(f"the key {missing} is missing; {remedy}") from None
        document = cls(text, given, extra.pop("id", None), extra)
        for stated, real in zip(given or (), document.entities or (), strict=True):
            if stated.text and stated.text.strip() != real.text.strip():
                raise ValueError(
                    f"the entity {real.label} at {real.start}..{real.end} covers {real.text[:60]!r}, but its `text` "
                    f"says {stated.text[:60]!r}; offsets are those of the Python string, end exclusive"
                )
        return document

    def to_dict(self) -> dict[str, Any]:
        """The document as a record of the JSON Lines format."""
        settle(self)
        record: dict[str, Any] = {"text": self.text} if self.id is None else {"id": self.id, "text": self.text}
        if self.entities is not None:
            record["entities"] = [entity.to_dict() for entity in self.entities]
        return record | self.extra

    def groups(self) -> list[dict[str, Any]]:
        """Who did what: for each group and role its `group`, `name`, `label`, `score`, `mentions` and `evidence`."""
        settle(self)
        rows: list[dict[str, Any]] = json.loads(_held.groups(self))
        return rows

    def to_pandas(self, rows: Rows = "entities") -> "pandas.DataFrame":
        """Its table, as `held.to_pandas` gives."""
        return to_pandas([self], rows)

    @property
    def _keys(self) -> list[tuple[str, str]]:
        """Its id and its other keys, each with its value as JSON."""
        keys = self.extra if self.id is None else {"id": self.id, **self.extra}
        return [(str(key), _as_json(value)) for key, value in keys.items()]

    def _repr_html_(self) -> str:
        settle(self)
        html, _coloured_roots[:] = _held.html(self, _coloured_roots)
        return html

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.entities, self.id, self.extra)


def is_missing(value: object) -> bool:
    """As pandas writes it: `None`, NaN or `pandas.NA`."""
    return (
        value is None or (isinstance(value, float) and value != value) or type(value).__name__ in ("NAType", "NaTType")
    )


def _as_json(value: object) -> str:
    def plain(other: Any) -> object:
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return json.dumps(None if is_missing(value) else value, default=plain, skipkeys=True)


def settle(document: Document) -> None:
    """Checks the types, and works out anew what follows from the offsets and labels, which users may have changed."""
    if not isinstance(document.text, str):
        raise TypeError(f"a document's text must be a str, not {type(document.text).__name__}")
    if not isinstance(document.entities, list | tuple | None):
        raise TypeError(f"a document's entities must be a list or None, not {type(document.entities).__name__}")
    for entity in document.entities or ():
        if not isinstance(entity, Entity):
            raise TypeError(f"write an entity as held.Entity(start, end, label), not as {type(entity).__name__}")
        if not all(hasattr(offset, "__index__") and 0 <= offset < 1 << 32 for offset in (entity.start, entity.end)):
            raise ValueError(
                f"an entity lies at {entity.start!r}..{entity.end!r}; start and end must be ints from 0 up"
            )
        if not isinstance(entity.label, str):
            raise TypeError(f"a label must be a str, not {entity.label!r}")
        if not isinstance(entity.group, str | None):
            entity.group = str(entity.group)
        entity.start, entity.end = operator.index(entity.start), operator.index(entity.end)
        entity.text, path = document.text[entity.start : entity.end], list(entity.path)
        entity.path = path if path[-1:] == [entity.label] else [entity.label]


def _as_entity(written: Entity | Mapping[str, Any]) -> Entity:
    if isinstance(written, Entity):
        return written
    if not isinstance(written, Mapping):
        raise TypeError(f"write an entity as a dict with start, end and label, not as {type(written).__name__}")
    optional = {key: written[key] for key in _ENTITY_KEYS[3:] if not is_missing(written.get(key))}
    extra = {key: value for key, value in written.items() if key not in _ENTITY_KEYS}
    # `dataclasses.asdict` puts them under one key.
    extra |= extra.pop("extra") if isinstance(extra.get("extra"), Mapping) else {}
    return Entity(written["start"], written["end"], written["label"], **optional, extra=extra)


def _documents(documents: Document | Iterable[Document | Mapping[str, Any]]) -> Iterator[Document]:
    for given in [documents] if isinstance(documents, Document) else documents:
        if not isinstance(given, Document | Mapping):
            raise TypeError(f"to_pandas takes documents, such as those of model.tag_many, not {type(given).__name__}")
        document = given if isinstance(given, Document) else Document.from_dict(given)
        settle(document)
        yield document


def _with_names(documents: list[Document]) -> "pandas.DataFrame":
    import pandas

    names = [dict(_held.names(document)) for document in documents]
    labels = sorted({label for own in names for label in own})
    table = pandas.DataFrame(
        [{"text": one.text, **one.extra} for one in documents], columns=None if documents else ["text"]
    )
    if any(document.id is not None for document in documents):
        table.insert(0, "id", pandas.Series([document.id for document in documents], dtype=object))
    for label in labels:
        column = f"label.{label}" if label in ("id", "text", "entities") else label
        table = table.rename(columns={column: f"document.{column}"})
        table[column] = [own.get(label, "") for own in names]
    return table


def to_pandas(
    documents: Document | Iterable[Document | Mapping[str, Any]], rows: Rows = "entities"
) -> "pandas.DataFrame":
    """A table of tagged documents. This needs pandas.

    Args:
        documents: Those of `Model.tag_many`, for example.
        rows: With `entities`, a row has the `document`'s position from 0, its `id`, and an entity's fields. With
            `groups`, it has those two and a row of `Document.groups`. A document without entities has no such row.
            With `documents`, each has one row: its own keys, and its names under each label that occurs.
    """
    import pandas

    if rows not in get_args(Rows):
        raise ValueError(f"rows must be one of {', '.join(get_args(Rows))}, not {rows!r}")
    if rows == "documents":
        return _with_names(list(_documents(documents)))
    cells: list[list[Any]] = []
    for position, document in enumerate(_documents(documents)):
        if rows == "groups":
            cells += [[position, document.id, *(row[key] for key in _GROUP_COLUMNS)] for row in document.groups()]
        else:
            own = ([getattr(entity, key) for key in _ENTITY_COLUMNS] for entity in document.entities or ())
            cells += [[position, document.id, *row] for row in own]
    table = pandas.DataFrame(
        cells, columns=["document", "id", *(_GROUP_COLUMNS if rows == "groups" else _ENTITY_COLUMNS)]
    )
    if table["id"].hasnans:
        # Beside a missing id, pandas made whole numbers floats.
        table["id"] = pandas.Series([row[1] for row in cells], dtype=object)
    types = {"document": int, "start": int, "end": int, "depth": int, "score": float, "partial": bool, "mentions": int}
    return table.astype({column: kind for column, kind in types.items() if column in table})
