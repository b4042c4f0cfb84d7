"""Dense ranks: the distinct values, or combinations of them, numbered from 0 in sorted order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arrays import Ints


def joint_ranks(keys: Sequence[NDArray[Any]]) -> tuple[Ints, int]:
    """The rank of each row's combination of keys among the distinct ones, as int32, and their number."""
    codes, count = _ranks(keys[0])
    for key in keys[1:]:
        inner, size = _ranks(key)
        codes, count = _ranks(codes.astype(np.int64) * size + inner)
    return codes, count


def _ranks(key: NDArray[Any]) -> tuple[Ints, int]:
    if len(key) and np.can_cast(key.dtype, np.intp):
        least, most = int(key.min()), int(key.max())
        # Most identifiers are close together, and then a table is several times faster than hashing.
        if most - least < 4 * len(key):
            places = np.subtract(key, least, dtype=np.intp)
            seen = np.zeros(most - least + 1, bool)
            seen[places] = True
            return (np.cumsum(seen, dtype=np.int32) - 1)[places], int(np.count_nonzero(seen))
    codes, distinct = pd.factorize(key, sort=True, use_na_sentinel=False)
    return codes.astype(np.int32), len(distinct)
