"""Likelihood-ratio tests between mixed models, as lme4 lays them out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike.calls.sites import distinct_names
from rlike.errors import ArgumentError, InputError, caller_frame
from rlike.fits.fit import Fit
from rlike.formulas.deparse import deparse
from rlike.inference.comparable import check_restricted_likelihoods, check_same_observations, is_reml
from rlike.inference.comparison import ratio_p_values
from rlike.inference.refitted_terms import refitted_table
from rlike.inference.single_terms import Scope, terms_to_add, terms_to_drop
from rlike.reports.anova_table import AnovaTable

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit


def comparison_table(fits: Sequence[Any], refit: bool, model_names: Sequence[str] | None) -> AnovaTable:
    """The fits go from the fewest parameters up. With `refit`, those by REML are first fitted by ML."""
    for number, fit in enumerate(fits, 1):
        if not isinstance(fit, Fit) or not hasattr(fit, "logLik"):
            raise ArgumentError(f"Model {number} is a {type(fit).__name__}, and not a fit with a likelihood.")
        if refit and is_reml(fit) and not hasattr(fit, "_by_likelihood"):
            raise InputError(f'Model {number} was fitted by REML. Fit it again with method="ML".')
    names = _names(fits, model_names)
    if refit:
        fits = [fit._by_likelihood() if is_reml(fit) else fit for fit in fits]
    likelihoods = [fit.logLik() for fit in fits]
    check_same_observations("the likelihood", fits, [one.nobs for one in likelihoods])
    check_restricted_likelihoods(fits, "Use refit=True.")
    order = np.argsort([one.df for one in likelihoods], kind="stable")
    values, counts = np.array(likelihoods)[order], np.array([one.df for one in likelihoods], float)[order]
    ratios, df = np.append(np.nan, np.maximum(2 * np.diff(values), 0)), np.append(np.nan, np.diff(counts))
    columns = {
        "npar": counts,
        "AIC": 2 * counts - 2 * values,
        "BIC": np.log(likelihoods[0].nobs) * counts - 2 * values,
        "logLik": values,
        "-2*log(L)": -2 * values,
    }
    columns |= {"Chisq": ratios, "Df": df, "Pr(>Chisq)": ratio_p_values(ratios, df)}
    given = {"Data": fits[0].call.text("data"), "Subset": fits[0].call.text("subset")}
    heading = [f"{name}: {text}" for name, text in given.items() if text]
    heading += ["Models:", *(f"{names[at]}: {deparse(fits[at].formula().node())}" for at in order)]
    return AnovaTable.of(columns, [names[at] for at in order], heading)


def _names(fits: Sequence[Any], given: Sequence[str] | None) -> list[str]:
    if given is not None:
        if isinstance(given, str) or len(given) != len(fits):
            raise InputError(f"'model_names' must hold a name for each of the {len(fits)} models.")
        return list(map(str, given))
    return distinct_names(caller_frame(), "anova", fits) or [
        f"MODEL{number}" for number in range(1, len(fits) + 1)
    ]


def single_term_table(fit: "MixedFit", sign: str, scope: Scope, test: str, k: float) -> AnovaTable:
    """drop1 for "-" and add1 for "+". A fit by REML is first fitted by ML, since its fixed effects change."""
    fit = fit._by_likelihood()
    labels = terms_to_drop(fit, scope) if sign == "-" else terms_to_add(fit, scope)
    return refitted_table(fit, sign, labels, test, k, df_heading="npar", p_heading="Pr(Chi)")
