"""read_dta and read_sav: the files of Stata and SPSS, parsed by the pyreadstat library."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import public, whole_number
from rlike.arrays import TEXT, Floats, array_in, frame_of, numbered
from rlike.errors import InputError, listing, warn
from rlike.expressions.dates import SECONDS_PER_DAY
from rlike.expressions.value_labels import ValueLabels, with_labels
from rlike.files import r_times
from rlike.files.cells import column_position
from rlike.files.descriptions import describe
from rlike.files.opening import File, file_bytes, wrong_format

# Stata counts from 1 January 1960, and SPSS from 14 October 1582.
_STATA_DAYS_TO_1970, _SPSS_DAYS_TO_1970 = 3_653, 141_428


@public
def read_dta(
    file: File,
    encoding: str | None = None,
    col_select: str | Sequence[str] | None = None,
    skip: int = 0,
    n_max: float = math.inf,
) -> pd.DataFrame:
    """The data in a Stata file, as haven reads it.

    A column with value labels holds its codes, and `as_factor` gives the labels. The missing values `.a`
    to `.z` are missing. A date counts days in a model.

    Parameters
    ----------
    file
        A path, a URL or an open binary file.
    encoding
        The encoding of the text, where the file does not name it or names it wrongly.
    col_select
        The names of the columns to read; by default all.
    skip, n_max
        How many rows to pass over, and the most to read.

    Returns
    -------
    A data frame, whose `attrs["label"]` has the variable labels.

    >>> from rlike import example_file
    >>> read_dta(example_file("birthwt.dta"), col_select=["bwt", "race"], n_max=2)
          bwt  race
    1  2523.0   2.0
    2  2551.0   3.0
    """
    return _read("dta", file, encoding, col_select, skip, n_max, user_na=False)


@public
def read_sav(
    file: File,
    encoding: str | None = None,
    user_na: bool = False,
    col_select: str | Sequence[str] | None = None,
    skip: int = 0,
    n_max: float = math.inf,
) -> pd.DataFrame:
    """The data in an SPSS file, .sav or .zsav, as haven reads it.

    Parameters
    ----------
    file, encoding, col_select, skip, n_max
        As in `read_dta`.
    user_na
        Whether to keep the codes that the file declares missing, such as 99 for a refusal. pandas and
        `as_factor` then see them, but inside a formula such a number is still missing.

    Returns
    -------
    A data frame, whose `attrs["label"]` has the variable labels.

    >>> import pyreadstat, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ages = pd.DataFrame({"age": [31, 99]})
    ...     pyreadstat.write_sav(ages, f"{folder}/ages.sav", missing_ranges={"age": [99]})
    ...     read_sav(f"{folder}/ages.sav")["age"].tolist()
    [31.0, nan]
    """
    return _read("sav", file, encoding, col_select, skip, n_max, user_na)


def _parse(kind: str, file: File, content: bytes, **options: Any) -> tuple[pd.DataFrame, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise ImportError(f"read_{kind} needs the haven extra: pip install 'rlike[haven]'") from None
    reader: Any = pyreadstat.read_dta if kind == "dta" else pyreadstat.read_sav
    try:
        frame, about = reader(io.BytesIO(content), disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            advice = "Name the encoding of its text, as in encoding='latin1' or encoding='UTF-8'"
            raise InputError(f"Cannot read '{file}'. {advice} ({error}).") from None
        raise wrong_format(file, content, f"read_{kind}", error) from None
    return frame, about


def _read(
    kind: str,
    file: File,
    encoding: str | None,
    col_select: str | Sequence[str] | None,
    skip: int,
    n_max: float,
    user_na: bool,
) -> pd.DataFrame:
    content, skip = file_bytes(file), whole_number(skip, "skip", 0)
    limit = None if n_max == math.inf else whole_number(n_max, "n_max", 0)
    # The value labels come last, and pyreadstat does not always miss them.
    if content.startswith(b"<stata_dta>") and b"</stata_dta>" not in content[-1024:]:
        raise wrong_format(file, content, f"read_{kind}", "it has no closing tag")
    wanted = None
    if col_select is not None:
        known = _parse(kind, file, content, encoding=encoding, metadataonly=True)[1].column_names
        wanted = _selected(col_select, known)
    # To pyreadstat, a limit of 0 is none.
    rows = {"row_offset": skip, "row_limit": 0 if limit is None else max(limit, 1)}
    raw, about = _parse(kind, file, content, encoding=encoding, usecols=wanted, user_missing=user_na, **rows)
    raw, names = raw.iloc[:limit], wanted or about.column_names
    frame = frame_of([_column(name, raw[name], about) for name in names], numbered(len(raw)), names)
    describe(frame, "label", {name: text for name in names if (text := about.column_names_to_labels[name])})
    coded = {name: pairs for name in names if (pairs := _pairs(name, about))}
    describe(frame, "labels", {name: {text: code for code, text in coded[name]} for name in coded})
    return frame


def _selected(col_select: str | Sequence[str], known: list[str]) -> list[str]:
    names = list(dict.fromkeys([col_select] if isinstance(col_select, str) else col_select))
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"'col_select' must name columns, such as {listing(known)}.")
    return [known[column_position(name, known, "col_select")] for name in names]


def _is_text(name: str, about: Any) -> bool:
    return bool(about.readstat_variable_types[name] == "string")


def _pairs(name: str, about: Any) -> tuple[tuple[float | str | None, str], ...]:
    labels = about.variable_value_labels.get(name, {})
    if _is_text(name, about):
        return tuple(labels.items())
    # A letter stands for one of Stata's missing values .a to .z.
    return tuple((None if isinstance(code, str) else float(code), text) for code, text in labels.items())


def _column(name: str, raw: "pd.Series[Any]", about: Any) -> Any:
    pairs = _pairs(name, about)
    if _is_text(name, about):
        texts = array_in(raw.astype(TEXT))
        return with_labels(texts, ValueLabels(pairs)) if pairs else texts
    numbers = raw.to_numpy(np.float64, copy=True, na_value=np.nan)
    missing = tuple((one["lo"], one["hi"]) for one in about.missing_ranges.get(name, ()))
    labels = ValueLabels(pairs, missing)
    times = _times(name, labels.masked(numbers), about.original_variable_types.get(name) or "")
    if times is not None:
        return times
    return with_labels(numbers, labels) if pairs or missing else numbers


def _times(name: str, numbers: Floats, display: str) -> Any:
    """Dates, timestamps or durations, if the column's display format says that it holds them."""

    def report(loss: str) -> None:
        warn(f"'{name}' {loss}.")

    if re.match(r"%-?t?d", display):
        return r_times.dates(numbers - _STATA_DAYS_TO_1970, report)
    if re.match(r"%-?t[cC]", display):
        return r_times.instants(numbers / 1000 - _STATA_DAYS_TO_1970 * SECONDS_PER_DAY, "UTC", report)
    if re.match("DATETIME|YMDHMS", display):
        return r_times.instants(numbers - _SPSS_DAYS_TO_1970 * SECONDS_PER_DAY, "UTC", report)
    if re.match("[AEJS]?DATE|MOYR|QYR|WKYR", display):
        return r_times.dates(numbers / SECONDS_PER_DAY - _SPSS_DAYS_TO_1970, report)
    return pd.to_timedelta(numbers, unit="s").array if re.match("[DM]?TIME", display) else None
