"""What None means in `update`: the argument is taken away, so its default returns."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any


def with_defaults(fitter: Callable[..., object], changes: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(fitter).parameters
    return {name: parameters[name].default if value is None else value for name, value in changes.items()}
