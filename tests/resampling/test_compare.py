import dask.dataframe as dd
import numpy as np
import pytest

from rlike import (
    coef,
    compare,
    cross_validate,
    cv_glmnet,
    data,
    glm,
    glmnet,
    lm,
    lm_ridge,
    pcr,
    predict,
    scale,
)
from rlike.errors import ArgumentError, InputError, RlikeWarning
from tests.fitters.registry import every_fitter, new_rows, training_rows


def test_least_squares_and_best_subset_match_the_published_prostate_table():
    prostate = data("prostate")
    frame = scale(prostate.iloc[:, :8]).assign(lpsa=prostate.lpsa)
    train, test = frame[prostate.train], frame[~prostate.train]
    table = compare({"LS": lm("lpsa ~ .", train), "Best": lm("lpsa ~ lcavol + lweight", train)}, test)
    published = [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267, 0.521, 0.179]
    assert table.LS.round(3).tolist() == published
    assert table.Best.dropna().round(3).tolist() == [2.477, 0.740, 0.316, 0.492, 0.143]
    assert "NA" not in str(table)
    np.testing.assert_allclose(table.plot().axes[0].lines[0].get_ydata(), table.loc["Test Error"])


@every_fitter
def test_every_tunable_fit_joins_with_its_own_predictions(fitter):
    fit, test = fitter.fit(training_rows()), new_rows()
    if not hasattr(fit, "cross_validate") or fit.tuning().loss:
        pytest.skip("not a model of squared error")
    entry = (fit, next(iter(fitter.point.values()))) if fitter.point else fit
    table = compare({"own": entry, "chosen": (found := cross_validate(fit))}, test)
    y = fit.formula_data.design.read_response(test).values
    assert table.chosen["Test Error"] == pytest.approx(((y - predict(found, test)) ** 2).mean())
    assert table.own["Test Error"] == pytest.approx(((y - fitter.predict(fit, test)) ** 2).mean())


def test_components_join_at_the_number_asked_for_unless_it_was_only_the_most_to_validate():
    train = training_rows()
    asked, path = pcr("y ~ x1 + x2 + size", 2, data=train), pcr("y ~ x1 + x2 + size", data=train)
    np.testing.assert_allclose(compare({"a": asked}), compare({"a": (path, 2)}))
    with pytest.raises(InputError, match="path"):
        compare({"a": asked.update(validation="LOO")})


def test_all_fits_are_scored_on_the_same_rows():
    train, test = training_rows(), new_rows()
    fits = {"one": lm("y ~ x1", train), "two": lm("y ~ x1 + x2", train)}
    with pytest.warns(RlikeWarning, match="2 rows"):
        table = compare(fits, test.assign(x2=[np.nan, np.inf, *test.x2[2:]]))
    np.testing.assert_allclose(table, compare(fits, test[2:]), rtol=1e-12)


@pytest.mark.parametrize("response", ["passed", "as.numeric(passed)", "x2 > 0", "cbind(size, visits)"])
@pytest.mark.parametrize("kept", [slice(None), slice(0, 1)])
def test_an_unpenalized_binomial_glmnet_has_the_test_error_of_glm(response, kept):
    train, test = training_rows(), new_rows()[kept]
    net = glmnet(f"{response} ~ x1 + group", train, family="binomial", lambda_=0, thresh=1e-15)
    plain = glm(f"{response.replace('as.numeric', '')} ~ x1 + group", data=train, family="binomial")
    ours, expected = (compare({"a": fit}, test).a["Test Error"] for fit in (net, plain))
    assert ours == pytest.approx(expected, rel=1e-5)


def test_a_test_response_that_glmnet_cannot_score_is_named():
    train, test = training_rows(), new_rows()
    with pytest.raises(InputError, match="negative"):
        compare({"a": glmnet("visits ~ x1", train, family="poisson", lambda_=0.1)}, test.assign(visits=-1))
    with pytest.raises(InputError, match="maybe"):
        compare({"a": glmnet("passed ~ x1", train, family="binomial", lambda_=0.1)}, test, ["maybe"] * 7)


@pytest.mark.parametrize("name", ["lambda.min", "lambda.1se"])
def test_a_relaxed_cross_validation_joins_with_the_gamma_of_its_choice(name):
    cv = cv_glmnet("mpg ~ .", data("mtcars"), foldid=np.arange(32) % 4, relax=True)
    np.testing.assert_allclose(compare({"a": (cv, name)}).a.fillna(0), coef(cv, name))


def test_a_fit_to_partitions_is_scored_on_rows_in_memory():
    train, test = training_rows(), new_rows()
    frames = {"dask": dd.from_pandas(train, 2), "pandas": train}
    fits = {name: glm("passed ~ x1", data=rows, family="binomial") for name, rows in frames.items()}
    table = compare(fits, test, test.passed.cat.reorder_categories(["yes", "no"]))
    np.testing.assert_allclose(table.dask, table.pandas)


def test_a_tuning_value_that_names_no_model_is_refused():
    train = training_rows()
    with pytest.raises(InputError, match="rank"):
        compare({"a": (lm_ridge("y ~ x1 + x2", train, df=[1, 2]), 5)})
    for size in (1.5, np.inf):
        with pytest.raises(InputError, match="whole number"):
            cross_validate(pcr("y ~ x1 + x2", data=train), grid=[1, size])


def test_without_test_rows_there_are_only_coefficients():
    fit = lm("y ~ x1 - 1", training_rows())
    assert compare({"a": fit}).a.to_dict() == pytest.approx(coef(fit).to_dict())


def test_bad_input_is_named():
    train = training_rows()
    fit = lm("y ~ x1", train)
    with pytest.raises(InputError, match="different responses"):
        compare({"a": fit, "b": lm("log(size) ~ x1", train)}, new_rows())
    with pytest.raises(ArgumentError, match="dict"):
        compare([fit])
    with pytest.raises(ArgumentError, match="no tuning parameter"):
        compare({"a": (fit, 3)})
    with pytest.raises(InputError, match="'y'"):
        compare({"a": fit}, new_rows().drop(columns="y"))


def test_a_tiny_coefficient_alone_is_printed_in_scientific_notation():
    cars = data("mtcars").assign(hp=lambda frame: frame.hp * 1e6)
    printed = str(compare({"a": lm("mpg ~ wt + hp", cars)}))
    assert printed.split() == ["a", "(Intercept)", "37.23", "wt", "-3.88", "hp", "-3.18e-08"]
