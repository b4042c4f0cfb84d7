"""Summaries of a column. Each is learned from the fitted rows and keeps that value for new ones."""

from collections.abc import Callable
from typing import Final

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.factors import crossed
from rlike.expressions.maths import totals
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.values import (
    NULL,
    Factor,
    Logical,
    Numeric,
    Value,
    array_of,
    is_missing,
    number,
    rebuilt,
)
from rlike.expressions.vectors import combined
from rlike.formula.nodes import Name

functions = Functions()

_QUANTILE_METHODS: Final = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)


def quantiles(x: Floats, probabilities: Floats) -> Floats:
    """R's default quantiles (type 7 of Hyndman and Fan 1996), to the last bit: ties with a break matter."""
    place = 1 + (len(x) - 1) * probabilities
    below, above = np.floor(place).astype(np.intp) - 1, np.ceil(place).astype(np.intp) - 1
    ordered = np.sort(x)
    low, high, share = ordered[below], ordered[above], place - np.floor(place)
    return np.where(low == high, low, (1 - share) * low + share * high)


def mean(x: Floats) -> float:
    """With a second pass, so that the mean of a constant is that constant."""
    rough = float(x.mean())
    return rough + float((x - rough).mean()) if np.isfinite(rough) else rough


def _variance(x: Floats) -> float:
    return float(np.square(x - mean(x)).sum() / (len(x) - 1))


def _sample(call: Call, x: Operand) -> Floats:
    """The numbers to summarize; a single NaN if the summary is NA."""
    values = x.vector()
    present = values[~np.isnan(values)]
    return (
        present
        if len(present) and (call.flag("na.rm") or len(present) == len(values))
        else np.array([np.nan])
    )


def _in_unit_of(x: Operand, values: Floats | float) -> Numeric:
    array = np.atleast_1d(np.asarray(values, np.float64))
    return Numeric(array, x.value.unit, x.value.zone) if isinstance(x.value, Numeric) else Numeric(array)


@functions.summary("mean", "x trim na.rm")
def _trimmed_mean(call: Call) -> Value:
    x = call["x"]
    values, trim = _sample(call, x), call.number("trim", 0)
    if trim > 0:
        dropped = min(int(len(values) * min(trim, 0.5)), (len(values) - 1) // 2)
        values = np.sort(values)[dropped : len(values) - dropped]
    return _in_unit_of(x, mean(values))


@functions.summary("median", "x na.rm")
def _median(call: Call) -> Value:
    x = call["x"]
    return _in_unit_of(x, float(np.median(_sample(call, x))))


@functions.summary("sd var", "x na.rm")
def _spread(call: Call) -> Value:
    x = call["x"]
    if called(call) == "var" and x.columns().shape[1] > 1:
        raise InputError(f"var() takes one column, but {x.label} has several.")
    variance = _variance(_sample(call, x))
    return number(variance if called(call) == "var" else np.sqrt(variance))


@functions.summary("mad", "x center constant na.rm")
def _median_deviation(call: Call) -> Value:
    values = _sample(call, call["x"])
    deviations = np.abs(values - call.number("center", float(np.median(values))))
    return number(call.number("constant", 1.4826) * float(np.median(deviations)))


@functions.summary("weighted.mean", "x w na.rm")
def _weighted_mean(call: Call) -> Value:
    x, w = call["x"], call["w"]
    common_length((x, w))
    values, weights = np.broadcast_arrays(x.finite(), w.finite())
    kept = (weights != 0) & ~(np.isnan(values) & call.flag("na.rm"))
    return number((values[kept] @ weights[kept]) / weights[kept].sum())


def _quantiles(call: Call, probabilities: Floats) -> Numeric:
    x, rule = call["x"], call.whole("type", 7)
    if is_missing(x.value).any() and not call.flag("na.rm"):
        raise InputError(f"{x.label} has missing values. Add na.rm = TRUE to {call.text}.")
    if rule > 9 or not (np.abs(probabilities - 0.5) <= 0.5 + 1e-14).all():
        raise InputError(f"In {call.text}, 'probs' must lie between 0 and 1, and 'type' between 1 and 9.")
    values, probabilities = _sample(call, x), probabilities.clip(0, 1)
    if rule == 7:
        return _in_unit_of(x, quantiles(values, probabilities))
    return _in_unit_of(x, np.quantile(values, probabilities, method=_QUANTILE_METHODS[rule - 1]))


@functions.summary("quantile", "x probs na.rm names type")
def _quantile(call: Call) -> Value:
    probabilities = call.numbers("probs")
    return _quantiles(call, np.linspace(0, 1, 5) if probabilities is None else probabilities)


@functions.summary("IQR", "x na.rm type")
def _interquartile_range(call: Call) -> Value:
    return Numeric(np.diff(_quantiles(call, np.array([0.25, 0.75])).values))


@functions.summary("min max range", "... na.rm")
def _extremes(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    x = operands[0] if len(operands) == 1 else Operand(combined(operands), call.node)
    ends = {"min": slice(1), "max": slice(1, 2), "range": slice(2)}[called(call)]
    labels = x.value
    if isinstance(labels, Factor) and (labels.ordered or labels.is_text):
        codes = _sample(call, Operand(Numeric(np.where(labels.codes < 0, np.nan, labels.codes)), x.node))
        return rebuilt(labels, np.nan_to_num([codes.min(), codes.max()], nan=-1).astype(np.intp)[ends])
    values = _sample(call, x)
    return _in_unit_of(x, np.array([values.min(), values.max()])[ends])


@functions.summary("sum prod", "... na.rm")
def _total(call: Call) -> Value:
    values = np.concatenate([np.empty(0), *(operand.vector() for operand in call.dots())])
    values = values[~np.isnan(values)] if call.flag("na.rm") else values
    return number(values.sum() if called(call) == "sum" else values.prod())


@functions.summary("any all", "... na.rm")
def _quantifier(call: Call) -> Value:
    codes = np.concatenate([NULL.codes, *(operand.truth().ravel() for operand in call.dots())])
    decisive = int(called(call) == "any")
    undecided = -1 if (codes < 0).any() and not call.flag("na.rm") else 1 - decisive
    return Logical(np.array([decisive if (codes == decisive).any() else undecided], np.int8))


@functions.summary("colSums colMeans", "x na.rm")
def _column_totals(call: Call) -> Value:
    return Numeric(totals(call, axis=0))


@functions.summary("length nrow NROW ncol NCOL", "x")
def _size(call: Call) -> Value:
    frame, name = call.frame("x"), called(call).lower()
    rows, columns = (*array_of(call["x"].value).shape, 1)[:2] if frame is None else frame.shape
    if name == "length":
        return number(rows * columns if frame is None else columns)
    return number(rows if name == "nrow" else columns)


@functions.summary("unique", "x")
def _unique(call: Call) -> Value:
    x = coerce.as_vector(call["x"].value)
    return rebuilt(x, pd.unique(array_of(x)))


@functions.summary("levels nlevels", "x")
def _levels(call: Call) -> Value:
    x = call["x"].value
    levels = x.levels if isinstance(x, Factor) else ()
    return (
        number(len(levels))
        if called(call) == "nlevels"
        else coerce.text_vector(np.arange(len(levels)), levels)
    )


@functions.summary("which.min which.max", "x")
def _place_of_extreme(call: Call) -> Value:
    values = call["x"].vector()
    if np.isnan(values).all():
        return Numeric(np.empty(0))
    return number(float((np.nanargmin if called(call) == "which.min" else np.nanargmax)(values) + 1))


_GROUP_SUMMARIES: dict[str, Callable[[Floats], float]] = {
    "mean": mean,
    "median": np.median,
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "length": len,
    "var": _variance,
    "sd": lambda x: np.sqrt(_variance(x)),
}


def _by_group(call: Call, values: Floats, codes: Ints, groups: int) -> Floats:
    """The call's FUN over each group's values; NaN for an empty group."""
    node = call.syntax("FUN") or Name("mean")
    if not isinstance(node, Name) or node.text not in _GROUP_SUMMARIES:
        raise InputError(f"In {call.text}, FUN must be one of {', '.join(_GROUP_SUMMARIES)}.")
    kept = (codes >= 0) & ~(np.isnan(values) & call.flag("na.rm"))
    ends = np.cumsum(np.bincount(codes[kept], minlength=groups))
    parts = np.split(values[kept][np.argsort(codes[kept], kind="stable")], ends)[:groups]
    return np.array(
        [_GROUP_SUMMARIES[node.text](part) if len(part) else np.nan for part in parts], np.float64
    )


@functions.define("ave", "x ... FUN")
def _group_summary(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    groups = Operand(
        crossed([coerce.as_factor(operand.value) for operand in operands], operands, ", "), operands[0].node
    )

    def learn() -> tuple[tuple[str, ...], Floats]:
        x, factor = call["x"], coerce.drop_unused(coerce.as_factor(groups.value))
        common_length((x, groups))
        values, codes = np.broadcast_arrays(x.finite(), factor.codes)
        return factor.levels, _by_group(call, values, codes, len(factor.levels))

    levels, by_level = call.learn(learn)
    return Numeric(np.append(by_level, np.nan)[groups.coded_by(levels).codes])


@functions.define("reorder", "x X FUN na.rm decreasing")
def _reorder(call: Call) -> Value:
    x = call["x"]

    def learn() -> tuple[tuple[str, ...], bool]:
        factor, by = coerce.as_factor(x.value), call["X"]
        common_length((Operand(factor, x.node), by))
        values, codes = np.broadcast_arrays(by.finite(), factor.codes)
        scores = _by_group(call, values, codes, len(factor.levels))
        order = np.argsort(-scores if call.flag("decreasing") else scores, kind="stable")
        return tuple(factor.levels[code] for code in order), factor.ordered

    return x.coded_by(*call.learn(learn))
