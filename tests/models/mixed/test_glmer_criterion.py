"""glmer's criterion against dense formulas and numerical integrals, and its optimum against lme4's."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from rlike import Gamma, binomial, data, gaussian, glmer, glmer_nb, inverse_gaussian, poisson
from tests.models.mixed.hard_counts import FAMILIES, RECORDED, design

pytestmark = pytest.mark.filterwarnings("error")


def rows():
    rng = np.random.RandomState(3)
    g, h, x, w = (
        rng.randint(9, size=120),
        rng.randint(4, size=120),
        rng.normal(size=120),
        rng.randint(1, 5, 120),
    )
    eta = (
        0.3 * x + 0.5 * rng.normal(size=9)[g] + 0.3 * rng.normal(size=9)[g] * x + 0.3 * rng.normal(size=4)[h]
    )
    return pd.DataFrame({"g": g, "h": h, "x": x, "w": w}).assign(
        share=rng.binomial(w, special.expit(2 * eta)) / w,
        count=rng.poisson(np.exp(2 + eta) * rng.gamma(4, 1 / 4, 120)),
        size=rng.gamma(8 * w, np.exp(1 + eta / 2) / (8 * w)),
    )


def log_densities(fit, eta):
    """From SciPy's distributions, with a row's weight as its precision, trials or number of copies."""
    mu, y, w = fit.family.linkinv(eta), fit.getME("y"), np.asarray(fit.prior_weights)
    scale, theta = fit.sigma() ** 2 / w, fit.family.theta
    return {
        "binomial": lambda: stats.binom.logpmf(np.rint(y * w), w, mu),
        "poisson": lambda: w * stats.poisson.logpmf(y, mu),
        "negative.binomial": lambda: w * stats.nbinom.logpmf(y, theta, theta / (theta + mu)),
        "Gamma": lambda: stats.gamma.logpdf(y, 1 / scale, scale=mu * scale),
        "gaussian": lambda: stats.norm.logpdf(y, mu, np.sqrt(scale)),
        "inverse.gaussian": lambda: stats.invgauss.logpdf(y, mu * scale, scale=1 / scale),
    }[fit.family.parent]()


def dense_laplace(fit):
    family, fixed = fit.family, np.asarray(fit.getME("X")) @ fit.getME("beta")
    z, w = fit.sigma() * (fit.getME("Z") @ fit.getME("Lambda")).toarray(), np.asarray(fit.prior_weights)

    def working(u):
        mu, slope = family.linkinv(eta := fixed + z @ u), family.mu_eta(eta)
        ratio = w * slope / family.variance(mu) / fit.sigma() ** 2
        return z.T @ (ratio * (fit.getME("y") - mu)) - u, ratio * slope

    u = optimize.root(lambda u: working(u)[0], np.zeros(z.shape[1]), tol=1e-13).x
    determinant = np.linalg.slogdet(z.T * working(u)[1] @ z + np.eye(len(u)))[1]
    return -2 * log_densities(fit, fixed + z @ u).sum() + u @ u + determinant


MODELS = [
    *(("share", binomial(link)) for link in ("logit", "probit", "cloglog", "cauchit")),
    *(("count", family) for family in (poisson(), poisson("sqrt"), None)),
    *(
        ("size", family)
        for family in (Gamma("log"), Gamma("identity"), gaussian("log"), inverse_gaussian("log"))
    ),
]
every_model = pytest.mark.parametrize(("response", "family"), MODELS)


def fitted(response, family, random, **options):
    formula, options = f"{response} ~ x + {random}", options | {"data": rows(), "weights": "w"}
    return glmer(formula, family=family, **options) if family else glmer_nb(formula, **options)


@every_model
def test_the_criterion_is_the_dense_laplace_approximation(response, family):
    fit = fitted(response, family, "(x | g) + (1 | h)")
    assert -2 * fit.logLik() == pytest.approx(dense_laplace(fit), abs=1e-7)


@every_model
def test_quadrature_gives_the_integral(response, family):
    fit = fitted(response, family, "(1 | g)", nAGQ=25)
    spread, fixed = fit.VarCorr().stddev["g"].iloc[0], np.asarray(fit.predict(re_form="~0"))
    grid = np.linspace(-7, 7, 1401)
    logs = np.nan_to_num(log_densities(fit, fixed + spread * grid[:, None]), nan=-1e300)
    if fit.family.link == "sqrt":
        logs[fixed + spread * grid[:, None] < 0] = -1e300
    groups = logs @ np.eye(9)[rows().g] + stats.norm.logpdf(grid)[:, None]
    assert fit.logLik() == pytest.approx(special.logsumexp(groups, axis=0, b=0.01).sum(), abs=1e-5)


@every_model
@pytest.mark.parametrize(
    ("random", "nodes"), [("(x | g) + (1 | h)", 0), ("(x | g) + (1 | h)", 1), ("(0 + x | g)", 4)]
)
def test_the_gradient_is_the_slope_of_the_criterion(response, family, random, nodes):
    fit = fitted(response, family, random, nAGQ=nodes)
    problem, start = (
        fit._coordinates.integral(fit.model_data, fit.family, nodes),
        fit._coordinates.inner(fit.getME("beta")),
    )
    here = np.concatenate(
        [0.2 * problem.structure.identity() + 0.05, [0.3] * problem.has_shape, start[: 2 * nodes]]
    )
    point, move = problem.at(here, start=start), 1e-5 * np.cos(np.arange(len(here)))
    change = problem.at(here + move, point).value - problem.at(here - move, point).value
    assert 2 * point.gradient @ move == pytest.approx(change, rel=1e-5)


def test_hard_designs_are_fitted_as_well_as_by_lme4_and_without_warnings():
    for seed, reached in pd.read_csv(RECORDED).criterion[::23].items():
        formula, frame, family = design(seed)
        assert not -2 * glmer(formula, frame, FAMILIES[family]).logLik() > reached + 1e-6, seed


def test_the_profile_of_a_coefficient_is_that_of_fits_with_an_offset():
    sleep = data("sleepstudy")
    fit = glmer("Reaction ~ Days + (1 | Subject)", sleep, Gamma("log"))
    for end in fit.confint("Days").iloc[0]:
        held = glmer("Reaction ~ (1 | Subject)", sleep, Gamma("log"), offset=end * sleep.Days)
        assert 2 * (fit.logLik() - held.logLik()) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)
