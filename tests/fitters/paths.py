from rlike import bayes_lm, bridge, cv_lars, lars, lm_ridge
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(lars, point={"s": 0.6, "mode": "fraction"}),
    Fitter(cv_lars, options={"K": 4, "plot_it": False}),
    Fitter(lm_ridge, options={"lambda_": [0, 2, 10]}, point={"lambda_": 5}),
    Fitter(bridge, options={"q": 1.5, "lambda_": 10}),
    Fitter(bayes_lm, options={"tau": 0.5}),
    Fitter(bayes_lm, options={"q": 1, "tau": 0.5, "draws": 200, "warmup": 60}, label="sampled bayes_lm"),
]
