"""Data frames as R prints them."""

from typing import Any

import numpy as np
import pandas as pd

from rlike.rtext.layout import Table
from rlike.rtext.numbers import format_numbers


def _cells(column: "pd.Series[Any]", digits: int) -> list[str]:
    if column.dtype.kind == "f":
        # Asking a NumPy column for `na_value` would overwrite the marks of `as_nan`.
        return format_numbers(np.asarray(column.astype(float)), digits)
    if column.dtype.kind in "iub":
        return ["NA" if pd.isna(value) else str(value).upper() for value in column.astype(object)]
    cells = zip(column.astype("str").tolist(), column.isna().tolist(), strict=True)
    return ["<NA>" if is_missing else text for text, is_missing in cells]


def frame_table(frame: pd.DataFrame, digits: int = 7, *, row_names: bool = True, right: bool = True) -> Table:
    """R's print of a data frame, with its index as the row names."""
    rows = [str(label) if row_names else "" for label in frame.index]
    columns = [_cells(column, digits) for _, column in frame.items()]
    return Table(columns, rows, [str(name) for name in frame.columns], right=right)
