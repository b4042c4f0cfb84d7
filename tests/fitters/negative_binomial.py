from rlike import glm_nb
from tests.fitters.registry import Fitter

FITTERS = [Fitter(glm_nb, "size ~ x1 + x2 + group")]
