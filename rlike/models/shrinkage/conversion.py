"""One penalty in the units of another program."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, numbers_in, public, whole_number
from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError
from rlike.fits.penalties import penalties
from rlike.models.shrinkage.base import one_or_all

_SCALES = ("textbook", "glmnet", "sklearn", "lm.ridge", "lars")
_ONLY_ALPHA = {"lm.ridge": 0.0, "lars": 1.0}


class Penalty(NamedTuple):
    """A penalty and its lasso share, which scikit-learn calls `alpha` and `l1_ratio`."""

    lambda_: Floats | float
    alpha: float


@public
def convert_lambda(
    lambda_: ArrayLike,
    from_: str,
    to: str,
    alpha: float | None = None,
    *,
    y: ArrayLike | None = None,
    n: int | None = None,
) -> Penalty:
    """The penalty that gives the same fit in "textbook", "glmnet", "sklearn", "lm.ridge" or "lars" units.

    The textbook form is RSS + λ Σ(alpha |β| + (1 - alpha) β²), on predictors of unit variance. "sklearn" is
    its Lasso and ElasticNet; its Ridge has the units of "lm.ridge".

    Parameters
    ----------
    lambda_
        The penalty, or several.
    from_, to
        The units that it has, and the units wanted.
    alpha
        The lasso's share of the penalty: by default 1, or 0 if either side is "lm.ridge".
    y
        The response, whose length and standard deviation enter the units.
    n
        The number of rows, which can replace `y` unless glmnet has a ridge term.

    Returns
    -------
    The penalty and the lasso's share of it, in the new units.

    >>> from rlike import convert_lambda
    >>> convert_lambda(40, "textbook", "glmnet", n=32)
    Penalty(lambda_=0.625, alpha=1.0)
    """
    source, target = _scale(from_, "from_"), _scale(to, "to")
    alpha = float("lm.ridge" not in (source, target)) if alpha is None else number(alpha, "alpha", 0.0, 1.0)
    for name in (source, target):
        if _ONLY_ALPHA.get(name, alpha) != alpha:
            raise InputError(f"'{name}' has only the penalty with alpha = {_ONLY_ALPHA[name]:g}.")
    count, sd = _size_and_sd(y, n, needs_sd=alpha < 1 and "glmnet" in (source, target))
    units = {
        "glmnet": np.array([2 * count, count / sd]),
        "sklearn": np.array([2 * count, count]),
        "lars": np.array([2 * count**0.5, 1]),
    }
    lasso, ridge = np.array([alpha, 1 - alpha]) * units.get(source, 1) / units.get(target, 1)
    return Penalty(
        one_or_all(penalties(lambda_, "lambda_") * (lasso + ridge)), float(lasso / (lasso + ridge))
    )


def _scale(name: object, argument: str) -> str:
    return match_option("lm.ridge" if name == "lm_ridge" else name, argument, _SCALES)


def _size_and_sd(y: ArrayLike | None, n: int | None, needs_sd: bool) -> tuple[int, float]:
    if y is None:
        if needs_sd:
            raise ArgumentError("glmnet's ridge term depends on the spread of the response, so give 'y'.")
        if n is None:
            raise ArgumentError("Give the response 'y', or the number of rows 'n'.")
        return whole_number(n, "n"), 1.0
    values = numbers_in(y, "y")
    if n is not None and n != len(values):
        raise InputError(f"'n' is {n!r}, but 'y' has {len(values):,} values.")
    if not np.isfinite(values).all() or not np.ptp(values):
        raise InputError("'y' must be finite and not constant.")
    return len(values), float(values.std())
