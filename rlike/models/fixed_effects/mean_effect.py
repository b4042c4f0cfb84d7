"""The mean of the fixed effects, as an intercept with a standard error, for marginal means."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, starmap

import numpy as np

from rlike.arrays import Floats
from rlike.design.groups import Grouping
from rlike.models.fixed_effects.groups import connected_sets, factors_of
from rlike.models.fixed_effects.regression import Regression
from rlike.numerics.absorbing import MAX_ITERATIONS, TOLERANCE, SchurComplement
from rlike.numerics.blocks import Rows


@dataclass(frozen=True)
class WithMeanEffect(Regression):
    """A regression whose covariance has the mean fixed effect as its first coefficient.

    That mean counts each group once, and is `shares` @ (y - Xb). The shares lie in the span of the weighted
    dummies, so they extend the orthonormal basis of what the fixed effects leave of X by one column.
    """

    columns: list[int]
    """The system's columns that have estimates."""
    shares: Floats
    norm: float

    @staticmethod
    def of(regression: Regression, columns: list[int], fixed: Sequence[Grouping]) -> "WithMeanEffect | None":
        """None if the mean depends on which groups are the references."""
        weights = regression.system.columns.weights
        weights = np.ones(regression.n) if weights is None else weights
        if not all(starmap(_sets_have_equal_shares, combinations(fixed, 2))):
            return None
        if (shares := _row_shares(fixed, weights)) is None:
            return None
        parts = regression.system, regression.solution, regression.projected, regression.error
        return WithMeanEffect(*parts, columns, shares, float(np.linalg.norm(shares / np.sqrt(weights))))

    def covariance_root(self) -> Floats:
        blocks = self.system.columns.rows().blocks()
        means = np.sum([self.shares[span] @ block for span, block, _ in blocks], axis=0)
        root = np.pad(self.solution.inverse, (1, 0))
        root[0] = self.norm, *(-means[self.columns] @ self.solution.inverse)
        return root

    def score_rows(self) -> Rows:
        slopes, own = super().score_rows(), self.shares * self.residuals() / self.norm

        def fill(out: Floats, span: slice) -> None:
            out[:, 0] = own[span]
            slopes.fill(out[:, 1:], span)

        return Rows(slopes.count, slopes.width + 1, fill)


def _sets_have_equal_shares(first: Grouping, second: Grouping) -> bool:
    """Whether each connected set holds the same share of the groups of both fixed effects."""
    left, right = map(np.bincount, connected_sets(first, second))
    return np.array_equal(left * second.levels.count, right * first.levels.count)


def _row_shares(fixed: Sequence[Grouping], weights: Floats) -> Floats | None:
    """W D a, for the dummies D and the a that makes it sum to 1 / G in each of a fixed effect's G groups."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    factors = factors_of(fixed)
    assert factors
    largest, others = fixed[factors.largest], [fixed[at] for at in factors.others]
    within = weights / np.bincount(largest.codes, weights)[largest.codes]
    shares = within / largest.levels.count
    if not others:
        return np.asarray(shares)
    wanted = np.concatenate([np.full(one.levels.count, 1 / one.levels.count) for one in others])
    gaps = wanted - np.concatenate([np.bincount(one.codes, shares) for one in others])
    complement = SchurComplement.of(factors, weights)
    solution, failed = cg(
        LinearOperator((len(gaps),) * 2, lambda one: complement.times(one.reshape(-1, 1)), dtype=float),
        gaps,
        rtol=0,
        atol=TOLERANCE * float(np.linalg.norm(wanted)),
        maxiter=MAX_ITERATIONS,
        M=diags_array(1 / np.concatenate([np.bincount(one.codes, weights) for one in others])),
    )
    parts = np.split(solution, np.cumsum([one.levels.count for one in others])[:-1])
    added = np.sum([part[one.codes] for one, part in zip(others, parts, strict=True)], axis=0)
    added -= np.bincount(largest.codes, within * added)[largest.codes]
    return None if failed else np.asarray(shares + weights * added)
