"""The models that the contract tests run over: the FITTERS of every other file in this folder."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlike


@dataclass(frozen=True)
class Fitter:
    """`options` go to the fitter, and `point` picks one model of a path in predict.

    `exceptions` gives, by the name of a contract test, the reason why R's own model cannot meet it.
    """

    function: Callable
    formula: str = "y ~ x1 + x2 + log(size) + group"
    options: dict = field(default_factory=dict)
    point: dict = field(default_factory=dict)
    label: str = ""
    on_dask: bool = True
    exceptions: dict = field(default_factory=dict)

    def fit(self, data):
        rlike.set_seed(1)
        return self.function(self.formula, data=data, **self.options)

    def predict(self, fit, newdata):
        return rlike.predict(fit, newdata, **self.point)

    def predict_on_grid(self, fit, grid):
        """What marginal means average: the linear predictor without random effects.

        A model with several outcomes returns a column for each, in the default `mode` of `emmeans`.
        """
        fixed = {"re_form": "~0"} if "re_form" in inspect.signature(fit.predict).parameters else {}
        return rlike.predict(fit, grid, **fixed)

    def report(self, fit):
        return rlike.summary(fit) if hasattr(fit, "summary") else fit


def training_rows(count=80, seed=1):
    """With a numeric response y, a two-class one `passed`, and a count `visits`."""
    rng = np.random.default_rng(seed)
    x1, x2, noise = rng.normal(size=(3, count))
    group = pd.Categorical.from_codes(np.arange(count) % 3, ["low", "mid", "high"])
    signal = x1 - 0.5 * x2 + 0.4 * group.codes
    columns = {
        "y": 3 + signal + noise,
        "passed": pd.Categorical(np.where(signal + rng.logistic(size=count) > 0, "yes", "no")),
        "visits": rng.poisson(np.exp(0.3 * signal)),
        "x1": x1,
        "x2": x2,
        "size": rng.integers(1, 50, count),
        "group": group,
    }
    return pd.DataFrame(columns, index=[f"row {seed}.{number}" for number in range(count)])


def new_rows():
    return training_rows(count=7, seed=2)


def declared():
    modules = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem != "registry")
    return [fitter for module in modules for fitter in import_module(f"tests.fitters.{module}").FITTERS]


def every_fitter(test):
    def case(fitter):
        reason = fitter.exceptions.get(test.__name__)
        marks = [pytest.mark.skip(reason=reason)] if reason else []
        return pytest.param(fitter, id=fitter.label or fitter.function.__name__, marks=marks)

    return pytest.mark.parametrize("fitter", list(map(case, declared())))(test)
