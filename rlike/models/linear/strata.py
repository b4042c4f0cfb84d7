"""aov with Error(): orthogonal strata of the rows' space, each with its own analysis of variance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints, series
from rlike.calls.recording import Call
from rlike.design.extras import Variable
from rlike.design.frame import FormulaData, formula_data
from rlike.design.sources import needs_all_rows
from rlike.design.specification import Specification
from rlike.errors import FormulaError, InputError, LimitError
from rlike.expressions.values import Factor, Logical, Matrix, array_of
from rlike.fits.estimability import null_space_of
from rlike.fits.estimates import Estimates
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Node
from rlike.formulas.specials import take_specials
from rlike.formulas.terms import Formula, all_terms
from rlike.inference.estimated import Estimated
from rlike.models.linear.aov_tables import Squares, design_notes, summary_table, term_sections
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import DEFAULT_TOLERANCE, LeastSquares, solve
from rlike.numerics.ranks import joint_ranks
from rlike.numerics.triangle import column_norms, triangle_of, triangularize
from rlike.regression.least_squares import fit_least_squares
from rlike.reports.base import Report, Section
from rlike.reports.regression import call_sections
from rlike.reports.tidy import tidy_anova
from rlike.rtext import format_number, numeric_vector

# A column is absent from a stratum that holds less than this share of its length.
_ABSENT = 1e-9
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Stratum:
    """The regression of the response's part on the parts of these predictors, which have `df` dimensions."""

    name: str
    df: int
    columns: Ints
    solution: LeastSquares

    @property
    def residual_df(self) -> int:
        return self.df - self.solution.rank

    def squares(self, term_of: Ints, labels: Sequence[str]) -> Squares:
        terms, effects = term_of[self.columns[self.solution.kept]], self.solution.effects[:, 0]
        rows = {
            labels[at]: (int((terms == at).sum()), float((effects[terms == at] ** 2).sum())) for at in terms
        }
        return rows | (
            {"Residuals": (self.residual_df, float(self.solution.rss[0]))} if self.residual_df else {}
        )


@dataclass(frozen=True, eq=False)
class ByStratum(Report, Mapping[str, Any]):
    """R's list of a part for each stratum. Write `parts["Within"]` or `parts.Within`."""

    _parts: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def _added_parts(self) -> Mapping[str, Any]:
        return self._parts

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name, part in self.items():
            yield from (f"{name} :", numeric_vector(part, part.index if len(part) else None, digits), "")


class StrataSummary(ByStratum):
    """The table of each stratum. R's keys, such as "Error: Within", also work."""

    _default_digits: ClassVar[int] = 4

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(str(name).removeprefix("Error: "))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name, table in self.items():
            yield from (f"\nError: {name}", *table._sections(digits, signif_stars))


@dataclass(frozen=True, eq=False)
class StrataFit(Estimated):
    """An analysis of variance in several strata. If the design is balanced, it also has marginal means."""

    _plain: LeastSquares
    _strata: tuple[Stratum, ...]

    def _squares(self, stratum: Stratum) -> Squares:
        return stratum.squares(self.model_data.predictors.layout.term_of, self.terms.term_labels)

    def summary(self) -> StrataSummary:
        """The analysis of variance of each stratum."""
        return StrataSummary(
            {one.name: summary_table(self._squares(one), one.residual_df) for one in self._strata}
        )

    def tidy(self) -> pd.DataFrame:  # type: ignore[override]  # Terms have no intervals.
        """A row for each term of each stratum, under broom's names."""
        tables = {name: tidy_anova(table) for name, table in self.summary().items()}
        return pd.concat(tables, names=["stratum"]).reset_index(0).reset_index(drop=True)

    def coef(self) -> ByStratum:  # type: ignore[override]
        """The coefficients that each stratum estimates."""
        names, found = self.model_data.names, {}
        if self.model_data.intercept:
            found["(Intercept)"] = series(self._plain.triangle.means[-1:], ["(Intercept)"])
        for one in self._strata:
            kept = one.solution.kept
            found[one.name] = series(one.solution.slopes[kept, 0], [names[at] for at in one.columns[kept]])
        return ByStratum(found)

    @cached_property
    def _balanced(self) -> Estimates:
        """Least squares, with each stratum's mean square and Satterthwaite's degrees of freedom."""
        plain = self._plain
        used = [one for one in self._strata if one.solution.rank or one is self._strata[0]]
        if sum(one.solution.rank for one in used) > len(plain.kept) or not all(
            one.residual_df for one in used
        ):
            raise InputError(
                "The coefficients of an aov with Error() have one covariance only if each effect lies in one "
                "stratum, which has residuals. This design is not so balanced. Use lme() or lmer()."
            )
        basis, first, roots = plain.covariance_root(), int(plain.intercept), []
        for one in used:
            part = np.zeros((len(one.columns) + 1, len(plain.slopes)))
            part[:, one.columns] = one.solution.triangle.root(False)[:, :-1]
            root = basis[:, first:] @ (part[:, plain.kept] @ plain.inverse).T
            # The grand mean varies as the outermost units do.
            root = np.hstack([basis[:, : first * (one is used[0])], root])
            roots.append(root * np.sqrt(one.solution.rss[0] / one.residual_df))
        df = partial(_satterthwaite, roots, np.array([one.residual_df for one in used]))
        values, root = plain.coefficients[:, 0], triangularize(np.hstack(roots).T).T
        return Estimates(self.coefficient_names, values, root, self.assign, df, 1.0, null_space_of(plain))

    def _estimates(self) -> Estimates:
        return self._balanced

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from call_sections(self.call)
        if self.model_data.intercept:
            yield from (f"Grand Mean: {format_number(float(self._plain.triangle.means[-1]), digits)}", "")
        for number, one in enumerate(self._strata, 1):
            yield from (*[""] * (number > 1), f"Stratum {number}: {one.name}", "")
            yield from term_sections(self._squares(one), one.residual_df, digits)
            yield from design_notes(one.solution.factor, len(one.columns), bool(len(one.columns)))


def _satterthwaite(roots: Sequence[Floats], df: Ints, contrasts: Floats) -> float:
    parts = np.array([((contrasts @ root) ** 2).sum() for root in roots])
    return float(parts.sum() ** 2 / (parts**2 / df).sum()) if parts.any() else float(df.min())


def fit_strata(call: Call, specification: Specification) -> StrataFit:
    model, errors = take_specials(specification.formula, ("Error",))
    if len(errors) > 1 or len(errors[0].arguments) != 1:
        raise FormulaError("A formula takes one Error() with one argument, as in Error(subject/time).")
    if specification.weights is not None:
        raise InputError("aov() with Error() takes no 'weights'. Use lme() with varFixed().")
    terms = all_terms(Formula(None, errors[0].arguments[0]), None)
    members = [tuple(terms.variables[at] for at in term) for term in terms.members]
    data = formula_data(specification, model, list(map(Variable, terms.variables)))
    if data.is_partitioned:
        needs_all_rows("aov() with Error()")
    if len(data.response_names) > 1:
        raise InputError("aov() with Error() takes one response.")
    plain = fit_least_squares(data, DEFAULT_TOLERANCE)
    left = np.column_stack([data.predictors.dense(), data.y_less_offset()])
    for shift in (plain.triangle.origin, plain.triangle.drift) * data.intercept:
        left -= shift
    sizes, used, strata, spans = column_norms(left[:, :-1]), int(data.intercept), [], _spans(data, members)
    for at, name in enumerate((*terms.term_labels, "Within")):
        part, rank = (left, data.n) if at == len(spans) else _projected(left, spans[: at + 1])
        if rank > used:
            columns = np.flatnonzero(column_norms(part[:, :-1]) > _ABSENT * sizes)
            strata.append(
                Stratum(
                    name, rank - used, columns, solve(triangle_of(Rows.of(part[:, [*columns, -1]])), False)
                )
            )
            left, used = left - part, rank
    return StrataFit(call, data, plain, tuple(strata))


@dataclass(frozen=True)
class _Span:
    """A term of Error(): the indicators of its factors' combinations, times any slope."""

    factors: Mapping[Node, Ints]
    slope: Floats | None
    codes: Ints


def _combined(codes: Sequence[Ints], count: int) -> Ints:
    return joint_ranks(codes)[0].astype(np.intp) if codes else np.zeros(count, np.intp)


def _spans(data: FormulaData, members: Sequence[tuple[Node, ...]]) -> list[_Span]:
    terms, found = data.design.terms, []
    in_model = {terms.variables[at] for term in terms.members for at in term}
    for term in members:
        factors, slopes = {}, {}
        for node in term:
            value = Variable(node).on(data.predictors)
            if isinstance(value, Matrix):
                raise InputError(f"'{deparse(node)}' in Error() has several columns.")
            distinct, codes = np.unique(array_of(value), return_inverse=True)
            if isinstance(value, Factor | Logical) or len(distinct) <= 2:
                factors[node] = codes
            else:
                slopes[node] = np.asarray(array_of(value), float)
        for node in slopes:
            # A slope within each unit is meant only if the model has that slope too.
            if not factors or node not in in_model:
                raise InputError(
                    f"'{deparse(node)}' in Error() is numeric, so it would be one straight line and not a "
                    f"set of units. Write factor({deparse(node)})."
                )
        slope = np.prod(list(slopes.values()), axis=0) if slopes else None
        found.append(_Span(factors, slope, _combined(list(factors.values()), data.n)))
    return found


def _projected(values: Floats, spans: Sequence[_Span]) -> tuple[Floats, int]:
    """The projection of `values` on all these terms and the constant, and the dimension of that space.

    The term with the most groups is taken out by its means. The rest are dense, but only within the groups
    of the factors that all the terms share.
    """
    count = len(values)
    largest = max(
        (one.codes for one in spans if one.slope is None), key=np.max, default=np.zeros(count, np.intp)
    )
    rest = [
        one
        for one in spans
        if one.slope is not None or _combined([largest, one.codes], count).max() > largest.max()
    ]
    found, rank = _means(values, largest), int(largest.max()) + 1
    if not rest:
        return found, rank
    shared = [codes for node, codes in spans[0].factors.items() if all(node in one.factors for one in spans)]
    blocks = _combined(shared if rank > 1 else [], count)
    for rows in np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1]):
        columns = np.hstack([_indicators(one, rows) for one in rest])
        columns -= _means(columns, np.unique(largest[rows], return_inverse=True)[1])
        axes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        axes = axes[:, sizes > _ABSENT]
        found[rows] += axes @ (axes.T @ values[rows])
        rank += axes.shape[1]
    return found, rank


def _indicators(span: _Span, rows: Ints) -> Floats:
    """Columns of length one, or of zeros."""
    distinct, codes = np.unique(span.codes[rows], return_inverse=True)
    if len(rows) * len(distinct) > _MOST_CELLS:
        raise LimitError(
            f"The crossed terms of Error() need a matrix of {len(rows):,} by {len(distinct):,}, and the "
            f"limit is {_MOST_CELLS:,} entries. Use lmer()."
        )
    columns = np.zeros((len(rows), len(distinct)))
    columns[np.arange(len(rows)), codes] = 1.0 if span.slope is None else span.slope[rows]
    sizes = column_norms(columns)
    return np.asarray(columns / np.where(sizes > 0, sizes, 1))


def _means(values: Floats, codes: Ints) -> Floats:
    """Each row's group's means."""
    sizes = np.bincount(codes)
    sums = np.add.reduceat(values[np.argsort(codes, kind="stable")], np.cumsum(sizes) - sizes)
    return np.asarray((sums / sizes[:, None])[codes])
