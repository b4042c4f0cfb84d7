"""The terms that drop1 and add1 try, and their columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rlike.arrays import Ints
from rlike.design.frame import FormulaData, formula_data
from rlike.errors import InputError, warn
from rlike.formula.scope import addable, droppable, term_sets
from rlike.formula.terms import Formula, Terms, as_formula, expand, update_formula
from rlike.inference.prediction import chosen_terms
from rlike.inference.regression import FormulaFit

Scope: TypeAlias = "str | Formula | Iterable[str] | None"


@dataclass(frozen=True)
class Candidates:
    """`base` and each of `groups` are positions among the predictors of `data`."""

    data: FormulaData
    base: Ints
    labels: tuple[str, ...]
    groups: tuple[Ints, ...]


def deletions(fit: FormulaFit, scope: Scope) -> Candidates:
    """By default, the terms that lie in no other."""
    terms = fit.terms
    if scope is None:
        labels = tuple(droppable(terms))
    elif (within := scope_terms(terms, scope)) is not None:
        own = term_sets(terms)
        labels = chosen_terms(
            fit, [own.get(term, label) for term, label in term_sets(within).items()], "scope"
        )
    else:
        labels = chosen_terms(fit, scope, "scope")  # type: ignore[arg-type]
    term_of = fit.model_data.predictors.layout.term_of
    position = {label: at for at, label in enumerate(terms.term_labels)}
    groups = tuple(np.flatnonzero(term_of == position[label]) for label in labels)
    return Candidates(fit.model_data, np.arange(len(term_of)), labels, groups)


def additions(fit: FormulaFit, scope: Scope) -> Candidates:
    """The columns come from one model with every candidate in it, on the rows complete for them all."""
    if scope is None:
        raise InputError("add1 needs a 'scope', such as \"~ . + x\".")
    if (upper := scope_terms(fit.terms, scope)) is not None:
        labels = tuple(addable(fit.terms, upper))
    else:
        labels = (scope,) if isinstance(scope, str) else tuple(scope)  # type: ignore[arg-type]
    if not labels:
        raise InputError("'scope' has no term to add to the model.")
    combined = update_formula(fit.terms.formula, as_formula(f"~ . + {' + '.join(labels)}"))
    data = formula_data(fit.model_data.design.specification.with_formula(combined))
    if data.n < fit.model_data.n:
        warn(
            f"Using the {data.n:,} of {fit.model_data.n:,} rows that are complete for every term in 'scope'."
        )
    term_of = data.predictors.layout.term_of
    position = {term: at for at, term in enumerate(term_sets(data.design.terms))}

    def columns_of(terms: Terms) -> Ints:
        return np.flatnonzero(np.isin(term_of, [position.get(term, -1) for term in term_sets(terms)]))

    groups = tuple(columns_of(expand(as_formula(f"~ {label}"), None)) for label in labels)
    return Candidates(data, columns_of(fit.terms), labels, groups)


def scope_terms(terms: Terms, scope: object) -> Terms | None:
    """The terms of a scope that is a formula, in which a dot is the model; None for labels."""
    if isinstance(scope, FormulaFit):
        scope = scope.terms
    if isinstance(scope, Formula | Terms) or (isinstance(scope, str) and "~" in scope):
        return expand(update_formula(terms.formula, as_formula(scope)), None)
    return None
