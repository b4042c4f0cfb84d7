from rlike import knn_reg, pcr, plsr
from tests.fitters.registry import Fitter

FITTERS = [
    Fitter(pcr, options={"scale": True, "validation": "CV"}, point={"ncomp": 3}),
    Fitter(plsr, options={"ncomp": 4, "validation": "CV", "segments": 5}, point={"ncomp": 2}),
    Fitter(knn_reg, options={"k": 5}, on_dask=False),
]
