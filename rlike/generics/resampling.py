"""Cross-validation and the bootstrap, for any fit."""

from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.fits.forwarding import method_of
from rlike.resampling.bootstrap import Bootstrap
from rlike.resampling.cross_validation import CrossValidation


@public
def cross_validate(
    fit: object, nfolds: int = 10, foldid: ArrayLike | None = None, grid: ArrayLike | None = None
) -> CrossValidation:
    """The cross-validated error of a fit, and its standard error, along the fit's own tuning parameter.

    Each fold repeats all of the fitting, scaling and selection included. Folds are drawn as `cv_glmnet`
    draws them, unless `foldid` gives each row's. `grid` holds other tuning values than the fit's own.

    >>> from rlike import data, lm
    >>> fit = lm("mpg ~ wt + hp", data=data("mtcars"))
    >>> round(cross_validate(fit, nfolds=32).cvm, 3)
    7.703
    """
    result: CrossValidation = method_of(fit, "cross_validate")(nfolds, foldid, grid)
    return result


@public
def bootstrap(fit: object, R: int = 1000, s: float | str | None = None, level: float = 0.95) -> Bootstrap:
    """Standard errors and percentile intervals for a fit's coefficients, from `R` resamples of its rows.

    For a path, `s` is the value of its tuning parameter, which is held fixed.

    >>> from rlike import data, lm, set_seed
    >>> set_seed(1)
    >>> bootstrap(lm("mpg ~ wt", data=data("mtcars")), R=300).se.round(4).tolist()
    [2.3106, 0.6983]
    """
    result: Bootstrap = method_of(fit, "bootstrap")(R, s, level)
    return result
