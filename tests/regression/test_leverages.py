"""Leverages beside a factor of many levels, whose dummies are not written out."""

import numpy as np
import pandas as pd
import pytest

import rlike as rl


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "right", ["x + g + h", "0 + g + x", "x + h + x:g", "0 + far + g", "g + x + I(2 * x)"]
)
def test_leverages_are_those_of_the_whole_matrix(right, weights):
    rng, n = np.random.default_rng(3), 700
    codes = np.append(np.arange(220), rng.integers(2, 220, n - 220))
    d = pd.DataFrame({"y": rng.normal(size=n), "x": rng.normal(size=n), "w": rng.uniform(0.1, 9, n)})
    d = d.assign(g=pd.Categorical(codes), h=rng.choice(["a", "b", "c"], n), far=d.x + 1e5)
    fit = rl.lm(f"y ~ {right}", d, weights=weights)
    x = rl.model_matrix(fit).to_numpy()[:, rl.coef(fit).notna()]
    basis = np.linalg.qr(x * np.sqrt(d[["w"]].to_numpy() if weights else 1))[0]
    expected = np.square(basis).sum(axis=1)
    assert rl.hatvalues(fit).to_numpy() == pytest.approx(expected, abs=1e-9)
    assert rl.rstudent(fit).isna().tolist() == (expected > 1 - 1e-9).tolist()
