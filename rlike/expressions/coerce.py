"""R's conversions between numbers, logicals, text and factors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.errors import LimitError
from rlike.expressions.collation import collation_order
from rlike.expressions.dates import date_texts
from rlike.expressions.limits import MAX_DISTINCT, MAX_LEVELS
from rlike.expressions.values import LOGICAL_LEVELS, Factor, Logical, Matrix, Numeric, Value
from rlike.rtext.numbers import as_character

_LOGICAL_NUMBERS = np.array([0.0, 1.0, np.nan])


def as_floats(value: Numeric | Logical | Matrix) -> Floats:
    if isinstance(value, Logical):
        return _LOGICAL_NUMBERS[value.codes]
    return value.values.astype(np.float64, copy=False)


def code_numbers(codes: Ints, first: float = 0.0) -> Floats:
    """Codes as numbers that count from `first`, with NaN for NA."""
    return np.where(codes < 0, np.nan, codes + first)


def as_vector(value: Value) -> Numeric | Logical | Factor:
    """A matrix unrolled by columns."""
    return Numeric(value.values.ravel(order="F")) if isinstance(value, Matrix) else value


def number_texts(values: NDArray[Any]) -> list[str]:
    """R's as.character."""
    if values.dtype.kind in "iu":
        return [str(item) for item in values.tolist()]
    if values.dtype.itemsize < 8:
        # Widening would turn a float32 0.1 into 0.100000001490116.
        values = values.astype(str).astype(np.float64)
    return [_number_text(item) for item in (values + 0.0).tolist()]


def _number_text(number: float) -> str:
    text = f"{number:.15g}"
    # Short of a run of zeros or an exponent, C and R agree, and C is many times faster.
    return as_character(number) if "000" in text or "e" in text or "n" in text else text


def text_numbers(texts: Sequence[str]) -> Floats:
    """The numbers that the texts spell, and NaN for the others."""
    return np.array([_spelled_number(text) for text in texts], np.float64)


def _spelled_number(text: str) -> float:
    try:
        return np.nan if "_" in text else float(text)
    except ValueError:
        return np.nan


def recode(codes: Ints, new_codes: Sequence[int] | Ints) -> Ints:
    """`new_codes[codes]`, where NA stays NA."""
    lookup = np.full(len(new_codes) + 1, -1, np.int32)
    lookup[:-1] = new_codes
    return lookup.take(codes)


def example_rows(codes: Ints, count: int) -> Ints:
    """A row with each of the `count` codes."""
    rows = np.empty(count + 1, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows[:-1]


def codes_in(texts: Sequence[str], levels: Sequence[str]) -> list[int]:
    """Each text's place among the levels, or -1."""
    places = {level: place for place, level in enumerate(levels)}
    return [places.get(text, -1) for text in texts]


def labelled(codes: Ints, labels: Sequence[str], ordered: bool = False) -> Factor:
    """A factor in which codes with the same label become one level."""
    levels = tuple(dict.fromkeys(labels))
    return Factor(
        codes if len(levels) == len(labels) else recode(codes, codes_in(labels, levels)), levels, ordered
    )


def text_vector(codes: Ints, texts: Sequence[str]) -> Factor:
    """R's character vector `texts[codes]`."""
    merged = labelled(codes, texts)
    return distinct_text_vector(merged.codes, merged.levels)


def distinct_text_vector(codes: Ints, texts: Sequence[str]) -> Factor:
    """As `text_vector`, for texts that are known to differ."""
    order = collation_order(texts)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return Factor(recode(codes, places), tuple(texts[place] for place in order.tolist()), is_text=True)


def as_factor(value: Value, label: Callable[[], str] | None = None) -> Factor:
    """R's as.factor. The levels of numbers and logicals are their sorted distinct values."""
    value = as_vector(value)
    if isinstance(value, Factor):
        return replace(value, is_text=False) if value.is_text else value
    if isinstance(value, Logical):
        return drop_unused(Factor(value.codes, LOGICAL_LEVELS))
    codes, distinct = pd.factorize(value.values)
    # Whole numbers may be identifiers. So many fractions are a measurement, and slow to label.
    is_whole = distinct.dtype.kind != "f" or (distinct == np.rint(distinct)).all()
    limit = MAX_DISTINCT if is_whole and not value.unit else MAX_LEVELS
    if len(distinct) > limit:
        what = label() if label else "A factor of these numbers"
        raise LimitError(f"{what} has {len(distinct):,} levels; the limit is {limit:,}. Try cut().")
    order = np.argsort(distinct)
    codes, distinct = recode(codes, np.argsort(order)), distinct[order]
    return labelled(
        codes, date_texts(replace(value, values=distinct)) if value.unit else number_texts(distinct)
    )


def as_text(value: Value) -> Factor:
    """R's as.character."""
    factor = drop_unused(as_factor(value))
    return text_vector(factor.codes, factor.levels)


def texts_of(value: Value) -> list[str]:
    """A text for each element, with "NA" for NA."""
    factor = as_factor(value)
    texts = (*factor.levels, "NA")
    return [texts[code] for code in factor.codes.tolist()]


def used_levels(factor: Factor) -> Ints:
    seen = np.zeros(len(factor.levels) + 1, bool)
    seen[factor.codes] = True
    return np.flatnonzero(seen[:-1])


def with_levels(factor: Factor, levels: tuple[str, ...]) -> Factor:
    """The same labels coded by other levels. A label that is not among them becomes NA."""
    if levels == factor.levels:
        return factor
    return Factor(
        recode(factor.codes, codes_in(factor.levels, levels)), levels, factor.ordered, factor.is_text
    )


def drop_unused(factor: Factor) -> Factor:
    return with_levels(factor, tuple(factor.levels[code] for code in used_levels(factor).tolist()))


def level_places(factor: Factor, levels: Sequence[str], numeric: bool) -> list[int]:
    """The place among `levels` of each of the factor's own levels, or -1."""
    places = codes_in(factor.levels, levels)
    if not numeric or -1 not in places:
        return places
    # The integer 100000 and the float 1e+05 are one number with two spellings.
    by_number = {number: place for place, number in enumerate(text_numbers(levels).tolist())}
    return [
        by_number.get(number, -1) if place < 0 and abs(number) < 2**53 else place
        for place, number in zip(places, text_numbers(factor.levels).tolist(), strict=True)
    ]


def matched(value: Value, levels: Sequence[str]) -> tuple[Factor, list[int]]:
    """`value` as a factor, with its `level_places`."""
    factor = as_factor(value)
    return factor, level_places(factor, levels, isinstance(value, Numeric))
