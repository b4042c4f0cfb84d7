"""Fits an additive model: learns its columns, chooses the smoothing parameters, and estimates the scale."""

import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError, warn
from rlike.expressions.values import Numeric
from rlike.fits.likelihood import log_weights
from rlike.models.additive.columns import Columns, learned_smooths
from rlike.models.additive.criteria import Criterion, Indefinite, Score, Solution
from rlike.models.additive.model_matrix import ModelMatrix
from rlike.models.additive.newton import Optimum, differenced_hessian, minimize
from rlike.models.additive.problems import LeastSquaresProblem, LikelihoodProblem, Rates
from rlike.models.additive.smooths import Smooth
from rlike.models.additive.terms import SmoothTerm
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family, negative_binomial_family
from rlike.models.generalized.responses import observed
from rlike.numerics.least_squares import solve
from rlike.numerics.threads import scipy_threads

# How far a log smoothing parameter may go past the values at which its penalty starts and ends its work.
_REACH = 20.0
_LOG_THETA_RANGE = (-12.0, 16.0)
# Rows are separated if the solver's tiny ridge gives this share of the information in some direction.
_SEPARATED = 1e-3
# The ridge holds the fit back if its penalty is this share of the deviance.
_HELD_BACK, _RIDGE_CUTS = 1e-7, (1e-4, 1e-4)
# On more rows than this a quadratic approximation to the deviance leads close to the optimum.
_TALL_ROWS = 10_000
# The search starts from the largest of these multiples that leaves the coefficients this share of freedom.
_POWERS, _FIRST_SHARE, _UNPENALIZED = 10.0 ** np.arange(8, -9, -1), 0.4, 1e-12
# The prior precision that keeps a flat criterion from giving an infinite correction.
_LOG_SP_PRECISION = 0.1


@dataclass(frozen=True)
class Settings:
    """A model apart from its rows. `method` is "GCV.Cp", "REML" or "ML", and `scale` is None if unknown."""

    terms: tuple[SmoothTerm, ...]
    family: Family
    estimates_theta: bool
    method: str
    scale: float | None
    gamma: float
    select: bool
    knots: Mapping[str, Floats]
    sp: Floats | None


@dataclass(frozen=True)
class Penalties:
    """The diagonal of each penalty as a column, with its name and its given parameter, negative if none."""

    diagonals: Floats
    names: tuple[str, ...]
    fixed: Floats

    @staticmethod
    def of(columns: Columns) -> "Penalties":
        """The smooths of a term with an `id` share their parameters."""
        found: dict[tuple[str, int], Floats] = {}
        names, fixed = [], []
        for smooth, span in columns.each_smooth():
            for at, diagonal in enumerate(smooth.penalties.T):
                if (key := (_owner(smooth), at)) not in found:
                    found[key] = np.zeros(columns.width)
                    names.append(f"{smooth.label}{at + 1 if len(smooth.fixed) > 1 else ''}")
                    fixed.append(smooth.fixed[at])
                found[key][span] = diagonal
        diagonals = np.array(list(found.values())).reshape(len(found), columns.width).T
        return Penalties(diagonals, tuple(names), np.array(fixed))


def _owner(smooth: Smooth) -> str:
    return f"{smooth.term.label}:{smooth.term.by_name}" if "id" in smooth.term.options else smooth.label


def _with_given(smooths: tuple[Smooth, ...], sp: Floats | None) -> tuple[Smooth, ...]:
    """With the fitter's `sp` for each parameter that its term does not give."""
    if sp is None:
        return smooths
    sizes = {_owner(one): len(one.fixed) for one in smooths}
    if len(sp) != sum(sizes.values()):
        raise InputError(f"'sp' must have {sum(sizes.values())} values, one for each penalty, not {len(sp)}.")
    given = dict(zip(sizes, np.split(sp, np.cumsum(list(sizes.values()))), strict=False))
    return tuple(
        replace(one, fixed=np.where(one.fixed < 0, given[_owner(one)], one.fixed)) for one in smooths
    )


@dataclass(frozen=True)
class Estimate:
    """A fitted model, in the parameters of its `columns`. `redundant` counts the functions left out."""

    settings: Settings
    family: Family
    columns: Columns
    penalties: Penalties
    criterion: Criterion
    optimum: Optimum
    coefficients: Floats
    pearson: float
    """The Pearson statistic, with the correction of Fletcher (2012) for sparse counts."""
    null_deviance: float
    redundant: int

    @property
    def sp(self) -> Floats:
        return _parameters(self.penalties.fixed, self.optimum.point)

    def rates(self, data: AnyData) -> Rates:
        """The means and weights of these rows."""
        eta = self.columns.predictor(self.coefficients, data.predictors)
        with np.errstate(all="ignore"):
            return Rates(
                self.family, observed(self.family, data), eta if data.offset is None else eta + data.offset
            )

    @cached_property
    def information(self) -> Floats:
        return self.optimum.solution.covariance()[0]

    @cached_property
    def unscaled(self) -> Floats:
        """The Bayesian covariance for a scale of one."""
        return self.optimum.solution.covariance()[1]

    @cached_property
    def influence(self) -> Floats:
        """The matrix whose diagonal holds the effective degrees of freedom."""
        penalty = self.optimum.solution.penalties.sum(axis=1)
        return np.asarray(np.eye(self.columns.width) - self.unscaled * penalty)

    @cached_property
    def reference_df(self) -> Floats:
        """The diagonal of 2F - FF, where F is `influence`."""
        return np.asarray(2 * self.influence.diagonal() - (self.influence * self.influence.T).sum(axis=1))

    @property
    def df_residual(self) -> float:
        return self.criterion.count - float(self.influence.trace())

    @property
    def scale(self) -> float:
        return self.settings.scale or (self.pearson / self.df_residual if self.df_residual > 0 else math.nan)

    @cached_property
    def corrected(self) -> Floats | None:
        """The covariance that allows for estimated smoothing parameters (Wood, Pya and Saefken 2016)."""
        fit, is_free = self.optimum.solution, self.penalties.fixed < 0
        if not self.criterion.is_likelihood or not (count := np.count_nonzero(is_free)):
            return None
        values, vectors = np.linalg.eigh(self.optimum.score.hessian)
        vectors, values = vectors[:count], np.maximum(values, 0)
        shifts = fit.slopes()[:, is_free] @ vectors[:, values > 0] / np.sqrt(values[values > 0])
        # The second term depends on the parameters, and mgcv takes it in its own.
        back = self.columns.from_coefficients
        total = back.T @ (self.information + np.diag(fit.penalties.sum(axis=1))) @ back
        try:
            root = back @ lapack.dtrtri(np.linalg.cholesky(total).T)[0]
        except np.linalg.LinAlgError:
            root = np.asarray(np.linalg.cholesky(self.unscaled[::-1, ::-1])[::-1, ::-1], float)
        second = np.zeros_like(total)
        for diagonal in (fit.penalties[:, is_free] @ vectors / np.sqrt(values + _LOG_SP_PRECISION)).T:
            change = root.T * diagonal @ root
            change = root @ (np.triu(change) - np.diag(change.diagonal() / 2))
            second += change @ change.T
        return np.asarray(self.scale * (self.unscaled + second) + shifts @ shifts.T)

    @property
    def corrected_df(self) -> float:
        """The degrees of freedom that AIC counts."""
        if self.corrected is None:
            return float(self.influence.trace())
        return min(
            float((self.corrected * self.information).sum()) / self.scale, float(self.reference_df.sum())
        )

    @property
    def comparison_df(self) -> float:
        """The residual degrees of freedom for comparing two fits: Wood (2017), section 6.12.4."""
        allowance = self.corrected_df - float(self.influence.trace())
        return self.criterion.count - float(self.reference_df.sum()) - allowance


def _parameters(fixed: Floats, point: Floats) -> Floats:
    values, is_free = fixed.copy(), fixed < 0
    values[is_free] = np.exp(point[: np.count_nonzero(is_free)])
    return values


def estimate(data: AnyData, settings: Settings) -> Estimate:
    is_linear = settings.family.is_least_squares
    if not is_linear:
        if data.is_partitioned:
            needs_all_rows("An additive model that is not Gaussian with the identity link")
        rows = observed(settings.family, data)
        data = replace(data, response=Numeric(rows.y), weights=rows.weights)
    elif len(data.response_names) > 1:
        raise InputError(f"The response '{data.response_name}' has several columns, and this takes one.")
    smooths = _with_given(learned_smooths(data, settings.terms, settings.knots, settings.select), settings.sp)
    columns = Columns(solve(data.triangle(), data.intercept), smooths)
    if not columns.width:
        raise InputError("The model has no terms.")
    try:
        with np.errstate(all="ignore"):
            found = (
                _least_squares(data, columns, settings) if is_linear else _irls(data, rows, columns, settings)
            )
    except Indefinite:
        raise InputError(
            "The coefficients cannot be told apart in these rows. Lower 'k', or leave out a term."
        ) from None
    if not found.optimum.converged:
        warn("The search for the smoothing parameters did not converge. See gam_check().")
    return found


def _least_squares(data: AnyData, whole: Columns, settings: Settings) -> Estimate:
    products = data.reduce(whole.products, operator.add)
    information, moments, line = products[:-1, :-1], products[:-1, -1], whole.parametric
    columns, change = whole.identified(information)
    if change is not None:
        information, moments = change.T @ information @ change, moments @ change
    logs = data.reduce(log_weights, operator.add) if settings.method != "GCV.Cp" else 0.0
    problem = LeastSquaresProblem(information.copy(), moments, products[-1, -1], line.triangle.count, logs)
    penalties, criterion = Penalties.of(columns), _criterion(columns, settings)
    optimum = _search(problem, columns, penalties, criterion, False)
    coefficients = optimum.solution.coefficients.copy()
    coefficients[: line.intercept] += line.triangle.means[-1] * line.triangle.weight**0.5
    coefficients[line.intercept : line.rank] += line.effects[:, 0]
    null = float((line.triangle.stacked(line.intercept)[:, -1] ** 2).sum())
    if optimum.solution.deviance <= problem.least_deviance:
        warn(f"The fit to '{data.response_name}' is essentially perfect, so its tests are unreliable.")
    parts = optimum, coefficients, optimum.solution.deviance, null, _redundant(whole, columns)
    return Estimate(settings, settings.family, columns, penalties, criterion, *parts)


def _irls(data: AnyData, rows: Observed, whole: Columns, settings: Settings) -> Estimate:
    predictors, family = data.predictors, settings.family
    if rows.weights is not None and not rows.weights.all():
        used = np.flatnonzero(rows.weights)
        trials = None if rows.trials is None else rows.trials[used]
        predictors, rows = (
            predictors.take(used),
            Observed(rows.y[used], rows.weights[used], trials, rows.is_binary),
        )
    x, offset = ModelMatrix.of(whole, predictors), 0.0 if predictors.offset is None else predictors.offset
    columns, change = whole.identified(x.products(np.ones(len(x))))
    x = x if change is None else ModelMatrix.of(columns, predictors)
    level = np.zeros(columns.width)
    level[: data.intercept] = columns.parametric.triangle.weight**0.5
    problem = LikelihoodProblem(family, x, rows, offset, level)
    penalties, criterion = Penalties.of(columns), _criterion(columns, settings)
    search = partial(_search, problem, columns, penalties, criterion, settings.estimates_theta)
    optimum = search()
    is_separated = optimum.solution.inverse.diagonal() @ problem.ridge > _SEPARATED
    has_settled, optimum = problem.converged, _with_less_ridge(problem, optimum, search)
    if settings.estimates_theta:
        family = negative_binomial_family(theta := math.exp(optimum.point[-1]), family.link)
        family = replace(family, family=f"Negative Binomial({round(theta, 3):.12g})")
    beta = optimum.solution.coefficients
    rates = Rates(family, rows, x.times(beta) + offset)
    if is_separated:
        warn(
            f"Some fitted means of '{data.response_name}' are at a limit, such as 0: the terms separate "
            "those rows from the rest, so some coefficients and their tests mean little."
        )
    elif not has_settled:
        warn(
            "The coefficients did not converge. Some means may be at a limit of the family: try another link."
        )
    if data.intercept:
        flat = LikelihoodProblem(family, ModelMatrix(x.dense[:, :1], x.places[:1]), rows, offset, level[:1])
        null = flat.solve(family, np.zeros((1, 0)))[0].deviance
    else:
        null = Rates(family, rows, np.zeros(len(x)) + offset).deviance
    parts = optimum, beta, _pearson(rates), null, _redundant(whole, columns)
    return Estimate(settings, family, columns, penalties, criterion, *parts)


def _with_less_ridge(problem: LikelihoodProblem, optimum: Optimum, search: Callable[[], Optimum]) -> Optimum:
    """Nearly separated rows can have a finite optimum with huge coefficients, which the ridge holds back."""
    with suppress(Indefinite):
        for cut in _RIDGE_CUTS:
            fit = optimum.solution
            if problem.ridge @ fit.coefficients**2 <= _HELD_BACK * (fit.deviance + 1):
                break
            problem.ridge = problem.ridge * cut
            if not ((freer := search()).converged and problem.converged):
                break
            optimum = freer
    return optimum


def _pearson(rates: Rates) -> float:
    variance, mu = rates.family.distribution.variance, rates.mu
    gaps, step = rates.rows.y - mu, 1e-6 * (np.abs(mu) + 1e-100)
    slopes = (variance(mu + step) - variance(mu - step)) / (2 * step)
    return rates.rows.total(gaps**2 / variance(mu)) / (
        1 + max(-0.9, float((slopes * gaps / variance(mu)).mean()))
    )


def _redundant(whole: Columns, columns: Columns) -> int:
    """As in mgcv, a surface that gives up its margins' straight lines is not counted."""
    pairs = zip(whole.smooths, columns.smooths, strict=True)
    return sum(old.width - new.width for old, new in pairs if len(old.term.names) == 1)


def _criterion(columns: Columns, settings: Settings) -> Criterion:
    line, method = columns.parametric, settings.method
    if method == "GCV.Cp":
        method = "UBRE" if settings.scale else "GCV"
    log_jacobian = float(np.log(np.abs(line.covariance_root().diagonal())).sum())
    for smooth in columns.smooths:
        if not smooth.fixed.any():
            log_jacobian += np.linalg.slogdet(smooth.to_coefficients)[1]
    return Criterion(method, line.triangle.count, settings.scale, settings.gamma, log_jacobian)


def _search(
    problem: LeastSquaresProblem | LikelihoodProblem,
    columns: Columns,
    penalties: Penalties,
    criterion: Criterion,
    has_theta: bool,
) -> Optimum:
    is_free, sizes = penalties.fixed < 0, problem.information.diagonal()
    if np.count_nonzero(~penalties.diagonals[:, penalties.fixed != 0].any(axis=1)) >= criterion.count:
        raise InputError(f"The model has too many unpenalized coefficients for its {criterion.count} rows.")
    low, high = _limits(penalties.diagonals[:, is_free], sizes)
    start = np.clip(
        _start(columns.from_coefficients, problem.information, penalties.diagonals)[is_free], low, high
    )
    is_bumpy = not criterion.is_likelihood
    if isinstance(problem, LikelihoodProblem) and criterion.count > _TALL_ROWS:
        with scipy_threads(len(sizes)), suppress(Indefinite):
            near = problem.quadratic(penalties.diagonals * _parameters(penalties.fixed, start))
            rough = partial(_objective, near, penalties, criterion, False)
            start = minimize(rough, start, low, high, True, is_bumpy).point
    if has_theta:
        start, low, high = map(np.append, (start, low, high), (0.0, *_LOG_THETA_RANGE))
    objective = partial(_objective, problem, penalties, criterion, has_theta)
    is_exact = isinstance(problem, LeastSquaresProblem)
    search = partial(minimize, objective, low=low, high=high, is_exact=is_exact, is_bumpy=is_bumpy)
    with scipy_threads(len(sizes)):
        try:
            optimum = search(start)
        except Indefinite:
            # With few rows, the usual start may leave no residual degrees of freedom.
            optimum = search(np.minimum(high, start + _REACH / 2))
        if is_exact or not criterion.is_likelihood:
            return optimum
        hessian = differenced_hessian(objective, optimum.point, optimum.score.gradient)
    return replace(optimum, score=optimum.score._replace(hessian=hessian))


def _limits(diagonals: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Of each log smoothing parameter, given the information's diagonal."""
    balances = np.where((diagonals > 0) & (sizes > 0)[:, None], np.log(sizes[:, None] / diagonals), 0.0)
    return balances.min(axis=0) - _REACH, balances.max(axis=0) + _REACH


def _start(back: Floats, information: Floats, diagonals: Floats) -> Floats:
    """Log smoothing parameters under which each penalty is about as large as the information, in mgcv's
    coefficients. GCV often has several minima, and this start leads to mgcv's more often than others do.
    """
    sizes, penalties = (information @ back * back).sum(axis=0), (back * back).T @ diagonals
    is_used = penalties > _UNPENALIZED * penalties.max(axis=0, initial=0)
    ratios = sizes @ is_used / penalties.sum(axis=0)
    ratios[~(ratios > 0)] = 1.0
    used = is_used.any(axis=1) & (sizes > 0)
    shares = (1 / (1 + np.outer(_POWERS, penalties[used] @ ratios / sizes[used]))).sum(axis=1)
    return np.asarray(np.log(ratios * _POWERS[np.argmax(shares >= _FIRST_SHARE * np.count_nonzero(used))]))


def _objective(
    problem: LeastSquaresProblem | LikelihoodProblem,
    penalties: Penalties,
    criterion: Criterion,
    has_theta: bool,
    point: Floats,
) -> tuple[Score, Solution]:
    are_all_free = len(point) - has_theta == len(penalties.fixed)
    scaled = penalties.diagonals * (
        np.exp(point[: len(penalties.fixed)]) if are_all_free else _parameters(penalties.fixed, point)
    )
    if has_theta:
        assert isinstance(problem, LikelihoodProblem)
        score, fit = problem.score(criterion, scaled, math.exp(point[-1]))
    else:
        score, fit = problem.score(criterion, scaled)
    if are_all_free:
        return score, fit
    is_free = np.append(penalties.fixed < 0, np.ones(int(has_theta), bool))
    return score._replace(gradient=score.gradient[is_free], hessian=score.hessian[is_free][:, is_free]), fit
