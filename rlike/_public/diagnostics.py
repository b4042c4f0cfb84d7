from rlike.generics.assumptions import boxcox, bptest, dwtest
from rlike.generics.plot import plot
from rlike.generics.tidying import augment, glance, tidy
from rlike.inference.collinearity import alias, vif
from rlike.inference.correlation import cor_test
from rlike.inference.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    influence,
    influence_measures,
    lm_influence,
    outlierTest,
    rstandard,
    rstudent,
)
from rlike.inference.location_scale import shapiro_test, t_test, var_test
from rlike.inference.marginal_tests import Anova
from rlike.inference.residual_tests import ncvTest
from rlike.inference.robust import coefci, coeftest, vcovHC
from rlike.inference.tukey import TukeyHSD
from rlike.models.aov import aov, summary_aov, summary_lm
from rlike.numerics.distributions import dchisq, df, dnorm, dt, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from rlike.plots.bands import plot_bands
from rlike.plots.effects import avPlot, avPlots, termplot
from rlike.plots.pairs import pairs
from rlike.plots.quantiles import qqline, qqnorm
from rlike.plots.xy import abline, lines, lowess, points

__all__ = [
    "Anova",
    "TukeyHSD",
    "abline",
    "alias",
    "aov",
    "augment",
    "avPlot",
    "avPlots",
    "boxcox",
    "bptest",
    "coefci",
    "coeftest",
    "cooks_distance",
    "cor_test",
    "covratio",
    "dchisq",
    "df",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dnorm",
    "dt",
    "dwtest",
    "glance",
    "hatvalues",
    "influence",
    "influence_measures",
    "lines",
    "lm_influence",
    "lowess",
    "ncvTest",
    "outlierTest",
    "pairs",
    "pchisq",
    "pf",
    "plot",
    "plot_bands",
    "pnorm",
    "points",
    "pt",
    "qchisq",
    "qf",
    "qnorm",
    "qqline",
    "qqnorm",
    "qt",
    "rstandard",
    "rstudent",
    "shapiro_test",
    "summary_aov",
    "summary_lm",
    "t_test",
    "termplot",
    "tidy",
    "var_test",
    "vcovHC",
    "vif",
]
