"""Round numbers that cut a range into classes, and the rules for how many classes to have."""

import math

import numpy as np

from rlike.arrays import Floats
from rlike.rtext import signif

RULES = ("sturges", "scott", "fd", "freedman-diaconis")


def pretty(low: float, high: float, count: int) -> Floats:
    """About `count` equal steps that cover the range, each 1, 2 or 5 times a power of ten, as R's pretty."""
    size = max(abs(low), abs(high))
    if high - low > 1e-15 * count * size:
        cell = (high - low) / count
    else:
        cell = 0.75 * (9 + size / 10 if size > 10 else size or 1)
    unit = base = 10.0 ** math.floor(math.log10(cell))
    # R leans toward the larger unit, and most of all toward 5.
    for multiple, bias in (2, 1.5), (5, 2.75), (10, 1.5):
        if multiple * base - cell < bias * (cell - unit):
            unit = multiple * base
    first, last = math.floor(low / unit + 1e-10), math.ceil(high / unit - 1e-10)
    if first == last:
        first, last = (first - 1, last) if first >= 0 else (first, last + 1)
    steps = np.arange(first, last + 1, dtype=float)
    # Dividing by a whole number gives the double that is nearest to the decimal.
    return steps / round(1 / unit) if 1e-15 < unit < 1 else steps * unit


def class_count(x: Floats, rule: str) -> int:
    """The number of classes by the rule of Sturges, of Scott, or of Freedman and Diaconis."""
    if rule == "sturges" or len(x) < 2:
        return math.ceil(math.log2(len(x)) + 1)
    width = 0.0
    if rule != "scott":
        # Where the quartiles coincide, quantiles further out take their place.
        rounded = signif(x, 5)
        for tail in 0.5 ** np.arange(2, 10):
            spread = float(np.diff(np.quantile(rounded, [tail, 1 - tail]))[0])
            if width := spread / (1 - 2 * tail):
                break
    width = (width or 3.5 * float(x.std(ddof=1))) * len(x) ** (-1 / 3)
    return max(math.ceil(np.ptp(x) / width), 1) if width else 1
