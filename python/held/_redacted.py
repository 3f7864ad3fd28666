"""One redacted text, and the options of any redaction."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _held
from ._documents import Document

Style: TypeAlias = Literal["placeholder", "surrogate", "black"]
Names: TypeAlias = str | Iterable[str]


class Hiding(NamedTuple):
    """What is hidden and how, as the native module takes it."""

    only: list[str]
    column: list[str]
    keep: list[str]
    recall: float | None
    style: str


def hiding(only: Names, column: Names, keep: Names, recall: float | None, style: Style) -> Hiding:
    def listed(names: Names) -> list[str]:
        return [names] if isinstance(names, str) else list(names)

    return Hiding(listed(only), listed(column), listed(keep), recall, style)


@dataclass
class Redacted:
    """A record without the names that a model found. A model misses names: have a person read it.

    Attributes:
        text: The redacted text.
        id: The redacted `id`, if the record has one.
        extra: The keys that `column` and `keep` name.
        key: What each stand-in hides, as a line of `held redact --key`. Printing and `to_dict` leave it out.
    """

    text: str
    id: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    key: dict[str, Any] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The record as `held redact` writes it."""
        return Document(self.text, None, self.id, self.extra).to_dict()

    def restore(self, edited: str | None = None) -> str:
        """The original text. In an `edited` one, such as a summary, each stand-in becomes its group's fullest name."""
        restored = _held.restore_one([Document(self.text if edited is None else edited)], json.dumps(self.key))
        return str(json.loads(restored)["text"])
