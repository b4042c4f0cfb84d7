"""What a file says about its columns, kept in the frame's `attrs`."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd


class _Shared(dict[str, Any]):
    def __deepcopy__(self, memo: object) -> Self:
        # Each operation on a frame deep-copies its attrs, and a survey has thousands of labels.
        return self


def describe(frame: pd.DataFrame, attribute: str, by_column: Mapping[str, Any]) -> None:
    """Stores one of R's attributes, such as "label", if any column has it."""
    if by_column:
        frame.attrs[attribute] = _Shared(by_column)
