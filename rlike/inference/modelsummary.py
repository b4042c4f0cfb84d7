"""modelsummary(): the coefficients and fit statistics of several regressions in one table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rlike.arguments import as_strings, confidence_level, flag, match_option, public, whole_number
from rlike.errors import InputError, suggestion
from rlike.inference import regression_table as content
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance, term_key
from rlike.inference.regression_table import ModelColumn, Patterns, Stars, TermRow
from rlike.inference.side_by_side import BENEATH, ModelSummary
from rlike.reports.file_names import FileName
from rlike.reports.typeset import checked_label

# A dot, R's usual code for 0.1, would read as part of the number before it.
_STARS = {"+": 0.1, "*": 0.05, "**": 0.01, "***": 0.001}
_FORMATS = {"default": "text", "text": "text", "markdown": "markdown", "latex": "latex", "html": "html"}
# In the order shown, each under the name that broom gives it.
_FIT_STATISTICS = {
    "nobs": "Num.Obs.",
    "r.squared": "R2",
    "adj.r.squared": "R2 Adj.",
    "r2.within": "R2 Within",
    "r2.within.adjusted": "R2 Within Adj.",
    "pseudo.r.squared": "R2 Pseudo",
    "r2.marginal": "R2 Marg.",
    "r2.conditional": "R2 Cond.",
    "aic": "AIC",
    "bic": "BIC",
    "icc": "ICC",
    "logLik": "Log.Lik.",
    "F": "F",
    "rmse": "RMSE",
    "sigma": "Sigma",
}


@public
def modelsummary(
    models: Estimated | Sequence[Estimated] | Mapping[str, Estimated],
    output: FileName | None = None,
    *,
    fmt: int = 3,
    statistic: str | Sequence[str] | None = "std.error",
    vcov: "Covariance | Sequence[Covariance]" = None,
    cluster: Any = None,
    conf_level: float = 0.95,
    exponentiate: bool | Sequence[bool] = False,
    stars: bool | Mapping[str, float] = True,
    coef_map: Mapping[str, str] | Sequence[str] | None = None,
    coef_omit: Patterns = None,
    coef_rename: Mapping[str, str] | None = None,
    gof_map: Mapping[str, str] | Sequence[str] | None = None,
    gof_omit: Patterns = None,
    add_rows: Any = None,
    title: str | None = None,
    label: str | None = None,
    notes: str | Sequence[str] | None = (),
) -> ModelSummary:
    """Sets models side by side, in the layout of R's modelsummary.

    Parameters
    ----------
    models
        A fit, a list of fits, or a dict whose keys head the columns.
    output
        A .docx, .tex, .html, .md or .txt file to write, or "latex", "html" or "markdown" to print as that.
    fmt
        The number of decimals.
    statistic
        What stands under an estimate: "std.error", "statistic", "p.value", "conf.int", a list or None.
    vcov, cluster
        As in `coeftest`: one for all the models, or a list of one for each. One model may have many `vcov`.
    conf_level
        The level of the intervals.
    exponentiate
        Whether to show odds, rate or hazard ratios, for all the models or as a list for each.
    stars
        Whether to mark small p-values, or a dict from marks to levels, such as {"*": 0.05}.
    coef_map
        The terms to show, in order: a list of names, or a dict from names to labels.
    coef_omit, gof_omit
        Regular expressions for the terms and the fit statistics to drop.
    coef_rename
        A dict from names to labels.
    gof_map
        The fit statistics to show, in order: a list such as ["nobs", "r.squared"], or a dict to labels.
    add_rows
        Rows for the foot, each a label and a cell for each model: lists, a data frame, or a dict by label.
    title, notes
        Text above and below the table.
    label
        The key for LaTeX's cross-references, and the table's id in HTML.

    Returns
    -------
    A report, which a notebook shows as a table.

    >>> from rlike import data, lm, modelsummary
    >>> fit = lm("dist ~ speed", data("cars"))
    >>> modelsummary([fit], gof_omit="IC|Lik|F|RMSE|Adj")  # doctest: +NORMALIZE_WHITESPACE
                     (1)
    (Intercept)  -17.579*
                  (6.758)
    speed          3.932***
                  (0.416)
    Num.Obs.          50
    R2             0.651
    + p < 0.1, * p < 0.05, ** p < 0.01, *** p < 0.001
    """
    if isinstance(output, Estimated):
        raise InputError("modelsummary() takes its models as one list: modelsummary([first, second]).")
    if isinstance(models, Estimated) and isinstance(vcov, list | tuple):
        models = [models] * len(vcov)
    named, level = content.named_fits(models, "modelsummary"), confidence_level(conf_level, "conf_level")
    beneath = [match_option(name, "statistic", list(BENEATH)) for name in as_strings(statistic)]
    levels = [level if "conf.int" in beneath else None] * len(named)
    columns = content.model_columns(
        named, "modelsummary", levels, wald=False, vcov=vcov, cluster=cluster, exponentiate=exponentiate
    )
    terms, omits = _terms(columns, coef_map, coef_omit, coef_rename), content.matcher(gof_omit, "gof_omit")
    described = [row for row in content.descriptive_rows(columns, "Std.Errors") if not omits(row[0])]
    prints_as = _FORMATS.get(output) if isinstance(output, str) else None
    return ModelSummary(
        columns,
        terms,
        {name: shown for name, shown in _statistics(columns, gof_map).items() if not omits(name)},
        [*described, *content.added_rows(add_rows, len(columns), "add_rows")],
        beneath,
        whole_number(fmt, "fmt", 0),
        _stars(stars),
        None if title is None else str(title),
        checked_label(label),
        [*content.scale_notes(columns, terms), *as_strings(notes)],
        _prints_as=prints_as or "text",
    )._written(None if prints_as else output, "output")


def _terms(
    columns: Sequence[ModelColumn],
    coef_map: Mapping[str, str] | Iterable[str] | None,
    coef_omit: Patterns,
    coef_rename: Mapping[str, str] | None,
) -> list[TermRow]:
    mapped, omits = (
        content.renaming(coef_map or (), columns, "coef_map"),
        content.matcher(coef_omit, "coef_omit"),
    )
    places = {term_key(name): at for at, name in enumerate(mapped)}

    def place(found: content.Estimate) -> int | None:
        return places.get(term_key(found.name), places.get(term_key(found.term)))

    def is_shown(found: content.Estimate) -> bool:
        is_wanted = coef_map is None or place(found) is not None
        return is_wanted and not (math.isnan(found.value) or omits(found.name) or omits(found.term))

    labels = {name: label for name, label in mapped.items() if label != name}
    labels |= content.renaming(coef_rename or {}, columns, "coef_rename")
    shown = [replace(column, estimates=list(filter(is_shown, column.estimates))) for column in columns]
    rows = content.term_rows(shown, labels)
    if coef_map is None:
        return rows
    return content.in_blocks(
        sorted(rows, key=lambda row: min(place(found) or 0 for found in row.estimates if found))
    )


def _statistics(
    columns: Sequence[ModelColumn], gof_map: Mapping[str, str] | Iterable[str] | None
) -> dict[str, str]:
    """The label of each fit statistic to show."""
    found = {name: None for column in columns for name in column.statistics}
    known = dict.fromkeys(_FIT_STATISTICS.values()) | found
    if gof_map is None:
        return {name: name for name in known if name in found and name != "Sigma"}
    labels = {}
    for given in as_strings(gof_map):
        name = _FIT_STATISTICS.get(given, given)
        if name not in known:
            hint = suggestion(given, [*_FIT_STATISTICS, *known])
            raise InputError(f"'gof_map' names '{given}', which is not a fit statistic.{hint}")
        if name in found:
            labels[name] = str(gof_map[given]) if isinstance(gof_map, Mapping) else name
    return labels


def _stars(stars: bool | Mapping[str, float]) -> Stars:
    marks = stars if isinstance(stars, Mapping) else _STARS if flag(stars, "stars") else {}
    return content.star_levels(marks, "stars")[::-1]
