from rlike.generics.generalized import confint_default, family
from rlike.models.generalized.entry import glm
from rlike.models.generalized.families import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from rlike.models.generalized.irls import glm_control
from rlike.selection.cv_glm import cv_glm

__all__ = [
    "Gamma",
    "binomial",
    "confint_default",
    "cv_glm",
    "family",
    "gaussian",
    "glm",
    "glm_control",
    "inverse_gaussian",
    "poisson",
    "quasi",
    "quasibinomial",
    "quasipoisson",
]
