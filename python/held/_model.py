"""A trained recogniser."""

import bisect
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from . import _arguments, _held, _messages
from ._arguments import Path, Reading, Record, Renaming
from ._documents import Document, Entity
from ._redacted import Names, Redacted, Style, hiding

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

_BATCH_SECONDS = 0.25
"""Batches grow until they take about this long, so that results come soon and Ctrl-C is heard."""
_BATCH_CHARACTERS = 2 << 20
_CHARACTERS_A_DOCUMENT = 100
"""What a document weighs beyond its text."""
_LONG_TEXT = 20_000
"""In characters. A shorter text has too few windows to share out among threads."""


class Model:
    """A trained recogniser, from `held.load` or `held.train`.

    Threads can share it, it works after a fork, and it pickles as the bytes of its file.

    Attributes:
        threads: The most threads that one call uses. `None` is one for each core.
    """

    __slots__ = ("__weakref__", "_joined", "_native", "threads")
    _native: _held.Model
    _joined: tuple[object, _held.Model] | None
    """The last `with_` and `map`, and the model that they made. It keeps its threads and word caches."""
    threads: int | None

    def __init__(self) -> None:
        raise TypeError("a model comes from held.load(path) or held.train(...)")

    @classmethod
    def _around(cls, native: _held.Model, threads: int | None) -> "Model":
        _arguments.thread_count(threads)
        model = object.__new__(cls)
        model._native, model.threads = native, threads
        model._joined = None
        return model

    @classmethod
    def from_bytes(cls, data: bytes, threads: int | None = None) -> "Model":
        """Reads the bytes of a model file."""
        return cls._around(
            _held.Model.from_bytes(data if isinstance(data, bytes) else bytes(memoryview(data))), threads
        )

    def to_bytes(self) -> bytes:
        """The bytes of the model file."""
        return self._native.to_bytes()

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the model file, whole or not at all.

        It replaces a model, and refuses a project, a labelled corpus or a read-only file. Any other file is kept as
        `PATH.1.old`. `force` just replaces.
        """
        self._native.save(os.fspath(path), force, _messages.listener(quiet=True))

    @property
    def labels(self) -> list[str]:
        """The labels that it knows, parents included, sorted."""
        return self._native.labels()

    def info(self) -> dict[str, Any]:
        """Its labels, tree, training and recipe, as `held info --json` prints them."""
        facts: dict[str, Any] = json.loads(self._native.info())
        return facts

    def tag(
        self,
        text: str | Record,
        *,
        min_score: float = 0.0,
        keep_spans: bool = False,
        with_: "Others" = (),
        map: Renaming | None = None,
    ) -> Document:
        """Finds the entities of one text.

        Args:
            text: A string, or a document or dict, whose `id` and other keys pass through. It is not changed.
            min_score: Keeps only entities that score at least this. An unsure role first backs off to its parent.
            keep_spans: Keeps the document's own entities, and only chooses their roles and groups.
            with_: One more model, or a list, whose spans are added.
            map: New names for labels, such as `{"PER": "PERSON"}`. `None` as a new name drops the label.
        """
        document, threads = _arguments.document(text, None, keep_spans), _arguments.thread_count(self.threads)
        run = _Run(self, min_score, keep_spans, with_, map)
        (tagged,) = run.tag([document], threads if len(document.text) > _LONG_TEXT else 1)
        run.warn()
        return tagged

    def tag_many(
        self,
        texts: Iterable[str | Record],
        *,
        min_score: float = 0.0,
        keep_spans: bool = False,
        with_: "Others" = (),
        map: Renaming | None = None,
        threads: int | None = None,
    ) -> Iterator[Document]:
        """Tags any number of texts on all cores, and yields their documents in order.

        It is lazy, and reads a batch ahead. If a text is bad or `texts` raises, the documents before it come first.
        The options are those of `tag`, and `threads` overrides the model's own limit.
        """
        count = _arguments.thread_count(self.threads if threads is None else threads)
        return _Run(self, min_score, keep_spans, with_, map).tag_many(_arguments.items(texts, "tag_many"), count)

    def fill(
        self,
        register: Path | Iterable[Record],
        *,
        output: Path | None = None,
        force: bool = False,
        with_: "Others" = (),
        map: Renaming | None = None,
        **reading: "Unpack[Reading]",
    ) -> list[dict[str, Any]]:
        """A row for each document, with its names, `score` and `check`, as `held tag --rows documents` writes it.

        Args:
            register: A table or any other file of documents, or its records.
            output: Also writes the rows to this file. A workbook marks the cells that the model filled in.
            force: Replaces whatever is at `output`, and keeps no copy of it.
            with_: One more model, or a list, whose spans are added.
            map: New names for the model's labels.
            **reading: How to read it, as in `held.read`. With `names`, only rows with no name are filled in, and the
                others are checked.
        """
        rows, renaming = _arguments.labelled(register, "register"), _arguments.renaming(map)
        options = _arguments.Options(
            _arguments.reading(reading, rows), renaming, force, _arguments.thread_count(self.threads)
        )
        model, path = self._with(with_, renaming), _arguments.optional_path(output)
        filled: list[dict[str, Any]] = json.loads(_held.fill(model, rows, path, options, _messages.listener(False)))
        return filled

    def redact(
        self,
        text: str | Record,
        *,
        only: Names = (),
        column: Names = (),
        keep: Names = (),
        recall: float | None = None,
        style: Style = "placeholder",
        with_: "Others" = (),
        map: Renaming | None = None,
    ) -> Redacted:
        """Redacts a string, or a document or dict. Of its keys only `id` and those of `column` and `keep` stay.

        The options are those of `held.redact`, which takes files.
        """
        document, renaming = _arguments.document(text, None, False), _arguments.renaming(map)
        threads = _arguments.thread_count(self.threads) if len(document.text) > _LONG_TEXT else 1
        written, warning = _held.redact_one(
            self._with(with_, renaming),
            [document],
            hiding(only, column, keep, recall, style),
            _arguments.Options(_arguments.reading({}), renaming, False, threads),
        )
        if warning is not None:
            _messages.warn(warning)
        record, key = json.loads(written)
        return Redacted(record.pop("text"), record.pop("id", None), record, key)

    def _with(self, with_: "Others", renaming: list[tuple[str, str]]) -> _held.Model:
        given = others(with_)
        if not given:
            return self._native
        changed = [os.stat(other).st_mtime_ns for other in given if isinstance(other, str) and os.path.exists(other)]
        key, joined = (given, changed, renaming), self._joined
        # Any of the lists of a file of rules may have changed.
        has_lists = any(str(other).startswith("rules:") and other != "rules:builtin" for other in given)
        if joined is None or joined[0] != key or has_lists:
            loaded = [load(other)._native if isinstance(other, str) else other for other in given]
            joined = self._joined = key, self._native.join(loaded, renaming)
        return joined[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(), self.threads)

    def __repr__(self) -> str:
        return f"<held.Model: {self.info()['recipe']['base']}, labels {', '.join(self.labels)}>"


Others = Path | Model | Iterable[Path | Model]


def native(model: Path | Model) -> str | _held.Model:
    if not isinstance(model, (Model, *_arguments.PATH)):
        raise TypeError(f"expected a held.Model or its path, not {type(model).__name__}")
    return model._native if isinstance(model, Model) else os.fspath(model)


def others(with_: Others) -> list[str | _held.Model]:
    return [native(with_)] if isinstance(with_, (Model, *_arguments.PATH)) else [native(other) for other in with_]


def load(path: Path, *, threads: int | None = None, quiet: bool = False) -> Model:
    """Reads a model file. `hf:NAME` stands for a Hugging Face token-classification model, which may be downloaded.

    `rules:FILE` and `rules:builtin` stand for rules.

    Args:
        path: The file, from `held train` or `Model.save`.
        threads: The most threads that one call of the model uses. The default is one for each core.
        quiet: Says nothing of a download.
    """
    return Model._around(_held.Model.load(os.fspath(path), _messages.listener(quiet)), threads)


class _Run:
    """One call of `tag` or `tag_many`."""

    def __init__(self, model: Model, min_score: float, keep_spans: bool, with_: Others, map: Renaming | None) -> None:
        self.keep_spans = bool(keep_spans)
        renaming = _arguments.renaming(map)
        joined = model._with(with_, renaming)
        if self.keep_spans and joined is not model._native:
            raise ValueError("keep_spans adds no spans, and with_ adds another model's; give only one of them")
        self.native = _held.Tagging(joined, _arguments.probability(min_score), self.keep_spans, renaming)
        self.warn()

    def warn(self) -> None:
        for message in self.native.take_warnings():
            _messages.warn(message)

    def tag(self, batch: list[Document], threads: int) -> Iterator[Document]:
        found = self.native.tag(batch if self.keep_spans else [document.text for document in batch], threads)
        for document, rows in zip(batch, found, strict=True):
            text, tagged = document.text, Document(document.text, None, document.id, dict(document.extra))
            if rows is not None:
                tagged.entities = []
                for start, end, label, path, depth, score, partial, group, support, given in rows:
                    extra = {} if given is None else dict(document.entities[given].extra)
                    entity = Entity(start, end, label, text[start:end], path, depth, score, partial, group, extra)
                    entity._support = support  # type: ignore[misc]  # mypy overlooks the inherited slot
                    tagged.entities.append(entity)
                _set_pages(tagged)
            yield tagged

    def tag_many(self, items: Iterator[object], threads: int) -> Iterator[Document]:
        documents = (_arguments.document(item, position, self.keep_spans) for position, item in enumerate(items))
        characters = 1.0
        try:
            while True:
                batch, failure = _take(documents, characters)
                if batch:
                    start = time.perf_counter()
                    tagged = list(self.tag(batch, threads))
                    growth = min(8.0, _BATCH_SECONDS / max(time.perf_counter() - start, 1e-6))
                    weight = sum(len(document.text) for document in batch) + _CHARACTERS_A_DOCUMENT * len(batch)
                    characters = min(weight * growth, _BATCH_CHARACTERS)
                    yield from tagged
                if failure is not None:
                    raise failure
                if not batch:
                    return
        finally:
            self.warn()


def _set_pages(document: Document) -> None:
    """Gives each entity of a PDF its `page`, as `held tag` does."""
    if "pages" not in document.extra:
        return
    breaks = [found.start() for found in re.finditer("\f", document.text)]
    if document.extra["pages"] == len(breaks) + 1:
        for entity in document.entities or []:
            entity.extra.setdefault("page", 1 + bisect.bisect_left(breaks, entity.start))


def _take(documents: Iterator[Document], characters: float) -> tuple[list[Document], Exception | None]:
    """The next batch, and the error that cut it short. A slow source gives small batches."""
    batch, deadline = [], time.perf_counter() + _BATCH_SECONDS
    try:
        for document in documents:
            batch.append(document)
            characters -= len(document.text) + _CHARACTERS_A_DOCUMENT
            if characters <= 0 or time.perf_counter() > deadline:
                break
    except Exception as failure:
        return batch, failure
    return batch, None
