"""Sandwich covariances against brute force, on every kind of rows."""

from dataclasses import dataclass

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import (
    NeweyWest,
    bgtest,
    bread,
    coefci,
    coeftest,
    estfun,
    glm,
    glmnet,
    lm,
    modelsummary,
    resettest,
    sandwich,
    vcovCL,
    vcovHAC,
    vcovHC,
)
from rlike.errors import ArgumentError, InputError
from rlike.fits.estimates import Scores
from rlike.inference.estimated import Estimated


def panel(seed=0, n=90):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n), "w": rng.integers(0, 4, n)})
    d["firm"], d["year"] = rng.choice(list("abcdefghi"), n), rng.integers(2000, 2012, n)
    d["y"], d["count"] = d.x + rng.normal(size=n) * (1 + d.z**2), rng.poisson(2, n)
    return d


def by_hand(d, keys):
    x = np.column_stack([np.ones(len(d)), d.x, d.z])
    inverse = np.linalg.inv(x.T @ x)
    scores = pd.DataFrame(x * (d.y.to_numpy() - x @ (inverse @ (x.T @ d.y.to_numpy())))[:, None])
    sums = scores.groupby([d[key].to_numpy() for key in keys]).sum().to_numpy()
    return inverse @ sums.T @ sums @ inverse * len(sums) / (len(sums) - 1) * (len(d) - 1) / (len(d) - 3)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_clusters_follow_shuffled_filtered_and_incomplete_rows(seed):
    d = panel(seed).sample(frac=1, random_state=seed)
    d.loc[d.index[::7], "x"] = np.nan
    used = d[d.z > -1].dropna()
    expected = by_hand(used, ["firm"])
    fit = lm("y ~ x + z", d, subset="z > -1", na_action="na.exclude")
    for cluster in ("~ firm", "firm", d.firm, used.firm, d.firm.to_numpy(), used.firm.tolist(), d[["firm"]]):
        assert_allclose(vcovCL(fit, cluster), expected)
    for frame in (pl.from_pandas(d), {name: d[name].to_numpy() for name in d}):
        assert_allclose(vcovCL(lm("y ~ x + z", frame, subset="z > -1"), "~ firm"), expected)
    both = expected + by_hand(used, ["year"]) - by_hand(used, ["firm", "year"])
    assert_allclose(vcovCL(fit, "~ firm + year"), both)


def test_labels_in_another_order_are_refused():
    d = panel()
    with pytest.raises(InputError, match="to_numpy"):
        vcovCL(lm("y ~ x", d), d.firm.sample(frac=1, random_state=0))


@pytest.mark.parametrize("cluster", ["firm", "year:firm"])
def test_hc3_is_the_jackknife(cluster):
    d = panel()
    fit, groups = lm("y ~ x + z", d), [rows.index for _, rows in d.groupby(cluster.split(":"))]
    changes = np.array([lm("y ~ x + z", d.drop(rows)).coefficients - fit.coefficients for rows in groups])
    expected = changes.T @ changes * (len(groups) - 1) / len(groups)
    assert_allclose(vcovCL(fit, f"~ {cluster}", "HC3", cadjust=False), expected)


def test_a_dummy_for_each_cluster_gives_hc2_of_the_within_regression():
    d = panel()
    within = d[["y", "x", "z"]] - d.groupby("firm")[["y", "x", "z"]].transform("mean")
    expected = vcovCL(lm("y ~ 0 + x + z", within), d.firm, "HC2")
    assert_allclose(vcovCL(lm("y ~ x + z + firm", d), "~ firm", "HC2").iloc[1:3, 1:3], expected)


@pytest.mark.parametrize("kind", ["HC1", "HC2", "HC3"])
def test_dask_gives_the_same(kind):
    d = panel().sort_values("w")
    d.loc[3, "x"] = np.nan
    fits = [
        glm("count ~ x + z", "poisson", one, weights="w") for one in (d, dd.from_pandas(d, 5, sort=False))
    ]
    for cluster in ("~ firm + year", None):
        assert_allclose(vcovCL(fits[1], cluster, kind), vcovCL(fits[0], cluster, kind), rtol=1e-7)
    assert_allclose(sandwich(fits[1]), sandwich(fits[0]), rtol=1e-7)


@pytest.mark.parametrize(
    "verb",
    [
        lambda fit: vcovCL(fit, "~ firm + year", "HC3"),
        lambda fit: vcovCL(fit, "~ year:firm"),
        NeweyWest,
        vcovHAC,
        bread,
        lambda fit: bgtest(fit).statistic,
        lambda fit: resettest(fit).p_value,
    ],
)
def test_rows_of_weight_zero_do_not_count(verb):
    d = panel()
    assert_allclose(verb(lm("y ~ x", d, weights="w")), verb(lm("y ~ x", d[d.w > 0], weights="w")))


def test_a_predictor_far_from_zero_loses_no_digits():
    d = panel()
    near, far = lm("y ~ x + year", d), lm("y ~ x + I(year + 1e9)", d)
    for verb in (sandwich, lambda fit: vcovCL(fit, "~ firm"), lambda fit: NeweyWest(fit, lag=2)):
        assert_allclose(verb(far).iloc[1:, 1:], verb(near).iloc[1:, 1:], rtol=1e-9)


def test_many_rows_in_threads():
    d = panel(n=400_000)
    assert_allclose(vcovCL(lm("y ~ x + z", d), "~ year"), by_hand(d, ["year"]), rtol=1e-7)


@dataclass(frozen=True, eq=False)
class OnlyScores(Estimated):
    _linear: object

    def _estimates(self):
        return self._linear._estimates()

    def _scores(self):
        return Scores(estfun(self._linear).to_numpy(), bread(self._linear).to_numpy() / self.nobs())


def test_the_scores_hook_is_enough():
    linear = lm("y ~ x + z", panel())
    fit = OnlyScores(linear.call, linear.model_data, linear)
    for verb in (sandwich, NeweyWest, vcovHAC, lambda one: vcovCL(one, "~ firm + year", "HC1")):
        assert_allclose(verb(fit), verb(linear))
    with pytest.raises(InputError, match="no leverages"):
        vcovHC(fit)


def test_every_spelling_of_clusters_agrees():
    fit = lm("y ~ x + z", panel())
    expected = coeftest(fit, vcovCL(fit, "~ firm", "HC2"))
    assert_allclose(coeftest(fit, "HC2", cluster="firm"), expected)
    assert_allclose(coeftest(fit, vcovCL, cluster="~ firm", type="HC2"), expected)
    assert str(modelsummary(fit, vcov="~ firm")).count(f"({vcovCL(fit, '~ firm').iloc[1, 1] ** 0.5:.3f})")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda fit: vcovCL(fit, np.ones(90)), InputError, "one cluster"),
        (lambda fit: vcovCL(fit, "~ frim"), ValueError, "frim"),
        (lambda fit: vcovCL(fit, [None, *"ab" * 44, "a"]), InputError, "missing in row"),
        (lambda fit: vcovCL(fit, [1, 2]), InputError, "length 2"),
        (lambda fit: vcovCL(fit, "~ firm", "HC4"), InputError, "'type'"),
        (lambda fit: coeftest(fit, "~ firm", cluster="year"), InputError, "one of them"),
        (lambda fit: coeftest(fit, np.eye(2), cluster="year"), InputError, "vcovCL"),
        (lambda fit: coeftest(fit, vcovHC, cluster="year"), ArgumentError, "cluster"),
        (lambda fit: coeftest(fit, clust="year"), ArgumentError, "cluster"),
        (lambda fit: coefci(fit, lev=0.9), ArgumentError, "level"),
        (lambda fit: NeweyWest(fit, lag=-1), InputError, "'lag'"),
        (lambda fit: NeweyWest(fit, prewhite=60), InputError, "too few"),
        (lambda fit: bgtest(fit, order=88), InputError, "'order'"),
        (lambda fit: resettest(lm("y ~ firm", panel())), InputError, "already in the model"),
        (lambda fit: sandwich(glmnet("y ~ x + z", data=panel())), ArgumentError, "does not apply"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(lm("y ~ x", panel()))
