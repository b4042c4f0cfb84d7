"""The likelihood of a model with structured errors, and its maximum.

At any parameters `theta` of the errors, the whitened rows are those of a plain mixed model, whose criterion
and derivatives come from rlike.models.mixed. The derivatives in `theta` are differences.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.errors import InputError
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.optimizer import Minimum, is_singular, minimize
from rlike.models.mixed.pattern import Pattern, System
from rlike.models.mixed.products import Products, RandomRows
from rlike.models.mixed.search import optimum
from rlike.models.mixed.structure import RandomStructure
from rlike.models.structured_errors import correlations
from rlike.models.structured_errors.errors import Errors
from rlike.numerics.least_squares import LeastSquares

STEP = 2e-4
_NONE = np.empty(0)
_NO_EFFECTS = System(Pattern(RandomStructure((), ()), (), *[np.empty(0, np.intp)] * 5), Products((), {}))
_MOST_RESTARTED, _SAME_MINIMUM = 3_000, 1e-7
# A further start is followed this far, and then to the end only if it may do better.
_ROUGH = 0.02
_MOST_ROUNDS, _SETTLED = 200, 1e-7
_UNIDENTIFIED = 2e-5


class WithoutEffects:
    """As `Profiled`, for a model that has no random effects."""

    parameters = gradient = modes = _NONE

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._factor, failed = lapack.dpotrf(problem.own)
        if failed:
            raise np.linalg.LinAlgError
        logs = 2 * np.log(self._factor.diagonal())
        self.squares = math.exp(logs[-1])
        self.value = float(problem.reml * logs[:-1].sum() + problem.df * logs[-1] + problem.constant)

    def curvature(self, exact: bool) -> Floats:
        return np.empty((0, 0))

    def estimates(self) -> tuple[Floats, Floats, Floats, float]:
        inverse = lapack.dtrtri(self._factor)[0]
        return -inverse[:-1, -1] * self._factor[-1, -1], inverse[:-1, :-1], _NONE, self.squares


@dataclass(frozen=True)
class Likelihood:
    """`columns` holds X, y and then Z, transposed and sorted, in the inner coordinates of `plain`.

    `plain` is the problem with independent errors, and `random` is None in gls.
    """

    errors: Errors
    plain: Problem
    columns: Floats
    random: RandomRows | None

    @staticmethod
    def of(
        data: FormulaData, fit: LeastSquares, errors: Errors, reml: bool, mixed: Problem | None
    ) -> "Likelihood":
        rank, first, scale = fit.rank, int(fit.intercept), abs(float(fit.residual_factor[0, 0]))
        random = RandomRows.of(mixed.structure, data.predictors) if mixed else None
        columns = np.empty((rank + 1 + sum(map(len, random.columns if random else ())), data.n))
        columns[:first] = data.n**-0.5
        turn = np.zeros((rank + 1 - first,) * 2)
        turn[:-1, :-1], turn[-1] = fit.inverse.T, np.append(-fit.slopes[:, 0], 1) / scale
        for span, block, _ in data.rows().blocks():
            for shift in (fit.triangle.origin, fit.triangle.drift) * first:
                block -= shift
            columns[first : rank + 1, span] = turn @ block.T
        if random:
            columns[rank + 1 :] = np.vstack(random.columns)
        if (np.diff(errors.order) < 0).any():
            columns = columns.take(errors.order, axis=1)
            random = random and replace(random, codes=tuple(codes[errors.order] for codes in random.codes))
        start, own = fit.coefficients[:, 0], np.eye(rank + 1)
        plain = mixed or Problem(
            _NO_EFFECTS, _NONE, own, start, fit.covariance_root(), scale, data.n, 0.0, reml
        )
        return Likelihood(errors, plain, columns, random)

    @property
    def widths(self) -> tuple[int, ...]:
        return self.plain.structure.widths

    @cached_property
    def _products(self) -> correlations.Products | None:
        """A shortcut for gls, where only the correlation has parameters."""
        errors = self.errors
        if self.random or errors.correlation is None or errors.count > errors.spans[0].stop:
            return None
        spreads = errors.spreads(np.zeros(errors.count))[0] if errors.variances else None
        return errors.correlation.products(self.columns if spreads is None else self.columns / spreads)

    def _with_z(self, columns: Floats) -> RandomRows:
        assert self.random
        ends = np.cumsum([len(self.plain.own), *map(len, self.random.columns)])
        return replace(self.random, columns=tuple(np.split(columns, ends)[1:-1]))

    def problem(self, theta: Floats) -> Problem:
        if self.errors.is_plain:
            return self.plain
        if self._products:
            own, log_determinant = self._products(self.errors.correlation_theta(theta))
            return replace(self.plain, own=own, log_weights=-log_determinant)
        white, log_determinant = self.errors.whiten(self.columns, theta)
        fixed = white[: len(self.plain.own)]
        found = replace(self.plain, own=fixed @ fixed.T, log_weights=-log_determinant)
        if self.random is None:
            return found
        z = self._with_z(white)
        return replace(
            found, system=System(self.plain.system.pattern, z.products()), crossed=z.cross(fixed.T)
        )

    def at(self, parameters: Floats) -> "Joint | None":
        """The parameters are those of the random effects, and then `theta`."""
        count = len(parameters) - self.errors.count
        inner, theta = parameters[:count], parameters[count:]
        with np.errstate(all="ignore"):
            try:
                problem = self.problem(theta)
                point = Profiled(problem, inner) if self.random else WithoutEffects(problem)
            except np.linalg.LinAlgError:
                return None
        return Joint(self, parameters, point) if math.isfinite(point.value) else None

    def best_at(self, theta: Floats, thorough: bool = False) -> "Joint | None":
        """With the best random effects for these errors, sought from several starts if `thorough`."""
        if self.random is None:
            return self.at(theta)
        start = self.plain.structure.identity()
        if (point := self.at(np.append(start, theta))) is None:
            return None
        found = optimum(point.inner.problem, None if thorough else start)
        return self.at(np.append(found.point.parameters, theta))

    def fitted(self, point: "Joint") -> Floats:
        """The fitted values less those of least squares, in sorted order."""
        coefficients, _, modes, _ = point.inner.estimates()
        values = coefficients @ self.columns[: len(coefficients)]
        return self.plain.scale * (
            values + self._with_z(self.columns).times(modes) if self.random else values
        )


@dataclass(frozen=True)
class Joint:
    """The criterion in all the parameters, as the optimizer takes it."""

    likelihood: Likelihood
    parameters: Floats
    inner: Profiled | WithoutEffects

    @property
    def value(self) -> float:
        return self.inner.value

    @property
    def theta(self) -> Floats:
        return self.parameters[len(self.inner.parameters) :]

    @property
    def sigma(self) -> float:
        """The geometric mean of the errors' standard deviations."""
        problem = self.inner.problem
        return problem.scale * math.sqrt(self.inner.squares / problem.df)

    def root(self) -> Floats:
        """Of the covariance of the user's coefficients."""
        return np.asarray(self.sigma * self.inner.problem.basis @ self.inner.estimates()[1])

    def moved(self, move: Floats) -> "Joint":
        """A step in `theta`. At the very edge of what rounding allows, it stays where it is."""
        return self.likelihood.at(np.append(self.inner.parameters, self.theta + move)) or self

    @cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        """The value and the inner gradient, after a step up in each of `theta` and after one down."""
        steps = STEP * np.eye(len(self.theta))
        points = (self.moved(step).inner for step in (*steps, *-steps))
        found = np.array([np.append(point.value, point.gradient) for point in points])
        up, down = found.reshape(2, len(steps), 1 + len(self.inner.parameters))
        return up, down

    @cached_property
    def gradient(self) -> Floats:
        up, down = self._sides
        return np.append(self.inner.gradient, (up[:, 0] - down[:, 0]) / (2 * STEP))

    def _bends(self, sign: int) -> Floats:
        """The second differences in `theta`, by steps to one side."""
        up, down = self._sides
        side, steps = (up if sign > 0 else down)[:, 0] - self.value, sign * STEP * np.eye(len(up))
        found = np.diag((up[:, 0] - self.value) + (down[:, 0] - self.value))
        for i, j in combinations(range(len(steps)), 2):
            found[i, j] = found[j, i] = (
                (self.moved(steps[i] + steps[j]).value - self.value) - side[i] - side[j]
            )
        return found / STEP**2

    @cached_property
    def _forward_bends(self) -> Floats:
        return self._bends(1)

    def _with_inner(self, bends: Floats, exact: bool) -> Floats:
        up, down = self._sides
        mixed = (up[:, 1:] - down[:, 1:]) / (2 * STEP)
        return np.vstack([np.hstack([self.inner.curvature(exact), mixed.T]), np.hstack([mixed, bends])])

    @cached_property
    def hessian(self) -> Floats:
        return self._with_inner((self._forward_bends + self._bends(-1)) / 2, True)

    def curvature(self, exact: bool) -> Floats:
        # The damping keeps a step from leaping to where the criterion is flat, and vanishes at the minimum.
        damping = np.diag(np.abs(self.gradient[len(self.inner.parameters) :]) / 4)
        return self._with_inner(self._forward_bends + damping, exact)

    @property
    def is_identified(self) -> bool:
        """Whether the criterion rises in every direction."""
        sizes = np.sqrt(np.abs(self.hessian.diagonal()))
        if (sizes[len(self.inner.parameters) :] ** 2 < 1e-3).any() or not sizes.all():
            return False
        return bool(
            np.abs(np.linalg.eigvalsh(self.hessian / np.outer(sizes, sizes))).min(initial=1) > _UNIDENTIFIED
        )


def _descend(point: Joint | None, tolerance: float = 1e-11) -> Minimum[Joint]:
    if point is None:
        raise InputError(
            "The likelihood cannot be computed: the variances in 'weights' are too far apart, or the "
            "correlation is too near to 1."
        )
    if not len(point.theta) and not point.likelihood.random:
        return Minimum(point, True, 0)
    return minimize(point.likelihood.at, point, point.likelihood.widths, tolerance)


def maximum(likelihood: Likelihood) -> Minimum[Joint]:
    """From the best starting point, or on small data from each of them."""
    errors = likelihood.errors
    points = [point for theta in errors.starts() if (point := likelihood.best_at(theta))]
    points.sort(key=lambda point: round(point.value, 6))
    best, correlation = _descend(points[0] if points else None), errors.correlation
    is_tricky = correlation is not None and (
        likelihood.random is not None or correlation.has_several_minima or not correlation.series.is_regular
    )
    if likelihood.plain.count > _MOST_RESTARTED:
        return best
    for point in points[1:] if is_tricky else ():
        found = _descend(point, _ROUGH)
        is_elsewhere = np.abs(found.point.theta - best.point.theta).max() > 0.1
        if found.point.value < best.point.value + 10 * _ROUGH * is_elsewhere:
            found = _descend(found.point)
        best = found if found.point.value < best.point.value - _SAME_MINIMUM else best
    return _with_other_effects(best) if likelihood.random else best


def _with_other_effects(best: Minimum[Joint]) -> Minimum[Joint]:
    """Tries other covariances of the random effects. A minimum on their boundary can hide one inside."""
    likelihood = best.point.likelihood
    point = likelihood.best_at(best.point.theta, True)
    if point and point.value < best.point.value - _SAME_MINIMUM:
        best = _descend(point)
    inner = best.point.inner.parameters
    if not is_singular(inner, likelihood.widths):
        return best
    point = likelihood.at(np.append(inner + likelihood.plain.structure.identity(), best.point.theta))
    found = _descend(point) if point else best
    return found if found.point.value < best.point.value - _SAME_MINIMUM else best


def maximum_by_rounds(likelihood: Likelihood, least_squares: Floats) -> Minimum[Joint]:
    """For variances that depend on the fitted values: those of each round are the covariate of the next.

    `least_squares` are the fitted values of least squares, in sorted order.
    """
    equal = replace(likelihood, errors=replace(likelihood.errors, variances=()))
    covariate = least_squares + likelihood.fitted(maximum(equal).point)
    found, share, before = None, 1.0, math.inf
    for _ in range(_MOST_ROUNDS):
        likelihood = replace(likelihood, errors=likelihood.errors.with_fitted(covariate))
        found = _descend(likelihood.at(found.point.parameters)) if found else maximum(likelihood)
        change = least_squares + likelihood.fitted(found.point) - covariate
        size = float(np.abs(change).max()) / found.point.sigma
        if size < _SETTLED:
            return found
        # Rounds that swing about the answer settle with shorter steps.
        share = max(share / 2, 0.1) if size > 0.9 * before else share
        covariate, before = covariate + share * change, size
    assert found
    return Minimum(found.point, False, _MOST_ROUNDS)
