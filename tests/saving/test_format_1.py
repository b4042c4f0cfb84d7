"""Files in format 1 open in every release. They are never written again.

`python -m tests.saving.test_format_1` writes a file for each model that has none.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlike import readRDS, saveRDS
from rlike.fits.fit import Fit
from tests.fitters.registry import declared, new_rows, training_rows

FOLDER = Path(__file__).with_name("format_1")
FITTERS = {re.sub(r"\W+", "_", one.label or one.function.__name__): one for one in declared()}


def predictions(fitter, fit, rows):
    table = pd.DataFrame(np.asarray(fitter.predict(fit, rows)).reshape(len(rows), -1))
    return table.infer_objects().rename(columns=str)


@pytest.mark.filterwarnings("error:.*(stored coefficients|prints otherwise)")
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.rds")), ids=lambda path: path.stem)
def test_a_stored_fit_prints_and_predicts_as_it_did(path):
    stored = readRDS(path)
    assert isinstance(stored["fit"], Fit)
    if stored["predicted"] is not None:
        now = predictions(FITTERS[path.stem], stored["fit"], stored["rows"])
        # What docs/saving.md promises of fitted values under another machine's rounding.
        slack = 1e-5 * np.abs(now.select_dtypes("number").to_numpy()).max(initial=0)
        pd.testing.assert_frame_equal(now, stored["predicted"], check_dtype=False, rtol=0, atol=slack)


def test_every_model_has_a_file():
    assert FITTERS.keys() <= {path.stem for path in FOLDER.glob("*.rds")}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, fitter in FITTERS.items():
        if not (path := FOLDER / f"{name}.rds").exists():
            fit = fitter.fit(training_rows())
            saveRDS({"fit": fit, "rows": new_rows(), "predicted": predictions(fitter, fit, new_rows())}, path)
