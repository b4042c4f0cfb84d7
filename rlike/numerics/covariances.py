"""Roots and correlations of covariance matrices."""

import numpy as np

from rlike.arrays import Floats


def semidefinite_root(covariance: Floats) -> Floats:
    """A matrix R with RR' = `covariance`, once any negative eigenvalues are set to zero."""
    if not np.isfinite(covariance).all():
        return np.full_like(covariance, np.nan)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return np.asarray(eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))


def correlation_of(covariance: Floats) -> Floats:
    """For a covariance whose variances are positive."""
    deviations = np.sqrt(covariance.diagonal())
    return np.asarray(covariance / np.outer(deviations, deviations))
