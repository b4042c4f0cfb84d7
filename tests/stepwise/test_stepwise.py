import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import anova, coef, cross_validate, data, extractAIC, glm, lm, predict, step, update
from rlike.design.model_data import ModelData
from rlike.errors import ArgumentError, InputError, RlikeWarning
from rlike.numerics.blocks import Rows
from rlike.numerics.nested import scores_with
from rlike.numerics.triangle import triangle_of
from tests.fitters.registry import training_rows


@settings(max_examples=40)
@given(st.integers(0, 9999), st.integers(5, 30), st.booleans())
def test_additions_score_as_refits_do(seed, n, intercept):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, 9)), rng.normal(size=n)
    x[:, 3], x[:, 6], x[:, 8] = x[:, 0] - x[:, 1], 2 * x[:, 5], 0
    base, groups = np.arange(2), [np.array(group) for group in ([2], [3], [4, 7], [5, 6], [8])]
    found = scores_with(triangle_of(Rows.of(np.column_stack([x, y]))), base, groups, intercept)
    for score, group in zip(found, [base[:0], *groups], strict=True):
        columns = np.column_stack([np.ones((n, int(intercept))), x[:, base], x[:, group]])
        slopes, _, rank, _ = np.linalg.lstsq(columns, y, rcond=1e-10)
        assert score.rank == rank
        assert score.deviance == pytest.approx(((y - columns @ slopes) ** 2).sum(), abs=1e-9)


@settings(max_examples=10)
@given(st.integers(0, 9999), st.sampled_from(["y ~ 1", "y ~ x1 * group + size", "y ~ group + passed - 1"]))
def test_the_path_holds_the_criteria_of_real_fits(seed, start):
    fit = lm(start, training_rows(60, seed))
    upper = "~ (x1 + x2 + size + group + passed)^2"
    chosen = step(fit, upper, trace=0, keep=lambda model, aic: extractAIC(model)[1])
    np.testing.assert_allclose(chosen.anova.AIC, chosen.keep, rtol=1e-9)
    assert (np.diff(chosen.keep) < 1e-6).all()
    pd.testing.assert_series_equal(coef(chosen), coef(update(chosen)))


@pytest.mark.parametrize(("start", "passes"), [("mpg ~ .", 1), ("mpg ~ 1", 2)])
def test_the_rows_are_read_once_for_new_terms_and_once_for_the_result(monkeypatch, start, passes):
    cars, calls, original = data("mtcars"), [], ModelData.triangle
    fit, full = lm(start, cars), lm("mpg ~ .", cars)
    monkeypatch.setattr(ModelData, "triangle", lambda self: calls.append(1) or original(self))
    assert len(step(fit, full, trace=0).anova) > 3
    assert len(calls) == passes


def test_a_drop_that_only_looks_better_before_recoding_is_passed_over(capsys):
    frame = pd.DataFrame({"f": list("abab") * 25, "g": list("ccdd") * 25})
    frame["y"] = np.tile([0.1, -0.1, 5.1, 4.9], 25) + np.repeat([1, -1] * 12 + [0], 4)
    fit = lm("y ~ f + g - 1", frame)
    chosen = step(fit, k=1)
    assert "Passing over - f" in capsys.readouterr().out
    assert extractAIC(chosen, k=1)[1] <= extractAIC(fit, k=1)[1]


@pytest.mark.parametrize(("start", "scope"), [("y ~ .", None), ("y ~ 1", "~ (n0 + n1 + n2 + n3)^2")])
@pytest.mark.parametrize("count", [4, 30])
def test_cross_validation_repeats_the_search_in_each_fold(start, scope, count):
    noise = pd.DataFrame(
        np.random.default_rng(1).normal(size=(32, 7)), columns=["y", *(f"n{j}" for j in range(6))]
    )
    noise.loc[[3, 8], "y"] = np.nan
    frame, folds, total = noise.dropna(), np.arange(30) % count, 0
    for fold in range(count):
        chosen, held = step(lm(start, frame[folds != fold]), scope, trace=0), frame[folds == fold]
        total += ((held.y - predict(chosen, held)) ** 2).sum()
    found = cross_validate(step(lm(start, noise), scope, trace=0), foldid=folds)
    assert found.cvm == pytest.approx(total / 30)


def test_the_start_is_left_alone_and_the_result_pickles():
    fit = lm("mpg ~ wt + hp", data("mtcars"))
    chosen = pickle.loads(pickle.dumps(step(fit, trace=0)))
    assert chosen.anova.Step.tolist() == [""]
    assert anova(chosen).equals(fit.anova())


def test_the_search_uses_the_data_as_it_was_and_the_callers_variables():
    cars = data("mtcars")
    fit, extra = lm("mpg ~ 1", cars), cars.hp.to_numpy()
    expected = coef(lm("mpg ~ wt + extra", cars, env={"extra": extra}))
    cars["wt"] = 0.0
    pd.testing.assert_series_equal(coef(step(fit, "~ wt + extra", trace=0)), expected)


def test_a_search_that_ends_at_a_perfect_fit_warns():
    with pytest.warns(RlikeWarning, match="perfect"):
        step(lm("mpg ~ 1", data("mtcars")[:6]), "~ cyl + disp + hp + drat + wt + qsec", k=0, trace=0)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"scope": "wt"}, ArgumentError, "formula"),
        ({"scope": {"uper": "~ wt"}}, ArgumentError, "uper"),
        ({"scope": "~ . + weight"}, InputError, "weight"),
        ({"direction": "sideways"}, InputError, "direction"),
        ({"k": -1}, InputError, "'k'"),
        ({"dir": "both"}, ArgumentError, "direction"),
    ],
)
def test_bad_input_is_named(options, error, words):
    with pytest.raises(error, match=words):
        step(lm("mpg ~ wt", data("mtcars")), trace=0, **options)


@pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
def test_an_infinite_aic_is_refused():
    with pytest.raises(InputError, match="AIC is infinite"):
        step(glm("mpg ~ wt + hp", "poisson", data("mtcars")))
