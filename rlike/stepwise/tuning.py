"""Makes cross-validation of a stepwise fit repeat the search, which would otherwise have seen every row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rlike.arrays import Ints
from rlike.design.frame import formula_data
from rlike.design.model_data import AnyData
from rlike.design.specification import Specification
from rlike.formulas.terms import Formula
from rlike.regression.fit import Regression
from rlike.resampling.tuning import Tuning

_ROWS = ".rows.in.use"


@dataclass(frozen=True)
class SearchedTuning:
    """Stands in for the `tuning` method of the chosen fit. `search` gives the formula chosen from a start."""

    plain: Callable[[], Tuning]
    start: Regression
    search: Callable[[Regression], Formula]

    def __call__(self) -> Tuning:
        return replace(self.plain(), reselect=self._chosen_on)

    def _chosen_on(self, rows: Ints) -> AnyData:
        start = self.start
        training = cast(Regression, start.refit(start.call, self._on_rows(start.terms.formula, rows), {}))
        return formula_data(self._on_rows(self.search(training), np.arange(start.model_data.n)))

    def _on_rows(self, formula: Formula, rows: Ints) -> Specification:
        design = self.start.model_data.design
        numbers = 1 + (rows if design.positions is None else design.positions[rows])
        environment = {**design.specification.environment, _ROWS: numbers}
        return replace(design.specification, environment=environment, subset=_ROWS).with_formula(formula)
