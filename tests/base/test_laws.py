"""The quick routes for long vectors, against SciPy and brute force."""

import numpy as np
import pandas as pd
from hypothesis import given, settings, strategies as st
from scipy import special

from rlike import dbinom, dgamma, pbeta, pbinom, ppois, qbeta, qbinom, qpois

SHAPES = st.floats(-3, 5.3).map(np.exp)
P = special.expit(np.linspace(-14, 14, 2001))
quick = settings(max_examples=25, derandomize=True, deadline=None)


@quick
@given(SHAPES, SHAPES, st.booleans())
def test_many_points_of_one_beta_law(a, b, lower):
    tail, inverse = (
        (special.betainc, special.betaincinv) if lower else (special.betaincc, special.betainccinv)
    )
    x = np.append(P, [0, 1, np.nan])
    np.testing.assert_allclose(pbeta(x, a, b, lower_tail=lower), tail(a, b, x), rtol=1e-11, atol=1e-250)
    np.testing.assert_allclose(qbeta(x, a, b, lower_tail=lower), inverse(a, b, x), rtol=1e-10, atol=1e-250)


@quick
@given(st.integers(1, 300), st.floats(0.001, 0.999))
def test_the_binomial_functions_agree_with_sums(n, p):
    k = np.arange(n + 1)
    totals = pbinom(k, n, p)
    np.testing.assert_allclose(np.cumsum(dbinom(k, n, p)), totals, rtol=1e-10, atol=1e-250)
    np.testing.assert_array_equal(qbinom(P, n, p), np.searchsorted(totals, P * (1 - 1e-14)))


def test_a_quantile_is_the_first_count_that_reaches_its_probability():
    mu = np.exp(np.linspace(12, -5, len(P)))
    k = qpois(P, mu)
    assert (ppois(k, mu) >= P).all()
    assert (ppois(k - 1, mu) < P).all()


def test_labels_are_kept():
    rate = pd.Series([1.0, 2], ["a", "b"])
    pd.testing.assert_series_equal(dgamma(1, 1, rate=rate), rate * np.exp(-rate))
