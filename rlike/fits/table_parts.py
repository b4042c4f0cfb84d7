"""What a model tells a regression table, beside its estimates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from rlike.fits.estimates import Estimates


@dataclass(frozen=True)
class TableParts:
    """A model's own headings and rows. All are optional, and a layout shows those it has room for."""

    label: str = ""
    """The kind of model, as stargazer heads a column: "OLS", "logistic", "Cox". It may have two lines."""
    response: str | None = None
    """The dependent variable. None stands for the left side of the formula."""
    standard_errors: str = ""
    """The kind of the fit's own standard errors, where it has a choice: "IID", "by: firm"."""
    fixed_effects: Sequence[str] = ()
    """The absorbed factors, such as "firm" and "state^year". Each gets a row of Yes and No."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Rows below the coefficients that have no test and are never exponentiated: "SD (Intercept Subject)"."""
    equations: Sequence[tuple[str, str]] = ()
    """For a model of several equations, the equation and the term of each estimate: ("zero", "(Intercept)").

    The estimates of one equation stand together, and a term is renamed or omitted in all of them at once.
    """
    ancillary: Sequence[str] = ()
    """Estimates that are not effects, such as "Low|Medium" or "Log(scale)". They stand last, as they are."""
    hidden: Sequence[str] = ()
    """Estimates that mean nothing one by one, such as those of a smooth's basis. They get no row."""
    own_intervals: bool = False
    """Whether to use `confint`, which then has a row for each estimate, in place of Wald intervals."""
    estimates: Estimates | None = None
    """In place of the fit's own, where its summary has other standard errors than `vcov` gives."""


class FitStatistic(float):
    """A fit statistic that also knows its degrees of freedom and, if it is a test, its p-value."""

    df: tuple[float, ...]
    p_value: float

    def __new__(cls, value: float, df: Sequence[float] = (), p_value: float = math.nan) -> Self:
        number = super().__new__(cls, value)
        number.df, number.p_value = tuple(df), p_value
        return number
