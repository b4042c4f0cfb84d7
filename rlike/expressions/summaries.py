"""Summaries of a column. Each is learned from the fitted rows and keeps that value for new ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.factors import crossed
from rlike.expressions.maths import totals
from rlike.expressions.operands import Operand, common_length
from rlike.expressions.population import InMemory, Moments, extent, moments, quantiles_of
from rlike.expressions.values import (
    NULL,
    Factor,
    Logical,
    Numeric,
    Value,
    array_of,
    number,
    rebuilt,
    take,
)
from rlike.expressions.vectors import combined
from rlike.formulas.nodes import Name, Number
from rlike.numerics.quantiles import sorted_quantiles

functions = Functions()


def mean(x: Floats) -> float:
    return Moments.of(x).mean


def quantiles(x: Floats, probabilities: Floats) -> Floats:
    return quantiles_of(InMemory(x), probabilities)


def _sample(call: Call, x: Operand) -> Floats:
    """The numbers to summarize in memory; a single NaN if the summary is NA."""
    call.require_in_memory(x.node)
    values = x.vector()
    present = values[~np.isnan(values)]
    return present if len(present) and _is_known(call, len(values) - len(present)) else np.array([np.nan])


def _is_known(call: Call, missing: int) -> bool:
    return not missing or call.flag("na.rm")


def _in_unit_of(x: Operand, values: Floats | float) -> Numeric:
    array = np.atleast_1d(np.asarray(values, np.float64))
    return Numeric(array, x.value.unit, x.value.zone) if isinstance(x.value, Numeric) else Numeric(array)


@functions.summary("mean", "x trim na.rm", partitionable=True)
def _average(call: Call) -> Value:
    x, trim = call["x"], call.number("trim", 0)
    if trim > 0:
        values = np.sort(_sample(call, x))
        dropped = min(int(len(values) * min(trim, 0.5)), (len(values) - 1) // 2)
        return _in_unit_of(x, mean(values[dropped : len(values) - dropped]))
    found = moments(call.population(x))
    return _in_unit_of(x, found.mean if _is_known(call, found.missing) else np.nan)


@functions.summary("median", "x na.rm", partitionable=True)
def _median(call: Call) -> Value:
    x = call["x"]
    population = call.population(x)
    known = call.flag("na.rm") or not extent(population).missing
    return _in_unit_of(x, quantiles_of(population, np.array([0.5])) if known else np.nan)


@functions.summary("sd var", "x na.rm", partitionable=True)
def _spread(call: Call) -> Value:
    x = call["x"]
    if called(call) == "var":
        x.require_one_column()
    found = moments(call.population(x))
    variance = found.variance if _is_known(call, found.missing) else np.nan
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
    population = call.population(x)
    if not call.flag("na.rm") and extent(population).missing:
        raise InputError(f"{x.label} has missing values. Add na.rm = TRUE to {call.text}.")
    if rule > 9 or not (np.abs(probabilities - 0.5) <= 0.5 + 1e-14).all():
        raise InputError(f"In {call.text}, 'probs' must lie between 0 and 1, and 'type' between 1 and 9.")
    probabilities = probabilities.clip(0, 1)
    if rule == 7:
        return _in_unit_of(x, quantiles_of(population, probabilities))
    return _in_unit_of(x, sorted_quantiles(np.sort(_sample(call, x)), probabilities, rule))


@functions.summary("quantile", "x probs na.rm names type", partitionable=True)
def _quantile(call: Call) -> Value:
    probabilities = call.numbers("probs")
    return _quantiles(call, np.linspace(0, 1, 5) if probabilities is None else probabilities)


@functions.summary("IQR", "x na.rm type", partitionable=True)
def _interquartile_range(call: Call) -> Value:
    return Numeric(np.diff(_quantiles(call, np.array([0.25, 0.75])).values))


def _least_and_greatest(call: Call, x: Operand) -> Value:
    labels = x.value
    if isinstance(labels, Factor) and (labels.ordered or labels.is_text):
        codes = _sample(call, Operand(Numeric(coerce.code_numbers(labels.codes)), x.node))
        return rebuilt(labels, np.nan_to_num([codes.min(), codes.max()], nan=-1).astype(np.intp))
    found = extent(call.population(x))
    ends = [found.low, found.high] if _is_known(call, found.missing) else [np.nan, np.nan]
    return _in_unit_of(x, np.array(ends))


@functions.summary("min max range", "... na.rm", partitionable=True)
def _extremes(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    if len(operands) > 1:
        filled = [x for x in operands if array_of(x.value).size]
        pooled = combined([Operand(_least_and_greatest(call, x), x.node) for x in filled])
        # The pooled ends are constants, whatever they came from.
        operands = [Operand(pooled, Number(0))]
    ends = {"min": slice(1), "max": slice(1, 2), "range": slice(2)}[called(call)]
    return take(_least_and_greatest(call, operands[0]), ends)


@functions.summary("sum", "... na.rm", partitionable=True)
def _sum(call: Call) -> Value:
    parts = [moments(call.population(operand)) for operand in call.dots()]
    return number(sum(part.total if _is_known(call, part.missing) else np.nan for part in parts))


@functions.summary("prod", "... na.rm")
def _product(call: Call) -> Value:
    values = np.concatenate([np.empty(0), *(operand.vector() for operand in call.dots())])
    return number(np.nanprod(values) if call.flag("na.rm") else values.prod())


@functions.summary("any all", "... na.rm")
def _quantifier(call: Call) -> Value:
    codes = np.concatenate([NULL.codes, *(operand.truth().ravel() for operand in call.dots())])
    decisive = int(called(call) == "any")
    undecided = -1 if (codes < 0).any() and not call.flag("na.rm") else 1 - decisive
    return Logical(np.array([decisive if (codes == decisive).any() else undecided], np.int8))


@functions.summary("colSums colMeans", "x na.rm")
def _column_totals(call: Call) -> Value:
    return Numeric(totals(call, axis=0))


@functions.summary("length nrow NROW ncol NCOL", "x", partitionable=True)
def _size(call: Call) -> Value:
    frame, name = call.frame("x"), called(call).lower()
    if frame is not None:
        call.require_in_memory(call.syntax("x"))
        rows, columns = frame.shape
    else:
        x = call["x"]
        rows, columns = (*array_of(x.value).shape, 1)[:2]
        if name != "ncol" and call.evaluation.is_partitioned(x.node):
            found = extent(call.population(x, 0))
            rows = found.count + found.missing
    if name == "length":
        return number(rows * columns if frame is None else columns)
    return number(rows if name == "nrow" else columns)


@functions.summary("unique", "x")
def _unique(call: Call) -> Value:
    x = coerce.as_vector(call["x"].value)
    return rebuilt(x, pd.unique(array_of(x)))


@functions.summary("levels nlevels", "x", partitionable=True)
def _levels(call: Call) -> Value:
    x = call["x"].value
    levels = x.levels if isinstance(x, Factor) else ()
    if called(call) == "nlevels":
        return number(len(levels))
    return coerce.text_vector(np.arange(len(levels)), levels)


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
    "var": lambda x: Moments.of(x).variance,
    "sd": lambda x: np.sqrt(Moments.of(x).variance),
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
