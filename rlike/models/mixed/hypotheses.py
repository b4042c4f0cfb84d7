"""The contrasts that test each term in lmerTest's tables, as rows over the estimable coefficients.

Satterthwaite's degrees of freedom depend on the rows, and not only on their span, so these are the rows of
SAS's hypotheses (Goodnight 1980; Kuznetsova, Brockhoff and Christensen 2017).
"""

import math
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.design.codings import Indicators
from rlike.design.frame import FormulaData
from rlike.design.layout import Layout, Part
from rlike.errors import InputError
from rlike.fits.fit import counted_rows
from rlike.inference.estimated import Estimated
from rlike.inference.type_three import both_codings
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import Triangle, triangle_of, triangularize

_SLACK = 1e-7


def term_contrasts(fit: Estimated, kind: str) -> list[Floats]:
    """`kind` is "I", "II" or "III"."""
    estimates, layout = fit._estimates(), fit.model_data.predictors.layout
    assign, numbers = estimates.terms[estimates.estimable], range(1, len(layout.parts) + 1)
    if kind == "III" and len(numbers) > 1:
        return _type_three(fit, layout, estimates.estimable)
    triangle = fit.formula_data.reduce(_unweighted_triangle, Triangle.merge)
    root = triangle.root(layout.intercept)
    if layout.intercept:
        root = np.vstack(
            [np.append(1, triangle.means) * triangle.weight**0.5, np.pad(root, ((0, 0), (1, 0)))]
        )
    root = root[:, estimates.estimable]
    if kind == "I" or len(numbers) < 2:
        rows = _sequential(root, np.arange(len(assign)))
        return [rows[assign == number] for number in numbers]
    found = []
    for number in numbers:
        own, above = assign == number, np.isin(assign, _containing(layout, number))
        rows = (
            _sequential(root, np.argsort(own + 2 * above, kind="stable")) if above.any() else np.eye(len(own))
        )
        found.append(rows[own])
    return found


def _unweighted_triangle(data: FormulaData) -> Triangle:
    return triangle_of(counted_rows(data).predictors.rows())


def _sequential(root: Floats, order: Ints) -> Floats:
    """Row i is what coefficient i would estimate if the columns after it in `order` were left out."""
    upper, rows = triangularize(root[:, order]), np.empty((len(order),) * 2)
    rows[np.ix_(order, order)] = upper / upper.diagonal()[:, None]
    return rows


def _containing(layout: Layout, number: int) -> list[int]:
    """The terms, from 1, with the same numeric variables as this one, and with its factors and more."""
    factors = [{part.variable for part in parts if part.coding} for parts in layout.parts]
    numeric = [{part.variable for part in parts if not part.coding} for parts in layout.parts]
    own = number - 1
    return [
        at + 1 for at in range(len(factors)) if numeric[at] == numeric[own] and factors[at] > factors[own]
    ]


def _type_three(fit: Estimated, layout: Layout, estimable: Ints) -> list[Floats]:
    """With a column for every level, a term's rows are made orthogonal to its containing terms'."""
    full, is_treatment = _with_every_level(layout)
    first, width = int(layout.intercept), len(full.names)
    triangle = fit.formula_data.reduce(partial(both_codings, full), Triangle.merge)
    triangle = triangle.select(
        [*(estimable[first:] - first), *range(len(layout.names), len(triangle.factor))]
    )
    solution = solve(triangle, layout.intercept, width, tol=0)
    if (np.sqrt(solution.rss) > _SLACK * triangle.norms.uncentred[-width:]).any():
        raise InputError("Type III tests need a full set of contrasts for each factor. Use type=2.")
    # The columns for every level, as combinations of the fit's; and those that treatment coding keeps.
    combinations = np.hstack([np.eye(len(estimable), first), solution.coefficients])
    candidates = np.flatnonzero(is_treatment)
    basic = candidates[
        solve(triangle.select([*(len(estimable) - first + candidates), 0]), layout.intercept).kept
    ]
    basic, assign = (
        np.append(np.zeros(first, int), basic + first),
        np.append(np.zeros(first, int), full.term_of + 1),
    )
    to_treatment = np.linalg.inv(combinations[:, basic])
    general, found = to_treatment @ combinations, []
    for number in range(1, len(layout.parts) + 1):
        own = assign[basic] == number
        others = _containing(layout, number)
        if others and not first:
            # Without an intercept, the first factor's columns also take up the others' first levels.
            others += list(assign[(np.abs(general[own]) > _SLACK).any(axis=0) & (assign != number)])
        above = np.isin(assign[basic], others)
        shares = np.linalg.lstsq(general[above].T, general[own].T)[0]
        found.append(to_treatment[own] - shares.T @ to_treatment[above])
    return found


def _with_every_level(layout: Layout) -> tuple[Layout, Bools]:
    """A layout with no contrasts, and which of its columns treatment contrasts would keep."""

    def widened(part: Part) -> Part:
        count = part.coding.level_count if part.coding else 0
        return Part(part.variable, count, Indicators(("",) * count, count)) if count else part

    parts = tuple(tuple(map(widened, term)) for term in layout.parts)
    widths = tuple(math.prod(part.width for part in term) for term in parts)
    kept = [
        reduce(
            np.kron,
            [np.arange(new.width) >= (new.width > old.width) for old, new in zip(*pair, strict=True)][::-1],
        )
        for pair in zip(layout.parts, parts, strict=True)
    ]
    return replace(layout, names=("",) * sum(widths), parts=parts, widths=widths), np.concatenate(kept)
