"""The models that a stepwise search passes through, and the scores of their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.frame import FormulaData, formula_data
from rlike.design.layout import lay_out
from rlike.design.samples import variables_of
from rlike.errors import InputError, listing
from rlike.expressions.values import Factor, Logical, Value, incomplete_rows
from rlike.fits.forwarding import applies, part_of
from rlike.formulas.marginality import term_sets
from rlike.formulas.terms import Formula, Terms, as_formula, expand, formula_from_terms
from rlike.inference.estimated import Estimated
from rlike.inference.refitted_terms import refit_on_same_rows, refitted_table
from rlike.inference.single_terms import recodes, terms_plus
from rlike.numerics.nested import Score, score_of, scores_with, scores_without, solve_on
from rlike.numerics.triangle import Triangle
from rlike.regression.fit import Regression
from rlike.regression.sums_of_squares import criterion, single_term_columns

F = TypeVar("F", bound=Estimated)
Columns: TypeAlias = dict[str, Floats]
# A term's variables, each with its count of columns, which tells contrasts from a column for every level.
Coding: TypeAlias = frozenset[tuple[str, int]]


@dataclass(frozen=True)
class Criterion:
    """The arguments of `step` that define its criterion and its printed tests."""

    scale: float
    k: float
    test: str


class FitStatistics(NamedTuple):
    """What the table of steps shows of each model."""

    df_residual: float
    deviance: float
    aic: float


class Model(Protocol):
    """A model on the search's path. `without` and `plus` give the columns of drop1's and add1's tables."""

    @property
    def terms(self) -> Terms: ...
    @property
    def fit(self) -> Estimated: ...
    @property
    def formula(self) -> Formula: ...
    @property
    def statistics(self) -> FitStatistics: ...

    def without(self, labels: Sequence[str]) -> Columns: ...
    def plus(self, labels: Sequence[str]) -> Columns: ...
    def moved_to(self, terms: Terms) -> "Model": ...


def terms_without(terms: Terms, label: str) -> Terms:
    kept = [at for at, other in enumerate(terms.term_labels) if other != label]
    return expand(formula_from_terms(terms, kept), None)


@dataclass(frozen=True)
class RefittedModel:
    """Any fit with drop1, add1 and extractAIC, refitted at each step."""

    fit: Any
    rule: Criterion

    @property
    def terms(self) -> Terms:
        terms: Terms = self.fit.terms
        return terms

    @property
    def formula(self) -> Formula:
        return cast(Formula, self.fit.formula())

    @cached_property
    def statistics(self) -> FitStatistics:
        count, aic = self.fit.extractAIC(scale=self.rule.scale, k=self.rule.k).tolist()
        return FitStatistics(
            self.fit.nobs() - count if self.fit._error_df is None else self.fit._error_df,
            self._deviance(aic - self.rule.k * count),
            aic,
        )

    def _deviance(self, otherwise: float) -> float:
        """The fit's own, or else minus twice its log-likelihood."""
        return float(part_of(self.fit, "deviance")) if applies(self.fit, "deviance") else otherwise

    def without(self, labels: Sequence[str]) -> Columns:
        return self._table("-", labels)

    def plus(self, labels: Sequence[str]) -> Columns:
        if self._is_plain:
            _on_same_rows(self.fit.model_data, terms_plus(self.terms, labels).formula)
        return self._table("+", labels)

    def moved_to(self, terms: Terms) -> "RefittedModel":
        if self._is_plain:
            _check_no_rows_return(self.fit.model_data, terms)
            return RefittedModel(_refit(self.fit, terms.formula), self.rule)
        # The terms leave out any specials, such as strata, which must stay in the formula.
        before, after = self.terms.term_labels, terms.term_labels
        change = [f"- {one}" for one in before if one not in after] + [
            f"+ {one}" for one in after if one not in before
        ]
        return RefittedModel(refit_on_same_rows(self.fit, f". ~ . {' '.join(change)}"), self.rule)

    @property
    def _is_plain(self) -> bool:
        return self.formula == self.terms.formula

    def _table(self, sign: str, labels: Sequence[str]) -> Columns:
        if applies(self.fit, "_by_likelihood"):
            # A mixed model's own tables have lme4's columns, or F tests.
            table = refitted_table(self.fit, sign, labels, self.rule.test, self.rule.k)
        else:
            method = self.fit.drop1 if sign == "-" else self.fit.add1
            table = method(list(labels), scale=self.rule.scale, test=self.rule.test, k=self.rule.k)
        return dict(zip(table.columns, table.to_numpy(dtype=float).T, strict=True))


@dataclass(frozen=True)
class Pool:
    """The triangle of one large model, which serves every model made of its terms in the same coding."""

    data: FormulaData
    triangle: Triangle

    @cached_property
    def values(self) -> dict[str, Value]:
        return variables_of(self.data)

    @cached_property
    def _columns(self) -> dict[Coding, Ints]:
        widths = self.data.predictors.layout.widths
        groups = np.split(np.arange(sum(widths)), np.cumsum(widths, dtype=np.intp))
        return dict(zip(self._codings(self.data.design.terms), groups, strict=False))

    def groups(self, terms: Terms) -> list[Ints] | None:
        """Each term's columns, or None if any is not here."""
        if not all(terms.variable_labels[at] in self.values for members in terms.members for at in members):
            return None
        codings = self._codings(terms)
        return (
            [self._columns[coding] for coding in codings]
            if all(map(self._columns.__contains__, codings))
            else None
        )

    def _codings(self, terms: Terms) -> list[Coding]:
        labels = terms.variable_labels
        if not any(isinstance(value, Factor | Logical) for value in self.values.values()):
            return [frozenset([(labels[at], 0) for at in members]) for members in terms.members]
        layout = lay_out(terms, [self.values.get(label) for label in labels], None)
        return [frozenset([(labels[part.variable], part.width) for part in parts]) for parts in layout.parts]


class PooledModel:
    """A least-squares model, scored from a pool. The rows are read again only for columns that it lacks."""

    def __init__(self, start: Regression, rule: Criterion, terms: Terms, pools: list[Pool]) -> None:
        """`pools` is shared along the search: it holds the start's own, and the latest one that was made."""
        self.start, self.rule, self.terms, self.pools = start, rule, terms, pools
        pool, self.groups = self._pool_for(terms)
        self.solution = solve_on(pool.triangle, _joined(self.groups), terms.intercept, start.tol)
        rank, rss = score_of(self.solution)
        aic = float(criterion(rss, rank, start.nobs(), rule.scale, rule.k))
        self.statistics = FitStatistics(self.solution.df_residual, rss, aic)

    @staticmethod
    def of(fit: Regression, rule: Criterion) -> "PooledModel":
        return PooledModel(fit, rule, fit.terms, [Pool(fit.model_data, fit.solution.triangle)])

    @property
    def formula(self) -> Formula:
        return self.terms.formula

    @property
    def fit(self) -> Regression:
        return self.start if self.terms == self.start.terms else _refit(self.start, self.terms.formula)

    def without(self, labels: Sequence[str]) -> Columns:
        ends = np.cumsum([len(group) for group in self.groups]).tolist()
        spans = dict(zip(self.terms.term_labels, zip([0, *ends], ends, strict=False), strict=True))
        dropped = [np.arange(*spans[label]) for label in labels]
        return self._table([score_of(self.solution), *scores_without(self.solution, dropped, self.start.tol)])

    def plus(self, labels: Sequence[str]) -> Columns:
        """As in add1, the columns are those of one model with every candidate in it."""
        combined = terms_plus(self.terms, labels)
        pool, groups = self._pool_for(combined)
        by_term = dict(zip(term_sets(combined), groups, strict=True))
        base = _joined([by_term[term] for term in term_sets(self.terms)])
        if recodes(self.terms, labels, combined, pool.values):
            models = [self, *(self.moved_to(terms_plus(self.terms, [label])) for label in labels)]
            return self._table([score_of(model.solution) for model in models])
        added = [by_term[_variables_of(label)] for label in labels]
        return self._table(scores_with(pool.triangle, base, added, combined.intercept, self.start.tol))

    def moved_to(self, terms: Terms) -> "PooledModel":
        _check_no_rows_return(self.start.model_data, terms)
        return PooledModel(self.start, self.rule, terms, self.pools)

    def _table(self, scores: Sequence[Score]) -> Columns:
        return single_term_columns(scores, self.start.nobs(), self.rule.scale, self.rule.test, self.rule.k)

    def _pool_for(self, terms: Terms) -> tuple[Pool, list[Ints]]:
        for pool in reversed(self.pools):
            if (groups := pool.groups(terms)) is not None:
                return pool, groups
        data = _on_same_rows(self.start.model_data, terms.formula)
        self.pools[1:] = [pool := Pool(data, data.triangle())]
        groups = pool.groups(terms)
        assert groups is not None
        return pool, groups


@lru_cache(maxsize=4096)
def _variables_of(label: str) -> frozenset[str]:
    return next(iter(term_sets(expand(as_formula(f"~ {label}"), None))))


def _refit(fit: F, formula: Formula) -> F:
    return fit.refit(fit.formula_data.design.specification.with_formula(formula))


def _joined(groups: Sequence[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.intp), *groups])


def _check_no_rows_return(data: FormulaData, terms: Terms) -> None:
    if data.omitted_count:
        _on_same_rows(data, terms.formula)


def _on_same_rows(data: FormulaData, formula: Formula) -> FormulaData:
    """The data of another formula. Criteria can be compared only on the same rows."""
    other = formula_data(data.design.specification.with_formula(formula))
    # Each step only adds or only drops variables, so equal counts mean equal rows.
    if data.n == other.n:
        return other
    gappy = _maybe_missing(other, data) + _maybe_missing(data, other)
    raise InputError(
        f"The number of rows in use would change from {data.n:,} to {other.n:,}, since there are missing "
        f"values in {listing(gappy)}. Remove the incomplete rows first, as with na_omit(data)."
    )


def _maybe_missing(data: FormulaData, other: FormulaData) -> list[str]:
    """The variables of `data` alone that have gaps. A removed one's values are not kept, so it may have."""
    labelled = zip(data.design.terms.variable_labels, data.design.values, strict=True)
    own = {label: value for label, value in labelled if label not in other.design.terms.variable_labels}
    if data.is_partitioned:
        return list(own)
    gappy = [label for label, value in own.items() if value is not None and incomplete_rows(value).any()]
    return gappy or [label for label, value in own.items() if value is None]
