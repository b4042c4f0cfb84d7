"""The terms that drop1 and add1 try, and their columns."""

from collections.abc import ItemsView, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from rlike.arrays import Ints
from rlike.design.frame import FormulaData, formula_data
from rlike.design.layout import lay_out
from rlike.design.samples import variables_of
from rlike.errors import InputError, listing, suggestion, warn
from rlike.expressions.values import Factor, Logical, Value
from rlike.fits.fit import Fit
from rlike.formulas.marginality import addable, droppable, term_sets
from rlike.formulas.terms import Formula, Terms, as_formula, expand, update_formula

Scope: TypeAlias = "str | Formula | Iterable[str] | None"


@dataclass(frozen=True)
class Candidates:
    """The terms to drop or add. `base` and each of `groups` are positions among the columns of `data`.

    Where a candidate recodes a term or another candidate, no one design holds every model. Then `apart` has
    the model itself, and that with each candidate.
    """

    data: FormulaData
    base: Ints
    labels: tuple[str, ...]
    groups: tuple[Ints, ...]
    apart: tuple[FormulaData, ...] = ()


def chosen_terms(fit: Fit, terms: object, argument: str = "terms") -> tuple[str, ...]:
    """The term labels that the user named, checked; all of them for None."""
    known = fit.terms.term_labels
    if terms is None:
        return known
    labels = tuple(terms) if isinstance(terms, Iterable) and pd.api.types.is_list_like(terms) else (terms,)
    for label in labels:
        if not isinstance(label, str):
            raise InputError(
                f"'{argument}' takes the labels of terms, such as {listing(known, 2)}, not {label!r}."
            )
        if label not in known:
            raise InputError(
                f"'{label}' in '{argument}' is not a term of the model.{suggestion(label, known)}"
            )
    return tuple(map(str, labels))


def terms_to_drop(fit: Fit, scope: Scope) -> tuple[str, ...]:
    if scope is None:
        return tuple(droppable(fit.terms))
    if (within := scope_terms(fit.terms, scope)) is None:
        return chosen_terms(fit, scope, "scope")
    own = term_sets(fit.terms)
    return chosen_terms(fit, [own.get(term, label) for term, label in term_sets(within).items()], "scope")


def deletions(fit: Fit, scope: Scope) -> Candidates:
    """The terms to drop: by default, those that no other term contains."""
    terms, labels = fit.terms, terms_to_drop(fit, scope)
    term_of = fit.model_data.predictors.layout.term_of
    position = {label: at for at, label in enumerate(terms.term_labels)}
    groups = tuple(np.flatnonzero(term_of == position[label]) for label in labels)
    return Candidates(fit.formula_data, np.arange(len(term_of)), labels, groups)


def terms_to_add(fit: Fit, scope: Scope) -> tuple[str, ...]:
    if (upper := scope_terms(fit.terms, scope)) is not None:
        labels = tuple(addable(fit.terms, upper))
    elif isinstance(scope, Iterable):
        labels = (scope,) if isinstance(scope, str) else tuple(map(str, scope))
    else:
        raise InputError("add1 needs a 'scope', such as \"~ . + x\".")
    if not labels:
        raise InputError("'scope' has no term to add to the model.")
    return labels


def additions(fit: Fit, scope: Scope) -> Candidates:
    """The terms to add. Their columns come from one model with them all, on the rows complete for it."""
    labels = terms_to_add(fit, scope)
    data = _data_with(fit, labels)
    if data.n < fit.model_data.n:
        warn(
            f"Using the {data.n:,} of {fit.model_data.n:,} rows that are complete for every term in 'scope'."
        )
    term_of = data.predictors.layout.term_of
    position = {term: at for at, term in enumerate(term_sets(data.design.terms))}

    def columns_of(terms: Terms) -> Ints:
        return np.flatnonzero(np.isin(term_of, [position.get(term, -1) for term in term_sets(terms)]))

    groups = tuple(columns_of(expand(as_formula(f"~ {label}"), None)) for label in labels)
    base = columns_of(fit.terms)
    if not recodes(fit.terms, labels, data.design.terms, variables_of(data)):
        return Candidates(data, base, labels, groups)
    if data.n < fit.model_data.n:
        raise InputError("The terms in 'scope' have missing values. Fit to na_omit() of the columns used.")
    apart = (fit.formula_data, *(_data_with(fit, [one]) for one in labels))
    return Candidates(data, base, labels, groups, apart)


def recodes(terms: Terms, labels: Sequence[str], combined: Terms, values: Mapping[str, Value]) -> bool:
    """Whether the model, alone or with one candidate, codes a term otherwise than it does with them all."""
    factors = {label for label, value in values.items() if isinstance(value, Factor | Logical)}
    with_factors = [term for term in term_sets(combined) if term & factors]
    if not with_factors or (combined.intercept and max(map(len, with_factors)) == 1):
        return False

    def widths(model: Terms) -> ItemsView[frozenset[str], int]:
        layout = lay_out(model, [values.get(label) for label in model.variable_labels], None)
        return dict(zip(term_sets(model), layout.widths, strict=True)).items()

    together = widths(combined)
    models = chain([terms], (terms_plus(terms, [label]) for label in labels))
    return any(not widths(model) <= together for model in models)


def terms_plus(terms: Terms, labels: Sequence[str]) -> Terms:
    return expand(update_formula(terms.formula, as_formula(f"~ . + {' + '.join(labels)}")), None)


def _data_with(fit: Fit, labels: Sequence[str]) -> FormulaData:
    formula = terms_plus(fit.terms, labels).formula
    return formula_data(fit.formula_data.design.specification.with_formula(formula))


def scope_terms(terms: Terms, scope: object) -> Terms | None:
    """The terms of a scope that is a formula, in which a dot is the model; None for labels."""
    if isinstance(scope, Fit):
        scope = scope.terms
    if isinstance(scope, Formula | Terms) or (isinstance(scope, str) and "~" in scope):
        return expand(update_formula(terms.formula, as_formula(scope)), None)
    return None
