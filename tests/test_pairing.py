"""The rule for two things with rows, in each function that takes them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st

import rlike
from rlike.errors import InputError
from rlike.pairing import paired

CARS = rlike.data("mtcars").reset_index(drop=True)
X = ["wt", "hp"]


def fit_of(d, formula="mpg ~ wt"):
    return rlike.lm(formula, d)


def seeded(function, *args, **options):
    rlike.set_seed(1)
    return function(*args, **options)


# Each takes the data and a column from elsewhere.
CALLS = {
    "variable": lambda d, v: rlike.lm("mpg ~ I(wt * v)", d).coef(),
    "no data": lambda d, v: rlike.lm("y ~ v", env={"y": d.mpg, "v": v}).coef(),
    "dict": lambda d, v: rlike.lm("y ~ v", {"y": d.mpg, "v": v}).coef(),
    "dollar": lambda d, v: rlike.lm(
        "mpg ~ e$v", d, env={"e": pd.DataFrame({"v": v}) if hasattr(v, "index") else {"v": v}}
    ).coef(),
    "weights": lambda d, v: rlike.lm("mpg ~ wt", d, weights=v).coef(),
    "weights by name": lambda d, v: rlike.lm("mpg ~ wt", d, weights="v").coef(),
    "offset": lambda d, v: rlike.lm("mpg ~ wt", d, offset=v).coef(),
    "subset": lambda d, v: rlike.lm("mpg ~ wt", d, subset=v > 17).coef(),
    "glmnet": lambda d, v: rlike.glmnet(d[X], v).coef(s=0.1),
    "lars": lambda d, v: rlike.lars(d[X], v).coef(s=2),
    "regsubsets": lambda d, v: rlike.regsubsets(d[X], v).coef(1),
    "knn_reg": lambda d, v: rlike.knn_reg(d[X], y=v).PRESS,
    "cor": lambda d, v: rlike.cor(d.mpg, v),
    "cov": lambda d, v: rlike.cov(d[X], v),
    "cor_test": lambda d, v: rlike.cor_test(d.mpg, v).p_value,
    "t_test": lambda d, v: rlike.t_test(d.mpg, v, paired=True).p_value,
    "foldid": lambda d, v: rlike.cross_validate(fit_of(d), foldid=v // 1 % 3).cvm,
    "cv_glmnet": lambda d, v: rlike.cv_glmnet(d[X], d.mpg, foldid=v // 1 % 3).cvm,
    "omega": lambda d, v: rlike.vcovHC(fit_of(d), omega=v),
    "order_by": lambda d, v: rlike.dwtest(fit_of(d), order_by=v).statistic,
    "new weights": lambda d, v: fit_of(d).predict(d, interval="prediction", weights=v),
    "newoffset": lambda d, v: rlike.glmnet(d[X], d.mpg, offset=d.cyl).predict(d[X], s=1, newoffset=v),
    "newy": lambda d, v: rlike.compare({"a": fit_of(d)}, d, v),
    "strata": lambda d, v: seeded(rlike.boot, d, lambda d, i: d.mpg.iloc[i - 1].mean(), 5, strata=v > 17).t,
    "prob": lambda d, v: seeded(rlike.sample, d.mpg, 5, prob=v),
    "mask": lambda d, v: rlike.slice_rows(d, v > 17).mpg,
    "pnorm": lambda d, v: rlike.pnorm(d.mpg, mean=v),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_only_possible_pairing_is_used_and_two_that_differ_are_refused(name):
    call, part = CALLS[name], CARS.sort_values("disp").iloc[3:]
    expected = call(part, part.qsec.to_numpy())
    for values in (part.qsec, part.qsec.set_axis(range(100, 129)), CARS.qsec):
        np.testing.assert_allclose(call(part, values), expected)
    with pytest.raises(InputError, match=r"another order.*\.loc\[d\.index\].*\.to_numpy\(\)"):
        call(part, part.qsec.sort_index())


@given(st.permutations(range(6)), st.integers(1, 6), st.integers(0, 9))
def test_a_pairing_never_disagrees_with_one_that_was_also_possible(order, count, shift):
    rows, values = pd.Index(order[:count]), pd.Series(np.arange(6) * 10, np.arange(6) + shift)
    by_label = values.loc[rows].tolist() if set(rows) <= set(values.index) else None
    if count < 6 and order[:count] == list(range(order[0], order[0] + count)):
        by_label = None  # A slice of the longer one.
    by_position = values.tolist() if count == 6 else None
    possible = {tuple(one) for one in (by_label, by_position) if one}
    if len(possible) == 2:
        with pytest.raises(InputError):
            paired(values, rows, "v")
    else:
        assert tuple(paired(values, rows, "v")) == (possible.pop() if possible else tuple(values))


def test_a_slice_by_position_is_too_short_as_in_r():
    for call in (lambda: rlike.cor(CARS.wt[1:], CARS.mpg), lambda: rlike.glmnet(CARS[X][:20], CARS.mpg)):
        with pytest.raises(InputError, match="32"):
            call()


def test_the_residuals_of_a_fit_to_sorted_rows_are_refused_in_a_formula():
    env = {"first": fit_of(CARS.sort_values("hp")), "resid": rlike.resid}
    for formula in ("resid(first) ~ hp", "first$residuals ~ hp"):
        with pytest.raises(InputError, match="another order"):
            rlike.lm(formula, CARS, env=env)


def test_two_series_beside_an_array_must_agree_with_each_other():
    with pytest.raises(InputError, match="'weights' has the row labels of 'y'"):
        rlike.glmnet(CARS[X].to_numpy(), CARS.mpg, weights=CARS.qsec.sort_values())


def test_repeated_labels_in_another_order_are_refused():
    panel = CARS.set_index("cyl")
    with pytest.raises(InputError, match="another order"):
        rlike.lm("mpg ~ wt", panel, weights=panel.qsec.sort_values())


def test_a_longer_series_that_is_not_for_the_rows_stays_whole():
    part, env = CARS.iloc[5:15], {"whole": CARS.wt, "rate": CARS.qsec}
    found = rlike.model_matrix("~ I(wt - mean(whole)) + rate[carb]", part, env=env)
    np.testing.assert_allclose(found.iloc[:, 1], part.wt - CARS.wt.mean())
    np.testing.assert_allclose(found.iloc[:, 2], CARS.qsec.to_numpy()[part.carb - 1])


def test_a_permutation_test_shuffles():
    # R: set.seed(1); yp <- sample(mtcars$mpg); coef(lm(yp ~ wt, mtcars))
    yp = seeded(rlike.sample, CARS.mpg)
    np.testing.assert_allclose(
        rlike.lm("yp ~ wt", CARS, env={"yp": yp}).coef(), [13.72921223105, 1.97728270074]
    )
    assert not CARS.assign(mpg=yp).mpg.equals(CARS.mpg)
    assert list(rlike.sample(rlike.data("iris").Species).categories) == ["setosa", "versicolor", "virginica"]


def test_results_for_arrays_line_up_with_any_frame():
    matrix = CARS[X].to_numpy()
    predicted = rlike.predict(rlike.glmnet(matrix, CARS.mpg, lambda_=0, thresh=1e-14), matrix)
    # R: mean(resid(lm(mpg ~ wt + hp, mtcars))^2)
    assert ((CARS.mpg - predicted) ** 2).mean() == pytest.approx(6.095242, rel=1e-6)
    new = rlike.data_frame(wt=CARS.wt.to_numpy())
    pd.testing.assert_series_equal(fit_of(CARS).predict(new), fit_of(CARS).fitted())
    assert rlike.data_frame(wt=CARS.wt[::-1], one=1).index.equals(CARS.index[::-1])
    with pytest.raises(InputError, match="another order"):
        rlike.data_frame(a=CARS.wt, b=CARS.wt[::-1])


@pytest.mark.parametrize("convert", [lambda d: d, lambda d: d.reset_index(drop=True), pl.from_pandas])
def test_the_data_of_a_fit_is_refused_in_another_order(convert):
    fit, moved = rlike.glm("mpg ~ wt", data=convert(CARS)), convert(CARS.sort_values("hp"))
    with pytest.raises(InputError, match="order"):
        rlike.cv_glm(moved, fit)
    if isinstance(moved, pd.DataFrame) and moved.index[0]:
        np.testing.assert_allclose(rlike.augment(fit, moved)[".fitted"], fit.predict(moved))
    else:
        with pytest.raises(InputError, match="order"):
            rlike.augment(fit, moved)
    with pytest.raises(InputError, match="order"):
        rlike.bptest(fit_of(convert(CARS)), "~ qsec", data=moved)


def test_a_covariance_matrix_is_matched_by_its_labels():
    ab, ba = fit_of(CARS, "mpg ~ wt * hp"), fit_of(CARS, "mpg ~ hp * wt")
    np.testing.assert_allclose(rlike.coeftest(ab, rlike.vcov(ba)), rlike.coeftest(ab))
    other = rlike.vcovHC(fit_of(CARS, "mpg ~ wt * qsec"))
    for verb in (rlike.coeftest, lambda fit, vcov: rlike.modelsummary([fit], vcov=vcov)):
        with pytest.raises(InputError, match="lacks 'hp'"):
            verb(ab, other)
    np.testing.assert_allclose(rlike.coeftest(ab, other.to_numpy()).iloc[:, 1], np.sqrt(np.diag(other)))
