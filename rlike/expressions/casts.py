"""R's as.numeric and its kin."""

from dataclasses import replace

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.errors import InputError, listing, warn
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.dates import in_unit, parsed
from rlike.expressions.operands import Operand, conformed
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, string

functions = Functions()

_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_TRUTHS = dict.fromkeys(("TRUE", "true", "True", "T"), 1) | dict.fromkeys(("FALSE", "false", "False", "F"), 0)


@functions.define("as.numeric as.double as.integer unclass", "x")
def _as_numeric(call: Call) -> Value:
    x = call["x"]
    # A factor's codes mean something only beside the levels that it had in the fit.
    levels = call.learn(
        lambda: x.value.levels if isinstance(x.value, Factor) and not x.value.is_text else None,
        partitionable=True,
    )
    if levels is not None:
        return Numeric(coerce.code_numbers(x.coded_by(levels).codes, first=1.0))
    values = _read_numbers(x, x.value) if isinstance(x.value, Factor) else x.vector()
    if called(call) != "as.integer":
        return Numeric(values)
    # As integers, levels read 100000 and not 1e+05.
    return Numeric(values.astype(np.int64) if (np.abs(values) < 2.0**63).all() else np.trunc(values))


def _read_numbers(x: Operand, text: Factor) -> Floats:
    numbers = coerce.text_numbers(text.levels)
    unread = [text.levels[code] for code in coerce.used_levels(text) if np.isnan(numbers[code])]
    unread = [level for level in unread if level.strip() not in ("", "NA", "NaN")]
    if unread:
        warn(f"NAs introduced by coercion: {x.label} holds {listing(unread)}.")
    return np.append(numbers, np.nan)[text.codes]


@functions.define("as.logical", "x")
def _as_logical(call: Call) -> Value:
    x = call["x"]
    if isinstance(x.value, Factor):
        return Logical(coerce.recode(x.value.codes, [_TRUTHS.get(level, -1) for level in x.value.levels]))
    return Logical(x.truth().ravel(order="F"))


@functions.define("as.character", "x")
def _as_character(call: Call) -> Value:
    return coerce.as_text(call["x"].value)


@functions.define("as.vector", "x")
def _as_vector(call: Call) -> Value:
    x = call["x"]
    if isinstance(x.value, Factor):
        return coerce.as_text(x.value)
    return x.value if isinstance(x.value, Logical) else Numeric(x.vector())


@functions.define("as.matrix", "x")
def _as_matrix(call: Call) -> Value:
    x = call["x"]
    return x.value if isinstance(x.value, Matrix) else Matrix(x.columns())


@functions.define("as.Date", "x format origin")
def _as_date(call: Call) -> Value:
    x, origin = call["x"], call.get("origin")
    if isinstance(x.value, Factor):
        return parsed(x.value, "days", pattern=call.string("format", "") or None)
    if isinstance(x.value, Numeric) and x.value.unit:
        days = in_unit(x.value, "days")
        return replace(days, values=np.floor(days.values))
    if origin is None:
        return Numeric(x.vector(), "days")
    return Numeric(x.vector() + parsed(string(coerce.texts_of(origin.value)[0]), "days").values, "days")


@functions.define("difftime", "time1 time2 units")
def _difftime(call: Call) -> Value:
    # R's default picks a unit from the data, so that the same term would change scale on new rows.
    unit = match_option(call.string("units", "auto"), "units", tuple(_SECONDS))
    ends = []
    for end in (call["time1"], call["time2"]):
        value = parsed(end.value, "seconds") if isinstance(end.value, Factor) else end.value
        if not isinstance(value, Numeric) or not value.unit:
            raise InputError(f"In {call.text}, {end.label} is not a date.")
        ends.append(Operand(in_unit(value, "seconds"), end.node))
    later, earlier = conformed(ends)
    return Numeric((later - earlier) / _SECONDS[unit])
