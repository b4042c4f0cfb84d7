import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import ElasticNet, Ridge

import rlike
from rlike import bayes_lm, bridge, coef, convert_lambda, cv_lars, data, glmnet, lars, lm, lm_ridge, set_seed
from rlike.errors import ArgumentError, InputError, LimitError, RlikeWarning

CARS = data("mtcars")
X, Y = CARS.iloc[:, 1:], CARS["mpg"]
SCALED = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
FOLDS = np.arange(32) % 4

# Each gives the fitted values of one shrunken model.
FITS = {
    "lars": lambda *args, **options: lars(*args, **options).fitted(0.5, "fraction"),
    "lm_ridge": lambda *args, **options: lm_ridge(*args, lambda_=3, **options).fitted(),
    "bridge": lambda *args, **options: bridge(*args, q=0.5, lambda_=9, **options).fitted(),
    "bayes_lm": lambda *args, **options: bayes_lm(*args, tau=1, sigma=2, **options).fitted(),
}
every_fit = pytest.mark.parametrize("fitted", FITS.values(), ids=FITS)


@every_fit
@pytest.mark.parametrize("rows", [32, 9], ids=["tall", "wide"])
def test_weights_count_as_repeated_rows(fitted, rows):
    some, counts = CARS.iloc[:rows], np.arange(rows) % 4
    expected = fitted("mpg ~ .", some.iloc[np.repeat(np.arange(rows), counts)]).groupby(level=0).first()
    np.testing.assert_allclose(fitted("mpg ~ .", some, weights=counts)[expected.index], expected)


@every_fit
def test_units_origins_and_constant_columns_change_nothing(fitted):
    moved = CARS.assign(wt=CARS.wt * 1e-150, hp=CARS.hp + 1e9, flat=np.where(FOLDS, 0.3, 0.1 + 0.2))
    np.testing.assert_allclose(fitted("mpg ~ .", moved), fitted("mpg ~ .", CARS))


@every_fit
def test_na_exclude_keeps_the_dropped_rows(fitted):
    air = data("airquality")
    assert fitted("Ozone ~ Wind + Temp", air, na_action="na.exclude").isna().equals(air.Ozone.isna())


@every_fit
@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("I(0 * mpg + 0.1) ~ wt", {}, "constant"),
        ("mpg ~ I(0 * wt)", {}, "predictor is constant"),
        ("mpg ~ 1", {}, "no predictors"),
        ("factor(am) ~ wt", {}, "categorical"),
        ("cbind(mpg, hp) ~ wt", {}, "several columns"),
        ("I(mpg * 1e200) ~ wt", {}, "Rescale"),
        ("mpg ~ wt", {"weights": "am - 0.5"}, "negative"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused(fitted, formula, options, words):
    with pytest.raises(InputError, match=words):
        fitted(formula, CARS, **options)


@pytest.mark.parametrize("fitter", [lars, cv_lars])
@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        (X.assign(hp=X.hp.where(X.hp < 300)), Y, "'hp'.*NA"),
        (X.assign(hp=np.inf), Y, "'hp'.*Inf"),
        (X.assign(make="a"), Y, "'make'.*factor"),
        (X, Y * 0 + 1, "'y' is constant"),
        (X, Y.to_numpy()[1:], "32 rows"),
    ],
)
def test_a_bad_matrix_is_refused_by_name(fitter, x, y, words):
    with pytest.raises(InputError, match=words):
        fitter(x, y)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: lars(X), ArgumentError, "'y'"),
        (lambda: lars(X, Y, subset="am > 0"), ArgumentError, "only with a formula"),
        (lambda: lars(X, Y, type="la"), InputError, "'type'"),
        (lambda: lars(X, Y, Gram=np.eye(2)), InputError, "'Gram'"),
        (lambda: lars(X.assign(wt=X.wt * 1e200), Y, normalize=False), InputError, "'wt'.*Rescale"),
        (lambda: lars(sparse.csc_array(SCALED), Y), ArgumentError, "sparse"),
        (lambda: lars(X, Y).coef(0), InputError, "from 1 to 11"),
        (lambda: lars(X, Y).augment(), InputError, "one model"),
        (lambda: cv_lars(X, Y, index=[2]), InputError, "'index'"),
        (lambda: cv_lars(X, Y, K=33), InputError, "'K'"),
        (lambda: lm_ridge("mpg ~ .", CARS, lambda_=-1), InputError, "'lambda_'"),
        (lambda: lm_ridge("mpg ~ .", CARS, df=11), InputError, "between 0 and 10"),
        (lambda: lm_ridge("mpg ~ .", CARS, lambda_=1, df=2), ArgumentError, "not both"),
        (lambda: rlike.select(CARS), ArgumentError, "lm_ridge"),
        (lambda: bridge("mpg ~ .", CARS, -1), InputError, "'q'"),
        (lambda: bayes_lm("mpg ~ .", CARS), ArgumentError, "'tau'"),
        (lambda: bayes_lm("mpg ~ .", CARS, q=0, tau=1), InputError, "'q'"),
        (lambda: bayes_lm("mpg ~ .", CARS.iloc[:6], tau=1), InputError, "'sigma'"),
        (lambda: bayes_lm("mpg ~ .", CARS, 1, 1, draws=10**8), LimitError, "limit"),
        (lambda: convert_lambda(1, "glmnet", "lm.ridge", n=32), ArgumentError, "'y'"),
        (lambda: convert_lambda(1, "lars", "lm.ridge", n=32), InputError, "alpha = 1"),
    ],
)
def test_a_bad_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_subset_search_without_end_is_refused():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 201))).add_prefix("x")
    with pytest.raises(LimitError, match="200 columns"):
        bridge("x0 ~ .", frame, q=0, lambda_=0.5)


def test_a_bridge_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr("rlike.models.shrinkage.solver.descent._MOST_ROUNDS", 1)
    with pytest.raises(InputError, match="did not converge"):
        bridge("mpg ~ .", CARS, q=1.5, lambda_=1)


def test_a_path_that_runs_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr("rlike.models.shrinkage.lars_estimator._STEPS_PER_COLUMN", 1)
    with pytest.warns(RlikeWarning, match="max_steps"):
        lars(X, Y, type="forward.stagewise")


def test_chains_that_have_not_mixed_warn():
    set_seed(1)
    with pytest.warns(RlikeWarning, match="not converged"):
        bayes_lm("mpg ~ .", CARS, q=1, tau=1, draws=10)


def test_lars_keeps_its_digits_on_collinear_data():
    longley = data("longley")
    end = lars("Employed ~ .", longley).coef(1, "fraction", intercept=True)
    pd.testing.assert_series_equal(end, lm("Employed ~ .", longley).coef(), rtol=1e-10)


def test_lars_matches_new_columns_by_name():
    fit = lars(X, Y)
    pd.testing.assert_series_equal(fit.predict(X.iloc[:, ::-1], 4).fit, fit.fitted(4))


def test_ridge_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    fit = lm_ridge("mpg ~ .", CARS, df=[0.5, 4, 9.9])
    for lambda_, df in zip(fit.lambda_, [0.5, 4, 9.9], strict=True):
        hat = SCALED @ np.linalg.solve(SCALED.T @ SCALED + lambda_ * np.eye(10), SCALED.T)
        assert np.trace(hat) == pytest.approx(df, rel=1e-12)
    np.testing.assert_allclose(fit.shrinkage.sum(), fit.df)
    ends = lm_ridge("mpg ~ .", CARS, df=[0, 10]).fitted()
    np.testing.assert_allclose(ends, np.column_stack([Y * 0 + Y.mean(), lm("mpg ~ .", CARS).fitted()]))


@pytest.mark.parametrize("rows", [32, 8])
def test_unstandardized_ridge_is_that_of_scikit_learn(rows):
    some = CARS.iloc[:rows].assign(disp=CARS.disp * 30, flat=1.0)
    expected = Ridge(alpha=5, solver="svd").fit(some.iloc[:, 1:], some.mpg)
    found = coef(lm_ridge("mpg ~ .", some, lambda_=5, standardize=False))
    np.testing.assert_allclose(found, [expected.intercept_, *expected.coef_], rtol=1e-7, atol=1e-12)


def test_unstandardized_ridge_loses_no_column_to_a_huge_one():
    huge = CARS.assign(disp=CARS.disp * 1e14)
    np.testing.assert_allclose(coef(lm_ridge("mpg ~ .", huge, standardize=False)), coef(lm("mpg ~ .", huge)))


@pytest.mark.parametrize(
    ("fit", "point"),
    [
        (lambda rows: lars("mpg ~ .", rows), lambda s: {"s": s, "mode": "fraction"}),
        (lambda rows: lars("mpg ~ wt + hp", rows, "stepwise"), lambda s: {"s": s}),
        (lambda rows: lm_ridge("mpg ~ .", rows, lambda_=[1, 30]), lambda s: {"lambda_": s}),
        (lambda rows: lm_ridge("mpg ~ .", rows, df=[2, 5]), lambda s: {"df": s}),
        (lambda rows: bridge("mpg ~ .", rows, 0.5, [40, 5]), lambda s: {"lambda_": s}),
        (lambda rows: bayes_lm("mpg ~ .", rows, tau=1), lambda s: {}),
    ],
)
def test_cross_validation_equals_refitting_by_hand(fit, point):
    cv = fit(CARS).cross_validate(foldid=FOLDS)
    sides = [(fit(CARS[fold != FOLDS]), CARS[fold == FOLDS]) for fold in range(4)]
    for s in cv.grid[:: len(cv.grid) // 4 + 1]:
        errors = pd.concat([test.mpg - train.predict(test, **point(s)) for train, test in sides])
        assert cv.cvm.loc[s] == pytest.approx((errors**2).mean())


def test_cv_lars_predicts_at_its_choices_whatever_the_order_of_the_index():
    index = np.linspace(0, 1, 21)
    rising, falling = (cv_lars(X, Y, index=at, foldid=FOLDS, plot_it=False) for at in (index, index[::-1]))
    assert rising.index_1se == falling.index_1se < rising.index_min == falling.index_min
    np.testing.assert_allclose(rising.predict(X, "min"), lars(X, Y).fitted(rising.index_min, "fraction"))


def test_update_refits_with_the_other_options_kept():
    changed = rlike.update(bridge("mpg ~ wt", CARS, q=1.5, lambda_=3), ". ~ . + hp", lambda_=8)
    pd.testing.assert_series_equal(changed.coef(), bridge("mpg ~ wt + hp", CARS, 1.5, 8).coef())


def test_a_flat_prior_gives_least_squares():
    fit, plain = bayes_lm("mpg ~ wt + hp", CARS, tau=1e9), lm("mpg ~ wt + hp", CARS)
    pd.testing.assert_frame_equal(fit.vcov(), plain.vcov())
    ratio = stats.norm.ppf(0.975) / stats.t.ppf(0.975, 29)
    for kind in ("confidence", "prediction"):
        found, expected = fit.predict(CARS, kind), plain.predict(CARS, interval=kind)
        np.testing.assert_allclose(found.upr - found.fit, ratio * (expected.upr - expected.fit))


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp", "mpg ~ wt + qsec - 1"])
def test_a_sampled_fit_near_q_two_is_near_the_exact_one(formula):
    set_seed(1)
    exact, sampled = (bayes_lm(formula, CARS, q=q, tau=2) for q in (2, 2 + 1e-9))
    np.testing.assert_allclose(sampled.mode, exact.mode, rtol=1e-6)
    np.testing.assert_allclose(sampled.sd, exact.sd, rtol=0.05)
    assert (sampled.confint() - exact.confint()).div(exact.sd, axis=0).abs().max(axis=None) < 0.15
    np.testing.assert_allclose(
        sampled.predict(CARS, "pred"), exact.predict(CARS, "pred"), atol=0.15 * exact.sigma
    )


def test_the_seed_fixes_the_draws():
    def draws(seed):
        set_seed(seed)
        return bayes_lm("mpg ~ wt", CARS, q=1, tau=2, draws=300).draws

    assert draws(1).equals(draws(1))
    assert not draws(1).equals(draws(2))


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_converted_penalties_solve_the_textbook_problem(alpha):
    def penalty(to):
        return convert_lambda(20, "textbook", to, alpha, y=Y)

    sds, (lambda_, share) = X.std(ddof=0).to_numpy(), penalty("glmnet")
    found = [glmnet(X, Y, alpha=share, lambda_=lambda_, thresh=1e-24).coef().to_numpy().ravel()[1:] * sds]
    if alpha:
        lambda_, share = penalty("sklearn")
        found.append(ElasticNet(lambda_, l1_ratio=share, tol=1e-14, max_iter=10**5).fit(SCALED, Y).coef_)
    else:
        found.append(lm_ridge("mpg ~ .", CARS, lambda_=penalty("lm.ridge").lambda_).coef.to_numpy())
        found.append(Ridge(penalty("lm.ridge").lambda_).fit(SCALED, Y).coef_)
    if alpha == 1:
        found.append(lars(X, Y).coef(penalty("lars").lambda_, "lambda").to_numpy() * sds)
    for slopes in found:
        pull = 2 * SCALED.T @ (Y - SCALED @ slopes) - 40 * (1 - alpha) * slopes
        expected = np.where(slopes == 0, pull.clip(-20 * alpha, 20 * alpha), 20 * alpha * np.sign(slopes))
        np.testing.assert_allclose(pull, expected, atol=1e-6)
    lambda_, share = penalty("glmnet")
    assert convert_lambda(lambda_, "glmnet", "textbook", share, y=Y) == pytest.approx((20, alpha))


def test_a_formula_in_the_place_of_x_is_shown_as_a_formula():
    fit = lars("mpg ~ wt", CARS)
    assert str(fit.call) == "lars(formula = mpg ~ wt, data = CARS)"


def test_lambda_names_no_point_on_a_stepwise_path_where_it_rises():
    # Each column is of little use until the other has entered.
    shared, apart = np.random.default_rng(1).normal(size=(2, 50))
    fit = lars(np.column_stack([shared, shared + 0.3 * apart]), apart, type="stepwise")
    assert fit.lambda_[1] > fit.lambda_[0]
    with pytest.raises(InputError, match="does not fall steadily"):
        fit.coef(s=fit.lambda_[0], mode="lambda")
