"""A generalized mixed model's simulated responses, in the form in which its own response was given."""

from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.base.draws import rnorm
from rlike.base.variates import rgamma, rnbinom, rpois
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.expressions.values import Factor, Matrix
from rlike.fits.rules import padded
from rlike.models.generalized.families import Family
from rlike.models.mixed.simulation import with_response
from rlike.regression.simulation import (
    binomial_draws,
    factor_table,
    inverse_gaussian_draws,
    warn_of_unused_weights,
)
from rlike.row_results import RowTable, row_table


def drawn_responses(family: Family, means: Floats, weights: Floats | None, dispersion: float) -> Floats:
    """A response for each mean, or NaN for a missing one. Binomial responses are counts of successes.

    `means` has a row for each simulation.
    """
    lower, upper = family.distribution.bounds
    if ((means <= lower) | (means >= upper)).any():
        raise InputError(
            f"Under the {family.link} link, the new random effects give means that the family cannot have. "
            "Keep the estimated effects with use_u=True, or use another link."
        )
    weights = np.ones(means.shape[1]) if weights is None else weights
    # A row of weight zero has an infinite variance.
    is_known = ~np.isnan(means) & (family.distribution.is_discrete | (weights > 0))
    found = np.full(means.shape, np.nan)
    found[is_known] = _drawn(
        family, means[is_known], np.broadcast_to(weights, means.shape)[is_known], dispersion
    )
    return found


def _drawn(family: Family, mu: Floats, weights: Floats, dispersion: float) -> Floats:
    count, law = len(mu), family.parent
    if law == "binomial":
        return binomial_draws(count, weights, mu)
    if family.distribution.is_discrete:
        warn_of_unused_weights(weights)
        if law == "poisson" or not (theta := family.theta):
            return np.asarray(rpois(count, mu))
        return np.asarray(rnbinom(count, theta, mu=mu))
    if law == "Gamma":
        return np.asarray(rgamma(count, weights / dispersion, weights / dispersion / mu))
    z = rnorm(count) * np.sqrt(dispersion / weights)
    return np.asarray(mu + z) if law == "gaussian" else inverse_gaussian_draws(mu, z)


def has_two_columns(data: FormulaData) -> bool:
    return isinstance(data.response, Matrix) and len(data.response_names) == 2


def in_own_form(data: FormulaData, successes: Floats, trials: Floats | None) -> Floats:
    """Rows by simulations as shares, or with one more axis for successes and failures."""
    totals = 1.0 if trials is None else trials[:, None]
    if has_two_columns(data):
        return np.stack([successes, totals - successes], axis=2)
    return np.asarray(successes / np.where(totals, totals, np.nan))


def response_table(data: FormulaData, values: Floats, rows: Predictors) -> RowTable:
    """As in R, a factor stays a factor, and counts of successes and failures take two columns each."""
    names = [f"sim_{at + 1}" for at in range(values.shape[1])]
    if values.ndim == 3:
        names = [f"{name}.{part}" for name in names for part in data.response_names]
    values, index = padded(data, rows, values.reshape(len(values), len(names)))
    if not isinstance(data.response, Factor) or (np.nan_to_num(values) % 1).any():
        return row_table(values, index, names)
    return factor_table(values, index, names, data.response)


def with_counts(data: FormulaData, response: Floats) -> FormulaData:
    """`with_response`, for one column or for the two of successes and failures."""
    if response.ndim == 1:
        if has_two_columns(data):
            raise InputError(
                "'newresp' must have two columns, of successes and of failures, as the fit's has."
            )
        return with_response(data, np.nan_to_num(response))
    whole = np.column_stack([with_response(data, one).design.values[0].values for one in response.T])  # type: ignore[union-attr]
    design = replace(data.design, values=(Matrix(whole, data.response_names), *data.design.values[1:]))
    return replace(data, design=design, response=Matrix(np.array(response), data.response_names))
