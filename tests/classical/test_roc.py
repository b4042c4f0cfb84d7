"""ROC curves against counting every pair of a case and a control."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import rlike as rl

SCORES = st.lists(st.integers(-4, 4), min_size=2, max_size=12).map(np.array)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(SCORES, SCORES, st.sampled_from("<>"))
def test_the_curve_counts_pairs_and_calls(controls, cases, direction):
    curve, sign = rl.roc(controls=controls, cases=cases, direction=direction), 1 if direction == "<" else -1
    wins = (np.sign(sign * (cases[:, None] - controls)) + 1) / 2
    assert curve.auc == pytest.approx(wins.mean())
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    assert curve._curve.variance() == pytest.approx(variance)
    cuts = sign * curve.thresholds[:, None]
    np.testing.assert_allclose(curve.sensitivities, (sign * cases >= cuts).mean(axis=1))
    np.testing.assert_allclose(curve.specificities, (sign * controls < cuts).mean(axis=1))
    best = rl.coords(curve, "best", ret="youden").youden
    np.testing.assert_allclose(best, (curve.sensitivities + curve.specificities).max())
    parts = [rl.auc(curve, partial_auc=ends, partial_auc_focus="se") for ends in ((0, 0.3), (0.3, 1))]
    assert sum(parts) == pytest.approx(curve.auc)


def test_rows_are_paired_by_the_one_rule():
    d = rl.data("penguins").sample(frac=1, random_state=1)
    score = rl.fitted(rl.glm("sex ~ body_mass_g", "binomial", d))
    assert rl.auc(d.sex, score) == pytest.approx(rl.auc("sex ~ body_mass_g", d))
    with pytest.raises(ValueError, match="another order"):
        rl.roc(d.sex, d.body_mass_g.sort_index())


def test_results_pickle_and_keep_their_scores():
    scores = np.array([1.0, 3, 2, 5, 4, 6])
    curve = rl.roc([0, 0, 1, 0, 1, 1], scores, ci=True)
    shown = [repr(curve), repr(curve.auc)]
    scores[:] = 0
    assert [repr(pickle.loads(pickle.dumps(one))) for one in (curve, curve.auc)] == shown


def test_the_plot_draws_each_curve():
    first, second = (rl.roc(f"low ~ {name}", rl.data("birthwt")) for name in ("lwt", "age"))
    figure = rl.plot(first, print_auc=True, legacy_axes=True)
    (axes,) = rl.plot(second, add=True).axes
    assert axes.figure is figure
    assert [text.get_text() for text in axes.texts] == ["AUC: 0.613"]
    np.testing.assert_array_equal(axes.lines[-1].get_xydata().T, [second.specificities, second.sensitivities])
    with pytest.raises(TypeError, match="direction"):
        rl.roc([0, 1], [1, 2], dir="<")
