"""R's dates and times as pandas holds them. Each function tells `report` what it could not keep."""

import datetime
import re
from collections.abc import Callable, Mapping
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rlike.arrays import Floats

Report = Callable[[str], None]

# Microseconds in 64 bits reach some 290,000 years from 1970.
_MOST_SECONDS, _MOST_DAYS = 9e12, 1e8
_POSIX_ZONE = re.compile(r"[A-Za-z]{3,}(?P<sign>[-+]?)(?P<hours>[01]?\d)(?::(?P<minutes>[0-5]\d))?")


def dates(days: Floats, report: Report) -> ExtensionArray:
    """Periods of a day, which a model counts in days, where it counts timestamps in seconds."""
    days = _on_the_calendar(days, _MOST_DAYS, report)
    whole = np.floor(days)
    if (whole < days).any():
        report("has dates with a fraction of a day, which was dropped")
    return pd.PeriodIndex.from_ordinals(whole.astype("m8[D]").view(np.int64), freq="D").array


def instants(seconds: Floats, zone: str, report: Report) -> ExtensionArray:
    """A POSIXct, from its seconds since 1970."""
    return _timestamps(seconds, report).tz_localize("UTC").tz_convert(_zone(zone, report)).array


def clock_readings(fields: Mapping[str, Floats], zone: str, report: Report) -> ExtensionArray:
    """A POSIXlt. Its fields are recycled, and may run past their range, as the 40th of a month does."""
    names = ("year", "mon", "mday", "hour", "min", "sec", "isdst")
    count = max(len(fields[name]) for name in names)
    year, month, day, hour, minute, second, is_summer = (np.resize(fields[name], count) for name in names)
    first_days = ((year - 70) * 12 + month).astype("M8[M]").astype("M8[D]")
    days = first_days.astype("m8[D]") / np.timedelta64(1, "D") + day - 1
    seconds = np.where(np.isinf(second), second, ((days * 24 + hour) * 60 + minute) * 60 + second)
    clocks = _timestamps(seconds, report)
    return clocks.tz_localize(
        _zone(zone, report), ambiguous=is_summer != 0, nonexistent="shift_forward"
    ).array


def _on_the_calendar(counts: Floats, most: float, report: Report) -> Floats:
    beyond = np.abs(counts) > most
    if beyond.any():
        report(f"has infinite or impossibly distant dates, now missing ({beyond.sum():,} of them)")
    return np.where(beyond, np.nan, counts)


def _timestamps(seconds: Floats, report: Report) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(_on_the_calendar(seconds, _MOST_SECONDS, report) * 1e6).astype("M8[us]"))


def _zone(name: str, report: Report) -> str | datetime.timezone:
    if name in ("", "UTC"):
        return "UTC"
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        fixed = _POSIX_ZONE.fullmatch(name)
    if fixed is None:
        report(f"has the unknown time zone '{name}', and is given in UTC")
        return "UTC"
    offset = datetime.timedelta(hours=int(fixed["hours"]), minutes=int(fixed["minutes"] or 0))
    # POSIX counts westward: "UTC+3" is three hours behind.
    return datetime.timezone(offset if fixed["sign"] == "-" else -offset)
