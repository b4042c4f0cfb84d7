"""R's summary of a vector, and of each column of a data frame."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from rlike.arguments import whole_number
from rlike.arrays import Floats, as_index
from rlike.errors import InputError, suggestion
from rlike.expressions.convert import as_value
from rlike.expressions.dates import SECONDS_PER_DAY, clock_times
from rlike.expressions.summaries import mean, quantiles
from rlike.expressions.values import Factor, Logical, Matrix, Numeric
from rlike.reports.base import Report, Section
from rlike.rtext import (
    NAN,
    Table,
    Vector,
    display_width,
    format_number,
    format_numbers,
    format_strings,
    signif,
    zapsmall,
)

_STATISTICS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_MISSING = "NA's"
_DURATION_UNITS = {"days": SECONDS_PER_DAY, "hours": 3600, "mins": 60, "secs": 1}


def _zapped(statistics: Floats, missing: float, digits: int) -> Floats:
    """R zaps beside the count of NAs too. That is left out where it would wipe out small data."""
    largest = np.abs(statistics[np.isfinite(statistics)]).max(initial=0)
    if largest >= missing * 10.0 ** (2 - digits):
        largest = max(largest, missing)
    zapped, finite = statistics.copy(), np.isfinite(statistics)
    zapped[finite] = zapsmall(np.append(statistics[finite], largest), digits)[:-1]
    return zapped


class ColumnSummary(Report, pd.Series):  # type: ignore[misc]  # The exports replace those of pandas.
    """A Series that prints as R's summary of a vector. `unit` is that of a duration."""

    _metadata: ClassVar[list[str]] = ["_name", "unit"]
    _default_digits: ClassVar[int] = 4
    unit: str = ""

    def copy(self, deep: bool = True) -> Self:  # type: ignore[misc]  # pandas marks it final.
        """A copy that is still a summary."""
        summary = type(self)(super().copy(deep))
        summary.unit = self.unit
        return summary

    def _cells(self, digits: int, na: str) -> list[str]:
        values = self.to_numpy()
        if values.dtype.kind == "f":
            statistics = _zapped(values[:6], values[6:].sum(), digits + 4)
            texts = format_numbers(statistics, digits)
            texts = [text if na or not np.isnan(x) else "" for text, x in zip(texts, statistics, strict=True)]
            return [*texts, *map(format_number, values[6:])]
        if self._holds_times():
            has_clock = any(time != time.normalize() for time in values[:6])
            times = pd.DatetimeIndex(values[:6]).strftime("%Y-%m-%d %H:%M:%S" if has_clock else "%Y-%m-%d")
            return [*times, *map(str, values[6:])]
        return [str(value) for value in values]

    def _holds_times(self) -> bool:
        return not self.empty and isinstance(self.iloc[0], pd.Timestamp)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if self.unit:
            yield f"Time differences in {self.unit}"
        # R leaves what is undefined blank, unless missing values explain it.
        cells = self._cells(digits, "NA" if _MISSING in self.index else "")
        yield Vector(cells, list(map(str, self.index)), quote=self._holds_times()) if cells else "integer(0)"

    def _as_column(self, name: str, digits: int) -> tuple[str, list[str]]:
        """The heading, centred on the colons, and the lines under it."""
        labels, cells = format_strings(map(str, self.index)), self._cells(digits, "NA")
        if self.unit:
            cells[:6] = [f"{cell} {self.unit}" for cell in cells[:6]]
        if self.dtype.kind == "i":
            cells = format_strings(cells, right=True)
        elif cells and self.index[0] != _STATISTICS[0]:
            cells = format_strings(cells)
        indent = max(map(display_width, labels), default=0) - (display_width(name) + 1) // 2
        return " " * indent + name, [f"{label}:{cell}  " for label, cell in zip(labels, cells, strict=True)]


@dataclass(frozen=True, eq=False)
class FrameSummary(Report):
    """R's summary of a data frame. `summary(frame)["age"]` is the summary of one column."""

    columns: tuple[ColumnSummary, ...]
    digits: int = 4

    def __getitem__(self, name: str) -> ColumnSummary:
        by_name = {str(column.name): column for column in self.columns}
        if str(name) not in by_name:
            raise InputError(f"The summary has no column '{name}'.{suggestion(str(name), by_name)}")
        return by_name[str(name)]

    def _digits(self) -> int:
        return self.digits

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if not self.columns:
            yield "< table of extent 0 x 0 >"
            return
        headings, lines = zip(
            *(column._as_column(str(column.name), digits) for column in self.columns), strict=True
        )
        height = max(map(len, lines))
        padded = [column + [""] * (height - len(column)) for column in lines]
        yield Table(padded, [""] * height, headings, right=False)


def _six_numbers(present: Floats) -> Floats:
    if not present.size:
        return np.array([np.nan, np.nan, np.nan, NAN, np.nan, np.nan])
    with np.errstate(all="ignore"):
        quartiles = quantiles(present, np.arange(5) / 4)
        values = np.concatenate([quartiles[:3], [mean(present)], quartiles[3:]])
    return np.where(np.isnan(values), NAN, values)


def _of_numbers(value: Numeric, is_duration: bool, digits: int | None) -> ColumnSummary:
    numbers = value.values.astype(float)
    present = numbers[~np.isnan(numbers)]
    missing = [len(numbers) - len(present)] if len(present) < len(numbers) else []
    labels = [*_STATISTICS, *[_MISSING] * len(missing)]
    if value.unit and present.size:
        clock = clock_times(Numeric(present, value.unit, value.zone))
        times = clock_times(Numeric(_six_numbers(present), value.unit, value.zone))
        # pandas has no type for dates: it holds them as midnights.
        times = times.floor("D" if clock.is_normalized else "s")
        return ColumnSummary([*times, *missing], labels, dtype=object)
    unit = ""
    if is_duration:
        shortest = np.abs(present[present != 0]).min() if present.any() else 0
        unit = next((unit for unit, seconds in _DURATION_UNITS.items() if shortest >= seconds), "secs")
        present = present / _DURATION_UNITS[unit]
    statistics = _six_numbers(present)
    values = np.concatenate([statistics if digits is None else signif(statistics, digits), missing])
    summary = ColumnSummary(values, as_index(labels), copy=False)
    summary.unit = unit
    return summary


def _of_factor(factor: Factor, maxsum: int) -> ColumnSummary:
    missing, *counts = np.bincount(
        factor.codes.astype(np.intp) + 1, minlength=len(factor.levels) + 1
    ).tolist()
    rows = list(zip(factor.levels, counts, strict=True))
    room = max(maxsum - bool(missing), 1)
    if len(rows) > room:
        rows.sort(key=lambda row: -row[1])
        rows[room - 1 :] = [("(Other)", sum(count for _, count in rows[room - 1 :]))]
    if missing:
        rows.append((_MISSING, missing))
    return ColumnSummary(
        np.array([count for _, count in rows], np.int64), as_index([level for level, _ in rows])
    )


def _of_logicals(value: Logical) -> ColumnSummary:
    counts = {
        label: int((value.codes == code).sum()) for label, code in (("FALSE", 0), ("TRUE", 1), (_MISSING, -1))
    }
    return ColumnSummary({"Mode": "logical"} | {label: count for label, count in counts.items() if count})


def _of_column(column: object, name: str, maxsum: int, digits: int | None = None) -> ColumnSummary:
    value = as_value(column, name)
    if isinstance(value, Matrix):
        raise InputError(f"'{name}' is a matrix; a column must be a vector.")
    if isinstance(value, Numeric):
        summary = _of_numbers(value, getattr(getattr(column, "dtype", None), "kind", "") == "m", digits)
    elif isinstance(value, Logical):
        summary = _of_logicals(value)
    elif value.is_text:
        summary = ColumnSummary({"Length": len(value.codes), "Class": "character", "Mode": "character"})
    else:
        summary = _of_factor(value, maxsum)
    summary.name = name
    return summary


def summarize(x: Any, maxsum: int | None = None, digits: int | None = None) -> ColumnSummary | FrameSummary:
    """R's summary of a vector, or of the columns of a data frame, a matrix or a dict.

    A factor shows at most `maxsum` lines: 100 alone, and 7 in a frame.

    >>> summarize([1, 2, 4, None]).to_dict()["NA's"]
    1.0
    """
    maxsum = None if maxsum is None else whole_number(maxsum, "maxsum")
    digits = None if digits is None else whole_number(digits, "digits")
    if isinstance(x, np.ndarray) and x.ndim == 2:
        x = {f"V{place}": column for place, column in enumerate(x.T, 1)}
    if not isinstance(x, pd.DataFrame | Mapping):
        return _of_column(x, str(getattr(x, "name", None) or "x"), maxsum or 100, digits)
    # R keeps 12 digits of a column's statistics, which hides the rounding error of a mean.
    return FrameSummary(
        tuple(_of_column(column, str(name), maxsum or 7, 12) for name, column in x.items()), digits or 4
    )
