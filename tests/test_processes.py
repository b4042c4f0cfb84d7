"""Fits on the user's threads and in worker processes leave each other, and the process, as they were."""

import ast
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import rlike as rl
from rlike import blas
from rlike.errors import RlikeWarning
from rlike.numerics.threads import parallel_map
from tests.fitters.registry import every_fitter, training_rows

needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
# What set.seed(1); runif(2) gives in R.
FIRST_DRAWS = [0.2655086631, 0.3721238996]


def blas_threads():
    return {library.num_threads for library in blas._libraries()}


@pytest.fixture
def two_threads():
    if not blas._libraries():
        pytest.skip("needs a BLAS whose threads can be set")
    with threadpool_limits(2):
        yield


def printed_by(script, folder, *arguments):
    (folder / "script.py").write_text(
        f"import sys; sys.path.insert(0, {str(Path(rl.__file__).parents[1])!r})\n{script}"
    )
    command = [sys.executable, folder / "script.py", *arguments]
    return ast.literal_eval(
        subprocess.run(command, capture_output=True, text=True, check=True, timeout=100).stdout
    )


@every_fitter
def test_fits_that_overlap_share_one_blas_thread_and_give_the_rest_back(fitter, two_threads):
    rows, both_inside, seen = training_rows(), threading.Barrier(2, timeout=60), {}

    def watched(x):
        if threading.get_ident() not in seen:
            both_inside.wait()
            seen[threading.get_ident()] = blas_threads()
            both_inside.wait()
        return x

    def fit(_):
        name = next(one for one in ("x1", "x2", "size") if one in fitter.formula)
        formula = fitter.formula.replace(name, f"watched({name})")
        return fitter.function(formula, data=rows, env={"watched": watched}, **fitter.options)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fit, range(2)))
    assert {1} in seen.values()
    assert blas_threads() == {2}


def test_a_fit_alone_keeps_the_threads_of_blas(two_threads):
    seen = []
    env = {"watched": lambda x: seen.append(blas_threads()) or x}
    with ThreadPoolExecutor(1) as pool:
        pool.submit(rl.lm, "y ~ watched(x1)", training_rows(), env=env).result()
    assert seen == [{2}]


def test_the_last_to_leave_need_not_be_the_first_to_come(two_threads):
    first, second = blas.single_threaded_blas(), blas.single_threaded_blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        assert one.submit(first.__enter__).result() == 2
        assert other.submit(second.__enter__).result() == 1
        one.submit(first.__exit__, None, None, None).result()
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {2}


class PerThreadBlas(threading.local):
    internal_api, num_threads = "mkl", 4

    def set_num_threads(self, count):
        self.num_threads = count


def test_a_blas_with_a_limit_for_each_thread_is_limited_in_each_worker(monkeypatch):
    library = PerThreadBlas()
    monkeypatch.setattr(blas, "_libraries", lambda: [library])
    assert parallel_map(lambda _: library.num_threads, range(4)) == [1] * 4
    assert library.num_threads == 4


def test_threads_are_used_where_no_blas_is_found(monkeypatch):
    monkeypatch.setattr(blas, "_libraries", list)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "3")
    all_three = threading.Barrier(3, timeout=20)
    assert sorted(parallel_map(lambda _: all_three.wait(), range(3))) == [0, 1, 2]
    # Work inside a worker starts no more threads.
    inner = parallel_map(lambda _: parallel_map(lambda _: threading.get_ident(), range(4)), range(2))
    assert [len(set(threads)) for threads in inner] == [1, 1]
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "1")
    assert set(parallel_map(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_trial_runs_leave_the_warning_filters_alone():
    before, seen = list(warnings.filters), []
    env = {"watched": lambda x: seen.append(list(warnings.filters)) or x}
    rows = training_rows().reset_index(drop=True)
    rl.predict(rl.lm("y ~ watched(x1)", rows, env=env), rows.head())
    rl.lm("y ~ watched(x1) + group", dd.from_pandas(rows, npartitions=1), env=env)
    assert len(seen) > 4
    assert all(filters == before for filters in seen)


def test_the_rows_that_a_dask_fit_learns_from_add_no_warnings():
    rows = training_rows().reset_index(drop=True)
    with pytest.warns(RlikeWarning, match="NaN") as caught:
        rl.lm("y ~ log(x1)", dd.from_pandas(rows, npartitions=1))
    assert len(caught) == 1


@needs_fork
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_draw_for_themselves_until_they_set_a_seed(method, tmp_path):
    script = """
import multiprocessing
from rlike import runif, set_seed
set_seed(1)
first = runif(1).tolist()

def work(results):
    own = runif(1).tolist()
    set_seed(1)
    results.put((first, own, runif(2).tolist()))

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    results = context.Queue()
    for _ in range(2):
        context.Process(target=work, args=[results]).start()
    print([results.get(timeout=60), results.get(timeout=60), first + runif(1).tolist()])
"""
    one, other, parent = printed_by(script, tmp_path, method)
    np.testing.assert_allclose([one[2], other[2], parent], [FIRST_DRAWS] * 3)
    assert one[0] == other[0] == parent[:1]
    assert len({*one[1], *other[1], *parent}) == 4


@needs_fork
def test_a_child_is_free_of_what_other_threads_held_at_the_fork(tmp_path, two_threads):
    script = """
import os, signal, threading
from threadpoolctl import threadpool_limits
from rlike import blas, runif
from rlike.numerics.random.stream import STREAM
from rlike.numerics.threads import parallel_map
libraries, holding = blas._libraries(), threading.Event()
threadpool_limits(2)

def hold():
    with STREAM, blas.single_threaded_blas():
        holding.set()
        threading.Event().wait()

threading.Thread(target=blas.sharing_blas, args=[hold], daemon=True).start()
holding.wait()
if os.fork():
    os.wait()
else:
    signal.alarm(30)
    threads = blas.sharing_blas(lambda: {library.num_threads for library in libraries})
    print([threads, len(runif(3)), parallel_map(abs, [-1, -2])])
"""
    assert printed_by(script, tmp_path) == [{2}, 3, [1, 2]]
