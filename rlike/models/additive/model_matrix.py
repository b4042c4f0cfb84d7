"""The model matrix of an additive model, held in memory for the passes of penalized IRLS."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.predictors import Predictors
from rlike.models.additive.bases import Indicators, spans
from rlike.models.additive.columns import Columns
from rlike.models.additive.smooths import points_on

_CACHED_CELLS, _FEWEST_BLOCK_ROWS = 1 << 15, 512
# A random effect with fewer cells than this in its columns is cheaper as dense ones.
_FEWEST_SPARSE_CELLS = 20_000


class Effect(NamedTuple):
    """The columns `span` of a random effect, as the place and the value of each row's one entry."""

    span: slice
    cells: Ints
    values: Floats

    @property
    def width(self) -> int:
        return int(self.span.stop - self.span.start)

    def sums(self, vector: Floats) -> Floats:
        return np.asarray(np.bincount(self.cells, self.values * vector, self.width), float)


@dataclass(frozen=True)
class ModelMatrix:
    """`dense` holds the columns at `places`. The rest are those of `effects`."""

    dense: Floats
    places: Ints
    effects: tuple[Effect, ...] = ()

    @staticmethod
    def of(columns: Columns, rows: Predictors) -> "ModelMatrix":
        parts, is_dense, effects = [columns.parametric_values(rows).T], np.ones(columns.width, bool), []
        for smooth, span in columns.each_smooth():
            # Only a wholly penalized smooth is sure to have kept its own indicators as its functions.
            is_sparse = smooth.is_penalized.all() and rows.n * smooth.width >= _FEWEST_SPARSE_CELLS
            if isinstance(smooth.basis, Indicators) and is_sparse:
                cells, values = smooth.basis.cells(points_on(smooth.term, rows))
                by = smooth.multiplier(rows)
                effects.append(Effect(span, cells, values if by is None else values * by))
                is_dense[span] = False
            else:
                parts.append(smooth.values(rows).T)
        return ModelMatrix(
            np.ascontiguousarray(np.concatenate(parts)).T, is_dense.nonzero()[0], tuple(effects)
        )

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def width(self) -> int:
        return len(self.places) + sum(effect.width for effect in self.effects)

    def _blocks(self) -> list[slice]:
        size = max(_CACHED_CELLS // max(len(self.places), 1), _FEWEST_BLOCK_ROWS)
        return list(spans(max(len(self), 1), size))

    def times(self, coefficients: Floats) -> Floats:
        """Xb."""
        total = self.dense @ coefficients[self.places]
        for effect in self.effects:
            total += coefficients[effect.span][effect.cells] * effect.values
        return total

    def sums(self, vector: Floats) -> Floats:
        """X'v."""
        total = np.empty(self.width)
        total[self.places] = vector @ self.dense
        for effect in self.effects:
            total[effect.span] = effect.sums(vector)
        return total

    def products(self, weights: Floats) -> Floats:
        """X'WX, for weights of either sign."""
        square, is_positive = np.zeros((len(self.places),) * 2), weights.min() >= 0
        factors = np.sqrt(weights) if is_positive else weights
        for span in self._blocks():
            part = self.dense[span].T * factors[span]
            square += part @ (part.T if is_positive else self.dense[span])
        if not self.effects:
            return square
        total = np.empty((self.width,) * 2)
        total[np.ix_(self.places, self.places)] = square
        for effect, (place, column) in product(self.effects, zip(self.places, self.dense.T, strict=True)):
            total[place, effect.span] = total[effect.span, place] = effect.sums(weights * column)
        for one, other in product(self.effects, repeat=2):
            pairs, values = one.cells * other.width + other.cells, weights * one.values * other.values
            sums = np.bincount(pairs, values, one.width * other.width)
            total[one.span, other.span] = sums.reshape(one.width, other.width)
        return total

    def quadratic_forms(self, matrix: Floats) -> Floats:
        """x'Mx for each row x, where M is symmetric."""
        square, total = matrix[self.places][:, self.places], np.empty(len(self))
        crosses = [2 * matrix[effect.span][:, self.places] for effect in self.effects]
        for span in self._blocks():
            block = self.dense[span].T
            left = square @ block
            for effect, cross in zip(self.effects, crosses, strict=True):
                left += cross[effect.cells[span]].T * effect.values[span]
            total[span] = np.einsum("ij,ij->j", left, block)
        for one, other in product(self.effects, repeat=2):
            total += matrix[one.span, other.span][one.cells, other.cells] * one.values * other.values
        return total
