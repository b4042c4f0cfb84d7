"""multcomp's comparisons of a factor's levels, as linear functions of a fit's estimates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, is_text, numerals
from rlike.design.layout import Part
from rlike.design.model_data import AnyData
from rlike.design.variables import rows_of
from rlike.errors import ArgumentError, InputError, LimitError, listing, suggestion, warn
from rlike.expressions.values import LOGICAL_LEVELS, Factor, array_of
from rlike.fits.fit import Fit
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.inference.equations import read_hypotheses

MOST_COMPARISONS = 20_000
_KINDS = (
    *("Dunnett", "Tukey", "Sequen", "AVE", "Changepoint", "Williams", "Marcus", "McDermott"),
    *("UmbrellaWilliams", "GrandMean"),
)
# Each alternative, under the relation that its null hypothesis states.
RELATIONS = {"==": "two.sided", ">=": "less", "<=": "greater"}


@dataclass(frozen=True)
class Linear:
    """Hypotheses that `matrix` times some parameters is `rhs`. `alternative` is theirs, if they state one."""

    matrix: Floats
    labels: Sequence[str]
    rhs: Floats
    alternative: str | None = None


@dataclass(frozen=True)
class Comparisons:
    """What `mcp` returns: the comparisons that are asked for, by factor."""

    factors: Mapping[str, object]
    interaction_average: bool
    covariate_average: bool


@public
def mcp(
    factors: Mapping[str, object] | None = None,
    /,
    *,
    interaction_average: bool = False,
    covariate_average: bool = False,
    **named: object,
) -> Comparisons:
    """Names the comparisons of a factor's levels that `glht` is to make, as in `mcp(group="Tukey")`.

    Parameters
    ----------
    factors, named
        For each factor: "Tukey" for all pairs, "Dunnett" for each against the first, "Sequen", "AVE",
        "Changepoint", "Williams", "Marcus", "McDermott", "UmbrellaWilliams" or "GrandMean"; or equations in
        its levels, such as "b - a = 0"; or a matrix with a column for each level. A name that cannot be a
        keyword goes in the dict `factors`.
    interaction_average, covariate_average
        Whether to average over the factors, and over the covariates, that the factor interacts with.

    Returns
    -------
    The `linfct` of `glht`.

    Examples
    --------
    >>> from rlike import data, glht, lm
    >>> glht(lm("breaks ~ tension", data("warpbreaks")), mcp(tension="Dunnett")).coef().round(1).to_dict()
    {'M - L': -10.0, 'H - L': -14.7}
    """
    if not isinstance(factors, Mapping | None) or not (factors or named):
        raise ArgumentError('mcp() needs a factor by name, as in mcp(group="Tukey").')
    return Comparisons({**(factors or {}), **named}, interaction_average, covariate_average)


def read_linear(given: object, names: Sequence[str]) -> Linear:
    """From equations or inequalities in `names`, a matrix, or a dict of either under their labels."""
    labels: Sequence[str] | None = None
    if isinstance(given, Mapping) and not any(isinstance(one, int | float) for one in given.values()):
        labels, given = list(map(str, given)), list(given.values())
    elif isinstance(given, pd.DataFrame) and is_text(given.index):
        labels = list(given.index)
    items: Any = [given] if isinstance(given, str) else given
    if not (isinstance(items, list | tuple) and items and all(isinstance(one, str) for one in items)):
        matrix, rhs = read_hypotheses(given, None, names, "linfct")
        return Linear(matrix, labels or numerals(len(matrix)), rhs)
    sides = [_sides(text, names) for text in items]
    if len(relations := {relation for _, relation, _ in sides}) > 1:
        raise InputError(f"All the hypotheses must have the same relation, not {listing(sorted(relations))}.")
    matrix, rhs = read_hypotheses([f"{left} = {right}" for left, _, right in sides], None, names, "linfct")
    # A name on the right belongs in the label, since the printout shows only a number there.
    moved = map(np.any, read_hypotheses([right for _, _, right in sides], None, names, "linfct")[0])
    own = [f"{a} - ({b})" if is_moved else a for (a, _, b), is_moved in zip(sides, moved, strict=True)]
    relation = relations.pop()
    return Linear(
        matrix, labels or list(map(_tidied, own)), rhs, None if relation == "==" else RELATIONS[relation]
    )


def _sides(text: str, names: Sequence[str]) -> tuple[str, str, str]:
    """The left side, the relation and the right side. A name such as "age>=65" may hold a relation too."""
    masked = text
    for name in sorted((name for name in names if "=" in name), key=len, reverse=True):
        masked = masked.replace(name, "_" * len(name))
    for relation in (*RELATIONS, "="):
        if (at := masked.rfind(relation)) >= 0:
            left, right = text[:at], text[at + len(relation) :]
            return left.strip(), "==" if relation == "=" else relation, right.strip()
    return text.strip(), "==", "0"


def _tidied(text: str) -> str:
    """R's spacing, for a text that R can read."""
    try:
        return deparse(parse(text))
    except InputError:
        return text


def _named_contrasts(kind: str, levels: Sequence[str], sizes: Floats) -> Linear:
    """Each row sets one run of levels against another, with the levels of a run weighted by their sizes."""
    k = len(levels)
    if kind in ("Tukey", "Marcus", "UmbrellaWilliams") and k * (k - 1) // 2 > MOST_COMPARISONS:
        raise LimitError(f"{k:,} levels make over {MOST_COMPARISONS:,} comparisons, which is the limit.")
    every, after = range(k), range(1, k)
    runs: Any = {
        "Dunnett": (([j], [0]) for j in after),
        "Tukey": (([j], [i]) for i in every for j in range(i + 1, k)),
        "Sequen": (([j], [j - 1]) for j in after),
        "AVE": (([j], [i for i in every if i != j]) for j in every),
        "Changepoint": ((range(j, k), range(j)) for j in after),
        "Williams": ((range(j, k), [0]) for j in reversed(after)),
        "Marcus": ((range(j, k), range(i + 1)) for j in after for i in range(j)),
        "McDermott": (([j], range(j)) for j in after),
        "UmbrellaWilliams": (
            (range(j, peak + 1), [0]) for peak in reversed(after) for j in range(peak, 0, -1)
        ),
        "GrandMean": (([j], every) for j in every),
    }[kind]
    runs = list(runs)
    matrix, labels = np.zeros((len(runs), k)), list[str]()
    for row, (plus, minus) in zip(matrix, runs, strict=True):
        row[plus] += sizes[plus] / sizes[plus].sum()
        row[minus] -= sizes[minus] / sizes[minus].sum()
        pair = f"{levels[plus[0]]} - {levels[minus[0]]}"
        labels.append(pair if kind in _KINDS[:3] else f"C {len(labels) + 1}")
    return Linear(matrix, levels if kind == "GrandMean" else labels, np.zeros(len(matrix)))


@dataclass(frozen=True)
class LevelComparisons:
    """The comparisons of one factor: of its levels in `of_levels`, and of the estimates in `matrix`."""

    name: str
    levels: tuple[str, ...]
    kind: str
    of_levels: Linear
    matrix: Floats


def level_comparisons(fit: Fit, names: tuple[str, ...], asked: Comparisons, name: str) -> LevelComparisons:
    """`names` are those of the fit's estimates."""
    layout, labels = fit.model_data.predictors.layout, fit.terms.variable_labels
    factors = {
        labels[one[0].variable].strip("`"): one[0] for one in layout.parts if len(one) == 1 and one[0].coding
    }
    # A keyword cannot hold a dot.
    found = name if name in factors else next((one for one in factors if one.replace(".", "_") == name), None)
    if found is None:
        known = f"Its factors are {listing(list(factors))}." if factors else "It has none."
        raise InputError(
            f"'{name}' is not a factor with a main effect in the model. {known}{suggestion(name, factors)}"
        )
    own, given = factors[found], asked.factors[name]
    value = fit.formula_data.design.values[own.variable]
    levels = value.levels if isinstance(value, Factor) else LOGICAL_LEVELS
    if isinstance(given, str) and "=" not in given:
        kind = match_option(given, name, _KINDS)
        is_weighted = kind not in _KINDS[:3]
        sizes = _totals(fit, own.variable, len(levels)) if is_weighted else np.ones(len(levels))
        linear = _named_contrasts(kind, levels, sizes)
    else:
        kind, linear = "User-defined", read_linear(given, levels)
    if (
        own.width < len(levels)
        and (np.abs(linear.matrix.sum(axis=1)) > 1e-8 * np.abs(linear.matrix).sum(axis=1)).any()
    ):
        raise InputError(f"The weights of a comparison of the levels of '{found}' must sum to zero.")
    matrix, places = np.zeros((len(linear.matrix), len(names))), {one: at for at, one in enumerate(names)}
    for term, parts in enumerate(layout.parts):
        if all(part.variable != own.variable for part in parts):
            continue
        others = [part for part in parts if part.variable != own.variable]
        if not all(asked.interaction_average if part.coding else asked.covariate_average for part in others):
            warn(
                f"The model has the interaction '{fit.terms.term_labels[term]}', so these comparisons hold "
                "only where its columns are zero. To average over it use emmeans() or the options of mcp()."
            )
            continue
        blocks: list[Any] = [
            _coding(one, len(levels)) if one not in others else _average(fit, one) for one in parts[::-1]
        ]
        columns = [layout.names[at] for at in np.flatnonzero(layout.term_of == term)]
        if absent := [one for one in columns if one not in places]:
            raise InputError(
                f"The model has no estimate called {listing(absent)}. Give 'linfct' as equations."
            )
        matrix[:, [places[one] for one in columns]] = linear.matrix @ reduce(np.kron, blocks)
    return LevelComparisons(found, levels, kind, linear, matrix)


def _coding(part: Part, count: int) -> Floats:
    """A row for each level."""
    assert part.coding
    matrix = np.empty((count, part.width), order="F")
    part.coding.write(matrix, np.arange(count))
    return matrix


def _average(fit: Fit, part: Part) -> Floats:
    """One row: a factor's columns averaged over its levels, or a covariate's over the rows."""
    if part.coding is None:
        return _totals(fit, part.variable, 0)[None] / fit.model_data.n
    value = fit.formula_data.design.values[part.variable]
    return np.asarray(_coding(part, len(value.levels) if isinstance(value, Factor) else 2).mean(axis=0)[None])


def _totals(fit: Fit, variable: int, levels: int) -> Floats:
    """The number of rows at each of so many levels or, for none, the sums of a covariate's columns."""
    return fit.model_data.reduce(partial(_totals_in, variable, levels), np.add)


def _totals_in(variable: int, levels: int, rows: AnyData) -> Floats:
    value = rows.predictors.values[variable]
    assert value is not None
    entries = array_of(rows_of(value, rows.predictors.positions))
    return np.atleast_1d(np.bincount(entries, minlength=levels) if levels else entries.sum(axis=0)).astype(
        float
    )
