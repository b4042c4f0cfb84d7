"""The variables of a fit as its user knows them: their levels, their means and the counts of their cells."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.design.frame import FormulaData
from rlike.design.keeping import verify_checksums
from rlike.design.variables import rows_of
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.coerce import as_floats, codes_in, recode, text_numbers, used_levels
from rlike.expressions.collation import collated
from rlike.expressions.convert import as_value
from rlike.expressions.indicators import Indicators
from rlike.expressions.population import Population
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, array_of, kind, length, take
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.trees import variable_names
from rlike.means.cells import distinct_rows, level_labels, named_levels

_FACTOR_MAKERS = ("factor", "as.factor", "as_factor", "ordered", "as.ordered", "relevel", "C", "interaction")
# Most numeric columns show within this many rows that they have many values.
_FIRST_ROWS = 1024


@dataclass(frozen=True)
class Variable:
    """A column that the model reads.

    `levels` are its distinct values in order, unless it has too many. A number `is_factor` under `factor()`,
    and `is_binned` under a function such as `cut`, which makes a factor of any number.
    """

    name: str
    levels: Value | None
    mean: Numeric | Matrix | None
    is_factor: bool
    is_binned: bool
    is_integer: bool

    def chosen(self, given: object, argument: str) -> Value:
        """The user's values for it, checked."""
        if isinstance(given, tuple | range | set):
            given = sorted(given) if isinstance(given, set) else list(given)
        if isinstance(self.mean, Matrix):
            return self._matrix_rows(given, argument)
        value = as_value(given, self.name)
        if isinstance(value, Matrix) or not length(value) or _has_missing(value):
            raise InputError(f"'{argument}' must give '{self.name}' one value or a list, with none missing.")
        value = take(value, np.sort(np.unique(array_of(value), return_index=True)[1]))
        if self.is_factor:
            assert self.levels is not None
            return take(self.levels, self._places(level_labels(value), argument))
        assert self.mean is not None
        if isinstance(value, Factor) and self.mean.unit:
            return self._dates(level_labels(value), argument)
        if isinstance(value, Factor) or (
            isinstance(value, Numeric) and value.unit not in ("", self.mean.unit)
        ):
            if isinstance(value, Numeric) and self.mean.unit:
                return self.numbers(value.values * (86_400 if value.unit == "days" else 1 / 86_400))
            raise InputError(f"'{self.name}' is numeric, but '{argument}' gives it {kind(value)}.")
        return self.numbers(as_floats(value))

    def numbers(self, values: Floats | Sequence[float]) -> Numeric:
        """These numbers as its values, which may be dates."""
        if not isinstance(self.mean, Numeric):
            raise InputError(f"'{self.name}' is not a numeric variable.")
        return replace(self.mean, values=np.asarray(values, dtype=float))

    def _places(self, wanted: list[str], argument: str) -> Ints:
        assert self.levels is not None
        known = level_labels(self.levels)
        places = np.array(codes_in(wanted, known))
        if (places < 0).any():
            # 4 and "4.0" are one level.
            is_same = np.isclose(text_numbers(wanted)[:, None], text_numbers(known), rtol=1e-12, atol=0)
            places = np.where((places < 0) & is_same.any(axis=1), is_same.argmax(axis=1), places)
        for label in (label for label, place in zip(wanted, places, strict=True) if place < 0):
            raise InputError(
                f"'{argument}' gives '{self.name}' the level '{label}', but the fit has only "
                f"{listing(known, 12)}.{suggestion(label, known)}"
            )
        return np.asarray(places)

    def _dates(self, texts: list[str], argument: str) -> Value:
        assert isinstance(self.mean, Numeric)
        try:
            times = pd.to_datetime(texts, format="ISO8601")
        except ValueError:
            raise InputError(f"'{argument}' must give '{self.name}' dates, such as '2024-01-31'.") from None
        return self.chosen(times if times.tz else times.tz_localize(self.mean.zone), argument)

    def _matrix_rows(self, given: object, argument: str) -> Matrix:
        assert isinstance(self.mean, Matrix)
        value, width = as_value(given, self.name), self.mean.values.shape[1]
        if isinstance(value, Factor) or np.atleast_2d(array_of(value)).shape[1] != width:
            raise InputError(f"'{argument}' must give the matrix '{self.name}' rows of {width} numbers.")
        return replace(self.mean, values=np.atleast_2d(as_floats(value)))


def _has_missing(value: Value) -> bool:
    return bool(
        (~np.isfinite(value.values) if isinstance(value, Numeric | Matrix) else value.codes < 0).any()
    )


def names_read(data: FormulaData, nodes: Sequence[Node]) -> tuple[str, ...]:
    """The names in these expressions that have a value for each row."""
    design = data.design
    names = dict.fromkeys(name for node in nodes for name in variable_names(node))
    return tuple(
        name for name in names if name in design.inputs and length(design.inputs[name]) == design.row_count
    )


def predictor_nodes(data: FormulaData, extras: Sequence[Node]) -> list[Node]:
    """What a prediction reads: the variables of the terms and their offsets, and then `extras`."""
    terms = data.design.terms
    return [*(terms.variables[at] for at in sorted(terms.used) if at >= terms.has_response), *extras]


def column_of(name: str, data: FormulaData) -> Value:
    """A variable in the rows used."""
    verify_checksums(data.predictors.checksums)
    return rows_of(data.design.inputs[name], data.predictors.positions)


def population_of(data: FormulaData, name: str) -> Population:
    """The known numbers of a variable, wherever its rows are."""
    return data.population(partial(_known_numbers, name))


def _known_numbers(name: str, data: FormulaData) -> Floats:
    numbers = np.asarray(array_of(column_of(name, data)), dtype=float)
    return np.asarray(numbers[np.isfinite(numbers)])


@dataclass(frozen=True)
class _Totals:
    """Of one variable in some rows. `distinct` is None once there are more than `most`."""

    distinct: frozenset[Any] | None
    most: float
    sums: Floats
    counts: Floats

    @staticmethod
    def of(value: Value, most: float) -> "_Totals":
        nothing = np.zeros(1)
        if isinstance(value, Factor):
            return _Totals(
                frozenset(value.levels[at] for at in used_levels(value)), math.inf, nothing, nothing
            )
        if isinstance(value, Logical):
            return _Totals(frozenset(pd.unique(value.codes).tolist()) - {-1}, math.inf, nothing, nothing)
        numbers, distinct = value.values, None
        sums = np.atleast_1d(numbers.sum(axis=0, dtype=float))
        counts = np.full(len(sums), float(len(numbers)))
        if not np.isfinite(sums).all():
            is_known = np.isfinite(numbers)
            sums, counts = numbers.sum(axis=0, dtype=float, where=is_known), is_known.sum(axis=0)
        if numbers.ndim == 1 and len(_distinct(numbers[:_FIRST_ROWS])) <= most:
            found = _distinct(numbers)
            distinct = frozenset(found.tolist()) if len(found) <= most else None
        return _Totals(distinct, most, np.atleast_1d(sums), np.atleast_1d(counts))

    def merge(self, other: "_Totals") -> "_Totals":
        both = None if self.distinct is None or other.distinct is None else self.distinct | other.distinct
        distinct = both if both is not None and len(both) <= self.most else None
        return _Totals(distinct, self.most, self.sums + other.sums, self.counts + other.counts)


def _distinct(numbers: Floats) -> Floats:
    found = np.asarray(pd.unique(numbers), dtype=float)
    return np.asarray(found[np.isfinite(found)])


def _totals(most: Mapping[str, float], data: FormulaData) -> list[_Totals]:
    with np.errstate(invalid="ignore"):
        return [_Totals.of(column_of(name, data), limit) for name, limit in most.items()]


def _merged_totals(first: list[_Totals], second: list[_Totals]) -> list[_Totals]:
    return list(map(_Totals.merge, first, second))


def variables_of(
    data: FormulaData,
    nodes: Sequence[Node],
    most: float,
    kept: Collection[str] = (),
    keeps_binned: bool = False,
) -> dict[str, Variable]:
    """In one pass over the rows. A number has `levels` if it has at `most` so many, or is among `kept`."""
    design, names = data.design, names_read(data, nodes)
    makers = [
        node
        for at, (node, value) in enumerate(zip(design.terms.variables, design.values, strict=True))
        if isinstance(value, Factor) and at >= design.terms.has_response and at not in design.terms.groups
    ]
    coded = {name for node in makers for name in _coded_names(node)}
    learned = map(design.memory.get, design.terms.variables)
    coded |= {way.name for one in learned if isinstance(one, Indicators) for way in one.ways}
    binned = {name for node in makers for name in variable_names(node)} - coded
    whole = coded.union(kept, binned if keeps_binned else ())
    limits = {name: math.inf if name in whole else most for name in names}
    totals = data.reduce(partial(_totals, limits), _merged_totals)
    return {
        name: _variable(name, design.inputs[name], found, name in coded, name in binned)
        for name, found in zip(names, totals, strict=True)
    }


def _coded_names(node: Node) -> Iterator[str]:
    """The variables whose own values are the levels of this factor."""
    if isinstance(node, Name):
        yield node.text
    elif isinstance(node, Apply) and node.function in (*_FACTOR_MAKERS, "as.character", "paste", "paste0"):
        for argument in node.arguments:
            yield from _coded_names(argument)


def _variable(name: str, trained: Value, totals: _Totals, is_coded: bool, is_binned: bool) -> Variable:
    distinct = totals.distinct or frozenset()
    if isinstance(trained, Factor):
        order = trained.levels if distinct <= set(trained.levels) else collated(distinct)
        factor = named_levels(level for level in order if level in distinct)
        factor = replace(factor, ordered=trained.ordered, is_text=trained.is_text)
        return Variable(name, factor, None, True, False, False)
    if isinstance(trained, Logical):
        return Variable(name, Logical(np.array(sorted(distinct), np.int8)), None, True, False, False)
    means = totals.sums / np.maximum(totals.counts, 1)
    if isinstance(trained, Matrix):
        return Variable(name, None, replace(trained, values=means[None]), False, False, False)
    levels = replace(trained, values=np.array(sorted(distinct))) if distinct else None
    is_integer = trained.values.dtype.kind in "iu" and not trained.unit
    return Variable(name, levels, replace(trained, values=means), is_coded, is_binned, is_integer)


def codes_among(value: Value, levels: Value) -> Ints:
    """The place of each entry among `levels`, or -1."""
    if isinstance(value, Factor):
        return recode(value.codes, codes_in(value.levels, level_labels(levels)))
    return np.asarray(pd.Index(np.asarray(array_of(levels), float)).get_indexer(pd.Index(array_of(value))))


@dataclass(frozen=True)
class Tally:
    """The combinations of levels that have rows, and the total weight of each."""

    codes: Mapping[str, Ints]
    weights: Floats

    @staticmethod
    def of(data: FormulaData, levels: Mapping[str, Value], counts_trials: bool = False) -> "Tally":
        """With `counts_trials`, a row of successes and failures weighs their sum."""
        return data.reduce(partial(_tally, levels, counts_trials), Tally.merge)

    def merge(self, other: "Tally") -> "Tally":
        codes = {name: np.concatenate([own, other.codes[name]]) for name, own in self.codes.items()}
        return Tally(codes, np.concatenate([self.weights, other.weights])).margin(list(codes))

    def margin(self, names: Sequence[str]) -> "Tally":
        cells, examples = distinct_rows([self.codes[name] for name in names], len(self.weights))
        return Tally(
            {name: self.codes[name][examples] for name in names},
            np.bincount(cells, self.weights).astype(float),
        )

    def at(self, codes: Mapping[str, Ints], count: int) -> Floats:
        """The weight of the rows with each of `count` combinations of these variables."""
        both = [np.concatenate([column, self.codes[name]]) + 1 for name, column in codes.items()]
        cells, examples = distinct_rows(both, count + len(self.weights))
        return np.asarray(np.bincount(cells[count:], self.weights, len(examples))[cells[:count]], dtype=float)


def _tally(levels: Mapping[str, Value], counts_trials: bool, data: FormulaData) -> Tally:
    weights = np.ones(data.n) if data.weights is None else data.weights
    if counts_trials and isinstance(data.response, Matrix) and data.response.values.shape[1] == 2:
        weights = weights * data.responses.sum(axis=1)
    codes = {name: codes_among(column_of(name, data), one) for name, one in levels.items()}
    is_known = np.all([column >= 0 for column in codes.values()], axis=0)
    if not is_known.all():
        codes, weights = {name: column[is_known] for name, column in codes.items()}, weights[is_known]
    return Tally(codes, weights).margin(list(codes))
