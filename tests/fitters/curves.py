from rlike import loess, nls, smooth_spline
from tests.fitters.registry import Fitter

ONE_PREDICTOR = dict.fromkeys(
    ("test_update_is_a_fresh_fit", "test_writing_to_shared_memory_never_changes_an_answer"),
    "A smoothing spline has exactly one predictor, so no term can be added or dropped.",
)
FITTERS = [
    Fitter(loess, "y ~ x1 + x2", {"surface": "direct", "degree": 1}, on_dask=False),
    Fitter(smooth_spline, "y ~ x2", {"df": 4}, on_dask=False, exceptions=ONE_PREDICTOR),
    Fitter(
        nls,
        "y ~ a + b * x1 + exp(k * x2) + g * log(size)",
        {"start": {"a": 1, "b": 1, "k": -0.1, "g": 0}},
        on_dask=False,
    ),
]
