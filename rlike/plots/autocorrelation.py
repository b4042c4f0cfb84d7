"""Autocorrelations and partial autocorrelations, with their printout and their plot."""

import inspect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from rlike.arguments import as_numbers, match_option, number, public, whole_number
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.design import samples
from rlike.design.sources import as_source
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.plots.canvas import Target, panels, whole_ticks, with_parts
from rlike.plots.colours import colour
from rlike.plots.frames import Frame
from rlike.plots.style import Style
from rlike.reports.base import Report, Section
from rlike.rtext import Table, format_numbers, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The heading of the printout, and the label of the plot.
_TYPES = {
    "correlation": ("Autocorrelations", "ACF"),
    "covariance": ("Autocovariances", "ACF (cov)"),
    "partial": ("Partial autocorrelations", "Partial ACF"),
}
_MOST_LAGS_BY_SUMS = 300


@dataclass(frozen=True, eq=False)
class Autocorrelations(Report):
    """The values `acf` at each `lag`: vectors for one series, and arrays by lag, series and series for more.

    `type` says what they are, `n_used` is the length of the series, and `series` and `snames` are the names
    of the data and of its columns.
    """

    acf: Floats
    type: str
    n_used: int
    lag: Floats
    series: str
    snames: list[str] | None

    def _digits(self) -> int:
        return 3

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\n{_TYPES[self.type][0]} of series ‘{self.series}’, by lag\n"
        values = self.acf if self.type == "covariance" else round_to(self.acf, digits)
        if values.ndim == 1:
            yield numeric_vector(values, (f"{lag:.0f}" for lag in self.lag), digits)
            return
        lags, count, _ = values.shape
        texts = zip(format_numbers(values.ravel("F"), 7), format_numbers(self.lag.ravel("F"), 3), strict=True)
        cells = np.reshape([f"{value} ({lag})" for value, lag in texts], (count, count, lags)).tolist()
        for place, columns in enumerate(cells):
            yield f", , {self.snames[place] if self.snames else place + 1}\n"
            yield from (Table(columns, [""] * lags, self.snames, right=False), "")

    @public
    def plot(
        self,
        ci: float = 0.95,
        *,
        xlab: str | None = None,
        ylab: str | None = None,
        xlim: Sequence[float] | None = None,
        ylim: Sequence[float] | None = None,
        main: str | None = None,
        ci_col: object = "blue",
        ci_type: str = "white",
        col: object = None,
        lwd: float = 1,
        las: int | None = None,
        ax: Target = None,
    ) -> "Figure":
        """Draws a spike at each lag, in a panel for each pair of series.

        Parameters
        ----------
        ci, ci_col
            The coverage of the limits around zero, or 0 for none, and their colour.
        ci_type
            "white" for the limits of white noise, or "ma" for those of a moving average up to the last lag.
        xlab, ylab, xlim, ylim, main, col, lwd, las, ax
            As in `plot`.

        Returns
        -------
        The Figure, which has the parts of the result as attributes.

        Examples
        --------
        >>> acf([1, 3, 2, 5, 4], plot=False).plot(ci=0.9).axes[0].get_ylabel()
        'ACF'
        """
        frame, line = Frame(main, xlab, ylab, xlim, ylim, las), Style(col, lwd=lwd).line()
        limit = special.ndtri((1 + number(ci, "ci", 0, 0.999999)) / 2) / math.sqrt(self.n_used)
        is_moving = match_option(ci_type, "ci_type", ("white", "ma")) == "ma" and self.type == "correlation"
        dashed: dict[str, Any] = {"color": colour(ci_col, "ci_col"), "linestyle": "--", "linewidth": 1}
        count = 1 if self.acf.ndim == 1 else self.acf.shape[1]
        values, lags = (one.reshape(-1, count, count) for one in (self.acf, self.lag))
        names = self.snames or [f"Series {place + 1}" for place in range(count)]
        figure, grid = panels(ax, count * count, count)
        for axes, (row, column) in zip(grid, itertools.product(range(count), repeat=2), strict=True):
            lag, value = lags[:, row, column], values[:, row, column]
            axes.vlines(lag, 0, value, **line)
            axes.axhline(0, color="black", linewidth=0.8)
            for sign in (-1, 1) if ci and self.type != "covariance" else ():
                if is_moving and row == column:
                    axes.plot(lag[1:], sign * limit * np.sqrt(2 * np.cumsum(value[:-1] ** 2) - 1), **dashed)
                else:
                    axes.axhline(sign * limit, **dashed)
            whole_ticks(axes)
            if axes is not grid[0] and ax is None:
                axes.sharey(grid[0])
                axes.autoscale()
            heading = names[row] if row == column else f"{names[row]} & {names[column]}"
            frame.finish(axes, "Lag", _TYPES[self.type][1], heading if count > 1 else f"Series {self.series}")
        return with_parts(figure, **vars(self))


def _lagged_products(a: Floats, b: Floats, lags: int) -> Floats:
    """The sums of a[t + lag] b[t], for each lag from 0."""
    n = len(a)
    if lags <= _MOST_LAGS_BY_SUMS:
        return np.array([a[lag:] @ b[: n - lag] for lag in range(lags + 1)])
    size = 1 << (n + lags).bit_length()
    return np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())[: lags + 1]


def _covariances(columns: Floats, lags: int, demean: bool) -> Floats:
    """By lag, leading series and lagging series. A missing value leaves out the pairs that it is in."""
    count, n = columns.shape
    is_known = ~np.isnan(columns)
    is_whole, result = is_known.all(), np.empty((lags + 1, count, count))
    if demean:
        columns = columns - (np.mean if is_whole else np.nanmean)(columns, axis=1, keepdims=True)
    if not is_whole:
        columns = np.where(is_known, columns, 0)
    for i, j in itertools.product(range(count), repeat=2):
        result[:, i, j] = _lagged_products(columns[i], columns[j], lags)
        if is_whole:
            result[:, i, j] /= n
        else:
            pairs = np.rint(_lagged_products(1.0 * is_known[i], 1.0 * is_known[j], lags))
            result[:, i, j] /= np.where(pairs > 0, pairs + np.arange(lags + 1), np.nan)
    return result


def _partial(correlations: Floats) -> Floats:
    """The last coefficient of the autoregression of each order, by the Durbin-Levinson recursion."""
    weights, partial = np.empty(0), []
    for order in range(1, len(correlations)):
        known = correlations[1:order]
        partial.append((correlations[order] - weights @ known[::-1]) / (1 - weights @ known))
        weights = np.append(weights - partial[-1] * weights[::-1], partial[-1])
    return np.array(partial)


def _read_series(x: object, na_action: object) -> tuple[Floats, list[str] | None]:
    """A row for each series, and their names."""
    names = None
    if hasattr(x, "columns"):
        frame = as_source(x, "x").to_pandas()
        names = [str(name) for name in frame.columns]
        columns = np.array([samples.vector(column, str(name)) for name, column in frame.items()], ndmin=2)
    elif isinstance(x, np.ndarray) and x.ndim == 2:
        columns = np.ascontiguousarray(as_numbers(x, "x").T)
    else:
        columns = samples.vector(x, "x")[None]
    action = str(getattr(na_action, "__name__", na_action)).replace("_", ".")
    action = match_option(action, "na_action", ("na.fail", "na.pass", "na.omit"))
    if not np.isfinite(columns).all():
        if np.isinf(columns).any():
            raise InputError("'x' has infinite values.")
        if action == "na.fail":
            raise InputError("'x' has missing values. To use the complete pairs, pass na_action=na_pass.")
        if action == "na.omit":
            columns = columns[:, ~np.isnan(columns).any(axis=0)]
        if np.isnan(columns).all(axis=1).any():
            raise InputError("'x' has a series with only missing values.")
    if columns.shape[1] < 2:
        raise InputError(f"'x' must have at least 2 observations, not {columns.shape[1]}.")
    return columns, names


def _estimate(
    x: object, name: str | None, lag_max: int | None, type: str, na_action: object, demean: bool
) -> Autocorrelations:
    columns, names = _read_series(x, na_action)
    (count, n), first = columns.shape, int(type == "partial")
    if first and count > 1:
        raise InputError(f"Partial autocorrelations are for one series, but 'x' has {count} columns.")
    usual = max(math.floor(10 * (math.log10(n) - math.log10(count))), first)
    lags = min(usual if lag_max is None else whole_number(lag_max, "lag_max", first), n - 1)
    values = _covariances(columns, lags, demean)
    if type != "covariance":
        spread = np.sqrt(values[0].diagonal())
        if not spread.all() or (demean and (columns == columns[:, :1]).all(axis=1).any()):
            raise InputError("'x' is constant, so it has no autocorrelations.")
        values = np.clip(values / np.outer(spread, spread), -1, 1)
        np.fill_diagonal(values[0], 1)
    lag = np.arange(first, lags + 1.0)
    if count == 1:
        values = _partial(values.ravel()) if first else values.ravel()
    else:
        lag = lag[:, None, None] * (1 - 2 * np.tri(count, k=-1)) + 0
    return Autocorrelations(values, type, n, lag, name or "x", names)


@public
def acf(
    x: object,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: object = "na.fail",
    demean: bool = True,
    **options: Any,
) -> Any:
    """Estimates and draws the autocorrelations of a series, such as a fit's residuals.

    Parameters
    ----------
    x
        A series in the order of time, or a frame or matrix with a column for each of several.
    lag_max
        The last lag, counted in observations. The default is 10 log10(observations / series).
    type
        "correlation", "covariance" or "partial".
    plot
        Whether to draw.
    na_action
        `na_fail`; `na_pass` to use the complete pairs; or `na_omit` to close the gaps.
    demean
        Whether to subtract the mean.
    options
        Arguments of the result's `plot`, such as `main`, `ci` and `ax`.

    Returns
    -------
    The Figure, or without a plot an Autocorrelations. Both have `acf`, `lag` and `n_used`.

    Examples
    --------
    >>> acf([1, 3, 2, 5, 4], lag_max=2, plot=False).acf.round(2).tolist()
    [1.0, 0.0, 0.1]
    """
    name = record_call(acf, locals()).text("x")
    return _shown(
        _estimate(x, name, lag_max, match_option(type, "type", list(_TYPES)), na_action, demean),
        plot,
        options,
    )


@public
def pacf(
    x: object, lag_max: int | None = None, plot: bool = True, na_action: object = "na.fail", **options: Any
) -> Any:
    """Estimates and draws the partial autocorrelations of one series, from lag 1.

    Parameters
    ----------
    x, lag_max, plot, na_action, options
        As in `acf`.

    Returns
    -------
    As in `acf`.

    Examples
    --------
    >>> pacf([1, 3, 2, 5, 4], lag_max=2, plot=False).acf.round(2).tolist()
    [0.0, 0.1]
    """
    name = record_call(pacf, locals()).text("x")
    return _shown(_estimate(x, name, lag_max, "partial", na_action, True), plot, options)


def _shown(result: Autocorrelations, plot: bool, options: dict[str, Any]) -> "Autocorrelations | Figure":
    known = list(inspect.signature(result.plot).parameters)
    if unknown := [name for name in options if name not in known]:
        hint = suggestion(unknown[0], [*known, "lag_max", "na_action", "demean", "type"])
        raise ArgumentError(f"There is no argument '{unknown[0]}'.{hint}")
    return result.plot(**options) if plot else result
