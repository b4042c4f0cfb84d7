from rlike import binomial, glmer, glmer_nb
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(glmer, "passed ~ x1 + x2 + log(size) + (1 | group)", {"family": binomial}, on_dask=False),
    Fitter(glmer_nb, "size ~ x1 + x2 + (1 | group)", on_dask=False),
]
