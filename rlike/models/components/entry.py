"""pcr and plsr: regression on derived directions, as in R's pls package."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.fits.refitting import record_fit
from rlike.models.components.fit import ComponentsFit
from rlike.models.components.options import Options, estimate

_SEGMENT_ARGUMENTS = ("segments", "segment_type", "length_seg")
_PARTIAL = ("kernelpls", "widekernelpls", "simpls", "oscorespls")


@public
def pcr(
    formula: FormulaLike,
    ncomp: int | None = None,
    *,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    method: str = "svdpc",
    scale: bool | ArrayLike = False,
    center: bool = True,
    validation: str = "none",
    segments: int | Sequence[ArrayLike] = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Environment | None = None,
) -> ComponentsFit:
    """Regresses on the first 1, 2, ... `ncomp` principal components of the predictors; by default, all.

    Cross-validation learns the scaling again for each segment.

    Parameters
    ----------
    formula, data, subset, na_action, env
        As in `lm`.
    ncomp
        The most components; by default, all. They stop at the rank of the predictors.
    method
        "svdpc", the only one.
    scale
        Whether to divide each predictor by its standard deviation, or the numbers to divide by.
    center
        Whether to centre the predictors and the responses.
    validation
        "none", "CV" for cross-validation, or "LOO" to leave out each row in turn.
    segments
        The number of segments for "CV", or a list of each segment's row numbers.
    segment_type
        "random", "consecutive" or "interleaved".
    length_seg
        The number of rows in a segment, in place of `segments`.

    Returns
    -------
    A fit that holds every model up to `ncomp` components.

    >>> from rlike import RMSEP, data, pcr
    >>> RMSEP(pcr("mpg ~ wt + hp + qsec", data=data("mtcars"), validation="LOO"))
           (Intercept)  1 comps  2 comps  3 comps
    CV           6.123    4.154    3.947    2.770
    adjCV        6.123    4.147    3.939    2.764
    """
    call = record_fit(pcr, locals(), name="pls::pcr", dots=_SEGMENT_ARGUMENTS)
    options = Options(
        ("svdpc",), ncomp, method, scale, center, validation, segments, segment_type, length_seg
    )
    specification = specify(formula, data, subset=subset, na_action=na_action, env=env)
    return ComponentsFit(call, *estimate(specification, options), options)


@public
def plsr(
    formula: FormulaLike,
    ncomp: int | None = None,
    *,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    method: str = "kernelpls",
    scale: bool | ArrayLike = False,
    center: bool = True,
    validation: str = "none",
    segments: int | Sequence[ArrayLike] = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Environment | None = None,
) -> ComponentsFit:
    """Fits partial least squares with 1, 2, ... `ncomp` components.

    Parameters
    ----------
    formula, ncomp, data, subset, na_action, scale, center, validation, segments, segment_type, length_seg
        As in `pcr`.
    env
        As in `pcr`.
    method
        "kernelpls", "widekernelpls" and "oscorespls" define the same fit. "simpls" has scores of length
        one, and other coefficients if there are several responses.

    Returns
    -------
    A fit that holds every model up to `ncomp` components.

    >>> from rlike import data, explvar, plsr
    >>> explvar(plsr("mpg ~ .", 2, data=data("mtcars"), scale=True)).round().tolist()
    [58.0, 10.0]
    """
    call = record_fit(plsr, locals(), name="pls::plsr", dots=_SEGMENT_ARGUMENTS)
    options = Options(_PARTIAL, ncomp, method, scale, center, validation, segments, segment_type, length_seg)
    specification = specify(formula, data, subset=subset, na_action=na_action, env=env)
    return ComponentsFit(call, *estimate(specification, options), options)
