"""What prcomp, pcr and plsr share: cross-products, scaling, and lists of component numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlike.arguments import whole_number
from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.samples import vector
from rlike.errors import InputError, listing
from rlike.models.components.solver import CrossProducts


def crossprod_of(data: AnyData) -> CrossProducts:
    return CrossProducts.of_rows(data.rows()) if data.is_wide else CrossProducts.of_triangle(data.triangle())


def flag_or_numbers(value: object, argument: str, names: Sequence[str]) -> bool | Floats:
    """True, False, or a number for each column. A Series is matched by name."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, pd.Series) and value.index.is_unique and set(names) <= set(value.index):
        value = value.loc[list(names)]
    numbers = np.array(vector(value, argument))
    if len(numbers) != len(names) or not np.isfinite(numbers).all():
        raise InputError(f"'{argument}' must be True, False, or {len(names):,} finite numbers, one a column.")
    return numbers


def divisors(x: CrossProducts, scale: bool | Floats, names: Sequence[str]) -> Floats:
    """What each column is divided by: its standard deviation if `scale` is True."""
    if scale is False:
        return np.ones(len(names))
    unusable = x.norms <= x.rounding if scale is True else scale <= 0
    if unusable.any():
        culprits = listing([names[at] for at in np.flatnonzero(unusable).tolist()])
        if scale is True:
            raise InputError(f"A constant column cannot be scaled to unit variance: {culprits}. Drop it.")
        raise InputError(f"'scale' must be positive, and it is not for {culprits}.")
    return x.norms / np.sqrt(max(x.count - 1, 1)) if scale is True else scale


def component_numbers(value: object, argument: str, most: int, least: int = 1) -> Ints:
    """One number of components or several, checked against the `most` that the fit has."""
    items = np.ravel(np.asarray(value, dtype=object)).tolist()
    numbers = [whole_number(item, argument, least) for item in items]
    if not numbers:
        raise InputError(f"'{argument}' is empty.")
    if max(numbers) > most:
        raise InputError(f"'{argument}' is {max(numbers):,}, but the fit has {most:,} components.")
    return np.array(numbers)


def model_names(counts: Ints | range) -> list[str]:
    return [f"{count} comps" if count else "(Intercept)" for count in counts]


def component_names(numbers: Ints | range) -> list[str]:
    return [f"Comp {number}" for number in numbers]
