"""The power of a t test, or the design that reaches a given power."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import match_option, numbers_in, public
from rlike.arrays import Floats
from rlike.errors import InputError, listing
from rlike.numerics.noncentral_t import critical_values, upper_tail, upper_tails
from rlike.reports.base import Report, Section
from rlike.rtext import format_numbers

_TYPES = {
    "two.sample": ("Two-sample", "n is number in *each* group"),
    "one.sample": ("One-sample", None),
    "paired": ("Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}
_MANY_DESIGNS = 200
_RANGES = {
    "n": (1, np.inf),
    "delta": (-np.inf, np.inf),
    "sd": (0, np.inf),
    "sig_level": (0, 1),
    "power": (0, 1),
}


@dataclass(frozen=True, eq=False)
class PowerTest(Report):
    """A power calculation: `n`, `delta`, `sd`, `sig_level`, `power`, `alternative`, `note` and `method`."""

    n: Any
    delta: Any
    sd: Any
    sig_level: Any
    power: Any
    alternative: str
    note: str | None
    method: str

    def _numbers(self) -> dict[str, Floats]:
        return {name.replace("_", "."): np.atleast_1d(getattr(self, name)) for name in _RANGES}

    def tidy(self) -> pd.DataFrame:
        """A row for each design, under broom's names."""
        numbers = self._numbers()
        return pd.DataFrame(dict(zip(numbers, np.broadcast_arrays(*numbers.values()), strict=True)))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("", f"     {self.method} ", "")
        for name, values in self._numbers().items():
            yield f"{name:>15} = {', '.join(text.strip() for text in format_numbers(values, digits))}"
        yield from (f"    alternative = {self.alternative}", "")
        if self.note:
            yield from (f"NOTE: {self.note}", "")


def _power(design: dict[str, Any], groups: int, sides: int, strict: bool) -> Any:
    """Of numbers, or of arrays that may hold one number."""
    n, chance = design["n"], design["sig_level"] / sides
    df, shift = (n - 1) * groups, (n / groups) ** 0.5 * design["delta"] / design["sd"]
    shifts = [shift, -shift] if strict and sides == 2 else [shift]
    if isinstance(n, float) or max(len(shift), len(chance)) < _MANY_DESIGNS:
        critical = -special.stdtrit(df, chance)
        return sum(upper_tail(critical, df, one) for one in shifts)
    critical = critical_values(chance, df)
    return sum(upper_tails(critical, df, one) for one in shifts)


def _solve(gap: Callable[[float], float], unknown: str, start: float) -> float:
    """The root of `gap`, which is monotone. The search is on a scale that covers the unknown's range."""
    from scipy.optimize import brentq

    def value(position: float) -> float:
        if unknown == "sig_level":
            return float(special.expit(position))
        return float((unknown == "n") + start * np.exp(position))

    for reach in (1, 2, 4, 8, 16, 32):
        # With under a tenth of a degree of freedom the critical value overflows.
        low = max(-reach, -2) if unknown == "n" else -reach
        if gap(value(low)) * gap(value(reach)) <= 0:
            return value(brentq(lambda position: gap(value(position)), low, reach, xtol=1e-13))
    raise InputError(
        f"No '{unknown}' gives this 'power'. Check it against 'sig_level' and the sign of 'delta'."
    )


@public
def power_t_test(
    n: ArrayLike | None = None,
    delta: ArrayLike | None = None,
    sd: ArrayLike | None = 1,
    sig_level: ArrayLike | None = 0.05,
    power: ArrayLike | None = None,
    type: str = "two.sample",
    alternative: str = "two.sided",
    strict: bool = False,
    tol: float | None = None,
) -> PowerTest:
    """The power of a t test, or whichever one of its other four quantities is None.

    Parameters
    ----------
    n
        The number of observations in each group.
    delta, sd
        The true difference in means, and the standard deviation.
    sig_level, power
        The chances of rejecting the null hypothesis when it is true, and when the difference is `delta`.
    type
        "two.sample", "one.sample" or "paired".
    alternative
        "two.sided" or "one.sided".
    strict
        Whether a rejection on the wrong side counts towards the power.
    tol
        Not needed: the unknown is found to full precision.

    Returns
    -------
    A report with all five quantities. Vectors among them give a vector.

    >>> round(power_t_test(n=20, delta=1).power, 4)
    0.869
    """
    type = match_option(type, "type", tuple(_TYPES))
    alternative = match_option(alternative, "alternative", ("two.sided", "one.sided"))
    given = dict(zip(_RANGES, (n, delta, sd, sig_level, power), strict=True))
    design = {name: numbers_in(value, name) for name, value in given.items() if value is not None}
    if len(design) != 4:
        raise InputError(f"Exactly one of {listing(list(given))} must be None, to be worked out.")
    for name, values in design.items():
        low, high = _RANGES[name]
        if not ((values > low) & (values < high)).all():
            raise InputError(f"'{name}' must lie strictly between {low} and {high}.")
    if len({len(values) for values in design.values()} - {1}) > 1:
        raise InputError(f"The vectors among {listing(list(design))} must have the same length.")
    options = 1 + (type == "two.sample"), 1 + (alternative == "two.sided"), strict
    if "delta" in design and alternative == "two.sided":
        design["delta"] = np.abs(design["delta"])
    [unknown] = given.keys() - design.keys()

    def solved(known: dict[str, float]) -> float:
        start = {"delta": known.get("sd", 1), "sd": abs(known.get("delta", 1)) or 1}.get(unknown, 1)
        return _solve(
            lambda value: float(_power(known | {unknown: value}, *options)) - known["power"], unknown, start
        )

    if unknown == "power":
        design[unknown] = _power(design, *options)
    else:
        rows = [[*map(float, row)] for row in np.broadcast(*design.values())]
        design[unknown] = np.array([solved(dict(zip(design, row, strict=True))) for row in rows])
    parts = {name: float(values[0]) if len(values) == 1 else values for name, values in design.items()}
    title, note = _TYPES[type]
    return PowerTest(**parts, alternative=alternative, note=note, method=f"{title} t test power calculation")
