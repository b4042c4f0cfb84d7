"""The terms of a fit keep what the fit learned."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlike import coef, data, formula, glm, lm, model_frame, model_matrix, regsubsets, summary, terms

CARS = data("mtcars")
FORMULA = "mpg ~ poly(wt, 2) + ns(hp, 3) + scale(disp) + factor(cyl)"


def test_the_basis_is_rs():
    fit, new = lm("mpg ~ poly(wt, 2)", CARS), CARS.head(3)
    expected = [[-0.10963100, -0.04278415], [-0.06282329, -0.09005145], [-0.16469889, 0.03540332]]
    for found in (model_matrix(terms(fit), new), model_frame(terms(fit), new), model_frame(fit, new)):
        assert_allclose(found.iloc[:, 1:], expected, atol=1e-8)
    assert not np.allclose(model_matrix(formula(fit), new).iloc[:, 1:], expected)


@pytest.mark.parametrize(
    "route",
    [
        terms,
        lambda fit: fit.terms,
        lambda fit: summary(fit).terms,
        lambda fit: terms(terms(fit)),
        lambda fit: pickle.loads(pickle.dumps(terms(fit))),
    ],
)
@pytest.mark.parametrize("fitter", [lm, glm])
def test_new_rows_times_the_coefficients_are_the_fitted_values(fitter, route):
    fit = fitter(FORMULA, data=CARS, contrasts={"factor(cyl)": "contr.sum"})
    found = model_matrix(route(fit), CARS.head(2).drop(columns="mpg"))
    assert_allclose(found @ coef(fit), fit.fitted().head(2))


def test_a_search_keeps_its_basis():
    found = model_matrix(terms(regsubsets(FORMULA, CARS)), CARS.head(2))
    assert_allclose(found, model_matrix(FORMULA, CARS).head(2))


def test_other_contrasts_and_missing_rows():
    fitted = terms(lm(FORMULA, CARS, offset=CARS.am.to_numpy()))
    new, contrasts = CARS.head(3).assign(wt=[2.62, np.nan, 2.32]), {"factor(cyl)": "contr.helmert"}
    expected = model_matrix(FORMULA, CARS, contrasts).iloc[[0, 2]]
    assert_allclose(model_matrix(fitted, new, contrasts), expected)
    assert len(model_matrix(fitted, new, na_action="na.pass")) == 3
    with pytest.raises(ValueError, match="missing values in 'poly"):
        model_matrix(fitted, new, na_action="na.fail")


def test_a_subset_of_the_fits_own_frame():
    fit = lm(FORMULA, CARS)
    found = model_frame(fit, subset="am == 1")
    assert found.equals(model_frame(fit)[CARS.am == 1])
