from rlike import gam
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(gam, "y ~ s(x1, 3) + x2 + lo(size, span = 0.9) + group", label="backfitting", on_dask=False)
]
