import numpy as np
import pytest

from rlike import boot, boot_ci, bootstrap, coef, confint, data, glmnet, lm, set_seed, slice_rows, vcov
from rlike.errors import InputError, RlikeWarning
from rlike.resampling.bootstrap import bootstrap_of
from rlike.resampling.tuning import Tuning
from tests.fitters.registry import training_rows


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp", "mpg ~ wt + offset(qsec) - 1"])
def test_replicates_and_intervals_are_those_of_boot(formula):
    cars = data("mtcars")
    set_seed(1)
    expected = boot(cars, lambda d, i: coef(lm(formula, slice_rows(d, i), weights="gear")), R=60)
    set_seed(1)
    found = bootstrap(lm(formula, cars, weights="gear"), R=60, level=0.8)
    np.testing.assert_allclose(found.t, expected.t, rtol=1e-9)
    np.testing.assert_allclose(np.diag(vcov(found)), expected.t.var(axis=0, ddof=1))
    limits = boot_ci(expected, 0.8, "perc", "wt").percent.iloc[3:]
    np.testing.assert_allclose(confint(found, "wt", 0.8).iloc[0], limits)
    assert list(found.coefficients.columns) == ["Estimate", "Bias", "Std. Error", "10 %", "90 %"]
    assert "60 resamples" in str(found)


def test_a_resample_without_the_baseline_level_gives_no_contrast_with_it():
    frame = training_rows(30).assign(kind=["a"] + ["b", "c"] * 14 + ["c"])
    frame.loc[frame.kind == "a", "y"] = 1000.0
    set_seed(2)
    with pytest.warns(RlikeWarning, match="kindb"):
        found = bootstrap(lm("y ~ x1 + kind", frame), R=40)
    assert found.t.x1.notna().all()
    assert 0 < found.t.kindb.isna().sum() < 40
    assert found.t.kindb.max() < -900
    assert found.t["(Intercept)"].min() > 900


def test_rows_of_weight_zero_are_not_resampled():
    frame = training_rows(30).assign(w=np.arange(30) % 3)
    set_seed(3)
    with_zeros = bootstrap(lm("y ~ x1", frame, weights="w"), R=20)
    set_seed(3)
    np.testing.assert_allclose(with_zeros.t, bootstrap(lm("y ~ x1", frame[frame.w > 0], weights="w"), R=20).t)


def test_the_plot_has_a_box_for_each_slope():
    found = bootstrap(lm("y ~ x1 + x2", training_rows()), R=20)
    assert [label.get_text() for label in found.plot().axes[0].get_yticklabels()] == ["x1", "x2"]
    with pytest.raises(InputError, match="x3"):
        found.plot("x3")


def test_the_lasso_is_refitted_at_one_penalty():
    def lasso(rows):
        return glmnet("y ~ x1 + x2 + size", data=rows, lambda_=[0.5, 0.2], thresh=1e-16)

    frame = training_rows()
    set_seed(4)
    expected = boot(frame, lambda d, i: coef(lasso(slice_rows(d, i)), s=0.2), R=15).t
    set_seed(4)
    found = bootstrap(lasso(frame), R=15, s=0.2)
    np.testing.assert_allclose(found.t, expected, atol=1e-7)
    np.testing.assert_allclose(found.coefficients["Share zero"], (expected == 0).mean(axis=0))
    with pytest.raises(InputError, match="s=value"):
        bootstrap(lasso(frame))


def test_the_table_counts_the_resamples_that_each_coefficient_rests_on():
    frame = training_rows(30).assign(rare=[1.0] + [0.0] * 29)
    set_seed(1)
    with_the_row = boot(frame, lambda d, i: float(1 in i), R=50).t.sum()
    set_seed(1)
    with pytest.warns(RlikeWarning, match="left out"):
        found = bootstrap(lm("y ~ x1 + rare", frame), R=50)
    assert found.coefficients["Resamples"].tolist() == [50, 50, float(np.sum(with_the_row))]
    assert "Resamples" in str(found)


def test_resamples_that_all_fail_give_the_cause():
    def refit(sample, values):
        if sample.data is not rows:
            raise InputError("The cause.")
        return np.zeros((2, 1))

    rows = lm("mpg ~ wt", data("mtcars")).model_data
    with pytest.raises(InputError, match=r"Fewer than two.*The cause"):
        bootstrap_of(Tuning(rows, refit), 20, 0.95)
