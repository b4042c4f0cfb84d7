import numpy as np
import pytest

from rlike.models.subsets.solver.search import best_subsets
from tests.models.subsets.solver import problems
from tests.models.subsets.solver.problems import factor_of, rss_of

UNTIED = [problems.ordinary, problems.collinear, problems.ill_conditioned, problems.odd_units]


def members(found):
    return [set(np.flatnonzero(row).tolist()) for row in found.which]


def best_of(data, subsets):
    return subsets[rss_of(data, [sorted(subset) for subset in subsets]).argmin()]


@pytest.mark.parametrize("kind", [*UNTIED, problems.nearly_perfect, problems.wide])
@pytest.mark.parametrize("seed", range(3))
def test_forward_adds_the_best_column_at_each_step(kind, seed):
    data = kind(np.random.default_rng(seed), 14)
    path = [set()]
    for _ in range(11):
        path.append(best_of(data, [path[-1] | {new} for new in set(range(14)) - path[-1]]))
    assert members(best_subsets(factor_of(data), 11, method="forward")) == path[1:]


@pytest.mark.parametrize(("kind", "width"), [*((kind, 14) for kind in UNTIED), (problems.collinear, 70)])
def test_backward_drops_the_cheapest_column_at_each_step(kind, width):
    factor = factor_of(kind(np.random.default_rng(0), width))
    path = [set(range(width))]
    while len(path[-1]) > 1:
        path.append(best_of(factor, [path[-1] - {old} for old in path[-1]]))
    found = best_subsets(factor, width, method="backward")
    assert members(found) == path[::-1]
    np.testing.assert_allclose(found.rss, [rss_of(factor, [sorted(s)])[0] for s in path[::-1]], rtol=1e-8)


@pytest.mark.parametrize("kind", problems.EVERY_KIND)
@pytest.mark.parametrize("seed", range(3))
def test_replacement_lies_between_forward_and_exhaustive(kind, seed):
    data = kind(np.random.default_rng(seed), 14)
    exact, replaced, greedy = (
        best_subsets(factor_of(data), 14, method=method) for method in ["exhaustive", "seqrep", "forward"]
    )
    rounding = 1e-10 * exact.rss[0]
    assert (exact.rss <= replaced.rss + rounding).all()
    assert (replaced.rss <= greedy.rss + rounding).all()
    refitted = [rss_of(data, [sorted(subset)])[0] for subset in members(replaced)]
    np.testing.assert_allclose(replaced.rss, refitted, rtol=1e-8, atol=rounding)


def test_replacement_finds_the_pair_that_forward_misses():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 100))
    data = np.column_stack([first + second + 0.5 * noise, first, second, first + second])
    assert members(best_subsets(factor_of(data), 2, method="forward"))[1] != {1, 2}
    assert members(best_subsets(factor_of(data), 2, method="seqrep")) == [{0}, {1, 2}]
