"""The loss and the likelihood of a weighted quantile regression."""

import numpy as np
import pytest
from scipy import stats

from rlike import AIC, data, logLik, rq


@pytest.mark.parametrize("weight", [1e-6, 2, 1e6])
def test_equal_weights_give_rs_aic(weight):
    fit = rq("foodexp ~ income", data=data("engel"), weights=np.full(235, weight))
    assert AIC(fit) == pytest.approx(2827.26024808)


def test_the_likelihood_is_that_of_errors_scaled_by_their_weights():
    weights, tau = np.arange(235) % 4, 0.3
    fit = rq("foodexp ~ income", tau=tau, data=data("engel"), weights=weights)
    residuals, weights = np.asarray(fit.residuals)[weights > 0], weights[weights > 0]
    losses = weights * residuals * (tau - (residuals < 0))
    scales = losses.mean() / weights / np.sqrt(tau * (1 - tau))
    expected = stats.laplace_asymmetric.logpdf(residuals, np.sqrt(tau / (1 - tau)), scale=scales).sum()
    assert fit.rho == pytest.approx(losses.sum())
    assert float(logLik(fit)) == pytest.approx(expected)
