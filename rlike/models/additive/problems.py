"""The penalized fit at given smoothing parameters: by least squares, or by penalized IRLS."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.models.additive.criteria import Criterion, Indefinite, Score, Solution, inverted
from rlike.models.additive.model_matrix import ModelMatrix
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family, negative_binomial_family
from rlike.models.negative_binomial.theta import theta_sums

_MOST_STEPS, _MOST_HALVINGS = 200, 40
_SETTLED, _ROUNDING = 1e-15, 1e-11
# A ridge of this share of the first information keeps separated rows from making a coefficient infinite.
_RIDGE = 1e-11
# Steps for central differences of the weights, in the linear predictor and in log theta.
_ETA_STEP, _THETA_STEP = 1e-4, 1e-3
_SCALE_FREE_LINKS = ("identity", "inverse", "sqrt", "1/mu^2")
# Cross-products cannot resolve a smaller share of the sum of squares.
_LEAST_RESIDUAL_SHARE = 1e-13


def _normal_saturated(count: int, constant: float, scale: float) -> tuple[float, float, float]:
    return constant - count / 2 * math.log(scale), -count / 2, 0.0


@dataclass(frozen=True)
class LeastSquaresProblem:
    """Everything comes from one matrix of cross-products, so no step touches the rows."""

    information: Floats
    moments: Floats
    squares: float
    count: int
    log_weights: float

    @property
    def least_deviance(self) -> float:
        return max(_LEAST_RESIDUAL_SHARE * self.squares, 1e-200)

    def score(self, criterion: Criterion, penalties: Floats) -> tuple[Score, Solution]:
        total = penalties.sum(axis=1)
        inverse, log_determinant = inverted(self.information, total)
        beta = inverse @ self.moments
        # This form is stationary in beta, so beta's rounding errors do not reach it.
        deviance = self.squares - float(beta @ (2 * self.moments - self.information @ beta))
        deviance = max(deviance, self.least_deviance)
        fit = Solution(beta, deviance, penalties, self.information, inverse, log_determinant)
        constant = (self.log_weights - self.count * math.log(2 * math.pi)) / 2
        return criterion.score(fit, partial(_normal_saturated, self.count, constant)), fit


class Rates:
    """At one linear predictor: each row's score and weights, and how they change with it."""

    def __init__(self, family: Family, rows: Observed, eta: Floats) -> None:
        self.family, self.rows, self.eta = family, rows, eta
        self.mu, slope = family.link_functions.inverse(eta)
        ratio = rows.weighted(slope / family.distribution.variance(self.mu))
        self.scores, self.expected = ratio * (rows.y - self.mu), ratio * slope

    @cached_property
    def deviance(self) -> float:
        """Infinite if a mean is one that the family cannot have."""
        law = self.family.distribution
        is_possible = law.bounds[0] < self.mu.min() and self.mu.max() < law.bounds[1]
        if not is_possible or (self.family.link_functions.needs_positive and self.eta.min() <= 0):
            return math.inf
        return max(self.rows.total(law.deviances(self.rows, self.mu)), 1e-200)

    @cached_property
    def _around(self) -> "tuple[Rates, Rates, Floats | float]":
        step = _ETA_STEP * (np.abs(self.eta) + 1e-100) if self.family.link in _SCALE_FREE_LINKS else _ETA_STEP
        return (
            Rates(self.family, self.rows, self.eta - step),
            Rates(self.family, self.rows, self.eta + step),
            step,
        )

    @cached_property
    def observed(self) -> Floats:
        if self.family.is_canonical:
            return self.expected
        below, above, step = self._around
        return (below.scores - above.scores) / (2 * step)

    def weight_slopes(self, is_expected: bool) -> Floats:
        below, above, step = self._around
        if is_expected or self.family.is_canonical:
            return (above.expected - below.expected) / (2 * step)
        return (2 * self.scores - above.scores - below.scores) / step**2


class _Iterate:
    """Some coefficients, with the sums over the rows that no smoothing parameter changes."""

    def __init__(self, x: ModelMatrix, beta: Floats, rates: Rates) -> None:
        self.x, self.beta, self.rates = x, beta, rates
        self.gradient, self.observed = x.sums(rates.scores), x.products(rates.observed)

    @cached_property
    def expected(self) -> Floats:
        return self.observed if self.rates.family.is_canonical else self.x.products(self.rates.expected)


class LikelihoodProblem:
    """A model matrix with a response of any family. Each fit starts from the one before."""

    def __init__(
        self, family: Family, x: ModelMatrix, rows: Observed, offset: Floats | float, level: Floats
    ) -> None:
        """`level` are the coefficients of a constant one, or zeros in a model without an intercept."""
        self.family, self.x, self.rows, self.offset = family, x, rows, offset
        mean = np.array([rows.total(rows.y) / rows.total(np.ones(len(x)))])
        self.flat = level * family.link_functions.forward(mean)
        self.last: _Iterate | None = None
        self.converged = True
        eta = family.link_functions.forward(family.first_means(rows))
        self.first = Rates(family, rows, np.where(np.isfinite(eta), eta, x.times(self.flat)))
        self.information = x.products(self.first.expected)
        if not np.isfinite(self.information).all():
            raise self._impossible()
        self.ridge = _RIDGE * self.information.diagonal()
        self.information += np.diag(self.ridge)

    def score(
        self, criterion: Criterion, penalties: Floats, theta: float | None = None
    ) -> tuple[Score, Solution]:
        """With `theta`, the last derivatives are in its logarithm."""
        family = self.family if theta is None else negative_binomial_family(theta, self.family.link)
        fit, rates = self.solve(family, penalties)
        slopes = fit.slopes()

        def drift(matrix: Floats, is_expected: bool) -> Floats:
            return self.x.sums(self.x.quadratic_forms(matrix) * rates.weight_slopes(is_expected)) @ slopes

        score = criterion.score(replace(fit, drift=drift), partial(_saturated, family, self.rows))
        return (score if theta is None else self._with_theta(criterion, score, fit, rates)), fit

    def solve(self, family: Family, penalties: Floats) -> tuple[Solution, Rates]:
        total = penalties.sum(axis=1)
        now = self.last if self.last and self.last.rates.family is family else self._start(family, total)
        self.converged, ridged, ridge = False, total + self.ridge, np.diag(self.ridge)
        for count in range(_MOST_STEPS + 1):
            try:
                inverse, log_determinant = inverted(information := now.observed + ridge, total)
            except Indefinite:
                inverse, log_determinant = inverted(information := now.expected + ridge, total)
            gradient = now.gradient - ridged * now.beta
            step, penalized = inverse @ gradient, now.rates.deviance + ridged @ now.beta**2
            size = penalized + (not family.distribution.deviance_has_units)
            self.converged = bool(gradient @ step < _SETTLED * size)
            if self.converged or count == _MOST_STEPS:
                break
            for _ in range(_MOST_HALVINGS):
                rates = self._at(family, beta := now.beta + step)
                if rates.deviance + ridged @ beta**2 <= penalized + _ROUNDING * size:
                    break
                step /= 2
            else:
                break
            now = _Iterate(self.x, beta, rates)
        self.last, expected = now, None if family.is_canonical else now.expected + ridge
        fit = Solution(
            now.beta, now.rates.deviance, penalties, information, inverse, log_determinant, expected
        )
        return fit, now.rates

    def quadratic(self, penalties: Floats) -> LeastSquaresProblem:
        """The least-squares problem whose sum of squares is the deviance, near the fit at these penalties."""
        fit, rates = self.solve(self.family, penalties)
        beta, information = fit.coefficients, fit.covariance()[0]
        gradient = self.x.sums(rates.scores)
        moments = gradient + information @ beta
        squares = fit.deviance + float(beta @ (gradient + moments))
        return LeastSquaresProblem(information, moments, squares, len(self.x), 0.0)

    def _start(self, family: Family, total: Floats) -> _Iterate:
        if self.last:
            beta = self.last.beta
        else:
            working = self.first.scores + self.first.expected * (self.first.eta - self.offset)
            beta = inverted(self.information, total)[0] @ self.x.sums(working)
        for _ in range(_MOST_HALVINGS):
            if math.isfinite((rates := self._at(family, beta)).deviance):
                return _Iterate(self.x, beta, rates)
            beta = (beta + self.flat) / 2
        raise self._impossible()

    def _impossible(self) -> InputError:
        return InputError(
            f"No coefficients were found that give means which the {self.family.family} family can have. "
            f"Try another link than '{self.family.link}'."
        )

    def _at(self, family: Family, beta: Floats) -> Rates:
        return Rates(family, self.rows, self.x.times(beta) + self.offset)

    def _with_theta(self, criterion: Criterion, score: Score, fit: Solution, rates: Rates) -> Score:
        theta = rates.family.theta
        assert theta is not None
        below, above = (
            Rates(negative_binomial_family(theta * math.exp(step), self.family.link), self.rows, rates.eta)
            for step in (-_THETA_STEP, _THETA_STEP)
        )
        pull = self.x.sums(above.scores - below.scores) / (2 * _THETA_STEP)
        moves = (above.observed - below.observed) / (2 * _THETA_STEP)
        moves += rates.weight_slopes(False) * self.x.times(fit.inverse @ pull)
        slope, information = theta_sums(self.rows, rates.mu, theta)[:2] / criterion.gamma
        gradient = self.x.quadratic_forms(criterion.integrated(fit)[0]) @ moves / 2 - theta * slope
        hessian = np.pad(score.hessian, (0, 1))
        hessian[-1, -1] = theta * (theta * information - slope)
        hessian[-1, :-1] = hessian[:-1, -1] = -pull @ fit.slopes() / criterion.gamma
        return score._replace(gradient=np.append(score.gradient, gradient), hessian=hessian)


def _saturated(family: Family, rows: Observed, scale: float) -> tuple[float, float, float]:
    """See `criteria.Saturated`. A quasi family has the extended quasi-likelihood, without its constants."""
    count, law = len(rows.y), family.distribution
    if law.is_discrete and not family.is_quasi:
        penalized = law.minus_two_loglik(0.0, law.likelihood_sum(rows, rows.y), count, count)
        return -penalized / 2, 0.0, 0.0
    weights = np.ones(1) if rows.weights is None else rows.weights
    if family.family == "Gamma":
        shapes = weights / scale
        gaps = np.log(shapes) - special.digamma(shapes)
        value = shapes * (np.log(shapes) - 1) - special.gammaln(shapes)
        bend = shapes * (gaps + 1 - shapes * special.zeta(2, shapes))
        return (
            count * value.mean() - np.log(rows.y).sum(),
            -count * (shapes * gaps).mean(),
            count * bend.mean(),
        )
    constant = np.log(weights).sum() - count * math.log(2 * math.pi) * (not family.is_quasi)
    if family.family == "inverse.gaussian":
        constant -= 3 * np.log(rows.y).sum()
    return _normal_saturated(count, constant / 2, scale)
