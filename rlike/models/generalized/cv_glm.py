"""boot's cv.glm: Davison and Hinkley (1997), algorithm 6.5."""

import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from rlike.arguments import public
from rlike.arrays import Floats, Ints, is_labelled
from rlike.calls.recording import Call, record_call
from rlike.design.frame import FormulaData
from rlike.design.relearning import learns_from_rows
from rlike.design.reordering import require_fit_order
from rlike.design.sources import as_source, run_once
from rlike.errors import ArgumentError, InputError
from rlike.formulas.nodes import Apply
from rlike.models.generalized.fit import GeneralizedFit
from rlike.models.generalized.responses import observed
from rlike.regression.deletion import deletion
from rlike.reports.base import Report, Section
from rlike.resampling.assignment import padded_folds
from rlike.resampling.folds import Folds, Sample
from rlike.resampling.tuning import MOST_LEVERAGE
from rlike.rtext import numeric_vector
from rlike.supplied import call_supplied

Cost: TypeAlias = Callable[[Floats, Floats], float]


@dataclass(frozen=True, eq=False)
class CrossValidatedGlm(Report):
    """The result of cv_glm. `delta` is the cross-validated cost, then that cost adjusted for bias."""

    call: Call
    K: int
    delta: Floats

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "\n".join(["$call", *self.call.lines(), "", "$K"])
        yield numeric_vector([self.K], None, digits)
        yield "\n$delta"
        yield numeric_vector(self.delta, None, digits)
        yield ""


@public
def cv_glm(
    data: object, glmfit: GeneralizedFit, cost: Cost | None = None, K: int | None = None
) -> CrossValidatedGlm:
    """The prediction error of a glm over `K` random folds, or with each row left out in turn.

    Parameters
    ----------
    data
        The data of the fit.
    glmfit
        A fit by `glm`.
    cost
        A function of arrays of responses and fitted means that returns a number; by default the mean
        squared error.
    K
        The number of folds; by default the number of rows.

    Returns
    -------
    A result whose `delta` holds the estimate of the error, and that estimate adjusted for bias.

    >>> from rlike import cv_glm, data, glm
    >>> cars = data("cars")
    >>> cv_glm(cars, glm("dist ~ speed", data=cars)).delta.round(2).tolist()
    [246.41, 246.21]
    """
    call = record_call(cv_glm, locals())
    if not isinstance(glmfit, GeneralizedFit):
        raise ArgumentError(
            f"cv_glm() takes the data and then a fit by glm(), not a {type(glmfit).__name__}. "
            "For other fits use cross_validate()."
        )
    if cost is not None and not callable(cost):
        raise ArgumentError(f"'cost' must be a function of y and yhat, not {cost!r}. Give the folds as K=.")
    rows = glmfit.model_data
    _check_data(data, glmfit)
    folds = Folds(rows, padded_folds(rows.n, rows.n if K is None else K), relearn=_span_depends_on_rows(rows))
    by_formula = (
        cost is None and folds.count == rows.n and glmfit.family.is_least_squares and not folds.relearns
    )
    delta = _by_leverage(glmfit) if by_formula else None
    return CrossValidatedGlm(call, folds.count, _by_refits(glmfit, folds, cost) if delta is None else delta)


def _check_data(data: object, fit: GeneralizedFit) -> None:
    """Refuses `data` that is not the fit's. Nothing is read from it, since the fit holds its rows."""
    source, predictors = as_source(run_once(data)), fit.model_data.predictors
    index, sizes = source.index, {len(rows): rows for rows in (predictors.labels, predictors.index)}
    rows = sizes.get(len(index))
    if rows is None or (is_labelled(rows) and is_labelled(index) and not index.equals(rows)):
        raise InputError(
            f"'data' must be the data of the fit, but its {len(index):,} rows are not the fit's "
            f"{len(predictors.labels):,} in the same order."
        )
    require_fit_order(fit.model_data, source)


def _span_depends_on_rows(data: FormulaData) -> bool:
    """poly() and scale() learn only a basis, which changes no prediction if the lower terms are there too."""
    terms = data.design.terms
    present = set(map(frozenset, [*terms.members, *[()] * terms.intercept]))
    harmless = {
        node
        for at, node in enumerate(terms.variables)
        if isinstance(node, Apply)
        and node.function in ("poly", "scale")
        and all(term - {at} in present for term in present)
    }
    memory = {node: learned for node, learned in data.design.memory.items() if node not in harmless}
    return learns_from_rows(replace(data, design=replace(data.design, memory=memory)))


def _by_refits(fit: GeneralizedFit, folds: Folds, cost: Cost | None) -> Floats:
    y, refit = observed(fit.family, fit.model_data).y, fit.tuning().refit
    assert refit is not None

    def scored(means: Floats, rows: Ints | slice = slice(None)) -> float:
        if cost is None:
            return float(np.mean((y[rows] - means[rows]) ** 2))
        value = call_supplied(cost, "cost", "y and yhat", y[rows].copy(), means[rows].copy())
        if not isinstance(value, numbers.Real | np.bool_):
            raise InputError(f"'cost' must return one number, such as a mean, not a {type(value).__name__}.")
        return float(value)

    def predicted(fold: int, train: Sample, test: Sample) -> tuple[Ints, Floats]:
        """The held-out rows, and the means of all rows."""
        coefficients, eta = refit(train, np.zeros(1)), np.empty(len(y))
        for side in (train, test):
            eta[side.rows] = side.predict(coefficients)[:, 0]
        return test.rows, fit.inverse_link(eta)

    held_out = overall = 0.0
    for rows, means in folds.map(predicted):
        share = len(rows) / len(y)
        held_out += share * scored(means, rows)
        overall += share * scored(means)
    return np.array([held_out, held_out + scored(fit.inverse_link(fit.linear_predictor)) - overall])


def _by_leverage(fit: GeneralizedFit) -> Floats | None:
    """Leaving out row i moves the fit at row j by -z_j'z_i w_i e_i / (1 - h_i), where Z'WZ = I."""
    one_minus_hat, residuals = deletion(fit, "cv_glm").one_minus_hat, fit.residual_values("response")
    if not one_minus_hat.min() > 1 - MOST_LEVERAGE:
        return None
    solution, n = fit.solution, len(one_minus_hat)
    pulls = fit.working_weights * residuals / one_minus_hat
    gram, pulled_gram = np.zeros((2, fit.rank + 1, fit.rank + 1))
    for span, x, _ in fit.model_data.predictors.rows().blocks():
        z = np.column_stack([solution.orthonormal(x), residuals[span]])
        gram += z.T @ z
        z *= pulls[span, None]
        z[:, -1] = 1
        pulled_gram += z.T @ z
    held_out = float(np.mean((residuals / one_minus_hat) ** 2))
    # The sum over i and j of (e_j + z_j'z_i pull_i)^2 is that of the two matrices' products.
    return np.array([held_out, held_out + gram[-1, -1] / n - np.sum(gram * pulled_gram) / n**2])
