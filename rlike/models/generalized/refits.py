"""A glm on other rows, for cross-validation and the bootstrap."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.errors import warn
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.families import Family
from rlike.models.generalized.irls import Iterate, Scoring
from rlike.models.generalized.passes import CentredCoefs, Model
from rlike.models.generalized.responses import observed
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning

if TYPE_CHECKING:
    from rlike.models.generalized.fit import GeneralizedFit


def _scored(scoring: Scoring, near: CentredCoefs | None) -> Iterate:
    return scoring.refit(near) if near else scoring.fit()


def refitted(
    fit: "GeneralizedFit",
    sample: Sample,
    values: Floats,
    solver: Callable[[Scoring, CentredCoefs | None], Iterate] = _scored,
) -> Floats:
    """The intercept and slopes as a column, with NaN for an aliased slope."""
    layout = sample.data.predictors.layout
    scoring = replace(fit.scoring(), model=Model(fit.family, layout), data=sample.data)
    near = fit.warm_start if layout.names == fit.model_data.names else None
    last = solver(scoring, near)
    if not last.converged:
        warn("A fit to some of the rows did not converge, perhaps because they are separated.")
    coefficients = np.full(1 + len(layout.names), np.nan)
    coefficients[0] = last.coefs.intercept
    coefficients[1 + last.solution.kept] = last.coefs.slopes[last.solution.kept]
    return coefficients[:, None]


def scored_by_deviance(family: Family, tuning: Tuning) -> Tuning:
    """For predictions on the scale of the link. Least squares keeps its squared error."""
    if family.is_least_squares:
        return tuning
    return replace(
        tuning,
        loss=partial(deviance_loss, family),
        measure=f"{family.parent.replace('.', ' ').title()} Deviance",
        inverse_link=family.linkinv,
        misclassified=partial(misclassified, family) if family.parent == "binomial" else None,
    )


def deviance_loss(family: Family, test: AnyData, eta: Floats) -> Floats:
    """Each row's deviance under each model, before the weights of `test`."""
    rows = observed(family, test)
    with np.errstate(all="ignore"):
        means = family.link_functions.inverse(eta)[0]
        losses = family.distribution.deviances(Observed(rows.y[:, None], is_binary=rows.is_binary), means)
    # A mean that the family cannot have is as wrong as can be.
    losses[np.isnan(losses)] = np.inf
    return losses if rows.trials is None else losses * rows.trials[:, None]


def misclassified(family: Family, test: AnyData, eta: Floats) -> Floats:
    """For the binomial, how many of each row's cases are not of the likelier class, under each model."""
    rows = observed(family, test)
    with np.errstate(all="ignore"):
        means = family.link_functions.inverse(eta)[0]
    wrong = np.where(np.isnan(means), np.nan, np.abs(rows.y[:, None] - (means > 0.5)))
    return wrong if rows.trials is None else wrong * rows.trials[:, None]
