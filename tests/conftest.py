"""Makes every test run alike on any machine. The variables are set before NumPy or matplotlib loads."""

import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(MPLBACKEND="Agg", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")

# A shell's background job starts with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


class FigureCloser:
    """A plugin rather than a fixture, so that it also reaches the docstring examples under rlike/."""

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self):
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")


def pytest_configure(config):
    config.pluginmanager.register(FigureCloser())
