"""The analysis of deviance of additive models, among themselves or beside fits by lm and glm."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlike.arguments import match_option
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.fits.forwarding import applies
from rlike.inference.comparison import (
    change_tests,
    changes,
    check_same_rows,
    deviance_changes,
    mallows_cp,
    table_of_fits,
)
from rlike.models.generalized.families import Family, gaussian
from rlike.reports.anova_table import AnovaTable

OF_DEVIANCE = ("Analysis of Deviance Table\n", "Resid. Df", "Resid. Dev", "Deviance")
OF_VARIANCE = ("Analysis of Variance Table\n", "Res.Df", "RSS", "Sum of Sq")


def common_family(fits: Sequence[Any]) -> Family:
    """The first fit's family, once all are known to share it, and their rows."""
    families: list[Family] = [fit.family if applies(fit, "family") else gaussian() for fit in fits]
    for number, (fit, family) in enumerate(zip(fits, families, strict=True), 1):
        if not (isinstance(fit, Fit) and hasattr(type(fit), "dispersion") and applies(fit, "deviance")):
            raise ArgumentError(f"anova() compares fits by gam, glm and lm, which argument {number} is not.")
        if family.parent != families[0].parent:
            raise InputError(
                f"Model 1 is {families[0].family} and model {number} is {family.family}, so their deviances "
                "cannot be compared."
            )
        check_same_rows(fits[0].formula_data, fit.formula_data, number)
    return families[0]


def deviances_of(fits: Sequence[Any]) -> list[float]:
    """Negative binomial deviances under different thetas are on different scales, and are refused."""
    if len({fit.family.theta for fit in fits if applies(fit, "family")}) > 1:
        raise InputError("The models have different thetas, so their deviances cannot be compared.")
    return [fit.deviance() if callable(fit.deviance) else fit.deviance for fit in fits]


def deviance_table(
    fits: Sequence[Any],
    df: Sequence[float],
    deviances: Sequence[float],
    test: str | bool,
    scale: float,
    scale_df: float,
    headings: tuple[str, str, str, str] = OF_DEVIANCE,
) -> AnovaTable:
    """Each fit against the one before, by `test` unless that is False."""
    title, df_name, deviance_name, change_name = headings
    gained, explained = changes(df), deviance_changes(deviances, df)
    columns = {
        df_name: np.array(df),
        deviance_name: np.array(deviances),
        "Df": gained,
        change_name: explained,
    }
    if test and (kind := match_option(test, "test", ("Chisq", "LRT", "F", "Cp"))) == "Cp":
        columns |= mallows_cp(np.array(deviances), np.array(df), fits[0].nobs(), scale)
    elif test:
        columns |= change_tests(kind, gained, explained, scale, scale_df)
    return table_of_fits(fits, title, columns)
