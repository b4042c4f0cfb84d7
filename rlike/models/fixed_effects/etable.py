"""fixest's layout of the regression table."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rlike.arguments import as_strings, confidence_level, match_option, public, whole_number
from rlike.calls.sites import argument_texts
from rlike.errors import ArgumentError, InputError, caller_frame, listing
from rlike.inference import regression_table as content
from rlike.inference.estimated import Estimated
from rlike.inference.regression_table import Estimate, ModelColumn, Patterns, Stars
from rlike.models.fixed_effects.covariance import SmallSample
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.glm_fit import FixedEffectsGlm
from rlike.models.fixed_effects.linear_fit import FixedEffectsFit
from rlike.models.fixed_effects.report import on_the_point, scientific, short_number
from rlike.models.fixed_effects.terms import as_dict, chosen_rows, renamed
from rlike.reports.base import Section
from rlike.reports.file_names import FileName
from rlike.reports.grid import Cell, Grid, Row
from rlike.reports.typeset import Typeset, checked_label
from rlike.rtext import Table

_STARS = {"***": 0.001, "**": 0.01, "*": 0.05, ".": 0.1}
_TEX_STARS = {"***": 0.01, "**": 0.05, "*": 0.1}
# Each statistic's label here, and its name among a model's own.
_STATISTICS = {
    "n": ("Observations", "Num.Obs."),
    "r2": ("R2", "R2"),
    "ar2": ("Adj. R2", "R2 Adj."),
    "wr2": ("Within R2", "R2 Within"),
    "war2": ("Within Adj. R2", "R2 Within Adj."),
    "cor2": ("Squared Cor.", ""),
    "pr2": ("Pseudo R2", "R2 Pseudo"),
    "apr2": ("Adj. Pseudo R2", ""),
    "rmse": ("RMSE", "RMSE"),
    "ll": ("Log-Likelihood", "Log.Lik."),
    "aic": ("AIC", "AIC"),
    "bic": ("BIC", "BIC"),
}
_TESTS = {"ivf": "F-test (1st stage)", "wh": "Wu-Hausman", "sargan": "Sargan"}
_ROBUST = "Heteroskedasticity-robust"
_NARROWEST = 11


@dataclass(frozen=True, eq=False)
class FixestTable(Typeset):
    """Models side by side, as fixest lays them out. Its parts are the `models`, the rows of `terms`, and the
    options `digits`, `title`, `label` and `notes`.
    """

    models: Sequence[ModelColumn]
    terms: Sequence[content.TermRow]
    digits: int
    title: str | None
    label: str | None
    notes: Sequence[str]
    _is_rounded: bool
    _stars: Stars
    _beneath: str
    _is_below: bool | None
    _head: Sequence[Sequence[str]]
    _extra: Sequence[Sequence[str]]
    _fixed: Sequence[Sequence[str]]
    _foot: Sequence[Sequence[str]]

    def _digits(self) -> int:
        return self.digits

    def _cells(self, found: Estimate | None, digits: int, stars: Stars) -> tuple[Cell, Cell]:
        """An estimate, and what goes with it."""
        if found is None or math.isnan(found.value):
            return Cell(), Cell()
        numbers = found.value, found.error, found.statistic, found.p_value, found.low, found.high
        value, *rest = (_number(one, digits, self._is_rounded) for one in numbers)
        texts = {
            "se": f"({rest[0]})",
            "tstat": f"({rest[1]})",
            "pvalue": f"({rest[2]})",
            "confint": f"[{rest[3]}; {rest[4]}]",
        }
        beneath = "" if found.kind == content.PARAMETER else texts[self._beneath]
        return Cell(value, content.stars_for(found.p_value, stars)), Cell(beneath)

    def _body(self, digits: int, stars: Stars, is_below: bool) -> list[list[Cell]]:
        rows = []
        for term in self.terms:
            pairs = [self._cells(found, digits, stars) for found in term.estimates]
            if is_below:
                rows += [[Cell(term.label), *(one for one, _ in pairs)], [Cell(), *(one for _, one in pairs)]]
            else:
                rows.append(
                    [Cell(term.label), *(replace(one, tail=f" {two}".rstrip()) for one, two in pairs)]
                )
        return rows

    def _grid(self, digits: int, signif_stars: bool) -> Grid:
        def rows(texts: Sequence[Sequence[str]]) -> list[Row]:
            return [Row(list(map(Cell, row))) for row in texts]

        stars, count = self._stars if signif_stars else (), len(self.models)
        body = list(map(Row, self._body(digits, stars, self._is_below is not False))) + rows(self._extra)
        heading = [Row([Cell("Fixed-effects", italic=True), *[Cell()] * count])] if self._fixed else []
        return Grid(
            ["left", *["center" if self._is_below is False else "decimal"] * count],  # type: ignore[list-item]
            rows([["", *(model.name for model in self.models)], *self._head]),
            [block for block in (body, heading + rows(self._fixed), rows(self._foot)) if block],
            self.title,
            self.label,
            content.with_legend(stars, self.notes),
            floating=bool(self.title or self.label),
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        stars = self._stars if signif_stars else ()
        body = self._body(digits, stars, bool(self._is_below))
        gap = [""] * bool(self._head)
        labels = [*_at(self._head, 0), *gap, *(row[0].text for row in body), *_at(self._extra, 0)]
        labels += ["Fixed-Effects:"] * bool(self._fixed) + _at(self._fixed, 0)
        foot = _at(self._foot, 0)
        labels += ["_" * max(map(len, labels + foot)), *foot]
        columns, names = [], []
        for at, model in enumerate(self.models, 1):
            cells = [str(row[at]) for row in body]
            cells = on_the_point(cells) if self._is_below and cells else cells
            cells = [*_at(self._head, at), *gap, *cells, *_at(self._extra, at)]
            width = max(3, *map(len, cells))
            cells += ["-" * width] * bool(self._fixed) + _at(self._fixed, at) + ["_" * width]
            columns.append(
                cells + [_abbreviated(text, max(width, _NARROWEST)) for text in _at(self._foot, at)]
            )
            is_long = "(" in model.name and len(model.name) > max(width, _NARROWEST)
            names.append(f"{model.name[: max(width, _NARROWEST) - 2]}.." if is_long else model.name)
        if self.title:
            yield self.title
        lines, step = Table(columns, labels, names).lines(), len(labels) + 1
        yield "\n\n".join("\n".join(lines[at : at + step]) for at in range(0, len(lines), step))
        if stars:
            yield (
                "---\nSignif. codes: 0 " + "".join(f"'{mark}' {limit:g} " for mark, limit in stars) + "' ' 1"
            )
        yield from self.notes


def _at(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [row[column] for row in rows]


def _abbreviated(text: str, width: int) -> str:
    return (
        f"{text[: min(width - 6, text.index('-'))]}.-rob." if text == _ROBUST and width < len(text) else text
    )


def _number(x: float, digits: int, is_rounded: bool = False) -> str:
    """To `digits` decimals below 1, and above it to as many significant digits, with at least one decimal."""
    size = abs(x)
    if not math.isfinite(x):
        return short_number(x)
    if is_rounded:
        return f"{x:,.{digits}f}"
    if size >= 1e9 or 0 < size < 10.0 ** -min(digits, 4):
        return scientific(x, 3)
    if size < 1:
        return f"{float(f'{x:.{digits}g}'):.{digits}f}"
    return f"{x:,.{max(1, digits - len(str(int(size))))}f}"


def _read_digits(given: int | str, argument: str) -> tuple[int, bool]:
    """The count, and whether it is of decimals."""
    if not isinstance(given, str):
        return whole_number(given, argument), False
    if not re.fullmatch(r"r\d|s[1-9]", given):
        raise InputError(f"""'{argument}' must be a number, or a text such as "r3" or "s3", not {given!r}.""")
    return int(given[1]), given[0] == "r"


@public
def etable(
    *models: Any,
    vcov: Any = None,
    cluster: Any = None,
    ssc: SmallSample | None = None,
    se: str | None = None,
    stage: int | Sequence[int] = 2,
    digits: int | str = 4,
    digits_stats: int | str = 5,
    fitstat: str | Sequence[str] | None = None,
    coefstat: str = "se",
    ci: float = 0.95,
    se_below: bool | None = None,
    keep: Patterns = None,
    drop: Patterns = None,
    order: Patterns = None,
    dict: Mapping[str, str] | None = None,
    signif_code: Mapping[str, float] | bool = True,
    headers: Sequence[str] | None = None,
    depvar: bool = True,
    extralines: Any = None,
    caption: str | None = None,
    title: str | None = None,
    label: str | None = None,
    notes: str | Sequence[str] | None = None,
    tex: bool = False,
    file: FileName | None = None,
    replace: bool = True,
) -> FixestTable:
    """A table of several regressions, with their fixed effects and kinds of standard errors.

    Parameters
    ----------
    *models
        Fits by `feols`, `fepois`, `feglm` or any other model with coefficients, or lists or dicts of them.
    vcov, cluster, ssc, se
        As in `feols`, for all the models. A list for `vcov` has an entry for each, or repeats a single one.
    stage
        The stages to show of models with instruments: 2, 1 or both.
    digits, digits_stats
        The digits of the estimates and of the fit statistics. "r3" rounds to three decimals.
    fitstat
        The statistics, as in "~ n + r2": "n", "r2", "ar2", "wr2", "war2", "cor2", "pr2", "apr2", "rmse",
        "ll", "aic", "bic", and the tests "ivf", "wh" and "sargan". A dot stands for the default ones.
    coefstat, ci
        What goes with each estimate: "se", "tstat", "pvalue" or "confint", at the level `ci`.
    se_below
        Whether that goes in a row of its own. By default it does, except in plain text.
    keep, drop, order
        As in `coeftable`, for the labels. A pattern that starts with "%" is for the coefficients' own names.
    dict
        Labels for variables, responses and fixed effects.
    signif_code
        Each mark with the p-value that it needs, or False for none.
    headers, depvar
        A heading for each model, and whether to show the responses.
    extralines
        Rows of your own, as a dict from labels to cells.
    caption, title, label, notes
        The title (under either name), the key for cross-references in LaTeX, and lines below the table.
    tex
        Whether the table prints as LaTeX, with stars at 0.1, 0.05 and 0.01.
    file
        A file to write, in the format of its suffix: .tex, .docx, .html, .md or .txt.
    replace
        Not needed: an older file is always replaced, and False is an error.

    Returns
    -------
    A table that prints as fixest's, and has every export.

    >>> from rlike import data, feols
    >>> within = feols("invest ~ value | firm", data("Grunfeld"))
    >>> print(etable(within, cluster="~ firm").format().splitlines()[3])
    value           0.1898*** (0.0375)
    """
    if file is not None and not replace:
        raise InputError("etable() cannot add to a file, so 'replace' must be True. Give each table its own.")
    labels, count = as_dict(dict, "dict"), _read_digits(digits, "digits")
    beneath = match_option(coefstat, "coefstat", ("se", "tstat", "confint", "pvalue"))
    level = confidence_level(ci, "ci") if beneath == "confint" else None
    named = _named(models, argument_texts(caller_frame(), "etable", models))
    if len(named) == 1 and isinstance(vcov, list | tuple):
        named *= len(vcov)
    choices = zip(named, content.for_each(vcov, len(named), "vcov"), strict=True)
    shown = [
        one
        for (name, fit), kind in choices
        for one in _columns(name, fit, kind, cluster, ssc, se, stage, level)
    ]
    fits, columns = [fit for fit, _ in shown], _with_distinct_names([column for _, column in shown])
    names = {
        found.name: renamed(found.name, labels).replace("`", "")
        for column in columns
        for found in column.estimates
    }
    terms = content.term_rows(columns, names)
    rows = chosen_rows([term.label for term in terms], keep, drop, order, [term.first.name for term in terms])
    head = (
        [["", *map(str, content.for_each(headers, len(columns), "headers"))]] if headers is not None else []
    )
    if depvar:
        head.append(
            [
                "Dependent Var.:",
                *(
                    labels.get(
                        one.response, one.response.replace(" ", "") if "(" in one.response else one.response
                    )
                    for one in columns
                ),
            ]
        )
    marks = (
        (_TEX_STARS if tex else _STARS)
        if signif_code is True
        else as_dict(None if signif_code is False else signif_code, "signif_code")
    )
    return FixestTable(
        columns,
        [terms[at] for at in rows],
        count[0],
        caption or title,
        checked_label(label),
        as_strings(notes),
        count[1],
        content.star_levels(marks, "signif_code"),
        beneath,
        se_below,
        head,
        [list(map(str, row)) for row in content.added_rows(extralines, len(columns), "extralines")],
        _fixed_rows(columns, labels),
        [*_kind_rows(columns, labels, beneath), *_statistic_rows(fits, columns, fitstat, digits_stats)],
        _prints_as="latex" if tex else "text",
    )._written(file, "file")


def _named(models: Sequence[Any], texts: Sequence[str] | None) -> list[tuple[str, Estimated]]:
    named: list[tuple[str, Estimated]] = []
    for at, given in enumerate(models):
        for key, fit in content.named_fits(given, "etable"):
            own = texts[at] if texts and given is fit else f"model {len(named) + 1}"
            named.append((key if isinstance(given, Mapping) else own, fit))
    if not named:
        raise InputError("etable() needs at least one fit.")
    return named


def _columns(
    name: str,
    fit: Estimated,
    vcov: Any,
    cluster: Any,
    ssc: SmallSample | None,
    se: str | None,
    stage: Any,
    level: float | None,
) -> Iterator[tuple[Estimated, ModelColumn]]:
    if not isinstance(fit, AbsorbedFit):
        if ssc is not None or se is not None:
            raise ArgumentError("'ssc' and 'se' are for fits by feols(), fepois() and feglm().")
        yield fit, content.model_column(name, fit, "etable", vcov=vcov, cluster=cluster, level=level)
        return
    for one in (stage if isinstance(stage, Sequence) else [stage]) if fit._roles.endogenous else [2]:
        found = fit.summary(vcov, cluster, ssc, one, se=se)
        for part in found.values() if isinstance(found, dict) else [found]:
            yield part, content.model_column(name, part, "etable", level=level)


def _with_distinct_names(columns: Sequence[ModelColumn]) -> list[ModelColumn]:
    seen, found = Counter[str](), []
    for column in columns:
        found.append(replace(column, name=column.name + f".{seen[column.name]}" * bool(seen[column.name])))
        seen[column.name] += 1
    return found


def _effect_label(name: str, labels: Mapping[str, str]) -> str:
    return labels.get(name) or "-".join(labels.get(part, part) for part in name.split("^"))


def _fixed_rows(columns: Sequence[ModelColumn], labels: Mapping[str, str]) -> list[list[str]]:
    return [
        [_effect_label(name, labels), *cells] for name, cells in content.fixed_effect_cells(columns).items()
    ]


def _kind_rows(
    columns: Sequence[ModelColumn], labels: Mapping[str, str], beneath: str
) -> Iterator[list[str]]:
    if len({column.parts.label for column in columns}) > 1:
        yield ["Family", *(column.parts.label for column in columns)]
    kinds = [column.standard_errors or "IID" for column in columns]
    is_clustered, name = [kind.startswith("by: ") for kind in kinds], "S.E." if beneath == "se" else "VCOV"
    cells = [
        "by: " + " & ".join(_effect_label(way, labels) for way in kind[4:].split(" & ")) if by else kind
        for kind, by in zip(kinds, is_clustered, strict=True)
    ]
    yield [f"{name}: Clustered" if all(is_clustered) else f"{name} type", *cells]


def _statistic_rows(
    fits: Sequence[Estimated],
    columns: Sequence[ModelColumn],
    fitstat: str | Sequence[str] | None,
    digits: int | str,
) -> Iterator[list[str]]:
    usual = ["n", "r2", "wr2" if any(column.parts.fixed_effects for column in columns) else "ar2"]
    usual = ["n", "cor2", "pr2", "bic"] if any(isinstance(fit, FixedEffectsGlm) for fit in fits) else usual
    asked = re.findall(r"[^~+\s]+", " ".join(as_strings("." if fitstat is None else fitstat)))
    count = _read_digits(digits, "digits_stats")
    for key in dict.fromkeys(key for given in asked for key in (usual if given == "." else [given.lower()])):
        if key not in _STATISTICS and key not in _TESTS:
            raise InputError(f"'fitstat' takes {listing([*_STATISTICS, *_TESTS], 20)}, not {key!r}.")
        found = [_statistics(fit, column, key) for fit, column in zip(fits, columns, strict=True)]
        for name in dict.fromkeys(
            name for own in found for name, value in own.items() if not math.isnan(value)
        ):
            values = [own.get(name, math.nan) for own in found]
            yield [
                name,
                *("--" if math.isnan(x) else f"{x:,}" if key == "n" else _number(x, *count) for x in values),
            ]


def _statistics(fit: Estimated, column: ModelColumn, key: str) -> Mapping[str, float]:
    if key in _TESTS:
        tests = fit.iv_tests if isinstance(fit, FixedEffectsFit) else {}
        return {name.strip(): test.stat for name, test in tests.items() if name.startswith(_TESTS[key])}
    label, own = _STATISTICS[key]
    if isinstance(fit, AbsorbedFit) and key == "ll":
        return {label: float(fit._likelihood())}
    if isinstance(fit, AbsorbedFit) and key.endswith("r2"):
        found = fit._pseudo_r_squares() if key in ("cor2", "pr2", "apr2") else fit._r_squares()
        return {label: found.get(key, math.nan)}
    return {label: column.statistics.get(own, math.nan)}
