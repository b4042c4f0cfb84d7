"""Numbers to a fixed count of decimals, for tables."""

from rlike.rtext.numbers import format_c


def decimal_text(x: float, places: int, figures: int | None = None) -> str:
    """So many decimals, unless they would hide the number or go on past a double's precision.

    It then has so many significant `figures`, by default as many as `places`, in scientific notation.
    """
    if 0 < abs(x) < 10.0**-places or abs(x) >= 1e15:
        return format_c(x, max((figures or places) - 1, 1), 0, "e")
    return format_c(x, places, 0, "f")
