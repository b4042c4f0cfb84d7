"""Predictions from slopes and fixed effects."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rlike.arrays import Floats
from rlike.design.extras import Groups, GroupsArgument
from rlike.design.groups import Grouping
from rlike.design.predictors import Predictors
from rlike.fits.rules import times_slopes
from rlike.models.fixed_effects.groups import connected_sets
from rlike.models.fixed_effects.regression import Block, Regression


@dataclass(frozen=True)
class LinearPredictor:
    """A constant, plus `slopes` for the columns of `blocks`, plus an effect for each group of each grouping.

    `groupings` are those of the fit's rows. A new row is NaN if the fit has not seen one of its groups, or if
    no chain of rows links two of them, since then the sum of their effects is arbitrary.
    """

    blocks: tuple[Block, ...]
    slopes: Floats
    constant: float
    fixed: Groups | GroupsArgument | None
    groupings: tuple[Grouping, ...]
    effects: tuple[Floats, ...]
    has_offset: bool

    @staticmethod
    def of(
        regression: Regression, fixed: Groups | GroupsArgument | None, response: int = -1
    ) -> "LinearPredictor":
        """For a regression of the system's column `response`."""
        system, error = regression.system, regression.error
        slopes = (system.units([response])[:, 0] - error)[:-1]
        groupings = fixed.on(system.columns.data.predictors) if fixed else ()
        effects = tuple(values @ error for values in system.effects.values) if system.effects else ()
        blocks = system.columns.blocks
        return LinearPredictor(blocks, slopes, regression.constant, fixed, groupings, effects, response == -1)

    def __call__(self, rows: Predictors) -> Floats:
        values, start = self.absorbed(rows)[:, None], 0
        for block in self.blocks:
            own, start = self.slopes[start : start + len(block.places)], start + len(block.places)
            if own.any():
                source = block.source(rows)
                slopes = np.zeros((len(source.layout.names) + 1, 1))
                slopes[list(block.places), 0] = own
                values += times_slopes(source, slopes[:-1]) + slopes[-1]
        return rows.plus_offset(values) if self.has_offset else values

    def absorbed(self, rows: Predictors) -> Floats:
        """The constant and the fixed effects of each row."""
        total, found = np.full(rows.n, self.constant), self.fixed.on(rows) if self.fixed else ()
        for one, effects in zip(found, self.effects, strict=True):
            total += np.append(effects, np.nan)[one.codes]
        if rows.extras and rows.extras.scope:
            for first, second in combinations(range(len(found)), 2):
                left, right = connected_sets(self.groupings[first], self.groupings[second])
                total[left[found[first].codes] != right[found[second].codes]] = np.nan
        return total

    def normalized(self) -> list[Floats]:
        """The effects, with the constant in the first. Each of the others has 0 for its first group in each
        set of groups that is connected through the first.
        """
        first, *others = self.effects
        first, found = first + self.constant, []
        for one, effects in zip(self.groupings[1:], others, strict=True):
            left, right = connected_sets(self.groupings[0], one)
            shifts = effects[np.unique(right, return_index=True)[1]]
            first = first + shifts[left]
            found.append(effects - shifts[right])
        return [first, *found]
