"""The columns of a model matrix: their names, and how a block of them is made from variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.design.codings import Coding, Entries, coding_of
from rlike.errors import InputError, LimitError, listing, suggestion
from rlike.expressions.limits import MAX_CONTRAST_LEVELS
from rlike.expressions.values import (
    LOGICAL_LEVELS,
    Factor,
    Logical,
    Matrix,
    Numeric,
    Value,
    array_of,
)
from rlike.formulas.terms import Terms

INTERCEPT = "(Intercept)"
MAX_COLUMNS = 200_000
# Narrower terms are written out.
_MANY_DUMMIES = 200


class Part(NamedTuple):
    """One variable's columns in a term. Only a factor has a `coding`."""

    variable: int
    width: int = 1
    coding: Coding | None = None


@dataclass(frozen=True)
class Layout:
    """The predictors of a model: the columns of its matrix, the intercept aside.

    `parts` holds each term's variables, and `widths` its number of columns. `contrasts` is the
    coding of each factor that has one, by variable.
    """

    names: tuple[str, ...]
    intercept: bool
    parts: tuple[tuple[Part, ...], ...]
    widths: tuple[int, ...]
    contrasts: Mapping[int, object]

    @staticmethod
    @lru_cache(maxsize=16)
    def of_matrix(names: tuple[str, ...], intercept: bool) -> "Layout":
        """One term, whose columns are those of one matrix."""
        return Layout(names, intercept, ((Part(0, len(names)),),), (len(names),), {})

    @cached_property
    def coefficient_names(self) -> tuple[str, ...]:
        return (INTERCEPT, *self.names) if self.intercept else self.names

    @cached_property
    def term_of(self) -> Ints:
        """The term of each predictor, from 0."""
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def dummy_terms(self) -> dict[int, tuple[Entries | None, ...]]:
        """The wide terms that have at most one entry in each row, with the entries of their factors."""
        found = {}
        for term, width in enumerate(self.widths if len(self.names) >= _MANY_DUMMIES else ()):
            if width >= _MANY_DUMMIES:
                parts = self.parts[term]
                entries = tuple(part.coding.entries() if part.coding else None for part in parts)
                if all(one or part.width == 1 for part, one in zip(parts, entries, strict=True)):
                    found[term] = entries
        return found

    def fill(self, out: Floats, values: Sequence[Value | None], rows: slice | Ints) -> None:
        start = 0
        for parts, width in zip(self.parts, self.widths, strict=True):
            _write_term(out[:, start : start + width], parts, values, rows)
            start += width

    def stored_widths(self) -> Ints:
        """How many columns each column of `fill_compact` stands for."""
        widths = (
            [width] if term in self.dummy_terms else [1] * width for term, width in enumerate(self.widths)
        )
        return np.concatenate(list(widths), dtype=np.intp, casting="unsafe")

    def fill_compact(self, out: Floats, values: Sequence[Value | None], rows: slice | Ints) -> None:
        """As `fill`, but each of `dummy_terms` gets one column, for the entries that are not zero."""
        start = 0
        for term, (parts, width) in enumerate(zip(self.parts, self.widths, strict=True)):
            if term not in self.dummy_terms:
                _write_term(out[:, start : start + width], parts, values, rows)
                start += width
                continue
            out[:, start] = 1.0
            for part, entries in zip(parts, self.dummy_terms[term], strict=True):
                given = _rows_of(part, values, rows)
                out[:, start] *= entries.values.take(given) if entries else given.reshape(-1)
            start += 1

    def places(self, values: Sequence[Value | None], rows: slice | Ints) -> list[Ints]:
        """For each of `dummy_terms`, the column within the term of each row's entry."""
        found = []
        for term, of_parts in self.dummy_terms.items():
            columns, stride = np.zeros((), np.intp), 1
            for part, entries in zip(self.parts[term], of_parts, strict=True):
                if entries:
                    columns = columns + stride * entries.columns.take(_rows_of(part, values, rows))
                stride *= part.width
            found.append(columns)
        return found


def _rows_of(part: Part, values: Sequence[Value | None], rows: slice | Ints) -> NDArray[Any]:
    value = values[part.variable]
    assert value is not None
    return array_of(value)[rows]


def _write_term(
    out: Floats, parts: Sequence[Part], values: Sequence[Value | None], rows: slice | Ints
) -> None:
    done = parts[0].width
    _write(out if len(parts) == 1 else out[:, :done], parts[0], values, rows)
    for part in parts[1:]:
        columns = np.empty((len(out), part.width), order="F")
        _write(columns, part, values, rows)
        # The first variable varies fastest. Its own columns are overwritten last.
        for k in reversed(range(part.width)):
            np.multiply(out[:, :done], columns[:, k, None], out=out[:, k * done : (k + 1) * done])
        done *= part.width


def _write(out: Floats, part: Part, values: Sequence[Value | None], rows: slice | Ints) -> None:
    value = values[part.variable]
    assert value is not None
    entries = array_of(value)
    if part.coding is not None:
        part.coding.write(out, entries[rows])
        return
    target = out[:, 0] if entries.ndim == 1 else out
    if (
        isinstance(rows, slice)
        or entries.dtype != np.float64
        or not (entries.flags.f_contiguous and out.flags.f_contiguous)
    ):
        target[:] = entries[rows]
    else:
        # Column by column, and with no copy in between.
        entries.T.take(rows, axis=-1, out=target.T, mode="clip")


def lay_out(terms: Terms, values: Sequence[Value | None], contrasts: Mapping[str, object] | None) -> Layout:
    """R's columns for these terms, given the variables' types and levels."""
    if not contrasts and all(value is None or type(value) is Numeric for value in values):
        return _of_numbers(terms)
    labels = terms.variable_labels
    levels = _levels_by_variable(terms, values)
    contrasted = _contrasted(terms, levels)
    specs = _contrast_specs(terms, values, levels, contrasts)
    _check_width(terms, values, levels, contrasted)
    made: dict[tuple[int, bool], tuple[Part, list[str]]] = {}
    names: list[str] = []
    parts: list[tuple[Part, ...]] = []
    widths = []
    for members, flags in zip(terms.members, contrasted, strict=True):
        keys = list(zip(members, flags, strict=True))
        for variable, flag in keys:
            if (variable, flag) not in made:
                coding = None
                if variable in levels:
                    coding = coding_of(levels[variable], specs[variable], flag, labels[variable])
                made[variable, flag] = _part(variable, labels[variable], values[variable], coding)
        if len(keys) == 1:
            part, term_names = made[keys[0]]
            parts.append((part,))
        else:
            combinations = product(*(made[key][1] for key in reversed(keys)))
            term_names = [":".join(reversed(combination)) for combination in combinations]
            parts.append(tuple(made[key][0] for key in keys))
        names += term_names
        widths.append(len(term_names))
    return Layout(tuple(names), terms.intercept, tuple(parts), tuple(widths), specs)


@lru_cache(maxsize=128)
def _of_numbers(terms: Terms) -> Layout:
    """A column for each term. It owes nothing to the data, so a loop of fits can share it."""
    parts = tuple(tuple(map(Part, members)) for members in terms.members)
    return Layout(terms.term_labels, terms.intercept, parts, (1,) * len(parts), {})


def _part(variable: int, label: str, value: Value | None, coding: Coding | None) -> tuple[Part, list[str]]:
    if coding is not None:
        return Part(variable, len(coding.suffixes), coding), [label + suffix for suffix in coding.suffixes]
    if isinstance(value, Matrix) and (width := value.values.shape[1]) != 1:
        return Part(variable, width), [f"{label}{name}" for name in value.names or range(1, width + 1)]
    return Part(variable), [label]


def _levels_by_variable(terms: Terms, values: Sequence[Value | None]) -> dict[int, tuple[str, ...]]:
    levels: dict[int, tuple[str, ...]] = {}
    for variable, value in enumerate(values):
        if isinstance(value, Numeric | Matrix | None) or (variable == 0 and terms.has_response):
            continue
        if variable in terms.extras:
            continue
        label = terms.variable_labels[variable]
        found = levels[variable] = LOGICAL_LEVELS if isinstance(value, Logical) else value.levels
        if len(found) < 2:
            raise InputError(
                f"The factor '{label}' has only one level in the rows used ({listing(found)}), and contrasts "
                "need two or more. Remove it from the formula."
            )
        if len(found) > MAX_CONTRAST_LEVELS:
            raise LimitError(
                f"'{label}' has {len(found):,} levels, and the limit for a factor is "
                f"{MAX_CONTRAST_LEVELS:,}. If it identifies rows, remove it with '- {label}'."
            )
    return levels


def _contrasted(terms: Terms, levels: Mapping[int, object]) -> Sequence[tuple[bool, ...]]:
    """With no intercept, the first factor stands in for it with all its levels."""
    if terms.intercept:
        return terms.contrasted
    flags = list(terms.contrasted)
    for term, members in enumerate(terms.members):
        first = next((variable for variable in members if variable in levels), None)
        if first is not None:
            flags[term] = tuple(flag and at != first for at, flag in zip(members, flags[term], strict=True))
            break
    return flags


def _contrast_specs(
    terms: Terms,
    values: Sequence[Value | None],
    levels: Mapping[int, object],
    contrasts: Mapping[str, object] | None,
) -> dict[int, object]:
    specs: dict[int, object] = dict.fromkeys(levels, "contr.treatment")
    for variable in levels:
        value = values[variable]
        if isinstance(value, Factor) and (value.contrast is not None or value.ordered):
            specs[variable] = value.contrast or "contr.poly"
    if contrasts:
        factors = {terms.variable_labels[variable].strip("`"): variable for variable in levels}
        for name, spec in contrasts.items():
            if name.strip("`") not in factors:
                raise InputError(
                    f"'contrasts' names '{name}', which is not a factor of the model."
                    + suggestion(name, factors)
                )
            specs[factors[name.strip("`")]] = spec
    return specs


def _check_width(
    terms: Terms,
    values: Sequence[Value | None],
    levels: Mapping[int, tuple[str, ...]],
    contrasted: Sequence[tuple[bool, ...]],
) -> None:
    """Counts the columns of interactions before any is named."""
    total = 0
    for term, members in enumerate(terms.members):
        if len(members) == 1 and members[0] not in levels:
            continue
        total += math.prod(
            len(levels[at]) - flag if at in levels else _numeric_width(values[at])
            for at, flag in zip(members, contrasted[term], strict=True)
        )
        if total > MAX_COLUMNS:
            raise LimitError(
                f"With the term '{terms.term_labels[term]}' the model has over {total - 1:,} columns, "
                f"and the limit is {MAX_COLUMNS:,}."
            )


def _numeric_width(value: Value | None) -> int:
    return int(value.values.shape[1]) if isinstance(value, Matrix) else 1
