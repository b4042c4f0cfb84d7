import numpy as np

from rlike import feglm, feols, fepois, iv_robust, ivreg, lm_robust
from tests.fitters.registry import Fitter


class Absorbing(Fitter):
    def predict_on_grid(self, fit, grid):
        """Marginal means average over the groups."""
        groups = fit.fixef()["group"].index
        return np.mean([fit.predict(grid.assign(group=one), type="link") for one in groups], axis=0)


FITTERS = [
    Absorbing(feols, "y ~ x1 + x2 + log(size) | group", {"vcov": "hetero"}, on_dask=False),
    Fitter(feols, "y ~ log(size) + group | x1 ~ I(x1^3) + x2", label="feols with instruments", on_dask=False),
    Absorbing(fepois, "visits ~ x1 + x2 + log(size) | group", on_dask=False),
    Absorbing(feglm, "passed ~ x1 + x2 + log(size) | group", {"family": "probit"}, on_dask=False),
    Fitter(ivreg, "y ~ x1 + log(size) + group | I(x1^3) + x2 + log(size) + group", on_dask=False),
    Fitter(lm_robust, on_dask=False),
    Fitter(iv_robust, "y ~ x1 + log(size) + group | I(x1^3) + x2 + log(size) + group", on_dask=False),
]
