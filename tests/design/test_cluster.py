"""Fits on a real cluster of worker processes, on loopback."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import rlike as rl
from tests.fitters.registry import training_rows

# A killed worker leaves sockets for the garbage collector, and an error in Dask's own threads would hang it.
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def client():
    """The workers have no nanny: a cluster whose nanny has restarted a killed worker can hang on closing."""
    # Even with no dashboard, the scheduler would want port 8787, which may be taken.
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        worker += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        workers = [subprocess.Popen(worker, cwd=Path(__file__).parents[2]) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for process in workers:
                process.kill()
                process.wait()


def test_fits_on_a_cluster_equal_those_in_memory(client):
    rows = training_rows(600).astype({"group": str}).sort_values("group").reset_index(drop=True)
    fits = [
        partial(rl.lm, "y ~ poly(x1, 2) + ns(x2, 3) + group", weights="size"),
        partial(rl.glm, "passed ~ x1 + group", family="binomial"),
    ]
    for fit in fits:
        expected = fit(data=rows)
        with dask.config.set(scheduler=client):
            found = fit(data=dd.from_pandas(rows, npartitions=5))
            tables = str(found.summary()).partition("Coefficients")[2]
            residuals = rl.residuals(found).compute()
        assert tables == str(expected.summary()).partition("Coefficients")[2]
        pd.testing.assert_series_equal(residuals, rl.residuals(expected), rtol=1e-8)


def test_a_worker_killed_during_a_fit_leaves_the_answer_unchanged(client, tmp_path):
    rows, killed = training_rows(1200), tmp_path / "killed"

    def read(start):
        if start == 800 and not killed.exists():
            killed.touch()
            os._exit(1)
        return rows.iloc[start : start + 100]

    frame = dd.from_map(read, range(0, 1200, 100), meta=rows.iloc[:0])
    with dask.config.set(scheduler=client):
        found = rl.lm("y ~ x1 + x2", data=frame)
    assert killed.exists()
    expected = rl.lm("y ~ x1 + x2", data=rows).summary().coefficients
    pd.testing.assert_frame_equal(found.summary().coefficients, expected, rtol=1e-8)
