import numpy as np
import pandas as pd
import pytest

from rlike import coef, data, lm, stagewise
from rlike.errors import InputError, LimitError


@pytest.fixture(scope="module")
def cars():
    return data("mtcars")


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ .",
        "mpg ~ wt + hp - 1",
        "mpg ~ factor(cyl) * wt + offset(qsec)",
        "mpg ~ I(wt * 1e-12) + I(hp + 1e9)",
    ],
)
@pytest.mark.parametrize("weights", [None, "carb - 1"])
def test_it_ends_at_least_squares(cars, formula, weights):
    expected = coef(lm(formula, cars, weights=weights))
    pd.testing.assert_series_equal(coef(stagewise(formula, cars, weights=weights)), expected, rtol=1e-8)


def test_collinear_data_takes_many_steps_to_the_same_end():
    fit = stagewise("Employed ~ .", data("longley"))
    assert fit.steps > 10_000
    pd.testing.assert_series_equal(coef(fit), coef(lm("Employed ~ .", data("longley"))), rtol=1e-7)


@pytest.mark.parametrize("eps", [None, 0.1])
def test_each_step_moves_one_slope_and_lowers_the_rss(cars, eps):
    fit = stagewise("mpg ~ .", cars, eps, steps=40)
    assert ((fit.path.iloc[:, 1:].diff().iloc[1:] != 0).sum(axis=1) == 1).all()
    rss = [(fit.resid(step) ** 2).sum() for step in range(41)]
    assert (np.diff(rss) < 0).all()
    assert fit.deviance(7) == pytest.approx(rss[7])


def test_steps_of_eps_end_when_no_slope_is_half_as_large(cars):
    residuals = stagewise("mpg ~ .", cars, eps=0.05).resid()
    x = cars.drop(columns="mpg")
    assert (((x - x.mean()) / x.std(ddof=0)).T @ residuals / 32).abs().max() <= 0.025


def test_constant_and_dependent_columns_leave_the_fit_right(cars):
    frame = cars[["mpg", "wt", "hp"]].assign(
        both=cars.wt + cars.hp / 50, flat=np.resize([0.3, 0.1 + 0.2], 32)
    )
    fit = stagewise("mpg ~ .", frame)
    assert coef(fit)["flat"] == 0
    np.testing.assert_allclose(fit.fitted(), lm("mpg ~ wt + hp", cars).fitted())


def test_a_constant_response_takes_no_step(cars):
    fit = stagewise("mpg ~ wt", cars.assign(mpg=3.0))
    assert (fit.steps, coef(fit).tolist()) == (0, [3.0, 0.0])


def test_cross_validation_runs_from_the_mean_to_least_squares(cars):
    folds = np.arange(32) % 4
    cvm = stagewise("mpg ~ wt + hp", cars).cross_validate(foldid=folds).cvm
    ends = [lm(formula, cars).cross_validate(foldid=folds).cvm for formula in ("mpg ~ 1", "mpg ~ wt + hp")]
    np.testing.assert_allclose(cvm.iloc[[0, -1]], ends, rtol=1e-6)


def test_update_keeps_the_step_size_and_count(cars):
    fit = stagewise("mpg ~ wt", cars, eps=0.5, steps=4).update(". ~ . + hp", steps=9)
    pd.testing.assert_series_equal(coef(fit), coef(stagewise("mpg ~ wt + hp", cars, eps=0.5), s=9))


def test_bad_arguments_are_named(cars, monkeypatch):
    for eps in (0, -1, np.nan, "small"):
        with pytest.raises(InputError, match="'eps'"):
            stagewise("mpg ~ .", cars, eps)
    with pytest.raises(InputError, match="no predictors"):
        stagewise("mpg ~ 1", cars)
    with pytest.raises(InputError, match="ends at step 1"):
        coef(stagewise("mpg ~ wt", cars), s=2)
    monkeypatch.setattr("rlike.models.shrinkage.stagewise.MAX_STEPS", 1000)
    with pytest.raises(LimitError, match="'eps' is small"):
        stagewise("mpg ~ .", cars, 1e-9)
