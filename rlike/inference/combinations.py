"""Linear combinations of a fit's estimates: what marginal means, contrasts and Tukey's differences are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.fits.estimates import Estimates

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Evaluated:
    """An entry for each combination. All three are NaN where it is not estimable."""

    values: Floats
    errors: Floats
    df: Floats


def interval_ends(found: Evaluated, bounds: Floats | float, side: int) -> tuple[Floats, Floats]:
    """The values less and plus `bounds` standard errors. A one-sided interval has an infinite end."""
    margins = bounds * found.errors
    lower, upper = (np.inf if side == end else margins for end in (-1, 1))
    return found.values - lower, found.values + upper


@dataclass(frozen=True)
class Combinations:
    """`rows` @ estimates + `constants`, with a column for every estimate. A row of NaN is undefined.

    With `pairs`, they are the differences of those rows, first less second. A thousand means have half a
    million differences, which are evaluated without a row for each.
    """

    estimates: Estimates
    rows: Floats
    constants: Floats
    pairs: tuple[Ints, Ints] | None = None

    @staticmethod
    def of(estimates: Estimates, rows: Floats, constants: Floats | None = None) -> "Combinations":
        return Combinations(estimates, rows, np.zeros(len(rows)) if constants is None else constants)

    def __len__(self) -> int:
        return len(self.rows if self.pairs is None else self.pairs[0])

    def take(self, chosen: Ints | slice) -> "Combinations":
        """These combinations, each with a row of its own."""
        if self.pairs is None:
            return Combinations(self.estimates, self.rows[chosen], self.constants[chosen])
        first, second = (side[chosen] for side in self.pairs)
        constants = self.constants[first] - self.constants[second]
        return Combinations(self.estimates, self.rows[first] - self.rows[second], constants)

    def plain(self) -> "Combinations":
        return self if self.pairs is None else self.take(slice(None))

    def differences(self, first: Ints, second: Ints) -> "Combinations":
        return replace(self.plain(), pairs=(first, second))

    def combined(self, weights: Floats) -> "Combinations":
        """A combination of these for each row of `weights`."""
        plain = self.plain()
        is_defined = plain._is_defined()
        rows, constants = (
            weights[:, is_defined] @ part[is_defined] for part in (plain.rows, plain.constants)
        )
        rows[weights[:, ~is_defined].any(axis=1)] = np.nan
        return Combinations(self.estimates, rows, constants)

    def transformed(self, function: Callable[[Floats], tuple[Floats, Floats]]) -> "Combinations":
        """By the delta method, for a function that gives its values and its slopes."""
        plain = self.plain()
        values, slopes = function(np.where(plain.is_estimable(), plain.values(), np.nan))
        return Combinations.through(self.estimates, plain.rows * slopes[:, None], values)

    @staticmethod
    def through(estimates: Estimates, rows: Floats, values: Floats) -> "Combinations":
        """Those with these rows that take these values at the estimates."""
        return Combinations(estimates, rows, values - Combinations.of(estimates, rows).values())

    def values(self) -> Floats:
        """With aliased estimates as zero, whether or not the result is estimable."""
        with np.errstate(invalid="ignore"):
            values = self.rows @ np.nan_to_num(self.estimates.values) + self.constants
            return values if self.pairs is None else values[self.pairs[0]] - values[self.pairs[1]]

    def is_estimable(self) -> Bools:
        estimates, is_defined = self.estimates, self._is_defined()
        if estimates.rank == len(estimates.names):
            return is_defined if self.pairs is None else is_defined[self.pairs[0]] & is_defined[self.pairs[1]]
        is_sound = is_defined & ~estimates.not_estimable(np.where(is_defined[:, None], self.rows, 0)).any(
            axis=1
        )
        if self.pairs is None:
            return np.asarray(is_sound)
        first, second = (is_sound[side] for side in self.pairs)
        found = first & second
        # What two means lack may cancel in their difference.
        doubtful = np.flatnonzero(~first & ~second)
        for part in np.array_split(doubtful, len(doubtful) * len(estimates.names) // _BLOCK_CELLS + 1):
            found[part] = self.take(part).is_estimable()
        return np.asarray(found)

    def covariance(self) -> Floats:
        return self.estimates.covariance(self.plain().rows[:, self.estimates.estimable])

    def whitened(self) -> Floats:
        """The rows in coordinates where the estimates are uncorrelated under the fit's own covariance."""
        return self.plain().rows[:, self.estimates.estimable] @ self.estimates.root

    @cached_property
    def evaluated(self) -> Evaluated:
        estimates, known = self.estimates, np.flatnonzero(self.is_estimable())
        values, errors, df = np.full((3, len(self)), np.nan)
        values[known] = self.values()[known]
        if self.pairs is None or callable(estimates.df) or len(self) <= len(self.rows) or not len(known):
            rows = self.take(known).rows[:, estimates.estimable]
            errors[known] = estimates.errors(rows) if len(known) else np.nan
        else:
            errors[known] = self._errors_of_pairs(*(side[known] for side in self.pairs))
        if callable(estimates.df):
            df[known] = [estimates.df(row[None]) if row.any() else np.nan for row in rows]
        else:
            df[known] = estimates.df
        return Evaluated(values, errors, df)

    def _errors_of_pairs(self, first: Ints, second: Ints) -> Floats:
        # What all the rows share would only cancel, and take digits with it.
        centred = np.where(self._is_defined()[:, None], self.rows - self.rows[first[0]], 0)
        products = Combinations.of(self.estimates, centred).covariance()
        variances = products[first, first] + products[second, second] - 2 * products[first, second]
        errors = np.sqrt(np.maximum(variances, 0))
        cancelled = np.flatnonzero(variances < 1e-6 * products[first, first])
        if len(cancelled):
            rows = self.rows[first[cancelled]] - self.rows[second[cancelled]]
            errors[cancelled] = self.estimates.errors(rows[:, self.estimates.estimable])
        return np.asarray(errors)

    def _is_defined(self) -> Bools:
        return np.asarray(np.isfinite(self.rows).all(axis=1) & np.isfinite(self.constants))
