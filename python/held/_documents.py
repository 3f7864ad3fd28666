"""Documents and their entities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from . import _held

if TYPE_CHECKING:
    import pandas

_coloured_roots: list[str] = []
"""The root labels that were shown so far, so that each keeps its colour throughout a notebook."""


@dataclass(slots=True)
class Entity:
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
    """

    start: int
    end: int
    label: str
    text: str = ""
    path: list[str] = field(default_factory=list)
    depth: int = 0
    score: float | None = None
    partial: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The entity as the JSON Lines format has it."""
        record = {"start": self.start, "end": self.end, "text": self.text, "label": self.label}
        record |= {"path": list(self.path), "depth": self.depth}
        if self.score is not None:
            record["score"] = self.score
        if self.partial:
            record["partial"] = True
        return record


_ENTITY_KEYS = [one.name for one in fields(Entity)]


@dataclass(slots=True)
class Document:
    """A text with its entities. A notebook shows it highlighted.

    Attributes:
        text: The untouched text.
        entities: Sorted by start, then longest first. `None` means not annotated, and `[]` checked and empty.
        id: The record's `id`, if it has one.
        extra: The record's other keys or columns, which pass through tagging.
    """

    text: str
    entities: list[Entity] | None = None
    id: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    _origin: _held.Origin | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check(self)
        for entity in self.entities or ():
            if not entity.text:
                entity.text = self.text[entity.start : entity.end]
            if not entity.path:
                entity.path = [entity.label]

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Document":
        """From a record of the JSON Lines format. It needs `text`, and each entity `start`, `end` and `label`."""
        extra = dict(record)
        try:
            text, written = extra.pop("text"), extra.pop("entities", None)
            entities = None if written is None else [_as_entity(one) for one in written]
        except KeyError as missing:
            remedy = 'write {"text": ..., "entities": [{"start": 0, "end": 4, "label": "PERSON"}]}'
            raise ValueError(f"the key {missing} is missing; {remedy}") from None
        return cls(text, entities, extra.pop("id", None), extra)

    def to_dict(self) -> dict[str, Any]:
        """The document as a record of the JSON Lines format, ready for `json.dumps`."""
        record: dict[str, Any] = {"text": self.text} if self.id is None else {"id": self.id, "text": self.text}
        if self.entities is not None:
            record["entities"] = [entity.to_dict() for entity in self.entities]
        return record | self.extra

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each entity, as `held.to_pandas` gives."""
        return to_pandas([self])

    def _repr_html_(self) -> str:
        html, _coloured_roots[:] = _held.html(self, _coloured_roots)
        return html

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.entities, self.id, self.extra)


def check(document: Document) -> None:
    """Only the types. The native module checks the entities against the text."""
    if not isinstance(document.text, str):
        raise TypeError(f"a document's text must be a str, not {type(document.text).__name__}")
    if not isinstance(document.entities, list | tuple | None):
        raise TypeError(f"a document's entities must be a list or None, not {type(document.entities).__name__}")
    for entity in document.entities or ():
        if not isinstance(entity, Entity):
            raise TypeError(f"write an entity as held.Entity(start, end, label), not as {type(entity).__name__}")
        if not all(hasattr(offset, "__index__") and 0 <= offset < 1 << 32 for offset in (entity.start, entity.end)):
            raise ValueError(f"an entity lies at {entity.start!r}..{entity.end!r}; start and end must be ints from 0 up")
        if not isinstance(entity.label, str):
            raise TypeError(f"a label must be a str, not {entity.label!r}")


def _as_entity(written: Entity | Mapping[str, Any]) -> Entity:
    if isinstance(written, Entity):
        return written
    if not isinstance(written, Mapping):
        raise TypeError(f"write an entity as a dict with start, end and label, not as {type(written).__name__}")
    optional = {key: written[key] for key in _ENTITY_KEYS[3:] if written.get(key) is not None}
    return Entity(written["start"], written["end"], written["label"], **optional)


def to_pandas(documents: Document | Iterable[Document]) -> "pandas.DataFrame":
    """One row for each entity: the `document`'s position from 0, its `id`, and the entity's fields.

    A document without entities has no row. This needs pandas.
    """
    import pandas

    rows = [
        [position, document.id, *(getattr(entity, key) for key in _ENTITY_KEYS)]
        for position, document in enumerate([documents] if isinstance(documents, Document) else documents)
        for entity in document.entities or ()
    ]
    types = {"document": int, "start": int, "end": int, "depth": int, "score": float, "partial": bool}
    return pandas.DataFrame(rows, columns=["document", "id", *_ENTITY_KEYS]).astype(types)
