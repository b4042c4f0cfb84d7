from rlike import bam, binomial, gam, nb
from tests.fitters.registry import Fitter


class WithRandomEffect(Fitter):
    def predict_on_grid(self, fit, grid):
        return fit.predict(grid, exclude="s(group)")


FITTERS = [
    Fitter(gam, "y ~ s(x1, k = 6) + s(x2, bs = 'cr', k = 5) + log(size) + group", label="Gaussian gam"),
    WithRandomEffect(bam, "y ~ te(x1, x2, k = 3) + s(group, bs = 're') + log(size)", {"weights": "size"}),
    Fitter(
        gam,
        "passed ~ s(x1, k = 5) + x2 + log(size) + group",
        {"family": binomial, "method": "REML"},
        label="logistic gam",
        on_dask=False,
    ),
    Fitter(
        gam,
        "visits ~ s(x1, k = 4, by = group) + x2 + group + offset(log(size))",
        {"family": nb()},
        label="negative binomial gam",
        on_dask=False,
    ),
]
