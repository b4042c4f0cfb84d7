from rlike import loess, nls, smooth_spline
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(loess, "y ~ x1 + x2", {"surface": "direct", "span": 0.9}, on_dask=False),
    Fitter(smooth_spline, "y ~ x2", {"df": 4}, on_dask=False),
    Fitter(
        nls,
        "y ~ a + b * x1 + exp(k * x2) + g * (group == 'high') + log(size) / 10",
        {"start": {"a": 1, "b": 1, "k": -0.1, "g": 0}},
        on_dask=False,
    ),
]
