"""Every fitter gives the same results on every kind of frame."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rlike
from rlike.errors import InputError
from tests.fitters.registry import every_fitter, new_rows, training_rows


def as_polars(frame):
    enums = {name: pl.Enum(column.cat.categories) for name, column in frame.select_dtypes("category").items()}
    return pl.from_pandas(frame).cast(enums)


KINDS = {
    "polars": as_polars,
    "lazy polars": lambda frame: as_polars(frame).lazy(),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "dict": lambda frame: {name: column.array for name, column in frame.items()},
    "pandas on arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3, sort=False),
}


def with_gaps(frame):
    frame.iloc[3, frame.columns.get_loc("x2")] = np.nan
    frame.iloc[9, frame.columns.get_loc("group")] = np.nan
    return frame


@every_fitter
@pytest.mark.parametrize("kind", KINDS)
def test_results_do_not_depend_on_the_kind_of_frame(fitter, kind):
    rows, convert = with_gaps(training_rows()), KINDS[kind]
    expected = fitter.fit(rows)
    with dask.config.set(scheduler="synchronous"):
        if kind == "dask" and not fitter.on_dask:
            with pytest.raises(InputError, match="all rows in memory"):
                fitter.fit(convert(rows))
        else:
            found = fitter.fit(convert(rows))
            assert str(fitter.report(found)) == str(fitter.report(expected))
            np.testing.assert_allclose(
                fitter.predict(found, new_rows()), fitter.predict(expected, new_rows()), rtol=1e-8
            )
        predicted = fitter.predict(expected, convert(new_rows()))
        assert dask.is_dask_collection(predicted) == (kind == "dask")
        np.testing.assert_allclose(
            dask.compute(predicted)[0], fitter.predict(expected, new_rows()), rtol=1e-12
        )


def test_a_lazy_frame_runs_its_query_once_and_for_the_columns_in_use():
    runs = []

    def noted(column):
        runs.append(column.name)
        return column

    watched = [pl.col(name).map_batches(noted, pl.Float64) for name in ("x1", "x2")]
    rlike.lm(
        "y ~ x1 * group + I(x1^2)", as_polars(training_rows()).lazy().with_columns(watched)
    ).summary().format()
    assert runs == ["x1"]


def test_a_polars_fit_is_a_snapshot():
    frame = as_polars(training_rows())
    fit = rlike.lm("y ~ x1", frame)
    frame[0, "x1"] = 1e6
    np.testing.assert_allclose(rlike.update(fit).residuals, rlike.lm("y ~ x1", training_rows()).residuals)


def test_polars_text_is_a_factor_in_english_order():
    frame = pl.DataFrame(
        {"y": [1.0, 2, 4, 3, 9], "site": ["bern", "Zurich", "Évian", "bern", None], "id": [[1]] * 5}
    )
    expected = pd.Series([2.0, 2, 0], ["(Intercept)", "siteÉvian", "siteZurich"])
    pd.testing.assert_series_equal(rlike.lm("y ~ . - id", frame).coef(), expected)


@pytest.mark.parametrize("kind", ["polars", "lazy polars", "arrow", "dask"])
def test_na_omit_keeps_the_kind_of_frame(kind):
    frame = KINDS[kind](with_gaps(training_rows()))
    complete = rlike.na_omit(frame)
    assert type(complete) is type(frame)
    assert rlike.nobs(rlike.lm("y ~ x1", complete)) == 78
