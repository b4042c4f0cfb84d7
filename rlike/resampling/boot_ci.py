"""Confidence intervals from a bootstrap, as R's boot.ci gives them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Bools, Floats, series, table
from rlike.calls.recording import Call, record_call
from rlike.errors import ArgumentError, InputError, warn
from rlike.progress import progress
from rlike.reports.base import Report, Section
from rlike.resampling.replicates import Boot, as_numbers
from rlike.rtext import as_character, format_number, format_numbers, round_to

Transform = Callable[[Any], Any]


class _Kind(NamedTuple):
    part: str
    heading: str
    in_notes: str


_KINDS = {
    "norm": _Kind("normal", "      Normal        ", "normal"),
    "basic": _Kind("basic", "      Basic         ", "basic"),
    "stud": _Kind("student", "    Studentized     ", "studentized"),
    "perc": _Kind("percent", "     Percentile     ", "percentile"),
    "bca": _Kind("bca", "       BCa          ", "BCa"),
}
# A limit this near either end of the ordered replicates rests on too few of them.
_UNSTABLE_RANK = 10
_EQUAL_WITHIN = 1e-13
_WEIGHT_STEP = 0.001


@dataclass(frozen=True, eq=False)
class BootCI(Report):
    """Intervals by kind. As in R, each has the level, the ranks of its limits if any, and then the limits.

    `intervals` holds them all in one labelled table.
    """

    R: int
    t0: float
    call: Call
    _found: Mapping[str, Floats]
    _scales: str

    def _part(self, kind: str) -> "pd.Series[float] | pd.DataFrame | None":
        if (values := self._found.get(kind)) is None:
            return None
        labels = ["conf"] + [""] * (values.shape[1] - 1)
        return (
            series(values[0], labels)
            if len(values) == 1
            else table(values, pd.RangeIndex(1, len(values) + 1), labels)
        )

    normal = property(lambda self: self._part("norm"))
    basic = property(lambda self: self._part("basic"))
    student = property(lambda self: self._part("stud"))
    percent = property(lambda self: self._part("perc"))
    bca = property(lambda self: self._part("bca"))

    @property
    def intervals(self) -> pd.DataFrame:
        kinds = [_KINDS[kind].part for kind, values in self._found.items() for _ in values]
        values = np.vstack([values[:, [0, -2, -1]] for values in self._found.values()])
        return table(values, kinds, ["conf", "lower", "upper"])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\nBased on {self.R} bootstrap replicates\n"
        yield f"CALL : \n{self.call}\n\nIntervals : "
        yield from self._interval_lines()
        yield self._scales
        for kind, values in self._found.items():
            name = _KINDS[kind].in_notes
            if _reaches(values, 1, self.R):
                yield f"Warning : {name[0].upper()}{name[1:]} Intervals used Extreme Quantiles"
            if _reaches(values, _UNSTABLE_RANK, self.R):
                yield f"Some {name} intervals may be unstable"

    def _interval_lines(self) -> Iterator[str]:
        kinds = list(self._found)
        levels = 100 * self._found[kinds[0]][:, 0]
        limits = np.hstack([values[:, -2:] for values in self._found.values()])
        # As in R, the size of the estimate decides, not that of the limits.
        decimals = (
            min(4, max(0, 4 - math.ceil(math.log10(size)))) if 0 < (size := abs(self.t0)) < math.inf else 4
        )
        # R gives the limits and the levels one common width.
        cells = format_numbers(round_to(np.append(limits, levels), decimals), nsmall=decimals)
        pairs = np.reshape(cells[: limits.size], (len(levels), len(kinds), 2))
        first = len(kinds) if len(kinds) <= 3 else len(kinds) - 2
        for block in filter(None, (range(first), range(first, len(kinds)))):
            yield "\n" * bool(block.start) + "Level" + "".join(_KINDS[kinds[at]].heading for at in block)
            for level, row in zip(levels, pairs, strict=True):
                yield f"{as_character(level)}%" + "".join(f"   ({row[at, 0]}, {row[at, 1]} )" for at in block)


@public
def boot_ci(
    boot_out: Boot,
    conf: float | Sequence[float] = 0.95,
    type: str | Sequence[str] = "all",
    index: int | str | Sequence[int | str] | None = None,
    var_t0: float | None = None,
    var_t: ArrayLike | None = None,
    t0: float | None = None,
    t: ArrayLike | None = None,
    L: ArrayLike | None = None,
    h: Transform | None = None,
    hdot: Transform | None = None,
    hinv: Transform | None = None,
) -> BootCI:
    """Computes bootstrap confidence intervals for one statistic.

    Parameters
    ----------
    boot_out
        A result of `boot`.
    conf
        The confidence level, or several.
    type
        "norm", "basic", "stud", "perc", "bca" or "all", or several of them.
    index
        The statistic's number in the printout, or its name. A second one names its variance, which "stud"
        needs.
    var_t0, var_t
        The statistic's variance in the data and in each replicate, in place of a second `index`.
    t0, t
        A derived statistic's value in the data and in each replicate, in place of `index`.
    L
        The empirical influence values for "bca"; by default they are estimated.
    h, hdot, hinv
        Intervals are computed for `h(t)`, whose derivative is `hdot`, and then passed through `hinv`.

    Returns
    -------
    A report with a part for each type of interval.

    >>> from rlike import boot, data, set_seed, slice_rows
    >>> set_seed(1)
    >>> draws = boot(data("mtcars").mpg, lambda x, i: slice_rows(x, i).mean(), R=999)
    >>> boot_ci(draws, type=["perc", "bca"]).intervals.round(2)
             conf  lower  upper
    percent  0.95  18.03  22.09
    bca      0.95  18.15  22.19
    """
    call = record_call(boot_ci, locals(), code=())
    if not isinstance(boot_out, Boot):
        raise ArgumentError(f"boot_ci() needs the result of boot(), not {boot_out.__class__.__name__}.")
    if not all(callable(function) for function in (h, hdot, hinv) if function is not None):
        raise ArgumentError("'h', 'hdot' and 'hinv' must be functions, such as np.log.")
    levels = np.array([confidence_level(level, "conf") for level in np.ravel(conf).tolist() or [None]])
    asked = {match_option(kind, "type", ["all", *_KINDS]) for kind in np.ravel(type).tolist() or [""]}
    columns = _columns(boot_out, index)
    if (t0 is None) != (t is None):
        raise ArgumentError("'t0' and 't' go together.")
    estimate, values = _given_or_column(boot_out, t0, t, columns[:1], "t")
    variance, variances = _given_or_column(boot_out, var_t0, var_t, columns[1:] if t is None else [], "var_t")
    kinds = _possible(asked, boot_out, variance, variances)
    with np.errstate(all="ignore"):
        if "bca" in kinds:
            L = (
                _influence(boot_out, values, columns[0] if t is None else None)
                if L is None
                else as_numbers(L)
            )
        if hdot:
            variance, variances = variance * hdot(estimate) ** 2, variances * hdot(values) ** 2
        finite = _usable(
            estimate, values, [h(values) if h else values, variances if "stud" in kinds else values]
        )
        replicates = _Replicates(
            estimate, values[finite], variance, variances[finite], h or _same, hinv or _same
        )
        found = {kind: replicates.interval(kind, levels, np.asarray(L), var_t0 is not None) for kind in kinds}
    if any(_reaches(rows, 1, int(finite.sum())) for rows in found.values()):
        warn("Extreme order statistics were used as endpoints. Use more replicates.")
    scales = f"Calculations and Intervals on {' Transformed' if h else 'Original'} Scale"
    if hinv:
        scales = "Calculations on Transformed Scale;  Intervals on Original Scale"
    return BootCI(int(finite.sum()), float(replicates.hinv(replicates.h(estimate))), call, found, scales)


@dataclass(frozen=True)
class _Replicates:
    estimate: float
    values: Floats
    variance: float
    variances: Floats
    h: Transform
    hinv: Transform

    def interval(self, kind: str, levels: Floats, influence: Floats, variance_given: bool) -> Floats:
        from rlike.resampling.boot_limits import bca_probabilities, normal_limits, order_statistics, tails

        estimate, values = float(self.h(self.estimate)), as_numbers(self.h(self.values))
        if kind == "norm":
            ranks = np.empty((len(levels), 0))
            variance = self.variance if variance_given else values.var(ddof=1)
            limits = normal_limits(2 * estimate - values.mean(), variance, levels)
        elif kind == "basic":
            ranks, quantiles = order_statistics(values, tails(levels)[:, ::-1])
            limits = 2 * estimate - quantiles
        elif kind == "stud":
            pivots = (values - estimate) / np.sqrt(self.variances)
            ranks, quantiles = order_statistics(pivots[np.isfinite(pivots)], tails(levels)[:, ::-1])
            limits = estimate - np.sqrt(self.variance) * quantiles
        elif kind == "perc":
            ranks, limits = order_statistics(values, tails(levels))
        else:
            adjusted = bca_probabilities(self.values, self.estimate, influence, levels)
            ranks, quantiles = order_statistics(self.values, adjusted)
            limits = self.h(quantiles)
        return np.column_stack([levels, round_to(ranks, 2), self.hinv(limits)])


def _same(values: Floats) -> Floats:
    return values


def _reaches(interval: Floats, rank: int, count: int) -> bool:
    """Whether a limit is one of the `rank` most extreme of `count` replicates at its end."""
    ranks = interval[:, 1:-2]
    return bool(((ranks <= rank) | (ranks >= count + 1 - rank)).any())


def _columns(boot_out: Boot, index: object) -> list[int]:
    if index is None:
        return list(range(min(2, np.size(boot_out.t0))))
    columns = [boot_out.column(item) for item in np.array(index, dtype=object).ravel()]
    if len(columns) not in (1, 2):
        raise InputError("'index' must name one statistic, or one and its variance.")
    return columns


def _given_or_column(
    boot_out: Boot, estimate: float | None, values: ArrayLike | None, columns: list[int], argument: str
) -> tuple[float, Floats]:
    """A value and its replicates: the user's, a column's, or else NaN."""
    if estimate is None:
        estimate = boot_out._estimates[columns[0]] if columns else np.nan
    if values is None:
        values = boot_out._replicates[:, columns[0]] if columns else np.full(boot_out.R, np.nan)
    if np.size(values) != boot_out.R:
        raise InputError(f"'{argument}' must have one value for each of the {boot_out.R:,} replicates.")
    if not np.size(estimate):
        raise InputError(f"'{argument}0' is empty.")
    return float(as_numbers(estimate)[0]), as_numbers(values)


def _possible(asked: set[str], boot_out: Boot, variance: float, variances: Floats) -> list[str]:
    """The kinds to compute. One that cannot be had is passed over with a warning, if any other is left."""
    obstacles = {}
    if not variance > 0 or (variances < 0).any() or np.isnan(variances).all():
        obstacles["stud"] = (
            "Studentized intervals need bootstrap variances, as the second of 'index' or as 'var_t'."
        )
    if boot_out.sim == "parametric":
        obstacles["bca"] = "BCa intervals are not defined for a parametric bootstrap."
    wanted = [kind for kind in _KINDS if kind in asked or "all" in asked]
    kinds = [kind for kind in wanted if kind not in obstacles]
    for kind in filter(obstacles.__contains__, wanted):
        if not kinds:
            raise InputError(obstacles[kind])
        warn(obstacles[kind])
    return kinds


def _usable(estimate: float, values: Floats, derived: list[Floats]) -> Bools:
    finite = np.asarray(np.isfinite([values, *derived]).all(axis=0))
    if not np.isfinite(estimate) or finite.sum() < 2:
        raise InputError("There are no intervals: the statistic or its replicates are missing or infinite.")
    if np.ptp(values[finite]) <= _EQUAL_WITHIN * np.abs(values[finite]).max():
        raise InputError(
            f"There are no intervals: all values of t are equal to {format_number(values[finite][0])}."
        )
    return finite


def _influence(boot_out: Boot, values: Floats, column: int | None) -> Floats:
    """The empirical influence values: by regression on the resamples, or else by perturbing each row."""
    from rlike.resampling.boot_limits import influence_by_regression

    statistic, finite = boot_out._statistic, np.isfinite(values)
    if boot_out._resamples is not None and (statistic.stype != "w" or column is None):
        return influence_by_regression(values[finite], boot_out._resamples[finite], statistic.groups)
    if column is None:
        raise InputError("A BCa interval for 't' needs 'L', or at least as many replicates as rows.")
    n, sizes, estimate = len(statistic.data), statistic.stratum_sizes, boot_out._estimates[column]
    influence = np.empty(n)
    with progress("Jackknifing", n) as advance:
        for members in statistic.groups:
            for row in members:
                if statistic.stype == "w":
                    shares = 1 / sizes
                    shares[members] *= 1 - _WEIGHT_STEP / n
                    shares[row] += _WEIGHT_STEP / n
                    moved = as_numbers(statistic.function(statistic.data, shares))[column]
                    influence[row] = (moved - estimate) / (_WEIGHT_STEP / n)
                else:
                    without = as_numbers(statistic.of(np.delete(np.arange(n), row)))[column]
                    influence[row] = (len(members) - 1) * (estimate - without)
                advance(1)
    return influence
