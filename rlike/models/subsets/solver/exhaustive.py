"""Chooses the tree for an exact search, and runs it in slices so that it shows progress and hears Ctrl-C."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import LimitError
from rlike.models.subsets.solver import bounded_trees, dropping_tree, nodes, stepwise
from rlike.models.subsets.solver.bases import bases_of
from rlike.models.subsets.solver.ranking import Ranking, empty_ranking
from rlike.models.subsets.solver.rotations import DEPENDENT
from rlike.models.subsets.solver.stepwise import Advance

# Up to here the dropping tree takes well under a millisecond, and it is the quicker to compile.
_FEW_COLUMNS = 19
# Below this condition the tree of one size nearly always ends first, so it gets most of the work.
_MILD_CONDITION, _ONE_SIZE_WORK_RATIO = 200.0, 6
# The work before the trees alternate, and between pauses. Each takes a millisecond or two.
_FIRST_SLICE, _SLICE = 3_000_000, 2_000_000
_MOST_CELLS = 250_000_000
_MOST_BASES = 500


def search(matrix: Floats, ranking: Ranking, advance: Advance) -> None:
    """Fills `ranking` with the best subsets of the columns of `matrix`, the last being the response."""
    width, largest = matrix.shape[1] - 1, len(ranking.rss) - 1
    if (largest + 2) * matrix.size > _MOST_CELLS:
        raise LimitError(
            f"An exhaustive search for up to {largest:,} of {width:,} columns needs more than 2 GB. "
            'Lower nvmax, or use method="forward".'
        )
    is_square, suits_bounds = len(matrix) == width + 1, width > _FEW_COLUMNS and largest > 2
    if not is_square or np.abs(matrix.diagonal()[:width]).min() <= DEPENDENT:
        if not (is_square and suits_bounds and _search_bases(matrix, ranking, advance)):
            _search_dependent(matrix, ranking, advance)
    elif suits_bounds and (root := nodes.safe_root(matrix, np.arange(width))):
        _search_bounded(root, ranking, advance)
    else:
        _run(dropping_tree.initial_tree(matrix, np.arange(width), largest), ranking, advance)


def _ignore(_: float) -> None:
    """Stands in for the progress of work that is a negligible part of the whole."""


def _up_to(ranking: Ranking, rank: int) -> Ranking:
    """Sizes past the rank have no subsets, and their empty places would keep every node open."""
    return ranking._replace(rss=ranking.rss[: rank + 1], bits=ranking.bits[: rank + 1])


def _search_bases(matrix: Floats, ranking: Ranking, advance: Advance) -> bool:
    """Runs the bounded trees on each basis of the columns, unless there are too many or one is unsafe."""
    # The dropping tree's work doubles with about every two columns.
    most = min(2 ** ((len(matrix) - _FEW_COLUMNS) // 2), _MOST_BASES)
    bases = bases_of(matrix[:, :-1], most, with_copies=ranking.rss.shape[1] > 1) or []
    roots = [root for basis in bases if (root := nodes.safe_root(matrix, np.array(basis)))]
    if not roots or len(roots) < len(bases):
        return False
    for root in roots:
        _search_bounded(root, _up_to(ranking, len(root.columns)), lambda done: advance(done / len(roots)))
    return True


def _search_dependent(matrix: Floats, ranking: Ranking, advance: Advance) -> None:
    """Forward selection puts the useful columns first and the dependent last, and finds the rank."""
    model, width = stepwise.start(matrix), matrix.shape[1] - 1
    rank = stepwise.forward(model, empty_ranking(width, min(len(matrix), width), 1), _ignore)
    ranking = _up_to(ranking, rank)
    if rank:
        factor = np.asarray(np.linalg.qr(model.matrix, mode="r"))
        _run(dropping_tree.initial_tree(factor, model.columns, len(ranking.rss) - 1), ranking, advance)


def _run(tree: dropping_tree.DroppingTree, ranking: Ranking, advance: Advance) -> None:
    left = 1.0
    while True:
        ranking.budget[0] = _SLICE
        dropping_tree.explore(tree, ranking)
        if tree.depth[0] < 0:
            return
        was_left, left = left, float(tree.share[: tree.depth[0] + 1].sum())
        advance(max(was_left - left, 0.0))


def _search_bounded(root: nodes.Root, ranking: Ranking, advance: Advance) -> None:
    """Most searches end in their first slice."""
    largest = len(ranking.rss) - 1
    all_sizes = nodes.empty_path(root, largest)
    nodes.restart(all_sizes, root, 1, largest)
    if not root.is_accurate:
        # Good subsets come first, so that the tree finds fewer winners to score again.
        stepwise.backward(stepwise.start(root.factor)._replace(columns=root.columns.copy()), ranking, _ignore)
    ranking.budget[0] = _FIRST_SLICE
    bounded_trees.explore(all_sizes, ranking, False)
    if all_sizes.depth[0] >= 0:
        _alternate_trees(root, all_sizes, ranking, advance)


def _alternate_trees(root: nodes.Root, all_sizes: nodes.Path, ranking: Ranking, advance: Advance) -> None:
    """Runs the two bounded trees in turn until either ends. They share their subsets and settled sizes."""
    largest = len(ranking.rss) - 1
    one_size = nodes.empty_path(root, largest)
    work_ratio = _ONE_SIZE_WORK_RATIO if root.condition < _MILD_CONDITION else 1
    size, left = 0, 1.0
    while all_sizes.depth[0] >= 0:
        ranking.budget[0] = work_ratio * _SLICE
        while ranking.budget[0] > 0:
            if one_size.depth[0] < 0:
                if size == largest:
                    return
                size += 1
                nodes.restart(one_size, root, size, size)
            bounded_trees.explore(one_size, ranking, True)
        open_from = all_sizes.counts[:, nodes.SMALLEST]
        np.maximum(open_from, size, out=open_from)
        ranking.budget[0] = _SLICE
        bounded_trees.explore(all_sizes, ranking, False)
        was_left, left = left, min(left, (largest - size + nodes.share_left(one_size)) / largest)
        advance(was_left - left)
