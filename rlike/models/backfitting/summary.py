"""The summary of a backfitted model, and its two tables of tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy import special

from rlike.design.layout import INTERCEPT
from rlike.inference.comparison import (
    f_tail,
)
from rlike.models.backfitting.scoring import Projection
from rlike.models.generalized.nested_fits import common_family, deviance_table, deviances_of
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.reports.regression import deleted_rows_text, residual_section
from rlike.rtext import format_number

if TYPE_CHECKING:
    from rlike.models.backfitting.fit import BackfittedFit

_NO_DF = 1e-4


def parametric_table(fit: "BackfittedFit") -> AnovaTable:
    """The sequential anova of the working response less its nonlinear parts."""
    linear, model = fit._found.linear, fit._found.model
    owners = model.layout(fit.model_data.predictors)[1][linear.kept]
    terms, counts = np.unique(owners, return_counts=True)
    df = np.array([*counts, fit.df_residual])
    squares = np.array([*np.bincount(owners, np.square(linear.effects[:, 0]))[terms], linear.rss[0]])
    with np.errstate(divide="ignore", invalid="ignore"):
        f = (squares / df)[:-1] / (squares[-1] / df[-1])
    tests = {"F value": [*f, np.nan], "Pr(>F)": [*f_tail(f, df[:-1], df[-1]), np.nan]}
    return AnovaTable.of(
        {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df, **tests},
        [*(model.labels[at] for at in terms), "Residuals"],
        ["Anova for Parametric Effects"],
    )


def nonparametric_table(fit: "BackfittedFit") -> AnovaTable:
    """Score tests: the rise in the squares when a nonlinear part goes and the linear terms are refitted."""
    found, data = fit._found, fit.model_data
    linear = Projection.on(found.model.matrix(data.predictors), found.weights, data.intercept)
    residuals = fit._means.working_residuals()
    labels = [*[INTERCEPT] * data.intercept, *found.model.labels]
    df, rises = np.full((2, len(labels)), np.nan)
    for bend in (one for one in found.bends if one.df > _NO_DF):
        at, left = labels.index(bend.distinct.term.label), linear.residuals(bend.on_rows)
        df[at], rises[at] = bend.df, found.weights @ (left * (left + 2 * residuals))
    if fit.family.has_known_dispersion:
        tests = {"Npar Chisq": rises, "P(Chi)": special.chdtrc(df, np.maximum(rises, 0))}
    else:
        f = rises / df / fit.dispersion
        tests = {"Npar F": f, "Pr(F)": special.fdtrc(df, fit.df_residual, np.maximum(f, 0))}
    return AnovaTable.of({"Npar Df": df.round(1), **tests}, labels, ["Anova for Nonparametric Effects"])


def nested_table(fits: Sequence[Any], test: str | bool) -> AnovaTable:
    """The analysis of deviance. Linear models take part, since they are backfitted ones with no smooth."""
    family, df = common_family(fits), [float(fit.df_residual) for fit in fits]
    at = int(np.argmin(df))
    scale, scale_df = 1.0, math.inf
    if not family.has_known_dispersion:
        scale, scale_df = np.nansum(np.square(np.asarray(fits[at].resid("pearson")))) / df[at], df[at]
    return deviance_table(fits, df, deviances_of(fits), test, scale, scale_df)


@dataclass(frozen=True, eq=False)
class BackfittedSummary(Report):
    """The tests `parametric_anova` and `anova`, with the fit's deviances, `dispersion` and `aic`."""

    parametric_anova: AnovaTable
    anova: AnovaTable
    _fit: "BackfittedFit"

    _default_digits: ClassVar[int] = 4

    @property
    def _added_parts(self) -> dict[str, object]:
        names = ("dispersion", "deviance", "null_deviance", "df_residual", "df_null", "aic", "iter")
        return {name: getattr(self._fit, name) for name in names}

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit = self._fit

        def shown(value: float) -> str:
            return format_number(round(value, digits))

        yield "\nCall: " + "\n".join(fit.call.lines())
        yield "Deviance Residuals:"
        residuals = fit._means.residuals("deviance")[fit._found.weights > 0]
        yield residual_section(residuals, (), digits, as_quartiles=True)
        yield f"\n(Dispersion Parameter for {fit.family.family} family taken to be {shown(fit.dispersion)})\n"
        yield f"    Null Deviance: {shown(fit.null_deviance)} on {fit.df_null} degrees of freedom"
        yield f"Residual Deviance: {shown(fit.deviance)} on {shown(fit.df_residual)} degrees of freedom"
        yield f"AIC: {shown(fit.aic)} "
        if count := fit.model_data.omitted_count:
            yield f"{deleted_rows_text(count)} "
        yield f"\nNumber of Local Scoring Iterations: {fit.iter} "
        for tests in (self.parametric_anova, self.anova):
            yield ""
            yield from tests._sections(digits + 1, signif_stars)
