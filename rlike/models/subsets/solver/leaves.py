"""Solves directly for the subsets that add one or two of a node's free columns, or drop at most one."""

from rlike.models.subsets.solver.nodes import ALL_RSS, FIXED_RSS, FREE, LARGEST, SMALLEST, B, C, Path
from rlike.models.subsets.solver.ranking import Ranking, is_held, offer, propose, tie_width, toggle
from rlike.models.subsets.solver.rotations import rotate, rss_below
from rlike.numerics.compiled import inlined, step


@step
def threshold(path: Path, ranking: Ranking, size: int) -> float:
    """The RSS from cross-products at which a subset of this size surely does not beat those held."""
    last = ranking.rss[size, -1]
    return float(last - tie_width(last) + path.margin)


@inlined
def solve_leaves(path: Path, ranking: Ranking, level: int) -> bool:
    """Solves the open sizes that need no branching, and returns whether any others are open."""
    counts = path.counts[level]
    whole = level + counts[FREE]
    if counts[LARGEST] > whole:
        counts[LARGEST] = whole
    if counts[SMALLEST] <= counts[LARGEST] and counts[LARGEST] >= whole - 1:
        _drop_one_or_none(path, ranking, level)
        counts[LARGEST] = whole - 2
    if counts[SMALLEST] <= counts[LARGEST] and counts[SMALLEST] == level + 1:
        _add_one(path, ranking, level)
        counts[SMALLEST] += 1
    if counts[SMALLEST] <= counts[LARGEST] and counts[SMALLEST] == level + 2:
        _add_two(path, ranking, level)
        counts[SMALLEST] += 1
    return bool(counts[SMALLEST] <= counts[LARGEST])


@inlined
def _add_one(path: Path, ranking: Ranking, level: int) -> None:
    gram, products = path.gram[level], path.vectors[level, C]
    for first in range(path.counts[level, FREE]):
        rss = path.sums[level, FIXED_RSS] - products[first] * products[first] / gram[first, first]
        if rss < threshold(path, ranking, level + 1):
            propose(ranking, path.included, level)
            toggle(ranking, path.columns[level, first])
            _rescore(path, ranking, level + 1)


@inlined
def _add_two(path: Path, ranking: Ranking, level: int) -> None:
    gram, products = path.gram[level], path.vectors[level, C]
    needed = path.sums[level, FIXED_RSS] - threshold(path, ranking, level + 2)
    for first in range(path.counts[level, FREE]):
        slope, scale = products[first] / gram[first, first], 1 / gram[first, first]
        still_needed = needed - slope * products[first]
        for second in range(first):
            product = products[second] - slope * gram[first, second]
            square = gram[second, second] - gram[first, second] * gram[first, second] * scale
            if product * product > still_needed * square:
                propose(ranking, path.included, level)
                toggle(ranking, path.columns[level, first])
                toggle(ranking, path.columns[level, second])
                _rescore(path, ranking, level + 2)
                needed = path.sums[level, FIXED_RSS] - threshold(path, ranking, level + 2)
                still_needed = needed - slope * products[first]


@inlined
def _drop_one_or_none(path: Path, ranking: Ranking, level: int) -> None:
    counts, columns, rss = path.counts[level], path.columns[level], path.sums[level, ALL_RSS]
    whole = level + counts[FREE]
    propose(ranking, path.included, level)
    for position in range(counts[FREE]):
        toggle(ranking, columns[position])
    if counts[LARGEST] == whole and rss < threshold(path, ranking, whole):
        _rescore(path, ranking, whole)
    for position in range(counts[FREE] if counts[SMALLEST] < whole else 0):
        slope = path.vectors[level, B, position]
        if rss + slope * slope / path.inverse[level, position, position] < threshold(
            path, ranking, whole - 1
        ):
            toggle(ranking, columns[position])
            _rescore(path, ranking, whole - 1)
            toggle(ranking, columns[position])


@step
def _rescore(path: Path, ranking: Ranking, size: int) -> None:
    """Offers the candidate with its RSS recomputed from the triangle, which is more accurate."""
    if is_held(ranking, size):
        return
    rows, count, matrix = len(path.factor), 0, path.scratch
    for column in range(rows):
        if column == rows - 1 or ranking.candidate[column >> 3] >> (column & 7) & 1:
            for row in range(rows):
                matrix[row, count] = path.factor[row, column]
            path.order[count] = column
            count += 1
    ranking.budget[0] -= size * size * rows
    for position in range(size):
        for row in range(path.order[position] - 1, position - 1, -1):
            rotate(matrix, row, position, size + 1)
    offer(ranking, size, rss_below(matrix, size, rows, size))
