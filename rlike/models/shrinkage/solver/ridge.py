"""Ridge regression at any penalty, from one singular value decomposition."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.models.shrinkage.solver.problem import Problem
from rlike.numerics.threads import scipy_threads
from rlike.numerics.triangle import column_norms

# Among columns of one length, a direction below this share of the largest is rounding error.
_NEGLIGIBLE = 1e-11
# Columns whose lengths differ by more than this lose digits in the usual decomposition.
_GRADED = 1e3
_BISECTIONS = 70


@dataclass(frozen=True)
class RidgeSVD:
    """X = U diag(d) V' without its null directions, `effects` = U'y, and the RSS of least squares."""

    d: Floats
    v: Floats
    effects: Floats
    least_rss: float

    @staticmethod
    def of(problem: Problem) -> "RidgeSVD":
        lengths = column_norms(problem.x)
        with scipy_threads(min(problem.x.shape)):
            if lengths.max() > _GRADED * lengths.min(where=lengths > 0, initial=np.inf):
                u, d, v = _graded_svd(problem.x)
                even = np.linalg.svd(problem.normalized().x, compute_uv=False)
            else:
                u, d, rows = np.linalg.svd(problem.x, full_matrices=False)
                v, even = rows.T, d
        rank = min(int((even > _NEGLIGIBLE * even[0]).sum()), problem.most_slopes)
        effects = problem.y @ u[:, :rank]
        rest = problem.y - u[:, :rank] @ effects
        return RidgeSVD(d[:rank], v[:, :rank] * (lengths > 0)[:, None], effects, float(rest @ rest))

    @property
    def rank(self) -> int:
        return len(self.d)

    def shrinkage(self, lambdas: Floats) -> Floats:
        """d² / (d² + λ), by direction and penalty."""
        squares = np.square(self.d)[:, None]
        return np.asarray(squares / (squares + lambdas))

    def slopes(self, lambdas: Floats) -> Floats:
        """The ridge slopes, a column for each λ. At zero they are the minimum-norm least squares."""
        return self.v @ (self.shrinkage(lambdas) * (self.effects / self.d)[:, None])

    def df(self, lambdas: Floats) -> Floats:
        return np.asarray(self.shrinkage(lambdas).sum(axis=0))

    def rss(self, lambdas: Floats) -> Floats:
        return np.asarray(self.least_rss + np.square(self.effects) @ np.square(1 - self.shrinkage(lambdas)))

    def lambdas_for(self, df: Floats) -> Floats:
        """The penalties with these effective degrees of freedom: infinite at none, zero from the rank on."""
        lambdas = np.where(df > 0, 0.0, np.inf)
        between = (df > 0) & (df < self.rank)
        if between.any():
            wanted = df[between]
            # Were all singular values equal, the answer would be d² (rank / df - 1).
            low, high = np.log((self.rank - wanted) / wanted) + 2 * np.log(self.d[[-1, 0], None])
            for _ in range(_BISECTIONS):
                middle = (low + high) / 2
                too_free = self.df(np.exp(middle)) > wanted
                low, high = np.where(too_free, middle, low), np.where(too_free, high, middle)
            lambdas[between] = np.exp(high)
        return lambdas


def _graded_svd(x: Floats) -> tuple[Floats, Floats, Floats]:
    """U, d and V by Jacobi rotations, whose accuracy does not depend on the scales of rows or columns."""
    if len(x) < x.shape[1]:
        v, d, u = _graded_svd(x.T)
        return u, d, v
    d, u, v, work, *_ = lapack.dgejsv(x, joba=2, jobr=0, jobp=0)
    return u, d * (work[0] / work[1]), v
