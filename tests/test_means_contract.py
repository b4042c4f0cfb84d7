"""For every model with estimates, marginal means are the averaged predictions on the grid."""

import itertools

import numpy as np
import pandas as pd
import pytest

import rlike
from rlike.errors import ArgumentError
from rlike.inference.estimated import Estimated
from tests.fitters.registry import every_fitter, training_rows

pytestmark = pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
AT = {"x1": [-1.0, 0.5, 2.0]}


def grid_by_hand(rows, names):
    """The last variable varies fastest."""
    values = {}
    for name in names:
        column = rows[name]
        is_factor = not pd.api.types.is_numeric_dtype(column) or column.nunique() == 2
        values[name] = AT.get(name) or (list(column.sort_values().unique()) if is_factor else [column.mean()])
    return pd.DataFrame(itertools.product(*values.values()), columns=list(values))


@every_fitter
def test_marginal_means_are_the_averaged_predictions_on_the_grid(fitter):
    rows = training_rows()
    fit = fitter.fit(rows)
    try:
        shown = rlike.ref_grid(fit).grid
    except ArgumentError as error:
        refusal = "has no marginal means" if isinstance(fit, Estimated) else "does not apply"
        assert refusal in str(error)  # noqa: PT017
        assert "no estimate for" not in str(error)  # noqa: PT017
        return
    names = [name for name in shown if name in rows and name not in str(fit.formula()).partition("~")[0]]
    outcomes = [name for name in shown if name not in names]
    grid = grid_by_hand(rows, names)
    predicted = pd.DataFrame(np.asarray(fitter.predict_on_grid(fit, grid), float).reshape(len(grid), -1))
    at = {name: values for name, values in AT.items() if name in names}
    assert names
    for name in names:
        expected = predicted.groupby(grid[name], sort=False).mean().to_numpy().ravel("F")
        means = rlike.emmeans(fit, [name, *outcomes], at=at)
        np.testing.assert_allclose(means.predict(), expected, atol=1e-9)
        assert (means.summary().SE > 0).all()


@every_fitter
def test_a_dask_fit_has_the_marginal_means_of_one_in_memory(fitter):
    dask = pytest.importorskip("dask.dataframe")
    rows = training_rows().reset_index(drop=True)
    fit = fitter.fit(rows)
    if not (fitter.on_dask and isinstance(fit, Estimated)):
        return
    lazy = fitter.fit(dask.from_pandas(rows, npartitions=3))
    expected, found = (rlike.emmeans(one, "~ 1", weights="proportional").summary() for one in (fit, lazy))
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), rtol=1e-6)
