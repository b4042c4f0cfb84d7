"""A search among dependent columns, basis by basis, finds what the dropping tree finds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlike.models.subsets.solver import exhaustive
from rlike.models.subsets.solver.bases import bases_of
from rlike.models.subsets.solver.search import best_subsets
from rlike.numerics.triangle import triangularize

DEPENDENCIES = {
    "a sum": {23: [2, 5]},
    "a sum that comes first": {0: [2, 5]},
    "two sums that share a column": {7: [2, 5], 20: [5, 9]},
    "a copy, and zeros": {4: [1], 11: []},
    "a total of six": {12: range(6)},
}


def triangle(seed, sums):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, 27))
    for total, parts in sums.items():
        x[:, total] = x[:, list(parts)].sum(axis=1)
    return triangularize(np.column_stack([x, x[:, :10] @ rng.normal(size=10) + 2 * rng.normal(size=80)]))


@pytest.mark.parametrize("nbest", [1, 2, 4])
@pytest.mark.parametrize("name", DEPENDENCIES)
def test_the_bases_give_the_subsets_of_the_dropping_tree(name, nbest, monkeypatch):
    matrix = triangle(nbest, DEPENDENCIES[name])
    with monkeypatch.context() as patch:
        patch.setattr(exhaustive, "_search_dependent", None)
        found = best_subsets(matrix, 27, nbest)
    monkeypatch.setattr(exhaustive, "_search_bases", lambda *_: False)
    expected = best_subsets(matrix, 27, nbest)
    assert_allclose(found.rss, expected.rss, rtol=1e-10)
    assert (found.which == expected.which).all()


def test_bases_that_avoid_later_columns_come_first():
    matrix = triangularize(np.array([[1.0, 0, 1], [0, 1, 1]]))
    assert bases_of(matrix, 3, True) == [(0, 1), (0, 2), (1, 2)]
    assert bases_of(matrix, 2, True) is None
