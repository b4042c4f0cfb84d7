"""Every model comes back from saveRDS as it was."""

import gzip

import numpy as np
import pytest

from rlike import readRDS, runif, saveRDS, set_seed, update
from tests.fitters.registry import every_fitter, new_rows, training_rows

pytestmark = pytest.mark.filterwarnings("error:.*(stored coefficients|prints otherwise)")


@every_fitter
def test_a_saved_fit_prints_and_predicts_as_it_did(fitter, tmp_path, capsys):
    rows = training_rows().sample(frac=1, random_state=0).assign(secret="not in the model")
    rows.iloc[3, rows.columns.get_loc("x2")] = np.nan
    fit, path = fitter.fit(rows), tmp_path / "fit.rds"
    set_seed(5)
    saveRDS(fit, path)
    capsys.readouterr()
    back = readRDS(path)
    drawn = runif(3)
    set_seed(5)
    assert drawn.tolist() == runif(3).tolist()
    assert capsys.readouterr().out == ""

    assert type(back) is type(fit)
    assert str(back) == str(fit)
    assert str(fitter.report(back)) == str(fitter.report(fit))
    assert str(fitter.predict(back, new_rows())) == str(fitter.predict(fit, new_rows()))
    content = gzip.decompress(path.read_bytes())
    for word in ("secret", "not in the model", "rlike.", "pandas", "numpy"):
        assert word.encode() not in content


@every_fitter
def test_a_fit_that_was_read_can_be_updated_and_saved_again(fitter, tmp_path):
    fit, path = fitter.fit(training_rows()), tmp_path / "fit.rds"
    saveRDS(fit, path)
    saveRDS(readRDS(path), path)
    changed = []
    for one in (fit, readRDS(path)):
        set_seed(2)
        changed.append(update(one, data=training_rows(seed=3)))
    assert str(fitter.report(changed[0])) == str(fitter.report(changed[1]))
