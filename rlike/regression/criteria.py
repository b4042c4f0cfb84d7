"""Criteria for choosing among least-squares fits to the same rows."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import ArgumentError, InputError
from rlike.fits.likelihood import log_weights
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.triangle import column_norms
from rlike.regression.fit import Regression

# Within this of 1, a row's leverage says that the other rows cannot predict it.
_FULL_LEVERAGE = 1e-10


@dataclass(frozen=True, slots=True)
class Scores:
    """Some models, by their RSS and their number of predictors, and what the criteria compare them with.

    `variance` is the error variance that the full model estimates; NaN if it cannot.
    """

    rss: Floats
    sizes: Ints
    intercept: bool
    n: float
    null_rss: float
    variance: float

    @property
    def ranks(self) -> Ints:
        return self.sizes + self.intercept

    def rsq(self) -> Floats:
        return 1 - _ratio(self.rss, self.null_rss)

    def adjr2(self) -> Floats:
        return 1 - _ratio(self.rss * (self.n - self.intercept), self.null_rss * (self.n - self.ranks))

    def cp(self) -> Floats:
        """Mallows' Cp, which is near the number of coefficients for a model without bias."""
        return _ratio(self.rss, self.variance) - self.n + 2 * self.ranks

    def relative_bic(self) -> Floats:
        """leaps' BIC, which measures the fit against that of no predictors."""
        return self.n * _log(_ratio(self.rss, self.null_rss)) + self.ranks * math.log(self.n)

    def gcv(self) -> Floats:
        return _ratio(self.n * self.rss, (self.n - self.ranks) ** 2)


def _ratio(top: Floats, bottom: Floats | Ints | float) -> Floats:
    """The quotient, or NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(np.asarray(bottom) > 0, bottom, np.nan))


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def error_variance(full: LeastSquares | None) -> float:
    return float(full.rss[0]) / full.df_residual if full and full.df_residual else math.nan


def criteria_table(
    scores: Scores, data: AnyData, fits: Sequence[tuple[Ints, LeastSquares]], convention: str
) -> pd.DataFrame:
    """A row for each fit, given with its columns of `data`. R's AIC and BIC count the variance too."""
    n, rss = scores.n, scores.rss
    convention = match_option(convention, "convention", ("R", "isl"))
    weights_part, *press = data.reduce(partial(_row_sums, fits), operator.add)
    if convention == "R":
        minus_two_loglik = n * (_log(2 * math.pi * rss / n) + 1) - weights_part
        cp, aic, bic = scores.cp(), *(minus_two_loglik + k * (scores.ranks + 1) for k in (2, math.log(n)))
    else:
        cp, bic = ((rss + k * scores.sizes * scores.variance) / n for k in (2, math.log(n)))
        aic, bic = _ratio(cp, scores.variance), _ratio(bic, scores.variance)
    fit = {"size": scores.sizes, "rss": rss, "rsq": scores.rsq(), "adjr2": scores.adjr2()}
    penalized = {"cp": cp, "aic": aic, "bic": bic, "deviance": rss, "gcv": scores.gcv()}
    index = pd.RangeIndex(1, len(rss) + 1)
    return pd.DataFrame(fit | penalized | {"loocv": np.array(press) / n}, index=index)


def _row_sums(fits: Sequence[tuple[Ints, LeastSquares]], data: AnyData) -> Floats:
    """The sum of the log weights, then each fit's weighted squares of leave-one-out errors e / (1 - h)."""
    sums = np.zeros(1 + len(fits))
    sums[0] = log_weights(data)
    for _, block, given in data.rows().blocks():
        weights = 1.0 if given is None else given
        for at, (columns, solution) in enumerate(fits, 1):
            residuals = block[:, -1] - solution.predict(block[:, columns])[:, 0]
            left = 1 - weights * solution.unscaled_variances(block[:, columns])
            sums[at] += np.sum(weights * _ratio(residuals, left * (left > _FULL_LEVERAGE)) ** 2)
    return sums


def _response_of(fit: Regression) -> tuple[float, float, float]:
    """Enough to tell one response from another: its count, its weight and its spread."""
    triangle = fit.solution.triangle
    return triangle.count, triangle.weight, float(column_norms(triangle.factor[:, -1:])[0])


def linear_criteria(fit: Regression, convention: str, full: object) -> pd.DataFrame:
    """The one row of an lm. The error variance is that of `full`, or without one its own."""
    data, solution = fit.model_data, fit.solution
    full = fit if full is None else full
    if not isinstance(full, type(fit)):
        raise ArgumentError(f"'full' must be a fit from lm(), not {type(full).__name__}.")
    if not np.allclose(_response_of(full), _response_of(fit), rtol=1e-9, atol=0):
        raise InputError("'full' must be fitted to the same response in the same rows.")
    null_rss = float(solution.rss[0] + np.sum(solution.effects**2))
    sizes, variance = np.array([len(solution.kept)]), error_variance(full.solution)
    scores = Scores(solution.rss, sizes, data.intercept, fit.nobs(), null_rss, variance)
    return criteria_table(scores, data, [(np.arange(len(data.names)), solution)], convention)
