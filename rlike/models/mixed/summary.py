"""What summary() says of a mixed model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import table
from rlike.calls.recording import Call
from rlike.fits.likelihood import LogLik
from rlike.models.mixed.effects import Variances
from rlike.models.mixed.printing import call_lines, correlation_sections, criteria_vector
from rlike.reports.base import Report, Section
from rlike.reports.regression import QUARTILE_NAMES
from rlike.row_results import RowVector
from rlike.rtext import coefficient_table, format_number, numeric_vector, round_to, strwrap, zapsmall

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit

_MOST_CORRELATED = 12


@dataclass(frozen=True, eq=False)
class MixedSummary(Report):
    """The parts are `coefficients`, `varcor`, `sigma`, `ngrps`, `logLik`, `AICtab`, `residuals` (scaled),
    `methTitle` and `call`.
    """

    _fit: "MixedFit"
    methTitle: str
    _class_name: str
    coefficients: pd.DataFrame
    _correlation: bool | None = None
    _default_digits: ClassVar[int] = 4

    @property
    def call(self) -> Call:
        return self._fit.call

    @property
    def varcor(self) -> Variances:
        return self._fit.VarCorr()

    @property
    def sigma(self) -> float:
        return self._fit.sigma()

    @property
    def ngrps(self) -> "pd.Series[int]":
        return self._fit.ngrps()

    @property
    def logLik(self) -> LogLik:
        return self._fit.logLik()

    @property
    def AICtab(self) -> "pd.Series[float]":
        return pd.Series(self._fit._criteria())

    @property
    def residuals(self) -> RowVector:
        return self._fit.per_row(self._fit._scaled_residuals()(self._fit.model_data))

    def coef(self) -> pd.DataFrame:
        """The table of the fixed effects."""
        return table(self.coefficients.to_numpy(), self.coefficients.index, self.coefficients.columns)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the fixed effects."""
        return self._fit.vcov()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, names = self._fit, list(self.coefficients.index)
        yield from title_lines(self.methTitle, self._class_name)
        yield from (*fit._family_lines(), *call_lines(fit.call, True), "")
        yield criteria_section(fit._criteria(), 1)
        quartiles = zapsmall(fit._residual_quartiles(), digits + 1)
        yield from (
            "\nScaled residuals: ",
            numeric_vector(quartiles, QUARTILE_NAMES, digits),
            "",
        )
        yield from fit._random_sections(digits, ("Variance", "Std.Dev."))
        if names:
            yield "\nFixed effects:"
            columns = list(self.coefficients.columns)
            has_df = "df" in columns
            yield from coefficient_table(
                self.coefficients.to_numpy(),
                names,
                columns,
                digits,
                signif_stars,
                zap_ind=() if has_df else (2,),
            )
        if len(names) > 1 and (
            len(names) <= _MOST_CORRELATED if self._correlation is None else self._correlation
        ):
            yield from correlation_sections(fit._estimates().covariance(), names)
        yield from fit._fit_warnings()
        if notes := fit._convergence_notes():
            yield from (fit._convergence_code(), *notes, "")


def title_lines(title: str, class_name: str) -> list[str]:
    """The class goes after the title, and on a line of its own if there is no room."""
    *lines, last = strwrap(title, 80, exdent=2) if len(title) >= 80 else [title]
    return [*lines, f"{last} [{chr(10) * (len(last) + len(class_name) + 3 > 80)}{class_name}]"]


def criteria_section(criteria: dict[str, float], decimals: int) -> Section:
    if "REML" in criteria:
        shown = format_number(float(round_to(np.array(criteria["REML"]), decimals)))
        return f"REML criterion at convergence: {shown}"
    return criteria_vector(criteria, decimals)
