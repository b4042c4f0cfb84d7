"""stargazer(): the regression table, or the summary of a data frame, with stargazer's arguments."""

import builtins
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, confidence_level, flag, match_option, number, public, whole_number
from rlike.design.layout import INTERCEPT
from rlike.design.sources import as_source
from rlike.errors import ArgumentError, InputError, listing
from rlike.fits.table_parts import FitStatistic
from rlike.inference import regression_table as content
from rlike.inference.hypotheses import Covariance
from rlike.inference.regression_table import ModelColumn, Patterns, Stars, TermRow
from rlike.inference.stargazer_frames import SUMMARIES, FrameTable, cell_rows, summary_rows
from rlike.inference.stargazer_layout import Heading, Numbers, Stargazer
from rlike.reports.base import Report
from rlike.reports.file_names import FileName
from rlike.reports.grid import Alignment
from rlike.reports.typeset import checked_label

Texts = str | Sequence[str] | None

# In the order shown: the protocol's name of a statistic, its code, and its label.
_STATISTICS = {
    "Num.Obs.": ("n", "Observations"),
    "R2": ("rsq", "R2"),
    "R2 Adj.": ("adj.rsq", "Adjusted R2"),
    "R2 Within": ("within.rsq", "Within R2"),
    "R2 Pseudo": ("pseudo.rsq", "Pseudo R2"),
    "Log.Lik.": ("ll", "Log Likelihood"),
    "AIC": ("aic", "Akaike Inf. Crit."),
    "BIC": ("bic", "Bayesian Inf. Crit."),
    "RMSE": ("rmse", "RMSE"),
    "Sigma": ("ser", "Residual Std. Error"),
    "F": ("f", "F Statistic"),
}
# Scripts name these for any model, though few models have them.
_OTHER_CODES = (
    "chi2",
    "logrank",
    "lr",
    "max.rsq",
    "null.dev",
    "res.dev",
    "scale",
    "sigma2",
    "theta",
    "ubre",
    "wald",
)
_ALIGNMENTS: dict[str, Alignment] = {"l": "left", "c": "center", "r": "right"}


@public
def stargazer(
    *objects: Any,
    type: str = "latex",
    title: str | None = "",
    label: str | None = "",
    out: FileName | Sequence[FileName] | None = None,
    column_labels: Texts = None,
    column_separate: int | Sequence[int] | None = None,
    covariate_labels: Texts | Mapping[str, str] = None,
    dep_var_caption: str | None = "Dependent variable:",
    dep_var_labels: Texts = None,
    dep_var_labels_include: bool = True,
    model_names: bool | None = None,
    model_numbers: bool | None = None,
    se: Any = None,
    vcov: "Covariance | Sequence[Covariance]" = None,
    cluster: Any = None,
    exponentiate: bool | Sequence[bool] = False,
    ci: bool | Sequence[bool] = False,
    ci_level: builtins.float = 0.95,
    report: str = "vc*s",
    single_row: bool = False,
    no_space: bool | None = None,
    keep: Patterns = None,
    omit: Patterns = None,
    omit_labels: Texts = None,
    order: Patterns = None,
    intercept_bottom: bool = True,
    keep_stat: Texts = None,
    omit_stat: Texts = None,
    df: bool = True,
    add_lines: Any = None,
    star_cutoffs: builtins.float | Sequence[builtins.float] | None = (0.1, 0.05, 0.01),
    star_char: Texts = "*",
    notes: Texts = None,
    notes_append: bool = True,
    notes_align: str | None = None,
    notes_label: str = "Note:",
    digits: int = 3,
    digits_extra: int = 2,
    digit_separator: str = ",",
    summary: bool | None = None,
    summary_stat: Texts = None,
    omit_summary_stat: Texts = None,
    median: bool = False,
    iqr: bool = False,
    flip: bool = False,
    rownames: bool = True,
    float: bool = True,
    header: bool = True,
    align: bool = False,
) -> Stargazer | FrameTable:
    """Sets models side by side, or summarizes a data frame, in the layout of R's stargazer.

    Parameters
    ----------
    objects
        Fits, lists of fits, or a dict whose keys head the columns. Or else one data frame or matrix.
    type
        What the table prints as: "latex", "text" or "html". A notebook shows a real table for each.
    title, notes
        Text above and below the table.
    label
        The key for LaTeX's cross-references, and the table's id in HTML.
    out
        A .docx, .tex, .html, .md or .txt file to write, or a list of them.
    column_labels, column_separate
        Headings for the models, and how many models each one spans.
    covariate_labels
        Labels for the rows, in the order shown, or a dict from names to labels.
    dep_var_caption, dep_var_labels, dep_var_labels_include
        The top heading, a label for each run of models with one response, and whether to show those.
    model_names, model_numbers
        Whether to show each model's kind and number. By default they show where they tell models apart.
    se
        A list of each model's standard errors, with None for its own. Labelled ones are paired by name.
    vcov, cluster, exponentiate
        As in `modelsummary`.
    ci, ci_level
        Whether Wald intervals replace the standard errors, for all the models or for each, and their level.
    report
        Letters for the name (v), coefficient (c), error (s), t (t) and p-value (p), with * for stars.
    single_row, no_space
        Whether errors stand beside their coefficients, and whether to drop the space between terms.
    keep, omit, order
        Regular expressions for the terms, or a frame's columns, to show, to drop and to put first.
    omit_labels
        For each of `omit`, the label of a row that says which models have such a term.
    intercept_bottom
        Whether the constant comes last.
    keep_stat, omit_stat
        Codes of the fit statistics to show or drop, such as "n", "rsq", "adj.rsq", "ll", "ser", "f" or "all".
    df
        Whether to show degrees of freedom.
    add_lines
        Rows above the fit statistics, as `add_rows` of `modelsummary`.
    star_cutoffs, star_char
        The p-values that earn each further star, and the star, or a mark for each cutoff.
    notes_append, notes_align, notes_label
        Whether notes follow the legend or replace it, their alignment ("l", "c" or "r"), and their label.
    digits, digits_extra, digit_separator
        The decimals, how many more a number may get that would round to zero, and the thousands' mark.
    summary
        Whether to summarize a frame or to show its cells. Cells are the default for what R holds as a
        matrix: an array, correlations, or a table of coefficients such as that of `confint`.
    summary_stat, omit_summary_stat, median, iqr
        The summaries to show or drop, of "n", "mean", "sd", "min", "p25", "median", "p75" and "max".
    flip, rownames
        Whether to transpose a frame's table, and whether its cells have the row names beside them.
    float
        Whether LaTeX sets it in a `table` environment.
    header, align
        Not needed: no comment is written above the table, and decimals always line up.

    Returns
    -------
    A report, which a notebook shows as a table.

    >>> from rlike import data, stargazer
    >>> stargazer(data("cars"), type="text", digits=1)  # doctest: +NORMALIZE_WHITESPACE
    ==================================
    Statistic N  Mean St. Dev. Min Max
    ----------------------------------
    speed     50 15.4   5.3     4  25
    dist      50 43.0   25.8    2  120
    ----------------------------------
    """
    numbers = Numbers(
        whole_number(digits, "digits", 0), whole_number(digits_extra, "digits_extra", 0), digit_separator
    )
    shared: dict[str, Any] = {
        "numbers": numbers,
        "title": str(title) if title else None,
        "label": checked_label(label),
        "floating": float,
        "_prints_as": match_option(type, "type", ("latex", "text", "html")),
    }
    side = (
        None
        if notes_align is None
        else _ALIGNMENTS[match_option(notes_align, "notes_align", list(_ALIGNMENTS))]
    )
    keeps, omits = content.matcher(keep, "keep"), content.matcher(omit, "omit")
    firsts = [content.matcher(pattern, "order") for pattern in _listed(order)]

    if (frame := _frame_among(objects)) is not None:
        names = list(map(str, frame.columns))
        kept = [at for at, name in enumerate(names) if (keep is None or keeps(name)) and not omits(name)]
        kept.sort(key=lambda at: [*(first(names[at]) for first in firsts), True].index(True))
        if not kept:
            raise InputError("'keep' and 'omit' leave no column of the frame.")
        if not _is_matrix(objects[0], frame) if summary is None else summary:
            rows = summary_rows(frame.iloc[:, kept], _summaries(summary_stat, omit_summary_stat, median, iqr))
            for row, text in zip(
                rows[1:], _labels([str(row[0]) for row in rows[1:]], covariate_labels), strict=True
            ):
                row[0] = text
        else:
            rows = cell_rows(frame.iloc[:, kept], rownames)
            rows[0][:] = _labels(list(map(str, rows[0])), covariate_labels)
        rows = [list(row) for row in zip(*rows, strict=True)] if flip else rows
        return FrameTable(rows, notes=as_strings(notes), notes_align=side or "left", **shared)._written(
            out, "out"
        )

    if not re.fullmatch(r"v?([cstp]\*?)+", report):
        raise InputError(
            f"'report' must be letters of v, c, s, t and p, and *, such as \"vc*s\", not {report!r}."
        )
    by_name = objects[0] if len(objects) == 1 and isinstance(objects[0], Mapping) else None
    named = content.named_fits(
        [*by_name.values()] if by_name else [*itertools.chain(*map(_listed, objects))], "stargazer"
    )
    if isinstance(se, list | tuple):
        # As in R, the later models keep their own errors if the list is short.
        se = [se] if all(map(np.isscalar, se)) else [*se, *[None] * (len(named) - len(se))]
    intervals = [
        flag(value, "ci")
        for value in content.for_each(ci.tolist() if isinstance(ci, np.ndarray) else ci, len(named), "ci")
    ]
    level = confidence_level(ci_level, "ci_level")
    levels = [level if is_wanted else None for is_wanted in intervals]
    columns = content.model_columns(
        named, "stargazer", levels, wald=True, vcov=vcov, cluster=cluster, se=se, exponentiate=exponentiate
    )

    renamed = (
        content.renaming(covariate_labels, columns, "covariate_labels")
        if isinstance(covariate_labels, Mapping)
        else {}
    )
    every = content.term_rows(columns, {INTERCEPT: "Constant"} | renamed, interleave=True)
    terms = [row for row in every if (keep is None or _matches(row, keeps)) and not _matches(row, omits)]
    terms.sort(key=lambda row: (row.first.term == INTERCEPT) == intercept_bottom)
    terms = content.in_blocks(
        sorted(terms, key=lambda row: [*(_matches(row, f) for f in firsts), True].index(True))
    )
    if not renamed:
        labels = _labels([row.label for row in terms], covariate_labels)
        terms = [replace(row, label=text) for row, text in zip(terms, labels, strict=True)]

    headings = (
        [Heading([(dep_var_caption, len(columns))], italic=True, ruled=True)] if dep_var_caption else []
    )
    headings += _model_headings(columns, dep_var_labels, dep_var_labels_include, model_names)
    headings += _column_headings(
        as_strings(by_name if column_labels is None else column_labels), column_separate, len(columns)
    )
    if len(columns) > 1 if model_numbers is None else model_numbers:
        headings.append(Heading([(column.name, 1) for column in columns]))
    added = content.added_rows(add_lines, len(columns), "add_lines")
    return Stargazer(
        columns,
        headings,
        terms,
        [
            _omitted_rows(every, omit, omit_labels, len(columns)),
            [*content.descriptive_rows(columns, "Std. Errors"), *added],
        ],
        list(_statistics(columns, keep_stat, omit_stat, df)),
        report=report,
        intervals=intervals,
        single_row=single_row,
        no_space=single_row if no_space is None else no_space,
        stars=_stars(star_cutoffs, as_strings(star_char)),
        notes=[*content.scale_notes(columns, terms), *as_strings(notes)],
        notes_label=notes_label,
        notes_align=side or "right",
        has_legend=notes_append or notes is None,
        **shared,
    )._written(out, "out")


def _listed(value: Any) -> Sequence[Any]:
    return () if value is None else list(value) if isinstance(value, list | tuple | np.ndarray) else [value]


def _frame_among(objects: Sequence[object]) -> pd.DataFrame | None:
    """The one data frame or matrix that the call is of, or None for a call of models."""
    if not objects:
        raise InputError("stargazer() needs fits or a data frame.")
    first = objects[0]
    if isinstance(first, np.ndarray) and first.ndim not in (1, 2):
        raise InputError(f"stargazer() takes a vector or a matrix, not an array of shape {first.shape}.")
    if isinstance(first, pd.DataFrame | np.ndarray):
        frame = pd.DataFrame(first)
    elif isinstance(first, pd.Series):
        frame = first.to_frame("").T
    elif isinstance(first, Report | list | tuple | Mapping) or not hasattr(first, "columns"):
        return None
    else:
        frame = as_source(first, "objects").to_pandas()
    if len(objects) > 1:
        raise ArgumentError("stargazer() makes one table: pass it one data frame, or else only fits.")
    if not frame.shape[1]:
        raise InputError("The data frame has no columns.")
    return frame.set_axis(range(1, frame.shape[1] + 1), axis=1) if isinstance(first, np.ndarray) else frame


def _is_matrix(given: object, frame: pd.DataFrame) -> bool:
    """Whether it holds results, which it makes no sense to summarize, and not rows of data."""
    is_square = frame.index.equals(frame.columns) and not isinstance(frame.index, pd.RangeIndex)
    return isinstance(given, np.ndarray | pd.Series | Report) or is_square or INTERCEPT in frame.index


def _matches(row: TermRow, test: Any) -> bool:
    """A pattern knows the intercept as "Constant", as in R."""
    return row.matches(lambda name: test(name.replace(INTERCEPT, "Constant")))


def _labels(
    names: Sequence[str], labels: Iterable[Any] | None, argument: str = "covariate_labels"
) -> list[str]:
    """Labels replace the names in order. None keeps a name, as do the names past the last label."""
    if isinstance(labels, Mapping):
        if unknown := [name for name in labels if name not in names]:
            raise InputError(f"'{argument}' names {listing(unknown)}, which the table does not have.")
        return [str(labels.get(name, name)) for name in names]
    given = [] if labels is None else [labels] if isinstance(labels, str) else list(labels)
    if len(given) > len(names):
        raise InputError(
            f"'{argument}' has {len(given)} labels, but the table has {len(names)}: {listing(names)}."
        )
    return [name if pd.isna(label) else str(label) for name, label in itertools.zip_longest(names, given)]


def _runs(keys: Iterable[tuple[str, ...]]) -> list[tuple[str, int]]:
    """The last part of each run of equal keys, with the run's length."""
    return [(key[-1], len(list(run))) for key, run in itertools.groupby(keys)]


def _model_headings(
    columns: Sequence[ModelColumn], labels: Texts, shows_responses: bool, shows_kinds: bool | None
) -> Iterator[Heading]:
    if shows_responses:
        responses = _runs((column.response,) for column in columns)
        spans = [span for _, span in responses]
        if len(as_strings(labels)) == len(columns):
            responses, spans = [(column.response, 1) for column in columns], [1] * len(columns)
        yield Heading(
            list(zip(_labels([name for name, _ in responses], labels, "dep_var_labels"), spans, strict=True))
        )
    kinds = [column.parts.label for column in columns]
    if len(set(kinds)) > 1 if shows_kinds is None else shows_kinds:
        for line in itertools.zip_longest(*(kind.splitlines() for kind in kinds), fillvalue=""):
            keys = zip((column.response for column in columns), kinds, line, strict=True)
            yield Heading(_runs(keys), italic=True)


def _column_headings(
    labels: Sequence[str], separate: int | Sequence[int] | None, count: int
) -> list[Heading]:
    spans = [whole_number(span, "column_separate") for span in _listed(separate)][: len(labels)]
    spans += [1] * (len(labels) - len(spans))
    if sum(spans) > count:
        raise InputError(
            f"'column_labels' and 'column_separate' cover {sum(spans)} models, but there are {count}."
        )
    return [Heading([*zip(labels, spans, strict=True), *[("", 1)] * (count - sum(spans))])] if labels else []


def _omitted_rows(terms: Sequence[TermRow], omit: Patterns, labels: Texts, count: int) -> list[list[str]]:
    if labels is None:
        return []
    if len(as_strings(labels)) != len(_listed(omit)):
        raise InputError("'omit_labels' needs one label for each pattern of 'omit'.")
    rows = []
    for label, pattern in zip(as_strings(labels), _listed(omit), strict=True):
        omits = content.matcher(pattern, "omit")
        found = [row.estimates for row in terms if _matches(row, omits)]
        rows.append([label, *("Yes" if any(row[at] for row in found) else "No" for at in range(count))])
    return rows


def _is_usual(name: str, column: ModelColumn) -> bool:
    """Least squares is judged by R2 and its residual error, and any other model by its likelihood."""
    if name in ("Log.Lik.", "AIC", "BIC") and {"R2", "Sigma"} <= column.statistics.keys():
        return False
    return name != "RMSE" and (name != "BIC" or bool(column.parts.parameters))


def _statistics(
    columns: Sequence[ModelColumn], keep: Texts, omit: Texts, has_df: bool
) -> Iterator[tuple[str, list[float | None]]]:
    known = _STATISTICS | {
        name: (name.lower(), name)
        for column in columns
        for name in column.statistics
        if name not in _STATISTICS
    }
    codes = [*(code for code, _ in known.values()), *_OTHER_CODES, "all"]
    kept, omitted = ([text.lower() for text in as_strings(given)] for given in (keep, omit))
    for argument, given in (("keep_stat", kept), ("omit_stat", omitted)):
        for code in given:
            if code not in codes:
                raise InputError(f"'{argument}' must be among {listing(codes, len(codes))}, not {code!r}.")
    for name, (code, label) in known.items():
        if {code, "all"} & set(omitted) or not (keep is None or {code, "all"} & set(kept)):
            continue
        values = [column.statistics.get(name) if _is_usual(name, column) else None for column in columns]
        if code in kept and all(value is None for value in values):
            values = [column.statistics.get(name) for column in columns]
        if any(value is not None for value in values):
            yield label, values if has_df else list(map(_without_df, values))


def _without_df(value: float | None) -> float | None:
    return FitStatistic(value, (), value.p_value) if isinstance(value, FitStatistic) else value


def _stars(cutoffs: Any, marks: Sequence[str]) -> Stars:
    limits = list(cutoffs) if pd.api.types.is_list_like(cutoffs) else [cutoffs]
    if len(marks) == 1:
        marks = [marks[0] * (at + 1) for at in range(len(limits))]
    if len(marks) < len(limits):
        raise InputError("'star_char' must be one mark, or one for each of 'star_cutoffs'.")
    pairs = zip(marks, limits, strict=False)
    stars = [(mark, number(limit, "star_cutoffs", 0, 1)) for mark, limit in pairs if not pd.isna(limit)]
    if any(later >= earlier for (_, earlier), (_, later) in itertools.pairwise(stars)):
        raise InputError("'star_cutoffs' must decrease, as in [0.05, 0.01, 0.001].")
    return stars


def _summaries(wanted: Texts, omitted: Texts, median: bool, iqr: bool) -> list[str]:
    usual = {"n", "mean", "sd", "min", "max", *["median"] * median, *["p25", "p75"] * iqr}
    names = [match_option(name.lower(), "summary_stat", list(SUMMARIES)) for name in as_strings(wanted)]
    dropped = [
        match_option(name.lower(), "omit_summary_stat", list(SUMMARIES)) for name in as_strings(omitted)
    ]
    return [name for name in names or [name for name in SUMMARIES if name in usual] if name not in dropped]
