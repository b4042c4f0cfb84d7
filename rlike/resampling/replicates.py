"""The result of boot: a statistic, its replicates and their printout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, Ints, series
from rlike.calls.recording import Call
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.reports.base import Report, Section
from rlike.rtext import numeric_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

TITLES = {
    "ordinary": "BOOTSTRAP",
    "balanced": "BALANCED BOOTSTRAP",
    "permutation": "DATA PERMUTATION",
    "parametric": "PARAMETRIC BOOTSTRAP",
}


@dataclass(frozen=True)
class Statistic:
    """The user's function of the data, given each resample in the form that `stype` names."""

    function: Callable[..., Any]
    data: Any
    stype: str
    groups: tuple[Ints, ...]

    @property
    def stratum_sizes(self) -> Floats:
        """For each row, the size of its stratum."""
        sizes = np.empty(sum(map(len, self.groups)))
        for members in self.groups:
            sizes[members] = len(members)
        return sizes

    def of(self, rows: Ints) -> object:
        if self.stype == "i":
            return self.function(self.data, rows.astype(np.int64) + 1)
        counts = np.bincount(rows, minlength=len(self.data))
        return self.function(self.data, counts if self.stype == "f" else counts / self.stratum_sizes)


def as_numbers(result: object) -> Floats:
    """A statistic's result as a flat copy, a matrix by columns."""
    try:
        if result is not None:
            # NumPy's own probing of a Series costs a tenth of a small fit.
            plain = result.to_numpy(float) if isinstance(result, pd.Series) else result
            return np.array(plain, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        pass
    raise InputError(f"'statistic' must return a number or a vector of numbers, not {type(result).__name__}.")


@dataclass(frozen=True, eq=False)
class Boot(Report):
    """A statistic's value `t0` and its replicates `t`, one row for each resample."""

    call: Call
    sim: str
    _statistic: Statistic
    _estimates: Floats
    _names: "pd.Index[Any] | None"
    _replicates: Floats
    _resamples: Ints | None = None
    """Kept only where there are enough of them to estimate each row's influence."""
    _prob: Floats | None = None
    _log_ratios: Floats | None = None
    """For weighted draws, each resample's log likelihood ratio against even draws."""

    @property
    def t0(self) -> "float | Floats | pd.Series[float]":
        if self._names is not None:
            return series(self._estimates, self._names)
        return float(self._estimates[0]) if len(self._estimates) == 1 else self._estimates.copy()

    @property
    def t(self) -> Floats:
        return self._replicates.copy()

    @property
    def R(self) -> int:
        return len(self._replicates)

    @property
    def data(self) -> object:
        return self._statistic.data

    @property
    def statistic(self) -> Callable[..., Any]:
        return self._statistic.function

    @property
    def stype(self) -> str:
        return self._statistic.stype

    @property
    def strata(self) -> Ints:
        """Each row's stratum, numbered from 1."""
        codes = np.empty(len(self._statistic.data), np.int64)
        for code, members in enumerate(self._statistic.groups, 1):
            codes[members] = code
        return codes

    @property
    def weights(self) -> Floats:
        """Each row's chance of being drawn, within its stratum."""
        return 1 / self._statistic.stratum_sizes if self._prob is None else self._prob.copy()

    def column(self, index: object) -> int:
        """The position of the statistic that the printout numbers `index`, or that has this name."""
        if isinstance(index, str):
            names = [] if self._names is None else [str(name) for name in self._names]
            if index not in names:
                raise InputError(f"'index' is '{index}', which names no statistic.{suggestion(index, names)}")
            return names.index(index)
        if (number := whole_number(index, "index")) > len(self._estimates):
            raise InputError(f"'index' is {number}, but the statistic has {len(self._estimates)} values.")
        return number - 1

    @public
    def plot(
        self,
        index: int | str = 1,
        *,
        qdist: str = "norm",
        nclass: int | None = None,
        df: float | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """A histogram and a quantile plot of one statistic's replicates.

        Parameters
        ----------
        index
            The statistic's number in the printout, or its name.
        qdist, df
            The distribution of the quantile plot: "norm", or "chisq" with its degrees of freedom.
        nclass
            The number of bars in the histogram.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.resampling.replicate_plots import plot_replicates

        if (match_option(qdist, "qdist", ["norm", "chisq"]) == "chisq") != (df is not None):
            raise ArgumentError("qdist=\"chisq\" and 'df' go together.")
        at, bins = self.column(index), None if nclass is None else whole_number(nclass, "nclass")
        return plot_replicates(self._replicates[:, at], self._estimates[at], df, bins, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        stratified = len(self._statistic.groups) > 1
        kind = "STRATIFIED " * stratified + "WEIGHTED " * (self._prob is not None)
        kind = kind or "ORDINARY NONPARAMETRIC " * (self.sim == "ordinary")
        yield f"\n{kind}{TITLES[self.sim]}\n\n\nCall:\n{self.call}\n\n\nBootstrap Statistics :"
        empty = np.isnan(self._replicates).all(axis=0)
        if len(shown := np.flatnonzero(~empty)):
            with np.errstate(all="ignore"):
                values = np.array([self._summary(at) for at in shown.tolist()])
            headings = ["original", " bias  ", " std. error", " mean(t*)"][: values.shape[1]]
            yield numeric_table(values, [f"t{at + 1}*" for at in shown], headings, digits)
        for at in np.flatnonzero(empty):
            yield f"WARNING: All values of t{at + 1}* are NA"

    def _summary(self, at: int) -> list[float]:
        known = ~np.isnan(self._replicates[:, at])
        values, estimate = self._replicates[known, at], self._estimates[at]
        if self._log_ratios is None:
            # Extended precision, so that the bias of a constant statistic is exactly zero.
            mean = float(values.mean(dtype=np.longdouble))
            return [estimate, mean - estimate, np.sqrt(((values - mean) ** 2).sum() / (len(values) - 1))]
        ratios = np.exp(self._log_ratios[known] - self._log_ratios[known].max())
        mean = ratios @ values / ratios.sum()
        return [
            estimate,
            mean - estimate,
            np.sqrt(ratios @ (values - mean) ** 2 / ratios.sum()),
            values.mean(),
        ]
