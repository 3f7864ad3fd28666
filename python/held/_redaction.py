"""Redacting and restoring files."""

import json
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _arguments, _held, _messages
from ._arguments import PATH, Options, Path, Reading, Renaming, optional_path, renaming, thread_count
from ._model import Model, Others, native, others
from ._redacted import Names, Style, hiding

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack


def redact(
    inputs: Path | Iterable[Path],
    model: Path | Model | None = None,
    *,
    output: Path,
    reviewed: bool = False,
    with_: Others = (),
    only: Names = (),
    column: Names = (),
    keep: Names = (),
    recall: float | None = None,
    style: Style = "placeholder",
    key: Path | None = None,
    keep_pictures: bool = False,
    to: str | None = None,
    force: bool = False,
    map: Renaming | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **reading: "Unpack[Reading]",
) -> dict[str, int]:
    """Redacts files, as `held redact` does. `Model.redact` takes a text instead.

    Returns the numbers of `documents` and `mentions`, and of those that came `annotated` and are still `leaking`.

    Args:
        inputs: A file or a folder, or a list of them.
        model: It finds what to mask.
        output: The file or folder to write.
        reviewed: Takes no model, and masks exactly the spans of a project or a file that a person has checked.
        with_: One more model, or a list, whose spans are masked too.
        only: Masks only these labels, and those below them.
        column: Further columns or keys to redact.
        keep: Columns or keys to copy, but for the names that are masked elsewhere in their record.
        recall: The share of the labelled words to hide on the model's dev data, such as 0.95.
        style: What stands in a name's place.
        key: Also writes what each stand-in hides to this file.
        keep_pictures: Leaves the pictures in a copy of a Word file, a PDF, a web page or a mail.
        to: The format of the output, if its name does not tell.
        force: Replaces whatever is at `output`.
        map: New names for the model's labels. `None` as a new name leaves the label unmasked.
        threads: The most threads.
        quiet: Shows no progress.
        **reading: How to read files, as in `held.read`.
    """
    if (model is None) != bool(reviewed):
        raise TypeError("give either a model, or reviewed=True")
    paths = _paths(inputs)
    counts: dict[str, int] = json.loads(
        _held.redact(
            first=None if model is None else native(model),
            with_=others(with_),
            inputs=paths,
            output=os.fspath(output),
            to=to,
            hiding=hiding(only, column, keep, recall, style),
            key=optional_path(key),
            keep_pictures=bool(keep_pictures),
            options=Options(_arguments.reading(reading, *paths), renaming(map), force, thread_count(threads)),
            listener=_messages.listener(quiet),
        )
    )
    return counts


def restore(
    inputs: Path | Iterable[Path],
    *,
    key: Path,
    output: Path,
    to: str | None = None,
    force: bool = False,
    **reading: "Unpack[Reading]",
) -> dict[str, int]:
    """Puts the originals back into files, as `held restore` does. `Redacted.restore` does so in memory.

    Returns the numbers of `documents` and `mentions`, and of the documents that had been `edited`.

    Args:
        inputs: A redacted file or folder, or a list of them.
        key: The file that their redaction wrote.
        output: The file or folder to write.
        to: The format of the output, if its name does not tell.
        force: Replaces whatever is at `output`, and keeps no copy of it.
        **reading: How to read files, as in `held.read`.
    """
    paths = _paths(inputs)
    options = Options(_arguments.reading(reading, *paths), [], force)
    counts: dict[str, int] = json.loads(
        _held.restore(paths, os.fspath(key), os.fspath(output), to, options, _messages.listener(quiet=False))
    )
    return counts


def _paths(inputs: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(path) for path in ([inputs] if isinstance(inputs, PATH) else inputs)]
