"""The expected values are R's."""

import numpy as np
import pytest

from rlike import basehaz, cox_zph, coxph, data, model_matrix, quantile, summary, survfit
from rlike.errors import InputError

LUNG = data("lung")


def test_a_curve_that_ends_level_has_the_quantiles_of_r():
    curve = survfit("Surv(1:6, c(1, 1, 1, 0, 0, 0)) ~ 1")
    np.testing.assert_array_equal(quantile(curve, [0, 0.5, 1])["quantile"], [[0, 4.5, np.nan]])
    assert summary(curve).table["median"] == 3


def test_times_come_back_in_the_order_that_they_were_given():
    curve = survfit("Surv(c(1, 2, 2, 3, 4, 5, 6), c(1, 1, 0, 1, 0, 1, 0)) ~ 1")
    found = summary(curve, times=[4, 2.5, 2, 2, 0.5, 5])
    assert found.time.tolist() == [4, 2.5, 2, 2, 0.5, 5]
    assert found.n_risk.tolist() == [3, 4, 6, 6, 7, 2]
    assert found.n_event.tolist() == [0, 1, 1, 1, 0, 1]
    assert found.n_censor.tolist() == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("right", ["1", "strata(sex)"])
def test_a_cox_model_without_predictors_has_the_nelson_aalen_hazard(right):
    fit = coxph(f"Surv(time, status) ~ {right}", LUNG, ties="breslow")
    np.testing.assert_allclose(basehaz(fit).hazard, survfit(f"Surv(time, status) ~ {right}", LUNG).cumhaz)
    assert (fit.augment()[".fitted"] == 0).all()


def test_a_transform_must_keep_the_times_apart():
    with pytest.raises(InputError, match="a number for each"):
        cox_zph(coxph("Surv(time, status) ~ age", LUNG), lambda times: 1)


def test_quantiles_without_limits_and_the_matrix_of_new_rows():
    assert quantile(survfit("Surv(time, status) ~ 1", LUNG), 0.5, conf_int=False).iloc[0, 0] == 310
    new = model_matrix(coxph("Surv(time, status) ~ age + factor(sex)", LUNG), data=LUNG.iloc[[6, 0]])
    assert new.to_numpy().tolist() == [[68, 1], [74, 0]]
