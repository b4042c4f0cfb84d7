"""`augment` for a model whose only row-wise results are its predictions."""

import contextlib
from typing import cast

import numpy as np
import pandas as pd

from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData
from rlike.design.sources import as_source, is_partitioned, needs_all_rows
from rlike.design.tables import frame_table_of
from rlike.errors import InputError
from rlike.expressions.values import array_of
from rlike.inference.folds import AnyData
from rlike.inference.tidy import beside_data, with_columns


def with_predictions(
    rows: AnyData, data: object, newdata: object, predicted: "pd.Series[float]", residuals: bool = True
) -> pd.DataFrame:
    """`newdata`, or else the fit's rows, with `.fitted` and, where the response is known, `.resid`."""
    if is_partitioned(predicted):
        needs_all_rows("augment()")
    fitted: Floats = np.asarray(predicted)
    observed = _observed(rows, newdata) if residuals else None
    columns = {".fitted": fitted} | ({} if observed is None else {".resid": observed - fitted})
    bare = pd.DataFrame(index=predicted.index)
    if newdata is not None:
        is_array = isinstance(newdata, np.ndarray | pd.Series | list | tuple)
        return with_columns(bare if is_array else as_source(newdata, "newdata").to_pandas(), columns)
    if data is None:
        data = frame_table_of(cast(FormulaData, rows)) if isinstance(rows.design, FormulaDesign) else bare
    return beside_data(rows, data, columns)


def _observed(rows: AnyData, newdata: object) -> Floats | None:
    if newdata is None:
        return rows.y
    if isinstance(rows.design, FormulaDesign):
        # New rows need not have the response.
        with contextlib.suppress(InputError):
            return np.ravel(array_of(rows.design.read_response(newdata)))
    return None
