"""New columns beside the rows of a data frame, as broom lays them out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rlike.arrays import Floats, frame_of
from rlike.design.model_data import AnyData
from rlike.design.sources import as_source
from rlike.errors import InputError


def with_columns(frame: pd.DataFrame, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """What `augment` returns: the rows, led by their names unless those only count them, and new columns."""
    added = frame_of([np.array(values) for values in columns.values()], frame.index, list(columns))
    if replaced := columns.keys() & set(frame.columns.tolist()):
        frame = frame.drop(columns=list(replaced))
    result = pd.concat([frame, added], axis=1)
    index = result.index
    counts = len(index) and (index[0] in (0, 1, "1")) and _numbers_from(index, int(index[0]))
    if len(index) and not counts and ".rownames" not in result:
        result.insert(0, ".rownames", index.to_flat_index().astype(str))
    return result


def _numbers_from(index: "pd.Index[int]", start: int) -> bool:
    numbers = pd.RangeIndex(start, start + len(index))
    return index.equals(numbers) or (index.dtype == "str" and index.equals(numbers.astype(str)))


def beside_data(rows: AnyData, data: object, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """Values of the fit's rows, beside the data that it was fitted to. Rows that it dropped get NaN."""
    frame, predictors = as_source(data).to_pandas(), rows.predictors
    if frame.index.equals(predictors.index):
        return with_columns(frame, columns)
    if frame.index.equals(predictors.labels):
        places = predictors.positions
    elif frame.index.is_unique:
        places = frame.index.get_indexer(predictors.index)
    else:
        places = np.array([-1])
    if places is None or (places < 0).any():
        raise InputError(
            "'data' must hold the rows of the fit, under the same index. For other rows pass 'newdata'."
        )
    spread = {name: np.full(len(frame), np.nan) for name in columns}
    for name, values in columns.items():
        spread[name][places] = values
    return with_columns(frame, spread)
