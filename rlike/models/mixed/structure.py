"""The random effects of a model: their terms and grouping factors, and their covariance parameters.

Inside, the columns of each term are made orthonormal, so that nothing depends on the origin or the unit of a
random slope. The *parameters* are the lower triangles of the terms' covariances in those coordinates,
relative to the residual variance, column by column. A vector of *effects* runs through the factors, each
factor's groups, and each group's columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.design.frame import FormulaData, formula_data
from rlike.design.groups import Grouping, GroupLevels
from rlike.design.predictors import Predictors
from rlike.design.specification import Specification
from rlike.design.tables import with_intercept
from rlike.errors import FormulaError, InputError
from rlike.models.mixed.terms import Bar, split_formula
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.numerics.triangle import Triangle, column_norms, triangle_of, triangularize

# An eigenvalue below this share of the largest is rounding error.
_NEGLIGIBLE = 1e-14


@cache
def lower_triangle(width: int) -> tuple[Ints, Ints]:
    """The rows and columns of a term's parameters."""
    columns, rows = np.triu_indices(width)
    return rows, columns


@cache
def units(width: int) -> Floats:
    """The derivative of a term's covariance in each of its parameters."""
    rows, columns = lower_triangle(width)
    found, each = np.zeros((len(rows), width, width)), np.arange(len(rows))
    found[each, rows, columns] = found[each, columns, rows] = 1.0
    return found


def symmetric(parameters: Floats, width: int) -> Floats:
    return (parameters @ units(width).reshape(len(parameters), -1)).reshape(width, width)


def spectrum(covariance: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues from the largest down, with exact zeros for a singular matrix, and the eigenvectors."""
    values, vectors, _ = lapack.dsyev(covariance)
    values[values <= _NEGLIGIBLE * max(values[-1], 0.0)] = 0.0
    return values[::-1], vectors[:, ::-1]


@dataclass(frozen=True)
class RandomTerm:
    """A term whose columns are `columns` among those of its `factor`, with these of the `parameters`.

    The user's columns times `basis` are the inner ones, and so `basis` times an inner effect is the user's.
    """

    bar: Bar
    names: tuple[str, ...]
    basis: Floats
    factor: int
    columns: slice
    parameters: slice

    @property
    def width(self) -> int:
        return len(self.names)

    def covariance(self, parameters: Floats) -> Floats:
        """The relative covariance of the inner effects."""
        return symmetric(parameters[self.parameters], self.width)

    def root(self, parameters: Floats) -> Floats:
        """A square root of the relative covariance of the user's effects."""
        values, vectors = spectrum(self.covariance(parameters))
        return np.asarray(self.basis @ (vectors * np.sqrt(values)))

    def cholesky(self, parameters: Floats) -> Floats:
        """lme4's relative covariance factor, which is lower triangular."""
        upper = triangularize(self.root(parameters).T)
        return np.asarray(upper.T * np.where(upper.diagonal() < 0, -1.0, 1.0) + 0.0)


@dataclass(frozen=True)
class GroupingFactor:
    """The groups that some terms share. Each has `width` effects, and `effects` is the span of them all."""

    name: str
    levels: GroupLevels
    terms: tuple[RandomTerm, ...]
    count: int
    width: int
    effects: slice

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in term.names)

    @cached_property
    def basis(self) -> Floats:
        return self._diagonal([term.basis for term in self.terms])

    def covariance(self, parameters: Floats) -> Floats:
        return self._diagonal([term.covariance(parameters) for term in self.terms])

    def of(self, effects: Floats) -> Floats:
        """This factor's part of a vector or matrix of effects, as groups by columns by the rest."""
        return effects[self.effects].reshape(self.count, self.width, *effects.shape[1:])

    def grouping(self, rows: Predictors) -> Grouping:
        return self.terms[0].bar.groups.on(rows)[0]

    def inner_columns(self, rows: Predictors) -> Floats:
        """The transposed model matrix of its terms, in inner coordinates."""
        parts = [term.basis.T @ with_intercept(term.bar.side.on(rows)).T for term in self.terms]
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    def _diagonal(self, blocks: Sequence[Floats]) -> Floats:
        whole = np.zeros((self.width, self.width))
        for term, block in zip(self.terms, blocks, strict=True):
            whole[term.columns, term.columns] = block
        return whole


@dataclass(frozen=True)
class RandomStructure:
    """The terms in lme4's order, and their factors from the one with the most groups down."""

    terms: tuple[RandomTerm, ...]
    factors: tuple[GroupingFactor, ...]

    @property
    def effect_count(self) -> int:
        return self.factors[-1].effects.stop  # type: ignore[no-any-return]

    @property
    def parameter_count(self) -> int:
        return self.terms[-1].parameters.stop  # type: ignore[no-any-return]

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return tuple(term.width for term in self.terms)

    @cached_property
    def factor_units(self) -> list[Floats]:
        """For each factor, the derivative of its covariance in each of the parameters."""
        found = [np.zeros((self.parameter_count, one.width, one.width)) for one in self.factors]
        for term in self.terms:
            found[term.factor][term.parameters, term.columns, term.columns] = units(term.width)
        return found

    def identity(self) -> Floats:
        """The parameters of uncorrelated inner effects with the residual variance."""
        return identity(self.widths).copy()

    def theta(self, parameters: Floats) -> Floats:
        """lme4's parameters: the lower triangles of the relative covariance factors."""
        return np.concatenate([term.cholesky(parameters)[lower_triangle(term.width)] for term in self.terms])

    def parameters_of(self, covariances: Sequence[Floats]) -> Floats:
        """From each term's relative covariance in the user's coordinates."""
        inverses = [np.linalg.pinv(term.basis, 0.0) for term in self.terms]
        inner = [inverse @ one @ inverse.T for inverse, one in zip(inverses, covariances, strict=True)]
        return np.concatenate([one[lower_triangle(len(one))] for one in inner])

    def gradient_of(self, derivatives: Sequence[Floats]) -> Floats:
        """The gradient in the parameters, from a function's derivative in each factor's covariance."""
        pairs = zip(self.factor_units, derivatives, strict=True)
        return np.asarray(sum(each.reshape(len(each), -1) @ one.ravel() for each, one in pairs))

    def directions(self, effects: Floats) -> Floats:
        """Effects, or columns of them, times the covariance's derivative in each parameter, on axis 1."""
        found = np.zeros((len(effects), self.parameter_count, *effects.shape[1:]))
        for term in self.terms:
            factor = self.factors[term.factor]
            factor.of(found)[:, term.columns, term.parameters] = np.einsum(
                "iab,gb...->gai...", units(term.width), factor.of(effects)[:, term.columns]
            )
        return found


@cache
def identity(widths: tuple[int, ...]) -> Floats:
    return np.concatenate([np.equal(*lower_triangle(width)) for width in widths]).astype(float)


def mixed_data(specification: Specification, function: str) -> tuple[FormulaData, tuple[Bar, ...]]:
    """The rows of a model with random terms, and those terms. The design is that of the fixed part."""
    fixed, bars = split_formula(specification.formula)
    if not bars:
        plain = "lm" if function == "lmer" else "glm"
        raise FormulaError(f"The formula has no random term, such as (1 | group). Add one, or use {plain}().")
    return formula_data(specification, fixed, [one for bar in bars for one in (bar.side, bar.groups)]), bars


def random_structure(data: FormulaData, bars: Sequence[Bar], scale: float = 1.0) -> RandomStructure:
    """Learns the terms' inner coordinates, in which each column has a root mean square of `scale`."""
    rows = data.predictors
    levels = {bar: bar.groups.levels(rows)[0] for bar in bars}
    if any(levels[first].count < levels[second].count for first, second in pairwise(bars)):
        bars = sorted(bars, key=lambda bar: levels[bar].count)[::-1]
    shared: dict[frozenset[str], list[RandomTerm]] = {}
    terms: list[RandomTerm] = []
    for bar in bars:
        names = bar.side.layout(rows).coefficient_names
        _check_term(bar, names, levels[bar], rows)
        siblings = shared.setdefault(frozenset(levels[bar].names), [])
        column = siblings[-1].columns.stop if siblings else 0
        first = terms[-1].parameters.stop if terms else 0
        terms.append(
            RandomTerm(
                bar,
                names,
                scale * _basis(data, bar),
                list(shared).index(frozenset(levels[bar].names)),
                slice(column, column + len(names)),
                slice(first, first + len(names) * (len(names) + 1) // 2),
            )
        )
        siblings.append(terms[-1])
    shapes = [(levels[own[0].bar].count, own[-1].columns.stop) for own in shared.values()]
    spans = pairwise(accumulate((count * width for count, width in shapes), initial=0))
    factors = (
        GroupingFactor(own[0].bar.group_name, levels[own[0].bar], tuple(own), *shape, slice(*span))
        for own, shape, span in zip(shared.values(), shapes, spans, strict=True)
    )
    return RandomStructure(tuple(terms), tuple(factors))


def _check_term(bar: Bar, names: tuple[str, ...], levels: GroupLevels, rows: Predictors) -> None:
    if not names:
        raise FormulaError(f"The random term {bar} has no effects. Write (1 | {bar.group_name}).")
    if bar.side.terms(rows).offsets:
        raise FormulaError(f"The random term {bar} holds an offset. Move it among the fixed terms.")
    if levels.count < 2:
        raise InputError(
            f"The grouping factor '{bar.group_name}' has only one level in the rows used, so its variance "
            f"cannot be estimated. Remove {bar} from the formula."
        )


def _basis(data: FormulaData, bar: Bar) -> Floats:
    """Columns that repeat others get no inner column, and so no variance of their own."""
    layout = bar.side.layout(data.predictors)
    width, first = len(layout.coefficient_names), int(layout.intercept)
    basis = np.eye(width)
    if not layout.names:
        return basis
    if first and width == 2 and not data.is_partitioned:
        # One slope is the usual case, and a triangle would be a tenth of a small fit's time.
        values = bar.side.on(data.predictors).copied()[:, 0]
        values -= (centre := values.sum() / len(values))
        if abs(centre) < 1e6 * (spread := math.sqrt(np.vdot(values, values) / len(values))) < math.inf:
            basis[:, 1] = -centre / spread, 1 / spread
            return basis
    triangle = data.reduce(partial(_side_triangle, bar), Triangle.merge)
    root = triangle.root(layout.intercept) / triangle.weight**0.5
    norms = column_norms(root)
    if not np.isfinite(norms).all():
        raise InputError(f"The values in {bar} are too large for floating point. Rescale them.")
    if (np.abs(root.diagonal()) > DEFAULT_TOLERANCE * norms).all():
        basis[first:, first:] = lapack.dtrtri(root)[0]
    else:
        norms[norms == 0] = 1.0
        basis[first:, first:] = np.linalg.pinv(root / norms, DEFAULT_TOLERANCE) / norms[:, None]
    if first:
        basis[0, 1:] = -triangle.means @ basis[1:, 1:]
    return basis


def _side_triangle(bar: Bar, data: FormulaData) -> Triangle:
    return triangle_of(bar.side.on(data.predictors).rows())
