"""The nine sample quantiles of Hyndman and Fan (1996), The American Statistician 50, 361-365."""

import numpy as np

from rlike.arrays import Floats

# Types 4 to 9 put the k-th of n values at the probability (k - a) / (n + 1 - a - b).
_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 7: (1, 1), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}


def sorted_quantiles(ordered: Floats, probabilities: Floats, rule: int) -> Floats:
    """The quantiles of sorted values.

    NumPy's differ from R's where rounding leaves n p just short of whole, as 100 * 0.29, and at infinity.
    """
    count = len(ordered)
    a, b = _POSITIONS.get(rule, (-0.5, 1.5) if rule == 3 else (0, 1))
    place = a + probabilities * (count + 1 - a - b)
    rank = np.floor(place if rule == 7 else place * (1 + 2.0**-50))
    share = np.maximum(place - rank, 0)
    if rule <= 3:
        share = np.where(share > 0, 1, rank % 2 if rule == 3 else (rule - 1) / 2)
    below, above = (ordered[np.clip(rank + step, 0, count - 1).astype(np.intp)] for step in (-1, 0))
    with np.errstate(invalid="ignore"):
        between = np.where(share == 1, above, (1 - share) * below + share * above)
    return np.asarray(np.where((share == 0) | (below == above), below, between), float)
