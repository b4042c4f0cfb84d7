"""Predictions from slopes and fixed effects."""

from collections.abc import Sequence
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
from rlike.numerics.triangle import column_norms

# How far a new row may be from a dependency, as a share of the columns' lengths.
_ESTIMABLE, _ROUNDING = 1e-6, 1e-12


@dataclass(frozen=True)
class Dependencies:
    """For each aliased regressor, a combination of the columns that the fixed effects fit exactly.

    In the fit's rows, the columns times `slopes` equal `constants` plus the `effects`, to within `slack`.
    """

    slopes: Floats
    constants: Floats
    effects: tuple[Floats, ...]
    slack: Floats

    @staticmethod
    def of(regression: Regression, regressors: Sequence[int]) -> "Dependencies":
        system, triangle, intercept = (
            regression.system,
            regression.system.triangle,
            regression.solution.intercept,
        )
        kept = [regressors[at] for at in regression.solution.kept]
        aliased, root = [column for column in regressors if column not in kept], triangle.root(intercept)
        slopes, lengths = system.units(aliased), column_norms(root[:, kept])
        slopes[kept] = -np.linalg.lstsq(root[:, kept] / lengths, root[:, aliased])[0] / lengths[:, None]
        centres = triangle.means * intercept if system.effects is None else system.effects.origin
        effects = tuple(values @ slopes for values in system.effects.values) if system.effects else ()
        sizes = _ESTIMABLE * system.spreads * (regression.n / triangle.weight) ** 0.5 + _ROUNDING * np.abs(
            centres
        )
        return Dependencies(slopes[:-1], centres @ slopes, effects, sizes @ np.abs(slopes))


@dataclass(frozen=True)
class LinearPredictor:
    """A constant, plus `slopes` for the columns of `blocks`, plus an effect for each group of each grouping.

    `groupings` are those of the fit's rows. A new row is NaN if the fit has not seen one of its groups, or if
    no chain of rows links two of them, since then the sum of their effects is arbitrary. So it is if it
    breaks one of the `dependencies`.
    """

    blocks: tuple[Block, ...]
    slopes: Floats
    constant: float
    fixed: Groups | GroupsArgument | None
    groupings: tuple[Grouping, ...]
    effects: tuple[Floats, ...]
    has_offset: bool
    dependencies: Dependencies | None

    @staticmethod
    def of(
        regression: Regression,
        regressors: Sequence[int],
        fixed: Groups | GroupsArgument | None,
        response: int = -1,
    ) -> "LinearPredictor":
        """For a regression of the system's column `response`."""
        system, error = regression.system, regression.error
        slopes = (system.units([response])[:, 0] - error)[:-1]
        groupings = fixed.on(system.columns.data.predictors) if fixed else ()
        effects = tuple(values @ error for values in system.effects.values) if system.effects else ()
        is_deficient = len(regression.solution.kept) < len(regressors)
        dependencies = Dependencies.of(regression, regressors) if is_deficient else None
        parts = system.columns.blocks, slopes, regression.constant, fixed, groupings, effects
        return LinearPredictor(*parts, response == -1, dependencies)

    def __call__(self, rows: Predictors) -> Floats:
        values = self._plus_columns(self.absorbed(rows)[:, None], rows, self.slopes[:, None])
        if (found := self.dependencies) and (not rows.extras or rows.extras.scope):
            gaps = self._plus_columns(np.tile(-found.constants, (rows.n, 1)), rows, found.slopes)
            for one, effects in zip(self.fixed.on(rows) if self.fixed else (), found.effects, strict=True):
                gaps -= effects[one.codes]
            values[(np.abs(gaps) > found.slack).any(axis=1)] = np.nan
        return rows.plus_offset(values) if self.has_offset else values

    def _plus_columns(self, values: Floats, rows: Predictors, slopes: Floats) -> Floats:
        """Adds to `values` the columns of the blocks times `slopes`."""
        start = 0
        for block in self.blocks:
            own, start = slopes[start : start + len(block.places)], start + len(block.places)
            if own.any():
                source = block.source(rows)
                whole = np.zeros((len(source.layout.names) + 1, slopes.shape[1]))
                whole[list(block.places)] = own
                values += times_slopes(source, whole[:-1]) + whole[-1]
        return values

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
