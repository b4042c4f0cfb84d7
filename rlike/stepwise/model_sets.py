"""A set of models of the same rows, with their coefficients side by side, and the criteria that rank them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd

from rlike.arguments import match_option, one_number, public
from rlike.arrays import Bools, Floats, Ints, numerals
from rlike.calls.sites import argument_texts
from rlike.design.layout import INTERCEPT
from rlike.errors import InputError, caller_frame
from rlike.expressions.collation import collation_key
from rlike.fits.forwarding import applies, method_of, part_of
from rlike.formulas.terms import Terms
from rlike.inference.comparable import check_restricted_likelihoods, comparable_likelihoods, criterion_table
from rlike.inference.wald import estimates_of
from rlike.supplied import call_supplied

Rank: TypeAlias = str | Callable[[Any], float]
CRITERIA = ("AICc", "AIC", "BIC")


def criterion_name(rank: Rank, argument: str = "rank") -> str:
    """One of `CRITERIA`, or the name of the user's own function."""
    if not callable(rank):
        return match_option(rank, argument, CRITERIA)
    name: str = getattr(rank, "__name__", "")
    is_ours = getattr(rank, "__module__", "").startswith("rlike.")
    return name if name.isidentifier() and (is_ours or name not in CRITERIA) else "IC"


def criterion_values(name: str, likelihoods: Any, counts: Any, n: int, k: float = 2) -> Any:
    """One of `CRITERIA`, for log-likelihoods with these counts of parameters."""
    if name != "AICc":
        return -2 * likelihoods + counts * (k if name == "AIC" else math.log(n))
    if (most := np.max(counts)) >= n - 1:
        raise InputError(
            f"AICc needs at least two more rows than parameters, and a model has {most:g} for {n:,} rows. "
            "Use smaller models, as with 'm_lim' in dredge()."
        )
    return -2 * likelihoods + k * counts * n / (n - counts - 1)


def named_fits(function: str, first: object, others: Sequence[object]) -> tuple[list[str], list[Any]]:
    """Fits given one by one, in a list or in a dict, and their names."""
    if isinstance(first, Mapping) and not others:
        return list(map(str, first)), list(first.values())
    if isinstance(first, list | tuple) and not others:
        return list(getattr(first, "names", numerals(len(first)))), list(first)
    fits = [first, *others]
    return list(argument_texts(caller_frame(), function, fits) or numerals(len(fits))), fits


@overload
def AICc(object: object, *, k: float = ...) -> float: ...
@overload
def AICc(object: object, other: object, /, *others: object, k: float = ...) -> pd.DataFrame: ...
@public
def AICc(object: object, *others: object, k: float = 2) -> float | pd.DataFrame:
    """Akaike's criterion with Hurvich and Tsai's correction for small samples.

    Parameters
    ----------
    object, others
        One fit with a likelihood, or several of the same rows.
    k
        The penalty for each parameter, before the correction.

    Returns
    -------
    A float, or for several fits a table.

    Examples
    --------
    >>> from rlike import data, lm
    >>> round(AICc(lm("mpg ~ wt + hp", data("mtcars"))), 1)
    158.1
    """
    return criterion_table("AICc", [object, *others], partial(_corrected_aic, one_number(k, "k")))


def _corrected_aic(k: float, fit: object) -> float:
    likelihood = method_of(fit, "logLik", "AICc")()
    return float(criterion_values("AICc", float(likelihood), likelihood.df, likelihood.nobs, k))


def _sort_key(label: str) -> tuple[str, ...]:
    return collation_key(without_asis(label))


def without_asis(label: str) -> str:
    """MuMIn sorts and shows I(x^2) as x^2."""
    return re.sub(r"(?<![\w.])I\(([^()]*)\)", r"\1", label)


def in_order(orders: Mapping[str, float]) -> list[str]:
    """Terms by their order, and then by name."""
    return sorted(orders, key=lambda name: (orders[name], _sort_key(name)))


def sorted_labels(terms: Terms) -> dict[str, str]:
    """The name of each term and offset, in which b:a is a:b."""
    labels = terms.variable_labels
    named = {
        label: ":".join(sorted((labels[at] for at in members), key=_sort_key))
        for label, members in zip(terms.term_labels, terms.members, strict=True)
    }
    return named | {labels[at]: labels[at] for at in terms.offsets}


def sorted_names(names: Iterable[str], term_numbers: Ints, terms: Terms) -> list[str]:
    """The names of estimates, with the parts of an interaction in the order of `sorted_labels`."""
    found = []
    for name, number in zip(names, term_numbers, strict=True):
        members = terms.members[number - 1] if 0 < number <= len(terms.members) else ()
        if len(members) > 1 and len(parts := name.split(":")) == len(members):
            keys = [_sort_key(terms.variable_labels[at]) for at in members]
            name = ":".join(part for _, part in sorted(zip(keys, parts, strict=True)))
        found.append(name)
    return found


def term_orders(terms: Terms) -> dict[str, float]:
    """For each name of `sorted_labels`, the number of its variables. Offsets come last."""
    orders: dict[str, float] = dict(zip(terms.term_labels, terms.order, strict=True))
    return {name: orders.get(label, math.inf) for label, name in sorted_labels(terms).items()}


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Every array has a row for each model. `terms` are the columns of `has_term`, and `names` those of
    `values` and `errors`, which are NaN where a model lacks the coefficient.
    """

    labels: Sequence[str]
    terms: Mapping[str, float]
    """Each with its order. The intercept's is 0."""
    has_term: Bools
    names: Sequence[str]
    values: Floats
    errors: Floats
    error_df: Floats
    counts: Floats
    likelihoods: Floats
    n: int
    fit_at: Callable[[int], Any]
    global_model: Any = None
    is_pooled: bool = False
    """Whether every model's columns are among those of `global_model`, a linear model."""
    own_names: Sequence[Sequence[str]] = ()
    """Each model's coefficients in its own order, unless that is the order of `names`."""
    own_criteria: Mapping[str, Floats] = field(default_factory=dict)
    """The fits' own AIC and BIC, since some count their parameters or their rows in another way."""

    @staticmethod
    def of_fits(
        labels: Sequence[str],
        fits: Iterable[Any],
        verb: str,
        fit_at: Callable[[int], Any],
        global_model: Any = None,
    ) -> "ModelSet":
        """`fits` may be made one at a time: only the first is held meanwhile."""
        orders: dict[str, float] = {}
        own_names: list[list[str]] = []
        present, values, errors, rows, first = [], [], [], [], None
        for fit in fits:
            estimates, likelihood = estimates_of(fit, verb), method_of(fit, "logLik", verb)()
            if math.isnan(likelihood):
                raise InputError(
                    f"{verb}() needs a likelihood, and this model has none, as with a quasi family."
                )
            own = {INTERCEPT: 0.0} if 0 in estimates.terms else {}
            own |= term_orders(fit.terms)
            names = sorted_names(estimates.estimable_names, estimates.terms[estimates.estimable], fit.terms)
            orders |= own
            numbers = estimates.terms[estimates.estimable]
            own_names.append(names if global_model is None else _by_term(names, numbers, fit.terms))
            present.append(own)
            values.append(dict(zip(names, estimates.values[estimates.estimable], strict=True)))
            errors.append(dict(zip(names, estimates.errors(), strict=True)))
            error_df = part_of(fit, "df_residual") if applies(fit, "df_residual") else None
            rows.append([error_df or math.inf, likelihood.df, likelihood, fit.AIC(), fit.BIC()])
            first = fit if first is None else first
            check_restricted_likelihoods([first, fit])
        names = list(dict.fromkeys(name for one in values for name in one))
        by_name = [
            np.array([[one.get(name, np.nan) for name in names] for one in part]) for part in (values, errors)
        ]
        has_term = np.array([[term in one for term in orders] for one in present], dtype=bool)
        residual_df, counts, likelihoods, aic, bic = np.array(rows, dtype=float).T
        sizes = (residual_df, counts, likelihoods, likelihood.nobs)
        return ModelSet(
            labels,
            orders,
            has_term,
            names,
            by_name[0],
            by_name[1],
            *sizes,
            fit_at,
            global_model,
            own_names=own_names,
            own_criteria={"AIC": aic, "BIC": bic},
        )

    @staticmethod
    def given(verb: str, first: object, others: Sequence[object]) -> "ModelSet":
        """From the user's own fits."""
        if isinstance(first, pd.DataFrame):
            raise InputError(
                f"{verb}() takes fits, or one table from dredge() or model_sel(). Choose its rows by "
                "models[mask] or models.head(), since loc, iloc and query give a plain DataFrame."
            )
        labels, fits = named_fits(verb, first, others)
        if not fits:
            raise InputError(f"{verb}() needs at least one fit.")
        comparable_likelihoods(verb, fits)
        labels = labels if len(set(labels)) == len(labels) else list(numerals(len(fits)))
        return ModelSet.of_fits(labels, fits, verb, fits.__getitem__)

    def measure(self, function: Rank, argument: str = "rank") -> Floats:
        """A criterion, or any function of a fit, for each model."""
        if (name := criterion_name(function, argument)) in self.own_criteria:
            return self.own_criteria[name]
        if name in CRITERIA:
            return np.asarray(criterion_values(name, self.likelihoods, self.counts, self.n))
        assert callable(function)
        found = (
            call_supplied(function, argument, "a fit", self.fit_at(at)) for at in range(len(self.labels))
        )
        return np.array([one_number(value, f"{argument}(fit)") for value in found])


def _by_term(names: list[str], term_numbers: Ints, terms: Terms) -> list[str]:
    """The names of estimates, with their terms in order. Those outside the terms come last."""
    ordered, labels = in_order(term_orders(terms)), sorted_labels(terms)
    places = {0: -1} | {at: ordered.index(labels[label]) for at, label in enumerate(terms.term_labels, 1)}
    keys = [places.get(number, len(ordered)) for number in term_numbers.tolist()]
    return [names[at] for at in np.argsort(keys, kind="stable").tolist()]


def check_finite(criteria: Floats, name: str) -> None:
    if not np.isfinite(criteria).all():
        raise InputError(
            f"The {name} of a model is not finite, as for a perfect fit, so there are no weights."
        )
