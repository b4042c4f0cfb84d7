"""The regressions behind the tests of weak instruments, of endogeneity and of overidentification."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlike.models.fixed_effects.regression import Regression, System


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns of a system are the `regressors`, and which the `instruments`. Some may be both."""

    regressors: tuple[int, ...]
    instruments: tuple[int, ...]

    @property
    def endogenous(self) -> list[int]:
        return [column for column in self.regressors if column not in self.instruments]

    @property
    def exogenous(self) -> list[int]:
        return [column for column in self.regressors if column in self.instruments]

    @property
    def excluded(self) -> list[int]:
        return [column for column in self.instruments if column not in self.regressors]

    def fit(self, system: System) -> Regression:
        if not self.endogenous:
            return system.least_squares(self.regressors)
        return system.two_stages(self.regressors, [*self.exogenous, *self.excluded])

    def estimated_endogenous(self, second: Regression) -> list[int]:
        kept: Sequence[int] = [self.regressors[at] for at in second.solution.kept]
        return [column for column in self.endogenous if column in kept]

    def first_stage(self, second: Regression, column: int) -> tuple[Regression, int]:
        """The regression of an endogenous column, and the place from which its regressors are tested."""
        return second.system.least_squares([*self.exogenous, *self.excluded], column), len(self.exogenous)

    def control_function(self, second: Regression) -> tuple[Regression, int]:
        """Wu and Hausman's regression, which adds the fitted values of the first stages, and their place."""
        system = second.system
        fitted = second.projected[:, [self.regressors.index(column) for column in self.endogenous]]
        regressors = np.column_stack([system.units(self.regressors), fitted])
        return system.regress(regressors, system.units([-1])[:, 0]), len(self.regressors)

    def sargan(self, second: Regression) -> tuple[float, int]:
        """n times the R-squared of the residuals on the instruments, and the number of spare instruments."""
        on_instruments = second.system.regress(second.system.units(self.instruments), second.error)
        spare = on_instruments.solution.rank - second.solution.rank
        explained = float(np.sum(on_instruments.solution.effects**2))
        return second.n * explained / second.rss if spare and second.rss else np.nan, spare


def classical_f(regression: Regression, first: int, df: int) -> tuple[float, int]:
    """The F statistic of the regressors from place `first` on under equal variances, and their number."""
    return regression.wald(
        first, np.eye(regression.solution.rank) * (regression.rss / df if df > 0 else np.nan)
    )
