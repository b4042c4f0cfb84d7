"""The expected values are R's."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rlike import (
    c,
    cor,
    cov,
    data,
    data_frame,
    dim,
    droplevels,
    head,
    length,
    lm,
    mean,
    na_fail,
    na_omit,
    names,
    ncol,
    nrow,
    rep,
    scale,
    sd,
    seq,
    slice_rows,
    summary,
    var,
    which_max,
    which_min,
)
from rlike.errors import RlikeError

AIR = data("airquality")


def test_vectors():
    assert c(1, None, [2, 3], pd.Series([4], index=["a"])).tolist() == [1, 2, 3, 4]
    assert c(True, False).dtype == bool
    assert c("a", 1).tolist() == ["a", "1"]
    assert c().size == 0
    assert seq(3).tolist() == [1, 2, 3]
    assert (10 ** seq(1, -1)).tolist() == [10, 1, 0.1]
    assert seq(0, 0.3, by=0.1).size == 4
    assert rep(seq(1, 2), times=[2, 1]).tolist() == [1, 1, 2]
    assert rep(seq(1, 2), 2, each=2).tolist() == [1, 1, 2, 2] * 2
    assert slice_rows(AIR, seq(2, 3)).index.tolist() == [2, 3]


def test_a_missing_value_spreads_unless_it_is_removed():
    assert np.isnan([mean(AIR.Ozone), sd(AIR.Ozone), var(AIR.Ozone), cov(AIR.Ozone, AIR.Wind)]).all()
    found = [function(AIR.Ozone, na_rm=True) for function in (mean, sd, var)]
    np.testing.assert_allclose(found, [42.12931, 32.98788, 1088.2005], rtol=1e-6)
    assert cov(AIR.Ozone, AIR.Wind, use="complete") == pytest.approx(-70.93853)
    assert np.isnan([var([1]), var([np.nan], na_rm=True)]).all()
    assert (which_min(AIR.Ozone), which_max(AIR.Ozone)) == (21, 117)


def test_the_covariances_of_a_frame():
    pd.testing.assert_frame_equal(cov(data("trees")), data("trees").cov())


def test_sizes_and_names():
    assert (dim(AIR), nrow(AIR), ncol(AIR), length(AIR), length(AIR.Wind)) == ((153, 6), 153, 6, 6, 153)
    assert (length("text"), length(np.ones((2, 3)))) == (1, 6)
    assert (len(head(AIR)), len(head(AIR.Wind, -3))) == (6, 150)
    fit = lm("Ozone ~ Wind", AIR)
    assert names(fit.coefficients) == ["(Intercept)", "Wind"]
    assert {"coefficients", "residuals", "call"} <= set(names(fit)) - {"predict"}
    assert "r_squared" in names(summary(fit))


EAGER = [pl.from_pandas(AIR), pa.Table.from_pandas(AIR, preserve_index=False)]


@pytest.mark.parametrize("frame", [*EAGER, EAGER[0].lazy(), dd.from_pandas(AIR, npartitions=2)])
def test_other_frames(frame):
    assert (dim(frame), length(frame), nrow(head(frame)), names(frame)) == ((153, 6), 6, 6, list(AIR))
    assert nrow(head(frame, -150)) == 3
    with pytest.raises(RlikeError, match="missing values"):
        na_fail(frame)
    with pytest.raises(RlikeError, match="pandas"):
        droplevels(frame)


@pytest.mark.parametrize("frame", EAGER)
def test_other_frames_keep_their_column_names(frame):
    pd.testing.assert_frame_equal(cor(frame, use="complete"), AIR.dropna().corr())
    pd.testing.assert_frame_equal(cov(frame, use="complete"), AIR.dropna().cov())
    backwards = AIR.mean().iloc[::-1]
    for center in (backwards, backwards.to_dict()):
        np.testing.assert_allclose(scale(frame, center, False), AIR - AIR.mean())


def test_other_vectors():
    assert (length(dd.from_pandas(AIR.Wind, npartitions=2)), length({"a": [1, 2, 3], "b": 1})) == (153, 2)
    assert na_omit(pl.Series([1.0, None, np.nan, 4.0])).to_list() == [1, 4]
    assert na_omit(np.ma.masked_equal([[1, 2], [3, 99]], 99)).tolist() == [[1, 2]]


def test_a_frame_pairs_by_position_and_keeps_factors():
    sizes = pd.Series(pd.Categorical(["s", "l"], ["s", "l"]), index=[9, 1])
    frame = data_frame(size=sizes, x=[1, 2], one=7)
    assert frame.to_dict("list") == {"size": ["s", "l"], "x": [1, 2], "one": [7, 7]}
    assert list(frame["size"].cat.categories) == ["s", "l"]


def test_a_formula_still_learns_its_mean_from_the_training_rows():
    fit = lm("Temp ~ I(Wind - mean(Wind))", AIR)
    assert fit.predict(head(AIR, 1)).item() == pytest.approx(fit.fitted_values[1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: data_frame(a=[1, 2], b=[1, 2, 3]), "'a' has 2"),
        (lambda: data_frame(a=[1], stringsAsFactors=True), "only columns"),
        (lambda: data_frame(a=AIR), "several columns"),
        (lambda: seq(1, 2, length=3), "length_out"),
        (lambda: seq(1, 1e15), "limit"),
        (lambda: mean(["a"]), "x"),
        (lambda: var(["a", "b"]), "x"),
        (lambda: cov([1, 2], [1, 2, 3]), "rows"),
        (lambda: which_min([np.nan]), "missing"),
        (lambda: nrow([1, 2]), "length"),
        (lambda: head(3), "int"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(RlikeError, match=words):
        call()
