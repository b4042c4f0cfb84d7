"""The errors and warnings that rlike raises."""

import difflib
import sys
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import FrameType

from rlike.quiet import IS_QUIET


class RlikeError(Exception):
    """The base of every error that rlike raises on purpose."""


class InputError(RlikeError, ValueError):
    """The data or an argument has a value that cannot be used."""


class FormulaError(InputError):
    """A formula or an R expression cannot be read or evaluated."""


class LimitError(InputError):
    """The input is past a stated limit of size or nesting."""


class ArgumentError(RlikeError, TypeError):
    """An argument is unknown, missing or of the wrong type."""


class RlikeWarning(UserWarning):
    """A result needs care."""


def _outside_rlike() -> tuple[FrameType, int]:
    frame, depth = sys._getframe(1), 1
    # A docstring example runs in its module's globals, but it is user code.
    while frame.f_back and _is_ours(frame.f_globals.get("__package__"), frame.f_code.co_filename):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


@lru_cache(maxsize=1024)
def _is_ours(package: str | None, filename: str) -> bool:
    return (package or "").partition(".")[0] == "rlike" and not filename.startswith("<doctest")


def caller_frame() -> FrameType:
    """The stack frame of the user's code that called into rlike."""
    return _outside_rlike()[0]


def warn(message: str) -> None:
    """Warns at the user's own line, unless this is a trial run."""
    if not IS_QUIET.get():
        warnings.warn(message, RlikeWarning, stacklevel=_outside_rlike()[1])


def squares_out_of_range(name: str) -> InputError:
    """The error for a variable whose squares would come out as Inf or zero."""
    return InputError(f"The squares of '{name}' are beyond floating point. Rescale it.")


def listing(items: Sequence[object], most: int = 6) -> str:
    """The first few items, quoted, for a message."""
    shown = ", ".join(f"'{item}'" for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or "" if none is near."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    typed = name.lower()
    completions = sorted((lower for lower in by_lower if lower.startswith(typed)), key=len)
    nearest = completions or difflib.get_close_matches(typed, by_lower, n=1)
    return f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""
