"""Every model has tidy, glance and augment, and they mean the same for each."""

import numpy as np
import pandas as pd

import rlike
from tests.fitters.registry import every_fitter, new_rows, training_rows


@every_fitter
def test_tidy_is_a_plain_table(fitter):
    table = rlike.tidy(fitter.fit(training_rows()))
    assert type(table) is pd.DataFrame
    assert len(table)
    assert table.index.equals(pd.RangeIndex(len(table)))
    assert table.columns.is_unique
    assert all(isinstance(name, str) for name in table.columns)


@every_fitter
def test_glance_is_one_row(fitter):
    row = rlike.glance(fitter.fit(training_rows()))
    assert type(row) is pd.DataFrame
    assert row["nobs"].tolist() == [len(training_rows())]


@every_fitter
def test_augment_keeps_new_rows_and_adds_their_predictions(fitter):
    fit, new = fitter.fit(training_rows()), new_rows()
    rows = rlike.augment(fit, newdata=new, **fitter.point)
    pd.testing.assert_frame_equal(new, new_rows())
    pd.testing.assert_frame_equal(rows[new.columns], new)
    assert all(name.startswith(".") for name in rows.columns.difference(new.columns))
    np.testing.assert_allclose(rows[".fitted"], fitter.predict(fit, new))


@every_fitter
def test_augment_defaults_to_the_rows_of_the_fit(fitter):
    data = training_rows()
    fit = fitter.fit(data)
    rows = rlike.augment(fit, **fitter.point)
    assert rows.index.equals(data.index)
    np.testing.assert_allclose(rows[".fitted"], fitter.predict(fit, data))
