"""`Surv()`, which checks and codes times to an event as a matrix whose column names tell the censoring."""

from collections.abc import Sequence

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.expressions.calls import Call, Functions
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.values import Factor, Matrix, Value
from rlike.formulas.deparse import deparse

functions = Functions()

RIGHT, COUNTING, INTERVAL = ("time", "status"), ("start", "stop", "status"), ("time1", "time2", "status")
# The status of an INTERVAL. In the other two it is one of the first two.
AFTER, EXACT, BEFORE, BETWEEN = range(4)
_COUNTS = {"right": (1, 2), "left": (2,), "interval": (3,), "counting": (3,), "interval2": (2,)}


@functions.define("Surv", "time time2 event type")
def _surv(call: Call) -> Value:
    given = [call["time"], *(call[name] for name in ("time2", "event") if call.syntax(name))]
    return survival_times(given, call["type"].factor().levels[0] if call.syntax("type") else None)


def survival_times(given: Sequence[Operand], type: str | None) -> Matrix:
    """From those of the time, the second time and the event that were given."""
    default = "counting" if len(given) == 3 else "right"
    kind = match_option(type or default, "type", tuple(_COUNTS))
    if len(given) not in _COUNTS[kind]:
        raise ArgumentError(f"Surv() of type '{kind}' takes {_COUNTS[kind][-1]} vectors, not {len(given)}.")
    rows = common_length(given)
    if kind == "interval2":
        lower, upper = np.broadcast_arrays(*map(_times, given))
        return _between(lower, upper, given)
    status = np.ones(rows) if len(given) == 1 else _status(given[-1], kind == "interval")
    times = list(map(_times, given[:-1] or given))
    if kind == "left":
        return _stacked(INTERVAL, times[0], np.ones(rows), BEFORE - status)
    if kind == "interval":
        upper = np.where(status == BETWEEN, times[1], np.where(status == AFTER, np.nan, times[0]))
        found = _between(np.where(status == BEFORE, np.nan, times[0]), upper, given)
        found.values[np.isnan(status) | ((status == BETWEEN) & np.isnan(times[0] + times[1])), 2] = np.nan
        return found
    if kind == "right":
        return _stacked(RIGHT, times[0], status)
    if (empty := times[0] >= times[1]).any():
        warn(
            f"In {empty.sum():,} of {rows:,} rows the stop time {given[1].label} is not after the start "
            f"time {given[0].label}, so they count as missing."
        )
    return _stacked(COUNTING, np.where(empty, np.nan, times[0]), times[1], status)


def _stacked(names: tuple[str, ...], *columns: Floats) -> Matrix:
    return Matrix(np.array(np.broadcast_arrays(*columns), dtype=float).T, names)


def _times(operand: Operand) -> Floats:
    if isinstance(operand.value, Factor):
        raise InputError(f"The time {operand.label} must be numbers, and it is text or a factor.")
    operand.require_one_column()
    return operand.vector()


def _status(operand: Operand, is_interval: bool) -> Floats:
    advice = f"Say which value is the event, as in Surv(time, {deparse(operand.node)} == "
    if isinstance(operand.value, Factor):
        raise InputError(
            f"The status {operand.label} is text or a factor ({listing(operand.value.levels)}). "
            f"{advice}'{(operand.value.levels or ('dead',))[-1]}')."
        )
    operand.require_one_column()
    values = operand.vector()
    known = len(values) - np.count_nonzero(np.isnan(values))
    if sum(np.count_nonzero(values == code) for code in range(4 if is_interval else 2)) == known:
        return values
    found = np.unique(values[~np.isnan(values)])
    if not is_interval and set(found) <= {1, 2}:
        return values - 1
    shown = listing([f"{one:g}" for one in found[:7]])
    if is_interval:
        raise InputError(f"The status {operand.label} has the values {shown}, and may have 0 to 3.")
    raise InputError(
        f"The status {operand.label} has the values {shown}. It must be 0 and 1, or 1 and 2, with the "
        f"larger for an event. {advice}{found[-1]:g})."
    )


def _between(lower: Floats, upper: Floats, given: Sequence[Operand]) -> Matrix:
    """An end that is missing or infinite is open."""
    has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
    status = np.select(
        [has_lower & (lower == upper), has_lower & has_upper, has_lower, has_upper],
        [EXACT, BETWEEN, AFTER, BEFORE],
        np.nan,
    )
    if (backward := (status == BETWEEN) & (lower > upper)).any():
        warn(
            f"In {backward.sum():,} of {len(status):,} rows the interval's start {given[0].label} is after "
            f"its end {given[1].label}, so they count as missing."
        )
        status[backward] = np.nan
    first = np.where(has_lower, lower, np.where(has_upper, upper, np.nan))
    return _stacked(INTERVAL, first, np.where(status == BETWEEN, upper, 1.0), status)
