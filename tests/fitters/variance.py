from rlike import aov
from tests.fitters.registry import Fitter

FITTERS = [Fitter(aov)]
