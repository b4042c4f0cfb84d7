"""Sum-to-zero coding, under which a type III test is of an effect averaged over the levels of the others."""

import math
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from rlike.arrays import Floats, numerals
from rlike.design.frame import FormulaData
from rlike.design.layout import Layout
from rlike.errors import InputError, listing
from rlike.expressions.values import Contrast
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import Triangle
from rlike.regression.fit import Regression

# Contrasts that were typed to seven digits still sum to zero.
_SUM_SLACK = 1e-6
# Two fits of one model have deviances this close, given where a glm stops iterating.
_SAME_DEVIANCE = 1e-6


def centred_contrasts(fit: Regression, tests_intercept: bool) -> dict[str, Contrast]:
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


def recoded(fit: Regression, contrasts: dict[str, Contrast]) -> Regression:
    """The same model, fitted with these contrasts."""
    specification = fit.model_data.design.specification
    specification = replace(specification, contrasts={**(specification.contrasts or {}), **contrasts})
    # A glm's starting values were for the old columns.
    other = cast(Regression, fit.refit(fit.call, specification, {"start": None} if fit.generalized else {}))
    if other.rank != fit.rank or not math.isclose(
        other.total_deviance,
        fit.total_deviance,
        rel_tol=_SAME_DEVIANCE,
        abs_tol=_SAME_DEVIANCE * fit.generalized,
    ):
        raise InputError(
            f"Type III tests need sum-to-zero contrasts for {listing(list(contrasts))}, but with them the "
            "fit is not the same. Add the lower-order terms of each interaction, or fit with contr.sum in "
            "'contrasts'."
        )
    return other


def recoded_covariance(covariance: Floats, fit: Regression, other: Regression) -> Floats:
    """A covariance of the estimable coefficients of `fit`, as one of those of its recoding `other`."""
    triangle = other.model_data.reduce(
        partial(_both_codings, fit.model_data.predictors.layout), Triangle.merge
    )
    intercept = other.solution.intercept
    # Each old column is a combination of the new ones, and the coefficients change by the same matrix.
    change = solve(triangle, intercept, len(fit.model_data.names), other.tol).coefficients
    if intercept:
        change = np.hstack([np.eye(len(change), 1), change])
    change = change[np.ix_(other.solution.estimable, fit.solution.estimable)]
    return np.asarray(change @ covariance @ change.T)


def _both_codings(old: Layout, data: FormulaData) -> Triangle:
    """The triangle of the model matrix, followed by that under the `old` layout."""
    left, right = data.predictors.rows(), replace(data.predictors, layout=old).rows()

    def fill(out: Floats, span: slice) -> Floats | None:
        left.fill(out[:, : left.width], span)
        right.fill(out[:, left.width :], span)
        return None if data.weights is None else data.weights[span]

    return data.triangle_of(Rows(left.count, left.width + right.width, fill, "F"))
