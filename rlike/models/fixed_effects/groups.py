"""How the groups of fixed effects hang together: which rows they fit exactly, and which of them compare."""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.design.groups import Grouping
from rlike.errors import LimitError
from rlike.numerics.absorbing import Factors, SchurComplement
from rlike.numerics.cluster_sums import cluster_sums

_FIRST_ROWS = 8192
MAX_EXACT_LEVELS = 5_000
MAX_DUMMY_CELLS = 200_000_000


def factors_of(groupings: Sequence[Grouping]) -> Factors | None:
    codes, counts = [one.codes for one in groupings], [one.levels.count for one in groupings]
    return Factors.of(codes, counts) if groupings else None


def informative_rows(
    groupings: Sequence[Grouping], kept: Bools, singletons: bool, sides: Floats | None
) -> tuple[Bools, int, int]:
    """The rows of `kept` that fixed effects do not fit exactly, and how many go for each of two reasons.

    The first is being alone in a group. The second is a group whose `sides` are all 1 or all -1, so that its
    effect is infinite. Dropping rows can expose others, so the search repeats.
    """
    alone = constant = 0
    while True:
        before = count = int(np.count_nonzero(kept))
        if singletons:
            kept = _without_singletons(groupings, kept)
            count = int(np.count_nonzero(kept))
            alone += before - count
        if sides is None:
            return kept, alone, constant
        for one in groupings:
            rows = slice(None) if kept.all() else kept
            codes = one.codes[rows].astype(np.intp)
            sizes = np.bincount(codes, minlength=one.levels.count)
            is_infinite = np.abs(np.bincount(codes, sides[rows], one.levels.count)) == sizes
            kept = kept & ~is_infinite[one.codes] if is_infinite.any() else kept
        if (left := int(np.count_nonzero(kept))) == count:
            return kept, alone, constant
        constant += count - left


def _without_singletons(groupings: Sequence[Grouping], kept: Bools) -> Bools:
    """In a group of one, the sum of the rows' numbers names the row. So a round costs only what it drops."""
    rows = slice(None) if kept.all() else kept
    sizes = [np.bincount(one.codes[rows], minlength=one.levels.count) for one in groupings]
    lone = [np.flatnonzero(size == 1) for size in sizes]
    if not any(map(len, lone)):
        return kept
    numbers, kept = np.flatnonzero(kept).astype(float), kept.copy()
    sums = [np.bincount(one.codes[rows], numbers, one.levels.count) for one in groupings]
    while any(map(len, lone)):
        dropped = np.unique(np.concatenate([total[at] for total, at in zip(sums, lone, strict=True)]))
        places, lone = dropped.astype(np.intp), []
        kept[places] = False
        for one, size, total in zip(groupings, sizes, sums, strict=True):
            codes = one.codes[places]
            np.subtract.at(size, codes, 1)
            np.subtract.at(total, codes, dropped)
            lone.append(codes[size[codes] == 1])
    return kept


def is_nested(inner: Grouping, outer: Grouping) -> bool:
    """Whether each group of `inner` lies within one of `outer`."""
    if inner.codes is outer.codes:
        return True
    if inner.levels.count < outer.levels.count:
        return False
    parents = np.empty(inner.levels.count, outer.codes.dtype)
    for rows in (slice(_FIRST_ROWS), slice(None)):
        parents[inner.codes[rows]] = outer.codes[rows]
        if (parents[inner.codes[rows]] != outer.codes[rows]).any():
            return False
    return True


def connected_sets(first: Grouping, second: Grouping) -> tuple[Ints, Ints]:
    """The connected set of each group of two fixed effects. Only within one do their effects compare."""
    from scipy.sparse import coo_array, csgraph

    count = first.levels.count
    size = count + second.levels.count
    links = coo_array((np.ones(len(first.codes), bool), (first.codes, second.codes + count)), (size, size))
    sets = csgraph.connected_components(links, directed=False)[1]
    return sets[:count], sets[count:]


def nominal_rank(groupings: Sequence[Grouping]) -> int:
    """The number of dummies, less one reference for each fixed effect after the first."""
    return sum(one.levels.count - 1 for one in groupings) + bool(groupings)


def exact_rank(groupings: Sequence[Grouping]) -> int:
    """The rank of all the dummies."""
    if len(groupings) < 3:
        extra = int(connected_sets(*groupings)[0].max()) if len(groupings) == 2 else 0
        return nominal_rank(groupings) - extra
    factors = factors_of(groupings)
    assert factors
    if (size := sum(factors.counts) - max(factors.counts)) > MAX_EXACT_LEVELS:
        raise LimitError(
            f"With three or more fixed effects, K_exact is limited to {MAX_EXACT_LEVELS:,} groups outside "
            f"the largest, and this model has {size:,}."
        )
    eigenvalues = np.linalg.eigvalsh(SchurComplement.of(factors).times(np.eye(size)))
    return max(factors.counts) + int(np.count_nonzero(eigenvalues > 1e-10 * max(eigenvalues[-1], 1)))


def dummy_basis(groupings: Sequence[Grouping], weights: Floats, within: Grouping | None) -> Floats:
    """An orthonormal basis of the dummies times the root of the weights, less their means `within` groups."""
    width = sum(one.levels.count for one in groupings)
    if len(weights) * width > MAX_DUMMY_CELLS or width > MAX_EXACT_LEVELS:
        raise LimitError(
            f"These standard errors need the leverages of {width:,} dummies in {len(weights):,} rows, past "
            f"the limit of {MAX_EXACT_LEVELS:,} dummies or {MAX_DUMMY_CELLS:,} cells. "
            "Use HC1 or Stata's errors."
        )
    dummies, start = np.zeros((len(weights), width), order="F"), 0
    if not width:
        return dummies
    for one in groupings:
        dummies[np.arange(len(weights)), start + one.codes] = 1.0
        start += one.levels.count
    lengths = np.sqrt(weights @ dummies)
    if within is not None:
        sums = cluster_sums(dummies * weights[:, None], within.codes, within.levels.count)
        dummies -= (sums / np.bincount(within.codes, weights)[:, None])[within.codes]
    dummies *= np.sqrt(weights)[:, None]
    dummies /= lengths
    eigenvalues, eigenvectors = np.linalg.eigh(dummies.T @ dummies)
    return np.asarray(
        dummies @ (eigenvectors[:, eigenvalues > 1e-11] / np.sqrt(eigenvalues[eigenvalues > 1e-11]))
    )


def dummy_leverages(groupings: Sequence[Grouping], weights: Floats | None) -> Floats | float:
    """What the fixed effects add to each row's leverage."""
    if not groupings:
        return 0.0
    *others, largest = sorted(groupings, key=lambda one: one.levels.count)
    weights = np.ones(len(largest.codes)) if weights is None else weights
    basis = dummy_basis(others, weights, largest)
    own = weights / np.bincount(largest.codes, weights)[largest.codes]
    return np.asarray(own + np.einsum("ij,ij->i", basis, basis))
