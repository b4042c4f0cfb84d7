"""From a term and its rows to smooths: centred bases, in parameters that make every penalty diagonal.

With diagonal penalties a Cholesky factor keeps its digits however large a smoothing parameter grows, and
each trace in the derivatives of a criterion is a sum over one matrix.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, pairwise

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.design.extras import Variable
from rlike.design.predictors import Predictors
from rlike.errors import LimitError, listing
from rlike.expressions.coerce import as_floats, as_vector, code_numbers
from rlike.expressions.values import Factor, Matrix, Value
from rlike.models.additive import bases
from rlike.models.additive.bases import Basis, Distinct, Penalized, Points
from rlike.models.additive.terms import SmoothTerm

MOST_COEFFICIENTS = 5000
_KINDS = ("tp", "ts", "cr", "cs", "cc", "ps", "re")
# The default number of penalized thin plate functions in one, two and more dimensions.
_PLATE_RANKS = (8, 27, 100)


@dataclass(frozen=True)
class Smooth:
    """One row of the table of smooths. A factor `by` makes one for each `level`.

    `penalties` has the diagonal of each penalty as a column. mgcv's coefficients are `to_coefficients` times
    those of `basis`. `fixed` has each penalty's given smoothing parameter, or a negative number.
    """

    term: SmoothTerm
    label: str
    basis: Basis
    penalties: Floats
    to_coefficients: Floats
    fixed: Floats
    level: int | None = None

    @property
    def width(self) -> int:
        return len(self.penalties)

    @property
    def is_random(self) -> bool:
        return isinstance(self.basis, bases.Indicators)

    def multiplier(self, rows: Predictors) -> Floats | None:
        """What `by` multiplies each row by."""
        if self.term.by is None:
            return None
        values = numbers_on(self.term.by, rows)
        return values if self.level is None else np.where(np.isnan(values), np.nan, values == self.level)

    def values(self, rows: Predictors, coefficients: Floats | None = None) -> Floats:
        """Its columns in these rows or, as one column, their product with `coefficients`."""
        basis = self.basis if coefficients is None else self.basis.times(coefficients[:, None])
        # An infinite value in new rows gives NaN.
        with np.errstate(invalid="ignore"):
            values, by = basis.values(points_on(self.term, rows)), self.multiplier(rows)
        return values if by is None else values * by[:, None]

    @property
    def is_penalized(self) -> Bools:
        """For each function."""
        return np.asarray(self.penalties[:, self.fixed != 0].any(axis=1))

    def without(self, redundant: Floats, zeroed: Sequence[int]) -> "tuple[Smooth, Floats]":
        """Gives up these unpenalized combinations of its functions, by setting as many of mgcv's coefficients
        to zero. The matrix turns the old functions into the new.
        """
        maps, is_penalized = self.to_coefficients, self.is_penalized
        kept = np.eye(self.width) - redundant @ np.linalg.solve(maps[zeroed] @ redundant, maps[zeroed])
        wiggly, free = kept[:, is_penalized], kept[:, ~is_penalized]
        count = free.shape[1] - len(zeroed)
        _, lengths, axes = np.linalg.svd(maps @ free, full_matrices=False)
        free = free @ axes[:count].T / lengths[:count]
        change = np.hstack([wiggly - free @ (maps @ free).T @ maps @ wiggly, free])
        return replace(
            self,
            basis=self.basis.times(change),
            penalties=np.pad(self.penalties[is_penalized], ((0, count), (0, 0))),
            to_coefficients=np.delete(maps @ change, zeroed, axis=0),
        ), change


def numbers_on(variable: Variable, rows: Predictors) -> Floats:
    value = variable.on(rows)
    return code_numbers(value.codes) if isinstance(value, Factor) else as_floats(value).ravel()


def points_on(term: SmoothTerm, rows: Predictors) -> Points:
    return [numbers_on(one, rows) for one in term.variables]


def kinds_of_values(term: SmoothTerm, rows: Predictors) -> list[Value]:
    """The term's variables and then its `by`, in a few rows: enough to show their types and levels."""
    values = [one.on(rows) for one in term.inputs]
    for name, value in zip((*term.names, term.by_name), values, strict=False):
        if isinstance(value, Matrix) and value.values.shape[1] > 1:
            raise term.error(f"'{name}' has several columns. Give each as a variable of its own.")
    return [as_vector(value) for value in values]


def smooths_of(
    term: SmoothTerm,
    rows: Predictors,
    values: Sequence[Value],
    distinct: Distinct,
    knots: Mapping[str, Floats],
    select: bool,
) -> list[Smooth]:
    """`rows` supply only the term's options, and `values` are from `kinds_of_values`."""
    by = values[-1] if term.by else None
    if term.function == "s" and term.kinds(rows, 1) == ["re"]:
        basis, penalties, to_coefficients = _random_effect(term, values[: len(term.names)], distinct)
    else:
        for name, value in zip(term.names, values, strict=False):
            if isinstance(value, Factor):
                raise term.error(
                    f"'{name}' is categorical, and a curve needs numbers. Enter it as a plain term, as "
                    f'by = {name}, or as the random effect s({name}, bs = "re").'
                )
        is_centred = term.function != "ti" and (by is None or isinstance(by, Factor))
        basis, penalties, to_coefficients = _diagonalized(
            *_joined(term, rows, distinct, knots), distinct, is_centred
        )
    if (is_fixed := term.numbers("fx", rows)) is not None:
        penalties = penalties[:, np.resize(is_fixed, penalties.shape[1]) == 0]
    if select and penalties.size and not (is_penalized := penalties.any(axis=1)).all():
        penalties = np.column_stack([penalties, ~is_penalized])
    fixed = term.numbers("sp", rows)
    if fixed is not None and (len(fixed) != penalties.shape[1] or not np.isfinite(fixed).all()):
        raise term.error(f"'sp' must have one finite number for each penalty, {penalties.shape[1]} in all.")
    fixed = np.full(penalties.shape[1], -1.0) if fixed is None else fixed
    smooth = Smooth(term, term.label, basis, penalties, to_coefficients, fixed)
    if not isinstance(by, Factor):
        return [replace(smooth, label=f"{term.label}:{term.by_name}") if by else smooth]
    # An ordered factor gets differences from its first level.
    levels = list(enumerate(by.levels))[by.ordered :]
    return [replace(smooth, label=f"{term.label}:{term.by_name}{name}", level=at) for at, name in levels]


def require_few_coefficients(count: int, owner: str) -> None:
    if count > MOST_COEFFICIENTS:
        raise LimitError(
            f"{owner} has {count:,} coefficients, and the limit is {MOST_COEFFICIENTS:,}. Lower 'k', or use "
            "lmer() for a random effect with many levels."
        )


def _random_effect(term: SmoothTerm, values: Sequence[Value], rows: Distinct) -> tuple[Basis, Floats, Floats]:
    sizes = tuple(len(value.levels) if isinstance(value, Factor) else 0 for value in values)
    count = math.prod(size or 1 for size in sizes)
    require_few_coefficients(count, term.label)
    basis = bases.Indicators(np.eye(count), sizes)
    largest = np.abs(basis.cells(rows.points)[1]).max() or 1.0
    return basis, np.full((count, 1), largest**2), basis.table


def _joined(
    term: SmoothTerm, rows: Predictors, distinct: Distinct, knots: Mapping[str, Floats]
) -> tuple[Basis, Floats, Floats]:
    """The term's basis, with the eigenvectors that its penalties share and a column of values for each."""
    count = len(term.names)
    if term.function == "s":
        orders = term.numbers("m", rows)
        (kind,), (size,) = term.kinds(rows, 1), term.each("k", rows, 1)
        one = _margin(term, term.names, distinct, knots, kind, size, orders)
        return one.basis, one.axes, one.sizes[:, None]
    given = term.numbers("d", rows)
    if given is not None and (given.sum() != count or (given < 1).any() or (given % 1).any()):
        raise term.error(f"'d' must be whole numbers that add up to {count}.")
    dimensions = [1] * count if given is None else given.astype(int).tolist()
    parts = [slice(*ends) for ends in pairwise(accumulate(dimensions, initial=0))]
    options = term.kinds(rows, len(parts)), term.each("k", rows, len(parts)), term.each("m", rows, len(parts))
    margins = []
    for part, dimension, kind, size, order in zip(parts, dimensions, *options, strict=True):
        if kind in ("re", "cs", "ts"):
            raise term.error(f'a margin cannot have bs = "{kind}". Use "cr", "cc", "tp" or "ps".')
        own, kind = distinct.of_variables(part), "tp" if dimension > 1 else kind
        orders = None if order is None else np.array([order], float)
        one = _margin(
            term, term.names[part], own, knots, kind, 5**dimension if size is None else size, orders
        )
        if term.function == "ti":
            one = one.times(bases.complement(one.basis.means(own)))
        if dimension == 1 and kind in ("tp", "ps"):
            # Values at evenly spaced points make the other margins' penalties measures of shape (Wood 2006).
            even = np.linspace(own.points[0][0], own.points[0][-1], len(one.sizes))
            one = one.times(np.asarray(np.linalg.inv(one.basis.values([even])), float))
        margins.append(one)
    require_few_coefficients(width := math.prod(len(one.sizes) for one in margins), term.label)
    basis = bases.Tensor(np.eye(width), tuple(zip([one.basis for one in margins], parts, strict=True)))
    sizes = np.meshgrid(*(one.sizes for one in margins), indexing="ij")
    return (
        basis,
        reduce(lambda a, b: np.kron(a, b).astype(float), [one.axes for one in margins]),
        np.column_stack(list(map(np.ravel, sizes))),
    )


def _margin(
    term: SmoothTerm,
    names: Sequence[str],
    rows: Distinct,
    knots: Mapping[str, Floats],
    kind: str,
    size: int | None,
    orders: Floats | None,
) -> Penalized:
    if kind not in _KINDS:
        raise term.error(f"'bs' must be one of {listing(_KINDS, len(_KINDS))}, not {kind!r}.")
    if orders is not None and (len(orders) not in (1, 2) or not np.isin(orders, range(10)).all()):
        raise term.error("'m' must be a whole number from 0 to 9.")
    dimension, is_plate = len(names), kind in ("tp", "ts")
    if dimension > 1 and not is_plate:
        raise term.error(f'bs = "{kind}" is for one variable. Use te() for a surface.')
    order = int(orders[-1]) if orders is not None else 2
    least = {"cc": 4, "ps": max(4, order + 1)}.get(kind, 3)
    if is_plate:
        order = order if orders is not None and 2 * order > dimension else (dimension + 3) // 2
        least = bases.polynomial_count(dimension, order) + 1
    if size is None:
        size = least - 1 + _PLATE_RANKS[min(dimension, 3) - 1] if is_plate else 10
    if size < least:
        raise term.error(f"'k' must be at least {least}, not {size}.")
    given = [knots[name] for name in names if name in knots]
    if len(rows) < (least if given or kind == "ps" else size):
        advice = f"Set k = {len(rows)} or less" if len(rows) >= least else "Enter it as a plain term"
        raise term.error(
            f"{listing(names)} has {len(rows)} distinct value{'s' * (len(rows) > 1)}, too few for a basis of "
            f"k = {size}. {advice}."
        )
    if size > bases.MOST_KNOTS:
        raise LimitError(f"In {term.label}, 'k' is {size:,}, and the limit is {bases.MOST_KNOTS:,}.")
    if is_plate:
        one = bases.thin_plate(rows, _plate_knots(term, names, rows, given, size), size, order)
    elif kind == "ps":
        one = _p_spline(term, rows.points[0], given, size, orders)
    else:
        one = bases.cubic(_cubic_knots(term, rows.points[0], given, size, kind == "cc"), kind == "cc")
    return one.shrunk() if kind in ("ts", "cs") else one


def _plate_knots(
    term: SmoothTerm, names: Sequence[str], rows: Distinct, given: list[Floats], size: int
) -> Points:
    for name, values in zip(names, rows.points, strict=True):
        if values.min() == values.max():
            raise term.error(f"'{name}' has only one value. Leave it out.")
    if not given:
        return rows.sampled()
    if len(given) < len(names) or len(set(map(len, given))) > 1:
        raise term.error("'knots' must give the same number of values for each variable.")
    if len(places := Distinct.of(given)) < size:
        raise term.error(f"'knots' must give at least k = {size} distinct points.")
    return places.thinned()


def _p_spline(
    term: SmoothTerm, x: Floats, given: list[Floats], size: int, orders: Floats | None
) -> Penalized:
    if orders is not None and orders[0] != 2:
        raise term.error("P-splines are cubic. Write m = c(2, d) for a penalty on differences of order d.")
    if given and (len(given[0]) != 2 or given[0].min() > x[0] or given[0].max() < x[-1]):
        raise term.error("the 'knots' of a P-spline must be two ends that cover the data.")
    ends = np.sort(given[0]) if given else x
    return bases.p_spline(ends[0], ends[-1], size, 2 if orders is None else int(orders[-1]))


def _cubic_knots(term: SmoothTerm, x: Floats, given: list[Floats], size: int, is_cyclic: bool) -> Floats:
    if not given:
        return bases.spread_knots(x, size)
    knots = np.unique(given[0])
    if is_cyclic and len(knots) == 2:
        # Rows outside the period wrap round, so they must not stretch it.
        return bases.spread_knots(np.union1d(knots, x[(x > knots[0]) & (x < knots[1])]), size)
    if len(knots) != size:
        raise term.error(f"'knots' has {len(knots)} distinct values, and k = {size} needs {size}.")
    return knots


def _diagonalized(
    basis: Basis, axes: Floats, sizes: Floats, rows: Distinct, is_centred: bool
) -> tuple[Basis, Floats, Floats]:
    """The first three parts of a `Smooth`, whose functions sum to zero over the rows if `is_centred`.

    mgcv scales each penalty to the size of the basis, and a smoothing parameter has its meaning from that.
    """
    largest_row = np.abs(basis.values(rows.thinned())).sum(axis=1).max()
    sizes = sizes * [largest_row**2 / np.abs(axes * one @ axes.T).sum(axis=0).max() for one in sizes.T]
    if not is_centred:
        return basis.times(axes), sizes, axes
    means, is_penalized = basis.means(rows), sizes.any(axis=1)
    centred = bases.complement(means)
    if is_penalized.all():
        one = Penalized(basis, axes, sizes[:, 0]).times(centred)
        return one.basis.times(one.axes), one.sizes[:, None], one.axes
    # Each penalized function is centred by an unpenalized one, which leaves its penalties as they were.
    wiggly, free = axes[:, is_penalized], axes[:, ~is_penalized]
    free_means = means @ free
    wiggly = wiggly - (free @ free_means / (free_means @ free_means))[:, None] * (means @ wiggly)
    functions = np.concatenate([wiggly, free @ bases.complement(free_means)], axis=1)
    penalties = np.zeros((functions.shape[1], sizes.shape[1]))
    penalties[: wiggly.shape[1]] = sizes[is_penalized]
    return basis.times(functions), penalties, centred.T @ functions
