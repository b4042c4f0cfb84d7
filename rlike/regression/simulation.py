"""New responses drawn from a fitted lm, glm or gam, on R's random stream."""

from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import public, whole_number
from rlike.arrays import Floats, frame_of
from rlike.base.draws import rbinom, rnorm, runif
from rlike.base.variates import rgamma, rpois
from rlike.design.sources import Index, needs_all_rows
from rlike.errors import InputError, LimitError, warn
from rlike.expressions.values import Factor
from rlike.fits.fit import Fit
from rlike.fits.rules import padded
from rlike.numerics.random.seeding import seeded
from rlike.row_results import RowTable, row_frame, row_table

MOST_DRAWS = 500_000_000


@public
def simulate(object: Fit, nsim: int = 1, seed: float | None = None) -> RowTable:
    """New responses for the fit's rows.

    Parameters
    ----------
    object, nsim, seed
        As in the function `simulate`.

    Returns
    -------
    A table with `nsim` columns.
    """
    data, nsim = object.model_data, whole_number(nsim, "nsim")
    if data.is_partitioned:
        needs_all_rows("simulate()")
    require_few_draws(nsim * data.n)
    family = getattr(object, "family", None)
    law, names = family.family if family else "gaussian", [f"sim_{at}" for at in range(1, nsim + 1)]
    weights: Any = np.asarray(cast(Any, object).prior_weights) if family else data.weights
    with seeded(seed):
        values = _draws(object, law, nsim * data.n, weights).reshape(nsim, data.n).T
    if law == "binomial" and isinstance(data.response, Factor):
        if (weights != 1).any():
            raise InputError(
                "A factor response with weights cannot be simulated. Fit cbind(successes, failures)."
            )
        return factor_table(*padded(data, data.predictors, values), names, data.response)
    if law == "binomial" and len(data.response_names) == 2:
        values = np.stack([values, weights[:, None] - values], axis=2).reshape(data.n, -1)
        names = [f"{name}.{part or at}" for name in names for at, part in enumerate(data.response_names, 1)]
    elif law == "binomial":
        values = values / np.where(weights > 0, weights, np.nan)[:, None]
    return row_table(*padded(data, data.predictors, values), names, copy=False)


def _draws(fit: Any, law: str, count: int, weights: Any) -> Any:
    """For the binomial, counts of successes."""
    rule = fit._rule()
    mu = rule.mean(rule.compute(fit.model_data.predictors))[:, 0]
    if law == "binomial":
        return binomial_draws(count, weights, mu)
    if law == "poisson" or law.startswith("Negative Binomial"):
        warn_of_unused_weights(weights)
        if (theta := fit.family.theta) is not None and theta < np.inf:
            mu = (mu * rgamma(count, theta).reshape(-1, len(mu)) / theta).ravel()
        return rpois(count, mu)
    if law not in ("gaussian", "Gamma", "inverse.gaussian"):
        raise InputError(f"The family '{law}' has no distribution to simulate from.")
    if not fit.df_residual:
        raise InputError("simulate() needs more rows than coefficients, to estimate the dispersion.")
    deviance = fit.deviance() if callable(fit.deviance) else fit.deviance
    # A row of weight zero has an infinite variance.
    known = np.ones(len(mu)) if weights is None else np.where(weights > 0, weights, np.nan)
    if law == "Gamma":
        shapes = _gamma_shape(known[weights > 0], deviance) * np.nan_to_num(known, nan=1)
        return rgamma(count, shapes, shapes / mu).reshape(-1, len(mu)) * (known / known)
    # R also draws for the rows that na.exclude brings back.
    is_used = ~np.isnan(padded(fit.model_data, fit.model_data.predictors, mu)[0])
    z = rnorm(count // len(mu) * len(is_used)).reshape(-1, len(is_used))
    z = z if is_used.all() else z[:, is_used]
    if law == "gaussian":
        z *= np.sqrt(deviance / fit.df_residual / known)
        return np.add(z, mu, out=z)
    return inverse_gaussian_draws(mu, z * np.sqrt(fit.dispersion / known))


def require_few_draws(count: int) -> None:
    if count > MOST_DRAWS:
        raise LimitError(f"'nsim' asks for {count:,} draws, and the limit is {MOST_DRAWS:,}.")


def binomial_draws(count: int, weights: Floats, mu: Floats) -> Floats:
    """Counts of successes, with a fit's weights as the numbers of trials."""
    if (np.abs(weights - np.rint(weights)) > 1e-7).any():
        raise InputError("A binomial fit can be simulated only if its 'weights' are numbers of trials.")
    return np.asarray(rbinom(count, np.rint(weights), mu))


def warn_of_unused_weights(weights: Floats) -> None:
    if (weights != 1).any():
        warn("The simulated counts take no account of the fit's weights.")


def inverse_gaussian_draws(mu: Floats, z: Floats) -> Floats:
    """From normal draws with the dispersion as their variance (Michael, Schucany and Haas 1976)."""
    half = z * z * mu / 2
    ratio = 1 + half + np.sqrt(half * (half + 2))
    return np.asarray(mu * np.where(runif(z.size).reshape(z.shape) * (1 + ratio) <= ratio, 1 / ratio, ratio))


def factor_table(codes: Floats, rows: Index, names: list[str], response: Factor) -> RowTable:
    """Columns of the response's levels, from their codes or NaN."""
    kind = pd.CategoricalDtype(list(response.levels), response.ordered)
    columns = [
        pd.Categorical.from_codes(one, dtype=kind) for one in np.nan_to_num(codes.T, nan=-1).astype(int)
    ]
    return row_frame(frame_of(columns, rows, names), rows)


def _gamma_shape(weights: Floats, deviance: float) -> float:
    """The maximum-likelihood shape, by Newton's method in its reciprocal."""
    values, counts = np.unique(weights, return_counts=True)
    dispersion = deviance / len(weights)
    for _ in range(8):
        shapes = values / dispersion
        score = counts @ (values * (np.log(shapes) - special.digamma(shapes))) - deviance / 2
        dispersion -= float(score / (counts @ (shapes * (shapes * special.polygamma(1, shapes) - 1))))
    return 1 / dispersion
