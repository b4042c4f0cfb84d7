"""R's cut and findInterval."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions
from rlike.expressions.dates import clock_times, counted
from rlike.expressions.limits import MAX_LEVELS, check_size
from rlike.expressions.narrow_floats import as_stored
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Logical, Numeric, Value, length

functions = Functions()

_FEW_BREAKS, _MANY_VALUES = 32, 2000
_PERIODS = {"days": "D", "weeks": "W", "months": "M", "quarters": "Q", "years": "Y"}


@dataclass(frozen=True, slots=True)
class Intervals:
    """`labels` is None where the result is the intervals' numbers."""

    breaks: Floats
    labels: tuple[str, ...] | None
    right: bool
    include_lowest: bool
    ordered: bool


def equal_breaks(low: float, high: float, count: int) -> Floats:
    """Equal intervals, with the outer limits moved out by a thousandth of the range."""
    margin = ((high - low) or abs(low) or 1) / 1000
    start, stop = (low, high) if high > low else (low - margin, high + margin)
    breaks = np.linspace(start, stop, count + 1)
    breaks[[0, -1]] = low - margin, high + margin
    return breaks


def interval_labels(breaks: Floats, digits: int, right: bool, include_lowest: bool) -> tuple[str, ...]:
    """With `digits` significant digits, or as many more as tell the breaks apart."""
    # R pads Inf to the width of -Inf, if that is there too.
    special = {"-inf": "-Inf", "inf": " Inf" if breaks[0] == -np.inf else "Inf"}
    for shown in range(min(digits, 50), max(12, min(digits, 50)) + 1):
        texts = [
            special.get(text, text) for text in (f"{value + 0.0:.{shown}g}" for value in breaks.tolist())
        ]
        if len(set(texts)) == len(texts):
            break
    else:
        return tuple(f"Range_{place}" for place in range(1, len(breaks)))
    labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(texts)]
    if include_lowest:
        end = 0 if right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return tuple(labels)


def _breaks(call: Call, x: Operand) -> Floats:
    call.require_in_memory(call.syntax("breaks"))
    given = call["breaks"].vector()
    if len(given) == 1:
        if not given[0] >= 2:
            raise InputError(
                f"In {call.text}, 'breaks' must be two or more intervals, or the points between them."
            )
        check_size(given[0], MAX_LEVELS, call.text, "intervals")
        found = call.finite_population(x)[1]
        if not found.count:
            raise InputError(f"{x.label} has no values to cut.")
        given = equal_breaks(found.low, found.high, int(given[0]))
    check_size(len(given) - 1, MAX_LEVELS, call.text, "intervals")
    breaks = np.sort(given[~np.isnan(given)])
    if len(breaks) < 2 or (breaks[1:] == breaks[:-1]).any():
        raise InputError(
            f"In {call.text}, the 'breaks' are not unique. Use fewer, or write unique() around them."
        )
    return breaks


def _learn_intervals(call: Call, x: Operand) -> Intervals:
    breaks, given = _breaks(call, x), call.get("labels")
    right, include_lowest = call.flag("right", True), call.flag("include.lowest")
    labels: tuple[str, ...] | None
    if given is None:
        labels = interval_labels(breaks, call.whole("dig.lab", 3), right, include_lowest)
    elif isinstance(given.value, Logical) and length(given.value) == 1 and not call.flag("labels"):
        labels = None
    else:
        labels = tuple(coerce.texts_of(given.value))
        if len(labels) != len(breaks) - 1:
            raise InputError(f"{call.text} has {len(labels)} labels for {len(breaks) - 1} intervals.")
    return Intervals(breaks, labels, right, include_lowest, call.flag("ordered_result"))


def _breaks_below(breaks: Floats, x: Floats, strictly: bool) -> Ints:
    if len(breaks) > _FEW_BREAKS or len(x) < _MANY_VALUES:
        return np.searchsorted(breaks, x, side="left" if strictly else "right")
    # A binary search stalls on branches that it cannot predict.
    counts = np.zeros(len(x), np.int8)
    for point in breaks:
        counts += x > point if strictly else x >= point
    return counts


def _apply_intervals(intervals: Intervals, x: Floats) -> Value:
    breaks, right = intervals.breaks, intervals.right
    codes = _breaks_below(breaks, x, right) - 1
    codes[codes == len(breaks) - 1] = -1
    if intervals.include_lowest:
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    if intervals.labels is None:
        return Numeric(coerce.code_numbers(codes, first=1.0))
    return coerce.labelled(codes, intervals.labels, intervals.ordered)


def _cut_dates(call: Call, x: Operand, dates: Numeric) -> Value:
    """Each date's week, month, quarter or year, labelled by its first day."""
    has_options = (
        call.get("labels") is not None or not call.flag("right", True) or call.flag("ordered_result")
    )
    if has_options or not isinstance(call["breaks"].value, Factor):
        raise InputError(f'Dates are cut by a period alone, as in cut(date, "month"). {x.label} holds dates.')
    period = match_option(call.string("breaks", ""), "breaks", tuple(_PERIODS))
    starts = clock_times(dates).to_period(_PERIODS[period]).start_time
    factor = coerce.as_factor(counted(starts.to_numpy().astype("M8[D]")))
    return Operand(factor, call.node).coded_by(call.learn(lambda: factor.levels, partitionable=True))


@functions.define("cut", "x breaks labels include.lowest right dig.lab ordered_result")
def _cut(call: Call) -> Value:
    x = call["x"]
    if isinstance(x.value, Numeric) and x.value.unit:
        return _cut_dates(call, x, x.value)
    intervals = call.learn(lambda: _learn_intervals(call, x), partitionable=True)
    return _apply_intervals(replace(intervals, breaks=as_stored(intervals.breaks, x, call)), x.vector())


def _limits(call: Call) -> Floats:
    call.require_in_memory(call.syntax("vec"))
    return call["vec"].vector().copy()


@functions.define("findInterval", "x vec rightmost.closed all.inside left.open")
def _find_interval(call: Call) -> Value:
    column = call["x"]
    x, breaks = (
        column.vector(),
        as_stored(call.learn(lambda: _limits(call), partitionable=True), column, call),
    )
    left_open = call.flag("left.open")
    if not len(breaks) or np.isnan(breaks).any() or (breaks[1:] < breaks[:-1]).any():
        raise InputError(f"In {call.text}, 'vec' must be sorted and have no missing values.")
    places = np.searchsorted(breaks, x, side="left" if left_open else "right")
    if call.flag("rightmost.closed"):
        places[x == breaks[0 if left_open else -1]] = 1 if left_open else len(breaks) - 1
    if call.flag("all.inside"):
        places = places.clip(1, len(breaks) - 1)
    return Numeric(np.where(np.isnan(x), np.nan, places))
