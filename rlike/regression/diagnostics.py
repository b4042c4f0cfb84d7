"""The checks of a fit, as methods that lm and glm share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.fits.likelihood import Likelihood
from rlike.inference import collinearity, marginal_tests, robust
from rlike.inference.hypotheses import Hypotheses, contrast_t_test
from rlike.regression import influence, residual_tests, tukey
from rlike.regression.fit import Regression
from rlike.reports.htest import HTest
from rlike.reports.tidy import coefficient_frame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


class Diagnostics(Regression, Likelihood):
    """Influence measures, tests, the tidy table and plots."""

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
    vif = collinearity.vif
    alias = collinearity.alias
    Anova = marginal_tests.Anova
    TukeyHSD = tukey.TukeyHSD
    vcovHC = robust.vcovHC
    coeftest = robust.coeftest
    coefci = robust.coefci

    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        raise NotImplementedError

    @public
    def contrast_test(
        self, c: Hypotheses, rhs: float = 0, alternative: str = "two.sided", conf_level: float = 0.95
    ) -> HTest:
        """The t or z test and interval of one combination of coefficients, such as "wt - hp"."""
        return contrast_t_test(self, c, rhs, alternative, conf_level)

    @public
    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """A row for each coefficient. `exponentiate` applies to the estimates and intervals."""
        level = confidence_level(conf_level, "conf_level")
        tests = self.wald_tests(self.standard_errors(), self.reference_df)
        frame = coefficient_frame(
            self.coefficient_names, tests, self.confint(level=level) if conf_int else None
        )
        if exponentiate:
            columns = frame.columns.intersection(["estimate", "conf.low", "conf.high"])
            with np.errstate(over="ignore"):
                frame[columns] = np.exp(frame[columns])
        return frame

    def _likelihood_columns(self) -> dict[str, float]:
        return {"logLik": float(self.logLik()), "AIC": self.AIC(), "BIC": self.BIC()}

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

        1 is residuals against fitted values, 2 a Q-Q plot, 3 scale against location, 4 Cook's distances,
        5 residuals against leverage, and 6 Cook's distances against leverage.
        """
        from rlike.regression.residual_plots import plot_residuals

        return plot_residuals(self, which, sub_caption, main, id_n, labels_id, cook_levels, add_smooth, ax)
