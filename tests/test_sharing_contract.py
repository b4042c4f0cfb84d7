"""Writing into a result changes neither a fit nor the user's data, with or without copy-on-write."""

import contextlib
import warnings

import numpy as np
import pandas as pd
import pytest

import rlike as rl
from rlike.errors import RlikeError
from tests.fitters.registry import every_fitter, training_rows

VERBS = ("coef", "fitted", "residuals", "predict", "vcov", "model_frame", "model_matrix", "augment", "tidy")


def overwrite(result):
    """Each column's first value goes into its last row, in place where the library allows."""
    if isinstance(result, pd.DataFrame) and len(result):
        for at in range(result.shape[1]):
            result.iloc[-1, at] = result.iloc[0, at]
    elif isinstance(result, pd.Series) and len(result):
        result.iloc[-1] = result.iloc[0]
    elif isinstance(result, np.ndarray) and result.size and result.flags.writeable:
        result.flat[-1] = result.flat[0]


def tables_of(fit):
    """The labelled results of the verbs that the fit has, and its labelled parts."""
    found = {name: getattr(type(fit), name, None) for name in dir(fit) if not name.startswith("_")}
    getters = {name: lambda fit, name=name: getattr(fit, name) for name in found if not callable(found[name])}
    results = {}
    for name, get in [*getters.items(), *((f"{verb}()", getattr(rl, verb)) for verb in VERBS)]:
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(RlikeError, AttributeError):
            results[name] = get(fit)
    return {name: one for name, one in results.items() if isinstance(one, pd.Series | pd.DataFrame)}


@every_fitter
def test_a_fits_results_are_the_users_own(fitter):
    rows = training_rows()
    fit = fitter.fit(rows)
    before = {name: result.copy() for name, result in tables_of(fit).items()}
    for result in tables_of(fit).values():
        overwrite(result)
    assert [name for name, result in tables_of(fit).items() if not result.equals(before[name])] == []
    assert rows.equals(training_rows())


@pytest.mark.parametrize(
    "make",
    [
        rl.na_omit,
        rl.droplevels,
        lambda rows: rl.na_omit(rows.y),
        lambda rows: rl.droplevels(rows.group),
        lambda rows: rl.factor(rows.group),
        lambda rows: rl.relevel(rows.group, "low"),
        lambda rows: rl.slice_rows(rows, np.arange(1, 81)),
        lambda rows: rl.model_frame("y ~ x1 + group", rows),
        lambda rows: rl.model_matrix("~ x1 - 1", rows),
        lambda rows: rl.augment(rl.lm("y ~ x1", rows), newdata=rows),
        lambda rows: rl.scale(rows[["y"]], center=False, scale=False),
    ],
)
def test_a_result_made_from_data_is_no_view_of_it(make):
    rows = training_rows()
    overwrite(make(rows))
    assert rows.equals(training_rows())


def test_a_bundled_set_is_new_each_time():
    before = rl.data("iris").copy()
    overwrite(rl.data("iris"))
    assert rl.data("iris").equals(before)
