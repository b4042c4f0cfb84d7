"""Covariances for errors that are autocorrelated and of unequal variance.

See Andrews (1991), Econometrica 59, 817-858; Andrews and Monahan (1992), Econometrica 60, 953-966; and Newey
and West (1994), Review of Economic Studies 61, 631-653.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import numbers_in, public, whole_number
from rlike.arrays import Floats
from rlike.design.layout import INTERCEPT
from rlike.errors import InputError
from rlike.inference.row_order import row_order
from rlike.inference.sandwich import sandwich_covariance, score_names, whitened

_SMALLEST_WEIGHT = 1e-7
# With more lags than this, a Fourier transform is quicker than a product for each.
_MOST_DIRECT_LAGS = 40


@dataclass(frozen=True)
class _Series:
    """A fit's scores in the order of time, less what a vector autoregression predicts of them.

    `root` takes the meat of `whitened_scores` to the covariance. `bandwidth_scores` holds, in their own
    units, the columns that choose a bandwidth: all but the intercept's. `n` is the number of rows of the fit.
    """

    names: tuple[str, ...]
    whitened_scores: Floats
    bandwidth_scores: Floats
    root: Floats
    n: int

    @staticmethod
    def of(fit: Any, verb: str, order_by: object, data: object, prewhite: int) -> "_Series":
        names, scores = score_names(fit, verb), fit._scores()
        lags, order = whole_number(prewhite, "prewhite", 0), row_order(fit, order_by, data)
        if (weights := fit.model_data.weights) is not None:
            order = order[weights[order] > 0]
        whitened_scores, root = whitened(scores.rows(), scores.whitening), scores.root
        bandwidth_scores = scores.values[:, [name != INTERCEPT or len(names) == 1 for name in names]]
        if order_by is not None or weights is not None:
            whitened_scores, bandwidth_scores = whitened_scores[order], bandwidth_scores[order]
        n, k = whitened_scores.shape
        if lags:
            if n - lags <= lags * k:
                raise InputError(f"{n} rows are too few to prewhiten {k} scores. Pass prewhite=False.")
            past = np.hstack([whitened_scores[lags - lag : n - lag] for lag in range(1, lags + 1)])
            both = np.hstack([whitened_scores[lags:], bandwidth_scores[lags:]])
            # The scores of a dummy for one row are all zero, and predict nothing.
            slopes = np.linalg.pinv(past.T @ past, 1e-12, hermitian=True) @ (past.T @ both)
            both -= past @ slopes
            whitened_scores, bandwidth_scores = both[:, :k], both[:, k:]
            root = root @ np.linalg.inv(np.eye(k) - slopes[:, :k].reshape(lags, k, k).sum(axis=0).T)
        return _Series(names, whitened_scores, bandwidth_scores, root, n)

    def covariance(self, weights: Floats, adjust: bool) -> pd.DataFrame:
        """`weights` are those of the autocovariances, from lag 0."""
        u, weights = self.whitened_scores, weights[: len(self.whitened_scores)]
        if len(weights) <= _MOST_DIRECT_LAGS:
            half = sum(weight * (u[: len(u) - lag].T @ u[lag:]) for lag, weight in enumerate(weights))
        else:
            from scipy import fft

            size = fft.next_fast_len(len(u) + len(weights), real=True)
            response = fft.rfft(weights, size)
            half = np.array([fft.irfft(fft.rfft(one, size) * response, size)[: len(u)] @ u for one in u.T])
        meat = half + np.transpose(half) - weights[0] * (u.T @ u)
        return sandwich_covariance(
            self.root, meat * (self.n / (self.n - len(self.names)) if adjust else 1), self.names
        )


@public
def NeweyWest(
    x: Any,
    lag: int | None = None,
    order_by: object = None,
    prewhite: int = True,
    adjust: bool = False,
    *,
    data: object = None,
) -> pd.DataFrame:
    """Newey and West's covariance for a time series, with weights that fall linearly with the lag.

    Parameters
    ----------
    x
        A fit with scores.
    lag
        The last lag with a positive weight. By default it is chosen as in Newey and West (1994).
    order_by
        The time of each row, as an array or as in "~ year + month". By default the rows are in order.
    prewhite
        The order of a vector autoregression that is taken out of the scores first. True is 1.
    adjust
        Whether to multiply by n / (n - k), for k coefficients.
    data
        A frame that holds the variable of `order_by`, if the fit's does not.

    Returns
    -------
    The covariance of the estimable coefficients.

    >>> from rlike import NeweyWest, data, lm
    >>> fit = lm("Temp ~ Wind", data=data("airquality"))
    >>> NeweyWest(fit, lag=4, prewhite=False).shape
    (2, 2)
    """
    series = _Series.of(x, "NeweyWest", order_by, data, prewhite)
    last = _newey_west_lag(series, bool(prewhite)) if lag is None else whole_number(lag, "lag", 0)
    return series.covariance(1 - np.arange(min(last + 1, series.n)) / (last + 1), adjust)


def _newey_west_lag(series: _Series, is_prewhitened: bool) -> int:
    total = series.bandwidth_scores.sum(axis=1)
    lags = np.arange(min(int((3 if is_prewhitened else 4) * (series.n / 100) ** (2 / 9)) + 1, len(total)))
    products = np.array([total[: len(total) - lag] @ total[lag:] for lag in lags])
    level, slope = 2 * products.sum() - products[0], 2 * lags @ products
    return math.floor(1.1447 * ((slope / level) ** 2 * series.n) ** (1 / 3)) if level else 0


@public
def vcovHAC(
    x: Any,
    order_by: object = None,
    prewhite: int = False,
    weights: ArrayLike | None = None,
    adjust: bool = True,
    *,
    data: object = None,
) -> pd.DataFrame:
    """Andrews' covariance for a time series, with the quadratic spectral kernel and an automatic bandwidth.

    Parameters
    ----------
    x, order_by, prewhite, adjust, data
        As in `NeweyWest`, with other defaults.
    weights
        The weights of the autocovariances from lag 0 on, in place of the kernel's.

    Returns
    -------
    The covariance of the estimable coefficients.

    >>> from rlike import data, lm, vcovHAC
    >>> vcovHAC(lm("Temp ~ Wind", data=data("airquality"))).shape
    (2, 2)
    """
    series = _Series.of(x, "vcovHAC", order_by, data, prewhite)
    chosen = _andrews_weights(series.bandwidth_scores) if weights is None else numbers_in(weights, "weights")
    return series.covariance(chosen, adjust)


def _andrews_weights(bandwidth_scores: Floats) -> Floats:
    """The bandwidth comes from an AR(1) fit to each column."""
    past, present = (part - part.mean(axis=0) for part in (bandwidth_scores[:-1], bandwidth_scores[1:]))
    squares = np.einsum("ij,ij->j", past, past)
    rho = np.einsum("ij,ij->j", past, present) / np.where(squares > 0, squares, 1)
    noise = np.square(present - rho * past).sum(axis=0)
    if not (noise.any() and rho.any()):
        return np.ones(1)
    shares = (noise / noise.max()) ** 2 / (1 - rho) ** 4
    bandwidth = (
        1.3221 * (len(bandwidth_scores) * np.average(4 * rho**2 / (1 - rho) ** 4, weights=shares)) ** 0.2
    )
    angles = 6 * np.pi / 5 * np.arange(1, len(bandwidth_scores)) / bandwidth
    weights = np.append(1.0, 3 * (np.sin(angles) / angles - np.cos(angles)) / angles**2)
    return weights[: np.flatnonzero(np.abs(weights) > _SMALLEST_WEIGHT)[-1] + 1]
