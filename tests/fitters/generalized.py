from rlike import binomial, glm
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(glm, "passed ~ x1 + x2 + log(size) + group", {"family": binomial}, label="logistic glm"),
    Fitter(
        glm,
        "visits ~ poly(x1, 2) + x2 + group + offset(log(size))",
        {"family": "quasipoisson", "weights": "size"},
        label="quasi-Poisson glm",
    ),
    Fitter(glm, label="Gaussian glm"),
]
