import _thread
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.linalg import hadamard

from rlike.errors import LimitError
from rlike.models.subsets.solver import exhaustive, stepwise
from rlike.models.subsets.solver.search import best_subsets
from tests.models.subsets.solver import problems
from tests.models.subsets.solver.problems import assert_exact, factor_of

SEARCHES = {
    "seed": st.integers(0, 2**32),
    "width": st.integers(5, 10),
    "largest": st.sampled_from([1, 2, 3, 5, 10, 10]),
    "nbest": st.sampled_from([1, 1, 2, 7, 300]),
}
# Each forces one way through the search, on problems small enough for brute force.
TREES = {
    "dropping": {"_FEW_COLUMNS": 1000},
    "all sizes": {"_FEW_COLUMNS": 0, "_FIRST_SLICE": 10**15},
    "one size": {
        "_FEW_COLUMNS": 0,
        "_FIRST_SLICE": 1,
        "_ONE_SIZE_WORK_RATIO": 10**9,
        "_MILD_CONDITION": np.inf,
    },
    "paused at every node": {"_FEW_COLUMNS": 0, "_FIRST_SLICE": 1, "_SLICE": 1},
}


def search_by(tree, data, largest, nbest=1):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in TREES[tree].items():
            patch.setattr(exhaustive, name, value)
        # Good starting subsets would hide a tree that prunes too much.
        for seeding in ("backward", "replacement"):
            patch.setattr(stepwise, seeding, lambda *arguments, **options: None)
        return best_subsets(factor_of(data), largest, nbest)


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("kind", problems.EVERY_KIND)
@settings(max_examples=10, deadline=None)
@given(**SEARCHES)
def test_agrees_with_brute_force(tree, kind, seed, width, largest, nbest):
    data = kind(np.random.default_rng(seed), width)
    assert_exact(data, search_by(tree, data, largest, nbest), largest, nbest)


@pytest.mark.parametrize("kind", problems.WELL_POSED)
@pytest.mark.parametrize("nbest", [1, 3])
def test_trees_agree_past_the_reach_of_brute_force(kind, nbest):
    data = kind(np.random.default_rng(nbest), 26)
    expected = search_by("dropping", data, 26, nbest).rss
    for found in (search_by(tree, data, 26, nbest) for tree in ["all sizes", "one size"]):
        np.testing.assert_allclose(found.rss, expected, rtol=1e-9)
    np.testing.assert_allclose(best_subsets(factor_of(data), 26, nbest).rss, expected, rtol=1e-9)


def test_a_tie_goes_to_the_earlier_column():
    data = problems.ordinary(np.random.default_rng(0), 6)
    copied = np.column_stack([data[:, :6], 2 * data[:, :6], data[:, 6]])
    found = best_subsets(factor_of(copied), 12)
    assert len(found.rss) == 6
    assert not found.which[:, 6:].any()


def test_a_perfect_fit_does_not_visit_its_countless_ties():
    x = problems.correlated(np.random.default_rng(0), 200, 50)
    found = best_subsets(factor_of(np.column_stack([x, 2 * x[:, 30] - x[:, 41]])), 50)
    assert np.flatnonzero(found.which[4]).tolist() == [0, 1, 2, 30, 41]


def test_equal_orthogonal_effects_do_not_visit_their_countless_ties():
    x = hadamard(64)[:, 1:51].astype(float)
    found = best_subsets(factor_of(np.column_stack([x, x.sum(axis=1) + 1])), 50)
    np.testing.assert_allclose(found.rss, 64 * np.arange(50, 0, -1))


def test_sixty_columns_beat_every_stepwise_method():
    factor = factor_of(problems.ordinary(np.random.default_rng(1), 60))
    exact = best_subsets(factor, 60).rss
    for method in ["forward", "backward", "seqrep"]:
        excess = best_subsets(factor, 60, method=method).rss / exact - 1
        assert excess.min() > -1e-12
        assert excess.max() > 1e-6


@pytest.mark.parametrize("rows", [100, 400])
def test_an_endless_search_shows_progress_and_stops_on_ctrl_c(rows, monkeypatch, capsys):
    data = np.random.default_rng(0).normal(size=(rows, 201))
    # Compiling comes first, so that the interrupt meets the search itself.
    search_by("paused at every node", data[:, :9], 5)
    for method in ("backward", "seqrep", "exhaustive"):
        best_subsets(factor_of(data[:, :9]), 3, method=method)
    monkeypatch.setattr("rlike.progress.QUIET_SECONDS", 0.0)
    pressed = []
    timer = threading.Timer(0.5, lambda: (pressed.append(time.process_time()), _thread.interrupt_main()))
    factor = factor_of(data)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        best_subsets(factor, 40)
    assert time.process_time() - pressed[0] < 1
    assert "Searching subsets" in capsys.readouterr().err


def test_refuses_a_search_that_would_fill_memory():
    with pytest.raises(LimitError, match="nvmax"):
        best_subsets(np.ones((500, 2000)), 400)
