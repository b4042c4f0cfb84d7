import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, special, stats

from rlike import (
    Gamma,
    add1,
    anova,
    binomial,
    bootstrap,
    compare,
    confint,
    cross_validate,
    cv_glm,
    data,
    deviance,
    drop1,
    family,
    gaussian,
    glm,
    glmnet,
    lm,
    logLik,
    model_matrix,
    poisson,
    predict,
    quasibinomial,
    residuals,
    set_seed,
    summary,
    update,
)
from rlike.design.model_data import ModelData
from rlike.errors import ArgumentError, InputError, RlikeWarning

mtcars = data("mtcars")
seeds = st.integers(0, 10_000)


def logistic_rows(seed, n=200):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    y = (a - b + rng.logistic(size=n) > 0).astype(int)
    return pd.DataFrame({"y": y, "a": a, "b": b, "w": rng.integers(0, 4, n)})


@settings(max_examples=15)
@given(seeds, st.sampled_from(["logit", "probit", "cloglog"]))
def test_whole_weights_are_repeated_rows(seed, link):
    rows = logistic_rows(seed)
    weighted = glm("y ~ a + b", binomial(link), rows, weights="w", epsilon=1e-14, maxit=100)
    repeated = glm("y ~ a + b", binomial(link), rows.loc[rows.index.repeat(rows.w)], epsilon=1e-14, maxit=100)
    assert weighted.vcov().to_numpy() == pytest.approx(repeated.vcov().to_numpy(), rel=1e-5)
    assert weighted.coef().to_numpy() == pytest.approx(repeated.coef().to_numpy(), abs=1e-6)
    assert (weighted.aic, weighted.null_deviance) == pytest.approx((repeated.aic, repeated.null_deviance))


def test_every_spelling_of_two_classes_gives_one_fit():
    rows = logistic_rows(1).assign(text=lambda d: np.where(d.y, "Yes", "No"), flag=lambda d: d.y == 1)
    expected = glm("y ~ a", binomial, rows)
    for response in ("text", "flag", "factor(y)", "cbind(y, 1 - y)"):
        fit = glm(f"{response} ~ a", "binomial", rows)
        assert (*fit.coef(), fit.aic, fit.iter) == pytest.approx(
            (*expected.coef(), expected.aic, expected.iter)
        )


def test_many_blocks_solve_the_score_equations_in_a_pass_for_each_step(monkeypatch):
    rows, triangles = logistic_rows(2, 150_000), []
    original = ModelData.triangle_of
    monkeypatch.setattr(ModelData, "triangle_of", lambda *args: triangles.append(1) or original(*args))
    fit = glm("y ~ a + b", binomial, rows)
    chances = special.expit(model_matrix(fit).to_numpy() @ fit.coef().to_numpy())
    assert np.abs(model_matrix(fit).T @ (rows.y - chances)).max() / len(rows) < 1e-9
    assert logLik(fit) == pytest.approx(stats.bernoulli.logpmf(rows.y, chances).sum(), rel=1e-12)
    assert len(triangles) == fit.iter


def test_a_far_origin_keeps_its_slope():
    rows = logistic_rows(3).round(3).eval("a = a * 1024").round()
    far, near = glm("y ~ I(a + 1e12)", binomial, rows), glm("y ~ a", binomial, rows)
    assert (far.coef().iloc[1], far.deviance) == pytest.approx((near.coef().iloc[1], near.deviance), rel=1e-7)


@pytest.mark.parametrize("start", [[50, 50], [-10, 10], [3, 3], [0, -40]])
def test_a_bad_start_still_reaches_the_maximum(start):
    fit = glm("am ~ wt", binomial, mtcars, start=start)
    assert fit.converged
    assert fit.coef().tolist() == pytest.approx([12.04037, -4.02397], rel=1e-5)


def test_a_response_that_the_link_cannot_take_starts_from_its_mean():
    best = optimize.least_squares(
        lambda b: np.exp(b[0] + b[1] * mtcars.wt) - mtcars.am, [0, 0], xtol=1e-14, ftol=1e-14
    )
    assert glm("am ~ wt", gaussian("log"), mtcars).coef().to_numpy() == pytest.approx(best.x, rel=1e-3)


def test_a_step_cut_short_is_the_one_reported():
    with pytest.warns(RlikeWarning, match="converge|boundary"):
        fit = glm("am ~ wt", binomial("log"), mtcars)
    assert fit.boundary
    assert predict(fit, mtcars).to_numpy() == pytest.approx(fit.linear_predictors.to_numpy())
    assert np.sum(residuals(fit) ** 2) == pytest.approx(fit.deviance)


def test_no_convergence_is_in_the_warning_and_the_summary():
    with pytest.warns(RlikeWarning, match="did not converge in 2 iterations"):
        fit = glm("am ~ wt", binomial, mtcars, control={"maxit": 2})
    assert "did not converge" in str(summary(fit))
    assert update(fit, control=None).converged
    with pytest.raises(InputError, match="did not converge"):
        confint(fit)


def separable_rows(x, sides):
    """By linear programming: how many rows some direction predicts exactly, contradicting none."""
    edge, (n, p) = sides != 0, x.shape
    m = edge.sum()
    result = optimize.linprog(
        np.r_[np.zeros(p), -np.ones(m)],
        np.c_[-sides[edge, None] * x[edge], np.eye(m)],
        np.zeros(m),
        np.c_[x[~edge], np.zeros((n - m, m))],
        np.zeros(n - m),
        bounds=[(None, None)] * p + [(0, 1)] * m,
    )
    return round(-result.fun)


@pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
@pytest.mark.parametrize("kind", [binomial(), binomial("probit"), poisson()], ids=lambda kind: kind.link)
def test_separation_agrees_with_linear_programming(kind):
    found = set()
    for seed in range(40):
        rows = logistic_rows(seed, 16).assign(g=list("uvwx") * 4)
        fit = glm("y ~ a + g", kind, rows)
        sides = np.where(rows.y == 0, -1, 1 * (kind.family == "binomial"))
        expected = separable_rows(model_matrix(fit).to_numpy(), sides)
        assert (fit.separation.rows if fit.separation else 0) == expected
        found.add(expected > 0)
    assert found == {False, True}


def test_separation_names_its_terms():
    with pytest.warns(RlikeWarning, match=r"Complete separation.* from 'Petal.Length'\."):
        glm("Species == 'setosa' ~ Sepal.Width + Petal.Length", binomial, data("iris"))
    with pytest.warns(RlikeWarning, match=r"Partial separation.* 2 of the rows from 'I\(carb > 5\)'\."):
        fit = glm("am ~ wt + I(carb > 5)", binomial, mtcars)
    lower, upper = confint(fit).iloc[2]
    held = glm("am ~ wt", binomial, mtcars, offset=lower * (mtcars.carb > 5))
    assert upper == np.inf
    assert held.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("gear ~ wt", {"family": binomial}, "'gear' is 4 in row 'Mazda RX4'"),
        ("cbind(am, -vs) ~ wt", {"family": binomial}, "counts of 0 or more"),
        ("cbind(am, vs, am) ~ wt", {"family": binomial}, "3 columns"),
        ("am ~ wt", {"family": binomial, "weights": "am"}, "only one class"),
        ("I(0 * am) ~ wt", {"family": poisson}, "0 in every row"),
        ("I(-am) ~ wt", {"family": poisson}, "counts of 0 or more"),
        ("am ~ wt", {"family": Gamma}, "positive values"),
        ("factor(am) ~ wt", {}, "family=binomial"),
        ("am ~ wt", {"family": "binomal"}, "Did you mean 'binomial'"),
        ("am ~ wt", {"family": binomial, "start": [1]}, "'start' must be 2"),
        ("am ~ wt", {"maxit": 0}, "'maxit'"),
        ("am ~ wt", {"epsilon": 0}, "'epsilon'"),
        ("am ~ wt + I(2 * wt)", {"family": binomial, "singular_ok": False}, "singular"),
        ("carb ~ 0 + I(wt - 3)", {"family": poisson("identity")}, "possible means"),
    ],
)
def test_bad_input_names_its_cause(formula, options, message):
    with pytest.raises(InputError, match=message):
        glm(formula, data=mtcars, **options)


@pytest.mark.parametrize(
    ("formula", "kind", "message"),
    [
        ("I(wt / 6) ~ hp", binomial, "non-integer"),
        ("mpg ~ wt", poisson, "non-integer"),
    ],
)
def test_a_doubtful_response_warns(formula, kind, message):
    with pytest.warns(RlikeWarning, match=message):
        glm(formula, kind, mtcars)


def test_arguments_in_the_order_of_lm_are_explained():
    with pytest.raises(ArgumentError, match="data="):
        glm("am ~ wt", mtcars)
    with pytest.raises(InputError, match="cannot be compared"):
        anova(glm("am ~ wt", binomial, mtcars), glm("am ~ wt + hp", poisson, mtcars))


def test_families_are_shared_with_lm_and_glmnet():
    assert family(lm("mpg ~ wt", mtcars)) == gaussian()
    assert quasibinomial().linkinv(mtcars.wt).equals(binomial().linkinv(mtcars.wt))
    by_object, by_name = (
        glmnet("am ~ wt + hp", data=mtcars, family=kind, lambda_=0.1) for kind in (binomial, "binomial")
    )
    assert by_object.coef().equals(by_name.coef())


@pytest.mark.parametrize("fitter", [lm, glm, lambda formula, data: glm(formula, poisson, data)])
def test_add1_scores_a_candidate_beside_one_that_recodes_the_model(fitter):
    fit = fitter("carb ~ wt:factor(cyl)", data=mtcars)
    expected = [deviance(update(fit, f". ~ . + {label}")) for label in ("1", "wt", "hp")]
    assert add1(fit, "~ . + wt + hp").iloc[:, -2].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("formula", ["mpg ~ poly(wt, 2) * am", "mpg ~ poly(wt, 2):am", "mpg ~ 0 + scale(wt)"])
def test_leave_one_out_is_that_of_refitting(formula):
    errors = [
        predict(lm(formula, mtcars.drop(row)), mtcars.loc[[row]]).iloc[0] - mtcars.mpg[row]
        for row in mtcars.index
    ]
    assert cv_glm(mtcars, glm(formula, data=mtcars)).delta[0] == pytest.approx(np.mean(np.square(errors)))


def test_leave_one_out_of_a_polynomial_needs_no_refit(monkeypatch):
    fit = glm("mpg ~ poly(wt, 3)", data=mtcars)
    expected = cv_glm(mtcars, fit, lambda y, yhat: np.mean((y - yhat) ** 2)).delta
    monkeypatch.delattr(ModelData, "triangle_of")
    assert cv_glm(mtcars, fit).delta == pytest.approx(expected)


def test_cv_glm_refuses_other_data_and_costs_that_are_not_numbers():
    fit = glm("mpg ~ wt", data=mtcars)
    with pytest.raises(InputError, match="data of the fit"):
        cv_glm(mtcars.head(20), fit)
    with pytest.raises(InputError, match="one number"):
        cv_glm(mtcars, fit, lambda y, yhat: y - yhat, K=4)
    with pytest.raises(ArgumentError, match="cross_validate"):
        cv_glm(mtcars, lm("mpg ~ wt", mtcars))


def test_resampling_scores_the_held_out_deviance():
    rows, folds = logistic_rows(4), np.arange(200) % 4
    fit, total = glm("y ~ a + b", binomial, rows), 0
    for fold in range(4):
        chances = predict(update(fit, data=rows[folds != fold]), rows[folds == fold], type="response")
        total -= 2 * stats.bernoulli.logpmf(rows.y[folds == fold], chances).sum()
    assert cross_validate(fit, foldid=folds).cvm == pytest.approx(total / 200)
    held_out = -2 * stats.bernoulli.logpmf(rows.y, fit.fitted()).mean()
    assert f"{held_out:.4f}" in str(compare({"logistic": fit}, rows))
    set_seed(1)
    assert bootstrap(fit, R=200).se.to_numpy() == pytest.approx(np.sqrt(np.diag(fit.vcov())), rel=0.3)


def test_dask_gives_the_fit_of_memory():
    rows = logistic_rows(5).assign(y=lambda d: np.where(d.y, "Yes", "No")).sort_values("y", ignore_index=True)
    rows.loc[3, "a"] = np.nan

    def results(d):
        fit = glm("y ~ a + offset(b / 2)", quasibinomial, d, weights="w")
        tables = summary(fit), anova(fit), drop1(fit, test="Rao"), add1(fit, "~ . + b"), confint(fit, "a")
        return fit, list(map(str, tables))

    (whole, expected), (spread, printed) = results(rows), results(dd.from_pandas(rows, npartitions=3))
    assert printed == expected
    pd.testing.assert_series_equal(residuals(spread).compute(), residuals(whole))


def test_a_row_whose_working_weight_underflows_still_counts():
    rows = pd.DataFrame({"x": [-2, -1, -0.5, 0, 0.5, 1, 2, 3, 900], "y": [0, 0, 1, 0, 1, 0, 1, 1, 1]})
    fit = glm("y ~ x", quasibinomial, rows, weights=[1] * 8 + [1e-310])
    assert fit.weights.iloc[-1] == 0
    assert (fit.nobs(), fit.df_residual, fit.df_null) == (9, 7, 8)
