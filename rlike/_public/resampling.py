from rlike.numerics.random.draws import rbinom, rnorm, runif, sample
from rlike.numerics.random.stream import set_seed

__all__ = ["rbinom", "rnorm", "runif", "sample", "set_seed"]
