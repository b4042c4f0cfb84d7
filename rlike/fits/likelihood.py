"""Log-likelihoods and the information criteria made from them."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from rlike.design.model_data import AnyData
from rlike.reports.base import Report, Section
from rlike.rtext import format_number


class LogLik(Report, float):
    """A number that also knows its count of parameters, `df`, and of rows, `nobs`."""

    df: float
    nobs: int

    def __new__(cls, value: float, df: float = 0, nobs: int = 0) -> Self:
        number = super().__new__(cls, value)
        number.df, number.nobs = df, nobs
        return number

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"'log Lik.' {format_number(float(self), digits)} (df={format_number(self.df)})"


def log_weights(data: AnyData) -> float:
    """The weights' part in a Gaussian likelihood."""
    return 0.0 if data.weights is None else float(np.log(data.weights[data.weights > 0]).sum())


def log_or_minus_infinity(value: float) -> float:
    """A perfect fit has an RSS of zero."""
    return math.log(value) if value > 0 else -math.inf


def gaussian_loglik(rss: float, n: float) -> float:
    """The normal log-likelihood at the variance rss / n, without the weights' part."""
    return -n / 2 * (math.log(2 * math.pi) + 1 + log_or_minus_infinity(rss / max(n, 1)))
