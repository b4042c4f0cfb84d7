"""The parts of a fitted glm, under R's names. Those with an entry for each row are made on demand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints, series
from rlike.design.frame import FormulaData
from rlike.fits.row_wise import row_wise
from rlike.models.generalized.estimate import Estimate
from rlike.models.generalized.families import Family
from rlike.models.generalized.irls import Control, Scoring
from rlike.models.generalized.passes import Means, Model, Plane
from rlike.models.generalized.responses import observed
from rlike.models.generalized.separation import Separation
from rlike.models.generalized.submodels import Submodels
from rlike.numerics.nested import Score
from rlike.regression.diagnostics import Diagnostics
from rlike.regression.least_squares import householder_effects
from rlike.row_results import row_vector


@dataclass(frozen=True, eq=False)
class Generalized(Diagnostics):
    """`solution` is the weighted regression of the last iteration."""

    estimate: Estimate
    generalized: ClassVar[bool] = True

    @property
    def family(self) -> Family:
        return self.estimate.family

    @property
    def control(self) -> Control:
        return self.estimate.control

    @property
    def deviance(self) -> float:
        return self.estimate.last.deviance

    @property
    def total_deviance(self) -> float:
        return self.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and the offset."""
        return self.estimate.null_deviance

    @property
    def df_null(self) -> int:
        return self.nobs() - self.solution.intercept

    @property
    def aic(self) -> float:
        """NaN for a quasi family."""
        return self.estimate.misfit + 2 * self.parameter_count

    @property
    def parameter_count(self) -> int:
        """The coefficients, and the dispersion if it is estimated."""
        return self.rank + (not self.family.has_known_dispersion)

    @property
    def iter(self) -> int:
        return self.estimate.last.count

    @property
    def converged(self) -> bool:
        return self.estimate.last.converged

    @property
    def boundary(self) -> bool:
        """Whether the last step was cut short to keep the means possible."""
        return self.estimate.last.boundary

    @property
    def separation(self) -> Separation | None:
        """With `is_complete`, `terms` and `rows`; None where every estimate is finite."""
        return self.estimate.separation

    @property
    def dispersion(self) -> float:
        if self.family.has_known_dispersion:
            return 1.0
        return self.estimate.pearson / self.df_residual if self.df_residual else math.nan

    @property
    def reference_df(self) -> float:
        return math.inf if self.family.has_known_dispersion else self.df_residual

    @property
    @row_wise
    def residuals(self) -> "pd.Series[float]":
        """The working residuals."""
        return self._labelled(self.residual_values("working"))

    @property
    @row_wise
    def fitted_values(self) -> "pd.Series[float]":
        return self._labelled(self._means.mu)

    @property
    @row_wise
    def linear_predictors(self) -> "pd.Series[float]":
        return self._labelled(self._means.eta)

    @property
    @row_wise
    def weights(self) -> "pd.Series[float]":
        """The working weights."""
        return self._labelled(self.working_weights)

    @property
    @row_wise
    def prior_weights(self) -> "pd.Series[float]":
        """The weights given, times any numbers of trials."""
        return self._labelled(self._means.rows.weighted(np.ones(self.model_data.n)))

    @property
    @row_wise
    def y(self) -> "pd.Series[float]":
        """The response as numbers: for the binomial, the share of successes."""
        return self._labelled(self._means.rows.y)

    @property
    def effects(self) -> "pd.Series[float]":
        """Q'z for the working response z of the last iteration."""
        means = self._means_at(self.estimate.last.before)
        working = means.eta + means.working_residuals()
        effects, names = householder_effects(self, working[:, None], self.working_weights)
        return series(effects[:, 0], names)

    @property
    def linear_predictor(self) -> Floats:
        return self._means.eta

    @cached_property
    def working_weights(self) -> Floats:
        with np.errstate(all="ignore"):
            return self._means_at(self.estimate.last.before).working_weights()

    def residual_values(self, kind: str) -> Floats:
        means = self._means
        gaps = means.rows.y - means.mu
        with np.errstate(all="ignore"):
            if kind == "deviance":
                sizes = np.sqrt(np.maximum(means.deviances(), 0)) * (self.df_residual > 0)
                return np.where(gaps < 0, 0 - sizes, sizes)
            if kind == "pearson":
                return np.asarray(gaps * np.sqrt(means.rows.weighted(1 / self.family.variance(means.mu))))
            return gaps if kind == "response" else means.working_residuals()

    def inverse_link(self, eta: Floats) -> Floats:
        return np.asarray(self.family.linkinv(eta))

    def inverse_link_slope(self, eta: Floats) -> Floats:
        return np.asarray(self.family.mu_eta(eta))

    def scores_dropping(self, groups: Sequence[Ints]) -> list[Score]:
        every = np.arange(len(self.model_data.names))
        return self.submodels().scores([np.delete(every, group) for group in groups])

    def scoring(self, data: FormulaData | None = None) -> Scoring:
        """This way of fitting, on the fit's own design or another."""
        data = self.model_data if data is None else data
        return Scoring(
            Model(self.family, data.predictors.layout), data, self.control, self.estimate.floor
        ).quiet()

    def submodels(self) -> Submodels:
        return Submodels(self.scoring(), self.solution.triangle if self.warm_start else None)

    @property
    def warm_start(self) -> Plane | None:
        """The coefficients, if they are a sound start for a similar model.

        With other links than the canonical, scoring is so slow that R's last digits depend on its start.
        """
        is_sound = self.family.is_canonical and self.converged and not (self.boundary or self.separation)
        return self.estimate.last.plane if is_sound else None

    @cached_property
    def _means(self) -> Means:
        return self._means_at(self.estimate.last.plane)

    def _means_at(self, plane: Plane | None) -> Means:
        data = self.model_data
        rows = observed(self.family, data)
        with np.errstate(all="ignore"):
            if plane is None:
                return Means.first(self.family, rows)
            eta = data.predictors.map(plane.at)
            return Means.at(self.family, rows, eta if data.offset is None else eta + data.offset)

    def _labelled(self, values: Floats) -> "pd.Series[float]":
        return row_vector(values, self.model_data.index)
