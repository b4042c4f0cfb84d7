"""What lm and glm share: a fit by weighted least squares, or by a series of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, Ints, series
from rlike.design.frame import FormulaData
from rlike.expressions.population import InMemory, quantiles_of
from rlike.fits.estimability import estimable_predictor, null_space_of
from rlike.fits.estimates import Estimates
from rlike.fits.row_wise import on_rows
from rlike.fits.rules import PredictionRule
from rlike.fits.scores import LinearScores
from rlike.inference.estimated import Estimated
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.nested import Score, scores_without
from rlike.regression import aliases, influence, residual_tests, simulation, tukey
from rlike.regression.deletion import deletion
from rlike.regression.marginal_tests import marginal_table
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

# Squared residuals below this share of the squared fitted values are rounding error.
_PERFECT = 1e-30


@dataclass(frozen=True, eq=False)
class Regression(Estimated):
    """A fit to one response. `solution` is its weighted least squares, for a glm that of the last iteration.

    A model defines the members from `dispersion` to `linear_predictor`, and the diagnostics follow. The next
    four hold for least squares, and a glm replaces them.
    """

    model_data: FormulaData
    solution: LeastSquares
    tol: float

    generalized: ClassVar[bool] = False
    _default_digits: ClassVar[int] = 4
    _internal: ClassVar[tuple[str, ...]] = (
        *(
            "solution",
            "tol",
            "generalized",
            "estimable_names",
            "dispersion",
            "reference_df",
            "working_weights",
        ),
        *("residual_values", "linear_predictor", "total_deviance", "scores_dropping", "inverse_link"),
        *("inverse_link_slope", "is_perfect", "residual_quantiles"),
    )

    hatvalues = influence.hatvalues
    rstandard = influence.rstandard
    rstudent = influence.rstudent
    cooks_distance = influence.cooks_distance
    dffits = influence.dffits
    covratio = influence.covratio
    dfbeta = influence.dfbeta
    dfbetas = influence.dfbetas
    influence_measures = influence.influence_measures
    lm_influence = influence.lm_influence
    outlierTest = influence.outlierTest
    ncvTest = residual_tests.ncvTest
    alias = aliases.alias
    simulate = simulation.simulate
    TukeyHSD = tukey.TukeyHSD
    cross_validate = Tunable.cross_validate
    bootstrap = Tunable.bootstrap
    _marginal_table = marginal_table

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.solution.df_residual

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self.solution.triangle.count

    @cached_property
    def estimable_names(self) -> tuple[str, ...]:
        names = self.coefficient_names
        return names if self.rank == len(names) else tuple(names[at] for at in self.solution.estimable)

    def tuning(self) -> Tuning:
        raise NotImplementedError

    @property
    def dispersion(self) -> float:
        """What scales (X'WX)^-1 to the coefficients' covariance."""
        raise NotImplementedError

    @property
    def reference_df(self) -> float:
        """The degrees of freedom of its t tests; infinite where the dispersion is known."""
        raise NotImplementedError

    @property
    def working_weights(self) -> Floats | None:
        """The weights W behind `solution`, or None for ones."""
        raise NotImplementedError

    def residual_values(self, kind: str) -> Floats:
        """The "working", "response", "pearson" or "deviance" residuals of the rows used."""
        raise NotImplementedError

    @property
    def linear_predictor(self) -> Floats:
        """Xb plus the offset, in the rows used."""
        raise NotImplementedError

    @property
    def total_deviance(self) -> float:
        """R's `deviance`, which is a method of an lm and a part of a glm."""
        return float(self.solution.rss[0])

    def scores_dropping(self, groups: Sequence[Ints]) -> list[Score]:
        """The rank and deviance after dropping each group of predictors in turn."""
        return scores_without(self.solution, groups, self.tol)

    def inverse_link(self, eta: Floats) -> Floats:
        """The mean at these values of the linear predictor."""
        return eta

    def inverse_link_slope(self, eta: Floats) -> Floats:
        return np.ones_like(eta)

    @cached_property
    def _derived(self) -> dict[type, Any]:
        """What several diagnostics share, by its type."""
        return {}

    @property
    def is_perfect(self) -> bool:
        """Whether the residuals are only rounding error."""
        solution, triangle = self.solution, self.solution.triangle
        size = np.sum(solution.effects**2) + triangle.weight * triangle.means[-1] ** 2
        return bool(solution.rss[0] <= _PERFECT * size)

    @property
    def coefficients(self) -> "pd.Series[float]":
        return series(self.solution.coefficients[:, 0], self.coefficient_names)

    def _estimates(self) -> Estimates:
        solution = self.solution
        values, root = solution.coefficients[:, 0], solution.covariance_root()
        null_space = null_space_of(solution)
        return Estimates(
            self.coefficient_names, values, root, self.assign, self.reference_df, self.dispersion, null_space
        )

    def _scores(self) -> LinearScores:
        residuals, weights = self.residual_values("working"), self.working_weights
        return LinearScores(
            self.solution, self.model_data.predictors, residuals, weights, exact_leverages=self._leverages
        )

    def _leverages(self) -> tuple[Floats, Floats]:
        rows = deletion(self, "vcovHC")
        return rows.hat, rows.one_minus_hat

    def _error_variance(self) -> float | None:
        return None if self.generalized or self.is_weighted else self.dispersion

    def _rule(self) -> PredictionRule:
        return PredictionRule(
            partial(estimable_predictor, self.solution), mean=self.inverse_link, residuals=None
        )

    def _fit_statistics(self) -> dict[str, float]:
        return super()._fit_statistics() | {
            "RMSE": float(np.sqrt(np.mean(self.residual_values("response") ** 2)))
        }

    def sigma(self) -> float:
        """The square root of the dispersion: for an lm, the residual standard error."""
        return math.sqrt(self.dispersion)

    def residual_quantiles(self, kind: str, probabilities: Floats) -> Floats:
        """Exact, also over the partitions of a Dask DataFrame."""
        if not self.model_data.is_partitioned:
            return quantiles_of(InMemory(self.residual_values(kind)), probabilities)
        residuals = self.model_data.population(partial(_residuals_in, on_rows(self, None), kind))
        return quantiles_of(residuals, probabilities)

    @public
    def plot(
        self,
        which: int | Sequence[int] = (1, 2, 3, 5),
        *,
        sub_caption: str | None = None,
        main: str = "",
        id_n: int = 3,
        labels_id: Sequence[object] | None = None,
        cook_levels: Sequence[float] = (0.5, 1),
        add_smooth: bool = True,
        ax: "Target" = None,
    ) -> "Figure":
        """R's diagnostic panels, with the `id_n` most extreme rows of each named.

        Parameters
        ----------
        which
            The panels: 1 is residuals against fitted values, 2 a Q-Q plot, 3 scale against location, 4
            Cook's distances, 5 residuals against leverage, and 6 Cook's distances against leverage.
        sub_caption
            The caption under the figure; by default the fitter and its formula.
        main
            The title of the whole figure.
        id_n
            The number of extreme rows to name in each panel.
        labels_id
            A label for each row; by default the row's own.
        cook_levels
            The Cook's distances at which to draw contours.
        add_smooth
            Whether to add lowess curves.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.regression.residual_plots import plot_residuals

        return plot_residuals(self, which, sub_caption, main, id_n, labels_id, cook_levels, add_smooth, ax)


def _residuals_in(fit: Regression, kind: str, rows: FormulaData) -> Floats:
    return on_rows(fit, rows).residual_values(kind)
