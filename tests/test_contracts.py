"""What holds for every model. Each file in tests/fitters/ declares some."""

import inspect
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlike
from rlike.errors import ArgumentError
from tests.fitters.registry import every_fitter, new_rows, training_rows


@every_fitter
def test_fitting_leaves_the_data_alone(fitter):
    data = training_rows()
    fitter.fit(data)
    pd.testing.assert_frame_equal(data, training_rows())


@every_fitter
def test_a_fit_is_a_snapshot(fitter):
    data = training_rows()
    fit, untouched = fitter.fit(data), fitter.fit(training_rows())
    data.iloc[:20] = data.iloc[20:40].to_numpy()
    assert str(fit) == str(untouched)
    assert str(fitter.report(fit)) == str(fitter.report(untouched))
    np.testing.assert_array_equal(fitter.predict(fit, new_rows()), fitter.predict(untouched, new_rows()))


@every_fitter
def test_a_fit_pickles_without_the_columns_that_it_does_not_use(fitter):
    fit = fitter.fit(training_rows().assign(private="do not share"))
    stored = pickle.dumps(fit)
    assert b"do not share" not in stored
    assert str(pickle.loads(stored)) == str(fit)
    np.testing.assert_array_equal(
        fitter.predict(pickle.loads(stored), new_rows()), fitter.predict(fit, new_rows())
    )


@every_fitter
def test_a_prediction_is_a_series_that_depends_on_its_own_row_alone(fitter):
    fit, new = fitter.fit(training_rows()), new_rows()
    together = fitter.predict(fit, new)
    assert isinstance(together, pd.Series)
    assert together.index.equals(new.index)
    alone = fitter.predict(fit, new.iloc[[3], ::-1])
    np.testing.assert_allclose(alone, together.iloc[[3]], rtol=1e-10)


@every_fitter
def test_an_unknown_argument_is_an_error_that_suggests_the_name(fitter):
    with pytest.raises(ArgumentError, match=r"'dat'.*Did you mean 'data'"):
        fitter.function(fitter.formula, dat=training_rows())


@every_fitter
def test_infinite_data_is_refused_by_name(fitter):
    data = training_rows()
    data.iloc[5, data.columns.get_loc("x2")] = np.inf
    with pytest.raises(ValueError, match="x2"):
        fitter.fit(data)


@every_fitter
def test_a_fit_is_a_report_in_every_format(fitter):
    report = fitter.report(fitter.fit(training_rows()))
    assert repr(report) == str(report) == report.format()
    assert report._repr_html_().startswith("<pre")
    assert all([report.to_markdown().strip(), report.to_latex().strip(), report.to_html().strip()])


def test_star_import_shadows_no_builtin():
    import builtins

    names = {}
    exec("from rlike import *", names)
    assert not {name for name in names if not name.startswith("__")} & set(dir(builtins))
    assert names["lm"] == rlike.lm


def test_star_import_leaves_the_users_data_alone():
    names = {"df": training_rows(), "lm": print}
    exec("from rlike import *", names)
    assert isinstance(names["df"], pd.DataFrame)
    assert (names["lm"], names["dt"], names["formula"]) == (rlike.lm, rlike.dt, rlike.formula)
    assert callable(rlike.formula)


def test_a_name_from_star_import_is_as_good_as_its_function_before_its_first_call(tmp_path):
    script = """
import inspect, pickle, pydoc
from rlike import *
assert "lambda_" in inspect.signature(glmnet).parameters and "Parameters" in pydoc.render_doc(lars)
assert pickle.loads(pickle.dumps(pcr)) == pcr
cars = data("mtcars")
fit = glm("am ~ poly(wt, 2) + factor(vs)", binomial, cars, contrasts={"factor(vs)": contr_sum})
saveRDS([fit, rlm("mpg ~ qnorm(wt / 6)", cars, psi=psi_bisquare, method="MM")], "fits.rds")
assert str(readRDS("fits.rds")[0]) == str(pickle.loads(pickle.dumps(fit)))
print(fit.call.text("family"), fit.call.text("contrasts"), coef(fit).index[-1], type(glm).__name__)
"""
    (tmp_path / "script.py").write_text(script)
    env = os.environ | {"PYTHONPATH": str(Path(rlike.__file__).parents[1])}
    run = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, cwd=tmp_path, env=env)
    assert run.stdout == "binomial list(`factor(vs)` = contr.sum) factor(vs)1 function\n", run.stderr


def test_a_printed_summary_loads_no_heavy_library():
    script = (
        "import sys; from rlike import *; str(summary(lm('dist ~ speed', data('cars')))); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {
        "rlike.models.additive",
        "rlike.models.mixed",
        "dask",
        "matplotlib",
        "numba",
        "scipy.optimize",
        "scipy.stats",
        "sklearn",
    } & set(loaded.split())


@every_fitter
def test_fits_from_several_threads_agree_with_serial_ones(fitter):
    # Random folds come from R's one stream, whose order among threads is open.
    folds = {"foldid": np.arange(80) % 5} if "foldid" in inspect.signature(fitter.function).parameters else {}
    options = {name: value for name, value in fitter.options.items() if name != "validation"} | folds

    def predictions(seed):
        fit = fitter.function(fitter.formula, data=training_rows(seed=seed), **options)
        return fitter.predict(fit, new_rows())

    rlike.set_seed(1)
    serial, next_draw = list(map(predictions, range(8))), rlike.runif(1)
    rlike.set_seed(1)
    if rlike.runif(1) != next_draw:
        pytest.skip("its result is random")
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(predictions, range(8))), serial, rtol=1e-12)
