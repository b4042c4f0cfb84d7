"""Dates as days and timestamps as seconds since 1970."""

from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.expressions.values import Factor, Numeric

SECONDS_PER_DAY = 86_400
_YEAR_ONE, _YEAR_10_000 = -719_162 * SECONDS_PER_DAY, 2_932_897 * SECONDS_PER_DAY


def counted(times: NDArray[np.datetime64 | np.timedelta64], zone: tzinfo | None = None) -> Numeric:
    """Dates, timestamps or durations in any storage unit. A duration is a plain number of seconds."""
    if times.dtype.kind == "m":
        return Numeric(np.divide(times, np.timedelta64(1, "s")))
    if np.datetime_data(times.dtype)[0] in ("Y", "M", "W", "D"):
        return Numeric((times.astype("M8[D]").astype("m8[D]")) / np.timedelta64(1, "D"), "days")
    # Whole seconds apart from the fraction, so that every storage unit gives the same float.
    whole = times.astype("M8[s]")
    second = np.timedelta64(1, "s")
    return Numeric(whole.astype("m8[s]") / second + (times - whole) / second, "seconds", zone)


def clock_times(dates: Numeric) -> pd.DatetimeIndex:
    """What a calendar and a clock in the column's own time zone show."""
    seconds = dates.values * (SECONDS_PER_DAY if dates.unit == "days" else 1)
    if ((seconds < _YEAR_ONE) | (seconds >= _YEAR_10_000)).any():
        raise InputError("A date lies outside the years 1 to 9999, so it has no calendar day.")
    times = pd.DatetimeIndex(np.round(seconds * 1e6).astype("M8[us]"))
    return times if dates.zone is None else times.tz_localize("UTC").tz_convert(dates.zone).tz_localize(None)


def in_unit(dates: Numeric, unit: str, zone: tzinfo | None = None) -> Numeric:
    """The same moments in another unit. A date stands for its midnight in `zone`."""
    if dates.unit == unit:
        return dates
    if unit == "days":
        return Numeric(counted(clock_times(dates).to_numpy()).values / SECONDS_PER_DAY, unit)
    return placed(clock_times(dates), zone)


def in_terms_of(dates: Numeric, other: Numeric) -> Numeric:
    """In the other's unit and time zone. Where just one has a zone, the time on the clock is kept."""
    if dates.unit == other.unit == "seconds" and (dates.zone is None) != (other.zone is None):
        return placed(clock_times(dates), other.zone)
    return Numeric(in_unit(dates, other.unit, other.zone).values, other.unit, other.zone)


def placed(times: pd.DatetimeIndex, zone: tzinfo | None) -> Numeric:
    """The timestamps as seconds. Those without a time zone are read on the clocks of `zone`."""
    if times.tz is None and zone is not None:
        times = times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    return counted((times if times.tz is None else times.tz_convert(None)).to_numpy(), zone)


def parsed(text: Factor, unit: str, zone: tzinfo | None = None, pattern: str | None = None) -> Numeric:
    """Dates from text such as "2024-01-31" or "2024/01/31 12:00". With a `pattern`, a misfit is NA."""
    try:
        times = pd.to_datetime(list(text.levels), format=pattern or "ISO8601", errors="coerce")
    except ValueError as error:
        raise InputError(f"Cannot read dates such as '{text.levels[0]}': {error}") from None
    if pattern is None:
        for level, unread in zip(text.levels, times.isna(), strict=True):
            if unread and level:
                raise InputError(f"Cannot read '{level}' as a date. Write it like '2024-01-31'.")
    moments = in_unit(placed(times, zone), unit).values
    by_level: Floats = np.append(np.floor(moments) if unit == "days" else moments, np.nan)
    return Numeric(by_level[text.codes], unit, zone)


def date_texts(dates: Numeric, pattern: str | None = None) -> list[str]:
    """Texts for dates that are not NA. By default, as in R, midnight is left unsaid."""
    times = clock_times(dates)
    if pattern is not None:
        return list(times.strftime(pattern))
    if dates.unit == "days":
        return list(times.strftime("%Y-%m-%d"))
    texts = times.strftime("%Y-%m-%d %H:%M:%S.%f")
    return [text.rstrip("0").rstrip(".").removesuffix(" 00:00:00") for text in texts]
