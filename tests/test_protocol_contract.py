"""Every model is a `Fit`, and the shared verbs mean the same for each."""

import inspect
import pydoc

import numpy as np
import pandas as pd
import pytest

import rlike
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.fits.registry import fitters
from rlike.inference.estimated import Estimated
from tests.fitters.registry import every_fitter, new_rows, training_rows

CARS = rlike.data("mtcars")


@pytest.mark.parametrize("name", fitters())
def test_a_fit_has_few_classes_above_it(name):
    assert len(fitters()[name].__mro__) - 1 <= 6


@every_fitter
def test_fitted_values_are_the_predicted_means_of_the_fits_own_rows(fitter):
    rows = training_rows()
    fit = fitter.fit(rows)
    assert isinstance(fit, Fit)
    takes_response = "response" in str(inspect.signature(fit.predict))
    takes_response |= "family" in fitter.options or hasattr(fit, "family")
    means = rlike.predict(fit, rows, **fitter.point, **({"type": "response"} if takes_response else {}))
    np.testing.assert_allclose(rlike.fitted(fit, **fitter.point), means, rtol=1e-9)


@every_fitter
def test_cross_validation_predicts_as_the_fit_does_where_a_value_is_missing(fitter):
    fit, new = fitter.fit(training_rows()), new_rows().assign(x2=np.nan)
    if "mode" in fitter.point or not hasattr(fit, "cross_validate") or fitter.function is rlike.cv_glmnet:
        return
    s = next(iter(fitter.point.values()), None)
    if fitter.function in (rlike.glmnet, rlike.regsubsets):
        # These leave x2 out, so its gaps must not matter.
        s = 0.9 if fitter.function is rlike.glmnet else 1
        fitter = type(fitter)(fitter.function, fitter.formula, fitter.options, dict.fromkeys(fitter.point, s))
        assert fitter.predict(fit, new).notna().all()
    cv = rlike.cross_validate(fit, nfolds=2, **({} if s is None else {"grid": [s]}))
    if s is not None or not cv.parameter:
        np.testing.assert_allclose(cv.predict(new), fitter.predict(fit, new), rtol=1e-7)


@every_fitter
def test_the_wald_verbs_agree_with_the_coefficients_and_their_covariance(fitter):
    fit = fitter.fit(training_rows())
    if not isinstance(fit, Estimated):
        with pytest.raises(ArgumentError, match=r"coeftest\(\) does not apply.*takes a fit by .*glm"):
            rlike.coeftest(fit)
        return
    table, covariance = rlike.coeftest(fit), rlike.vcov(fit)
    estimates, errors, statistics, _ = table.to_numpy().T
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance.loc[table.index, table.index])))
    np.testing.assert_allclose(statistics, estimates / errors)
    picks = np.eye(len(table))[[1]]
    assert rlike.linearHypothesis(fit, picks, test="Chisq")["Chisq"].iloc[1] == pytest.approx(
        statistics[1] ** 2
    )
    assert rlike.contrast_test(fit, picks).statistic == pytest.approx(statistics[1])
    assert f"{estimates[1]:.3f}" in str(rlike.modelsummary([fit]))
    np.testing.assert_allclose(rlike.coeftest(fit, 4 * covariance).iloc[:, 1], 2 * errors)


def test_what_r_users_type_says_what_to_write():
    fit = rlike.lm("mpg ~ wt", CARS)
    for typed in (
        lambda: fit.coef["wt"],
        lambda: fit.deviance / 2,
        lambda: 1 - fit.fitted,
        lambda: np.mean(fit.resid),
    ):
        with pytest.raises(ArgumentError, match=r"write \w+\(fit\) or fit\.\w+\(\)"):
            typed()
    with pytest.raises(AttributeError, match=r"write coef\(fit\)"):
        _ = rlike.summary(fit).coef.loc
    assert list(inspect.signature(fit.coef).parameters) == ["complete"]
    assert "coef(complete=True)" in pydoc.render_doc(fit.coef, renderer=pydoc.plaintext)


@pytest.mark.parametrize("function", [rlike.glmnet, rlike.lars, rlike.regsubsets, rlike.prcomp])
@pytest.mark.parametrize("wrap", [pd.DataFrame, np.asarray])
def test_a_fit_to_a_matrix_is_updated_too(function, wrap):
    x = wrap(CARS[["wt", "hp", "qsec"]])
    given = (x,) if function is rlike.prcomp else (x, CARS.mpg)
    change = {
        "glmnet": {"alpha": 0.5},
        "lars": {"type": "lar"},
        "regsubsets": {"nvmax": 2},
        "prcomp": {"scale": True},
    }
    found, expected = (
        rlike.update(function(*given), **change[function.__name__]),
        function(*given, **change[function.__name__]),
    )
    pd.testing.assert_frame_equal(rlike.tidy(found), rlike.tidy(expected))
    assert "terms" not in dir(found)
    with pytest.raises(InputError, match="no formula"):
        rlike.update(found, "y ~ 1")


def test_a_cross_validation_is_updated_through_its_fit():
    folds = np.arange(32) % 4
    found = rlike.update(rlike.cross_validate(rlike.lm("mpg ~ wt", CARS), foldid=folds), ". ~ . + hp")
    assert found.cvm == rlike.cross_validate(rlike.lm("mpg ~ wt + hp", CARS), foldid=folds).cvm


def test_step_leaves_the_fit_that_it_was_given_alone():
    fit = rlike.lm("mpg ~ wt + qsec", CARS)
    chosen = rlike.step(fit, trace=0)
    assert list(chosen.anova.Step) == [""]
    assert "keep" in rlike.names(chosen)
    assert fit.anova().equals(rlike.anova(chosen))
