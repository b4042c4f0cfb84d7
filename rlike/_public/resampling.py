from rlike.design.slicing import slice_rows
from rlike.generics.resampling import bootstrap, cross_validate
from rlike.numerics.random.draws import rbinom, rnorm, runif, sample, sample_int
from rlike.numerics.random.stream import set_seed
from rlike.selection.boot import boot
from rlike.selection.boot_ci import boot_ci
from rlike.selection.comparison import compare
from rlike.selection.stepwise import step, stepAIC

__all__ = [
    "boot",
    "boot_ci",
    "bootstrap",
    "compare",
    "cross_validate",
    "rbinom",
    "rnorm",
    "runif",
    "sample",
    "sample_int",
    "set_seed",
    "slice_rows",
    "step",
    "stepAIC",
]
