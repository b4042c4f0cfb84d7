"""The checks of a fit, as methods that lm and glm share."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, match_option, public
from rlike.inference import collinearity, influence, marginal_tests, residual_tests, robust, tukey
from rlike.inference.deletion import Checkable
from rlike.inference.hypotheses import Hypotheses, contrast_t_test
from rlike.inference.likelihood import Likelihood
from rlike.inference.summaries import LinearSummary
from rlike.inference.tidy import augmented, tidy_coefficients
from rlike.reports.htest import HTest
from rlike.reports.tidy import one_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


class Diagnostics(Checkable, Likelihood):
    """Influence measures, tidy tables and plots. `glance` and `augment` are those of an lm."""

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

    def summary(self) -> object:
        raise NotImplementedError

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
        return tidy_coefficients(self, self.confint(level=level) if conf_int else None, exponentiate)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        summary = LinearSummary(self, self.dispersion, self.reference_df)
        f, df, error_df = [math.nan] * 3 if summary.fstatistic is None else summary.fstatistic
        measures = {
            "r.squared": summary.r_squared,
            "adj.r.squared": summary.adj_r_squared,
            "sigma": summary.sigma,
        }
        test = {"statistic": f, "p.value": special.fdtrc(df, error_df, f), "df": df}
        sizes = {"deviance": self.solution.rss[0], "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row(measures | test | self._likelihood_columns() | sizes)

    def _likelihood_columns(self) -> dict[str, float]:
        return {"logLik": float(self.logLik()), "AIC": self.AIC(), "BIC": self.BIC()}

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        se_fit: bool = False,
        interval: str = "none",
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """The model frame or `data`, with residuals and influence; or `newdata`, with predictions."""
        interval = match_option(interval, "interval", ("none", "confidence", "prediction"))
        return augmented(self, data, newdata, se_fit, interval, conf_level)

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
        from rlike.plots.residuals import plot_residuals

        return plot_residuals(self, which, sub_caption, main, id_n, labels_id, cook_levels, add_smooth, ax)
