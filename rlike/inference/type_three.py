"""Sum-to-zero coding, under which a type III test is of an effect averaged over the levels of the others."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats, numerals
from rlike.design.frame import FormulaData
from rlike.design.layout import Layout
from rlike.errors import InputError, listing
from rlike.expressions.values import Contrast
from rlike.fits.estimates import Estimates
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import Triangle

# Contrasts that were typed to seven digits still sum to zero.
_SUM_SLACK = 1e-6
# What is left of a column that the others span.
_SPAN_SLACK = 1e-7

if TYPE_CHECKING:
    from rlike.inference.estimated import Estimated


def centred_contrasts(fit: "Estimated", tests_intercept: bool) -> dict[str, Contrast]:
    """Sum-to-zero contrasts for each factor in an interaction whose own contrasts would change a test."""
    layout = fit.model_data.predictors.layout
    interacting = {part.variable for parts in layout.parts if len(parts) > 1 for part in parts}
    found = {}
    for parts in layout.parts:
        # The coding of a main effect decides only what the intercept means.
        if len(parts) == 1 and layout.intercept and not tests_intercept:
            continue
        for variable, width, coding in parts:
            if coding is None or variable not in interacting:
                continue
            matrix = coding.matrix()
            means = matrix.mean(axis=0)
            if width < len(matrix) and (np.abs(means) > _SUM_SLACK * np.abs(matrix).max(axis=0)).any():
                found[fit.terms.variable_labels[variable].strip("`")] = Contrast(
                    matrix - means, numerals(width)
                )
    return found


def has_margins(layout: Layout) -> bool:
    """Whether each term with a factor is in the model without that factor too, down to the intercept."""
    terms = [frozenset(part.variable for part in parts) for parts in layout.parts]
    present = {frozenset[int](), *terms}
    return all(
        layout.intercept and term - {part.variable} in present
        for term, parts in zip(terms, layout.parts, strict=True)
        for part in parts
        if part.coding
    )


def recoded(
    fit: "Estimated", estimates: Estimates, contrasts: dict[str, Contrast]
) -> tuple["Estimated", Estimates]:
    """The same model fitted with these contrasts, and its estimates under any supplied covariance."""
    specification = fit.formula_data.design.specification
    contrasts_now = {**(specification.contrasts or {}), **contrasts}
    other = fit.refit(replace(specification, contrasts=contrasts_now), shows_formula=False)
    data, new = other.formula_data, other._estimates()
    layout = fit.model_data.predictors.layout
    # Centring a factor's columns moves them only by multiples of its margin's.
    if estimates.supplied is None and new.rank == estimates.rank and has_margins(layout):
        return other, new
    triangle = data.reduce(partial(both_codings, layout), Triangle.merge)
    # Each old column is a combination of the new ones, and the coefficients change by the same matrix.
    width = len(fit.model_data.names)
    solution = solve(triangle, data.intercept, width)
    is_spanned = np.sqrt(solution.rss) <= _SPAN_SLACK * triangle.norms.uncentred[-width:]
    if new.rank != estimates.rank or not is_spanned.all():
        raise InputError(
            f"Type III tests need sum-to-zero contrasts for {listing(list(contrasts))}, but with them the "
            "fit is not the same. Add the lower-order terms of each interaction, or fit with contr.sum in "
            "'contrasts'."
        )
    if estimates.supplied is None:
        return other, new
    if new.names != other.coefficient_names:
        raise InputError("For type III tests under 'vcov', fit this model with contr.sum in 'contrasts'.")
    change = solution.coefficients
    if data.intercept:
        change = np.hstack([np.eye(len(change), 1), change])
    change = change[np.ix_(new.estimable, estimates.estimable)]
    return other, new.under(change @ estimates.supplied @ change.T)


def both_codings(old: Layout, data: FormulaData) -> Triangle:
    """The triangle of the model matrix, followed by that under the `old` layout."""
    left, right = data.predictors.rows(), replace(data.predictors, layout=old).rows()

    def fill(out: Floats, span: slice) -> Floats | None:
        left.fill(out[:, : left.width], span)
        right.fill(out[:, left.width :], span)
        return None if data.weights is None else data.weights[span]

    return data.triangle_of(Rows(left.count, left.width + right.width, fill, "F"))
