"""The report of a classical test: R's htest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import SupportsFloat

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import series
from rlike.reports.base import Report, Section
from rlike.reports.tidy import tidy_test
from rlike.rtext import format_number, format_numbers, format_pval, numeric_vector, strwrap

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


def _part(named: Mapping[str, float]) -> "float | pd.Series[float] | None":
    if len(named) > 1:
        return series(np.array(list(named.values()), dtype=float), list(named))
    return next((float(value) for value in named.values()), None)


@dataclass(frozen=True, kw_only=True)
class HTest(Report):
    """A test's result. A part is a float, a Series if it has several values, or None if the test lacks it.

    The plural fields hold the same numbers under the names that R prints.
    """

    method: str
    data_name: str
    p_value: float | None = None
    statistics: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)
    estimates: Mapping[str, float] = field(default_factory=dict)
    null_values: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95
    stderr: float | None = None

    @property
    def statistic(self) -> "float | pd.Series[float] | None":
        return _part(self.statistics)

    @property
    def parameter(self) -> "float | pd.Series[float] | None":
        return _part(self.parameters)

    @property
    def estimate(self) -> "float | pd.Series[float] | None":
        return _part(self.estimates)

    @property
    def null_value(self) -> "float | pd.Series[float] | None":
        return _part(self.null_values)

    def tidy(self) -> pd.DataFrame:
        """The test in one row, under broom's names."""
        return tidy_test(self)

    glance = tidy

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("", *strwrap(self.method, prefix="\t"), "", f"data:  {self.data_name}")
        yield from strwrap(", ".join(self._results(digits)))
        yield from self._hypothesis(digits)
        if self.conf_int is not None:
            yield f"{format_number(100 * self.conf_level)} percent confidence interval:"
            yield " " + " ".join(format_numbers(self.conf_int, digits))
        if self.estimates:
            yield "sample estimates:"
            yield numeric_vector(list(self.estimates.values()), self.estimates, digits)
        yield ""

    def _results(self, digits: int) -> Iterator[str]:
        for named in (self.statistics, self.parameters):
            texts = format_numbers(list(named.values()), max(1, digits - 2))
            yield from (f"{name} = {text}" for name, text in zip(named, texts, strict=True))
        if self.p_value is not None:
            text = format_pval(self.p_value, max(1, digits - 3))
            yield f"p-value {text}" if text.startswith("<") else f"p-value = {text}"

    def _hypothesis(self, digits: int) -> Iterator[Section]:
        if self.alternative is None:
            return
        if len(self.null_values) == 1:
            [(name, value)] = self.null_values.items()
            relation = _RELATIONS[self.alternative]
            yield f"alternative hypothesis: true {name} is {relation} {format_number(value)}"
            return
        yield f"alternative hypothesis: {self.alternative}"
        if self.null_values:
            yield "null values:"
            yield numeric_vector(list(self.null_values.values()), self.null_values, digits)


def chi_squared_test(
    method: str, data_name: str, label: str, statistic: SupportsFloat, df: SupportsFloat
) -> HTest:
    """A test whose statistic, printed as `label`, is chi-squared under the null hypothesis."""
    return HTest(
        method=method,
        data_name=data_name,
        p_value=float(special.chdtrc(float(df), float(statistic))),
        statistics={label: float(statistic)},
        parameters={"df": float(df)},
    )
