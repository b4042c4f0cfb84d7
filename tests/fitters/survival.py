from rlike import coxph, predict, survreg
from tests.fitters.registry import Fitter

FORMULA = "Surv(exp(y), visits > 0) ~ x1 + x2 + log(size) + group"


class Cox(Fitter):
    def predict_on_grid(self, fit, grid):
        return predict(fit, grid, reference="zero")


class Parametric(Fitter):
    def predict_on_grid(self, fit, grid):
        return predict(fit, grid, type="lp")


FITTERS = [
    Cox(coxph, FORMULA, on_dask=False, exceptions={"test_glance_is_one_row": "R's nobs counts the events."}),
    Parametric(survreg, FORMULA, on_dask=False),
]
