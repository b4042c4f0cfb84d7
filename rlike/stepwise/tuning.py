"""Makes cross-validation of a stepwise fit repeat the search, which would otherwise have seen every row."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Ints
from rlike.design.frame import formula_data
from rlike.design.model_data import AnyData
from rlike.design.specification import Specification
from rlike.formulas.terms import Formula
from rlike.inference.estimated import Estimated

_ROWS = ".rows.in.use"


@dataclass(frozen=True)
class Reselection:
    """Gives all the rows with the terms that some of them choose. `search` finds a formula from a start."""

    start: Estimated
    search: Callable[[Estimated], Formula]

    def __call__(self, rows: Ints) -> AnyData:
        start = self.start
        training = start.refit(self._on_rows(start.formula(), rows))
        return formula_data(self._on_rows(self.search(training), np.arange(start.model_data.n)))

    def _on_rows(self, formula: Formula, rows: Ints) -> Specification:
        design = self.start.formula_data.design
        numbers = 1 + (rows if design.positions is None else design.positions[rows])
        environment = {**design.specification.environment, _ROWS: numbers}
        return replace(design.specification, environment=environment, subset=_ROWS).with_formula(formula)
