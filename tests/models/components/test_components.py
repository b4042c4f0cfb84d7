import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import rlike
from rlike import MSEP, compare, cross_validate, data, lm, pcr, plsr, prcomp, set_seed
from rlike.errors import RlikeError, RlikeWarning

CARS = data("mtcars")
SEEDS = st.integers(0, 10**6)
FITTERS = st.sampled_from([pcr, plsr])
both = pytest.mark.parametrize("fitter", [pcr, plsr])


def frame_of(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def by_definition(fitter, x, y, ncomp):
    """Least squares within the leading singular vectors, or within the Krylov space of X'y."""
    x, y = x - x.mean(axis=0), y - y.mean()
    if fitter is pcr:
        basis = np.linalg.svd(x)[2][:ncomp].T
    else:
        basis = (x.T @ y)[:, None]
        for _ in range(ncomp - 1):
            basis = np.linalg.qr(np.column_stack([basis, x.T @ (x @ basis[:, -1])]))[0]
    return basis @ np.linalg.lstsq(x @ basis, y, rcond=None)[0]


@given(SEEDS, FITTERS, st.integers(6, 30), st.integers(4, 30), st.integers(1, 4), st.booleans())
def test_coefficients_follow_the_definition_on_tall_and_wide_data(seed, fitter, n, p, ncomp, scale):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, p)) * rng.uniform(0.2, 5, p) + 100, rng.normal(size=n)
    expected = by_definition(fitter, x / x.std(axis=0, ddof=1) if scale else x, y, ncomp)
    np.testing.assert_allclose(
        fitter("y ~ .", ncomp, data=frame_of(x, y), scale=scale).coef(), expected, atol=1e-9
    )


@given(SEEDS, FITTERS, st.integers(8, 40), st.integers(1, 6), st.integers(1, 40), st.sampled_from([0, 1e4]))
def test_components_stop_at_the_rank_with_the_shortest_solution(seed, fitter, n, rank, extra, shift):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, rank + extra)), rng.normal(size=n)
    fit = fitter("y ~ .", data=frame_of(x + shift, y))
    assert fit.ncomp == rank
    np.testing.assert_allclose(fit.coef(), np.linalg.pinv(x - x.mean(axis=0), 1e-9) @ y, atol=1e-7)


@both
def test_a_fit_that_converges_early_stays_at_least_squares(fitter):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(900, 70)), rng.normal(size=900)
    x = np.column_stack([x, x[:, :10] + x[:, 10:20], np.full(900, 0.1)])
    fit = fitter("y ~ .", data=frame_of(x, y))
    assert fit.ncomp == 70
    assert fit.explvar().sum() == pytest.approx(100)
    np.testing.assert_allclose(fit.coef(), np.linalg.pinv(x - x.mean(axis=0), 1e-9) @ y, atol=1e-9)


@both
def test_columns_in_very_different_units_all_count(fitter):
    cars = CARS.assign(wt=CARS["wt"] * 1e-5, hp=CARS["hp"] * 1e4, qsec=CARS["qsec"] + 1e9)
    formula = "mpg ~ wt + hp + qsec"
    np.testing.assert_allclose(
        fitter(formula, data=cars).coef(intercept=True), lm(formula, cars).coef(), rtol=1e-6
    )


@both
def test_a_constant_response_is_refused(fitter):
    for rows in (CARS, CARS.head(3)):
        for validation in ("none", "LOO"):
            with pytest.raises(RlikeError, match="'mpg' is constant"):
                fitter("mpg ~ wt + hp + disp", data=rows.assign(mpg=0.1), validation=validation)


@both
@pytest.mark.parametrize("rows", [32, 9])
def test_validation_equals_refitting_and_cross_validate(fitter, rows):
    cars, folds = (
        CARS.drop(columns=["vs", "am"]).assign(a=CARS["wt"] ** 2, b=1 / CARS["hp"])[:rows],
        np.arange(rows) % 3,
    )
    fit = fitter("mpg ~ .", 3, data=cars, scale=True, validation="CV", segments=3, segment_type="interleaved")
    held_out = pd.concat(
        fitter("mpg ~ .", 3, data=cars[folds != fold], scale=True).predict(cars[folds == fold])
        for fold in range(3)
    ).loc[cars.index]
    np.testing.assert_allclose(fit.validation.pred, held_out)
    expected = (held_out.sub(cars["mpg"], axis=0) ** 2).mean()
    np.testing.assert_allclose(MSEP(fit, "CV", intercept=False).val, expected)
    np.testing.assert_allclose(cross_validate(fit, foldid=folds).cvm.iloc[1:], expected)


def test_segments_pass_to_another_fit_counted_from_either_end():
    set_seed(1)
    fit = pcr("mpg ~ .", 3, data=CARS, validation="CV")
    for segments in (fit.validation.segments, [rows - 1 for rows in fit.validation.segments]):
        np.testing.assert_allclose(
            rlike.update(fit, segments=segments).validation.PRESS, fit.validation.PRESS
        )


@both
def test_a_comparison_has_coefficients_on_the_predictors_own_scale(fitter):
    fit = fitter("mpg ~ 0 + wt + hp", data=CARS, scale=True)
    table = compare({"LS": lm("mpg ~ wt + hp", CARS), "all": (fit, 2)}, CARS)
    np.testing.assert_allclose(table["all"], table["LS"])


def test_only_rows_with_gaps_are_reported_as_missing():
    assert "missingness" not in str(pcr("mpg ~ wt", data=CARS, subset="cyl > 4").summary())


def test_asking_past_the_rank_warns():
    with pytest.warns(RlikeWarning, match="reduced to 2, the rank"):
        assert plsr("mpg ~ wt + hp + I(wt + hp)", 3, data=CARS).ncomp == 2


def test_several_responses_and_models_get_a_column_each():
    fit = plsr("cbind(mpg, disp) ~ wt + hp", data=CARS)
    assert fit.predict(CARS, ncomp=1).columns.tolist() == ["mpg", "disp"]
    np.testing.assert_allclose(fit.predict(CARS)["disp", "2 comps"], lm("disp ~ wt + hp", CARS).fitted())
    rows = fit.tidy().query("response == 'disp' and ncomp == 1")
    np.testing.assert_allclose(rows["estimate"], fit.coef(1, intercept=True)["disp"])


def test_results_by_row_are_lazy_on_dask():
    cars = CARS.reset_index(drop=True)
    parts = dd.from_pandas(cars, npartitions=2)
    options = {"scale": True, "validation": "CV", "segments": 4, "segment_type": "consecutive"}
    lazy, fit = (plsr("mpg ~ wt + hp", data=rows, **options) for rows in (parts, cars))
    assert lazy.selectNcomp("onesigma") == fit.selectNcomp("onesigma")
    for verb in (rlike.scores, rlike.fitted, rlike.residuals):
        np.testing.assert_allclose(verb(lazy).compute(scheduler="synchronous"), verb(fit))
    lazy, fit = (prcomp("~ wt + hp", data=rows) for rows in (parts, cars))
    np.testing.assert_allclose(lazy.x.compute(scheduler="synchronous"), fit.x)


@given(SEEDS, st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_prcomp_is_the_singular_value_decomposition(seed, n, p, center):
    x = np.random.default_rng(seed).normal(size=(n, p))
    pca, centred = prcomp(x, center=center), x - center * x.mean(axis=0)
    axes = pca.rotation.to_numpy()
    np.testing.assert_allclose(pca.sdev * np.sqrt(max(n - 1, 1)), np.linalg.svd(centred)[1], atol=1e-10)
    np.testing.assert_allclose(axes.T @ axes, np.eye(min(n, p)), atol=1e-10)
    np.testing.assert_allclose(pca.x @ axes.T, centred, atol=1e-10)
    assert (axes.max(axis=0) >= -axes.min(axis=0) - 1e-8).all()


def test_signs_do_not_depend_on_the_order_of_rows():
    # Two scaled columns always have loadings of equal size.
    rng, pair = np.random.default_rng(1), CARS[["mpg", "wt"]]
    for _ in range(10):
        rotation = prcomp(pair.iloc[rng.permutation(32)], scale=True).rotation
        np.testing.assert_allclose(rotation, np.sqrt(0.5) * np.array([[1, 1], [-1, 1]]))


def test_prcomp_tidies_as_broom():
    pca = prcomp(CARS, rank=2)
    assert pca.tidy().iloc[1].tolist() == ["Mazda RX4", 2, pca.x.iloc[0, 1]]
    assert pca.tidy("rotation").columns.tolist() == ["column", "PC", "value"]
    assert pca.tidy("d")["cumulative"].iloc[-1] == 1
    np.testing.assert_allclose(pca.augment(CARS)[".fittedPC2"], pca.x["PC2"])
    np.testing.assert_allclose(pca.augment(newdata=CARS[:3])[".fittedPC1"], pca.x["PC1"][:3])
    assert pca.glance()["nobs"].tolist() == [32]


def small(formula="mpg ~ wt + hp", **options):
    return pcr(formula, data=CARS, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pcr("mpg ~ wt", CARS), "data="),
        (lambda: small(ncomp=3), "'ncomp' is 3"),
        (lambda: small("mpg ~ 1"), "no predictors"),
        (lambda: small("~ wt"), "no response"),
        (lambda: small("mpg ~ I(0 * wt)"), "constant"),
        (lambda: small("mpg ~ wt + offset(hp)"), "offset"),
        (lambda: small("mpg ~ wt + I(hp * 1e200)"), "too large"),
        (lambda: small(scale=[1, 0]), "positive.*'hp'"),
        (lambda: small(scale=[1, 2, 3]), "2 finite numbers"),
        (lambda: small(method="simpls"), "'method'"),
        (lambda: small(validation="CV", segments=33), "'segments' is 33"),
        (lambda: small(validation="CV", segments=[[1, 2], [3]]), "exactly once"),
        (lambda: small(validation="CV", length_seg=32), "'length_seg'"),
        (lambda: small(validation="LOO", subset="1:2"), "two rows"),
        (lambda: small().predict(CARS, ncomp=3), "has 2 components"),
        (lambda: small().coef(1.5), "whole number"),
        (lambda: small().selectNcomp(), "validation="),
        (lambda: small().RMSEP("CV"), "validation="),
        (lambda: small().RMSEP("test"), "'newdata'"),
        (lambda: small(validation="LOO").RMSEP(comps=1), "'comps'"),
        (lambda: small(validation="LOO").selectNcomp(nperm=1e7), "limit"),
        (lambda: cross_validate(small("cbind(mpg, disp) ~ wt")), "one response"),
        (lambda: compare({"PCR": (small(ncomp=1), 2)}), "has 1 components"),
        (lambda: prcomp("mpg ~ wt", data=CARS), "no response"),
        (lambda: prcomp("~ .", data=data("iris")), "Species"),
        (lambda: prcomp(CARS).predict(CARS[["mpg"]]), "cyl"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RlikeError, match=message):
        call()


@both
@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("unit", [1e-4, 1e-8, 1e-12, 1e-14, 1e-16, 1e-20])
def test_a_column_in_tiny_units_beside_aliased_ones_is_kept_or_named(fitter, width, unit):
    rng = np.random.default_rng(1)
    large, small = rng.normal(size=(20, 2)) @ rng.normal(size=(2, width)), rng.normal(size=20)
    frame = frame_of(large, large[:, 0] + small).assign(tiny=small * unit)
    try:
        outcome = fitter("y ~ .", data=frame)
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "'tiny'" in outcome
        assert unit < 1e-8
        outcome = fitter("y ~ .", data=frame, scale=True)
    np.testing.assert_allclose(outcome.fitted(outcome.ncomp), frame["y"], atol=1e-5)


def test_a_missing_logical_response_is_left_out_of_the_test_error():
    fit, gappy = pcr("I(mpg > 20) ~ wt + hp", data=CARS), CARS.assign(mpg=[np.nan, *CARS.mpg[1:]])
    with pytest.warns(RlikeWarning, match="1 rows"):
        found = MSEP(fit, newdata=gappy).val
    errors = fit.predict(CARS[1:], ncomp=2) - (CARS.mpg[1:] > 20)
    assert np.ravel(found)[-1] == pytest.approx((errors**2).mean())
