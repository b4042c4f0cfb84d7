"""Calls that take `x` and `y`, or a formula and its data, which may stand in their places."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from rlike.calls.recording import Call
from rlike.design.specification import Specification, specify
from rlike.errors import ArgumentError, listing
from rlike.fits.refitting import record_fit
from rlike.formulas.terms import Formula

_CODE = ("x", "formula", "subset", "weights", "offset")
_FORMULA_ONLY = ("data", "subset", "na_action", "contrasts", "env")


def _has_formula(given: Mapping[str, object]) -> bool:
    return given["formula"] is not None or isinstance(given["x"], str | Formula)


def record_fit_call(
    function: Callable[..., object], given: Mapping[str, object], dots: Collection[str] = ()
) -> Call:
    """A formula and its data are shown under their own names, wherever they were given."""
    call = record_fit(function, given, code=_CODE, dots=dots)
    if not _has_formula(given):
        return call
    others = (name for name in call.parameters if name not in ("x", "y", "formula", "data"))
    return renamed(call, ("formula", "data", *others), x="formula", y="data")


def renamed(call: Call, parameters: tuple[str, ...], **names: str) -> Call:
    arguments = tuple((names.get(name, name), node) for name, node in call.arguments)
    return replace(call, arguments=arguments, parameters=parameters)


def specification_of(given: Mapping[str, Any]) -> Specification | None:
    """None for a call on a matrix. `given` holds the call's arguments by name."""
    if not _has_formula(given):
        if misplaced := [name for name in _FORMULA_ONLY if given[name] is not None]:
            raise ArgumentError(f"{listing(misplaced)} can go only with a formula, and 'x' is not one.")
        return None
    x, y, formula, data = given["x"], given["y"], given["formula"], given["data"]
    if (x is not None and formula is not None) or (y is not None and data is not None):
        raise ArgumentError("Give either 'x' and 'y', or a formula and its 'data', and not both.")
    return specify(
        formula if x is None else x,
        data if y is None else y,
        subset=given["subset"],
        weights=given["weights"],
        offset=given.get("offset"),
        na_action="na.omit" if given["na_action"] is None else given["na_action"],
        contrasts=given["contrasts"],
        env=given["env"],
    )
