"""Finds the method behind a generic function."""

from typing import Any

from rlike.errors import ArgumentError


def applies(owner: object, name: str) -> bool:
    """Whether `owner` is a result of rlike with this method or part."""
    ours = any(kind.__module__.startswith("rlike.") for kind in type(owner).__mro__)
    return ours and (hasattr(type(owner), name) or name in getattr(owner, "__dict__", ()))


def method_of(owner: object, name: str, generic: str | None = None) -> Any:
    """`owner`'s method or part `name`, or an error that says that the generic does not apply."""
    if not applies(owner, name):
        raise ArgumentError(
            f"{generic or name}() does not apply to an object of type {type(owner).__name__}."
        )
    return getattr(owner, name)


def part_of(owner: object, name: str) -> Any:
    """For a generic such as deviance, which is a part of some fits and a method of others."""
    part = method_of(owner, name)
    return part() if callable(part) else part
