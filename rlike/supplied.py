"""Calls a function that the user passed as an argument."""

from collections.abc import Callable

from rlike.errors import ArgumentError, RlikeError


def call_supplied(function: Callable[..., object], argument: str, wanted: str, *args: object) -> object:
    """If it fails, the error names the argument and says that it must be a function of `wanted`."""
    try:
        return function(*args)
    except RlikeError:
        raise
    except (TypeError, ValueError, AttributeError, LookupError) as error:
        raise ArgumentError(
            f"'{argument}' must be a function of {wanted}, but calling it gave {error!r}."
        ) from error
