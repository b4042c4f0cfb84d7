"""Finds the method behind a generic function."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from rlike.errors import ArgumentError
from rlike.fits.fit import Fit
from rlike.fits.registry import fitters

Generic = TypeVar("Generic", bound=Callable[..., object])


def showing(method: Callable[..., object], *others: str) -> Callable[[Generic], Generic]:
    """Makes help() and completion show the arguments of lm's method, then the keywords of other models."""

    def described(generic: Generic) -> Generic:
        fit, *_, options = inspect.signature(generic).parameters.values()
        _, *own = inspect.signature(method).parameters.values()
        keywords = [inspect.Parameter(name, fit.KEYWORD_ONLY, default=...) for name in others]
        shown = [one.replace(annotation=one.empty) for one in (fit, *own, *keywords, options)]
        vars(generic)["__signature__"] = inspect.Signature(shown)
        return generic

    return described


def applies(owner: object, name: str) -> bool:
    """Whether `owner` is a result of rlike with this method or part."""
    if not (hasattr(type(owner), name) or name in getattr(owner, "__dict__", ())):
        return False
    if isinstance(owner, Fit):
        return name not in owner._lacking
    return any(kind.__module__.startswith("rlike.") for kind in type(owner).__mro__)


def method_of(owner: object, name: str, generic: str | None = None) -> Any:
    """`owner`'s method or part `name`, or an error that says that the generic does not apply."""
    if not applies(owner, name):
        fitter = owner.call.fitter if isinstance(owner, Fit) else None
        given = f"this fit by {fitter.__name__}()" if fitter else f"an object of type {type(owner).__name__}"
        if isinstance(owner, Fit) and name in owner._lacking and hasattr(type(owner), name):
            given += ", which was given a matrix and so has no formula"
        own = fitter and fitter.__name__
        others = [one for one, kind in fitters().items() if hasattr(kind, name) and one != own]
        hint = f" It takes a fit by {', '.join(others)}." if others and not hasattr(type(owner), name) else ""
        raise ArgumentError(f"{generic or name}() does not apply to {given}.{hint}")
    return getattr(owner, name)


def part_of(owner: object, name: str) -> Any:
    """For a generic such as deviance, which is a part of some fits and a method of others."""
    part = method_of(owner, name)
    return part() if callable(part) else part
