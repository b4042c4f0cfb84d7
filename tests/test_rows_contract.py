"""Every fitter pairs rows by the one rule, and hands a value for each row back as the rows came in."""

from dataclasses import replace

import dask
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rlike
from rlike.errors import InputError
from tests.fitters.registry import every_fitter, training_rows
from tests.test_frames_contract import KINDS

ORDER = np.random.default_rng(3).permutation(80)
LABELLINGS = {
    "0-based": lambda rows: rows.reset_index(drop=True),
    "1-based": lambda rows: rows.set_axis(range(1, len(rows) + 1)),
    "shuffled": lambda rows: rows.reset_index(drop=True).iloc[ORDER],
    "filtered": lambda rows: rows.reset_index(drop=True).query("size > 8"),
    "repeated": lambda rows: rows.set_axis(np.arange(len(rows)) // 4),
}
FRAMES = {"pandas": lambda rows: rows, **KINDS}
VECTORS = {"polars": pl.Series, "lazy polars": pl.Series, "arrow": np.ndarray, "dict": np.ndarray}
TABLES = {"polars": pl.DataFrame, "lazy polars": pl.DataFrame, "arrow": pa.Table}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_per_row(found, expected, kind, rows):
    (found,) = dask.compute(found)
    assert type(found) is VECTORS.get(kind, pd.Series)
    if isinstance(found, pd.Series):
        assert found.index.equals(rows.index)
        assert found.index.name is None
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-7, atol=1e-9)


@every_fitter
@pytest.mark.parametrize("labelling", LABELLINGS)
def test_results_follow_the_rows_in_every_kind_of_frame(fitter, labelling):
    rows = LABELLINGS[labelling](training_rows())
    named = rows.set_axis([f"r{at}" for at in range(len(rows))])
    expected = fitter.predict(fitter.fit(named), named).to_numpy()
    for kind, convert in FRAMES.items():
        if kind == "dask" and not fitter.on_dask:
            continue
        fit = fitter.fit(convert(rows))
        assert_per_row(fitter.predict(fit, convert(rows)), expected, kind, rows)
        if kind == "dask":
            continue
        for table in (
            rlike.augment(fit, **fitter.point),
            rlike.augment(fit, newdata=convert(rows), **fitter.point),
        ):
            assert type(table) is TABLES.get(kind, pd.DataFrame)
            if isinstance(table, pd.DataFrame):
                assert table.index.equals(pd.RangeIndex(len(rows)) if kind == "dict" else rows.index)
            np.testing.assert_allclose(np.asarray(table[".fitted"]), expected, rtol=1e-7, atol=1e-9)


@every_fitter
@pytest.mark.parametrize("kind", ["polars", "arrow", "dict"])
def test_fitted_values_and_residuals_of_unlabelled_rows_get_no_labels(fitter, kind):
    rows = training_rows()
    fit, expected = fitter.fit(KINDS[kind](rows)), fitter.fit(rows)
    for verb in (rlike.fitted, rlike.residuals):
        assert_per_row(verb(fit, **fitter.point), verb(expected, **fitter.point), kind, rows)
    if hasattr(fit, "plot"):
        rlike.plot(fit)


@every_fitter
def test_a_variable_is_paired_in_the_only_way_possible_or_refused(fitter):
    whole = training_rows().reset_index(drop=True)
    outside = replace(fitter, formula=fitter.formula.replace("x2", "z"))

    def predictions(rows, z):
        fit = replace(outside, options=fitter.options | {"env": {"z": z}}).fit(rows)
        return np.asarray(fitter.predict(fit, whole.assign(z=whole.x2)))

    expected = predictions(whole, whole.x2.to_numpy())
    np.testing.assert_allclose(predictions(whole, whole.x2.set_axis(range(1, 81))), expected)
    part = whole.iloc[ORDER[:60]]
    np.testing.assert_allclose(predictions(part, whole.x2), predictions(part, part.x2.to_numpy()))
    with pytest.raises(InputError, match=r"z\.loc\[d\.index\].*z\.to_numpy\(\)"):
        predictions(whole, whole.x2.iloc[ORDER])


VERBS = ["hatvalues", "rstandard", "rstudent", "cooks_distance", "dffits", "covratio", "weights", "predict"]
TABLE_VERBS = ["dfbeta", "dfbetas", "model_matrix", "model_frame", "augment"]


@pytest.mark.parametrize("function", [rlike.lm, rlike.glm])
@pytest.mark.parametrize("kind", ["polars", "arrow", "dict"])
def test_diagnostics_of_unlabelled_rows_get_no_labels_and_print_from_one(function, kind, tmp_path):
    rows = training_rows().set_axis(range(1, 81))
    rows.iloc[4, 4] = np.nan
    fit, expected = (
        function("y ~ x1 + x2", data=data, weights="size", na_action="na.exclude")
        for data in (KINDS[kind](rows), rows)
    )
    for name in VERBS:
        assert_per_row(getattr(rlike, name)(fit), getattr(rlike, name)(expected), kind, rows)
    for name in TABLE_VERBS:
        found, wanted = getattr(rlike, name)(fit), getattr(rlike, name)(expected)
        assert type(found) is TABLES.get(kind, pd.DataFrame)
        np.testing.assert_allclose(np.asarray(found), wanted.drop(columns=".rownames", errors="ignore"))
        assert not isinstance(found, pd.DataFrame) or found.index.equals(pd.RangeIndex(len(found)))
    for report in (
        rlike.influence_measures,
        lambda fit: rlike.summary(rlike.influence_measures(fit)),
        rlike.outlierTest,
        lambda fit: rlike.predict(fit, se_fit=True),
        lambda fit: rlike.predict(fit, type="terms", se_fit=True),
    ):
        assert str(report(fit)) == str(report(expected))
    for draw in (rlike.plot, rlike.termplot, rlike.avPlots):
        draw(fit)
    rlike.report(fit, tmp_path / "fit.html")


@pytest.mark.parametrize("kind", ["polars", "arrow", "dict"])
def test_the_plots_of_unlabelled_rows_are_drawn(kind):
    rows = KINDS[kind](training_rows())
    components = rlike.plsr("y ~ x1 + x2 + size", data=rows, validation="CV")
    for plottype in ("prediction", "validation", "scores", "biplot", "correlation"):
        rlike.plot(components, plottype)
    assert 0 <= rlike.selectNcomp(components) <= 3
    assert rlike.tidy(rlike.prcomp("~ x1 + x2 + size", data=rows))["row"].max() == 80
    assert rlike.biplot(rlike.prcomp("~ x1 + x2 + size", data=rows)).axes
    assert rlike.plot_bands(rlike.lm("y ~ x1", rows)).axes
    assert len(rlike.effects(rlike.lm("y ~ x1", rows))) == 80


def test_polars_takes_its_results_back():
    frame = KINDS["polars"](training_rows()).with_columns(
        pl.col("x1").replace_strict({}, default=pl.col("x1"))
    )
    fit = rlike.lm("y ~ x1 + group", frame)
    frame[2, "x1"] = None
    result = frame.with_columns(
        p=rlike.predict(fit, frame), g=rlike.factor(frame["size"]), z=rlike.scale(frame["y"])
    )
    assert result["p"].null_count() == 1
    assert isinstance(result["g"].dtype, pl.Enum)
    assert result["z"].std() == pytest.approx(1)
    assert rlike.predict(fit, frame, interval="confidence").columns == ["fit", "lwr", "upr"]
    classes = rlike.glmnet("group ~ x1 + x2", frame.drop_nulls(), family="multinomial")
    assert set(rlike.predict(classes, frame.drop_nulls(), s=0.01, type="class")) <= {"low", "mid", "high"}
    assert "Median" in str(rlike.summary(frame))
    assert "Median" in str(rlike.summary(frame["x1"]))


def test_the_index_that_pandas_stores_is_no_predictor():
    rows = rlike.data("cars").query("speed != 10")
    for table in (pa.Table.from_pandas(rows), pl.from_arrow(pa.Table.from_pandas(rows))):
        assert list(rlike.coef(rlike.lm("dist ~ .", table)).index) == ["(Intercept)", "speed"]
