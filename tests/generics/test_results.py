import numpy as np

from rlike import data, glm, lm, weights


def test_a_glm_has_prior_and_working_weights_where_an_unweighted_lm_has_none():
    esoph = data("esoph")
    fit = glm("cbind(ncases, ncontrols) ~ agegp", "binomial", esoph)
    trials, chances = esoph.ncases + esoph.ncontrols, fit.fitted_values
    np.testing.assert_array_equal(weights(fit), trials)
    # As in R, the working weights are those before the last step.
    np.testing.assert_allclose(weights(fit, "working"), trials * chances * (1 - chances), rtol=1e-3)
    assert weights(lm("ncases ~ agegp", esoph)) is None
