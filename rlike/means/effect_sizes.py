"""eff_size: contrasts of marginal means in units of a standard deviation that is itself estimated."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from rlike.arguments import one_number, public
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimates import Estimates
from rlike.inference.combinations import Combinations
from rlike.means.results import EmmGrid, EmmList


def _with_sigma(estimates: Estimates, sigma: float, error: float) -> Estimates:
    """With one more parameter, which is independent of the others and leaves their degrees of freedom."""
    df, null_space, supplied = estimates.df, estimates.null_space, estimates.supplied
    return Estimates(
        (*estimates.names, "sigma"),
        np.append(estimates.values, sigma),
        block_diag(estimates.root * math.sqrt(estimates.scale), [error]),
        np.append(estimates.terms, -1),
        (lambda rows: df(rows[:, :-1])) if callable(df) else df,
        null_space=None if null_space is None else np.pad(null_space, ((0, 1), (0, 0))),
        supplied=None if supplied is None else block_diag(supplied, [error**2]),
    )


@public
def eff_size(
    object: EmmGrid | EmmList, sigma: float, edf: float, method: object = "pairwise", **options: Any
) -> EmmGrid:
    """Cohen's d for contrasts of marginal means, with intervals that allow for the error in `sigma`.

    Parameters
    ----------
    object
        The result of `emmeans`, or of `contrast` with `method="identity"` here.
    sigma, edf
        The standard deviation to divide by, and its degrees of freedom: infinite if it is known. For an lm
        they are `sigma(fit)` and `df_residual(fit)`.
    method, options
        As in `contrast`.

    Returns
    -------
    An `EmmGrid`, which prints the effect sizes with their intervals.

    Examples
    --------
    >>> from rlike import data, emmeans, lm
    >>> fit = lm("weight ~ group", data("PlantGrowth"))
    >>> eff_size(emmeans(fit, "group"), fit.sigma(), 27).predict().round(3).tolist()
    [0.595, -0.792, -1.388]
    """
    if not isinstance(object, EmmGrid | EmmList):
        raise ArgumentError(f"eff_size() needs the result of emmeans(), not {type(object).__name__}.")
    sigma, edf = one_number(sigma, "sigma"), math.inf if edf == math.inf else one_number(edf, "edf")
    if not (sigma > 0 and edf > 0):
        raise InputError("'sigma' and 'edf' must be positive.")
    options = {"adjust": "none", "infer": (True, False), **options}
    grid = object.contrast(method, **options)._grid
    differences = grid.functions.plain()
    sizes = differences.values() / sigma
    functions = Combinations.through(
        _with_sigma(differences.estimates, sigma, sigma / math.sqrt(2 * edf)),
        np.column_stack([differences.rows, -sizes]) / sigma,
        sizes,
    )
    return EmmGrid(
        replace(
            grid, functions=functions, heading="effect.size", scale=None, contrast_scale=None, sigma=sigma
        )
    )
