"""Solves directly for the subsets that add one or two of a node's free columns, or drop at most one.

Those that might earn a place are listed first, so that the code that scores them again is compiled once.
"""

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.nodes import ALL_RSS, FIXED_RSS, FREE, LARGEST, SMALLEST, B, C, Path
from rlike.models.subsets.solver.ranking import Bits, Ranking, is_held, offer, propose, tie_width, toggle
from rlike.models.subsets.solver.rotations import rotate, rss_below
from rlike.numerics.compiled import ZERO, inlined, step

# The entries of a row of `Path.leaves`. The last two are the positions of the free columns that the subset
# adds or drops, and the position after the last stands for none.
_RSS, _SIZE, _FIRST, _SECOND = range(4)


@step
def limit_of(held: Floats, size: int, margin: float) -> float:
    """The RSS from cross-products at which a subset of this size surely does not beat those `held`."""
    return float(held[size, -1] - tie_width(held[size, -1]) + margin)


@inlined
def solve_leaves(path: Path, ranking: Ranking, level: int) -> bool:
    """Solves the open sizes that need no branching, and returns whether any others are open."""
    counts, limits, leaves, columns = path.counts[level], path.limits, path.leaves, path.columns[level]
    free, dropping = counts[FREE], ZERO
    whole = level + free
    if counts[LARGEST] > whole:
        counts[LARGEST] = whole
    if counts[SMALLEST] <= counts[LARGEST] and counts[LARGEST] >= whole - 1:
        rss = path.sums[level, ALL_RSS]
        dropping = _list_drops(
            path.inverse[level], path.vectors[level, B], rss, counts, whole, limits, leaves
        )
    rss = path.sums[level, FIXED_RSS]
    found = _list_additions(
        path.gram[level], path.vectors[level, C], rss, counts, level, limits, leaves, dropping
    )
    for leaf in range(found):
        size = int(leaves[leaf, _SIZE])
        if leaves[leaf, _RSS] < limits[size]:
            propose(ranking.candidate, path.included, level)
            for position in range(free):
                is_named = (position == leaves[leaf, _FIRST]) | (position == leaves[leaf, _SECOND])
                if is_named != (leaf < dropping):
                    toggle(ranking.candidate, columns[position])
            rss = leaves[leaf, _RSS]
            if not (path.is_accurate or is_held(ranking, size)):
                ranking.budget[0] -= size * size * len(path.factor)
                rss = _rescored(path.factor, path.scratch, path.order, ranking.candidate, size)
            offer(ranking, size, rss)
            limits[size] = limit_of(ranking.rss, size, path.margin)
    return bool(counts[SMALLEST] <= counts[LARGEST])


@step
def _note(leaves: Floats, found: int, rss: float, size: int, first: int, second: int) -> int:
    leaves[found, _RSS], leaves[found, _SIZE] = rss, size
    leaves[found, _FIRST], leaves[found, _SECOND] = first, second
    return found + 1


@step
def _list_drops(
    inverse: Floats, slopes: Floats, rss: float, counts: Ints, whole: int, limits: Floats, leaves: Floats
) -> int:
    """Lists the subsets that drop one free column or none, closes their sizes, and returns their number."""
    free, found = counts[FREE], ZERO
    if counts[LARGEST] == whole:
        found = _note(leaves, found, rss, whole, free, free)
    for position in range(free if counts[SMALLEST] < whole else 0):
        without = rss + slopes[position] * slopes[position] / inverse[position, position]
        if without < limits[whole - 1]:
            found = _note(leaves, found, without, whole - 1, position, free)
    counts[LARGEST] = whole - 2
    return found


@step
def _list_additions(
    gram: Floats,
    products: Floats,
    rss: float,
    counts: Ints,
    level: int,
    limits: Floats,
    leaves: Floats,
    found: int,
) -> int:
    """Goes on to list the subsets that add one free column or two, and closes their sizes."""
    smallest, largest, free = counts[SMALLEST], counts[LARGEST], counts[FREE]
    if smallest > largest or smallest > level + 2:
        return found
    for first in range(free):
        scale = 1 / gram[first, first]
        slope = products[first] * scale
        with_first = rss - slope * products[first]
        if smallest == level + 1 and with_first < limits[level + 1]:
            found = _note(leaves, found, with_first, level + 1, first, free)
        for second in range(first if largest >= level + 2 else 0):
            product = products[second] - slope * gram[first, second]
            square = gram[second, second] - gram[first, second] * gram[first, second] * scale
            if product * product > (with_first - limits[level + 2]) * square:
                found = _note(
                    leaves, found, with_first - product * product / square, level + 2, first, second
                )
    counts[SMALLEST] = level + 3
    return found


@step
def _rescored(factor: Floats, matrix: Floats, order: Ints, candidate: Bits, size: int) -> float:
    """The candidate's RSS from the triangle, which is more accurate than that from cross-products."""
    rows, count = len(factor), 0
    for column in range(rows):
        if column == rows - 1 or candidate[column >> 3] >> (column & 7) & 1:
            for row in range(rows):
                matrix[row, count] = factor[row, column]
            order[count] = column
            count += 1
    for position in range(size):
        for row in range(order[position] - 1, position - 1, -1):
            rotate(matrix, row, position, size + 1)
    return rss_below(matrix, size, rows, size)
