"""Functions of text, and the parts of a date as text. Each works once per distinct value."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from rlike.errors import InputError, LimitError
from rlike.expressions import coerce
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.dates import clock_times, date_texts
from rlike.expressions.factors import crossed
from rlike.expressions.limits import MAX_PATTERN_REPEATS, check_size
from rlike.expressions.values import Factor, Logical, Numeric, Value

functions = Functions()


_POSIX_CLASSES = {
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:alnum:]": "a-zA-Z0-9",
    "[:upper:]": "A-Z",
    "[:lower:]": "a-z",
    "[:space:]": r"\s",
    "[:punct:]": r"!-/:-@\[-`{-~",
}


def _edited(call: Call, edit: Callable[[str], str]) -> Factor:
    text = coerce.as_text(call["x"].value)
    return coerce.text_vector(text.codes, [edit(level) for level in text.levels])


def _tested(call: Call, test: Callable[[str], object]) -> Logical:
    text = coerce.as_factor(call["x"].value)
    return Logical(coerce.recode(text.codes, [int(bool(test(level))) for level in text.levels]))


@functions.define("paste", "... sep")
@functions.define("paste0", "...")
def _paste(call: Call) -> Value:
    operands = call.dots() or [call["..."]]
    parts = [coerce.as_factor(operand.value) for operand in operands]
    parts = [
        Factor(np.where(part.codes < 0, len(part.levels), part.codes.astype(np.intp)), (*part.levels, "NA"))
        for part in parts
    ]
    pasted = crossed(parts, operands, call.string("sep", " " if called(call) == "paste" else ""))
    return coerce.text_vector(pasted.codes, pasted.levels)


@functions.define("tolower toupper trimws", "x")
def _tidied(call: Call) -> Value:
    edits: dict[str, Callable[[str], str]] = {
        "tolower": str.lower,
        "toupper": str.upper,
        "trimws": lambda text: text.strip(" \t\r\n"),
    }
    return _edited(call, edits[called(call)])


@functions.define("substr", "x start stop")
def _substr(call: Call) -> Value:
    start, stop = call.whole("start", minimum=0), call.whole("stop", minimum=0)
    return _edited(call, lambda text: text[max(start - 1, 0) : stop])


@functions.define("nchar", "x")
def _nchar(call: Call) -> Value:
    text = coerce.as_factor(call["x"].value)
    return Numeric(np.array([*map(len, text.levels), np.nan])[text.codes])


@functions.define("startsWith", "x prefix")
def _starts_with(call: Call) -> Value:
    prefix = call.string("prefix", "")
    return _tested(call, lambda text: text.startswith(prefix))


@functions.define("endsWith", "x suffix")
def _ends_with(call: Call) -> Value:
    suffix = call.string("suffix", "")
    return _tested(call, lambda text: text.endswith(suffix))


def _refuse_slow(call: Call, pattern: str) -> None:
    """Refuses a pattern with nested repeats, on which Python's matcher takes exponential time."""
    unescaped = re.sub(r"\\.", "", pattern)
    if re.search(r"\)[*+{]", unescaped):
        raise LimitError(f"The pattern in {call.text} repeats a group, which could take forever to match.")
    check_size(len(re.findall(r"[*+?{]|\(", unescaped)), MAX_PATTERN_REPEATS, call.text, "repeats and groups")


@functions.define("grepl", "pattern x ignore.case perl fixed")
def _grepl(call: Call) -> Value:
    pattern = call.string("pattern", "")
    if call.flag("fixed"):
        pattern = re.escape(pattern)
    _refuse_slow(call, pattern)
    for name, characters in _POSIX_CLASSES.items():
        pattern = pattern.replace(name, characters)
    try:
        search = re.compile(pattern, re.IGNORECASE if call.flag("ignore.case") else 0).search
    except (re.error, OverflowError) as error:
        raise InputError(f"The pattern in {call.text} cannot be read: {error}.") from None
    return Logical(np.maximum(_tested(call, search).codes, 0))


@functions.define("format strftime", "x format")
@functions.define("months weekdays", "x abbreviate")
@functions.define("quarters", "x")
def _date_part(call: Call) -> Value:
    x, name = call["x"], called(call)
    if not isinstance(x.value, Numeric) or not x.value.unit:
        raise InputError(f"{name}() needs dates, which {x.label} is not. Use as.Date().")
    codes, distinct = pd.factorize(x.value.values)
    dates = Numeric(distinct, x.value.unit, x.value.zone)
    if name in ("format", "strftime"):
        return coerce.text_vector(codes, date_texts(dates, call.string("format", "") or None))
    times = clock_times(dates)
    if name == "quarters":
        return coerce.text_vector(codes, [f"Q{quarter}" for quarter in times.quarter])
    words = times.month_name() if name == "months" else times.day_name()
    return coerce.text_vector(codes, list(words.str[:3] if call.flag("abbreviate") else words))
