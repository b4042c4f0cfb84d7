from rlike import cv_regsubsets, regsubsets, stagewise
from tests.fitters.registry import Fitter

FITTERS = [Fitter(regsubsets, point={"id": 3}), Fitter(cv_regsubsets), Fitter(stagewise)]
