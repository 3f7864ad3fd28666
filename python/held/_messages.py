"""Warnings and progress."""

import sys
import warnings
from collections.abc import Callable
from types import FrameType


class DataWarning(UserWarning):
    """Something in the data was guessed, repaired or left out. The message counts and locates the cases."""


def warn(message: str) -> None:
    """Points at the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, DataWarning, stacklevel=level)


def listener(quiet: bool) -> Callable[[str, bool], None]:
    def hear(message: str, is_warning: bool) -> None:
        if is_warning:
            warn(message)
        elif not quiet:
            print(message, file=sys.stderr, flush=True)

    return hear
