"""The generic of models with effects for groups."""

from typing import Any

from rlike.arguments import readable
from rlike.fits.forwarding import method_of


@readable
def fixef(object: object, *args: Any, **options: Any) -> Any:
    """The fixed effects of a fit.

    Parameters
    ----------
    object
        A fitted model.
    *args, **options
        The arguments of the fit's own method, such as `add_dropped` for a mixed model.

    Returns
    -------
    For a mixed model, a Series of the coefficients that all groups share. For `feols`, the absorbed effects.

    >>> from rlike import data, lmer
    >>> fixef(lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy"))).round(2).tolist()
    [251.41, 10.47]
    """
    return method_of(object, "fixef")(*args, **options)
