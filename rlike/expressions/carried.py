"""A factor's own contrasts, carried by a pandas Categorical.

They travel as the name of its categories, which pandas keeps through filtering, sorting, joining and
pickling, and ignores when it compares two types. A frame's `attrs` would be lost in a merge.
"""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rlike.expressions.values import Contrast


@dataclass(frozen=True, eq=False)
class OwnContrasts:
    """A contrast function's name or a matrix, and the levels for which it was set."""

    levels: tuple[str, ...] = field(repr=False)
    contrast: str | Contrast = field(repr=False)


def carrying(column: pd.Categorical, contrast: str | Contrast) -> "pd.Categorical[Any]":
    """The same factor with these contrasts as its own."""
    categories = column.categories
    named = categories.rename(OwnContrasts(tuple(categories), contrast))
    return pd.Categorical.from_codes(column.codes, dtype=pd.CategoricalDtype(named, column.ordered))


def carried_contrast(categories: "pd.Index[Any]") -> str | Contrast | None:
    """The contrasts that the categories carry. As in R, they lapse when levels are dropped or reordered."""
    own = categories.name
    return own.contrast if isinstance(own, OwnContrasts) and own.levels == tuple(categories) else None
