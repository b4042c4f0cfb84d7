"""rq, and the fit that it returns."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, confidence_level, match_option, public, whole_number
from rlike.arrays import Floats, series, table
from rlike.design.frame import FormulaData, formula_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, LimitError, warn
from rlike.fits.estimability import not_estimable, null_space_of
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik, log_or_minus_infinity, log_weights
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule, by_model, linear_predictor, with_intercept_row
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.models.quantile import errors, tables
from rlike.models.quantile.problem import Problem
from rlike.models.quantile.summary import QuantileSummaries, QuantileSummary, plot_over_tau
from rlike.numerics.least_squares import LeastSquares
from rlike.regression.least_squares import checked_fit
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import exponentiated, one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.rtext import format_numbers, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_MOST_TAUS = 1_000
# As in R, a summary of fewer rows than this inverts the rank test.
_RANK_BELOW = 1_001


@dataclass(frozen=True, eq=False)
class QuantileFit(Estimated):
    """A quantile regression at one or several `tau`.

    Its parts are `coefficients`, `residuals`, `fitted_values`, `tau`, `rho` (the least loss), `rank` and
    `df_residual`. With several `tau` they have a column for each. `vcov` and the tests rest on se="nid".
    """

    model_data: FormulaData
    _problem: Problem
    _taus: tuple[float, ...]
    _coordinates: tuple[Floats, ...]
    _hessians: dict[tuple[int, str, bool], Floats] = field(default_factory=dict)

    _wald_test: ClassVar[str] = "F"

    cross_validate = Tunable.cross_validate
    bootstrap = Tunable.bootstrap

    @property
    def tau(self) -> float | Floats:
        return self._by_tau(self._taus)

    @property
    def rho(self) -> float | Floats:
        residuals = self.model_data.y[:, None] - linear_predictor(self.model_data.predictors, self._slopes)
        losses = _check_loss(np.array(self._taus), residuals)
        weights = self.model_data.weights
        return self._by_tau(losses.sum(axis=0) if weights is None else weights @ losses)

    def _by_tau(self, values: ArrayLike) -> float | Floats:
        return np.array(values, float) if len(self._taus) > 1 else float(np.ravel(values)[0])

    @property
    def rank(self) -> int:
        return self._problem.rank

    @property
    def df_residual(self) -> int:
        return self._problem.n - self.rank

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._problem.n

    @cached_property
    def _values(self) -> Floats:
        return np.column_stack(list(map(self._problem.coefficients, self._coordinates)))

    @property
    def _slopes(self) -> Floats:
        return with_intercept_row(self._values, self.model_data.intercept)

    @cached_property
    def _labels(self) -> list[str]:
        digits = next(at for at in range(3, 18) if len(set(round_to(self._taus, at))) == len(self._taus))
        return [f"tau= {text}" for text in format_numbers(round_to(self._taus, digits), max(digits, 7))]

    @property
    def coefficients(self) -> Any:
        """A Series, or a DataFrame with a column for each `tau`."""
        return by_model(self._values.copy(), self.coefficient_names, self._labels)

    def _inverse_hessian(self, at: int, se: str = "nid", hs: bool = True) -> Floats:
        if (at, se, hs) not in self._hessians:
            found = errors.inverse_hessian(self._problem, self._taus[at], self._coordinates[at], se, hs)
            self._hessians[at, se, hs] = self._problem.root @ found
        return self._hessians[at, se, hs]

    def _estimates(self) -> Estimates:
        """Those of all the quantiles, one after another. Their covariance is that of a Brownian bridge."""
        taus, count = np.array(self._taus), len(self._taus)
        bridge = np.linalg.cholesky(np.minimum.outer(taus, taus) - np.outer(taus, taus))
        root = np.vstack([np.kron(bridge[at], self._inverse_hessian(at)) for at in range(count)])
        names = tuple(f"{label}:{name}" if count > 1 else name for label, name in self._places)
        space = null_space_of(self._problem.least_squares)
        space = None if space is None else np.asarray(np.kron(np.eye(count), space), np.float64)
        values, terms = self._values.ravel(order="F"), np.tile(self.assign, count)
        return Estimates(names, values, root, terms, self.df_residual, 1.0, space)

    @property
    def _places(self) -> list[tuple[str, str]]:
        return [(label, name) for label in self._labels for name in self.coefficient_names]

    def _rule(self) -> PredictionRule:
        compute = partial(_quantiles, self._slopes, self._problem.least_squares)
        return PredictionRule(compute, partial(by_model, models=self._labels))

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        self._only_tau("A marginal mean or an effect plot")
        return super()._linear_functions(rows)

    def _table_parts(self) -> TableParts:
        return TableParts(
            "quantile\nregression",
            standard_errors="nid",
            equations=self._places if len(self._taus) > 1 else (),
        )

    def _fit_statistics(self) -> dict[str, float]:
        return super()._fit_statistics() if len(self._taus) == 1 else {"Num.Obs.": self.nobs()}

    def _only_tau(self, what: str) -> float:
        if len(self._taus) > 1:
            raise InputError(
                f"{what} needs a fit at one 'tau', and this has {len(self._taus)}. Use update(fit, tau=0.5)."
            )
        return self._taus[0]

    def logLik(self) -> LogLik:
        """The log-likelihood of asymmetric Laplace errors, whose scale is inverse to the weight."""
        tau, n = self._only_tau("The likelihood"), self.nobs()
        mean = math.log(tau * (1 - tau)) - 1 - log_or_minus_infinity(float(self.rho) / n)
        return LogLik(n * mean + log_weights(self.model_data), self.rank, n)

    def tuning(self) -> Tuning:
        tau = self._only_tau("Resampling")
        loss, solution = partial(_test_loss, tau), self._problem.least_squares
        return Tuning(
            self.model_data, partial(_refitted, tau), loss=loss, measure="Check Loss", solution=solution
        )

    @public
    def predict(
        self, newdata: object = None, interval: str = "none", level: float = 0.95, se: str = "nid"
    ) -> Any:
        """The conditional quantiles of `newdata`, or of the fit's own rows.

        Parameters
        ----------
        newdata
            As for an lm.
        interval, level
            "none", or "confidence" for an interval of this level around each quantile, at one `tau`.
        se
            The covariance behind the interval: "nid", "iid", "ker" or "boot".

        Returns
        -------
        A value for each row, a column for each `tau`, or the columns `fit`, `lower` and `higher`.
        """
        rule = self._rule()
        if match_option(interval, "interval", ("none", "confidence")) == "confidence":
            self._only_tau("An interval")
            estimates = self._at(0, match_option(se, "se", ("nid", "iid", "ker", "boot")), True, 200)
            compute = partial(tables.with_bands, rule.compute, estimates, confidence_level(level, "level"))
            rule = PredictionRule(compute, partial(by_model, models=("fit", "lower", "higher")))
        return self._predicted(newdata, rule)

    def _at(self, at: int, se: str, hs: bool, resamples: int) -> Estimates:
        """The estimates of one quantile."""
        problem, tau = self._problem, self._taus[at]
        known = self.coefficient_names, self._values[:, at]
        if se == "boot":
            covariance = errors.bootstrap_covariance(problem, tau, self._coordinates[at], resamples)
            return Estimates.of_covariance(
                *known, problem.root @ covariance @ problem.root.T, self.assign, self.df_residual
            )
        return Estimates(
            *known, self._inverse_hessian(at, se, hs), self.assign, self.df_residual, tau * (1 - tau)
        )

    @public
    def summary(
        self,
        se: str | None = None,
        covariance: bool = False,
        hs: bool = True,
        R: int = 200,
        alpha: float = 0.1,
    ) -> QuantileSummary | QuantileSummaries:
        """The coefficients with their standard errors and t tests, or with intervals from the rank test.

        Parameters
        ----------
        se
            "nid" lets the errors' density vary by row, "iid" does not, and "ker" estimates it by a kernel.
            "boot" resamples the rows. "rank" gives intervals, and is the default up to 1,000 rows.
        covariance
            True makes "nid" the default. The summary always has `cov`, unless `se` is "rank".
        hs
            Whether the bandwidth is Hall and Sheather's, and not Bofinger's.
        R
            The number of resamples.
        alpha
            One less the level of the intervals of "rank".

        Returns
        -------
        A report with `coefficients`, `cov`, `tau` and `rdf`; for several `tau`, a list of them.
        """
        default = "rank" if self.nobs() < _RANK_BELOW and not covariance else "nid"
        kind = match_option(se or default, "se", ("rank", "nid", "iid", "ker", "boot"))
        level, resamples, found = 1 - confidence_level(alpha, "alpha"), whole_number(R, "R", minimum=2), []
        for at, tau in enumerate(self._taus):
            if kind == "rank":
                found.append(
                    QuantileSummary(self.call, tau, self.df_residual, self._rank_table(at, level), None)
                )
            else:
                found.append(QuantileSummary.of_tests(self.call, tau, self._at(at, kind, hs, resamples)))
        return found[0] if len(found) == 1 else QuantileSummaries(found, self._least_squares_table)

    def _rank_table(self, at: int, level: float) -> pd.DataFrame:
        values = np.full((len(self._values), 3), np.nan)
        distances = errors.rank_intervals(self._problem, self._taus[at], self._coordinates[at], level)
        values[self._problem.least_squares.estimable] = np.column_stack([np.zeros(len(distances)), distances])
        return table(
            values + self._values[:, [at]], self.coefficient_names, ("coefficients", "lower bd", "upper bd")
        )

    @property
    def _least_squares_table(self) -> pd.DataFrame:
        return tables.least_squares_table(self.model_data)

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
        se_type: str | None = None,
    ) -> pd.DataFrame:
        """A row for each coefficient and `tau`, under broom's names.

        Parameters
        ----------
        conf_int, conf_level, exponentiate, vcov, cluster
            As for an lm.
        se_type
            As `se` in `summary`, with the same default. "rank" gives intervals, and no standard errors.

        Returns
        -------
        A DataFrame with `term`, `estimate`, the tests or the intervals, and `tau`.
        """
        if vcov is not None or cluster is not None:
            frame = super().tidy(conf_int, conf_level, False, vcov, cluster)
            frame = frame.assign(tau=np.repeat(self._taus, len(self._values)))
        else:
            level = confidence_level(conf_level, "conf_level")
            found = self.summary(se_type, alpha=1 - level)
            summaries = found if isinstance(found, QuantileSummaries) else [found]
            frame = pd.concat(
                [one._tidy(level if conf_int else None) for one in summaries], ignore_index=True
            )
        return exponentiated(frame) if exponentiate else frame

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        tau = self._only_tau("glance()")
        return one_row(
            {"tau": tau} | self._likelihood_columns() | {"df.residual": self.df_residual, "nobs": self.nobs()}
        )

    @public
    def anova(self, *others: "QuantileFit", joint: bool = True) -> AnovaTable:
        """Wald tests that the slopes are the same at every `tau`, or of nested fits at one `tau`.

        Parameters
        ----------
        others
            Fits of the same model at other `tau`, or of nested models at the same one.
        joint
            False tests each slope by itself across `tau`.

        Returns
        -------
        A table of F tests. One fit at one `tau` gets the tests of its terms, as in `Anova`.
        """
        is_alone = not others and len(self._taus) == 1
        return self.Anova() if is_alone else tables.anova_table([self, *others], joint)

    @public
    def plot(
        self, parm: str | Iterable[str] | None = None, ols: bool = True, ax: "Target" = None
    ) -> "Figure":
        """Each coefficient against `tau`. The plot of the summary adds bands.

        Parameters
        ----------
        parm
            The names of the coefficients to draw; by default, all.
        ols
            Whether to draw the least-squares coefficient as a level line.
        ax
            A matplotlib Axes for each panel. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.
        """
        frames = [series(column, self.coefficient_names).to_frame() for column in self._values.T]
        return plot_over_tau(
            self._taus, frames, self._least_squares_table.iloc[:, :1] if ols else None, parm, ax
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("Call:", *self.call.lines(), "\nCoefficients:")
        if len(self._taus) == 1:
            yield numeric_vector(self._values[:, 0], self.coefficient_names, digits)
        else:
            yield numeric_table(self._values, self.coefficient_names, self._labels, digits)
        yield f"\nDegrees of freedom: {self.nobs()} total; {self.df_residual} residual"


def _quantiles(slopes: Floats, solution: LeastSquares, rows: Predictors) -> Floats:
    values = linear_predictor(rows, slopes)
    values[not_estimable(solution, rows)] = np.nan
    return values


def _check_loss(tau: float | Floats, residuals: Floats) -> Floats:
    return np.asarray(residuals * (tau - (residuals < 0)))


def _test_loss(tau: float, rows: AnyData, predicted: Floats) -> Floats:
    return _check_loss(tau, rows.y[:, None] - predicted)


def _refitted(tau: float, sample: Sample, values: Floats) -> Floats:
    problem = Problem.of(sample.data)
    return with_intercept_row(problem.coefficients(problem.solve(tau)[0])[:, None], sample.data.intercept)


@public
def rq(
    formula: FormulaLike,
    tau: ArrayLike = 0.5,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    method: str = "br",
    *,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> QuantileFit:
    """Fits conditional quantiles of the response, exactly. A warning says if other coefficients fit as well.

    Parameters
    ----------
    formula, data, subset, weights, na_action, contrasts, env
        As in `lm`. A weight multiplies its row's loss.
    tau
        One or several probabilities, strictly between 0 and 1. As in R, it comes before `data`.
    method
        "br", "fn" or "pfn". All give the exact solution, by the quickest route.

    Returns
    -------
    The fit, with a column of `coefficients` for each `tau`.

    >>> from rlike import data, rq
    >>> rq("foodexp ~ income", tau=0.9, data=data("engel")).coefficients.round(3).tolist()
    [67.351, 0.686]
    """
    call = record_fit(rq, locals())
    match_option(method, "method", ("br", "fn", "pfn", "fnb", "sfn"))
    if hasattr(tau, "columns") or isinstance(tau, Mapping):
        raise InputError("The second argument of rq() is 'tau', as in R. Pass the rows as data=.")
    taus = np.unique(as_numbers(tau, "tau"))
    if not len(taus) or not ((taus > 0) & (taus < 1)).all():
        raise InputError(f"'tau' must be strictly between 0 and 1, as 0.5 is for the median, not {tau!r}.")
    if len(taus) > _MOST_TAUS:
        raise LimitError(f"'tau' has {len(taus):,} values, and the limit is {_MOST_TAUS:,}.")
    rows = formula_data(specify(formula, data, subset, weights, None, na_action, contrasts, env))
    if rows.is_partitioned:
        needs_all_rows("rq()")
    problem = Problem.of(rows)
    if not problem.rank or problem.n <= problem.rank:
        raise InputError("rq() needs at least one coefficient, and more rows than coefficients.")
    coordinates, is_unique = zip(*map(problem.solve, taus.tolist()), strict=True)
    if not all(is_unique):
        where = ", ".join(f"{one:g}" for one in taus[~np.array(is_unique)])
        warn(f"At tau = {where} the solution may be nonunique: other coefficients may fit as well.")
    return checked_fit(
        QuantileFit(call, rows, problem, tuple(taus.tolist()), coordinates), problem.least_squares
    )
