"""lmer reaches the optimum, whatever the design and the units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import data, lmer
from rlike.errors import RlikeWarning
from rlike.models.mixed import optimizer
from rlike.models.mixed.one_factor import OneFactor
from tests.models.mixed.hard_designs import RECORDED, design


@pytest.mark.filterwarnings("error")
def test_no_criterion_is_worse_than_that_of_lme4_and_no_fit_warns():
    theirs = pd.read_csv(RECORDED).criterion
    ours = [
        -2 * lmer(formula, rows, reml).logLik() for formula, rows, reml in map(design, range(len(theirs)))
    ]
    assert len(ours) == 500
    assert (ours - theirs).max() < 1e-6


@pytest.mark.parametrize(
    ("seed", "criterion_of_lme4"), [(615, 176.330384558), (1193, 178.033889850), (1455, 218.249242157)]
)
def test_the_lower_of_two_minima_is_found(seed, criterion_of_lme4):
    assert -2 * lmer(*design(seed)).logLik() < criterion_of_lme4 + 1e-6


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(-9, 9), st.sampled_from([0, -40, 2e4, 1e8]), st.integers(-9, 9), st.integers(0, 99))
def test_the_units_and_the_order_of_the_rows_do_not_matter(unit, origin, response_unit, seed):
    d = data("sleepstudy")
    moved = d.assign(Days=(d.Days + origin) * 10.0**unit, Reaction=d.Reaction * 10.0**response_unit)
    plain, fit = (
        lmer("Reaction ~ Days + (Days | Subject)", rows)
        for rows in (d, moved.sample(frac=1, random_state=seed))
    )
    assert not fit.isSingular()
    np.testing.assert_allclose(fit.fitted()[d.index], plain.fitted() * 10.0**response_unit, 1e-6)
    np.testing.assert_allclose(*(one.summary().coefficients.iloc[1, 2:4] for one in (fit, plain)), 1e-6)


def test_a_variance_of_zero_is_exact():
    fit = lmer("Yield ~ (1 | Batch)", data("Dyestuff2"))
    assert fit.getME("theta").item() == 0
    assert not fit.ranef().Batch.to_numpy().any()


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 9, 11])
def test_the_kernel_has_the_derivatives_of_the_general_criterion(seed):
    problem = lmer(*design(seed))._problem
    parameters = problem.structure.identity() + 0.3
    ours, general = OneFactor(problem).at(parameters), problem.at(parameters)
    assert ours.value == pytest.approx(general.value, abs=1e-9)
    for got, expected in zip(
        (ours.gradient, ours.curvature(True), *ours.estimates()),
        (general.gradient, general.curvature(True), *general.estimates()),
        strict=True,
    ):
        np.testing.assert_allclose(got, expected, 1e-7, 1e-9)


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(optimizer, "_MOST_STEPS", 1)
    with pytest.warns(RlikeWarning, match="failed to converge"):
        fit = lmer("weight ~ Time + (Time | Chick)", data("ChickWeight"))
    assert not fit.converged
    assert "failed to converge" in str(fit.summary())
