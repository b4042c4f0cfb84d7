"""Every formula fitter takes the same arguments about rows, and can be fitted again."""

import re
from dataclasses import replace

import numpy as np
import pytest

import rlike
from rlike.errors import RlikeError
from tests.fitters.registry import every_fitter, new_rows, training_rows


def with_options(fitter, **options):
    return replace(fitter, options=fitter.options | options)


def assert_same_model(fitter, one, other):
    np.testing.assert_allclose(fitter.predict(one, new_rows()), fitter.predict(other, new_rows()), rtol=1e-7)


@every_fitter
def test_update_is_a_fresh_fit(fitter):
    fit, other = fitter.fit(training_rows()), training_rows(seed=3)
    rlike.set_seed(1)
    changed = rlike.update(fit, ". ~ . - x2", data=other)
    # The change is to the first of the parts between bars.
    smaller = re.sub(r"(?= \| (?![^(]*\)))|$", " - x2", fitter.formula, count=1)
    assert_same_model(fitter, changed, replace(fitter, formula=smaller).fit(other))
    assert changed.call.text("data") == "other"


@every_fitter
def test_subset_finds_its_variables_in_env(fitter):
    data = training_rows()
    fit = with_options(fitter, subset="size > least", env={"least": 5}).fit(data)
    assert_same_model(fitter, fit, fitter.fit(data[data["size"] > 5]))


@every_fitter
def test_na_exclude_keeps_a_place_for_each_dropped_row(fitter):
    data = training_rows()
    data.loc[data.index[4], "x2"] = np.nan
    fit = with_options(fitter, na_action="na.exclude").fit(data)
    for values in (rlike.fitted(fit, **fitter.point), rlike.residuals(fit, **fitter.point)):
        assert values.index.equals(data.index)
        assert values.isna().equals(data.x2.isna().rename(values.name))
    assert rlike.augment(fit, data=data, **fitter.point)[".fitted"].isna().sum() == 1
    with pytest.raises(ValueError, match="x2"):
        with_options(fitter, na_action="na.fail").fit(data)


@every_fitter
def test_the_bootstrap_is_centred_on_the_coefficients_that_compare_shows(fitter):
    fit, s = fitter.fit(training_rows()), next(iter(fitter.point.values()), None)
    if not hasattr(fit, "bootstrap") or fit.tuning().refit is None:
        with pytest.raises(RlikeError, match=r"does not apply|no coefficients"):
            rlike.bootstrap(fit, R=3)
        return
    found = rlike.bootstrap(fit, R=3, s=s)
    np.testing.assert_allclose(found.t0, rlike.compare({"a": (fit, s)}).a.fillna(0))
    assert found.se.iloc[0] > 0


@pytest.mark.parametrize(
    ("function", "kept", "name", "value"),
    [
        (rlike.regsubsets, {}, "method", "forward"),
        (rlike.knn_reg, {}, "k", 5),
        (rlike.lars, {}, "type", "lar"),
        (rlike.bridge, {"lambda_": 3}, "q", 2),
        (rlike.bayes_lm, {"tau": 1}, "sigma", 2),
        (rlike.bayes_lm, {"tau": 1}, "chains", 2),
        (rlike.lm_ridge, {"lambda_": 3}, "standardize", False),
        (rlike.pcr, {}, "scale", True),
        (rlike.lm, {}, "tol", 0.9),
        (rlike.glm, {}, "family", "quasi"),
    ],
)
def test_none_in_update_restores_a_default(function, kept, name, value):
    data = training_rows()
    restored = rlike.update(function("y ~ x1 + size", data=data, **kept, **{name: value}), **{name: None})
    assert rlike.glance(restored).equals(rlike.glance(function("y ~ x1 + size", data=data, **kept)))


@pytest.mark.parametrize("function", [rlike.glmnet, rlike.lars, rlike.regsubsets, rlike.knn_reg])
def test_a_formula_fit_is_not_updated_with_a_matrix_argument(function):
    data = training_rows()
    with pytest.raises(TypeError, match="'y'"):
        rlike.update(function("y ~ x1 + x2", data), y=data.x1)


def test_update_keeps_changes_and_takes_away_the_options_of_glmnet():
    data = training_rows()
    fit = rlike.update(rlike.glmnet("y ~ x1 + x2", data, alpha=0.5, nlambda=7), standardize=False, alpha=None)
    fresh = rlike.glmnet("y ~ x1 + x2", data, nlambda=7, standardize=False)
    assert str(fit) == str(fresh)
    assert fit.coef().equals(fresh.coef())
