"""Saved fits: what the call was made from, and files that cannot be fitted again."""

import gzip
import subprocess
import sys
import warnings

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings, strategies as st

import rlike
from rlike import (
    binomial,
    coef,
    contr_helmert,
    contr_sum,
    cross_validate,
    cv_glmnet,
    cv_lars,
    data,
    factor,
    fitted,
    glm,
    glmnet,
    knn_reg,
    lm,
    lm_ridge,
    na_exclude,
    prcomp,
    predict,
    quasi,
    readRDS,
    regsubsets,
    residuals,
    saveRDS,
    stepAIC,
    summary,
    update,
)
from rlike.errors import InputError, RlikeError, RlikeWarning
from rlike.files.r_writer import serialized
from rlike.saving import entry
from rlike.saving.arguments import storable_functions

cars = data("mtcars")
X = cars[["wt", "hp", "qsec", "drat"]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.rds"


def again(value, path, **options):
    saveRDS(value, path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return readRDS(path, **options)


def variables_fit():
    knots, scores, d = [2.5, 3.5], cars.drat, cars  # noqa: F841
    return lm("mpg ~ ns(wt, knots = knots) + scores + d$qsec", data=cars[["mpg", "wt"]], weights=cars.carb)


def dated():
    days = pd.date_range("2021-03-01", periods=32, freq="37h")
    return cars.assign(
        at=days, zoned=days.tz_localize("UTC").tz_convert("Asia/Kolkata"), day=days.to_period("D")
    )


FITS = {
    "variables": variables_fit,
    "no data": lambda: lm("y ~ x", env={"x": X.to_numpy(), "y": cars.mpg.tolist()}),
    "matrix column": lambda: lm("y ~ x + g", data={"y": cars.mpg, "x": X, "g": cars.cyl.astype(str)}),
    "row arguments": lambda: lm(
        "mpg ~ wt", cars, cars.hp > 70, "carb", na_action=na_exclude, offset=cars.drat
    ),
    "contrasts": lambda: lm("mpg ~ g", cars.assign(g=factor(cars.cyl)), contrasts={"g": contr_helmert(3)}),
    "contrast function": lambda: lm("mpg ~ g", cars.assign(g=factor(cars.cyl)), contrasts={"g": contr_sum}),
    "17 digits": lambda: lm("mpg ~ I(wt > 3.4399999999999995)", cars),
    "float32": lambda: lm("mpg ~ I(wt > 3.44)", cars.astype("float32")),
    "dates": lambda: lm("mpg ~ at + months(zoned) + I(day > '2021-03-20')", dated()),
    "repeated labels": lambda: lm("mpg ~ wt", cars.set_index("cyl")),
    "two levels of labels": lambda: lm("mpg ~ wt", cars.set_index(["cyl", "gear"])),
    "Polars": lambda: lm("mpg ~ wt + g", pl.from_pandas(cars.assign(g=cars.am.astype(str)))),
    "lazy": lambda: lm("mpg ~ wt", pl.from_pandas(cars).lazy()),
    "removed list": lambda: lm("mpg ~ . - junk", cars[["mpg", "wt"]].assign(junk=[None, [1], *[{}] * 30])),
    "several responses": lambda: lm("cbind(mpg, hp) ~ wt", cars),
    "family": lambda: glm("am ~ wt", binomial(link="probit"), cars, start=[0, 0]),
    "quasi": lambda: glm("carb ~ wt", quasi(link="log", variance="mu"), cars),
    "another fit": lambda: lm(
        "mpg ~ fitted(first)", cars, env={"first": lm("hp ~ wt", cars), "fitted": fitted}
    ),
    "updated": lambda: update(lm("mpg ~ wt", cars), ". ~ . + hp", subset="cyl > 4"),
    "matrix": lambda: cv_glmnet(X.to_numpy(), cars.mpg.to_numpy(), nfolds=4, penalty_factor=[1, 1, 0, 2]),
    "frame": lambda: glmnet(X, cars.cyl > 4, family="binomial", lambda_=[0.1, 0.05]),
    "multinomial": lambda: glmnet(X, factor(cars.am), family="multinomial", lambda_=[0.1]),
    "sparse": lambda: glmnet(scipy.sparse.csr_array(X.to_numpy()), cars.mpg),
    "all sizes": lambda: regsubsets("mpg ~ .", cars, nvmax=None),
    "cross-validated": lambda: cross_validate(lm_ridge("mpg ~ .", cars, lambda_=[0, 1, 5]), nfolds=4),
    "plotted": lambda: cv_lars(X, cars.mpg, K=4),
    "principal components": lambda: prcomp(X, scale_=True),
    "neighbours": lambda: knn_reg("mpg ~ wt", test=cars[:3], data=cars),
    "clustered later": lambda: summary(rlike.feols("mpg ~ wt | cyl", cars), cluster="~gear"),
    "clustered by vcov": lambda: summary(rlike.feols("mpg ~ wt | cyl", cars), vcov="~gear + am"),
    "stepwise": lambda: stepAIC(lm("mpg ~ 1", cars), "~ wt + hp + drat", trace=False),
}


@pytest.mark.parametrize("name", FITS)
def test_a_fit_comes_back(name, path):
    fit = FITS[name]()
    back = again(fit, path)
    assert type(back) is type(fit)
    assert str(back) == str(fit)
    if hasattr(fit, "summary"):
        assert str(summary(back)) == str(summary(fit))
    if name not in ("Polars", "lazy") and isinstance(fit, type(lm("mpg ~ 1", cars))):
        assert str(residuals(back)) == str(residuals(fit))


def test_in_another_process_with_its_own_random_stream(path):
    fit = cv_glmnet("mpg ~ .", data=cars)
    saveRDS({"fits": [fit], "rows": cars}, path)
    code = f"from rlike import *; r = readRDS({str(path)!r}); f = r['fits'][0]"
    code += "; print(predict(f, r['rows']), f)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert printed.stdout == f"{predict(fit, cars)} {fit}\n"


def test_only_the_columns_in_use_are_stored(path):
    d = cars.assign(patient="Jane Doe")
    saveRDS(lm("mpg ~ d$wt", data=d), path, compress=False)
    assert b"Jane Doe" not in path.read_bytes()
    assert b"qsec" not in path.read_bytes()


def test_a_stepwise_fit_keeps_its_steps_and_is_not_cross_validated_as_if_fixed(path):
    fit = FITS["stepwise"]()
    back = again(fit, path)
    assert str(back.anova) == str(fit.anova)
    with pytest.raises(InputError, match="Run the search again"):
        cross_validate(back)


def test_update_keeps_an_argument_that_was_none():
    assert len(summary(update(FITS["all sizes"](), subset="hp > 60")).rss) == 10


def test_a_users_function_comes_only_through_env(path):
    def halve(x):
        return x / 2

    fit = lm("mpg ~ halve(wt)", cars)
    saveRDS(fit, path)
    with pytest.raises(InputError, match=r"env=\{'halve': halve\}"):
        readRDS(path)
    assert str(readRDS(path, env={"halve": halve})) == str(fit)
    assert str(summary(readRDS(path, refit=False))) == str(summary(fit))


def test_a_refit_that_disagrees_gives_the_stored_results(path):
    fit = lm("mpg ~ f(wt)", cars, env={"f": lambda x: x / 2})
    saveRDS(fit, path)
    with pytest.warns(RlikeWarning, match="other coefficients"):
        back = readRDS(path, env={"f": lambda x: x / 2.0001})
    pd.testing.assert_series_equal(coef(back), coef(fit))
    assert (str(back), str(summary(back))) == (str(fit), str(summary(fit)))
    assert coef(back.refit).iloc[1] == pytest.approx(coef(fit).iloc[1] * 1.00005)
    with pytest.raises(InputError, match="only the stored coefficients"):
        predict(back, cars)


def edited(fit, path, old, new):
    saveRDS(fit, path, compress=False)
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_a_file_reaches_no_function_of_the_readers(path):
    called = []

    def tan2(x):
        called.append(x)

    edited(lm("mpg ~ sqrt(wt)", cars), path, b"sqrt", b"tan2")
    with pytest.warns(RlikeWarning, match="cannot be fitted again.*tan2"):
        back = readRDS(path)
    assert not called
    assert coef(back).index[1] == "tan2(wt)"


def test_a_file_names_no_function_that_takes_a_file_or_a_formula():
    names = storable_functions().keys()
    assert {"binomial", "contr_sum", "corAR1", "psi_huber"} <= names
    assert not {"etable", "modelsummary", "report", "saveRDS", "read_csv", "lm", "bootMer", "boot"} & names


def test_a_changed_printout_is_named(path):
    edited(lm("mpg ~ wt", cars), path, b"0.7528", b"0.6528")
    with pytest.warns(RlikeWarning, match="prints otherwise"):
        assert len(predict(readRDS(path), cars)) == 32


def test_a_newer_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(entry, "FORMAT", 2)
        saveRDS(lm("mpg ~ wt", cars), path)
    with pytest.raises(InputError, match=r"format 2.*Upgrade rlike"):
        readRDS(path)


def test_what_cannot_be_saved_leaves_the_older_file(path):
    saveRDS(cars, path)
    before = path.read_bytes()
    fit = lm("mpg ~ wt", cars)
    for value, cause in [
        (lm("mpg ~ wt", dd.from_pandas(cars, 2)), "Dask"),
        (summary(fit), "Save the fit"),
        (pd.DataFrame({"odd": [1, "a"]}), "'odd' holds values of type"),
        ({"f": print}, "'f' is a builtin"),
    ]:
        with pytest.raises(InputError, match=cause):
            saveRDS(value, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(InputError, match="no folder"):
        saveRDS(cars, path.parent / "absent" / "cars.rds")


def test_a_file_that_is_cut_short_is_called_damaged(path):
    saveRDS(lm("mpg ~ wt", cars), path)
    for content in (path.read_bytes()[:-9], gzip.decompress(path.read_bytes())[:-9]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            readRDS(path)


@pytest.fixture(scope="module")
def content():
    rlike.set_seed(1)
    fits = [FITS[name]() for name in ("variables", "family", "stepwise", "cross-validated")]
    return [serialized(entry._as_r(fit, "fit"), None) for fit in fits]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_clear_error_or_a_report(content, draw):
    from io import BytesIO

    damaged = bytearray(draw.draw(st.sampled_from(content)))
    for place in draw.draw(st.lists(st.integers(14, len(damaged) - 1), min_size=1, max_size=3)):
        damaged[place] = draw.draw(st.integers(0, 255))
    try:
        back = readRDS(BytesIO(damaged))
    except RlikeError:
        return
    assert str(back)
