"""The psi functions of M estimators, in MASS's form: the weight psi(u) / u, or the slope of psi."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, match_option, number, public
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.supplied import call_supplied


def _positive(value: float, argument: str) -> float:
    if not number(value, argument):
        raise InputError(f"'{argument}' must be positive, not 0.")
    return value


@public
def psi_huber(u: ArrayLike, k: float = 1.345, deriv: int = 0) -> Floats:
    """Huber's psi, which is linear up to `k` and constant beyond it.

    Parameters
    ----------
    u
        Residuals, in units of their scale.
    k
        The tuning constant. The default gives 95% efficiency for normal errors.
    deriv
        0 for the weights psi(u) / u, or 1 for the slopes of psi.

    Returns
    -------
    An array like `u`.

    >>> psi_huber([1, 2.69]).tolist()
    [1.0, 0.5]
    """
    sizes, k = np.abs(as_numbers(u, "u")), _positive(k, "k")
    return np.asarray((sizes <= k) * 1.0 if deriv else k / np.maximum(sizes, k))


@public
def psi_hampel(u: ArrayLike, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Floats:
    """Hampel's psi, which is linear up to `a`, constant up to `b`, and falls to zero at `c`.

    Parameters
    ----------
    u, deriv
        As in `psi_huber`.
    a, b, c
        The tuning constants, in rising order.

    Returns
    -------
    An array like `u`.

    >>> psi_hampel([1, 4, 9]).tolist()
    [1.0, 0.5, 0.0]
    """
    if not _positive(a, "a") <= number(b, "b") < number(c, "c"):
        raise InputError(f"Hampel's constants must have a <= b < c, not {a}, {b} and {c}.")
    sizes = np.abs(as_numbers(u, "u"))
    if deriv:
        return np.asarray((sizes <= a) - a / (c - b) * ((b < sizes) & (sizes <= c)))
    return np.asarray(a / np.maximum(sizes, a) * np.clip((c - sizes) / (c - b), 0, 1))


@public
def psi_bisquare(u: ArrayLike, c: float = 4.685, deriv: int = 0) -> Floats:
    """Tukey's biweight, which gives no weight to residuals beyond `c`.

    Parameters
    ----------
    u, deriv
        As in `psi_huber`.
    c
        The tuning constant. The default gives 95% efficiency for normal errors.

    Returns
    -------
    An array like `u`.

    >>> psi_bisquare([0, 5]).tolist()
    [1.0, 0.0]
    """
    squares = np.square(np.clip(as_numbers(u, "u") / _positive(c, "c"), -1, 1))
    return np.asarray((1 - squares) * (1 - (5 * squares if deriv else squares)))


_NAMED = {"psi.huber": psi_huber, "psi.hampel": psi_hampel, "psi.bisquare": psi_bisquare}


@dataclass(frozen=True)
class Psi:
    """A psi function with its tuning constants."""

    function: Callable[..., Any]
    constants: Mapping[str, float]

    @staticmethod
    def of(psi: object, constants: Mapping[str, float | None]) -> "Psi":
        if not callable(psi):
            psi = _NAMED[
                match_option(psi.replace("_", ".") if isinstance(psi, str) else psi, "psi", list(_NAMED))
            ]
        found = Psi(
            cast(Callable[..., Any], psi),
            {name: value for name, value in constants.items() if value is not None},
        )
        found(np.zeros(2), deriv=1)
        return found

    def __call__(self, u: ArrayLike, deriv: int = 0) -> Floats:
        if self.function in _NAMED.values():
            return np.asarray(self.function(u, deriv=deriv, **self.constants))
        given = call_supplied(lambda: self.function(u, deriv=deriv, **self.constants), "psi", "u and deriv")
        values = as_numbers(given, "psi")
        if values.shape != np.shape(u) or not np.isfinite(values).all() or (not deriv and (values < 0).any()):
            raise InputError("'psi' must give a finite number for each residual, and no negative weight.")
        return values
