"""The QR decomposition of a changing set of columns, applied in place to all the others and the residual.

After k columns have joined, the first k entries of any column are its part inside their span, and the rest
its part outside. Working on the columns, and not on their cross-products, keeps the condition unsquared.
"""

import math

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.numerics.compiled import kernel, step


class ActiveSet:
    """The active columns and their QR decomposition. At most `most` columns can be active.

    `columns` has a row for each predictor, and a last one for the residual.
    """

    def __init__(self, x: Floats, y: Floats, most: int, eps: float) -> None:
        width = x.shape[1]
        self.columns = np.empty((width + 1, len(y)))
        self.columns[:-1], self.columns[-1] = x.T, y
        self.residual = self.columns[-1]
        self.size, self._most = 0, most
        self._order = np.zeros(width, dtype=np.intp)
        self._free = np.ones(width + 1, dtype=bool)
        squares = np.einsum("ij,ij->j", x, x)
        self._least_squares = eps * squares
        self._least_products = eps * np.sqrt(squares * (y @ y))

    @property
    def members(self) -> Ints:
        return self._order[: self.size]

    def add(self, column: int) -> bool:
        """Adds a column unless it lies in the span of the active ones. Returns whether it was added."""
        least = self._least_squares[column]
        if self.size == self._most or not _reflect(self.columns, self._free, column, self.size, least):
            return False
        self._order[self.size] = column
        self.size += 1
        return True

    def drop(self, column: int) -> None:
        position = self.members.tolist().index(column)
        self._order[position : self.size - 1] = self._order[position + 1 : self.size]
        self.size -= 1
        self._free[column] = True
        _rotate(self.columns, self._free, self.members, position, np.empty((self.size, 2)))

    def direction(self) -> Floats:
        """The least-squares slopes of the residual on the members; zero for the other columns."""
        slopes = np.zeros(len(self._order))
        _back_substitute(self.columns, self.members, self.residual[: self.size].copy(), slopes)
        return slopes

    def products(self) -> tuple[Floats, Floats]:
        """Each other column's product with the residual's part inside the span, and with the part outside.

        Both are zero for a column that has nothing but rounding error to add.
        """
        inside, outside = np.zeros(len(self._order)), np.zeros(len(self._order))
        if self.size < self._most:
            least = self._least_squares, self._least_products
            _split_products(self.columns, self._free, self.size, *least, inside, outside)
        return inside, outside


@step
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@step
def subtract(target: Floats, multiple: float, source: Floats) -> None:
    for at in range(len(target)):
        target[at] -= multiple * source[at]


@kernel
def _reflect(columns: Floats, free: Bools, joining: int, size: int, least_square: float) -> bool:
    """Householder's reflection that leaves the joining column one entry outside the span."""
    mirror = columns[joining, size:]
    square = dot(mirror, mirror)
    if square <= least_square:
        return False
    diagonal = -math.copysign(math.sqrt(square), mirror[0])
    mirror[0] -= diagonal
    scale = -1 / (diagonal * mirror[0])
    free[joining] = False
    for column in range(len(columns)):
        if free[column]:
            outside = columns[column, size:]
            subtract(outside, scale * dot(mirror, outside), mirror)
    for at in range(len(mirror)):
        mirror[at] = 0.0
    mirror[0] = diagonal
    return True


@kernel
def _rotate(columns: Floats, free: Bools, members: Ints, gap: int, rotations: Floats) -> None:
    """Givens' rotations that make the members triangular again, after one left from position `gap`."""
    for position in range(gap, len(members)):
        values = columns[members[position]]
        _apply_rotations(values[gap:], rotations[gap:position])
        length = math.hypot(values[position], values[position + 1])
        rotations[position, 0] = values[position] / length
        rotations[position, 1] = values[position + 1] / length
        values[position], values[position + 1] = length, 0.0
    for column in range(len(columns)):
        if free[column]:
            _apply_rotations(columns[column, gap:], rotations[gap:])


@step
def _apply_rotations(values: Floats, rotations: Floats) -> None:
    carried = values[0]
    for at in range(len(rotations)):
        cosine, sine, below = rotations[at, 0], rotations[at, 1], values[at + 1]
        values[at] = cosine * carried + sine * below
        carried = cosine * below - sine * carried
    values[len(rotations)] = carried


@kernel
def _back_substitute(columns: Floats, members: Ints, target: Floats, slopes: Floats) -> None:
    for position in range(len(members) - 1, -1, -1):
        column = members[position]
        slopes[column] = target[position] / columns[column, position]
        subtract(target[:position], slopes[column], columns[column, :position])


@kernel
def _split_products(
    columns: Floats,
    free: Bools,
    size: int,
    least_squares: Floats,
    least_products: Floats,
    inside: Floats,
    outside: Floats,
) -> None:
    residual = columns[len(inside)]
    left = dot(residual[size:], residual[size:])
    for column in range(len(inside)):
        if free[column]:
            rest = columns[column, size:]
            product = dot(rest, residual[size:])
            # By Cauchy and Schwarz, a large product shows that the column reaches outside the span.
            least = least_squares[column]
            if abs(product) > least_products[column] and (
                product**2 > least * left or dot(rest, rest) > least
            ):
                inside[column] = dot(columns[column, :size], residual[:size])
                outside[column] = product
