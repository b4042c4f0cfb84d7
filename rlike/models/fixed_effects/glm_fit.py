"""The fit of fepois and feglm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.fits.likelihood import LogLik
from rlike.fits.rules import PredictionRule
from rlike.models.fixed_effects import report
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.prediction import LinearPredictor
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family
from rlike.models.generalized.responses import observed
from rlike.reports.base import Section
from rlike.row_results import RowVector


@dataclass(frozen=True, eq=False)
class FixedEffectsGlm(AbsorbedFit):
    """A fit by `fepois` or `feglm`. It prints its table of coefficients.

    Its parts are `coefficients`, `coeftable`, `se`, `collin_var`, `fitted_values`, `linear_predictors`,
    `residuals`, `weights`, `sumFE`, `fixef_vars`, `fixef_sizes`, `nparams`, `nobs_origin`, `df_residual`,
    `deviance`, `dispersion`, `sq_cor`, `pseudo_r2`, `family` and `iterations`. Beside the verbs of all models
    it has `fixef`, `iplot` and `coefplot`.
    """

    family: Family
    iterations: int
    _eta: Floats

    @property
    def _observed(self) -> Observed:
        return observed(self.family, self.model_data)

    @property
    def _means(self) -> Floats:
        return self.family.link_functions.inverse(self._eta)[0]

    def _responses(self) -> Floats:
        return self._observed.y

    def _rule(self) -> PredictionRule:
        residuals = partial(_residuals, self.family, "response")
        return PredictionRule(partial(_means, self.family, self._predictor), residuals=residuals)

    @public
    def resid(self, type: str = "response") -> Labelled:
        """The residuals.

        Parameters
        ----------
        type
            "response", "deviance", "pearson" or "working".

        Returns
        -------
        A Series labelled by row.
        """
        kind = match_option(type, "type", ("response", "deviance", "pearson", "working"))
        return cast(
            Labelled, self.per_row(_residuals(self.family, kind, self.model_data, self._means[:, None])[:, 0])
        )

    @property
    def linear_predictors(self) -> RowVector:
        """The fitted values on the scale of the link."""
        return self.per_row(self._eta.copy())

    @cached_property
    def deviance(self) -> float:
        """Twice the log-likelihood that a perfect fit would gain."""
        return self._observed.total(self.family.distribution.deviances(self._observed, self._means))

    @property
    def dispersion(self) -> float:
        """1, or Pearson's estimate for a family that does not fix it."""
        if self.family.has_known_dispersion:
            return 1.0
        return self._regression.rss / self.df_residual if self.df_residual > 0 else math.nan

    @property
    def pseudo_r2(self) -> float:
        """McFadden's R-squared."""
        return self._r_squares()["pr2"]

    def _variance(self) -> float:
        return self.dispersion

    @property
    def _has_z_tests(self) -> bool:
        return self.family.has_known_dispersion

    def _log_likelihood(self, means: Floats) -> float:
        if self.family.is_quasi:
            return math.nan
        rows, law = self._observed, self.family.distribution
        deviance, weight = rows.total(law.deviances(rows, means)), rows.total(np.ones(len(means)))
        return -law.minus_two_loglik(deviance, law.likelihood_sum(rows, means), len(means), weight) / 2

    @cached_property
    def _own_likelihood(self) -> float:
        return self._log_likelihood(self._means)

    def logLik(self) -> LogLik:
        """The log-likelihood, as for `glm` with dummies. It is NaN for a quasi family."""
        return LogLik(self._own_likelihood, self.nparams, self.nobs())

    def _null_likelihood(self) -> float:
        rows = self._observed
        return self._log_likelihood(np.full(len(rows.y), np.average(rows.y, weights=rows.weights)))

    def _fit_statistics(self) -> dict[str, float]:
        found = self._r_squares()
        return {
            "Num.Obs.": self.nobs(),
            "R2": found["pr2"],
            "R2 Adj.": found["apr2"],
            "AIC": self.AIC(),
            "BIC": self.BIC(),
        }

    @property
    def _label(self) -> str:
        family = self.family
        if family.family == "binomial" and family.link in ("logit", "probit"):
            return family.link.title()
        return (
            "Poisson"
            if (family.family, family.link) == ("poisson", "log")
            else f'{family.family}("{family.link}")'
        )

    def _title(self) -> str:
        if self.call.function == "fepois":
            return report.title_lines("Poisson estimation", self._response_name)
        family, typed = self.family, self.call.text("family") or ""
        # fixest leaves out a link that was given by position. Here only the default one is left out.
        is_plain = family.is_canonical and "link" not in typed and typed != '"logit"'
        name = family.family if is_plain else f'{family.family}(link = "{family.link}")'
        return report.title_lines(f"GLM estimation, family = {name}", self._response_name)

    def _footer(self) -> Iterator[Section]:
        if self.family.is_quasi:
            yield f"{'':43}\n  Squared Cor.: {report.short_number(self.sq_cor)}{'':19}"
            return
        left = {"Log-Likelihood": self._own_likelihood, "BIC": self.BIC()}
        yield report.statistic_lines(
            left, {"Adj. Pseudo R2": self._r_squares()["apr2"], "Squared Cor.": self.sq_cor}
        )


def _means(family: Family, predictor: LinearPredictor, rows: Predictors) -> Floats:
    return np.asarray(family.linkinv(predictor(rows)))


def _residuals(family: Family, kind: str, data: AnyData, means: Floats) -> Floats:
    rows, mu = observed(family, data), means[:, 0]
    values, weights = rows.y - mu, 1.0 if rows.weights is None else rows.weights
    if kind == "deviance":
        values = np.sign(values) * np.sqrt(np.maximum(weights * family.distribution.deviances(rows, mu), 0))
    elif kind == "pearson":
        values = values * np.sqrt(weights / family.distribution.variance(mu))
    elif kind == "working":
        values = values / family.mu_eta(family.linkfun(mu))
    return values[:, None]
