"""bayes_lm: the posterior of a linear model whose slopes have generalized Gaussian priors."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, Labelled, series, table
from rlike.design.frame import formula_data
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule, by_model, linear_predictor
from rlike.inference.wald import coefficient_positions, percent_labels
from rlike.models.shrinkage.base import ShrunkFit, checked_problem, problem_of
from rlike.models.shrinkage.bayes_checks import check_size, estimator_of, positive, warn_unless_mixed
from rlike.models.shrinkage.posteriors import BayesEstimator, Posterior, Sampled
from rlike.models.shrinkage.solver.posterior import Prior
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning
from rlike.rtext import format_number, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


@public
def bayes_lm(
    formula: FormulaLike,
    data: object = None,
    q: float = 2.0,
    tau: float | None = None,
    sigma: float | None = None,
    *,
    chains: int = 4,
    draws: int = 2000,
    warmup: int = 600,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    offset: RowArgument = None,
    env: Environment | None = None,
) -> "BayesLm":
    """The posterior under independent priors of sd `tau` on the slopes of predictors scaled to unit variance.

    The prior is proportional to exp(-|β / a|^q), and the intercept's is flat. For q = 2 the posterior is
    exact. Otherwise it is sampled, from the stream of `set_seed`.

    Parameters
    ----------
    formula, data, subset, weights, na_action, contrasts, offset, env
        As in `lm`.
    q
        The power in the prior: 2 is normal, and 1 is Laplace.
    tau
        The prior standard deviation of each scaled slope. It must be given.
    sigma
        The standard deviation of the errors; by default that of least squares.
    chains, draws, warmup
        The number of chains, the draws kept from each, and the draws discarded before those.

    Returns
    -------
    A fit whose `coef` is the posterior mean, and whose `confint` gives credible intervals.

    >>> from rlike import bayes_lm, data
    >>> bayes_lm("mpg ~ wt + hp", data("mtcars"), tau=1, sigma=2).coef().round(3).to_dict()
    {'(Intercept)': 35.843, 'wt': -3.443, 'hp': -0.032}
    """
    call = record_fit(bayes_lm, locals(), name="bayes_lm")
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    options = {"q": q, "tau": tau, "sigma": sigma, "chains": chains, "draws": draws, "warmup": warmup}
    estimator, rows = estimator_of(options), formula_data(specification)
    check_size(len(rows.names), estimator)
    problem = checked_problem(rows).standardized()
    fit = BayesLm(call, rows, problem, estimator, estimator.posterior(problem))
    if isinstance(fit._posterior, Sampled):
        warn_unless_mixed(*fit._posterior.rhat_and_ess, fit._terms)
    return fit


@dataclass(frozen=True, eq=False)
class BayesSummary(Report):
    """The posterior of each coefficient, in `coefficients`."""

    _heading: str
    coefficients: pd.DataFrame
    _default_digits: ClassVar[int] = 4

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"{self._heading}\n\nCoefficients:"
        values = self.coefficients.copy()
        for name, places in {"Rhat": 3, "ESS": 0}.items() if "Rhat" in values else ():
            values[name] = round_to(values[name].to_numpy(), places)
        yield numeric_table(values, values.index, values.columns, digits)
        yield ""


@dataclass(frozen=True, eq=False)
class BayesLm(ShrunkFit):
    """The posterior of a linear model, under the prior that `q`, `tau` and `sigma` describe.

    `coefficients`, `mode` and `sd` are the posterior means, modes and standard deviations, each on its
    predictor's own scale. `lambda_` is the bridge penalty that gives the mode. A sampled posterior also has
    its `draws`, their split R-hat `rhat` and their effective sample size `ess`.
    """

    _estimator: BayesEstimator
    _posterior: Posterior
    _default_digits: ClassVar[int] = 4

    @property
    def q(self) -> float:
        return self._estimator.prior.q

    @property
    def tau(self) -> float:
        return self._estimator.prior.tau

    @property
    def sigma(self) -> float:
        return self._posterior.sigma

    @property
    def lambda_(self) -> float:
        """The penalty at which the bridge fit is the posterior mode."""
        return math.exp(self._estimator.prior.log_penalty(self.sigma))

    @property
    def coefficients(self) -> "pd.Series[float]":
        """The posterior means."""
        return self._by_term(self._posterior.mean)

    @property
    def mode(self) -> "pd.Series[float]":
        return self._by_term(self._posterior.mode)

    @property
    def sd(self) -> "pd.Series[float]":
        return self._by_term(np.sqrt(self._posterior.covariance.diagonal()))

    @property
    def draws(self) -> pd.DataFrame | None:
        """The draws, chain after chain; None for q = 2, as are `rhat` and `ess`."""
        if not isinstance(self._posterior, Sampled):
            return None
        values = self._shown(self._posterior.draws).T
        return table(values, pd.RangeIndex(1, len(values) + 1), self._terms)

    @property
    def rhat(self) -> "pd.Series[float] | None":
        """The split R-hat, which is near 1 if the chains agree."""
        return (
            series(self._posterior.rhat_and_ess[0], self._terms)
            if isinstance(self._posterior, Sampled)
            else None
        )

    @property
    def ess(self) -> "pd.Series[float] | None":
        """The effective sample size."""
        return (
            series(self._posterior.rhat_and_ess[1], self._terms)
            if isinstance(self._posterior, Sampled)
            else None
        )

    @public
    def coef(self, type: str = "mean") -> "pd.Series[float]":
        """The posterior "mean" or "mode".

        Parameters
        ----------
        type
            "mean" or "mode".

        Returns
        -------
        A Series by coefficient.
        """
        return self.coefficients if match_option(type, "type", ("mean", "mode")) == "mean" else self.mode

    def vcov(self) -> pd.DataFrame:
        """The posterior covariance."""
        return table(self._shown(self._shown(self._posterior.covariance).T), self._terms, self._terms)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Credible intervals with equal tails.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The posterior probability of each interval.

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        picks = self._shown(np.eye(self._problem.width + 1))
        limits = self._posterior.interval(picks, confidence_level(level), with_noise=False)
        return table(limits, self._terms, percent_labels(level)).iloc[
            coefficient_positions(self._terms, parm)
        ]

    @public
    def summary(self, level: float = 0.95) -> BayesSummary:
        """Posterior modes, means, sds and credible intervals, with R-hat and ESS if they were sampled.

        Parameters
        ----------
        level
            The posterior probability of each interval.

        Returns
        -------
        A report with a row for each coefficient.
        """
        values = pd.DataFrame({"Mode": self.mode, "Mean": self.coefficients, "SD": self.sd})
        values[percent_labels(confidence_level(level))] = self.confint(level=level).to_numpy()
        if self.rhat is not None:
            values["Rhat"], values["ESS"] = self.rhat, self.ess
        return BayesSummary(self._heading(self._default_digits), values)

    @public
    def predict(self, newdata: object = None, interval: str = "none", level: float = 0.95) -> Labelled:
        """Posterior means, with an interval for the mean ("credible") or a new response ("prediction").

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        interval
            "none", "credible" (or "confidence") for the mean, or "prediction" for a new response.
        level
            The posterior probability of each interval.

        Returns
        -------
        A Series labelled by row, or with an interval a DataFrame of `fit`, `lwr` and `upr`.
        """
        kind = match_option(interval, "interval", ("none", "credible", "confidence", "prediction"))
        if kind == "none":
            return self._predicted(newdata, self._rule())
        compute = partial(_with_limits, self._posterior, confidence_level(level), kind == "prediction")
        return self._predicted(
            newdata, PredictionRule(compute, partial(by_model, models=("fit", "lwr", "upr")))
        )

    def _rule(self) -> PredictionRule:
        return PredictionRule.linear(self._posterior.mean[:, None])

    def tuning(self) -> Tuning:
        """Tunes the posterior mean over the prior's standard deviation, tau."""

        def coefficients(taus: Floats) -> Floats:
            is_own = taus.tolist() == [self.tau]
            return (
                self._posterior.mean[:, None].copy() if is_own else self._refit(Sample(self.model_data), taus)
            )

        return Tuning(
            self.model_data, self._refit, "tau", [self.tau], log_scale=True, coefficients=coefficients
        )

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """Posterior means and sds, and credible intervals if `conf_int`.

        Parameters
        ----------
        conf_int
            Whether to add the interval's limits, as `conf.low` and `conf.high`.
        conf_level
            The posterior probability of each interval.

        Returns
        -------
        A DataFrame with a row for each coefficient.
        """
        columns = {"estimate": self.coefficients.to_numpy(), "std.error": self.sd.to_numpy()}
        if conf_int:
            columns["conf.low"], columns["conf.high"] = self.confint(level=conf_level).to_numpy().T
        return pd.DataFrame({"term": list(self._terms), **columns})

    def glance(self) -> pd.DataFrame:
        """One row that describes the prior and the fit."""
        row = {"q": self.q, "tau": self.tau, "sigma": self.sigma, "lambda": self.lambda_}
        return one_row(row | {"nobs": self.nobs()})

    @public
    def plot(
        self,
        level: float = 0.95,
        *,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """The mean, mode and credible interval of each standardized slope.

        Parameters
        ----------
        level
            The posterior probability of each interval.
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.shrinkage.plots import plot_posterior

        values = np.column_stack([self.coefficients, self.mode, self.confint(level=level)])
        scaled = values[self._problem.intercept :] * self._problem.scales[:, None]
        return plot_posterior(self.model_data.names, scaled, level, (main, xlab, ylab), ax)

    def _by_term(self, values: Floats) -> "pd.Series[float]":
        return series(self._shown(values), self._terms)

    def _refit(self, sample: Sample, taus: Floats) -> Floats:
        problem = problem_of(self.model_data, sample).standardized()
        estimators = (replace(self._estimator, prior=Prior(self.q, positive(tau, "tau"))) for tau in taus)
        return np.column_stack([estimator.posterior(problem).mean for estimator in estimators])

    def _heading(self, digits: int) -> str:
        q, tau, sigma = (format_number(value, digits) for value in (self.q, self.tau, self.sigma))
        source = "least squares" if self._estimator.sigma is None else "given"
        how = "exact" if self.q == 2 else f"{self._estimator.chains} chains of {self._estimator.draws} draws"
        prior = f"Prior: q = {q}, tau = {tau}\nError sd: {sigma} ({source})"
        return f"\nCall:\n{self.call}\n\n{prior}\nPosterior: {how}"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"{self._heading(digits)}\n\nPosterior means:"
        yield numeric_vector(self.coefficients, self._terms, digits, gap=2)
        yield ""


def _with_limits(posterior: Posterior, level: float, with_noise: bool, rows: Predictors) -> Floats:
    def limits(block: Floats) -> Floats:
        return posterior.interval(np.column_stack([np.ones(len(block)), block]), level, with_noise=with_noise)

    return np.hstack([linear_predictor(rows, posterior.mean[:, None]), rows.plus_offset(rows.map(limits, 2))])
