from rlike import cv_glmnet, glmnet
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(glmnet, point={"s": 0.05}),
    Fitter(
        glmnet,
        "passed ~ x1 + x2 + group",
        {"family": "binomial"},
        {"s": 0.05},
        "logistic glmnet",
        on_dask=False,
    ),
    Fitter(cv_glmnet, options={"relax": True}),
]
