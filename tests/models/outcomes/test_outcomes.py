"""polr, multinom, lda, qda, zeroinfl and hurdle against brute force, and on rows of every kind."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, special, stats

import rlike as rl
from rlike.errors import InputError, RlikeWarning
from rlike.models.zeros.likelihood import TwoPartLikelihood
from tests.fitters.outcomes import FITTERS
from tests.fitters.registry import new_rows, training_rows

quick = settings(max_examples=3, derandomize=True, deadline=None)
classifiers = pytest.mark.parametrize("fitter", FITTERS[:4], ids=lambda fitter: fitter.function.__name__)
IRIS = rl.data("iris")
FOLDS = np.arange(150) % 5


def sample(seed, n=300):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    rank = np.digitize(a - b / 2 + rng.logistic(size=n), [-1, 0, 1.5])
    k = rng.negative_binomial(2, 2 / (2 + np.exp(1.2 + a / 3))) * (rng.random(n) > special.expit(b - 0.7))
    columns = {"rank": pd.Categorical(rank, ordered=True), "k": k, "a": a, "b": b, "w": rng.integers(0, 4, n)}
    return pd.DataFrame(columns | {"g": rng.choice(list("pqr"), n)})


MODELS = {
    **{
        method: (rl.polr, "rank ~ a + b", {"method": method})
        for method in ("logistic", "probit", "loglog", "cloglog", "cauchit")
    },
    "multinom": (rl.multinom, "rank ~ a + b", {}),
    "zip": (rl.zeroinfl, "k ~ a | b", {"link": "probit"}),
    "zinb": (rl.zeroinfl, "k ~ a | b", {"dist": "negbin"}),
    "hurdle": (rl.hurdle, "k ~ a | b", {"dist": "negbin", "link": "cloglog"}),
    "censored": (rl.hurdle, "k ~ a | b", {"zero_dist": "geometric"}),
}
every_model = pytest.mark.parametrize("name", MODELS)


def fitted(name, rows, formula=None, **more):
    function, own, options = MODELS[name]
    return function(formula or own, data=rows, **options, **more)


@every_model
def test_the_derivatives_are_exact(name):
    fit = fitted(name, sample(1).query("w > 0"), weights="w")
    model, rows = fit._model, fit.model_data
    evaluate = model.likelihood(rows) if hasattr(model, "levels") else TwoPartLikelihood(model, rows)
    values = fit._solved.maximum.values + 0.05
    with np.errstate(all="ignore"):
        here = evaluate(values)
        pairs = [(evaluate(values + step), evaluate(values - step)) for step in 1e-5 * np.eye(len(values))]
    np.testing.assert_allclose(
        [(up.value - down.value) / 2e-5 for up, down in pairs], here.gradient, atol=1e-5
    )
    np.testing.assert_allclose([(down[1] - up[1]) / 2e-5 for up, down in pairs], here.information, atol=1e-5)
    np.testing.assert_allclose(evaluate.scores(values).sum(axis=0), here.gradient, atol=1e-9)


@every_model
@quick
@given(st.integers(0, 50), st.integers(-12, 12), st.sampled_from([0, 1e6]))
def test_units_and_origins_do_not_matter(name, seed, power, origin):
    rows = sample(seed)
    plain, moved = fitted(name, rows), fitted(name, rows.assign(a=(rows.a + origin) * 10.0**power))
    slopes = [rl.coeftest(fit).filter(regex="a$", axis=0).iloc[:, 2] for fit in (plain, moved)]
    np.testing.assert_allclose(*slopes, rtol=1e-6)
    np.testing.assert_allclose(rl.fitted(plain), rl.fitted(moved), rtol=1e-6, atol=1e-9)


@every_model
def test_weights_are_repeated_rows(name):
    rows = sample(2)
    rows["id"] = np.arange(len(rows))
    weighted, repeated = fitted(name, rows, weights="w"), fitted(name, rows.loc[rows.index.repeat(rows.w)])
    assert rl.logLik(weighted) == pytest.approx(rl.logLik(repeated), rel=1e-12)
    np.testing.assert_allclose(rl.vcov(weighted), rl.vcov(repeated), rtol=1e-6, atol=1e-10)
    np.testing.assert_allclose(*(rl.vcovCL(fit, "~id") for fit in (weighted, repeated)), rtol=1e-5, atol=1e-9)


@pytest.mark.filterwarnings("ignore:The design is rank-deficient")
@pytest.mark.parametrize("name", ["logistic", "multinom", "zinb", "hurdle"])
def test_an_aliased_column_changes_nothing_and_spoils_only_rows_that_need_it(name):
    rows = sample(3).eval("c = 2 * a + 1")
    plain, aliased = fitted(name, rows), fitted(name, rows, MODELS[name][1].replace("~ a", "~ a + c"))
    assert rl.AIC(aliased) == pytest.approx(rl.AIC(plain))
    np.testing.assert_allclose(rl.vcovCL(aliased, "~g"), rl.vcovCL(plain, "~g"), atol=1e-9)
    assert rl.predict(aliased, rows[:2].assign(c=[rows.c[0], 9])).isna().tolist() == [False, True]
    assert str(rl.summary(aliased))
    np.testing.assert_allclose(
        *(
            rl.emmeans(fit, "~ rank" if name == "multinom" else "~ 1").summary().SE
            for fit in (plain, aliased)
        ),
        atol=1e-8,
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_level_that_decides_the_response_is_named(name):
    rows = sample(4)
    rows["rare"] = (rows["rank"] == 3) & (rows.k == 0) & (rows.g == "p")
    formula = MODELS[name][1] + " + rare"
    with pytest.warns(RlikeWarning, match="separated.*rareTRUE"):
        fit = fitted(name, rows, formula)
    assert fit.converged
    assert all(one.endswith("rareTRUE") for one in fit.infinite)
    assert "infinite" in str(rl.summary(fit))
    # Cauchy's tail is still 1e-5 when its information has vanished.
    slack = 1e-3 if name == "cauchit" else 1e-6
    assert rl.logLik(fit) == pytest.approx(rl.logLik(fitted(name, rows[~rows.rare])), abs=slack)


def test_the_profile_of_an_infinite_slope_has_one_finite_limit():
    rows = sample(4).eval("rare = (rank == 3) & (g == 'p')")
    with pytest.warns(RlikeWarning):
        fit = rl.polr("rank ~ a + rare", rows)
    low, high = rl.confint(fit).loc["rareTRUE"]
    rows["shift"] = low * rows.rare
    assert high == np.inf
    assert rl.polr("rank ~ a + offset(shift)", rows).deviance - fit.deviance == pytest.approx(3.841459)


def test_a_far_outlier_under_the_probit_does_not_underflow():
    rows = sample(5).assign(shift=0.0)
    rows.loc[(rows["rank"] == 0).idxmax(), "shift"] = 50
    fit = rl.polr("rank ~ a + offset(shift)", rows, method="probit")
    gaps = np.append(np.append(-np.inf, fit.zeta), np.inf) - fit.lp.to_numpy()[:, None]
    codes, at = rows["rank"].cat.codes, np.arange(len(rows))
    high, low = stats.norm.logcdf(gaps[at, codes + 1]), stats.norm.logcdf(gaps[at, codes])
    assert high.min() < -750
    assert rl.logLik(fit) == pytest.approx((high + np.log1p(-np.exp(low - high))).sum())


@pytest.mark.parametrize("function", [rl.zeroinfl, rl.hurdle])
def test_counts_that_are_not_overdispersed_give_the_poisson_fit(function):
    rows = sample(6)
    rows["k"] = np.random.default_rng(0).binomial(8, 0.5, len(rows)) * (rows.k > 0)
    with pytest.warns(RlikeWarning, match="theta is infinite"):
        fit = function("k ~ a | b", rows, dist="negbin")
    np.testing.assert_allclose(rl.coef(fit), rl.coef(function("k ~ a | b", rows)), atol=1e-6)


def test_too_few_zeros_are_reported():
    rows = pd.DataFrame({"k": [0, 1, 1, 1, 2, 1, 2, 1] * 10})
    with pytest.warns(RlikeWarning, match="accounts for all of the zeros"):
        fit = rl.zeroinfl("k ~ 1", rows)
    assert rl.coef(fit).iloc[0] == pytest.approx(np.log(rows.k.mean()))


@pytest.mark.parametrize("name", ["zinb", "hurdle", "censored"])
def test_the_probabilities_of_counts_have_the_fits_mean_and_variance(name):
    rows, counts = sample(7), np.arange(300)
    fit = fitted(name, rows)
    masses = rl.predict(fit, type="prob", at=counts).to_numpy()
    mean = masses @ counts
    np.testing.assert_allclose(rl.fitted(fit), mean)
    np.testing.assert_allclose(rl.residuals(fit), (rows.k - mean) / np.sqrt(masses @ counts**2 - mean**2))


def test_anova_of_two_parts_tests_each_part_and_step_keeps_the_zero_part():
    rows = sample(8)
    fit = rl.hurdle("k ~ a + g | b * g", rows)
    binary = rl.glm("k > 0 ~ b * g", rl.binomial, rows, epsilon=1e-14)
    for kind in (2, 3):
        found = rl.Anova(fit, type=kind).Chisq.filter(like="zero_")
        np.testing.assert_allclose(found, rl.Anova(binary, type=kind, test_statistic="Wald").Chisq, rtol=1e-5)
    assert str(rl.step(fit, trace=0).formula()) == "k ~ a | b * g"


def test_anova_of_one_fit_adds_its_terms_in_turn():
    fits = [rl.multinom(f"rank ~ {terms}", sample(9)) for terms in ("1", "g", "g + a")]
    assert str(rl.anova(fits[-1])) == str(rl.anova(*fits))


def probabilities(fit, rows=None):
    return rl.predict(fit, rows, type="probs") if hasattr(fit, "edf") else rl.predict(fit, rows).posterior


def classes(fit, rows=None):
    return rl.predict(fit, rows) if hasattr(fit, "edf") else rl.predict(fit, rows).class_


@classifiers
def test_classes_and_tables_follow_the_rows(fitter):
    rows = training_rows().reset_index(drop=True).sample(70, random_state=1)
    rows.iloc[4, rows.columns.get_loc("x2")] = np.nan
    fit = replace(fitter, options={"na_action": "na.exclude"}).fit(rows)
    table, found = rl.fitted(fit), classes(fit)
    pd.testing.assert_frame_equal(table, probabilities(fit, rows))
    pd.testing.assert_series_equal(found, classes(fit, rows))
    assert found.isna().tolist() == rows.x2.isna().tolist()
    assert found.dropna().tolist() == table.dropna().idxmax(axis=1).tolist()
    assert rl.augment(fit, data=rows)[".fitted"].dropna().to_dict() == found.dropna().to_dict()
    assert rl.augment(fit, newdata=new_rows())[".fitted"].tolist() == classes(fit, new_rows()).tolist()
    pd.testing.assert_frame_equal(rl.cross_validate(fit, nfolds=2).predict(rows), table)
    frame = pl.from_pandas(rows.dropna())
    assert classes(fitter.fit(frame), frame).to_list() == found.dropna().tolist()
    assert isinstance(rl.fitted(fitter.fit(frame)), pl.DataFrame)


@pytest.mark.parametrize("function", [rl.multinom, rl.lda, rl.qda])
def test_cross_validation_and_compare_score_classes(function):
    formula, wrong, deviances = "Species ~ Sepal.Width", [], []
    for fold in range(5):
        fit, test = function(formula, IRIS[fold != FOLDS]), IRIS[fold == FOLDS]
        own = probabilities(fit, test).to_numpy()[np.arange(30), test.Species.cat.codes]
        wrong.append((classes(fit, test) != test.Species).mean())
        deviances.append(-2 * np.log(own).mean())
    assert rl.compare({"a": fit}, test, type_measure="class").a["Test Error"] == pytest.approx(wrong[-1])
    assert rl.compare({"a": fit}, test).a["Test Error"] == pytest.approx(deviances[-1])
    fit = function(formula, IRIS)
    assert rl.cross_validate(fit, foldid=FOLDS).cvm == pytest.approx(np.mean(deviances))
    by_class = rl.cross_validate(fit, foldid=FOLDS, type_measure="class")
    assert by_class.cvm == pytest.approx(np.mean(wrong))
    assert rl.update(by_class, type_measure="deviance").name == "Multinomial Deviance"


@pytest.mark.parametrize("measure", ["deviance", "class"])
@pytest.mark.parametrize("response", ["Species", "I(Petal.Length > 4)"])
def test_glmnet_is_scored_as_cv_glmnet_scores_it(response, measure):
    formula, lambdas = f"{response} ~ Sepal.Width + Sepal.Length", [0.2, 0.05, 0.01]
    options = {"family": "multinomial" if response == "Species" else "binomial", "lambda_": lambdas}
    expected = rl.cv_glmnet(formula, IRIS, foldid=FOLDS + 1, type_measure=measure, **options)
    found = rl.cross_validate(rl.glmnet(formula, IRIS, **options), foldid=FOLDS, type_measure=measure)
    np.testing.assert_allclose(found.cvm, expected.cvm, rtol=1e-3)
    table = rl.compare({"own": (found, 0.05), "cv": (expected, 0.05)}, IRIS, type_measure="class")
    predicted = rl.predict(expected, IRIS, s=0.05, type="class")
    truth = IRIS.Species if response == "Species" else np.where(IRIS["Petal.Length"] > 4, "TRUE", "FALSE")
    np.testing.assert_allclose(table.loc["Test Error"], np.mean(np.asarray(predicted) != np.asarray(truth)))


def test_a_glm_stands_beside_the_discriminants():
    market = rl.data("Smarket")
    train, test = market[market.Year < 2005], market[market.Year == 2005]
    formula = "Direction ~ Lag1 + Lag2"
    fits = {
        "glm": rl.glm(formula, rl.binomial, train),
        "lda": rl.lda(formula, train),
        "qda": rl.qda(formula, train),
    }
    # An Introduction to Statistical Learning, section 4.7, has 141, 141 and 151 of the 252 days right.
    errors = rl.compare(fits, test, type_measure="class").loc["Test Error"]
    np.testing.assert_allclose(errors, 1 - np.array([141, 141, 151]) / 252)
    deviances = rl.compare({"glm": fits["glm"], "two": rl.multinom(formula, train)}, test).loc["Test Error"]
    assert deviances["glm"] == pytest.approx(deviances["two"])
    with pytest.raises(InputError, match="model of classes"):
        rl.cross_validate(rl.lm("Lag1 ~ Lag2", train), type_measure="class")


@pytest.mark.parametrize("function", [rl.lda, rl.qda])
@pytest.mark.parametrize("method", ["moment", "mle"])
def test_leaving_one_out_is_refitting(function, method):
    rows, options = IRIS[::5], {"prior": [0.2, 0.3, 0.5], "method": method}
    formula = "Species ~ Sepal.Length + Sepal.Width"
    expected = [
        probabilities(function(formula, rows.drop(at), **options), rows.loc[[at]]) for at in rows.index
    ]
    np.testing.assert_allclose(function(formula, rows, CV=True, **options).posterior, pd.concat(expected))


def test_a_labelled_prior_goes_by_its_labels():
    prior = pd.Series({"virginica": 0.5, "setosa": 0.2, "versicolor": 0.3})
    assert rl.lda(IRIS.iloc[:, :4], IRIS.Species, prior).prior.tolist() == [0.2, 0.3, 0.5]


def test_a_class_that_a_fold_lacks_or_that_has_no_weight():
    rows = IRIS[:101].assign(w=np.arange(101) < 100)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert rl.cross_validate(
            rl.lda("Species ~ .  - w", rows), foldid=FOLDS[:101], type_measure="class"
        ).cvm == pytest.approx(1 / 101)
    with pytest.warns(RlikeWarning, match="virginica"):
        fit = rl.multinom("Species ~ Sepal.Width", rows, weights="as.numeric(w)")
    np.testing.assert_allclose(rl.coef(fit), rl.coef(rl.multinom("Species ~ Sepal.Width", rows[:100])))
    assert np.isfinite(rl.cross_validate(fit, foldid=FOLDS[:101]).cvm)
    assert len(rl.residuals(fit)) == 101


@pytest.mark.filterwarnings("ignore:The classes are separated")
def test_separation_is_found_exactly_where_a_linear_program_finds_it():
    verdicts = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = np.column_stack([np.ones(18), rng.normal(size=(18, 2))])
        y, unit = np.digitize(2 * x[:, 1] + rng.logistic(size=18), [-1, 1]), np.eye(3)
        if len(set(y)) == 3:
            margins = np.array(
                [
                    np.kron((unit[own] - other)[1:], row)
                    for own, row in zip(y, x, strict=True)
                    for other in unit
                ]
            )
            best = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
            verdicts.append(-best.fun > 1e-7)
            assert (
                bool(rl.multinom("y ~ a + b", {"y": y, "a": 1e4 * x[:, 1], "b": x[:, 2]}).infinite)
                == verdicts[-1]
            )
    assert set(verdicts) == {True, False}
