"""What inference needs to know of a fit: its estimates and their covariance, and its scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rlike.arrays import Bools, Floats, Ints, table
from rlike.errors import InputError, listing, warn
from rlike.numerics.blocks import Rows
from rlike.numerics.covariances import semidefinite_root
from rlike.numerics.triangle import column_norms

_ESTIMABLE_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Estimates:
    """A fit's parameters with their joint normal or t distribution."""

    names: tuple[str, ...]
    values: Floats
    """NaN where aliased."""
    root: Floats
    """A row for each estimable parameter. Their covariance is `scale` times root @ root.T."""
    terms: Ints
    """The term of each parameter, from 1. The intercept's is 0, and that of one outside the terms is -1."""
    df: float | Callable[[Floats], float] = math.inf
    """Infinite for z tests. A function takes contrasts, as rows over the estimable parameters."""
    scale: float = 1.0
    null_space: Floats | None = None
    """A column for each aliased parameter: a change of all of them that changes no fitted value."""
    supplied: Floats | None = None
    """A covariance from the user, which stands in for the fit's own. It may have no root."""

    @staticmethod
    def of_covariance(
        names: tuple[str, ...],
        values: Floats,
        covariance: Floats,
        terms: Ints,
        df: float | Callable[[Floats], float] = math.inf,
        null_space: Floats | None = None,
    ) -> "Estimates":
        """For a model that has the covariance of its estimable parameters, and no root of it."""
        sizes = np.sqrt(np.abs(covariance.diagonal()))
        sizes = np.where(sizes > 0, sizes, 1.0)
        if not np.isfinite(covariance).all():
            return Estimates(names, values, np.diag(sizes), terms, df, 1.0, null_space, covariance)
        root = sizes[:, None] * semidefinite_root(covariance / np.outer(sizes, sizes))
        return Estimates(names, values, root, terms, df, 1.0, null_space)

    def under(self, covariance: Floats | None) -> "Estimates":
        """With a covariance of the estimable parameters in place of the fit's own; None changes nothing."""
        return self if covariance is None else replace(self, supplied=covariance)

    @cached_property
    def estimable(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def estimable_names(self) -> tuple[str, ...]:
        return self.names if self.rank == len(self.names) else tuple(self.names[at] for at in self.estimable)

    @property
    def aliased_names(self) -> list[str]:
        return [self.names[at] for at in np.flatnonzero(np.isnan(self.values))]

    @property
    def rank(self) -> int:
        return len(self.estimable)

    def require_full_rank(self, advice: str) -> None:
        if self.rank < len(self.names):
            raise InputError(
                f"There are aliased coefficients in the model: {listing(self.aliased_names)}. {advice}"
            )

    def covariance(self, contrasts: Floats | None = None) -> Floats:
        """Of the estimable parameters, or of rows of contrasts of them."""
        if self.supplied is not None:
            return self.supplied if contrasts is None else contrasts @ self.supplied @ contrasts.T
        root = self.root if contrasts is None else contrasts @ self.root
        return self.scale * (root @ root.T)

    def covariance_table(self, complete: bool = True) -> pd.DataFrame:
        """With `complete`, aliased parameters have rows and columns of NaN."""
        if not complete:
            return table(self.covariance(), self.estimable_names, self.estimable_names)
        whole = np.full((len(self.names),) * 2, np.nan)
        whole[np.ix_(self.estimable, self.estimable)] = self.covariance()
        return table(whole, self.names, self.names)

    def errors(self, contrasts: Floats | None = None) -> Floats:
        """The standard errors of the estimable parameters, or of rows of contrasts of them."""
        if self.supplied is None:
            return np.asarray(
                column_norms((self.root if contrasts is None else contrasts @ self.root).T) * self.scale**0.5
            )
        variances = (
            self.supplied.diagonal()
            if contrasts is None
            else (contrasts @ self.supplied * contrasts).sum(axis=1)
        )
        if (variances < 0).any():
            # Two-way clustering often does this to the dummies of a cluster, and leaves the rest usable.
            warn("'vcov' gives a negative variance, whose standard error is NaN. See 'fix' in vcovCL().")
        return np.sqrt(np.where(variances < 0, np.nan, variances))

    def df_of(self, contrasts: Floats) -> float:
        """The denominator degrees of freedom for testing these contrasts together."""
        return self.df(contrasts) if callable(self.df) else self.df

    def each_df(self) -> Floats | float:
        """The degrees of freedom of each estimable parameter, or one number for all."""
        return np.array([self.df(row[None]) for row in np.eye(self.rank)]) if callable(self.df) else self.df

    def spread(self, values: Floats) -> Floats:
        """Rows for the estimable parameters, with rows of NaN put in for the aliased ones."""
        whole = np.full((len(self.names), *values.shape[1:]), np.nan)
        whole[self.estimable] = values
        return whole

    def not_estimable(self, contrasts: Floats) -> Bools:
        """For rows of contrasts of all the parameters: which aliased parameters each one depends on."""
        return np.asarray(self.aliasing(contrasts) != 0)

    def aliasing(self, contrasts: Floats) -> Floats:
        """How far each contrast moves with each aliased parameter. Rounding error is made zero."""
        if self.null_space is None:
            return contrasts[:, np.isnan(self.values)]
        # In standard errors, so that a column in large units, such as a timestamp, hides nothing.
        units = column_norms(self.root.T)
        units = np.where(units > 0, units, 1)
        largest = np.abs(self.null_space[self.estimable] / units[:, None]).max(axis=0, initial=0)
        noise = _ESTIMABLE_TOLERANCE * np.outer(np.abs(contrasts[:, self.estimable]) @ units, largest)
        moves = contrasts @ self.null_space
        return np.where(np.abs(moves) > noise, moves, 0.0)


@dataclass(frozen=True)
class Scores:
    """What a sandwich covariance is made of: `inverse_information` @ meat @ `inverse_information`.

    A fit by weighted least squares gives `rlike.fits.scores.LinearScores` instead, which also has leverages.
    """

    values: Floats
    """The derivatives of each row's log-likelihood, with a column for each estimable parameter."""
    inverse_information: Floats
    """The inverse of minus the derivative of their sum."""
    dispersion: float = 1.0
    """A factor that both parts leave out, since it cancels. It divides `estfun` and multiplies `bread`."""

    def rows(self) -> Rows:
        """The scores in blocks. Times `whitening` they give a meat M, and the sandwich is root M root'."""
        return Rows.of(self.values)

    @property
    def whitening(self) -> Floats:
        return np.eye(len(self.inverse_information))

    @property
    def root(self) -> Floats:
        return self.inverse_information
