"""The summary of zeroinfl and hurdle."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rlike.arrays import Labelled
from rlike.models.zeros.likelihood import COUNT, PARTS, ZERO
from rlike.reports.base import Report, Section
from rlike.rtext import SIGNIF_LEGEND, coefficient_table, format_c, numeric_vector

if TYPE_CHECKING:
    from rlike.models.zeros.fit import TwoPartFit


class Parts(dict[str, Any]):
    """R's list of the two parts: `count` and `zero` are both keys and attributes."""

    @property
    def count(self) -> Any:
        return self["count"]

    @property
    def zero(self) -> Any:
        return self["zero"]


@dataclass(frozen=True, eq=False)
class TwoPartSummary(Report):
    """Its parts are `coefficients`, a table for `count` and for `zero`; `residuals`, `theta` and `loglik`."""

    _fit: "TwoPartFit"
    _default_digits: ClassVar[int] = 4

    @property
    def coefficients(self) -> Parts:
        return Parts({name: self._fit._tests(part) for part, name in enumerate(PARTS)})

    def coef(self) -> Parts:
        """The two tables of coefficients."""
        return self.coefficients

    @property
    def residuals(self) -> Labelled:
        return self._fit.resid()

    @property
    def theta(self) -> Any:
        return self._fit.theta

    @property
    def loglik(self) -> float:
        return self._fit.loglik

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, tables = self._fit, list(self.coefficients.values())
        is_hurdle, thetas = fit._model.law.zero_dist is not None, fit._thetas(digits)
        yield from fit._call_sections()
        quartiles = np.nanquantile(fit._residuals(True), np.linspace(0, 1, 5))
        yield from (
            "Pearson residuals:",
            numeric_vector(quartiles, ("Min", "1Q", "Median", "3Q", "Max"), digits),
        )
        for part, (title, tests) in enumerate(zip(fit._titles(), tables, strict=True)):
            yield title if is_hurdle and part == ZERO else f"\n{title}"
            yield from coefficient_table(
                tests, tests.index, tests.columns, digits, signif_stars, signif_legend=False
            )
        if signif_stars and any((tests.iloc[:, 3] < 0.1).any() for tests in tables):
            yield SIGNIF_LEGEND.replace("‘", "'").replace("’", "'") + " "
        yield ""
        if thetas and is_hurdle:
            yield "Theta: " + ", ".join(f"{PARTS[part]} = {theta}" for part, theta in thetas.items())
        elif thetas:
            yield f"Theta = {thetas[COUNT]} "
        yield f"Number of iterations in Newton optimization: {fit._solved.maximum.iterations} "
        yield f"Log-likelihood: {format_c(fit.loglik, digits)} on {fit._solved.rank} Df"
        yield from fit._trouble_sections()
