"""The linear predictor of a mixed model, with all, some or none of its random effects."""

import numbers
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats
from rlike.design.groups import Grouping
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import InputError, listing
from rlike.fits.rules import linear_predictor, with_intercept_row
from rlike.formulas.terms import Formula, as_formula
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import RandomStructure, RandomTerm
from rlike.models.mixed.terms import split_formula


@dataclass(frozen=True)
class LinearPredictor:
    """Called on rows, it gives one column. `effects` has a row for each group of each of `terms`' factors."""

    coefficients: Floats
    """The intercept, or zero, and then the slopes, as one column."""
    terms: tuple[RandomTerm, ...]
    effects: tuple[Floats, ...]
    structure: RandomStructure
    allow_new_levels: bool

    @staticmethod
    def of(
        solution: Solution, rows: Predictors, re_form: object, allow_new_levels: bool
    ) -> "LinearPredictor":
        structure = solution.structure
        chosen = [
            (term, solution.effects[term.factor][:, term.columns] * used)
            for term, used in zip(structure.terms, chosen_columns(structure, rows, re_form), strict=True)
            if used.any()
        ]
        coefficients = with_intercept_row(solution.coefficients[:, None], rows.layout.intercept)
        terms, effects = tuple(term for term, _ in chosen), tuple(values for _, values in chosen)
        return LinearPredictor(coefficients, terms, effects, structure, allow_new_levels)

    def __call__(self, rows: Predictors) -> Floats:
        total = linear_predictor(rows, self.coefficients)
        for term, effects in zip(self.terms, self.effects, strict=True):
            codes = self.grouping(term, rows).codes
            for column, values in zip(with_intercept(term.bar.side.on(rows)).T, effects.T, strict=True):
                # An unseen or missing group has the code -1.
                total[:, 0] += column * np.append(values, 0.0 if self.allow_new_levels else np.nan)[codes]
        return total

    def grouping(self, term: RandomTerm, rows: Predictors) -> Grouping:
        factor = self.structure.factors[term.factor]
        grouping = factor.grouping(rows)
        if grouping.unseen and not self.allow_new_levels:
            raise InputError(
                f"The fit has not seen these levels of '{factor.name}': "
                f"{listing(grouping.unseen.levels.labels())}. Pass allow_new_levels=True to give them "
                'effects of zero, or re_form="~0" to leave out all random effects.'
            )
        return grouping


def chosen_columns(structure: RandomStructure, rows: Predictors, re_form: object) -> list[Bools]:
    """Which columns of each term `re_form` names: all for None, and none for NaN, "NA" or "~0"."""
    chosen = [np.full(term.width, re_form is None) for term in structure.terms]
    is_missing = re_form is pd.NA or (isinstance(re_form, numbers.Real) and re_form != re_form)
    if re_form is None or is_missing or (isinstance(re_form, str) and re_form.strip() == "NA"):
        return chosen
    if not isinstance(re_form, str | Formula):
        raise InputError(
            f"""'re_form' must be None, np.nan or a formula such as "~0" or "~(1 | g)", not {re_form!r}."""
        )
    for bar in split_formula(as_formula(re_form))[1]:
        wanted = {"1"} if bar.terms.intercept else set()
        wanted.update(bar.terms.term_labels)
        found = set()
        for term, used in zip(structure.terms, chosen, strict=True):
            if set(term.bar.crossing) == set(bar.crossing):
                layout, labels = term.bar.side.layout(rows), term.bar.terms.term_labels
                own = ["1"] * layout.intercept + [labels[at] for at in layout.term_of]
                used |= np.array([label in wanted for label in own])
                found.update(own)
        if not wanted <= found:
            known = listing([str(term.bar) for term in structure.terms])
            raise InputError(f"'re_form' has {bar}, which is not among the fit's random terms: {known}.")
    return chosen
