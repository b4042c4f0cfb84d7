from rlike import rlm
from tests.fitters.registry import Fitter

FITTERS = [Fitter(rlm, on_dask=False)]
