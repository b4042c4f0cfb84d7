from rlike import lm
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(lm),
    Fitter(lm, "y ~ poly(x1, 2) + x2 * group", {"weights": "size"}, label="weighted lm"),
]
