from rlike import corAR1, gls, lme, predict, varIdent, varPower
from tests.fitters.registry import Fitter


class LmeFitter(Fitter):
    def predict_on_grid(self, fit, grid):
        return predict(fit, grid, level=0)


# The contract tests rename some columns in the formula alone, so the other arguments keep to the rest.
_ROWS = {"na_action": "na.omit", "method": "ML"}
_RANDOM = _ROWS | {"random": "~1 | I(size > 25)"}

FITTERS = [
    LmeFitter(lme, options=_RANDOM, on_dask=False),
    LmeFitter(
        lme, options=_RANDOM | {"weights": varPower(form="~size")}, label="weighted lme", on_dask=False
    ),
    Fitter(
        gls,
        options=_ROWS | {"correlation": corAR1(), "weights": varIdent(form="~1 | I(x2 > 0)")},
        on_dask=False,
    ),
]
