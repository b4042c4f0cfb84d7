"""Columns of float32, whose 0.3 must equal the 0.3 that a user types."""

import numpy as np

from rlike.arrays import Floats
from rlike.expressions.calls import Call
from rlike.expressions.operands import Operand
from rlike.expressions.values import Matrix, Numeric
from rlike.formulas.nodes import Apply, Name

# These widen a column without changing its digits.
_KEEPING_DIGITS = ("(", "-", "+", "I", "abs", "as.numeric", "as.double", "as.vector")


def as_stored(numbers: Floats, column: Operand, call: Call) -> Floats:
    """The numbers as `column` would hold them, to be compared with its values."""
    node, value = column.node, column.value
    while isinstance(node, Apply) and node.function in _KEEPING_DIGITS and len(node.arguments) == 1:
        node = node.arguments[0]
    if node is not column.node and isinstance(node, Name):
        value = call.operand(node).value
    if not isinstance(value, Numeric | Matrix) or value.values.dtype not in (np.float16, np.float32):
        return numbers
    with np.errstate(over="ignore"):
        stored = numbers.astype(value.values.dtype)
    return np.where(np.isinf(stored), numbers, stored)
