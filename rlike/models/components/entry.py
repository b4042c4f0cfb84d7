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

    `scale` divides each predictor by its standard deviation, or by the numbers given. `validation` is
    "none", "CV" or "LOO". "CV" uses `segments` (a count, or lists of row numbers), which are "random",
    "consecutive" or "interleaved". The scaling is learned again for each. Components stop at the rank.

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
    """Partial least squares with 1, 2, ... `ncomp` components. The arguments are those of `pcr`.

    The methods "kernelpls", "widekernelpls" and "oscorespls" define the same fit. "simpls" has scores of
    length one, and other coefficients if there are several responses.

    >>> from rlike import data, explvar, plsr
    >>> explvar(plsr("mpg ~ .", 2, data=data("mtcars"), scale=True)).round().tolist()
    [58.0, 10.0]
    """
    call = record_fit(plsr, locals(), name="pls::plsr", dots=_SEGMENT_ARGUMENTS)
    options = Options(_PARTIAL, ncomp, method, scale, center, validation, segments, segment_type, length_seg)
    specification = specify(formula, data, subset=subset, na_action=na_action, env=env)
    return ComponentsFit(call, *estimate(specification, options), options)
