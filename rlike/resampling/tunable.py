"""The verbs of every fit that can be fitted again to some of its rows."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.errors import InputError
from rlike.fits.fit import Fit
from rlike.fits.forwarding import method_of
from rlike.fits.refitting import record_fit
from rlike.resampling.bootstrap import Bootstrap, bootstrap_of
from rlike.resampling.classes import measured_by
from rlike.resampling.cross_validation import CrossValidation, cross_validation_of
from rlike.resampling.tuning import Tuning


class Tunable(Fit):
    """A fit that defines `tuning`, and so has `cross_validate`, `bootstrap` and a place in `compare`."""

    def tuning(self) -> Tuning:
        raise NotImplementedError

    @public
    def cross_validate(
        self: Any,
        nfolds: int = 10,
        foldid: ArrayLike | None = None,
        grid: ArrayLike | None = None,
        type_measure: str = "default",
    ) -> CrossValidation:
        """The cross-validated error along the fit's tuning parameter, or at its values in `grid`.

        Parameters
        ----------
        nfolds, foldid, grid, type_measure
            As in the function `cross_validate`.

        Returns
        -------
        A result with the error `cvm` and its standard error `cvsd` at each tuning value.
        """
        return cross_validate(self, nfolds, foldid, grid, type_measure)

    @public
    def bootstrap(self: Any, R: int = 1000, s: float | str | None = None, level: float = 0.95) -> Bootstrap:
        """Standard errors and intervals from `R` resamples of the rows, at the tuning value `s`.

        Parameters
        ----------
        R, s, level
            As in the function `bootstrap`.

        Returns
        -------
        A report of the coefficients' standard errors and percentile intervals.
        """
        return bootstrap_of(tuning_at(self, s, "s=value"), R, level)


@public
def cross_validate(
    fit: object,
    nfolds: int = 10,
    foldid: ArrayLike | None = None,
    grid: ArrayLike | None = None,
    type_measure: str = "default",
) -> CrossValidation:
    """The cross-validated error of a fit, and its standard error, along the fit's own tuning parameter.

    Each fold repeats all of the fitting, scaling and selection included.

    Parameters
    ----------
    fit
        A fitted model.
    nfolds
        The number of random folds, which are drawn as `cv_glmnet` draws them.
    foldid
        Each row's fold, in place of random ones.
    grid
        The tuning values to try; by default the fit's own.
    type_measure
        "class" scores a model of classes by its share of mistakes. "default" and "deviance" give the mean
        deviance, which for least squares is the squared error.

    Returns
    -------
    A result with the error `cvm` and its standard error `cvsd` at each tuning value. Its `coef` and
    `predict` use the one-standard-error choice.

    >>> from rlike import data, lm
    >>> fit = lm("mpg ~ wt + hp", data=data("mtcars"))
    >>> round(cross_validate(fit, nfolds=32).cvm, 3)
    7.703
    """
    method_of(fit, "cross_validate")
    call = record_fit(cross_validate, locals(), name="cross_validate")
    source = partial(_measured_tuning, cast(Fit, fit), type_measure)
    return cross_validation_of(
        replace(call, options={"fit": fit, **call.options}), source, nfolds, foldid, grid
    )


@public
def bootstrap(fit: object, R: int = 1000, s: float | str | None = None, level: float = 0.95) -> Bootstrap:
    """Standard errors and percentile intervals for a fit's coefficients, from `R` resamples of its rows.

    Parameters
    ----------
    fit
        A fitted model.
    R
        The number of resamples.
    s
        For a path, the value of its tuning parameter, which is held fixed.
    level
        The confidence level.

    Returns
    -------
    A report with the coefficients as `t0`, and a row of `t` for each resample.

    >>> from rlike import data, lm, set_seed
    >>> set_seed(1)
    >>> bootstrap(lm("mpg ~ wt", data=data("mtcars")), R=300).se.round(4).tolist()
    [2.3106, 0.6983]
    """
    result: Bootstrap = method_of(fit, "bootstrap")(R, s, level)
    return result


def tuning_of(fit: Fit) -> Tuning:
    """The fit's tuning. If its terms were searched for, each fold searches again."""
    tuning: Tuning = cast(Any, fit).tuning()
    return replace(tuning, reselect=fit._selection.reselect) if fit._selection else tuning


def _measured_tuning(fit: Fit, type_measure: str) -> Tuning:
    return measured_by(tuning_of(fit), type_measure)


def tuning_at(fit: Fit, s: object, spelling: str) -> Tuning:
    """The fit's tuning, held at the value that `s` names. `spelling` shows the user how to name one.

    A fit that has chosen values of its own, such as "min", knows their names in `_tuning_at`.
    """
    if hasattr(type(fit), "_tuning_at") and (s is None or isinstance(s, str)):
        return cast(Tuning, cast(Any, fit)._tuning_at(s or "1se"))
    tuning = tuning_of(fit)
    if s is None and tuning.chosen is None and np.size(tuning.grid) != 1:
        raise InputError(
            f"The fit is a path of {np.size(tuning.grid):,} models. Name one by its {tuning.parameter}, as "
            f"{spelling}, or pass cross_validate(fit) to have one chosen."
        )
    return replace(tuning, chosen=float(tuning.value(s)[0]))
