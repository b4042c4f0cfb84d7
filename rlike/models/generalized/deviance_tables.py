"""Analysis of deviance: terms in sequence, nested fits, and single terms."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.errors import InputError, warn
from rlike.inference.comparison import (
    blank_unless,
    change_tests,
    changes,
    check_comparable,
    deviance_changes,
    mallows_cp,
    matching_order,
    table_of_fits,
)
from rlike.inference.single_terms import Scope, additions, deletions
from rlike.models.generalized.passes import Block
from rlike.models.generalized.responses import summarize_response
from rlike.models.generalized.submodels import Submodels, explained
from rlike.numerics.nested import Score
from rlike.regression.sums_of_squares import checked_scale, criterion, single_term_f_test, single_term_table
from rlike.reports.anova_table import AnovaTable
from rlike.rtext import as_nan

if TYPE_CHECKING:
    from rlike.models.generalized.fit import GeneralizedFit

Columns = dict[str, Floats]
_TITLE = "Analysis of Deviance Table\n"


def checked_dispersion(dispersion: float) -> float:
    if not isinstance(dispersion, int | float | np.number) or not 0 < dispersion < math.inf:
        raise InputError(f"'dispersion' must be a positive number, not {dispersion!r}.")
    return float(dispersion)


def sequential_table(fit: "GeneralizedFit", dispersion: float | None, test: str | bool | None) -> AnovaTable:
    family, submodels = fit.family, fit.submodels()
    models = [np.arange(end) for end in np.cumsum([0, *fit.model_data.predictors.layout.widths])]
    scores = [Score(fit.solution.intercept, fit.null_deviance), *submodels.scores(models[1:-1])]
    ranks, deviances = np.array([*scores, Score(fit.rank, fit.deviance)][: len(models)]).T
    df = fit.nobs() - ranks
    falls = np.maximum(deviance_changes(deviances.tolist(), df.tolist())[1:], 0)
    columns = {
        "Df": changes(df.tolist()) + 0.0,  # Adding zero turns -0.0 into 0.0.
        "Deviance": np.append(np.nan, as_nan(falls)),
        "Resid. Df": df,
        "Resid. Dev": as_nan(deviances),
    }
    columns |= _tests(
        fit, columns, dispersion, test, lambda: [submodels.rao(*pair) for pair in pairwise(models)]
    )
    heading = [
        _TITLE,
        f"Model: {family.family}, link: {family.link}\n",
        f"Response: {fit.model_data.response_name}\n",
        "Terms added sequentially (first to last)\n\n",
    ]
    return AnovaTable.of(columns, ["NULL", *fit.terms.term_labels], heading)


def nested_table(
    fits: "Sequence[GeneralizedFit]", dispersion: float | None, test: str | bool | None
) -> AnovaTable:
    check_comparable(fits)
    for number, fit in enumerate(fits, 1):
        if (fit.family.parent, fit.family.theta) != (fits[0].family.parent, fits[0].family.theta):
            raise InputError(
                f"Model 1 is {fits[0].family.family} and model {number} is {fit.family.family}, so their "
                "deviances cannot be compared."
            )
    df, deviances = [float(fit.df_residual) for fit in fits], [fit.deviance for fit in fits]
    columns = {
        "Resid. Df": np.array(df),
        "Resid. Dev": np.array(deviances),
        "Df": changes(df),
        "Deviance": deviance_changes(deviances, df),
    }

    def rao() -> list[float]:
        return [
            _rao(one, two.model_data) if one.rank < two.rank else -_rao(two, one.model_data)
            for one, two in pairwise(fits)
        ]

    columns |= _tests(fits[int(np.argmin(df))], columns, dispersion, test, rao)
    return table_of_fits(fits, _TITLE, columns)


def deletion_table(fit: "GeneralizedFit", scope: Scope, scale: float, test: str, k: float) -> AnovaTable:
    candidates, submodels = deletions(fit, scope), fit.submodels()
    models = [np.delete(candidates.base, group) for group in candidates.groups]
    scores = [Score(fit.rank, fit.deviance), *submodels.scores(models)]

    def rao() -> list[float]:
        return [submodels.rao(model, candidates.base) for model in models]

    columns = _single_term_columns(fit, scores, fit.nobs(), scale, test, k, rao)
    return single_term_table(fit, "deletions", candidates.labels, columns, scale)


def addition_table(fit: "GeneralizedFit", scope: Scope, scale: float, test: str, k: float) -> AnovaTable:
    candidates = additions(fit, scope)
    base, scores, n = candidates.base, [Score(fit.rank, fit.deviance)], fit.nobs()
    models = [np.union1d(base, group) for group in candidates.groups]
    submodels = Submodels.around(
        fit.scoring(candidates.data), base, None if candidates.apart else fit.warm_start
    )
    if candidates.apart:
        for data in candidates.apart[1:]:
            scores += Submodels(fit.scoring(data), None).scores([np.arange(len(data.names))])
    elif candidates.data.n < fit.model_data.n:
        scores, n = submodels.scores([base, *models]), summarize_response(fit.family, candidates.data).count
    else:
        scores += submodels.scores(models)

    def rao() -> list[float]:
        apart = [_rao(fit, data) for data in candidates.apart[1:]]
        return apart or [submodels.rao(base, model) for model in models]

    columns = _single_term_columns(fit, scores, n, scale, test, k, rao)
    return single_term_table(fit, "additions", candidates.labels, columns, scale)


def _tests(
    largest: "GeneralizedFit",
    table: Columns,
    dispersion: float | None,
    test: str | bool | None,
    rao: Callable[[], list[float]],
) -> Columns:
    scale, scale_df = largest.dispersion, largest.reference_df
    if dispersion is not None:
        scale, scale_df = checked_dispersion(dispersion), math.inf
    if test is False or (test is None and largest.family.theta and not largest.family.has_known_dispersion):
        return {}
    default = "Chisq" if math.isinf(scale_df) else "F"
    kind = match_option(default if test is None else test, "test", ("Chisq", "LRT", "Rao", "F", "Cp"))
    if kind == "Cp":
        return mallows_cp(table["Resid. Dev"], table["Resid. Df"], largest.nobs(), scale)
    if kind == "Rao":
        statistics = np.array([np.nan, *rao()])
        return {"Rao": statistics} | change_tests("Chisq", table["Df"], statistics, scale, scale_df)
    if kind == "F" and math.isinf(scale_df):
        warn("The F test is for an estimated dispersion. With a fixed one it is the chi-squared test.")
    return change_tests(kind, table["Df"], table["Deviance"], scale, scale_df)


def _single_term_columns(
    fit: "GeneralizedFit",
    scores: Sequence[Score],
    n: int,
    scale: float,
    test: str,
    k: float,
    rao: Callable[[], list[float]],
) -> Columns:
    """The first score is that of the model itself. As in R, the others' AIC is at its dispersion."""
    test = match_option(test, "test", ("none", "Rao", "LRT", "Chisq", "F"))
    family, dispersion = fit.family, checked_scale(scale) or fit.dispersion
    ranks, deviances = np.array(scores).T
    df = np.abs(ranks - ranks[0])
    deviances[df == 0] = deviances[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        lack_of_fit = (
            criterion(deviances, 0, n, scale, 0) if family.family == "gaussian" else deviances / dispersion
        )
        gaps = lack_of_fit - lack_of_fit[0]
        aic = fit.extractAIC(k=k)[1] + k * (ranks - ranks[0]) + gaps
    columns = {"Df": np.append(np.nan, df[1:]), "Deviance": deviances}
    if not family.is_quasi:
        columns["AIC"] = aic
    if test == "F":
        if family.has_known_dispersion:
            warn(f"The F test assumes the quasi{family.family} family.")
        return columns | single_term_f_test(scores, n)
    if test == "none":
        return columns
    if test == "Rao":
        name = "Rao score" if dispersion == 1 else "scaled Rao sc."
        statistics = np.array([np.nan, *rao()]) / dispersion
    else:
        name = "LRT" if dispersion == 1 else "scaled dev."
        statistics = np.append(np.nan, np.maximum(gaps * np.sign(ranks[0] - ranks), 0)[1:])
    return columns | {name: statistics, "Pr(>Chi)": blank_unless(df > 0, special.chdtrc(df, statistics))}


def _rao(smaller: "GeneralizedFit", larger: FormulaData) -> float:
    """The score statistic for another design on the same rows, which must be in memory."""
    residuals, weights, own = smaller.residual_values("working"), smaller.working_weights, smaller.model_data
    order = matching_order(larger, own) if not own.index.equals(larger.index) else None
    if order is not None:
        residuals, weights = residuals[order], weights[order]

    def regress(block: Block) -> tuple[Floats, Floats]:
        return residuals[block.span], weights[block.span]

    scoring = smaller.scoring(larger)
    return explained(scoring.model.triangle(larger, regress), scoring)
