"""Functions that build vectors and matrices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, fingerprint
from rlike.expressions.dates import in_unit
from rlike.expressions.factors import crossed
from rlike.expressions.indexing import picked
from rlike.expressions.limits import MAX_CELLS, MAX_LENGTH, check_size
from rlike.expressions.operands import Operand, common_length, conformed, shaped
from rlike.expressions.values import NULL, Factor, Logical, Matrix, Numeric, Value, array_of, length, rebuilt
from rlike.formulas.nodes import Name

functions = Functions()


def combined(operands: Sequence[Operand]) -> Value:
    """R's c: the parts end to end, in the most general of their types."""
    parts = [coerce.as_vector(operand.value) for operand in operands]
    parts = [part for part in parts if part is not NULL]
    check_size(sum(map(length, parts)), MAX_CELLS, "c()", "elements")
    if not parts:
        return NULL
    if all(isinstance(part, Logical) for part in parts):
        return Logical(np.concatenate([array_of(part) for part in parts]))
    plain = [part for part in parts if not isinstance(part, Factor)]
    if len(plain) < len(parts):
        return _combined_labels(parts)
    dated = next((part for part in plain if isinstance(part, Numeric) and part.unit), Numeric(np.empty(0)))
    plain = [
        in_unit(part, dated.unit, dated.zone) if isinstance(part, Numeric) and part.unit else part
        for part in plain
    ]
    return replace(dated, values=np.concatenate([coerce.as_floats(part) for part in plain]))


def _combined_labels(parts: Sequence[Value]) -> Factor:
    factors = [coerce.as_factor(part) for part in parts]
    starts = np.cumsum([0] + [len(factor.levels) for factor in factors])
    codes = [
        np.where(factor.codes < 0, -1, factor.codes + start)
        for factor, start in zip(factors, starts, strict=False)
    ]
    labels = [level for factor in factors for level in factor.levels]
    if all(isinstance(part, Factor) and not part.is_text for part in parts):
        return coerce.labelled(np.concatenate(codes), labels)
    return coerce.text_vector(np.concatenate(codes), labels)


@functions.define("c", "...")
def _c(call: Call) -> Value:
    return combined(call.dots(named=True))


@functions.define("cbind", "...")
def _cbind(call: Call) -> Value:
    named = [
        pair for pair in zip(call.dots(named=True), call.keywords, strict=True) if pair[0].value is not NULL
    ]
    rows = common_length([operand for operand, _ in named])
    blocks = []
    names: list[str] = []
    for operand, keyword in named:
        blocks.append(operand.columns())
        if isinstance(operand.value, Matrix):
            names.extend(operand.value.names or [""] * blocks[-1].shape[1])
        else:
            names.append(keyword or (operand.node.text if isinstance(operand.node, Name) else ""))
    check_size(rows * len(names), MAX_CELLS, call.text, "cells")
    values, start = np.empty((rows, len(names)), order="F"), 0
    for block in blocks:
        values[:, start : start + block.shape[1]] = block
        start += block.shape[1]
    return Matrix(values, tuple(names) if any(names) else None)


@functions.define("matrix", "data nrow ncol byrow")
def _matrix(call: Call) -> Value:
    data = call["data"].vector()
    columns = call.whole("ncol", max(-(-len(data) // call.whole("nrow")), 1) if call.syntax("nrow") else 1)
    rows = call.whole("nrow", -(-len(data) // columns))
    check_size(rows * columns, MAX_LENGTH, call.text, "cells")
    if not len(data) or rows * columns % len(data):
        raise InputError(
            f"In {call.text}, {len(data):,} values do not fill {rows:,} rows and {columns:,} columns."
        )
    cells = np.tile(data, rows * columns // len(data))
    return Matrix(cells.reshape((rows, columns), order="C" if call.flag("byrow") else "F"))


@functions.define("ifelse", "test yes no")
def _ifelse(call: Call) -> Value:
    test, yes, no = call["test"], call["yes"], call["no"]
    rows = common_length((test, yes, no))
    if any(array_of(operand.value).size != length(operand.value) for operand in (test, yes, no)):
        return _ifelse_by_cell(test, yes, no)
    truth, row = np.broadcast_to(test.truth().ravel(), rows), np.arange(rows)
    from_yes, from_no = (row if length(side.value) > 1 else 0 for side in (yes, no))
    places = np.where(truth < 0, -1, np.where(truth > 0, from_yes, length(yes.value) + from_no))
    chosen = picked(combined((yes, no)), places)
    return coerce.as_text(chosen) if isinstance(chosen, Factor) else chosen


def _ifelse_by_cell(*operands: Operand) -> Value:
    test, yes, no = conformed(operands)
    return shaped(np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no)), operands)


def _stepped(call: Call, start: float, step: float, count: float) -> Floats:
    check_size(count, MAX_LENGTH, call.text, "elements")
    if not np.isfinite([start, step, count]).all():
        raise InputError(f"{call.text} needs finite numbers.")
    return start + step * np.arange(int(count), dtype=np.float64)


def _unit_steps(call: Call, start: float, stop: float) -> Numeric:
    return Numeric(_stepped(call, start, 1 if stop >= start else -1, np.floor(abs(stop - start) + 1e-10) + 1))


@functions.define(":", "from to")
def _colon(call: Call) -> Value:
    ends = call["from"], call["to"]
    if all(isinstance(end.value, Factor) for end in ends):
        pairs = crossed([coerce.as_factor(end.value) for end in ends], ends, ":", first_slowest=True)
        return Operand(pairs, call.node).coded_by(call.learn(lambda: pairs.levels, partitionable=True))
    return _unit_steps(call, call.number_from(ends[0], "from"), call.number_from(ends[1], "to"))


@functions.define("seq_len", "length.out")
def _seq_len(call: Call) -> Value:
    return Numeric(_stepped(call, 1, 1, call.whole("length.out", minimum=0)))


@functions.define("seq seq.int", "from to by length.out")
def _seq(call: Call) -> Value:
    given = {formal for formal in call.places if call.syntax(formal)}
    if given == {"from"}:
        only = call["from"]
        if call.learn(lambda: None if length(only.value) == 1 else fingerprint([only])) is None:
            return _unit_steps(call, 1, call.number_from(only, "from"))
        call.require_fitted_rows([only])
        return Numeric(_stepped(call, 1, 1, length(only.value)))
    start, stop, step = call.number("from", 1), call.number("to", 1), call.number("by", 1)
    if "length.out" in given:
        return Numeric(_seq_of_length(call, given, start, stop, step))
    if "by" not in given or start == stop:
        return _unit_steps(call, start, stop)
    if step == 0 or (stop - start) / step < 0:
        raise InputError(f"In {call.text}, 'by' must lead from 'from' to 'to'.")
    values = _stepped(call, start, step, np.floor((stop - start) / step + 1e-10) + 1)
    return Numeric(np.minimum(values, stop) if step > 0 else np.maximum(values, stop))


def _seq_of_length(call: Call, given: set[str], start: float, stop: float, step: float) -> Floats:
    count = np.ceil(call.number("length.out"))
    if count < 0 or len(given) == 4:
        raise InputError(
            f"In {call.text}, give a 'length.out' of 0 or more and at most two of from, to and by."
        )
    if {"from", "to"} <= given:
        values = _stepped(call, start, (stop - start) / max(count - 1, 1), count)
        values[1:][-1:] = stop
        return values
    return _stepped(call, stop, -step, count)[::-1] if "to" in given else _stepped(call, start, step, count)


@functions.define("rep", "x times length.out each")
@functions.define("rep_len", "x length.out")
def _rep(call: Call) -> Value:
    x = coerce.as_vector(call["x"].value)
    each, times = call.whole("each", 1, minimum=0), call.numbers("times")
    check_size(length(x) * each, MAX_LENGTH, call.text, "elements")
    entries = array_of(x) if each == 1 else np.repeat(array_of(x), each)
    if call.syntax("length.out") and len(entries):
        count = call.whole("length.out", minimum=0)
        check_size(count, MAX_LENGTH, call.text, "elements")
        return rebuilt(x, np.tile(entries, -(-count // len(entries)))[:count])
    if times is None or not len(entries):
        return rebuilt(x, entries)
    if len(times) not in (1, len(entries)) or not (times >= 0).all():
        raise InputError(f"In {call.text}, 'times' must be one count, or a count for each element.")
    check_size(times.sum() * (len(entries) // len(times)), MAX_LENGTH, call.text, "elements")
    counts = times.astype(np.intp)
    return rebuilt(x, np.tile(entries, counts[0]) if len(counts) == 1 else np.repeat(entries, counts))
