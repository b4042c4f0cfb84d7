"""Fits a glmnet path with given settings to any rows: all of them, a fold or a resample."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import isnan
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.sparse import SparsePredictors, is_mostly_zeros, matrix_of, smallest_matrix_of
from rlike.errors import InputError
from rlike.models.elastic_net.families import Family
from rlike.models.elastic_net.options import excluded
from rlike.models.elastic_net.solver.problem import Path, Settings, StopReason
from rlike.resampling.folds import Sample

if TYPE_CHECKING:
    from rlike.models.elastic_net.solver.covariance import Moments
    from rlike.models.elastic_net.solver.predictors import Matrix

Advance: TypeAlias = Callable[[float], None]
Source: TypeAlias = "Arrays | Moments"

# R takes covariance updates below 500 columns. On tall data they stay the faster for a while yet.
R_COVARIANCE_COLUMNS, _TALL_COVARIANCE_COLUMNS = 500, 2000
# R's blend keeps this much of the penalized fit, even for gamma = 0.
_LEAST_GAMMA = 1e-5
# The root of a penalty factor that stands in for zero.
_NEARLY_FREE = 1e-6


def unwatched(share: float) -> None:
    """Ignores progress, for work whose progress is shown elsewhere."""


class Paths(NamedTuple):
    """A path and, if asked for, its unpenalized refits, which lack the penalties with too many slopes."""

    path: Path
    relaxed: Path | None = None

    def blended(self, gamma: float) -> Path:
        path = self.path
        if self.relaxed is None or gamma == 1:
            return path
        share = max(gamma, _LEAST_GAMMA)
        intercepts, slopes = self.relaxed.at(path.lambdas)
        explained = np.interp(-path.lambdas, -self.relaxed.lambdas, self.relaxed.dev_ratio)
        return replace(
            path,
            intercepts=share * path.intercepts + (1 - share) * intercepts,
            slopes=share * path.slopes + (1 - share) * slopes,
            dev_ratio=share * path.dev_ratio + (1 - share) * explained,
        )

    def lacks_refit(self, lambdas: Floats, gamma: float) -> Bools:
        """Where a blend would rest on a step whose unpenalized refit did not converge."""
        if self.relaxed is None or gamma == 1 or self.relaxed.stop_reason is StopReason.COMPLETE:
            return np.zeros(len(lambdas), bool)
        return np.interp(-lambdas, -self.path.lambdas, ~np.isin(self.path.lambdas, self.relaxed.lambdas)) > 0


@dataclass(frozen=True)
class Arrays:
    """A model's rows as the solvers on X take them. `y` and `offset` are class by row."""

    family: Family
    matrix: "Matrix"
    y: Floats
    weights: Floats
    offset: Floats | None

    @staticmethod
    def of(family: Family, data: AnyData) -> "Arrays":
        weights = np.ones(data.n) if data.weights is None else data.weights
        offset = None if data.offset is None else np.ascontiguousarray(data.offset.reshape(data.n, -1).T)
        return Arrays(
            family,
            smallest_matrix_of(data.predictors),
            np.ascontiguousarray(data.responses.T),
            weights,
            offset,
        )

    def only(self, rows: Ints) -> "Arrays":
        """The same arrays with weight zero in all other rows, which spares a copy of X."""
        weights = np.zeros(len(self.weights))
        weights[rows] = self.weights[rows]
        return replace(self, weights=weights)

    @property
    def net_response(self) -> Floats:
        return np.asarray(self.y[0] if self.offset is None else self.y[0] - self.offset[0])

    def solve(self, settings: Settings, advance: Advance) -> Path:
        from rlike.models.elastic_net.solver import likelihoods, screening

        if self.family.name == "gaussian":
            return screening.gaussian_path(self.matrix, self.net_response, self.weights, settings, advance)
        weight = float(self.weights.sum())
        if self.family.is_cox:
            from rlike.models.elastic_net.cox import cox_path

            return cox_path(
                self.matrix, self.y, self.weights, self.offset, settings, self.family.efron, advance
            )
        self._check_response()
        likelihood = getattr(likelihoods, self.family.name.title())(
            self.y, self.weights / weight, self.offset
        )
        path = screening.likelihood_path(self.matrix, likelihood, settings, advance)
        return replace(path, null_deviance=path.null_deviance * weight)

    def _check_response(self) -> None:
        y = np.concatenate([1 - self.y, self.y]) if self.family.name == "binomial" else self.y
        if (totals := y @ self.weights).all():
            return
        if not self.family.classes:
            raise InputError("The response y is constant at zero, so there is nothing to fit.")
        label = self.family.classes[totals.argmin()]
        raise InputError(f"The class '{label}' has no rows of positive weight, so it cannot be fitted.")


@dataclass(frozen=True)
class GlmnetEstimator:
    """The checked settings of glmnet. Its penalty factors are rescaled once exclusions are known."""

    family: Family
    settings: Settings
    exclude: Callable[..., object] | None = None
    force_covariance: bool = False
    relax: bool = False
    maxp: int | None = None
    _shared: dict[bool, Settings] = field(default_factory=dict, init=False)
    """The solver's settings for tall rows and for wide ones, which the folds share."""

    def uses_covariance(self, data: AnyData) -> bool:
        width = len(data.names)
        dense = not is_mostly_zeros(data.predictors)
        tall = data.is_partitioned or (dense and width < min(data.n, _TALL_COVARIANCE_COLUMNS))
        return self.family.name == "gaussian" and (
            width < R_COVARIANCE_COLUMNS or tall or self.force_covariance
        )

    def uses_triangle(self, data: AnyData) -> bool:
        return self.uses_covariance(data) and not isinstance(data.predictors, SparsePredictors)

    def with_lambdas(self, lambdas: Floats) -> "GlmnetEstimator":
        return replace(self, settings=self.settings.with_lambdas(lambdas))

    def source(self, sample: Sample, whole: AnyData, arrays: Arrays | None = None) -> Source:
        """What the solver reads of `sample`, whose rows come from `whole` and may be at hand as `arrays`."""
        from rlike.models.elastic_net.solver.covariance import Moments

        if self.uses_triangle(whole):
            return Moments.of(sample.triangle)
        rows = arrays or Arrays.of(self.family, sample.data)
        if isinstance(rows.matrix, np.ndarray) or not self.uses_covariance(whole):
            return rows
        from rlike.models.elastic_net.solver.predictors import sparse_moments

        whole.check_width()
        return sparse_moments(rows.matrix, rows.net_response, rows.weights)

    def fit(self, source: Source, sample: Sample, count: int, advance: Advance) -> Paths:
        """Fits the `count` rows of `sample`."""
        settings = self._settings_for(sample, count)
        if not (
            isinstance(source, Arrays)
            or self.force_covariance
            or len(settings.allowed) < R_COVARIANCE_COLUMNS
        ):
            # R's sweeps differ here, so go further to be at least as near the optimum.
            settings = replace(settings, thresh=settings.thresh / 10)
        path = _solve(source, settings, advance)
        if not len(path.lambdas):
            raise InputError(f"There is no solution to return: {shortfall(path, settings)}")
        if not self.relax:
            return Paths(path)
        unpenalized = settings.with_lambdas(np.zeros(1))
        most = count - 3 if self.maxp is None else self.maxp
        return Paths(
            path, _relaxed(path, lambda columns: _solve_on(source, columns, unpenalized), most, advance)
        )

    def degrees_of_freedom(self, path: Path, data: AnyData) -> Floats:
        """The trace of the smoother on each active set, or else the number of slopes."""
        counts: Floats = np.count_nonzero(path.slopes, axis=(1, 2)).astype(float)
        settings = self._settings_for(Sample(data), data.n)
        factor, alpha = settings.penalty.factor[path.columns], settings.penalty.alpha
        if alpha == 1 or self.family.name != "gaussian":
            return counts
        rows = Arrays.of(self.family, data)
        chosen, shares = rows.matrix[:, path.columns], rows.weights / rows.weights.sum()
        columns = chosen if isinstance(chosen, np.ndarray) else chosen.toarray()
        centred = columns - shares @ columns
        scale = np.sqrt(shares @ centred**2) if settings.standardize else 1.0
        columns = np.sqrt(shares)[:, None] * (centred if settings.intercept else columns)
        columns /= np.where(factor > 0, np.sqrt(factor), _NEARLY_FREE) * scale
        ridges = path.lambdas * (1 - alpha) / np.sqrt(path.null_deviance / rows.weights.sum())
        squares: dict[bytes, Floats] = {}
        for step, support in enumerate(path.support):
            if (key := support.tobytes()) not in squares:
                squares[key] = np.linalg.svd(columns[:, support], compute_uv=False) ** 2
            counts[step] = (squares[key] / np.maximum(squares[key] + ridges[step], 1e-300)).sum()
        return counts

    def _settings_for(self, sample: Sample, count: int) -> Settings:
        allowed = self.settings.allowed
        wide = count < len(allowed)
        if self.exclude is not None:
            dropped = excluded(_apply_filter(self.exclude, sample.data), sample.data.names)
            return _for_solver(self.settings, allowed & ~dropped, wide)
        if wide not in self._shared:
            self._shared[wide] = _for_solver(self.settings, allowed, wide)
        return self._shared[wide]


def _for_solver(settings: Settings, allowed: Bools, wide: bool) -> Settings:
    """The settings, with the path's length decided and the penalty factors rescaled to a mean of one."""
    factor, ratio = settings.penalty.factor, settings.min_ratio
    if isnan(ratio):
        ratio = 0.01 if wide else 1e-4
    if (factor == 1).all():
        return replace(settings, allowed=allowed, min_ratio=ratio)
    allowed = allowed & (factor < np.inf)
    if allowed.any() and not factor[allowed].any():
        raise InputError("Every 'penalty_factor' is zero, so nothing is penalized. Use lm() or glm().")
    factor = np.where(allowed, factor, 1.0)
    penalty = settings.penalty._replace(factor=factor * (len(factor) / factor.sum()))
    return replace(settings, penalty=penalty, allowed=allowed, min_ratio=ratio)


def _solve(source: Source, settings: Settings, advance: Advance) -> Path:
    from rlike.models.elastic_net.solver.covariance import covariance_path

    if isinstance(source, Arrays):
        return source.solve(settings, advance)
    return covariance_path(source, settings, advance)


def _solve_on(source: Source, columns: Ints, settings: Settings) -> Path:
    if not isinstance(source, Arrays):
        allowed = np.zeros(len(settings.allowed), bool)
        allowed[columns] = True
        return _solve(source, replace(settings, allowed=allowed), unwatched)
    narrowed = replace(settings, penalty=settings.penalty.of(columns), allowed=settings.allowed[columns])
    path = replace(source, matrix=source.matrix[:, columns]).solve(narrowed, unwatched)
    return replace(path, columns=columns[path.columns])


def shortfall(path: Path, settings: Settings) -> str:
    """Why a path that is not complete ends where it does."""
    place = f"at lambda number {len(path.lambdas) + 1}"
    if path.stop_reason is StopReason.PAST_PMAX:
        return f"the number of variables ever in the model exceeds pmax={settings.stopping.pmax} {place}."
    return f"the fit did not converge {place} within maxit={settings.maxit:,} passes. Raise maxit or thresh."


def _apply_filter(exclude: Callable[..., object], data: AnyData) -> object:
    """Gives the user's function as many of x, y and weights as it takes."""
    matrix = matrix_of(data.predictors).copy()
    y = data.responses.copy().squeeze()
    weights = np.ones(data.n) if data.weights is None else data.weights.copy()
    kinds = [parameter.kind for parameter in inspect.signature(exclude).parameters.values()]
    takes = sum(
        3 if kind is inspect.Parameter.VAR_POSITIONAL else kind < inspect.Parameter.VAR_POSITIONAL
        for kind in kinds
    )
    return exclude(*(matrix, y, weights)[:takes])


def _relaxed(path: Path, refit: Callable[[Ints], Path], most: int, advance: Advance) -> Path:
    """Refits each distinct set of at most `most` variables. One that does not converge is left out."""
    intercepts, slopes, explained = path.intercepts.copy(), np.zeros_like(path.slopes), path.dev_ratio.copy()
    refits: dict[bytes, Path] = {}
    kept, stop_reason = [], StopReason.COMPLETE
    for step, support in enumerate(path.support):
        advance(1 / len(path.lambdas))
        if support.any():
            if support.sum() > most:
                continue
            if (key := support.tobytes()) not in refits:
                refits[key] = refit(path.columns[support])
            found = refits[key]
            if not len(found.lambdas):
                stop_reason = found.stop_reason
                continue
            intercepts[step], explained[step] = found.intercepts[0], found.dev_ratio[0]
            slopes[step][:, np.searchsorted(path.columns, found.columns)] = found.slopes[0]
        kept.append(step)
    if not kept:
        raise InputError(
            f"No model on the path can be relaxed: each has over maxp={most} variables, or diverges."
        )
    return replace(
        path,
        lambdas=path.lambdas[kept],
        intercepts=intercepts[kept],
        slopes=slopes[kept],
        dev_ratio=explained[kept],
        stop_reason=stop_reason,
    )
