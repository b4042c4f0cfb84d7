"""Multivariate analysis of variance, with the usual F approximations to its four statistics."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.inference.comparison import check_comparable, table_of_fits
from rlike.numerics.triangle import column_norms, condition
from rlike.regression.sums_of_squares import TITLE, effects_by_term
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.models.linear.multivariate import MultivariateFit

_TESTS = ("Pillai", "Wilks", "Hotelling-Lawley", "Roy")
_BLANK = (np.nan,) * 5
_SINGULAR = 1e7


def multivariate_table(fits: "Sequence[MultivariateFit]", test: str) -> AnovaTable:
    test = match_option(test, "test", _TESTS)
    check_comparable(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    error, whole = largest.solution.residual_factor, largest.solution.triangle.factor
    is_exact = column_norms(error) * _SINGULAR < column_norms(whole[:, -len(error) :])
    if condition(error) > _SINGULAR or is_exact.any():
        raise InputError("The responses' residuals are linearly dependent, so there is no multivariate test.")
    names = (test, "approx F", "num Df", "den Df", "Pr(>F)")
    if len(fits) == 1:
        effects = effects_with_intercept(largest)
        rows = [_test(test, part.T @ part, len(part), largest) for part in effects.values()]
        columns = {"Df": [*map(len, effects.values()), largest.df_residual]}
        tests = dict(zip(names, np.array([*rows, _BLANK]).T, strict=True))
        return AnovaTable.of(columns | tests, [*effects, "Residuals"], [TITLE])
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    errors = [fit.solution.residual_factor.T @ fit.solution.residual_factor for fit in fits]
    steps = zip(pairwise(errors), np.diff(df), strict=True)
    rows = [_test(test, (new - old) * np.sign(step), abs(step), largest) for (old, new), step in steps]
    variances = [np.exp(np.linalg.slogdet(error)[1] / len(error)) for error in errors] / df
    sizes = {"Res.Df": df, "Df": np.append(np.nan, np.diff(df)), "Gen.var.": variances}
    tests = dict(zip(names, np.array([_BLANK, *rows]).T, strict=True))
    return table_of_fits(fits, TITLE, sizes | tests)


def effects_with_intercept(fit: "MultivariateFit") -> dict[str, Floats]:
    triangle, width = fit.solution.triangle, len(fit.solution.slopes)
    first = (
        {"(Intercept)": triangle.weight**0.5 * triangle.means[None, width:]} if fit.solution.intercept else {}
    )
    return first | effects_by_term(fit)


def roots_of(hypothesis: Floats, fit: "MultivariateFit") -> Floats:
    """The eigenvalues of a hypothesis's sums of products against the residuals', from least to greatest."""
    inverse = np.linalg.inv(fit.solution.residual_factor)
    return np.asarray(np.linalg.eigvalsh(inverse.T @ hypothesis @ inverse), float)


def _test(test: str, hypothesis: Floats, q: float, fit: "MultivariateFit") -> tuple[float, ...]:
    """The statistic, its F, their degrees of freedom and the p-value, for a hypothesis of rank q."""
    if not q:
        return _BLANK
    roots = roots_of(hypothesis, fit)
    p, df = len(roots), fit.df_residual
    s, m, n = min(p, q), (abs(p - q) - 1) / 2, (df - p - 1) / 2
    statistic: Any
    if test == "Pillai":
        statistic = np.sum(roots / (1 + roots))
        top, bottom, ratio = s * (2 * m + s + 1), s * (2 * n + s + 1), statistic / (s - statistic)
    elif test == "Wilks":
        statistic = np.prod(1 / (1 + roots))
        t = np.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * p + q * q > 5 else 1.0
        top, bottom, ratio = p * q, (df - (p - q + 1) / 2) * t - (p * q - 2) / 2, statistic ** (-1 / t) - 1
    elif test == "Hotelling-Lawley":
        statistic = np.sum(roots)
        top, bottom, ratio = s * (2 * m + s + 1), 2 * (s * n + 1), statistic / s
    else:
        statistic = ratio = roots.max()
        top, bottom = max(p, q), df - max(p, q) + q
    f = ratio * bottom / top
    return statistic, f, top, bottom, special.fdtrc(top, bottom, f)
