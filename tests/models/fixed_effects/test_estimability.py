"""As for lm, a prediction that depends on which collinear column was dropped is NaN."""

import numpy as np
import pandas as pd
import pytest

from rlike import data, feols, fepois, ivreg, lm, lm_robust, predict

CARS = data("mtcars")
pytestmark = pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")


@pytest.mark.parametrize("fitter", [feols, lm_robust, ivreg])
@pytest.mark.parametrize("constant", ["", " - 1"])
def test_an_empty_cell_has_no_prediction(fitter, constant):
    formula, new = (
        f"mpg ~ wt + factor(cyl) * factor(gear){constant}",
        {"wt": [3, 3], "cyl": [8, 6], "gear": [4, 4]},
    )
    found = predict(fitter(formula, data=CARS), new)
    assert np.isnan(found).tolist() == [True, False]
    assert found[1] == pytest.approx(predict(lm(formula, CARS), new)[1])


@pytest.mark.parametrize("fitter", [feols, fepois])
@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_a_regressor_that_the_fixed_effects_absorb_cannot_be_changed(fitter, origin):
    rows = CARS.assign(size=origin + CARS.cyl**2 + CARS.am)
    fit = fitter("carb ~ wt + size | cyl + am", rows, weights="qsec")
    pd.testing.assert_series_equal(predict(fit, rows), fit.fitted())
    assert predict(fit, rows.assign(size=rows["size"] + 1)).isna().all()
