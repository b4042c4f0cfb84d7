import numpy as np
import pandas as pd
import pytest

import rlike as rl


def unbalanced(rows, seed=0):
    """Cells in the proportions 3:2:2:3, and two effects of five standard deviations."""
    a, b = np.tile([[0] * 5 + [1] * 5, [0, 0, 0, 1, 1, 0, 0, 1, 1, 1]], rows // 10)
    y = 5 * a + 5 * b + np.random.default_rng(seed).normal(size=rows)
    return pd.DataFrame({"y": y, "a": a == 1, "b": b == 1})


@pytest.mark.parametrize("rows", [40, 30_000])
def test_the_interval_of_two_levels_is_that_of_the_coefficient(rows):
    fit = rl.aov("y ~ a + b", unbalanced(rows))
    result = rl.TukeyHSD(fit)
    found = pd.concat([result.a, result.b])[["lwr", "upr"]]
    np.testing.assert_allclose(found, rl.confint(fit, ["aTRUE", "bTRUE"]), rtol=1e-10)


def test_the_printout_says_when_means_are_adjusted():
    frame = unbalanced(40)
    assert "means are adjusted" in str(rl.TukeyHSD(rl.aov("y ~ a + b", frame)))
    assert "means are adjusted" not in str(rl.TukeyHSD(rl.aov("y ~ a * b", frame), "a:b"))
