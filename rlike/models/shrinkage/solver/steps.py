"""What one step of least angle regression changes, and the model that it reaches."""

from typing import NamedTuple

from rlike.arrays import Floats


class Move(NamedTuple):
    """A change to the active set at a knot.

    `event` is "added", "collinear", "zero" (the lasso's drop) or "stalled" (that of stagewise).
    """

    column: int
    event: str


class Step(NamedTuple):
    moves: tuple[Move, ...]
    slopes: Floats
    level: float
    rss: float
    size: int
    share: float
    length: float
