import numpy as np
import pandas as pd
import pytest

import rlike as rl
from rlike.errors import InputError, RlikeWarning

FAMILIES = [("norm", (1, 2)), ("t", (3,)), ("t", (300,)), ("f", (7, 12)), ("f", (300, 1e6)), ("chisq", (9,))]


@pytest.mark.parametrize(("family", "parameters"), FAMILIES)
@pytest.mark.parametrize("lower_tail", [True, False])
def test_quantiles_invert_tails_far_past_underflow(family, parameters, lower_tail):
    logs = np.array([-1500, -600, -120, -40, -3, -0.5, -1e-20])
    x = getattr(rl, "q" + family)(logs, *parameters, lower_tail=lower_tail, log_p=True)
    back = getattr(rl, "p" + family)(x, *parameters, lower_tail=lower_tail, log_p=True)
    np.testing.assert_allclose(back, logs, rtol=1e-9)


def test_far_tails_match_closed_forms():
    assert rl.pchisq(5000, 2, lower_tail=False, log_p=True) == pytest.approx(-2500)
    assert rl.pf(1e300, 2, 6, lower_tail=False, log_p=True) == pytest.approx(-3 * np.log(1e300 / 3))
    assert rl.pt(-1e200, 2, log_p=True) == pytest.approx(np.log(0.5) - 2 * np.log(1e200))


def test_infinite_degrees_of_freedom_are_the_limits():
    assert rl.qt(0.975, np.inf) == pytest.approx(rl.qnorm(0.975), rel=1e-12)
    assert rl.pf(2, 3, np.inf) == pytest.approx(rl.pchisq(6, 3), rel=1e-12)


def test_labels_are_kept_and_scalars_are_floats():
    assert list(rl.pnorm(pd.Series([0, None], index=["a", "b"], dtype="Int64")).index) == ["a", "b"]
    assert rl.dt(pd.DataFrame({"u": [0.0]}), 1).loc[0, "u"] == pytest.approx(1 / np.pi)
    assert type(rl.qchisq(0.5, 2)) is float


def test_bad_arguments_are_named():
    with pytest.warns(RlikeWarning, match="between 0 and 1"):
        assert np.isnan(rl.qnorm(95))
    with pytest.warns(RlikeWarning, match="'df' must be positive"):
        assert np.isnan(rl.pt(1, -1))
    with pytest.raises(InputError, match="'q' has 3"):
        rl.pt([1, 2, 3], [1, 2])
    with pytest.raises(InputError, match="'x' must be a number"):
        rl.dnorm("a")


def test_the_ends_and_the_middle_of_a_range_are_exact():
    assert rl.qt([0, 0.5, 1], 5).tolist() == [-np.inf, 0, np.inf]
    assert rl.pf([0, np.inf], 3, 4).tolist() == [0, 1]
    assert rl.pf(3, 2, 1e14, lower_tail=False) == pytest.approx(np.exp(-3), rel=1e-10)


def test_a_normal_law_with_no_spread_is_a_point_mass():
    x = [0, 1, 2, np.nan]
    np.testing.assert_array_equal(rl.dnorm(x, 1, 0), [0, np.inf, 0, np.nan])
    np.testing.assert_array_equal(rl.pnorm(x, 1, 0), [0, 1, 1, np.nan])
    np.testing.assert_array_equal(rl.pnorm(x, 1, 0, False, log_p=True), [0, -np.inf, -np.inf, np.nan])
    np.testing.assert_array_equal(rl.qnorm([0, 0.3, 1], 1, 0), [-np.inf, 1, np.inf])
