import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from rlike import (
    anova,
    coef,
    confint,
    contrast_test,
    data,
    drop1,
    glm,
    lm,
    model_matrix,
    predict,
    residuals,
    summary,
    update,
)
from rlike.errors import ArgumentError, InputError, RlikeWarning


def random_rows(seed, count):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=["y", "a", "b"])
    return frame.assign(f=pd.Categorical(np.arange(count) % 3), w=rng.integers(1, 4, count))


rows = st.builds(random_rows, st.integers(0, 2**32 - 1), st.sampled_from([15, 200, 20_000]))


@given(rows)
def test_the_fit_is_weighted_least_squares(frame):
    fit = lm("y ~ a * f + b", frame, weights="w")
    x, root = model_matrix(fit).to_numpy(), np.sqrt(frame["w"].to_numpy())
    expected = np.linalg.lstsq(x * root[:, None], frame["y"] * root)[0]
    np.testing.assert_allclose(coef(fit), expected, atol=1e-10)
    np.testing.assert_allclose(residuals(fit), frame["y"] - x @ expected, atol=1e-10)


@given(rows, st.integers(-100, 100), st.integers(-100, 100))
def test_t_values_do_not_depend_on_units(frame, x_exponent, y_exponent):
    rescaled = frame.assign(a=frame["a"] * 10.0**x_exponent, y=frame["y"] * 10.0**y_exponent)
    tables = [summary(lm("y ~ a + b + f", one)).coefficients for one in (frame, rescaled)]
    np.testing.assert_allclose(tables[1]["t value"], tables[0]["t value"], atol=1e-9)


@given(rows)
def test_the_last_term_has_one_test_in_every_table(frame):
    fit = lm("y ~ a + b + f", frame)
    by_refit = anova(update(fit, ". ~ . - f"), fit).loc["2", "F"]
    assert anova(fit).loc["f", "F value"] == pytest.approx(by_refit)
    assert drop1(fit, test="F").loc["f", "F value"] == pytest.approx(by_refit)
    assert fit.linearHypothesis(["f1", "f2"]).loc["2", "F"] == pytest.approx(by_refit)


def test_a_tall_fit_holds_no_copy_of_x():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(200_000, 30))).add_prefix("x")
    frame.iloc[5, 3] = np.nan
    tracemalloc.start()
    str(summary(lm("x0 ~ .", frame)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * frame["x0"].nbytes


def test_the_callers_arrays_are_part_of_the_snapshot():
    x, y = np.random.default_rng(2).normal(size=(2, 30))
    expected = y - np.polyval(np.polyfit(x, y, 1), x)
    fit = lm("y ~ x")
    x[:], y[:] = 0, 0
    np.testing.assert_allclose(residuals(fit), expected)
    np.testing.assert_allclose(residuals(update(fit)), expected)


def test_a_large_matrix_is_not_copied_and_a_change_to_it_is_noticed():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(250_000, 9)), rng.normal(size=250_000)
    fit = lm("y ~ x")
    expected = y - coef(fit).iloc[0] - x @ coef(fit).iloc[1:].to_numpy()
    x[7, 2] += 1
    np.testing.assert_allclose(residuals(fit), expected, atol=1e-12)
    with pytest.raises(InputError, match="'x' has changed"):
        predict(fit, interval="confidence")


def test_changing_a_result_leaves_the_fit_alone():
    fit = lm("dist ~ speed", data("cars"))
    before = str(summary(fit))
    for result in (coef(fit), residuals(fit), fit.model, model_matrix(fit), summary(fit).coefficients):
        result.iloc[0] = 0
        result.index.name = "changed"
    assert str(summary(fit)) == before
    assert coef(fit).index.name is None


def test_update_reads_the_names_that_it_mentions_afresh():
    cars, degree = data("cars"), 1
    fit = lm("dist ~ poly(speed, degree)", cars)
    degree = 3
    assert update(fit, subset="speed > 4").rank == 2
    assert update(fit, "~ poly(speed, degree)").rank == degree + 1


def test_an_unpickled_fit_finds_other_columns_in_the_callers_data():
    cars = data("mtcars")
    fit = pickle.loads(pickle.dumps(lm("mpg ~ wt", cars)))
    pd.testing.assert_series_equal(coef(update(fit, ". ~ . + hp")), coef(lm("mpg ~ wt + hp", cars)))


def test_a_contrast_must_be_estimable():
    cars = data("cars").assign(double=lambda frame: 2 * frame["speed"])
    fit = lm("dist ~ speed + double", cars)
    expected = summary(lm("dist ~ speed", cars)).coefficients.loc["speed", "t value"]
    assert contrast_test(fit, "speed + 2 * double").statistic == pytest.approx(expected)
    with pytest.raises(InputError, match="not estimable"):
        contrast_test(fit, "speed")


def test_arbitrary_predictions_can_be_left_out():
    fit = lm(
        "dist ~ speed + I(0 * speed + 1) + double",
        data("cars").assign(double=lambda frame: 2 * frame["speed"]),
    )
    new = {"speed": [5, 6], "double": [10, 1]}
    assert np.isnan(predict(fit, new, rankdeficient="NA")).tolist() == [False, True]
    with pytest.warns(RlikeWarning, match="row '2'"):
        predict(fit, new)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda fit: confint(fit, 1), InputError, "from 0 or from 1"),
        (lambda fit: confint(fit, "sped"), InputError, "Did you mean 'speed'"),
        (lambda fit: confint(fit, level=95), InputError, "'level'"),
        (lambda fit: predict(fit, new=data("cars")), ArgumentError, "Did you mean 'newdata'"),
        (lambda fit: predict(fit, interval="both"), InputError, "'interval'"),
        (lambda fit: update(fit, weight="speed"), ArgumentError, "Did you mean 'weights'"),
        (lambda fit: anova(fit, "F"), ArgumentError, "argument 2"),
        (lambda fit: fit.resids, AttributeError, "Did you mean"),
        (lambda fit: coef(fit.model), ArgumentError, r"coef\(\) does not apply"),
    ],
)
def test_misuse_names_its_cause(use, error, message):
    with pytest.raises(error, match=message):
        use(lm("dist ~ speed", data("cars")))


def test_terms_with_standard_errors_are_a_report_even_without_terms():
    result = lm("dist ~ 1", data("cars")).predict(type="terms", se_fit=True)
    assert result.fit.shape == result.se_fit.shape == (50, 0)


@pytest.mark.parametrize("fitter", [lm, glm])
def test_update_remembers_singular_ok(fitter):
    fit = fitter("dist ~ speed", data=data("cars"), singular_ok=False)
    with pytest.raises(InputError, match="singular"):
        update(fit, ". ~ . + I(2 * speed)")
    assert update(fit, ". ~ . + I(2 * speed)", singular_ok=True).rank == 2
