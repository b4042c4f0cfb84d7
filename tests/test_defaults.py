"""Where R gives a wrong number by default, rlike gives the right one, NaN or an error."""

import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from rlike import (
    AIC,
    Anova,
    binomial,
    coef,
    cross_validate,
    cv_glmnet,
    data,
    fitted,
    glm,
    glmnet,
    lm,
    predict,
    vcovHC,
)
from rlike.errors import InputError, RlikeWarning

CARS = data("mtcars")
BREAKS = data("warpbreaks")
FORMULA = "mpg ~ wt + hp + qsec"
FOLDS = np.arange(32) % 4 + 1
seeded = settings(max_examples=12, deadline=None, derandomize=True)


@pytest.fixture
def spread():
    with dask.config.set(scheduler="synchronous"):
        yield lambda rows: dd.from_pandas(rows.reset_index(drop=True), npartitions=3)


@seeded
@given(
    st.integers(0, 1000),
    st.sampled_from(["gaussian", "binomial", "poisson"]),
    st.sampled_from([5, 600]),
    st.sampled_from([0.2, 1.0]),
    st.sampled_from([np.asarray, sparse.csc_array]),
)
def test_a_penalty_beyond_the_path_meets_the_optimality_conditions(seed, family, width, alpha, storage):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(50, width))
    y = (x[:, 0] + rng.normal(size=50) > 0).astype(float)
    # glmnet scales a Gaussian ridge penalty by the response's spread, so that is made one.
    y = y / y.std() if family == "gaussian" else y
    fit = glmnet(storage(x), y, family=family, alpha=alpha, lambda_=[0.1, 0.08], standardize=False)
    for s in (0.02, 0.15):
        slopes = coef(fit, s=s).to_numpy()[1:]
        residuals = y - np.asarray(predict(fit, x, s=s, type="response"))
        gradient = x.T @ residuals / 50 - s * (1 - alpha) * slopes
        assert_allclose(gradient[slopes != 0], s * alpha * np.sign(slopes[slopes != 0]), atol=1e-7)
        assert np.abs(gradient).max() <= s * alpha + 1e-7


def test_penalties_on_the_path_do_not_depend_on_those_beyond_it():
    fit, wanted = glmnet(FORMULA, CARS, lambda_=[4.9, 4.8]), [0.1, 4.85, 5, 0.1, 0]
    assert_allclose(coef(fit, s=wanted).T, [coef(fit, s=s) for s in wanted], rtol=1e-7)
    assert_allclose(coef(fit, s=4.85), coef(fit).mean(axis=1))


def test_pickled_and_partitioned_fits_are_solved_beyond_the_path(spread):
    expected = lm(FORMULA, CARS)
    for rows in (CARS, spread(CARS)):
        fit = pickle.loads(pickle.dumps(glmnet(FORMULA, rows, lambda_=[2, 1])))
        assert_allclose(coef(fit, s=0), coef(expected), rtol=1e-7)
        assert_allclose(predict(fit, spread(CARS), s=0).compute(), expected.fitted(), rtol=1e-7)
        assert_allclose(coef(cross_validate(fit, foldid=FOLDS, grid=[0.0])), coef(expected), rtol=1e-7)


def test_a_relaxed_fit_is_refitted_beyond_the_path():
    fit = glmnet(FORMULA, CARS, lambda_=[5, 4.9], relax=True)
    unpenalized = coef(lm(FORMULA, CARS))
    penalized = coef(glmnet(FORMULA, CARS, lambda_=0.1, thresh=1e-20))
    assert_allclose(coef(fit, s=0.1, gamma=0.25), 0.25 * penalized + 0.75 * unpenalized, rtol=1e-7)
    assert_allclose(coef(fit.relaxed, s=0.1), unpenalized, rtol=1e-7)
    assert_allclose(coef(fit.relaxed, s=0.1, exact=True), unpenalized, rtol=1e-2)
    with pytest.raises(InputError, match="maxp"):
        coef(glmnet(FORMULA, CARS, lambda_=[5, 4.9], relax=True, maxp=1), s=0.1, gamma=0)


def test_a_penalty_that_cannot_be_reached_is_refused():
    with pytest.warns(RlikeWarning, match="maxit"):
        fit = glmnet("mpg ~ .", CARS, maxit=20)
    with pytest.raises(InputError, match="did not converge"):
        coef(fit, s=0)


def test_a_blend_never_borrows_the_refit_of_another_step():
    with pytest.warns(RlikeWarning, match="refits did not converge"):
        fit = glmnet("mpg ~ .", CARS, alpha=0.5, lambda_=[10.2, 2], thresh=1e-10, maxit=100, relax=True)
    assert coef(fit, gamma=0).isna().all().tolist() == [False, True]
    assert coef(fit, s=10.2, gamma=0).notna().all()
    assert coef(fit).notna().all(axis=None)
    with pytest.raises(InputError, match="did not converge"):
        coef(fit, s=3, gamma=0)


def test_a_fold_that_ends_early_gives_no_error_past_its_end():
    lambdas = np.geomspace(5, 0.1, 30)
    with pytest.warns(RlikeWarning, match="pmax"):
        cut = cv_glmnet("mpg ~ .", CARS, foldid=FOLDS, lambda_=lambdas, pmax=4)
    whole, known = cv_glmnet("mpg ~ .", CARS, foldid=FOLDS, lambda_=lambdas), ~np.isnan(cut.cvm)
    assert 0 < known.sum() < len(known)
    assert_allclose(cut.cvm[known], whole.cvm[: known.sum()])
    assert cut.lambda_min in cut.lambda_[known]


@pytest.mark.filterwarnings("ignore:The fit is rank deficient")
@seeded
@given(st.permutations(["a", "b", "total", "wt"]))
def test_predictions_do_not_depend_on_which_column_is_aliased(order):
    rows = CARS.assign(a=CARS.hp, b=CARS.disp, total=CARS.hp + CARS.disp)
    new = rows.head(3).assign(total=lambda rows: rows.total + np.array([0, 1, 0]))
    expected = predict(lm("mpg ~ a + b + wt", rows), new) * [1, np.nan, 1]
    fit = lm(f"mpg ~ {' + '.join(order)}", rows)
    assert_allclose(predict(fit, new), expected)
    assert_allclose(fit.augment(newdata=new)[".fitted"], expected)
    assert_allclose(cross_validate(fit, foldid=FOLDS).predict(new), expected)


def test_a_level_held_out_by_zero_weights_has_no_prediction():
    fit = lm("breaks ~ tension", BREAKS, weights="as.numeric(tension != 'H')")
    with pytest.warns(RlikeWarning, match="NaN"):
        assert predict(fit).isna().tolist() == (BREAKS.tension == "H").tolist()


@seeded
@given(st.permutations(["L", "M", "H"]), st.sampled_from(["contr.treatment", "contr.SAS", "contr.helmert"]))
def test_type_three_tests_do_not_depend_on_the_coding(levels, contrast):
    rows = BREAKS.iloc[3:50].assign(x=np.sin(np.arange(47)))
    formula, sums = "breaks ~ wool * tension + x * tension", {"wool": "contr.sum", "tension": "contr.sum"}
    summed = lm(formula, rows, contrasts=sums)
    rows = rows.assign(tension=pd.Categorical(rows.tension, levels))
    fit = lm(formula, rows, contrasts={"tension": contrast})
    assert_allclose(Anova(fit, type=3), Anova(summed, type=3))
    assert_allclose(Anova(fit, type=3, vcov=vcovHC(fit)), Anova(summed, type=3, vcov=vcovHC))
    named = "wool" if contrast == "contr.helmert" else "wool, tension"
    assert f"Sum-to-zero contrasts used for: {named}\n" in str(Anova(fit, type=3))
    assert "Sum-to-zero" not in str(Anova(summed, type=3)) + str(Anova(fit))


def test_type_three_tests_of_pickled_and_partitioned_fits(spread):
    formula = "mpg ~ wt * factor(cyl)"
    expected = lm(formula, CARS, contrasts={"factor(cyl)": "contr.sum"})
    for rows in (CARS, spread(CARS)):
        fit = pickle.loads(pickle.dumps(lm(formula, rows)))
        assert_allclose(Anova(fit, type=3), Anova(expected, type=3))
        assert_allclose(Anova(fit, type=3, vcov=fit.vcov()), Anova(expected, type=3, vcov=expected.vcov()))


def test_new_rows_never_take_the_weights_of_the_fitted_ones():
    w, first = CARS.hp.to_numpy(), lm("mpg ~ wt", CARS)
    env = {"w": w, "CARS": CARS, "first": first, "fitted": fitted}
    for weights in (w, "w", "w * wt", "CARS$hp * wt", "wt / fitted(first)"):
        fit = lm("mpg ~ wt", CARS, weights=weights, env=env)
        with pytest.raises(InputError, match="weights="):
            predict(fit, CARS[::-1], interval="prediction")
        assert predict(fit, CARS, interval="prediction", weights=2).notna().all(axis=None)


def test_weights_follow_partitions_and_equal_weights_need_no_telling(spread):
    expected = predict(lm("mpg ~ wt", CARS, weights="hp"), interval="prediction")
    fit = lm("mpg ~ wt", spread(CARS), weights="hp")
    assert_allclose(predict(fit, spread(CARS), interval="prediction").compute(), expected)
    assert_allclose(predict(fit, interval="prediction").compute(), expected)
    assert_allclose(
        predict(lm("mpg ~ wt", CARS, weights=np.full(32, 5.0)), CARS, interval="prediction"),
        predict(lm("mpg ~ wt", CARS), CARS, interval="prediction"),
    )


def test_criteria_follow_the_rows_and_not_their_order(spread):
    fit = lm("mpg ~ wt", CARS)
    assert_allclose(AIC(fit, lm("mpg ~ wt", CARS.sort_values("hp"))).AIC, AIC(fit))
    assert len(AIC(lm("mpg ~ wt", spread(CARS)), lm("mpg ~ hp", spread(CARS), weights="wt"))) == 2
    with pytest.raises(InputError, match="do not compare"):
        AIC(lm("mpg ~ wt", spread(CARS)), lm("log(mpg) ~ wt", spread(CARS)))
    # The first two cars have the same `am`, so only the rows tell these apart.
    holed = CARS.assign(a=CARS.wt.mask(np.arange(32) == 0), b=CARS.hp.mask(np.arange(32) == 1))
    with pytest.raises(InputError, match="different rows"):
        AIC(glm("am ~ a", binomial, holed), glm("am ~ b", binomial, holed))


def test_augment_weights_new_rows_as_predict_does():
    fit = lm("mpg ~ wt", CARS, weights="hp")
    expected = predict(fit, CARS, interval="prediction", weights=CARS.hp)
    assert_allclose(fit.augment(newdata=CARS, interval="prediction")[".upper"], expected.upr)
