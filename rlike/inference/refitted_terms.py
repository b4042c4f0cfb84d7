"""drop1 and add1 for any fit with a likelihood, by fitting each smaller or larger model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from rlike.arguments import match_option
from rlike.design.specification import Specification
from rlike.errors import InputError
from rlike.fits.fit import Fit
from rlike.formulas.terms import Formula, as_formula
from rlike.inference.comparison import ratio_p_values
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.inference.estimated import Estimated

F = TypeVar("F", bound=Fit)


def updated_specification(fit: Fit, change: str | Formula) -> Specification:
    """The fit's own, with its formula changed as `update` would change it."""
    specification = fit.formula_data.design.specification
    return specification.with_formula(specification.update_rule(fit.formula(), as_formula(change)))


def refit_on_same_rows(fit: F, change: str) -> F:
    """The fit under an update formula. Likelihoods compare only on the same rows."""
    other = fit.refit(updated_specification(fit, change))
    if other.model_data.n != fit.model_data.n:
        raise InputError(
            f"With '{change}' the number of rows in use would change from {fit.model_data.n:,} to "
            f"{other.model_data.n:,}. Remove the incomplete rows first, as with na_omit(data)."
        )
    return other


def refitted_table(
    fit: "Estimated",
    sign: str,
    labels: Sequence[str],
    test: str,
    k: float,
    df_heading: str = "Df",
    p_heading: str = "Pr(>Chi)",
) -> AnovaTable:
    """R's default table for dropping ("-") or adding ("+") each of these terms."""
    test = match_option(test, "test", ("none", "Chisq", "LRT"))
    fits = [fit, *(refit_on_same_rows(fit, f". ~ . {sign} {label}") for label in labels)]
    parameters, criteria = np.array([one.extractAIC(k=k) for one in fits]).T
    df = np.append(np.nan, np.abs(parameters[1:] - parameters[0]))
    columns = {df_heading: df, "AIC": criteria}
    if test != "none":
        deviances = criteria - k * parameters
        ratios = np.append(np.nan, (deviances[1:] - deviances[0]) * (1 if sign == "-" else -1))
        columns |= {"LRT": ratios, p_heading: ratio_p_values(ratios, df)}
    heading = [f"Single term {'deletions' if sign == '-' else 'additions'}", "\nModel:", str(fit.formula())]
    return AnovaTable.of(columns, ["<none>", *labels], heading)
