"""Tells a column of numbers that was read as text from a true text column."""

import re
from collections.abc import Sequence

from rlike.errors import InputError, listing
from rlike.expressions.values import Factor

# With fewer distinct numbers, text such as "1", "2", "3+" is more likely a true factor.
MANY_NUMBERS = 8
MOST_DECORATIONS = 4
MOST_MARKS = 6

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECORATED = re.compile(r"([-−+($€£¥]{0,3}) ?\d+(?:[.,'’\s]\d{3})*(?:[.,]\d+)?(\s?[-%€)]|\s\D{1,8})?")
_MISSING_MARK = re.compile(r"\W*|#\S+|n[./]?[ad]\.?|nan|null|missing", re.IGNORECASE)
_CODE = re.compile(r"[A-Z].*\d.*")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


def is_missing_mark(text: str) -> bool:
    """Whether the text is one of the usual ways to write that a value is missing."""
    return bool(_MISSING_MARK.fullmatch(text.strip()))


def _are_identifiers(levels: Sequence[str], others: Sequence[str]) -> bool:
    """Tickets and invoices are numbered with plain digits, many of them after letters: `PC 17609`."""
    codes = sum(bool(_CODE.fullmatch(other)) for other in others)
    plain = sum(level.strip().isdigit() for level in levels)
    return codes >= max(MANY_NUMBERS, len(others) / 2) and plain + len(others) == len(levels)


def _have_decimal_commas(levels: Sequence[str], others: Sequence[str]) -> bool:
    """Among the levels 1 and 2, the level `1,2` is a choice of both."""
    written = [other for other in others if other]
    if not written or len(levels) < 2 or not all(map(_DECIMAL_COMMA.fullmatch, written)):
        return False
    return not {part for text in written for part in text.split(",")} <= set(levels)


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
    only_marks = all(map(is_missing_mark, others))
    start = f"'{name}' looks like numbers but is text"
    if not others:
        # Whole numbers held as text are often codes, such as postcodes.
        is_measured = numbers >= MANY_NUMBERS and not all(level.strip().isdigit() for level in levels)
        return (
            f"{start}, such as {listing(levels[:3])}. Convert it with pd.to_numeric." if is_measured else None
        )
    is_decorated = any(map(_DECORATED.fullmatch, others)) and _looks_decorated(levels)
    if is_decorated or _have_decimal_commas(levels, others):
        return (
            f"{start}, because of cells such as {listing(others[:3])}. Remove their units, signs or "
            "thousands separators; for decimal commas, read the file with dec=','."
        )
    if numbers < (2 if only_marks else max(MANY_NUMBERS, 2 * len(others))) or _are_identifiers(
        levels, others
    ):
        return None
    cause = f"{start}, because of the cells {listing(others)}. Correct them"
    # A cell with a digit holds a value, which marking it as missing would erase.
    if len(others) > MOST_MARKS or (not only_marks and re.search(r"\d", "".join(others))):
        return f"{cause}."
    return f"{cause} or, if they mark missing values, read the file with na_strings={[*others, 'NA']}."


def refuse_spoiled_numbers(name: str, variable: Factor) -> None:
    """Stops a column of numbers from entering a model as one dummy per distinct value."""
    if variable.is_text and (message := why_spoiled(name, variable.levels)):
        raise InputError(f"{message} To use it as a factor, wrap it in factor().")
