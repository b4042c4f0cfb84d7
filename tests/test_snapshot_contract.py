"""Whatever happens to the data, a fit gives its old answers or, if the data is large, a clear refusal."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rlike
from rlike.design import keeping, sources
from rlike.errors import InputError, RlikeError
from tests.fitters.registry import every_fitter, new_rows, training_rows

NUMBERS = ["y", "x1", "x2", "size", "spare"]
# Each builds a table on the memory of these arrays.
SHARING = {
    "pandas": lambda arrays: pd.DataFrame(arrays, copy=False),
    "pandas on arrow": lambda arrays: pa.table(arrays).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "arrow": pa.table,
    "dict": dict,
}


def arrays_of(rows):
    rows = rows.assign(spare=rows.x1**2, group=rows.group.cat.codes, passed=rows.passed.cat.codes)
    return {name: rows[name].to_numpy(float, copy=True) for name in rows}


def overwrite(arrays):
    for name in NUMBERS:
        arrays[name][:] = arrays[name][::-1] + 1


def answers(fitter, fit):
    yield lambda: str(fitter.report(fit))
    yield lambda: np.asarray(rlike.augment(fit, **fitter.point)[".fitted"]).tolist()
    yield lambda: str(fitter.report(pickle.loads(pickle.dumps(fit))))
    new = arrays_of(new_rows())
    yield lambda: (rlike.set_seed(1), fitter.predict(rlike.update(fit), new).tolist())
    yield lambda: (rlike.set_seed(1), fitter.predict(rlike.update(fit, ". ~ . + spare"), new).tolist())
    yield lambda: np.asarray(rlike.model_frame(fit)).tolist()


@pytest.fixture(params=["small", "wide", "large"])
def size(request, monkeypatch):
    """With "wide" the columns in use are copied, but not the whole table."""
    most = {"small": keeping.MOST_CELLS_COPIED, "wide": 80 * 6, "large": 10}[request.param]
    for module in (keeping, sources):
        monkeypatch.setattr(module, "MOST_CELLS_COPIED", most)
    return request.param


@every_fitter
def test_writing_to_shared_memory_never_changes_an_answer(fitter, size):
    expected = [answer() for answer in answers(fitter, fitter.fit(arrays_of(training_rows())))]
    is_main = fitter.function in (rlike.lm, rlike.glmnet)
    for kind, share in SHARING.items() if is_main else [("pandas", SHARING["pandas"])]:
        arrays = arrays_of(training_rows())
        fit = fitter.fit(share(arrays))
        overwrite(arrays)
        for answer, old in zip(answers(fitter, fit), expected, strict=True):
            try:
                found = answer()
            except InputError as error:
                found = str(error)
                assert size != "small" or kind == "lazy polars", found
                assert "changed since the fit" in found or "ran again" in found
            else:
                assert found == old, kind


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: pd.DataFrame(x, copy=False)])
def test_a_matrix_is_kept_alike_in_a_matrix_call_and_in_a_formula(wrap, size):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    fits = rlike.lars(wrap(x), y), rlike.lm("y ~ X", env={"X": wrap(x), "y": y})
    calls = [lambda: rlike.fitted(fits[0], s=2), lambda: rlike.update(fits[1]).coef()]
    expected = [call() for call in calls]
    x[7, 1] = y[7] = 9
    for call, old in zip(calls, expected, strict=True):
        if size == "small":
            np.testing.assert_array_equal(call(), old)
        else:
            with pytest.raises(InputError, match="changed since the fit"):
                call()


def test_one_changed_cell_of_a_large_frame_is_noticed_in_either_layout():
    for order in "CF":
        values = np.asarray(np.random.default_rng(0).normal(size=(700_001, 3)), order=order)
        fit = rlike.lm("a ~ .", pd.DataFrame(values, columns=list("abc"), copy=False))
        assert rlike.hatvalues(rlike.update(fit)).sum() == pytest.approx(3)
        values[-1, 2] = 5
        with pytest.raises(InputError, match="changed since the fit"):
            rlike.hatvalues(fit)


def test_a_column_added_after_sorting_is_refused():
    rows = training_rows().reset_index(drop=True)
    fit = rlike.lm("y ~ x1", rows)
    rows = rows.sort_values("x2", ignore_index=True)
    rows["z"] = rows.x2
    with pytest.raises(InputError, match="another order"):
        rlike.update(fit, ". ~ . + z")


def shuffling_query(runs):
    def shuffled(frame):
        runs.append(1)
        return frame.sample(fraction=1, shuffle=True, seed=len(runs))

    return pl.LazyFrame(arrays_of(training_rows())).map_batches(shuffled)


def test_a_lazy_query_runs_once():
    runs = []
    query, expected = shuffling_query(runs), rlike.lm("y ~ x1", training_rows())
    fit = rlike.lm("y ~ x1 + x2", query)
    np.testing.assert_allclose(rlike.update(fit, ". ~ . - x2").coef(), expected.coef())
    rlike.step(fit, trace=0), rlike.augment(fit), pickle.dumps(fit)
    assert len(runs) == 1
    np.testing.assert_allclose(rlike.lm("q$y ~ q$x1", env={"q": query}).coef(), expected.coef())
    found = rlike.augment(expected, newdata=query)
    np.testing.assert_allclose(found["y"] - found[".fitted"], found[".resid"])
    np.testing.assert_allclose(*(rlike.compare({"a": expected}, new) for new in (query, training_rows())))
    assert len(runs) == 4


def test_a_query_that_gives_another_order_is_not_paired_with_the_fit():
    query = shuffling_query([])
    fit = rlike.lm("y ~ x1", query)
    for call in (
        lambda: rlike.augment(fit, data=query),
        lambda: rlike.update(fit, ". ~ . + x2"),
        lambda: rlike.lm("y ~ q$x1", query, env={"q": query}),
    ):
        with pytest.raises(RlikeError, match="order"):
            call()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.float32, lambda x: x[::-1]])
def test_the_pass_that_hashes_a_large_matrix_finds_a_gap_in_it(bad, layout, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_CELLS_COPIED", 10)
    monkeypatch.setattr(keeping, "_CACHED_CELLS", 7)
    x = np.random.default_rng(1).normal(size=(20, 3))
    x[-1, -1] = bad
    with pytest.raises(InputError, match=r"missing|infinite"):
        rlike.glmnet(layout(x), np.arange(20.0))
