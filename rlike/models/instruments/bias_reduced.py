"""CR2 errors with Satterthwaite's degrees of freedom: Pustejovsky and Tipton (2018), JBES 36, 672-683."""

from collections.abc import Sequence

import numpy as np

from rlike.arrays import Floats
from rlike.design.groups import Grouping
from rlike.models.fixed_effects.groups import dummy_basis, is_nested
from rlike.models.fixed_effects.regression import Regression, dense
from rlike.numerics.cluster_sums import rows_by_size

_SINGULAR = 1e-10


def bias_reduced(
    regression: Regression, fixed: Sequence[Grouping], clusters: Grouping
) -> tuple[Floats, Floats]:
    """The meat, and the degrees of freedom of each coefficient.

    The residuals have the covariance (I - H)(I - H)' = I + U K U' if the errors have the identity, where U
    has few columns. So each cluster's adjustment, the inverse root of its block, is a small eigenproblem.
    """
    weights, rank = regression.system.columns.weights, regression.solution.rank
    basis = dense(regression.basis())
    loadings, kernel = _low_rank(basis, fixed, clusters, weights)
    weighted_basis = basis if weights is None else basis * np.sqrt(weights)[:, None]
    residuals, root = regression.residuals(), regression.solution.covariance_root()
    width = len(kernel)
    meat, moments = np.zeros((rank, rank)), np.zeros((rank, width, width))
    traces, squares = np.zeros((2, rank))
    for _, rows in rows_by_size(clusters.codes, clusters.levels.count, width * rank):
        u, adjusted = loadings[rows], weighted_basis[rows]
        frame, triangle = np.linalg.qr(u)
        eigenvalues, eigenvectors = np.linalg.eigh(triangle @ kernel @ triangle.mT)
        eigenvalues += 1
        gains = np.where(eigenvalues > _SINGULAR, np.maximum(eigenvalues, _SINGULAR) ** -0.5, 0.0) - 1
        frame = frame @ eigenvectors
        adjusted += frame @ (gains[..., None] * (frame.mT @ adjusted))
        sums = np.einsum("gi,gik->gk", residuals[rows], adjusted)
        meat += sums.T @ sums
        # The variance of a coefficient is a quadratic form in the errors. These are its first two moments.
        adjusted = adjusted @ root.T
        own, projections = np.einsum("gik,gik->kg", adjusted, adjusted), (u.mT @ adjusted).transpose(2, 0, 1)
        shared = np.einsum("kgr,kgr->kg", projections @ kernel, projections)
        traces += (own + shared).sum(axis=1)
        squares += (own * (own + 2 * shared)).sum(axis=1)
        moments += projections.mT @ projections
    products = kernel @ moments
    with np.errstate(divide="ignore", invalid="ignore"):
        return meat, traces**2 / (squares + np.einsum("kij,kji->k", products, products))


def _low_rank(
    basis: Floats, fixed: Sequence[Grouping], clusters: Grouping, weights: Floats | None
) -> tuple[Floats, Floats]:
    """U and K. Without weights, a fixed effect within the clusters changes nothing and can be left out."""
    nested = [one for one in fixed if weights is None and is_nested(one, clusters)]
    within = max(nested, key=lambda one: one.levels.count, default=None)
    others = [one for one in fixed if one is not within]
    basis = np.hstack(
        [basis, dummy_basis(others, np.ones(len(basis)) if weights is None else weights, within)]
    )
    identity = np.eye(basis.shape[1])
    if weights is None:
        return basis, -identity
    roots = np.sqrt(weights / weights.mean())[:, None]
    right = basis * roots
    return np.hstack([basis / roots, right]), np.block(
        [[right.T @ right, -identity], [-identity, 0 * identity]]
    )
