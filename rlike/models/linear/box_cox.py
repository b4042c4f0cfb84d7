"""The profile likelihood of a power of the response: Box and Cox (1964), JRSS B 26, 211-252."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.regression.checks import require_residual_variation
from rlike.regression.deletion import basis_blocks
from rlike.regression.fit import Regression


def profile(fit: Regression, powers: Floats) -> Floats:
    """-n/2 log RSS for each power of the response over its geometric mean."""
    data, weights = fit.model_data, fit.working_weights
    if data.offset is not None:
        raise InputError("boxcox() cannot transform a response that has an offset.")
    y = data.y if weights is None else np.where(weights > 0, data.y, np.nan)
    if (y <= 0).any():
        row = int(np.nanargmin(y))
        raise InputError(
            f"The response variable must be positive for Box-Cox, but '{data.response_name}' is "
            f"{y[row]:g} in row '{data.index[row]}'."
        )
    if not fit.df_residual or np.nanmin(y) == np.nanmax(y):
        require_residual_variation(fit, "boxcox")
    logs = np.log(y)
    logs = np.nan_to_num(logs - np.nanmean(logs))
    roots = np.ones(data.n) if weights is None else np.sqrt(weights)

    def transformed(span: slice) -> Floats:
        values: Floats = np.expm1(np.multiply.outer(powers, logs[span]))
        values[powers == 0] = logs[span]
        values *= roots[span]
        return values

    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        effects, total = np.zeros((len(powers), fit.rank)), np.zeros(len(powers))
        for span, basis in basis_blocks(fit):
            values = transformed(span)
            effects += values @ basis
            total += np.einsum("ij,ij->i", values, values)
        rss = total - np.square(effects).sum(axis=1)
        if (rss < 1e-5 * total).any():
            # A close fit: the difference has lost digits that the residuals themselves keep.
            rss = sum(
                np.square(transformed(span) - effects @ basis.T).sum(axis=1)
                for span, basis in basis_blocks(fit)
            )
        return np.asarray(-fit.nobs() / 2 * np.log(rss / np.where(powers == 0, 1, powers) ** 2))
