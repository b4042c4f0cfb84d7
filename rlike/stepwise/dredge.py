"""MuMIn's dredge: every submodel that marginality allows."""

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlike.arguments import as_numbers, as_strings, public
from rlike.arrays import Bools, Ints
from rlike.design.layout import INTERCEPT
from rlike.errors import InputError, LimitError, listing, suggestion
from rlike.fits.forwarding import method_of
from rlike.fits.likelihood import log_weights
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number
from rlike.formulas.terms import Formula, as_formula, expand
from rlike.formulas.trees import sum_of
from rlike.inference.refitted_terms import updated_specification
from rlike.inference.type_three import has_margins
from rlike.inference.wald import estimates_of
from rlike.models.linear.fit import LinearFit
from rlike.numerics.many_subsets import fit_subsets
from rlike.progress import progress
from rlike.stepwise.model_sets import ModelSet, Rank, in_order, sorted_labels, sorted_names, term_orders
from rlike.stepwise.selection_table import Extra, ModelSelection, selection_table

MOST_POOLED, MOST_REFITTED, MOST_TERMS = 1 << 18, 1 << 14, 62
_MOST_COEFFICIENTS = 1 << 25


@dataclass(frozen=True)
class _Submodels:
    """The submodels of `fit`. Bit k of a subset stands for `names[k]`, which the fit calls `labels[k]`."""

    fit: Any
    names: list[str]
    labels: list[str]
    variables: list[frozenset[int]]

    @staticmethod
    def of(fit: Any) -> "_Submodels":
        terms, orders = fit.terms, term_orders(fit.terms)
        labels = {name: label for label, name in sorted_labels(terms).items()}
        names = in_order(orders)
        members = dict(zip(terms.term_labels, terms.members, strict=True))
        variables = [frozenset(members.get(labels[name], [-1 - at])) for at, name in enumerate(names)]
        return _Submodels(fit, names, [labels[name] for name in names], variables)

    def bit_of(self, text: str, argument: str) -> int:
        names = sorted_labels(expand(as_formula(f"~ {text}"), None)).values()
        if len(names) != 1 or (name := next(iter(names))) not in self.names:
            raise InputError(
                f"'{argument}' names '{text}', which is not among the terms {listing(self.names)}."
                + suggestion(text, self.names)
            )
        return self.names.index(name)

    def allowed(self, fixed: set[int], sizes: tuple[float, float], most: int) -> Ints:
        """The subsets that hold the `fixed` terms, and with each interaction those of its margins."""
        needs = [sum(1 << at for at, one in enumerate(self.variables) if one < own) for own in self.variables]
        required = functools.reduce(operator.or_, (needs[bit] | 1 << bit for bit in fixed), 0)
        subsets = np.array([required], dtype=np.int64)
        for bit, margins in enumerate(needs):
            if not required >> bit & 1:
                grown = subsets[(subsets & margins == margins) & (np.bitwise_count(subsets) < sizes[1])]
                subsets = np.concatenate([subsets, grown | 1 << bit])
            # A subset that the remaining terms cannot bring up to the least size is dropped at once.
            left = len(needs) - bit - 1
            subsets = subsets[np.bitwise_count(subsets).astype(int) + left >= sizes[0]]
            if len(subsets) > most:
                raise _too_many(len(needs), most)
        return subsets[np.bitwise_count(subsets) <= sizes[1]]

    def holds(self, node: Node, subsets: Ints) -> Bools:
        """Which subsets meet a logical condition on the terms."""
        match node:
            case Keyword("TRUE" | "FALSE" as word):
                return np.full(len(subsets), word == "TRUE")
            case Apply("(" | "{", (inner,)):
                return self.holds(inner, subsets)
            case Apply("!", (inner,)):
                return ~self.holds(inner, subsets)
            case Apply("&" | "&&" | "|" | "||" | "xor" as function, (left, right)):
                combine = {"&": np.logical_and, "|": np.logical_or, "x": np.logical_xor}[function[0]]
                return np.asarray(combine(self.holds(left, subsets), self.holds(right, subsets)))
            case Apply("dc", chain) if chain:
                each = np.array([self.holds(one, subsets) for one in chain])
                return np.asarray((each[:-1] >= each[1:]).all(axis=0))
            case Name(text) if text in (*self.names, *self.labels):
                bit = (self.names if text in self.names else self.labels).index(text)
            case _:
                bit = self.bit_of(deparse(node), "subset")
        return np.asarray(subsets >> bit & 1 == 1)

    def _without(self, labels: Iterable[str]) -> Formula:
        return updated_specification(self.fit, ". ~ ." + "".join(f" - {label}" for label in labels)).formula

    @property
    def immovable(self) -> set[int]:
        """The terms that come from another part of the formula, such as an instrumented variable."""
        if self.fit.formula() == self.fit.terms.formula:
            return set()
        return {bit for bit, label in enumerate(self.labels) if self._without([label]) == self._without([])}

    def refitted(self, subset: int) -> Any:
        fit, specification = self.fit, self.fit.formula_data.design.specification
        if fit.formula() == fit.terms.formula:
            kept = [parse(name) for bit, name in enumerate(self.names) if subset >> bit & 1]
            formula = Formula(fit.formula().response, sum_of([*kept, Number(float(fit.terms.intercept))]))
        else:
            # Special terms, such as random effects, stay in every model.
            formula = self._without(label for bit, label in enumerate(self.labels) if not subset >> bit & 1)
        smaller = fit.refit(specification.with_formula(formula))
        self.check_rows(smaller.model_data.n)
        return smaller

    def check_rows(self, count: int) -> None:
        if count != self.fit.model_data.n:
            raise InputError(
                f"With missing values the global model has {self.fit.model_data.n:,} rows and a smaller one "
                f"{count:,}, so their criteria do not compare. Fit it to na_omit() of the columns used."
            )

    @property
    def can_pool(self) -> bool:
        """Whether each submodel is a least-squares fit to some of the global model's columns."""
        fit = self.fit
        if not isinstance(fit, LinearFit) or fit.terms.offsets or fit.rank < len(fit.coefficient_names):
            return False
        # A factor's coding depends on the other terms, unless the margin without it is always there.
        return has_margins(fit.model_data.predictors.layout)


@dataclass(frozen=True)
class _Refitter:
    submodels: _Submodels
    subsets: Ints

    def __call__(self, at: int) -> Any:
        return self.submodels.refitted(int(self.subsets[at]))

    def each(self) -> Iterator[Any]:
        with progress("Refitting", len(self.subsets)) as advance:
            for at in range(len(self.subsets)):
                yield self(at)
                advance(1)


def _too_many(terms: int, most: int) -> LimitError:
    return LimitError(
        f"With {terms:,} terms there are too many submodels: dredge() takes {MOST_TERMS} terms and, for this "
        f"model, {most:,} submodels. Narrow them by 'fixed' or 'm_lim', or use regsubsets() or step()."
    )


def _pooled(refitter: _Refitter, labels: list[str], terms: dict[str, float], has_term: Bools) -> ModelSet:
    submodels, fit = refitter.submodels, refitter.submodels.fit
    data, intercept, n = fit.model_data, fit.terms.intercept, fit.nobs()
    if data.omitted_count:
        refitter(int(np.bitwise_count(refitter.subsets).argmin()))
    term_of = data.predictors.layout.term_of
    groups = [np.flatnonzero(term_of == fit.terms.term_labels.index(label)) for label in submodels.labels]
    rss, values, variances = fit_subsets(fit.solution.triangle, intercept, groups, refitter.subsets)
    is_present = np.repeat(has_term, [1] * intercept + list(map(len, groups)), axis=1)
    ranks, names = is_present.sum(axis=1), sorted_names(fit.coefficient_names, fit.assign, fit.terms)
    names = names[:intercept] + [names[intercept + at] for group in groups for at in group]
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.sqrt(variances * (rss / (n - ranks))[:, None])
        likelihoods = -n / 2 * (math.log(2 * math.pi / n) + 1 + np.log(rss))
    if fit.is_weighted:
        likelihoods += data.reduce(log_weights, operator.add) / 2
    values, errors = (np.where(is_present, part, np.nan) for part in (values, errors))
    sizes = (n - ranks * 1.0, ranks + 1.0, likelihoods, n)
    return ModelSet(labels, terms, has_term, names, values, errors, *sizes, refitter, fit, is_pooled=True)


def _fixed_bits(submodels: _Submodels, fixed: "str | Formula | Iterable[str] | None") -> set[int]:
    if isinstance(fixed, Formula) or (isinstance(fixed, str) and "~" in fixed):
        fixed = list(sorted_labels(expand(as_formula(fixed), None)))
    texts = as_strings(fixed)
    return submodels.immovable | {submodels.bit_of(text, "fixed") for text in texts if text != INTERCEPT}


@public
def dredge(
    global_model: object,
    *,
    rank: Rank = "AICc",
    fixed: "str | Formula | Iterable[str] | None" = None,
    m_lim: Sequence[float | None] | None = None,
    subset: str | None = None,
    extra: Extra = None,
    trace: bool = False,
) -> ModelSelection:
    """Fits every submodel of a global model, and ranks them. An interaction comes only with its margins.

    The submodels of an lm come from its one triangle, with no pass over the rows.

    Parameters
    ----------
    global_model
        Any fit with a likelihood. Its intercept, and special terms such as random effects, stay in all.
    rank
        "AICc", "AIC", "BIC", or a function of a fit that is smaller for better ones.
    fixed
        The terms that every model keeps: labels or a one-sided formula. As in MuMIn, an `offset()` is a term.
    m_lim
        The least and the most terms in a model, the fixed ones included. Either may be None.
    subset
        A condition on which terms are present, such as "!(wt && disp)". `dc(a, b)` allows b only with a.
    extra
        More columns: "R^2", criteria, or functions of a fit, singly or in a list or a dict.
    trace
        Not needed: a long run shows its progress.

    Returns
    -------
    A table with a row for each model, for `get_models` and `model_avg`. It has the coefficients, with "+"
    for a factor, then `df`, `logLik`, the criterion, its excess `delta` and the Akaike `weight`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> dredge(lm("mpg ~ wt * hp + cyl", data("mtcars"))).weight.round(2).head(2).to_dict()
    {'15': 0.76, '16': 0.22}
    """
    method_of(global_model, "logLik", "dredge")
    has_intercept = 0 in estimates_of(global_model, "dredge").terms
    submodels = _Submodels.of(global_model)
    most, width = MOST_REFITTED, len(submodels.fit.coefficient_names)
    if is_pooled := submodels.can_pool:
        most = min(MOST_POOLED, _MOST_COEFFICIENTS // max(width, 1))
    if len(submodels.names) > MOST_TERMS:
        raise _too_many(len(submodels.names), most)
    ends = as_numbers([None, None] if m_lim is None else m_lim, "m_lim")
    if ends.shape != (2,) or ends[0] > ends[1] or (ends < 0).any():
        raise InputError("'m_lim' must be two numbers: the least and the most terms in a model.")
    kept, sizes = _fixed_bits(submodels, fixed), np.where(np.isnan(ends), [0, MOST_TERMS], ends)
    subsets = submodels.allowed(kept, (sizes[0], sizes[1]), most if subset is None else 4 * MOST_POOLED)
    if subset is not None:
        subsets = subsets[
            submodels.holds(as_formula(subset).right if "~" in subset else parse(subset), subsets)
        ]
    if not 0 < len(subsets) <= most:
        raise (
            _too_many(len(submodels.names), most)
            if len(subsets)
            else InputError("No submodel meets 'fixed', 'm_lim' and 'subset'.")
        )
    subsets = np.sort(subsets)
    present = (subsets[:, None] >> np.arange(len(submodels.names)) & 1).astype(bool)
    free = np.delete(present, list(kept), axis=1)
    labels = list(map(str, (free @ (1 << np.arange(free.shape[1])) + 1).tolist()))
    orders = term_orders(submodels.fit.terms)
    terms = dict.fromkeys([INTERCEPT] * has_intercept, 0.0) | {name: orders[name] for name in submodels.names}
    has_term = np.hstack([np.ones((len(subsets), int(has_intercept)), dtype=bool), present])
    refitter = _Refitter(submodels, subsets)
    if is_pooled:
        return selection_table(_pooled(refitter, labels, terms, has_term), rank, extra)
    models = ModelSet.of_fits(labels, refitter.each(), "dredge", refitter, global_model)
    return selection_table(replace(models, terms=terms, has_term=has_term), rank, extra)
