"""The content of a regression table, read from the protocol. `modelsummary` and `stargazer` lay it out.

A layout calls `named_fits`, then `model_columns`, and then `term_rows` and `descriptive_rows`.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, as_strings, flag, number
from rlike.arrays import is_text
from rlike.design.sources import as_source
from rlike.errors import ArgumentError, InputError, listing, suggestion
from rlike.fits.estimates import Estimates
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.formulas.terms import Formula
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import covariance_label, estimates_under, names_clusters, term_key
from rlike.inference.wald import require_fit, wald_intervals, wald_tests

Patterns: TypeAlias = str | Sequence[str] | None
Stars: TypeAlias = Sequence[tuple[str, float]]
"""Each mark, with the p-value that it needs to be under."""

EFFECT, ANCILLARY, PARAMETER = range(3)


class Estimate(NamedTuple):
    """One parameter as a table shows it. `term` is its `name` without the `equation`."""

    name: str
    term: str
    equation: str
    kind: int
    value: float
    """NaN if it is aliased."""
    error: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class ModelColumn:
    """Everything that a table may show of one model. It holds no rows of data."""

    name: str
    response: str
    parts: TableParts
    estimates: Sequence[Estimate]
    statistics: Mapping[str, float]
    standard_errors: str
    """Their kind, or "" for those of a model that has no choice."""
    is_exponentiated: bool


@dataclass(frozen=True)
class TermRow:
    """A term's estimate in each model, or None where the model lacks it."""

    label: str
    estimates: Sequence[Estimate | None]

    @property
    def first(self) -> Estimate:
        return next(estimate for estimate in self.estimates if estimate)

    @property
    def plain_label(self) -> str:
        """For print: without the backticks that a formula needs around a name."""
        is_term = any(found.term == self.label for found in self.estimates if found)
        return self.label.replace("`", "") if is_term else self.label

    def matches(self, test: Callable[[str], object]) -> bool:
        return any(test(found.name) or test(found.term) for found in self.estimates if found)


def named_fits(models: object, verb: str) -> list[tuple[str, Estimated]]:
    """One fit, a list or a dict of them, each with its key or with "(1)", "(2)" and so on."""
    if isinstance(models, Mapping):
        named = [(str(name), fit) for name, fit in models.items()]
    else:
        fits = models if isinstance(models, list | tuple) else [models]
        named = [(f"({place})", fit) for place, fit in enumerate(fits, 1)]
    if not named:
        raise InputError("'models' is empty. Pass a list or a dict of fits.")
    for _, fit in named:
        require_fit(fit, verb)
    return named


def for_each(value: object, count: int, argument: str) -> list[Any]:
    """An argument that is one value for all the models, or a list of one for each."""
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise InputError(
            f"A list for '{argument}' needs one item for each of the {count} models, not {len(value)}."
        )
    return list(value)


def model_columns(
    named: Sequence[tuple[str, Estimated]],
    verb: str,
    levels: Sequence[float | None],
    wald: bool,
    **options: object,
) -> list[ModelColumn]:
    """Each of the `options` of `model_column` is one value for all the models, or a list of one for each."""
    each = {argument: for_each(value, len(named), argument) for argument, value in options.items()}
    return [
        model_column(name, fit, verb, level=level, wald=wald, **{key: one[at] for key, one in each.items()})
        for at, ((name, fit), level) in enumerate(zip(named, levels, strict=True))
    ]


def model_column(
    name: str,
    fit: Estimated,
    verb: str,
    *,
    vcov: Any = None,
    cluster: Any = None,
    se: Any = None,
    level: float | None = None,
    wald: bool = False,
    exponentiate: bool = False,
) -> ModelColumn:
    """Intervals are found only if there is a `level`. With `wald` they are never the model's own."""
    exponentiate = flag(exponentiate, "exponentiate")
    if se is not None and (vcov is not None or cluster is not None):
        raise ArgumentError("Give a model 'se' or else 'vcov' or 'cluster', not both.")
    estimates = (
        estimates_under(fit, vcov, verb, cluster) if se is None else _with_errors(fit._estimates(), se)
    )
    parts, is_own = fit._table_parts(), estimates.supplied is None
    estimates = parts.estimates if is_own and parts.estimates else estimates
    with np.errstate(all="ignore"):
        ends = np.full((len(estimates.names), 2), np.nan)
        if level is not None:
            from_fit = is_own and parts.own_intervals and not wald
            ends = (
                fit.confint(level=level) if from_fit else wald_intervals(estimates, None, level)
            ).to_numpy()
        numbers = np.hstack([wald_tests(estimates), ends])
        kinds = np.array([ANCILLARY if term in parts.ancillary else EFFECT for term in estimates.names])
        if exponentiate:
            ratios = np.ix_(kinds == EFFECT, [0, 4, 5])
            numbers[ratios] = np.exp(numbers[ratios])
            # The delta method gives the standard error of exp(b).
            numbers[kinds == EFFECT, 1] *= numbers[kinds == EFFECT, 0]
        statistics = {key: value for key, value in fit._fit_statistics().items() if not math.isnan(value)}
    if not is_own and se is None:
        # This F assumes the covariance that `vcov` replaces.
        statistics.pop("F", None)
    places = parts.equations or [("", term) for term in estimates.names]
    rows = [
        Estimate(whole, term, equation, kind, *row)
        for whole, (equation, term), kind, row in zip(
            estimates.names, places, kinds.tolist(), numbers.tolist(), strict=True
        )
        if whole not in parts.hidden
    ]
    rows += [Estimate(term, term, "", PARAMETER, float(value)) for term, value in parts.parameters.items()]
    kind = "" if se is not None else _kind_of_errors(vcov, cluster) or parts.standard_errors
    return ModelColumn(name, _response(fit, parts), parts, rows, statistics, kind, exponentiate)


def _response(fit: Estimated, parts: TableParts) -> str:
    if parts.response is not None:
        return parts.response
    left = None if "formula" in fit._lacking else fit.formula().response
    return fit.model_data.response_name if left is None else deparse(left).replace("`", "")


def _with_errors(estimates: Estimates, se: object) -> Estimates:
    """Standard errors are paired with the coefficients by name if they have names, and else by position."""
    names = estimates.estimable_names
    se = pd.Series(se) if isinstance(se, Mapping) else se
    if isinstance(se, pd.Series) and is_text(se.index) and tuple(se.index) != names:
        found = {term_key(label): error for label, error in se.items()}  # type: ignore[arg-type]
        if absent := [name for name in names if term_key(name) not in found]:
            raise InputError(f"'se' has no standard error for {listing(absent)}.")
        se = [found[term_key(name)] for name in names]
    errors = np.atleast_1d(as_numbers(se, "se"))
    if errors.shape == estimates.values.shape:
        errors = errors[estimates.estimable]
    if errors.shape != (len(names),) or (errors < 0).any():
        raise InputError(
            f"'se' must have {len(names)} standard errors for this model, none negative: one each for "
            f"{listing(names)}. For a covariance matrix use 'vcov'."
        )
    return estimates.under(np.diag(errors**2))


def _kind_of_errors(vcov: object, cluster: object) -> str:
    cluster = vcov if names_clusters(vcov) else cluster
    if cluster is not None:
        by = str(cluster) if isinstance(cluster, str | Formula) else getattr(cluster, "name", None)
        return (
            f"by: {' & '.join(map(str.strip, by.strip(' ~').split('+')))}"
            if isinstance(by, str)
            else "Clustered"
        )
    if vcov is None or isinstance(vcov, str):
        return covariance_label(vcov) if vcov else ""
    # Of the user's functions only rlike's own have a name that means something to a reader.
    return (
        cast(Any, vcov).__name__
        if str(getattr(vcov, "__module__", "")).startswith("rlike.") and hasattr(vcov, "__name__")
        else "Custom"
    )


def term_rows(
    columns: Sequence[ModelColumn], labels: Mapping[str, str] | None = None, interleave: bool = False
) -> list[TermRow]:
    """A row for each term. a:b and b:a share one, and so do terms that `labels` gives the same label.

    Rows are in order of first appearance. With `interleave` a new term goes before the term that follows it
    in its own model. See `in_blocks` for what overrides both.
    """
    renamed = {term_key(name): label for name, label in (labels or {}).items()}
    spellings: dict[tuple[str, ...], str] = {}
    rows: dict[tuple[object, ...], list[Estimate | None]] = {}
    order: list[tuple[Any, ...]] = []
    for at, column in enumerate(columns):
        seen: Counter[tuple[object, ...]] = Counter()
        keys = []
        for found in column.estimates:
            key = term_key(found.term)
            label = renamed.get(term_key(found.name), renamed.get(key, spellings.setdefault(key, found.term)))
            # Two coefficients of one model that share a label keep a row each.
            place = label, found.equation, found.kind
            keys.append((*place, seen[place]))
            seen[place] += 1
            rows.setdefault(keys[-1], [None] * len(columns))[at] = found
        order = _interleaved(order, keys) if interleave else list(rows)
    return in_blocks(TermRow(key[0], rows[key]) for key in order)


def _interleaved(order: Sequence[Any], keys: Sequence[Any]) -> list[Any]:
    places = {key: at for at, key in enumerate(order)}
    before: dict[object, list[Any]] = {}
    waiting: list[Any] = []
    late, reached = [], -1
    for key in keys:
        if key not in places:
            waiting.append(key)
            continue
        if places[key] > reached:
            before[key] = waiting
        else:
            late += waiting
        waiting, reached = [], places[key]
    return [key for old in order for key in (*before.get(old, ()), old)] + late + waiting


def in_blocks(rows: Iterable[TermRow]) -> list[TermRow]:
    """Keeps the order, but an equation's rows stand together, and what is not an effect comes last."""
    rows = list(rows)
    equations = list(dict.fromkeys(["", *(row.first.equation for row in rows)]))
    return sorted(rows, key=lambda row: (row.first.kind, equations.index(row.first.equation)))


def headed(rows: Sequence[TermRow]) -> list[tuple[str | None, TermRow]]:
    """Each row, with the heading that goes above it if it opens an equation. A blank one closes the last."""
    equations = ["", *(row.first.equation for row in rows)]
    return [
        (None if row.first.equation == last else row.first.equation, row)
        for last, row in zip(equations, rows, strict=False)
    ]


def descriptive_rows(columns: Sequence[ModelColumn], errors_label: str) -> list[list[str]]:
    """The kind of standard errors, where any model has one, and Yes or No for each fixed effect."""
    rows = []
    if any(column.standard_errors for column in columns):
        rows.append([errors_label, *(column.standard_errors or "IID" for column in columns)])
    return rows + [[f"FE: {effect}", *cells] for effect, cells in fixed_effect_cells(columns).items()]


def fixed_effect_cells(columns: Sequence[ModelColumn]) -> dict[str, list[str]]:
    """For each fixed effect, whether each model has it."""
    each = [column.parts.fixed_effects for column in columns]
    return {effect: ["Yes" if effect in own else "No" for own in each] for effect in chain(*each)}


def scale_notes(columns: Sequence[ModelColumn], rows: Sequence[TermRow]) -> list[str]:
    """Says which rows `exponentiate` has left alone, since they stand among ratios."""
    plain = [
        row.label
        for row in rows
        if row.first.kind == ANCILLARY
        and any(
            found and column.is_exponentiated for found, column in zip(row.estimates, columns, strict=True)
        )
    ]
    return [f"Not exponentiated: {', '.join(plain)}."] if plain else []


def star_levels(marks: Mapping[str, Any], argument: str) -> list[tuple[str, float]]:
    """The user's marks, checked, with the strictest first."""
    levels = [(str(mark), number(limit, argument, 0, 1)) for mark, limit in marks.items()]
    return sorted(levels, key=lambda level: level[1])


def with_legend(stars: Stars, notes: Sequence[str]) -> Sequence[str]:
    return [", ".join(f"{mark} p < {limit:g}" for mark, limit in stars), *notes] if stars else notes


def stars_for(p_value: float, stars: Stars) -> str:
    return min(((limit, mark) for mark, limit in stars if p_value < limit), default=(0, ""))[1]


def matcher(patterns: Patterns, argument: str) -> Callable[[str], bool]:
    """Whether any of the regular expressions is found in a name."""
    listed = [] if patterns is None else patterns if pd.api.types.is_list_like(patterns) else [patterns]
    try:
        compiled = [re.compile(pattern) for pattern in listed]
    except (re.error, TypeError) as error:
        raise InputError(f"'{argument}' must be a regular expression, not {patterns!r}: {error}.") from None
    return lambda name: any(pattern.search(name) for pattern in compiled)


def renaming(
    names: Mapping[str, str] | Iterable[str], columns: Sequence[ModelColumn], argument: str
) -> dict[str, str]:
    """Labels by coefficient or term. A name that no model has is an error."""
    known = {
        name: None for column in columns for found in column.estimates for name in (found.name, found.term)
    }
    keys, listed = set(map(term_key, known)), as_strings(names)
    for name in listed:
        if term_key(name) not in keys:
            raise InputError(
                f"No model has the coefficient '{name}' of '{argument}'.{suggestion(name, known)}"
            )
    return dict(zip(listed, map(str, names.values()) if isinstance(names, Mapping) else listed, strict=True))


def added_rows(rows: Any, count: int, argument: str) -> list[list[object]]:
    """The user's rows, each a label and a cell for each model. Missing cells are blank.

    They come as one list, a list of lists, a data frame, or a dict from labels to cells.
    """
    if rows is None:
        return []
    if isinstance(rows, Mapping):
        rows = [
            [label, *(cells if pd.api.types.is_list_like(cells) else [cells] * count)]
            for label, cells in rows.items()
        ]
    elif not isinstance(rows, list | tuple):
        frame = as_source(rows, argument).to_pandas()
        has_labels = is_text(frame.index) and frame.shape[1] == count
        rows = list(frame.itertuples(index=has_labels, name=None))
    elif rows and not any(map(pd.api.types.is_list_like, rows)):
        rows = [rows]
    listed = [list(row) if pd.api.types.is_list_like(row) else [row] for row in rows]
    for row in listed:
        if len(row) > count + 1:
            raise InputError(
                f"A row of '{argument}' takes a label and a cell for each of the {count} models, "
                f"but '{row[0]}' has {len(row) - 1} cells."
            )
    return [
        ["" if pd.isna(cell) is True else cell for cell in row] + [""] * (count + 1 - len(row))
        for row in listed
    ]
