from rlike import rq
from tests.fitters.registry import Fitter

FITTERS = [Fitter(rq, options={"tau": 0.37}, on_dask=False)]
