"""Standard errors and intervals for any fit's coefficients, by resampling rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public, whole_number
from rlike.arrays import Floats, Ints, series, table
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError, listing, warn
from rlike.expressions.limits import MAX_CELLS, check_size
from rlike.inference.wald import coefficient_positions, percent_labels
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import column_norms
from rlike.progress import progress
from rlike.reports.base import Report, Section
from rlike.resampling.folds import Sample
from rlike.resampling.resamples import draw_resamples
from rlike.rtext import format_number, numeric_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target
    from rlike.resampling.tuning import Tuning

# Up to this many row numbers are drawn at once, as boot draws them; past it, as with boot's simple=True.
_MOST_HELD = 10**8
_NEGLIGIBLE_SHARE = 1e-7


def bootstrap_of(tuning: "Tuning", R: int, level: float) -> "Bootstrap":
    count, level, data = whole_number(R, "R", minimum=2), confidence_level(level), tuning.data
    if data.is_partitioned:
        needs_all_rows("The bootstrap")
    check_size(count * len(tuning.coefficient_names), MAX_CELLS, "The table of replicates", "cells")
    value = tuning.value(None)
    estimate = tuning.coefficients_at(value)
    rows = np.arange(data.n) if data.weights is None else np.flatnonzero(data.weights)
    replicates = np.full((count, len(estimate)), np.nan)
    cause = ""
    with progress("Bootstrapping", count) as advance:
        for replicate, resample in zip(replicates, _resamples(len(rows), count), strict=True):
            try:
                replicate[:] = _replicate(tuning, Sample(data.take(rows[resample])), value, estimate)
            except InputError as error:
                # The replicate stays NaN, and the report counts it.
                cause = f" {error}"
            advance(1)
    if np.count_nonzero(~np.isnan(replicates).all(axis=1)) < 2:
        raise InputError(f"Fewer than two of the {count:,} resamples could be fitted.{cause}")
    first = not data.intercept
    names, estimate, replicates = tuning.coefficient_names[first:], estimate[first:], replicates[:, first:]
    replicates[:, np.isnan(estimate)] = np.nan
    lost = np.isnan(replicates) & ~np.isnan(estimate)
    if lost.any():
        warn(
            f"In {lost.any(axis=1).sum():,} of {count:,} resamples some coefficients could not be estimated, "
            f"and were left out: {listing([names[at] for at in np.flatnonzero(lost.any(axis=0))])}."
        )
    return Bootstrap(names, estimate, replicates, tuning.parameter, float(value[0]), level)


def _resamples(n: int, count: int) -> Iterator[Ints]:
    batch = count if n * count <= _MOST_HELD else 1
    for _ in range(0, count, batch):
        yield from draw_resamples([np.arange(n)], batch)


def _replicate(tuning: "Tuning", sample: Sample, value: Floats, estimate: Floats) -> Floats:
    assert tuning.refit
    found = np.array(tuning.refit(sample, value)[:, 0])
    if not (np.isnan(found) & ~np.isnan(estimate)).any() or np.isnan(found[0]):
        return found
    # The columns that an aliased one depends on now carry its effect too, so they estimate something else.
    triangle, intercept = sample.triangle, sample.intercept
    fit = solve(triangle, intercept)
    aliased, multiples = fit.dependencies()
    sizes = column_norms(triangle.root(centred=False))
    kept_sizes = np.append([triangle.weight**0.5] * intercept, sizes[fit.kept])
    involved = np.abs(multiples) * kept_sizes[:, None] > _NEGLIGIBLE_SHARE * sizes[aliased]
    carriers = fit.estimable[involved[:, ~np.isnan(estimate[aliased + 1])].any(axis=1)]
    found[carriers + (not intercept)] = np.nan
    return found


@dataclass(frozen=True, eq=False)
class Bootstrap(Report):
    """A fit's coefficients `t0`, their replicates `t`, and what those say of their uncertainty."""

    _names: tuple[str, ...]
    _estimate: Floats
    _replicates: Floats
    parameter: str
    value: float
    level: float
    _default_digits: ClassVar[int] = 4

    @property
    def R(self) -> int:
        return len(self._replicates)

    @property
    def t0(self) -> "pd.Series[float]":
        return series(self._estimate, self._names)

    @property
    def t(self) -> pd.DataFrame:
        return table(self._replicates, pd.RangeIndex(1, self.R + 1), self._names)

    @property
    def bias(self) -> "pd.Series[float]":
        return self.t.mean() - self._estimate

    @property
    def se(self) -> "pd.Series[float]":
        return self.t.std()

    @property
    def coefficients(self) -> pd.DataFrame:
        """The printed table. For a fit that selects, it has the share of resamples without each term.

        If some resamples could not estimate a coefficient, it has the number that did.
        """
        found = pd.DataFrame({"Estimate": self.t0, "Bias": self.bias, "Std. Error": self.se})
        limits = self.confint(level=self.level)
        found[list(limits.columns)] = limits.to_numpy()
        used = np.count_nonzero(~np.isnan(self._replicates), axis=0)
        if (zero := self._replicates == 0).any():
            found["Share zero"] = zero.sum(axis=0) / np.where(used, used, np.nan)
        if (used[~np.isnan(self._estimate)] < self.R).any():
            found["Resamples"] = used
        return found

    @public
    def coef(self) -> "pd.Series[float]":
        """The coefficients of the fit to all rows.

        Returns
        -------
        A Series by coefficient.
        """
        return self.t0

    @public
    def vcov(self) -> pd.DataFrame:
        """The covariance of the replicates.

        Returns
        -------
        A square DataFrame, labelled by coefficient.
        """
        return self.t.cov()

    @public
    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Percentile intervals, as `boot_ci` computes them.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        from rlike.resampling.boot_limits import order_statistics, tails

        probabilities = tails(np.array([confidence_level(level)]))[0]
        chosen = coefficient_positions(self._names, parm)
        limits = np.full((len(chosen), 2), np.nan)
        for row, column in zip(limits, self._replicates.T[chosen], strict=True):
            if len(known := column[~np.isnan(column)]):
                row[:] = order_statistics(known, probabilities)[1]
        return table(limits, [self._names[at] for at in chosen], percent_labels(level))

    @public
    def plot(
        self, parm: str | Sequence[str] | None = None, main: str | None = None, ax: "Target" = None
    ) -> "Figure":
        """A box plot of each slope's replicates, with its estimate marked.

        Parameters
        ----------
        parm
            The names of the coefficients to draw; by default all but the intercept.
        main
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.resampling.replicate_plots import plot_replicate_boxes

        chosen = coefficient_positions(self._names, parm)
        if parm is None and len(chosen) > 1 and self._names[0] == "(Intercept)":
            chosen = chosen[1:]
        names = [self._names[at] for at in chosen]
        return plot_replicate_boxes(self._replicates[:, chosen], self._estimate[chosen], names, main, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        at = f", at {self.parameter} = {format_number(self.value, digits)}" if self.parameter else ""
        yield f"\nBootstrap: {self.R} resamples of the rows{at}\n\nCoefficients, with percentile intervals:"
        found = self.coefficients
        yield numeric_table(found, found.index, found.columns, digits)
