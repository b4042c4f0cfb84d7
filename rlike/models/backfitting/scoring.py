"""Local scoring, with the modified backfitting of Buja, Hastie and Tibshirani (1989) at each step.

The polynomial part of every smooth is fitted with the parametric terms, so each smoother only adds what is
left when that part is taken out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.models.backfitting.terms import Distinct, LocalSmoother, SplineSmoother, Term
from rlike.models.generalized.families import Family
from rlike.models.generalized.passes import Means
from rlike.models.generalized.responses import observed
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import LeastSquares, solve
from rlike.numerics.triangle import triangle_of

_MOST_SWEEPS, _MOST_STEPS = 500, 50


@dataclass(frozen=True)
class Model:
    """`labels` are all the terms in the order of the formula, parametric ones included."""

    family: Family
    labels: tuple[str, ...]
    parametric: tuple[str, ...]
    smooths: tuple[Term, ...]

    def layout(self, rows: Predictors) -> tuple[list[str], Ints, Ints]:
        """The linear columns' names and terms, and their places among the parametric and smooth ones."""
        names = list(rows.layout.names)
        owners = [self.parametric[at] for at in rows.layout.term_of]
        for term in self.smooths:
            names += term.column_names(term.degree(rows))
            owners += [term.label] * (len(names) - len(owners))
        terms = np.array([self.labels.index(owner) for owner in owners])
        order = np.argsort(terms, kind="stable")
        return [names[at] for at in order], terms[order], order

    def matrix(self, rows: Predictors) -> Floats:
        """The linear columns, without the intercept."""
        smooth = (term.columns(term.points(rows), term.degree(rows)) for term in self.smooths)
        return np.column_stack([rows.dense(), *smooth])[:, self.layout(rows)[2]]


def regression(x: Floats, y: Floats, weights: Floats, intercept: bool = True) -> LeastSquares:
    return solve(triangle_of(Rows.of(np.column_stack([x, y]), weights)), intercept)


@dataclass(frozen=True)
class Projection:
    """Weighted least squares on fixed columns, for one response after another."""

    solution: LeastSquares
    basis: Floats
    """The columns, made orthonormal under the weights."""
    weights: Floats

    @staticmethod
    def on(x: Floats, weights: Floats, intercept: bool = True) -> "Projection":
        solution = regression(x, np.zeros(len(x)), weights, intercept)
        return Projection(solution, solution.orthonormal(np.array(x)), weights)

    def effects(self, y: Floats) -> Floats:
        return np.asarray((self.weights * y) @ self.basis)

    def residuals(self, y: Floats) -> Floats:
        return y - self.basis @ self.effects(y)


@dataclass(frozen=True)
class Bend:
    """The nonlinear part of a smooth: its smoother's curve, less that curve's `effects` on the polynomial."""

    distinct: Distinct
    smoother: SplineSmoother | LocalSmoother
    polynomial: Projection
    effects: Floats
    values: Floats
    """At the distinct points."""

    @staticmethod
    def start(distinct: Distinct, weights: Floats, values: Floats) -> "Bend":
        totals = distinct.groups.totals(weights)
        polynomial = Projection.on(distinct.term.columns(distinct.points, distinct.degree), totals)
        return Bend(
            distinct, distinct.smoother(totals), polynomial, np.zeros(polynomial.solution.rank), values
        )

    @cached_property
    def on_rows(self) -> Floats:
        return self.values[self.distinct.groups.places]

    def refitted(self, residuals: Floats, weights: Floats) -> "Bend":
        """After smoothing the partial residuals."""
        smoother = self.smoother.to(
            self.values + self.distinct.groups.means(residuals, weights, self.polynomial.weights)
        )
        curve = smoother.fitted()
        effects = self.polynomial.effects(curve)
        return replace(
            self, smoother=smoother, effects=effects, values=curve - self.polynomial.basis @ effects
        )

    @cached_property
    def df(self) -> float:
        return max(self.smoother.trace() - self.polynomial.solution.rank, 0.0)

    def _basis_at(self, points: Floats) -> Floats:
        columns = self.distinct.term.columns(points, self.distinct.degree)
        return self.polynomial.solution.orthonormal(np.array(columns))

    def at(self, points: Floats) -> Floats:
        return self.smoother.at(points) - self._basis_at(points) @ self.effects

    def variances(self, points: Floats) -> Floats:
        """The smoother's leverage less the polynomial's: the approximation of Chambers and Hastie (1992)."""
        straight = np.square(self._basis_at(points)).sum(axis=1)
        return np.asarray(np.maximum(self.smoother.leverages(points) - straight, 0))


@dataclass(frozen=True)
class Estimate:
    """`linear` is the regression of the last working response, less the `bends`, under the `weights`."""

    model: Model
    linear: LeastSquares
    bends: tuple[Bend, ...]
    weights: Floats
    eta: Floats
    steps: int
    converged: bool

    def predict(self, rows: Predictors) -> Floats:
        """The additive predictor with its offset, as one column."""
        eta = self.linear.predict(self.model.matrix(rows))
        for bend in self.bends:
            eta[:, 0] += bend.at(bend.distinct.term.points(rows))
        return rows.plus_offset(eta)


def _backfit(
    linear: Projection, bends: Sequence[Bend], response: Floats, tolerance: float
) -> tuple[list[Bend], Floats, bool]:
    """Sweeps over the smooths until they settle. Gives them, the residuals, and whether they did."""
    bends, weights = list(bends), linear.weights
    residuals = linear.residuals(response - sum(bend.on_rows for bend in bends))
    size = weights @ np.square(linear.residuals(response)) + 1e-10 * (weights @ np.square(response))
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for at, old in enumerate(bends):
            bends[at] = old.refitted(residuals, weights)
            move = bends[at].values - old.values
            residuals -= move[old.distinct.groups.places]
            change += float(old.polynomial.weights @ np.square(move))
        residuals = linear.residuals(residuals)
        if change <= tolerance**2 * size:
            return bends, residuals, True
    return bends, residuals, False


def estimate(model: Model, data: AnyData) -> Estimate:
    family, rows = model.family, data.predictors
    seen, offset = observed(family, data), 0 if data.offset is None else data.offset
    terms = [Distinct.of(term, rows) for term in model.smooths]
    x, values = model.matrix(rows), [np.zeros(len(term.points)) for term in terms]
    change, steps, converged = 1.0, 0, False
    with np.errstate(all="ignore"):
        eta = Means.first(family, seen).eta
    while not converged and steps < _MOST_STEPS:
        steps += 1
        with np.errstate(all="ignore"):
            means = Means.at(family, seen, eta)
            weights, response = means.working_weights(), eta - offset + means.working_residuals()
        if not (np.isfinite(response).all() and np.isfinite(weights).all() and (weights >= 0).all()):
            raise InputError(
                f"The fit reached means that the {family.family} family cannot have. Try another link."
            )
        bends = [Bend.start(term, weights, old) for term, old in zip(terms, values, strict=True)]
        # Early steps of the scoring need only a rough backfit.
        tolerance = 1e-8 if family.is_least_squares else float(np.clip(change / 100, 1e-8, 1e-3))
        bends, residuals, is_settled = _backfit(
            Projection.on(x, weights, data.intercept), bends, response, tolerance
        )
        before, eta, values = eta, response - residuals + offset, [bend.values for bend in bends]
        change = float(np.sqrt(weights @ np.square(eta - before) / (weights @ np.square(response) or 1)))
        converged = is_settled and (family.is_least_squares or change < 1e-7)
        if family.is_least_squares:
            break
    linear = regression(x, response - sum(bend.on_rows for bend in bends), weights, data.intercept)
    return Estimate(model, linear, tuple(bends), weights, eta, steps, converged)
