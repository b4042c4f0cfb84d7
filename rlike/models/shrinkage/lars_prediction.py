"""What predict gives for a lars fit to a matrix."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Labelled
from rlike.expressions.foreign import column_names
from rlike.reports.base import Report, Section
from rlike.rtext import numeric_table, numeric_vector


@dataclass(frozen=True, eq=False)
class LarsPrediction(Report):
    """The points `s` on a lars path, with the `fit` or the `coefficients` there, as in R's list."""

    s: Floats | float
    fraction: Floats | float
    mode: str
    fit: "Labelled | None" = None
    coefficients: "Labelled | None" = None
    _is_labelled: bool = True

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name in ("s", "fraction"):
            yield from (f"${name}", numeric_vector(np.atleast_1d(getattr(self, name)), None, digits), "")
        yield f'$mode\n[1] "{self.mode}"\n'
        is_fit = self.coefficients is None
        values = self.fit if is_fit else self.coefficients
        assert values is not None
        yield "$fit" if is_fit else "$coefficients"
        # As R's matrices do, rows without labels print as [1,] and so on.
        rows = values.index if isinstance(values, pd.Series | pd.DataFrame) and self._is_labelled else None
        if len(values.shape) == 1:
            yield numeric_vector(np.asarray(values), rows, digits)
        else:
            yield numeric_table(
                np.asarray(values), rows if is_fit else None, None if is_fit else column_names(values), digits
            )
        yield ""
