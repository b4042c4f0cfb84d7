"""A sequence of whole numbers that is floats in arithmetic, as in R, and integers as an index."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlike.arrays import Floats

_LARGEST_EXACT = 2**53


class Whole(int):
    """An int that NumPy takes as a float, so that an array of integers to its power cannot overflow."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: Any) -> Any:
        floats = (float(one) if isinstance(one, Whole) else one for one in inputs)
        return getattr(ufunc, method)(*floats, **options)


def _element(value: Any) -> Any:
    return Whole(value) if isinstance(value, float) and value.is_integer() else value


class WholeNumbers(np.ndarray[Any, np.dtype[np.float64]]):
    """An array of floats whose elements come out as integers."""

    def __getitem__(self, key: Any) -> Any:
        return _element(super().__getitem__(key))

    def __iter__(self) -> Iterator[Any]:
        return map(_element, self.view(np.ndarray))

    def tolist(self) -> Any:
        return [*map(_element, super().tolist())]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """`seq(1, 5) - 1` can still index a list. Any other result is a plain array."""
        array = array.view(np.ndarray)
        if return_scalar or not array.ndim:
            return array[()]
        is_linear = context is not None and context[0] in (np.add, np.subtract, np.multiply, np.negative)
        return indexing_if_whole(array) if is_linear and array.dtype == float else array

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))


def indexing_if_whole(values: Floats) -> Floats:
    """The same numbers, able to index a list if all of them are whole."""
    is_whole = all((part == np.rint(part)).all() for part in (values[:2], values))
    return values.view(WholeNumbers) if is_whole and (np.abs(values) < _LARGEST_EXACT).all() else values
