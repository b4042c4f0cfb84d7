"""lme and gls against the dense formulas of their likelihoods."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import linalg, optimize, signal

import rlike as rl
from rlike.errors import RlikeError


def panel(seed, groups=9, gaps=True):
    """Shuffled rows in groups of unequal size, with whole times `t`."""
    rng, parts = np.random.default_rng(seed), []
    for group in range(groups):
        size = rng.integers(1, 6) if group > 3 else 5
        t = np.sort(rng.choice(5, size, replace=False)) if gaps else np.arange(size)
        errors = signal.lfilter([1], [1, -0.5], rng.normal(size=5))[t] + rng.normal()
        parts.append(pd.DataFrame({"g": f"g{group}", "t": t, "e": errors}))
    d = pd.concat(parts, ignore_index=True)
    d["x"], d["v"] = rng.normal(size=len(d)), rng.uniform(1, 3, len(d))
    d["s"] = np.where(np.arange(len(d)) % 2, "a", "b")
    d["y"] = 1 + d.x + d.e * d.v**0.5
    return d.sample(frac=1, random_state=seed % 1000)


def arma_correlations(ar, ma, count):
    weights = signal.lfilter([1, *ma], [1, *-np.asarray(ar)], np.eye(1, 20_000)[0])
    return np.array([weights[lag:] @ weights[: len(weights) - lag] for lag in range(count)]) / (
        weights @ weights
    )


def unstructured(values, s, t):
    matrix = np.zeros((5, 5))
    matrix[np.triu_indices(5, 1)] = values
    return (matrix + matrix.T + np.eye(5))[s, t]


FORM = "~t | g"
CORRELATIONS = {
    "none": (None, lambda values, s, t: s == t),
    "AR1": (rl.corAR1(form=FORM), lambda values, s, t: values[0] ** abs(s - t)),
    "CAR1": (rl.corCAR1(form="~I(t / 3) | g"), lambda values, s, t: values[0] ** (abs(s - t) / 3)),
    "CompSymm": (rl.corCompSymm(form="~1 | g"), lambda values, s, t: np.where(s == t, 1, values[0])),
    "ARMA": (
        rl.corARMA([0.5, -0.3, 0.4, 0.2], FORM, 2, 2, fixed=True),
        lambda values, s, t: arma_correlations(values[:2], values[2:], 5)[abs(s - t)],
    ),
    "AR3": (
        rl.corARMA([0.5, -0.3, 0.2], FORM, 3, fixed=True),
        lambda values, s, t: arma_correlations(values, [], 5)[abs(s - t)],
    ),
    "MA": (rl.corARMA(form=FORM, q=1), lambda values, s, t: arma_correlations([], values, 5)[abs(s - t)]),
    "Symm": (rl.corSymm(np.linspace(0.5, 0.1, 10), FORM, fixed=True), unstructured),
}
VARIANCES = {
    "none": (None, lambda values, d: np.ones(len(d))),
    "Ident": (rl.varIdent(form="~1 | s"), lambda values, d: values[d.s].to_numpy()),
    "Power": (rl.varPower(form="~v | s"), lambda values, d: d.v.to_numpy() ** values[d.s].to_numpy()),
    "Exp": (rl.varExp(form="~v"), lambda values, d: np.exp(values["expon"] * d.v.to_numpy())),
    "Fixed": ("~1/v", lambda values, d: d.v.to_numpy() ** -0.5),
}


def error_covariance(d, correlation, variance, related, spread, sigma):
    t, same = d.t.to_numpy(), d.g.to_numpy()[:, None] == d.g.to_numpy()
    spreads = sigma * VARIANCES[variance][1](spread, d)
    return same * CORRELATIONS[correlation][1](related, t[:, None], t) * np.outer(spreads, spreads), same


def dense(d, covariance, reml):
    """The log-likelihood, the coefficients, their covariance, and the weighted residuals."""
    x, y, inverse = np.column_stack([np.ones(len(d)), d.x]), d.y.to_numpy(), np.linalg.inv(covariance)
    information = x.T @ inverse @ x
    coefficients = np.linalg.solve(information, x.T @ inverse @ y)
    left = y - x @ coefficients
    value = np.linalg.slogdet(covariance)[1] + left @ inverse @ left + (len(d) - 2 * reml) * np.log(2 * np.pi)
    value += reml * np.linalg.slogdet(information)[1]
    return -value / 2, coefficients, np.linalg.inv(information), inverse @ left


@pytest.mark.parametrize("correlation", CORRELATIONS)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(list(VARIANCES)), st.booleans(), st.booleans(), st.booleans())
def test_a_fit_has_the_dense_likelihood_of_its_estimates(correlation, seed, variance, reml, gaps, mixed):
    d, mixed = panel(seed, gaps=gaps), mixed and correlation != "CompSymm"
    options = {"correlation": CORRELATIONS[correlation][0], "weights": VARIANCES[variance][0]}
    options["method"] = "REML" if reml else "ML"
    fit = rl.lme("y ~ x", d, "~1 | g", **options) if mixed else rl.gls("y ~ x", d, **options)
    related = None if correlation == "none" else fit.modelStruct.corStruct.to_numpy()
    errors, same = error_covariance(d, correlation, variance, related, fit.modelStruct.varStruct, fit.sigma())
    between = fit.VarCorr().Variance.iloc[0] if mixed else 0
    value, coefficients, covariance, weighted = dense(d, errors + between * same, reml)
    assert float(fit.logLik()) == pytest.approx(value, abs=1e-7)
    np.testing.assert_allclose(fit.coefficients, coefficients, rtol=1e-7)
    np.testing.assert_allclose(
        fit.vcov(), covariance * (1 if reml or mixed else len(d) / (len(d) - 2)), rtol=1e-6
    )
    left = fit.resid().to_numpy()
    np.testing.assert_allclose(left, errors @ weighted, atol=1e-7)
    np.testing.assert_allclose(fit.resid(type="pearson"), left / np.sqrt(errors.diagonal()), atol=1e-7)
    assert (fit.resid(type="normalized") ** 2).sum() == pytest.approx(left @ np.linalg.solve(errors, left))


def criterion_of(d):
    def criterion(at):
        errors, same = error_covariance(d, "AR1", "Exp", np.tanh(at[1:2]), {"expon": at[2]}, np.exp(at[3]))
        return -dense(d, errors + np.exp(2 * at[0]) * same, True)[0]

    return criterion


def serial_fit(d):
    return rl.lme("y ~ x", d, "~1 | g", rl.corAR1(form=FORM), rl.varExp(form="~v"))


@pytest.mark.parametrize("seed", range(3))
def test_no_other_search_finds_a_higher_likelihood(seed):
    d = panel(seed)
    best = min(optimize.minimize(criterion_of(d), [0, start, 0, 0]).fun for start in (-0.5, 1))
    assert best - 1e-3 < -float(serial_fit(d).logLik()) < best + 1e-7


def test_intervals_rest_on_the_hessian_of_the_dense_likelihood():
    d = panel(4, groups=30)
    found = rl.intervals(serial_fit(d))
    ends = np.vstack(
        [np.log(found.reStruct.g), np.arctanh(found.corStruct), found.varStruct, np.log(found.sigma)]
    )
    criterion, at, steps = criterion_of(d), ends[:, 1], 1e-3 * np.eye(4)
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    hessian = [
        [sum(a * b * criterion(at + a * i + b * j) for a, b in signs) / 4e-6 for i in steps] for j in steps
    ]
    np.testing.assert_allclose(ends[:, 2] - at, 1.959964 * np.sqrt(linalg.inv(hessian).diagonal()), rtol=1e-4)


def test_the_origin_and_units_of_the_variables_change_nothing():
    d = panel(1, groups=20)
    fit = serial_fit(d)
    moved = serial_fit(d.assign(y=1e6 * d.y + 1e9, x=d.x + 1e6, v=1e-5 * d.v + 1, t=2 * d.t + 20_000))
    assert float(moved.logLik()) == pytest.approx(float(fit.logLik()) - (len(d) - 2) * np.log(1e6), abs=1e-6)
    np.testing.assert_allclose(moved.resid(type="normalized"), fit.resid(type="normalized"), atol=1e-5)


def test_a_plain_lme_is_the_fit_of_lmer():
    d = rl.data("Oats")
    fit = rl.lme("yield ~ nitro", d, {"Block": "~nitro", "Variety": "~1"})
    other = rl.lmer("yield ~ nitro + (nitro | Block) + (1 | Block:Variety)", d)
    assert float(fit.logLik()) == pytest.approx(float(other.logLik()), abs=1e-9)
    np.testing.assert_allclose(fit.fitted(), other.fitted(), rtol=1e-7)


def test_variances_from_fitted_values_are_a_fixed_point():
    d = rl.data("cars")
    fit = rl.gls("dist ~ speed", d, weights=rl.varPower())
    again = rl.gls("dist ~ speed", d.assign(mean=fit.fitted()), weights=rl.varPower(form="~mean"))
    np.testing.assert_allclose(again.coef(), fit.coef(), rtol=1e-6)


def test_one_long_series_needs_no_dense_matrix():
    y = signal.lfilter([1, 0.4], [1, -0.7], np.random.default_rng(0).normal(size=20_000))
    fit = rl.gls("y ~ 1", {"y": y}, rl.corARMA(p=1, q=1))
    np.testing.assert_allclose(fit.modelStruct.corStruct, [0.7, 0.4], atol=0.02)
    rows = pd.DataFrame({"y": y, "t": np.arange(len(y))}).sample(frac=0.7, random_state=1)
    fit = rl.gls("y ~ 1", rows, rl.corARMA(form="~t", p=1, q=1))
    np.testing.assert_allclose(fit.modelStruct.corStruct, [0.7, 0.4], atol=0.03)


@pytest.mark.parametrize(("ar", "ma"), [([0.98], [-0.5]), ([1.2, -0.25], []), ([], [0.6, -0.3])])
def test_long_gaps_in_an_arma_process_give_the_dense_normalized_residuals(ar, ma):
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"t": rng.choice([1, 1, 2, 7, 64, 133], 40).cumsum(), "y": rng.normal(size=40)})
    fit = rl.gls("y ~ 1", d, rl.corARMA(ar + ma, "~t", len(ar), len(ma), fixed=True))
    lags = np.abs(np.subtract.outer(*[d.t.to_numpy()] * 2))
    root = fit.sigma() * np.linalg.cholesky(arma_correlations(ar, ma, lags.max() + 1)[lags])
    np.testing.assert_allclose(fit.resid("normalized"), np.linalg.solve(root, fit.resid()), atol=1e-9)


def test_a_maximum_on_the_boundary_does_not_hide_the_higher_one_that_nlme_finds():
    d = panel(5188, 8, True).sort_values(["g", "t"])
    fit = rl.lme("y ~ x", d, "~x | g", rl.corAR1(form=FORM), rl.varIdent(form="~1 | s"), method="ML")
    assert float(fit.logLik()) == pytest.approx(-59.528998787, abs=1e-6)


def test_an_unseen_group_is_named_and_gets_nan():
    fit = rl.lme("y ~ x", panel(0), "~1 | g")
    with pytest.warns(UserWarning, match="'new'.*level=0"):
        found = fit.predict({"x": [0, 0], "g": ["g1", "new"]})
    assert np.isnan(found).tolist() == [False, True]


def test_variances_that_the_data_cannot_separate_get_a_warning_and_no_intervals():
    with pytest.warns(UserWarning, match="do not determine"):
        fit = rl.lme("distance ~ age", rl.data("Orthodont"), "~1 | Subject", rl.corCompSymm())
    with pytest.raises(RlikeError, match='which="fixed"'):
        rl.intervals(fit)


def test_the_table_has_the_standard_errors_of_the_summary():
    fit = rl.lme("distance ~ age", rl.data("Orthodont"), "~1 | Subject", rl.corAR1(), method="ML")
    text = str(rl.modelsummary([fit], fmt=5))
    assert f"({fit.summary().tTable['Std.Error'].iloc[0]:.5f})" in text
    assert all(row in text for row in ("SD (Intercept Subject)", "Phi"))


def test_lrtest_takes_reml_only_for_the_same_fixed_effects():
    d = rl.data("Orthodont")
    plain, fit = rl.gls("distance ~ age", d), rl.lme("distance ~ age", d, "~1 | Subject")
    assert rl.lrtest(plain, fit)["Chisq"].iloc[1] == pytest.approx(rl.anova(plain, fit)["L.Ratio"].iloc[1])
    with pytest.raises(RlikeError, match="REML"):
        rl.lrtest(fit, rl.update(fit, fixed=". ~ . + Sex"))


def test_anova_takes_terms_or_combinations_but_not_both():
    with pytest.raises(RlikeError, match="not both"):
        rl.gls("y ~ x", panel(0)).anova(Terms="x", L=[1, 0])


def test_a_fit_survives_pickling_and_saving(tmp_path):
    weights = rl.varComb(rl.varIdent(form="~1 | s"), rl.varPower(form="~v", fixed=0.5))
    fit = rl.lme(
        "y ~ x", panel(2), {"g": rl.pdDiag("~x")}, rl.corAR1(form=FORM), weights, control=rl.lmeControl()
    )
    rl.saveRDS(fit, tmp_path / "fit.rds")
    for copy in (pickle.loads(pickle.dumps(fit)), rl.readRDS(tmp_path / "fit.rds")):
        assert str(copy.summary()) == str(fit.summary())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"random": None}, "needs random effects"),
        ({"random": "~1"}, "does not name its groups"),
        ({"random": "~1 | g + s"}, "lmer"),
        ({"random": "~1 | x"}, "a level for each row"),
        ({"subset": "g == 'g1'"}, "only one level"),
        ({"random": {"g": rl.pdDiag("~factor(t)")}}, "one column"),
        ({"fixed": "y ~ x + (1 | g)"}, "random term"),
        ({"weights": "v"}, "varFixed"),
        ({"weights": "~x"}, "must be positive"),
        ({"weights": rl.varPower(form="~t")}, "other than zero"),
        ({"weights": rl.varExp(form="~s")}, "numbers"),
        ({"weights": rl.varIdent(form="~1 | s", fixed={"c": 2})}, "'c'"),
        ({"correlation": rl.corAR1}, "structure such as"),
        ({"correlation": rl.corAR1(form="~I(t > 2) | g")}, "repeats within a group"),
        ({"correlation": rl.corARMA([0.9, 0.9], p=2)}, "stationary"),
        ({"control": {"sigma": 1}}, "sigma"),
        ({"control": {"maxIte": 1}}, "maxIter"),
    ],
)
def test_bad_input_gets_an_error_that_names_it(options, words):
    with warnings.catch_warnings(action="error"), pytest.raises(RlikeError, match=words):
        rl.lme(**{"fixed": "y ~ x", "data": panel(0), "random": "~1 | g"} | options)
