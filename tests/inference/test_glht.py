"""glht and deltaMethod on every model with estimates."""

import numpy as np
import pytest

import rlike as rl
from tests.fitters.registry import every_fitter, training_rows


@every_fitter
def test_single_coefficients_agree_with_the_fit(fitter):
    fit = fitter.fit(training_rows())
    if not hasattr(fit, "_estimates"):
        with pytest.raises(TypeError, match="glht"):
            rl.glht(fit)
        return
    estimates = fit._estimates()
    tests = rl.glht(fit).summary("none").test
    np.testing.assert_allclose([tests.coefficients, tests.sigma], [estimates.values, estimates.errors()])
    names = [f"b{at}" for at in range(len(estimates.names))]
    (a, b), errors = estimates.values[:2], estimates.covariance()[:2, :2]
    product = rl.deltaMethod(fit, "b0 * b1", parameterNames=names).iloc[0]
    np.testing.assert_allclose([product.Estimate, product.SE**2], [a * b, [b, a] @ errors @ [b, a]])
    if "grouphigh" in estimates.names and [one for one in fit.terms.term_labels if "group" in one] == [
        "group"
    ]:
        mid, high = tests.coefficients[["groupmid", "grouphigh"]]
        np.testing.assert_allclose(rl.coef(rl.glht(fit, rl.mcp(group="Tukey"))), [mid, high, high - mid])


def test_results_repeat_and_leave_the_streams_alone():
    fit, state = rl.aov("count ~ spray", rl.data("InsectSprays")), np.random.get_state()[1].copy()
    rl.set_seed(1)
    first, second = (rl.tidy(rl.glht(fit, rl.mcp(spray="Tukey")), conf_int=True) for _ in range(2))
    assert first.equals(second)
    assert rl.runif(1)[0] == pytest.approx(0.26550866)
    np.testing.assert_array_equal(np.random.get_state()[1], state)
    exact = rl.TukeyHSD(fit)["spray"].to_numpy()[:, 1:]
    np.testing.assert_allclose(first[["conf.low", "conf.high", "adj.p.value"]], exact, atol=3e-4)


def test_the_coding_does_not_matter():
    d = training_rows()
    asked = rl.mcp(group="Williams", interaction_average=True, covariate_average=True)
    codings = ["contr.treatment", "contr.helmert"]
    fits = [rl.lm("y ~ passed * group + group * x1", d, contrasts={"group": one}) for one in codings]
    first, second = (rl.tidy(rl.glht(fit, asked)).iloc[:, 2:] for fit in fits)
    np.testing.assert_allclose(first, second, atol=1e-9)
    with pytest.warns(match="interactions"):
        means = rl.summary(rl.emmeans(fits[0], "group")).emmean.to_numpy()
    assert first.estimate[0] == pytest.approx(means[2] - means[0])


def test_delta_method_finds_the_callers_constants():
    fit, tons = rl.lm("mpg ~ wt + log(hp)", rl.data("mtcars")), 3  # noqa: F841
    found, test = rl.deltaMethod(fit, "tons * wt - `log(hp)`"), rl.contrast_test(fit, "3 * wt - log(hp)")
    np.testing.assert_allclose(found.iloc[0, :2], [test.estimate, test.stderr])
