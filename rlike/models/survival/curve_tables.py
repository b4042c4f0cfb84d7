"""The result of survfit, and its summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, numbers_in, one_number, public
from rlike.arrays import Floats, series, table
from rlike.calls.recording import Call
from rlike.errors import InputError
from rlike.models.survival.curves import Band, Curve
from rlike.models.survival.response import omitted_lines
from rlike.reports.base import Report, Section
from rlike.reports.tables import Tables
from rlike.reports.tidy import one_row
from rlike.rtext import Table, as_character, format_number, format_numbers, numeric_table, numeric_vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_SHARED = ("time", "n_risk", "n_event", "n_censor")
_PARTS = (*_SHARED, "surv", "std_err", "cumhaz", "std_chaz", "lower", "upper")


def _joined(pieces: Sequence[Floats], name: str, subjects: Sequence[str]) -> Any:
    """The strata end to end. `pieces` holds all of them for one subject, and then all for the next."""
    values = np.concatenate(pieces).reshape(max(len(subjects), 1), -1).T
    return values[:, 0] if name in _SHARED or len(subjects) < 2 else values


@dataclass(frozen=True, eq=False)
class SurvivalCurves(Report):
    """Survival curves, from data or from a Cox model.

    As in R, `time`, `n_risk`, `n_event`, `n_censor`, `surv`, `std_err`, `cumhaz`, `std_chaz`, `lower` and
    `upper` hold the curves end to end, and `strata` says how long each is. Curves for several new rows are
    columns. The other parts are `n`, `conf_int`, `conf_type`, `call`, and `logse`, which says that
    `std_err` is the error of log(surv).
    """

    call: Call
    _curves: tuple[Curve, ...]
    _groups: tuple[str, ...]
    _subjects: tuple[str, ...]
    _band: Band
    _omitted: int = 0
    _legend: tuple[str, ...] = ()

    _default_digits: ClassVar[int] = 3
    logse: ClassVar[bool] = True

    @property
    def _added_parts(self) -> dict[str, object]:
        return {
            name: _joined([getattr(one, name) for one in self._curves], name, self._subjects)
            for name in _PARTS
        }

    @property
    def n(self) -> Any:
        counts = np.array([one.n for one in self._curves[: len(self._groups) or 1]])
        return counts if self._groups else int(counts[0])

    @property
    def strata(self) -> "pd.Series[int] | None":
        sizes = np.array([len(one.time) for one in self._curves[: len(self._groups)]])
        return series(sizes, self._groups) if self._groups else None

    @property
    def conf_int(self) -> float:
        return self._band.level

    @property
    def conf_type(self) -> str:
        return self._band.scale

    @property
    def _labels(self) -> list[str]:
        subjects = self._subjects if len(self._subjects) > 1 else ("",)
        return [", ".join(filter(None, (group, one))) for one in subjects for group in self._groups or ("",)]

    def _ends(self, rmean: float | str) -> list[float]:
        """Where each curve's restricted mean stops."""
        own = [float(one.time[-1]) for one in self._curves]
        if not isinstance(rmean, str):
            return [one_number(rmean, "rmean")] * len(own)
        is_common = match_option(rmean, "rmean", ("common", "individual")) == "common"
        return [max(own)] * len(own) if is_common else own

    def _table(self, rmean: float | str = "common") -> pd.DataFrame:
        rows = [
            [
                one.n,
                one.n_risk.max(),
                one.n_risk[0],
                one.n_event.sum(),
                *one.restricted_mean(end),
                *one.median(),
            ]
            for one, end in zip(self._curves, self._ends(rmean), strict=True)
        ]
        level = as_character(self.conf_int)
        names = (
            "records",
            "n.max",
            "n.start",
            "events",
            "rmean",
            "se(rmean)",
            "median",
            f"{level}LCL",
            f"{level}UCL",
        )
        found = table(np.array(rows), self._labels, names)
        return found.iloc[:, :-2] if self.conf_type == "none" else found

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from _heading(self.call, self._omitted, "   {} ")
        found = self._table().drop(columns=["rmean", "se(rmean)"])
        if found["n.max"].equals(found["n.start"]):
            found = found.drop(columns="n.start").rename(columns={"n.max": "n"})
            if found["records"].equals(found["n"]):
                found = found.drop(columns="records")
        yield numeric_table(found, found.index if found.index[0] else None, found.columns, digits)

    @public
    def summary(
        self,
        times: ArrayLike | None = None,
        censored: bool = False,
        scale: float = 1,
        extend: bool = False,
        rmean: float | str = "common",
    ) -> "CurveSummary":
        """The curves at each event, or at chosen times.

        Parameters
        ----------
        times
            The times wanted. The counts of events are then those since the time before or, if the times do
            not rise, those at the curve's latest time.
        censored
            Whether to list the times of censoring too.
        scale
            A divisor of the times, such as 365.25.
        extend
            Whether to keep `times` that are past the end of a curve.
        rmean
            Where the restricted mean in `table` stops: at a time, at the last of all ("common"), or at each
            curve's own last time ("individual").

        Returns
        -------
        A report with `time`, `n_risk`, `n_event`, `surv`, `std_err`, `lower`, `upper`, `strata` and `table`.
        """
        if not one_number(scale, "scale") > 0:
            raise InputError(f"'scale' must be positive, not {scale}.")
        wanted = None if times is None else numbers_in(times, "times")
        pieces = [one.at(wanted, extend, censored) for one in self._curves]
        found = self._table(rmean)
        found.iloc[:, 4:] /= scale
        return CurveSummary(
            self.call,
            found if len(found) > 1 else found.iloc[0].rename(None),
            tuple(piece | {"time": piece["time"] / scale} for piece in pieces),
            self,
        )

    @public
    def quantile(self, probs: ArrayLike = (0.25, 0.5, 0.75), conf_int: bool = True) -> Any:
        """The times by which these shares have had the event.

        Parameters
        ----------
        probs
            The shares, between 0 and 1.
        conf_int
            Whether to give limits too.

        Returns
        -------
        The tables `quantile`, `lower` and `upper`, with a row for each curve; or only the first.
        """
        chances = numbers_in(probs, "probs")
        if ((chances < 0) | (chances > 1)).any():
            raise InputError("'probs' must lie between 0 and 1.")
        found = np.array([list(map(one.quantile, chances)) for one in self._curves])
        names = [as_character(100 * chance) for chance in chances]
        tables = [table(found[..., at], self._labels, names) for at in range(3)]
        if not conf_int or self.conf_type == "none":
            return tables[0]
        return Tables(zip(("quantile", "lower", "upper"), tables, strict=True))

    def tidy(self) -> pd.DataFrame:
        """A row for each curve and time, under broom's names."""
        curves = [{name: getattr(one, name) for name in _PARTS} for one in self._curves]
        return _tidy_curves(curves, self._labels)

    def glance(self) -> pd.DataFrame:
        """The counts, the restricted mean and the median of a single curve."""
        if len(self._curves) > 1:
            raise InputError("glance() takes one curve. summary(fit).table has a row for each.")
        names = ("records", "n.max", "n.start", "events", "rmean", "rmean.std.error", "median")
        found = dict(zip((*names, "conf.low", "conf.high"), self._table().iloc[0], strict=False))
        return one_row(found | {"nobs": self._curves[0].n})

    @public
    def plot(
        self,
        conf_int: bool = True,
        mark_time: bool = True,
        *,
        risk_table: bool = False,
        fun: str = "surv",
        times: ArrayLike | None = None,
        col: object = None,
        lty: object = 1,
        lwd: float = 1.2,
        xscale: float = 1,
        xlim: object = None,
        ylim: object = None,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """Draws the curves as steps, with a legend.

        Parameters
        ----------
        conf_int, mark_time
            Whether to draw the bands, and a mark at each time of censoring.
        risk_table
            Whether to put the numbers at risk under the plot.
        fun
            What to draw: "surv", "event" (1 - surv), "cumhaz", or "cloglog" against log time.
        times
            The ticks of the time axis, which are also the times of the table, in the unit that is drawn.
        col, lty
            A colour and a line type, or one for each curve.
        xscale
            A divisor of the times, such as 365.25 to draw years. As in R, `xlim` is in the data's unit.
        lwd, xlim, ylim, main, xlab, ylab, ax
            As in `plot`.

        Returns
        -------
        The matplotlib Figure. With a table, its attribute `n_risk` holds the numbers.
        """
        from rlike.models.survival.plots import CurveStyle, plot_curves

        kind = match_option(fun, "fun", ("surv", "event", "cumhaz", "cloglog"))
        ticks = None if times is None else np.unique(numbers_in(times, "times"))
        if not one_number(xscale, "xscale") > 0:
            raise InputError(f"'xscale' must be positive, not {xscale}.")
        style = CurveStyle(conf_int, mark_time, risk_table, kind, ticks, col, lty, lwd, xscale, xlim, ylim)
        return plot_curves(self._curves, self._legend or self._labels, style, (main, xlab, ylab), ax)

    def _add_lines(self, axes: "Axes", col: object, lty: object, lwd: float) -> None:
        from rlike.models.survival.plots import add_curves

        add_curves(axes, self._curves, col, lty, lwd)


def _tidy_curves(curves: Sequence[Mapping[str, Floats]], labels: Sequence[str]) -> pd.DataFrame:
    parts = (*_SHARED, "surv", "std_err", "upper", "lower")
    names = ("time", "n.risk", "n.event", "n.censor", "estimate", "std.error", "conf.high", "conf.low")
    columns = [np.concatenate([one[part] for one in curves]) for part in parts]
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    if labels[0]:
        frame["strata"] = np.repeat(labels, [len(one["time"]) for one in curves])
    return frame


def _heading(call: Call, omitted: int, form: str) -> Iterator[Section]:
    yield from ("Call: " + "\n".join(call.lines()), "", *omitted_lines(omitted, form))


@dataclass(frozen=True, eq=False)
class CurveSummary(Report):
    """Survival curves at some times.

    `time`, `n_risk`, `n_event`, `n_censor`, `surv`, `std_err`, `cumhaz`, `std_chaz`, `lower` and `upper` are
    laid out as in the curves, and `strata` names the curve of each entry. Here `std_err` is that of `surv`.
    `table` has each curve's counts, restricted mean and median, and `call` is the call of `survfit`.
    """

    call: Call
    table: "pd.DataFrame | pd.Series[float]"
    _pieces: tuple[dict[str, Floats], ...]
    _fit: SurvivalCurves

    _default_digits: ClassVar[int] = 3

    @property
    def _added_parts(self) -> dict[str, object]:
        return {
            name: _joined([one[name] for one in self._pieces], name, self._fit._subjects) for name in _PARTS
        }

    @property
    def strata(self) -> pd.Categorical | None:
        groups = self._fit._groups
        sizes = [len(one["time"]) for one in self._pieces[: len(groups)]]
        return pd.Categorical(np.repeat(groups, sizes), groups) if groups else None

    def tidy(self) -> pd.DataFrame:
        """A row for each curve and time. Here `std.error` is that of the estimate itself."""
        return _tidy_curves(self._pieces, self._fit._labels)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit = self._fit
        yield from _heading(self.call, fit._omitted, "{} ")
        groups, percent = fit._groups or ("",), format_number(100 * fit.conf_int)
        for at, group in enumerate(groups):
            pieces = self._pieces[at :: len(groups)]
            columns = {name.replace("_", "."): pieces[0][name] for name in _SHARED[:3]}
            if len(pieces) > 1:
                columns |= {f"survival{number}": one["surv"] for number, one in enumerate(pieces, 1)}
            else:
                columns |= {"survival": pieces[0]["surv"], "std.err": pieces[0]["std_err"]}
                if fit.conf_type != "none":
                    columns |= {f"{end} {percent}% CI": pieces[0][end] for end in ("lower", "upper")}
            if group:
                yield f"                {group} "
            if group and len(columns["time"]) == 1:
                yield numeric_vector(np.concatenate(list(columns.values())), columns, digits)
            else:
                cells = [format_numbers(values, digits) for values in columns.values()]
                yield Table(cells, [""] * len(cells[0]), list(columns))
            if group:
                yield ""
