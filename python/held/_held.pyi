from collections.abc import Callable, Sequence
from typing import TypeAlias, final

from ._arguments import Options
from ._documents import Document
from ._jobs import Method
from ._redacted import Hiding

__all__ = [
    "VERSION",
    "Model",
    "Origin",
    "Tagging",
    "agree",
    "compare",
    "cross_validate",
    "evaluate",
    "fill",
    "groups",
    "html",
    "names",
    "read",
    "redact",
    "redact_one",
    "restore",
    "restore_one",
    "run",
    "train",
]

_Listener: TypeAlias = Callable[[str, bool], None]
_Pairs: TypeAlias = list[tuple[str, str]]
_Tree: TypeAlias = str | list[tuple[str, list[str]]]
_Documents: TypeAlias = str | list[Document]
_EntityRow: TypeAlias = tuple[int, int, str, list[str], int, float | None, bool, str | None, float, int | None]

VERSION: str

@final
class Origin: ...

@final
class Model:
    @staticmethod
    def load(path: str, listener: _Listener) -> Model: ...
    @staticmethod
    def from_bytes(data: bytes) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str, force: bool, listener: _Listener) -> None: ...
    def join(self, others: list[Model], map: _Pairs) -> Model: ...
    def info(self) -> str: ...
    def labels(self) -> list[str]: ...

@final
class Tagging:
    def __new__(cls, model: Model, min_score: float, keep_spans: bool, map: _Pairs) -> Tagging: ...
    def tag(self, batch: Sequence[str | Document], threads: int) -> list[list[_EntityRow] | None]: ...
    def take_warnings(self) -> list[str]: ...

def run(arguments: list[str]) -> int: ...
def html(document: Document, roots: list[str]) -> tuple[str, list[str]]: ...
def groups(document: Document) -> str: ...
def names(document: Document) -> _Pairs: ...
def read(path: str, labels: _Tree | None, options: Options, listener: _Listener) -> list[tuple[str, Origin]]: ...
def train(
    train: list[_Documents],
    output: str | None,
    labels: _Tree | None,
    unlabelled: list[str | Callable[[], list[str]]],
    method: Method,
    resume: bool,
    options: Options,
    listener: _Listener,
) -> Model: ...
def evaluate(
    gold: _Documents,
    system: _Documents | Model,
    is_model: bool,
    with_: list[str | Model],
    labels: _Tree | None,
    html: str | None,
    options: Options,
    listener: _Listener,
) -> str: ...
def cross_validate(
    gold: _Documents,
    folds: int,
    keep_together: str | None,
    order_by: str | None,
    labels: _Tree | None,
    unlabelled: list[str],
    method: Method,
    options: Options,
    listener: _Listener,
) -> str: ...
def compare(
    gold: _Documents,
    systems: list[str | Model],
    with_: list[str | Model],
    labels: _Tree | None,
    options: Options,
    listener: _Listener,
) -> str: ...
def agree(inputs: list[str], labels: _Tree | None, options: Options, listener: _Listener) -> str: ...
def fill(model: Model, register: _Documents, output: str | None, options: Options, listener: _Listener) -> str: ...
def redact_one(model: Model, record: list[Document], hiding: Hiding, options: Options) -> tuple[str, str | None]: ...
def restore_one(record: list[Document], key: str) -> str: ...
def redact(
    first: str | Model | None,
    with_: list[str | Model],
    inputs: list[str],
    output: str,
    to: str | None,
    hiding: Hiding,
    key: str | None,
    keep_pictures: bool,
    options: Options,
    listener: _Listener,
) -> str: ...
def restore(inputs: list[str], key: str, output: str, to: str | None, options: Options, listener: _Listener) -> str: ...
