"""The terms `s(x, df)` and `lo(x)`, and the smoothers that they stand for."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arguments import number
from rlike.arrays import Floats
from rlike.design.extras import Constant, Variable
from rlike.design.predictors import Predictors
from rlike.errors import FormulaError, InputError, listing
from rlike.expressions.calls import match_arguments
from rlike.expressions.coerce import as_floats
from rlike.formulas.deparse import label
from rlike.formulas.nodes import Apply
from rlike.models.smooth.local import Smoother, Surface
from rlike.models.smooth.loess_entry import MOST_PREDICTORS, checked_span
from rlike.models.smooth.splines import FEWEST_VALUES, Basis, Groups, Problem, Spline, usual_knot_count
from rlike.models.smooth.variables import numeric
from rlike.rtext import signif

_FORMALS = {"s": ("x", "df", "spar"), "lo": ("...", "span", "degree")}


@dataclass(frozen=True)
class Term:
    """A smooth term as it was typed."""

    label: str
    is_local: bool
    variables: tuple[Variable, ...]
    options: Mapping[str, Constant]

    @staticmethod
    def of(call: Apply) -> "Term":
        keywords, formals = call.keywords or ("",) * len(call.arguments), _FORMALS.get(call.function, ())
        if not formals or any(word and not any(one.startswith(word) for one in formals) for word in keywords):
            raise FormulaError(
                f"{label(call)} is no term of the gam package, and a formula with s(x, 4) or lo(x) is "
                "fitted by backfitting. It takes s(x, df, spar) and lo(x, ..., span, degree), and none of "
                "mgcv's smooths."
            )
        places, rest = match_arguments(call.function, formals, keywords)
        inputs = [places.pop("x")] if "x" in places else rest
        if not 0 < len(inputs) <= MOST_PREDICTORS:
            raise FormulaError(f"{label(call)} needs from 1 to {MOST_PREDICTORS} variables.")
        options = {name: Constant(call.arguments[at]) for name, at in places.items()}
        return Term(
            label(call), call.function == "lo", tuple(Variable(call.arguments[at]) for at in inputs), options
        )

    @property
    def names(self) -> list[str]:
        return [label(one.node) for one in self.variables]

    def option(self, name: str, default: float, rows: Predictors) -> float:
        if name not in self.options:
            return default
        if len(values := as_floats(numeric(self.options[name].on(rows), name, self.label))) != 1:
            raise InputError(f"In {self.label}, '{name}' must be one number.")
        return float(values[0])

    def points(self, rows: Predictors) -> Floats:
        """A column for each variable."""
        values = [numeric(one.on(rows), label(one.node), self.label) for one in self.variables]
        points = np.column_stack([as_floats(value) for value in values])
        if points.shape[1] > len(values):
            raise InputError(f"{self.label} takes variables of one column each.")
        return points

    def degree(self, rows: Predictors) -> int:
        if (degree := self.option("degree", 1, rows)) not in (1, 2):
            raise InputError(f"In {self.label}, 'degree' must be 1 or 2.")
        return int(degree)

    def columns(self, points: Floats, degree: int) -> Floats:
        """The polynomial that is fitted with the parametric terms."""
        return np.column_stack([points[:, axes].prod(axis=1) for axes in self._monomials(degree)])

    def _monomials(self, degree: int) -> list[tuple[int, ...]]:
        axes = range(len(self.variables))
        second = [*zip(axes, axes, strict=True), *itertools.combinations(axes, 2)]
        return [*zip(axes), *second * (degree == 2)]

    def column_names(self, degree: int) -> list[str]:
        """A quadratic's columns end in the power of each variable."""
        axes = range(len(self.variables))
        powers = ["".join(str(one.count(axis)) for axis in axes) for one in self._monomials(degree)]
        suffixes = powers if degree == 2 else self.names if len(axes) > 1 else [""]
        return [f"{self.label}{suffix}" for suffix in suffixes]


def _distinct_values(x: Floats) -> Groups:
    """As in R, values that share six digits count as one, unless they are far from zero for their spread."""
    if np.abs(x).max() < 100 * np.ptp(x):
        _, firsts, places = np.unique(signif(x, 6), return_index=True, return_inverse=True)
        groups = Groups(x[firsts], places)
    else:
        groups = Groups.of(x)
    # Every row must lie within the smoother's range.
    groups.x[[0, -1]] = x.min(), x.max()
    return groups


@dataclass(frozen=True)
class Distinct:
    """A term on the rows of a fit. Its smoother works on `points`.

    As in R, those are the distinct values of one variable, but all the rows of several.
    """

    term: Term
    rows: Predictors
    points: Floats
    groups: Groups

    @staticmethod
    def of(term: Term, rows: Predictors) -> "Distinct":
        points = term.points(rows)
        if points.shape[1] == 1:
            groups = _distinct_values(points[:, 0])
            distinct = groups.x[:, None]
        else:
            distinct, groups = points, Groups(points[:, 0], np.arange(len(points)))
        if len(distinct) < FEWEST_VALUES or not np.ptp(distinct, axis=0).all():
            count = min(len(np.unique(column)) for column in distinct.T)
            raise InputError(
                f"{term.label} needs {FEWEST_VALUES} distinct values, but {listing(term.names)} has {count}."
            )
        return Distinct(term, rows, distinct, groups)

    @cached_property
    def degree(self) -> int:
        return self.term.degree(self.rows)

    @cached_property
    def _basis(self) -> Problem:
        count, df = len(self.points), self.term.option("df", 4, self.rows)
        knots = usual_knot_count(count)
        basis = Basis.on(self.groups.x, knots if df < knots else count)
        return Problem(basis, *basis.rows(self.groups.x), np.zeros(count), np.ones(count))

    def smoother(self, totals: Floats) -> "SplineSmoother | LocalSmoother":
        """For these total weights at the distinct points."""
        term, rows, zeros = self.term, self.rows, np.zeros(len(totals))
        if term.is_local:
            span, neither = checked_span(term.option("span", 0.5, rows)), (False,) * len(term.variables)
            settings = Smoother(term.label, span, self.degree, neither, neither, normalize=False)
            return LocalSmoother(Surface.of(settings, self.points, zeros, totals))
        problem = replace(self._basis, weights=totals)
        if "spar" in term.options and "df" not in term.options:
            spar = number(term.option("spar", 1, rows), f"spar of {term.label}", -4, 8)
        elif 1 <= (df := term.option("df", 4, rows)) < np.count_nonzero(totals):
            spar = problem.spar_for(df + 1, term.label)
        else:
            raise InputError(
                f"In {term.label}, 'df' must be from 1 to {np.count_nonzero(totals) - 1:,}, which is one "
                f"less than the number of distinct values of {listing(term.names)}."
            )
        return SplineSmoother(problem, problem.at_spar(spar))


@dataclass(frozen=True)
class SplineSmoother:
    """A spline of fixed lambda, fitted to the response that it was last given."""

    problem: Problem
    spline: Spline

    def to(self, means: Floats) -> "SplineSmoother":
        problem = replace(self.problem, y=means)
        return SplineSmoother(problem, problem.at_lambda(self.spline.lambda_))

    def fitted(self) -> Floats:
        return np.asarray(self.spline.on(self.problem.firsts, self.problem.rows)[0])

    def trace(self) -> float:
        return self.problem.squares_and_df(self.spline)[1]

    def at(self, points: Floats) -> Floats:
        return self.spline.at(points[:, 0])

    def leverages(self, points: Floats) -> Floats:
        return np.asarray(self.spline.on(*self.spline.basis.rows(points[:, 0]))[1])


@dataclass(frozen=True)
class LocalSmoother:
    """A local regression, fitted to the response that it was last given."""

    surface: Surface

    def to(self, means: Floats) -> "LocalSmoother":
        return LocalSmoother(replace(self.surface, y=means[self.surface.order]))

    def fitted(self) -> Floats:
        return self.surface.in_given_order(self.surface.fitted)

    def trace(self) -> float:
        return self.surface.traces.hat

    def at(self, points: Floats) -> Floats:
        return self.surface.predict(points, extrapolates=True)

    def leverages(self, points: Floats) -> Floats:
        result, is_inside = np.full(len(points), np.nan), self.surface.covers(points)
        result[is_inside] = self.surface.leverages(points[is_inside])
        return result
