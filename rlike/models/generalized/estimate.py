"""Fits a glm from start to end: the checks, the null model, the iterations and their warnings."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.errors import InputError, listing, warn
from rlike.expressions.values import Factor
from rlike.fits.likelihood import log_weights
from rlike.models.generalized.exponential_families import Poisson
from rlike.models.generalized.families import Family
from rlike.models.generalized.irls import DEVIANCE_FLOOR, Control, Iterate, Scoring
from rlike.models.generalized.passes import CentredCoefs, Means, Model, Totals
from rlike.models.generalized.responses import ResponseSummary, check_response, observed, summarize_response
from rlike.models.generalized.separation import Separation, find_separation
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.triangle import column_norms
from rlike.regression.least_squares import fit_least_squares

# R's floor of 0.1 in the stopping rule ends the fit early where the deviance is tiny through its units.
_MOST_FLOOR_PER_NULL_DEVIANCE = 100


@dataclass(frozen=True)
class Estimate:
    """What a glm knows beyond its last regression. It holds no rows."""

    family: Family
    control: Control
    floor: float
    last: Iterate
    pearson: float
    null_deviance: float
    minus_two_loglik: float
    """-2 logLik."""
    separation: Separation | None


def estimate(data: FormulaData, family: Family, control: Control, start: object) -> Estimate:
    scoring = Scoring(Model(family, data.predictors.layout), data, control)
    return estimate_from(scoring, checked_response(data, family), first_coefs(start, data))


def checked_response(data: FormulaData, family: Family, warns_of_fractions: bool = True) -> ResponseSummary:
    """The warning of counts that are not whole suggests a quasi family, which not every model can take."""
    y_summary, response = summarize_response(family, data), data.design.values[0]
    checked = y_summary if warns_of_fractions else replace(y_summary, is_whole=True)
    check_response(family, data, checked, response.levels if isinstance(response, Factor) else ())
    return y_summary


def estimate_from(scoring: Scoring, y_summary: ResponseSummary, start: CentredCoefs | None) -> Estimate:
    family, control, data = scoring.model.family, scoring.control, cast(FormulaData, scoring.data)
    if family.is_least_squares:
        last, totals, null_deviance = _least_squares(scoring)
    else:
        null_deviance = _null_deviance(scoring, y_summary)
        if family.distribution.deviance_has_units and y_summary.lowest < y_summary.highest:
            scoring = replace(
                scoring, floor=min(DEVIANCE_FLOOR, _MOST_FLOOR_PER_NULL_DEVIANCE * null_deviance)
            )
        last = scoring.fit(start)
        totals = scoring.closed(last)
        solution = at_coefs(last.solution, last.coefs)
        if solution.triangle.count != y_summary.count:
            # A row whose working weight has underflowed to zero still counts.
            solution = replace(solution, triangle=replace(solution.triangle, count=y_summary.count))
        last = last if solution is last.solution else replace(last, solution=solution)
    if not last.solution.rank:
        last = replace(last, count=0)
    separation = find_separation(scoring, last, totals.drift, data.design.terms.term_labels)
    minus_two_loglik = _minus_two_loglik(family, y_summary, totals)
    result = Estimate(
        family, control, scoring.floor, last, totals.pearson, null_deviance, minus_two_loglik, separation
    )
    if separation:
        warn(f"{separation}{'' if last.converged else ' The fit did not converge.'}")
    elif trouble := convergence_trouble(last):
        warn(trouble)
    return result


def convergence_trouble(last: Iterate) -> str:
    """The warning about a fit that did not converge, or an empty string."""
    if not last.converged:
        steps = f"{last.count} iteration{'s' * (last.count != 1)}"
        return f"The fit did not converge in {steps}. Raise 'maxit', or pass 'start'."
    if last.boundary:
        return "The fit stopped at the boundary of the possible means, where its estimates are unreliable."
    return ""


def _starting_values(start: object, data: AnyData) -> Floats:
    names = data.predictors.layout.coefficient_names
    values = np.atleast_1d(np.asarray(start))
    if values.shape != (len(names),) or values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise InputError(f"'start' must be {len(names)} finite numbers, one each for {listing(names)}.")
    return values.astype(float)


def first_coefs(given: object, data: AnyData) -> CentredCoefs | None:
    """None is R's start from the response, which a model without coefficients does not need."""
    start = None if given is None else _starting_values(given, data)
    if not data.names and not data.intercept:
        return CentredCoefs.through(0, np.empty(0))
    return None if start is None else CentredCoefs.through(start[0] * data.intercept, start[data.intercept :])


def _least_squares(scoring: Scoring) -> tuple[Iterate, Totals, float]:
    """One regression is the answer. R counts a second, which sees that nothing changes."""
    solution = fit_least_squares(scoring.data, scoring.control.tol)
    rss, coefs = float(solution.rss[0]), CentredCoefs.of(solution)
    count = 1 if rss < scoring.slack(rss) else min(2, scoring.control.maxit)
    totals = Totals(rss, rss, scoring.data.reduce(log_weights, np.add))
    null_deviance = float(column_norms(solution.triangle.root(solution.intercept)[:, -1:])[0] ** 2)
    return Iterate(coefs, coefs, solution, rss, 0.0, count, True), totals, null_deviance


def _null_deviance(scoring: Scoring, y_summary: ResponseSummary) -> float:
    """The deviance with only the intercept and the offset, whichever of them the model has."""
    model = scoring.model
    if model.layout.intercept and y_summary.has_offset:
        try:
            return replace(scoring.quiet(), model=model.on(np.empty(0, np.intp))).fit().deviance
        except InputError:
            return math.nan
    mean = y_summary.mean if model.layout.intercept else None
    return float(scoring.data.reduce(partial(_fixed_deviance, model.family, mean), np.add))


def _fixed_deviance(family: Family, mean: float | None, part: AnyData) -> float:
    """The deviance at one mean for all rows or, given None, at the offset."""
    rows = observed(family, part)
    with np.errstate(all="ignore"):
        if mean is None:
            eta = np.zeros(part.n) if part.offset is None else part.offset
            return float(Means.at(family, rows, eta).deviances().sum())
        rows = rows.pooled()
        return rows.total(family.distribution.deviances(rows, np.array(mean)))


def at_coefs(solution: LeastSquares, coefs: CentredCoefs) -> LeastSquares:
    """The regression with other coefficients, such as those of a step that was cut short."""
    if np.array_equal(solution.slopes[:, 0], coefs.slopes) and solution.intercepts[0] == coefs.intercept:
        return solution
    triangle = solution.triangle
    drift: Floats = triangle.drift.copy()
    if solution.intercept:
        drift[-1] = coefs.level_at(triangle.means[:-1]) - triangle.origin[-1]
    return replace(
        solution,
        triangle=replace(triangle, drift=drift),
        slopes=coefs.slopes[:, None],
        intercepts=np.array([coefs.intercept]),
    )


def _minus_two_loglik(family: Family, y_summary: ResponseSummary, totals: Totals) -> float:
    law = family.distribution
    if family.is_quasi:
        return math.nan
    if isinstance(law, Poisson) and not y_summary.is_whole:
        return math.inf
    return law.minus_two_loglik(totals.deviance, totals.likelihood_sum, y_summary.count, y_summary.weight)
