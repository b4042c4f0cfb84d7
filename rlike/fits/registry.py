"""The fitters among the public names: those that return a fit."""

import importlib
import inspect
from functools import cache

from rlike.fits.fit import Fit


@cache
def fitters() -> dict[str, type[Fit]]:
    """Each fitter's name, with the class of its fits."""
    package, found = importlib.import_module("rlike"), {}
    for name in dir(package):
        function = getattr(package, name)
        if inspect.isfunction(function):
            kind = function.__annotations__.get("return")
            kind = inspect.unwrap(function).__globals__.get(kind) if isinstance(kind, str) else kind
            if isinstance(kind, type) and issubclass(kind, Fit):
                found[name] = kind
    return found
