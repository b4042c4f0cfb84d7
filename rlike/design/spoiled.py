"""Tells a column of numbers that was read as text from a true text column."""

import re
from collections.abc import Sequence

from rlike.errors import InputError, listing
from rlike.expressions.values import Factor

# With fewer distinct numbers, text such as "1", "2", "3+" is more likely a true factor.
MANY_NUMBERS = 8
MOST_DECORATIONS = 4

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECORATED = re.compile(r"([-−+($€£¥]{0,3}) ?\d+(?:[.,'’\s]\d{3})*(?:[.,]\d+)?(\s?[-%€)]|\s\D{1,8})?")
_MISSING_MARK = re.compile(r"\W*|#\S+|n[./]?[ad]\.?|nan|null|missing", re.IGNORECASE)


def _looks_decorated(texts: Sequence[str]) -> bool:
    """Whether the texts are numbers with one style of separators, sign, currency or unit."""
    matches = [_DECORATED.fullmatch(text) for text in texts]
    decorations = [match.groups() for match in matches if match]
    is_common = len(decorations) >= max(MANY_NUMBERS, 0.8 * len(texts))
    return is_common and len(set(decorations)) <= MOST_DECORATIONS


def why_spoiled(name: str, levels: Sequence[str]) -> str | None:
    """A message, if the text column with these distinct values is meant to hold numbers."""
    others = [level for level in levels if not _NUMBER.fullmatch(level.strip())]
    numbers = len(levels) - len(others)
    only_marks = all(_MISSING_MARK.fullmatch(other.strip()) for other in others)
    start = f"'{name}' looks like numbers but is text"
    if not others:
        # Whole numbers held as text are often codes, such as postcodes.
        is_measured = numbers >= MANY_NUMBERS and not all(level.strip().isdigit() for level in levels)
        return (
            f"{start}, such as {listing(levels[:3])}. Convert it with pd.to_numeric." if is_measured else None
        )
    if any(map(_DECORATED.fullmatch, others)) and _looks_decorated(levels):
        return (
            f"{start}, because of cells such as {listing(others[:3])}. Remove their units, signs or "
            "thousands separators; for decimal commas, read the file with dec=','."
        )
    if numbers >= (2 if only_marks else max(MANY_NUMBERS, 2 * len(others))):
        marks = [*others[:6], "NA"]
        return (
            f"{start}, because of the cells {listing(others)}. Correct them or, if they mark missing values, "
            f"read the file with na_strings={marks}."
        )
    return None


def refuse_spoiled_numbers(name: str, variable: Factor) -> None:
    """Stops a column of numbers from entering a model as one dummy per distinct value."""
    if variable.is_text and (message := why_spoiled(name, variable.levels)):
        raise InputError(f"{message} To use it as a factor, wrap it in factor().")
