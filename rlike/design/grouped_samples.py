"""Rows in groups: the factors that tell them apart, and a sample that is split by them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlike.arrays import Floats, Ints
from rlike.design.groups import grouping_of
from rlike.design.variables import kind_of
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.values import Factor, Matrix, Value


def grouping(value: Value, name: str) -> Factor:
    """One variable as a factor."""
    return coerce.as_factor(value, lambda: f"'{name}'")


def split(values: Any, codes: Ints, count: int) -> list[NDArray[Any]]:
    """The values of each of `count` groups, in their own order."""
    # NumPy sorts short integers in linear time.
    ordered = values[np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")]
    ends = np.cumsum(np.bincount(codes, minlength=count)).tolist()
    return [ordered[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True)
class GroupedSample:
    """A sample `y` with no missing value, and the code of each value's group. No group is empty."""

    y: Floats
    codes: Ints
    levels: tuple[str, ...]
    response_name: str
    group_name: str

    @classmethod
    def of(cls, y: Floats, response_name: str, by: Mapping[str, Value]) -> "GroupedSample":
        """The groups are the combinations of the variables in `by`."""
        for name, value in by.items():
            if isinstance(value, Matrix) and value.values.shape[1] > 1:
                raise InputError(f"'{name}' must be one column of group labels, but it is {kind_of(value)}.")
        factors = [grouping(value, name) for name, value in by.items()]
        missing = np.logical_or.reduce([np.isnan(y), *(factor.codes < 0 for factor in factors)])
        if missing.any():
            y, factors = y[~missing], [Factor(one.codes[~missing], one.levels) for one in factors]
        found = grouping_of(tuple(by), factors)
        codes, levels = found.codes.astype(np.intp), tuple(found.levels.labels())
        if len(levels) < 2:
            raise InputError(
                f"'{':'.join(by)}' must have at least 2 groups with observations, not {len(levels)}."
            )
        return cls(y, codes, levels, response_name, ":".join(by))

    def sizes(self) -> Floats:
        return np.bincount(self.codes).astype(float)

    def totals(self, values: Floats) -> Floats:
        """The sum in each group of a value for each row."""
        return np.asarray(np.bincount(self.codes, values), float)

    def samples(self) -> list[Floats]:
        return split(self.y, self.codes, len(self.levels))
