import pickle

import numpy as np
import pandas as pd
import pytest

import rlike
from rlike import coef, cross_validate, data, lm, predict, set_seed
from rlike.errors import ArgumentError, InputError
from tests.fitters.registry import every_fitter, training_rows

FOLDS = np.arange(80) % 5


def refitted_errors(fit_to, frame, folds, response="y"):
    errors = pd.Series(np.nan, frame.index)
    for fold in np.unique(folds):
        held = frame[folds == fold]
        errors[folds == fold] = (held[response] - predict(fit_to(frame[folds != fold]), held)) ** 2
    return errors


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x1 * group + log(size)",
        "y ~ x1 + x2 - 1",
        "y ~ 1",
        "y ~ x1 + offset(x2) + factor(group)",
        "y ~ ns(x1, df = 4) + bs(x2, df = 4, degree = 1, Boundary.knots = c(-9, 9))",
        "y ~ poly(x1, 2) + scale(x2) - 1",
        "y ~ I(x1 > median(x1)) + I((x2 - mean(x2))^2)",
        "y ~ x1 + ave(y, group)",
    ],
)
def test_errors_are_those_of_refits_that_never_see_the_held_out_rows(formula):
    frame = training_rows()
    errors = refitted_errors(lambda rows: lm(formula, rows), frame, FOLDS)
    found = cross_validate(lm(formula, frame), foldid=FOLDS)
    assert found.cvm == pytest.approx(errors.mean(), rel=1e-10)
    assert found.cvsd == pytest.approx(errors.groupby(FOLDS).mean().sem(), rel=1e-9)


@pytest.mark.parametrize("formula", ["y ~ x1 + group + offset(x2)", "y ~ ns(x1, 3)", "y ~ x1 - 1"])
def test_weighted_leave_one_out(formula):
    frame = training_rows(40).assign(w=np.arange(40) % 4)
    errors = refitted_errors(lambda rows: lm(formula, rows, weights="w"), frame, np.arange(40))
    found = cross_validate(lm(formula, frame, weights="w"), nfolds=100)
    assert found.cvm == pytest.approx(np.average(errors, weights=frame.w), rel=1e-10)


def test_a_level_seen_only_in_the_held_out_rows_is_predicted_as_the_baseline():
    frame = training_rows(20).assign(rare=["b"] + ["a"] * 19)
    others = refitted_errors(lambda rows: lm("y ~ x1", rows), frame[1:], np.arange(19))
    first = (frame.y.iloc[0] - predict(lm("y ~ x1", frame[1:]), frame[:1]).iloc[0]) ** 2
    found = cross_validate(lm("y ~ x1 + rare", frame), nfolds=20)
    assert found.cvm == pytest.approx((others.sum() + first) / 20)


def test_held_out_rows_beyond_the_breaks_of_cut_stay_in_the_end_intervals():
    frame, total = training_rows(), 0
    for fold in range(5):
        train, held = frame[fold != FOLDS], frame[fold == FOLDS]
        inside = held.assign(x1=held.x1.clip(train.x1.min(), train.x1.max()))
        total += ((held.y - predict(lm("y ~ cut(x1, 3)", train), inside)) ** 2).sum()
    assert cross_validate(lm("y ~ cut(x1, 3)", frame), foldid=FOLDS).cvm == pytest.approx(total / 80)


def test_a_term_that_needs_all_the_rows_is_refused():
    with pytest.raises(InputError, match=r"cumsum\(x1\)"):
        cross_validate(lm("y ~ cumsum(x1)", training_rows()))


def test_folds_may_cover_dropped_rows_or_be_matched_by_label():
    air = data("airquality")
    fit, folds = lm("Ozone ~ ns(Temp, 3)", air), np.arange(len(air)) % 4
    complete = air.Ozone.notna().to_numpy()
    errors = refitted_errors(
        lambda rows: lm("Ozone ~ ns(Temp, 3)", rows), air[complete], folds[complete], "Ozone"
    )
    for foldid in folds, folds[complete] + 1, pd.Series(folds, air.index):
        assert cross_validate(fit, foldid=foldid).cvm == pytest.approx(errors.mean())


def test_random_folds_are_a_shuffle_of_the_labels():
    set_seed(1)
    expected = rlike.sample(np.arange(80) % 10 + 1)
    set_seed(1)
    assert cross_validate(lm("y ~ x1", training_rows())).foldid.tolist() == expected.tolist()


def test_the_printout():
    cars = data("mtcars")
    errors = refitted_errors(lambda rows: lm("mpg ~ wt + hp", rows), cars, np.arange(32), "mpg")
    assert str(cross_validate(lm("mpg ~ wt + hp", cars), nfolds=32)).splitlines() == [
        "",
        "Cross-validation: 32 folds of 32 rows",
        "",
        "Measure: Mean-Squared Error",
        "",
        " Measure    SE",
        f"   {errors.mean():.3f} {errors.sem():.3f}",
    ]


@every_fitter
def test_every_tunable_fit_is_cross_validated(fitter):
    frame = training_rows()
    fit = fitter.fit(frame)
    if not hasattr(fit, "cross_validate"):
        pytest.skip("not a model of a response")
    found = pickle.loads(pickle.dumps(cross_validate(fit, foldid=FOLDS)))
    assert np.isfinite(found.cvm).all()
    assert found.name in str(found)
    assert predict(found, frame).index.equals(frame.index)
    assert found.plot().axes[0].get_ylabel() == found.name
    if found.parameter:
        assert found.cvm[found.value_min] == found.cvm.min()
        assert found.cvm[found.value_1se] <= found.cvup[found.value_min]
        assert getattr(found, f"{found.parameter}_1se") == found.value_1se


def test_a_fit_without_a_tuning_parameter_takes_no_value_of_one():
    fit = lm("y ~ x1", training_rows())
    pd.testing.assert_series_equal(coef(cross_validate(fit)), coef(fit))
    with pytest.raises(ArgumentError, match="no tuning parameter"):
        cross_validate(fit, grid=[1, 2])
    with pytest.raises(InputError, match="nfolds"):
        cross_validate(fit, nfolds=1)


def test_a_path_is_refitted_and_scaled_inside_each_fold():
    frame, grid = training_rows(), [0.5, 0.1, 0.01]

    def lasso(rows):
        return rlike.glmnet("y ~ x1 + ns(x2, 3) + size", data=rows, lambda_=grid, thresh=1e-16)

    total = np.zeros(3)
    for fold in range(5):
        fit, held = lasso(frame[fold != FOLDS]), frame[fold == FOLDS]
        total += [((held.y - predict(fit, held, s=s)) ** 2).sum() for s in grid]
    found = cross_validate(lasso(frame), foldid=FOLDS, grid=sorted(grid))
    np.testing.assert_allclose(found.cvm[grid], total / 80, rtol=1e-7)
    pd.testing.assert_series_equal(
        coef(found, s="min"), coef(lasso(frame), s=found.lambda_min), check_names=False
    )
