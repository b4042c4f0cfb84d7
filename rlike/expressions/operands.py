"""An evaluated argument, which knows its own text so that an error can name it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError, listing
from rlike.expressions import coerce
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, kind, length, logical
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Name, Node, String


@dataclass(slots=True)
class Operand:
    value: Value
    node: Node

    @property
    def label(self) -> str:
        if isinstance(self.node, String):
            return f'"{self.node.value}"'
        return f"'{self.node.text if isinstance(self.node, Name) else deparse(self.node)}'"

    def floats(self) -> Floats:
        """The numbers, with a matrix's shape."""
        if isinstance(self.value, Factor):
            raise InputError(f"{self.label} is {kind(self.value)}, but numbers are needed here.")
        return coerce.as_floats(self.value)

    def vector(self) -> Floats:
        return self.floats().ravel(order="F")

    def columns(self) -> Floats:
        values = self.floats()
        return values if values.ndim == 2 else values[:, None]

    def finite(self) -> Floats:
        """The numbers of a single column, which may be NA but not infinite."""
        self.require_one_column()
        values = self.vector()
        if np.isinf(values).any():
            raise self.has_infinite_values()
        return values

    def require_one_column(self) -> None:
        if isinstance(self.value, Matrix) and self.value.values.shape[1] != 1:
            raise InputError(f"{self.label} has several columns, but one is needed here.")

    def has_infinite_values(self) -> InputError:
        return InputError(f"{self.label} has infinite values. Remove those rows or make them NA.")

    def truth(self) -> Ints:
        """Logical codes; any number but zero is TRUE."""
        if isinstance(self.value, Logical):
            return self.value.codes
        if isinstance(self.value, Factor):
            raise InputError(f"{self.label} is {kind(self.value)}, but TRUE or FALSE is needed here.")
        return logical(self.value.values != 0, np.isnan(self.value.values)).codes

    def factor(self) -> Factor:
        return coerce.as_factor(self.value, lambda: f"'factor({self.label[1:-1]})'")

    def like(self, values: Floats) -> Value:
        """New numbers with this operand's column names."""
        return Matrix(values, self.value.names) if isinstance(self.value, Matrix) else Numeric(values)

    def coded_by(self, levels: tuple[str, ...], ordered: bool = False) -> Factor:
        """The labels as a factor with the levels that a fit learned."""
        factor, places = coerce.matched(self.value, levels)
        if -1 in places:
            unseen = [factor.levels[code] for code in coerce.used_levels(factor).tolist() if places[code] < 0]
            if unseen:
                raise InputError(
                    f"{self.label} has new levels {listing(unseen)}. The fit knows only {listing(levels)}."
                )
        return Factor(coerce.recode(factor.codes, places), levels, ordered)


def common_length(operands: Sequence[Operand]) -> int:
    """The rows of a result. Only a single value is recycled: R's wider rule hides mistakes."""
    lengths = [length(operand.value) for operand in operands]
    long = [place for place, rows in enumerate(lengths) if rows != 1]
    for place in long[1:]:
        if lengths[place] != lengths[long[0]]:
            raise InputError(
                f"{operands[long[0]].label} has {lengths[long[0]]:,} values but {operands[place].label} has "
                f"{lengths[place]:,}. To test against several values use %in%; to repeat values use rep()."
            )
    return lengths[long[0]] if long else 1


def conformed(operands: Sequence[Operand]) -> list[Floats]:
    """The numbers of each operand, in shapes that broadcast as R recycles."""
    common_length(operands)
    arrays = [operand.floats() for operand in operands]
    widths = {array.shape[1] for array in arrays if array.ndim == 2}
    if len(widths) > 1:
        raise InputError(f"{' and '.join(operand.label for operand in operands)} differ in their columns.")
    return [array[:, None] if array.ndim == 1 else array for array in arrays] if widths else arrays


def shaped(values: Floats, operands: Sequence[Operand]) -> Value:
    """The result of `conformed` numbers, with the first column names among the operands."""
    if values.ndim == 1:
        return Numeric(values)
    names = [operand.value.names for operand in operands if isinstance(operand.value, Matrix)]
    return Matrix(values, next(filter(None, names), None))


def shaped_truth(codes: Ints, operands: Sequence[Operand]) -> Value:
    """As `shaped`, for logical codes. Several columns become a matrix of zeros and ones."""
    if codes.ndim == 1 or codes.shape[1] == 1:
        return Logical(codes.ravel())
    return shaped(coerce.as_floats(Logical(codes)), operands)
