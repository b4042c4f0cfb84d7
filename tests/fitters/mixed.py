from rlike import lmer
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(lmer, "y ~ x2 + log(size) + (1 | group)"),
    Fitter(
        lmer,
        "y ~ x1 + x2 + (x1 | group) + (1 | passed)",
        {"REML": False, "weights": "size"},
        label="crossed lmer",
    ),
]
