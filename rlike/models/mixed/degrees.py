"""The denominator degrees of freedom of tests of a linear mixed model's fixed effects.

Contrasts are rows over the estimable coefficients. Times `root`, they are in the coordinates of `Profiled`,
where the estimates are uncorrelated with unit variance.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.arrays import Floats
from rlike.models.mixed.criterion import Profiled
from rlike.models.mixed.optimizer import Chart

# A direction of the parameters with less than this share of the curvature is not identified.
_UNIDENTIFIED = 1e-7


def _inverse(information: Floats) -> Floats:
    sizes = np.sqrt(np.abs(information.diagonal()))
    scales = np.outer(*[np.where(sizes > 0, sizes, 1.0)] * 2)
    values, vectors = np.linalg.eigh(information / scales)
    kept = values > _UNIDENTIFIED
    return np.asarray(vectors[:, kept] / values[kept] @ vectors[:, kept].T / scales)


@dataclass(frozen=True)
class Satterthwaite:
    """As in Kuznetsova, Brockhoff and Christensen (2017). A variance of zero is taken as known."""

    point: Profiled
    root: Floats

    @cached_property
    def _inverse_curvature(self) -> Floats:
        chart = Chart(self.point, self.point.structure.widths)
        inside, along = chart.is_inside, chart.jacobian[:, chart.is_inside]
        return np.asarray(along @ _inverse(chart.curvature(True)[np.ix_(inside, inside)]) @ along.T)

    def __call__(self, contrasts: Floats) -> float:
        _, sizes, axes = np.linalg.svd(contrasts @ self.root, full_matrices=False)
        axes = axes[sizes > 0]
        # The gradient of the logarithm of each independent contrast's variance.
        slopes = np.einsum("qa,iab,qb->qi", axes, self.point.fixed_derivatives, axes) - self.point.shrinkage
        each = 1 / (1 / self.point.problem.df + (slopes @ self._inverse_curvature * slopes).sum(axis=1))
        if len(each) < 2 or np.ptp(each) < 1e-8:
            return float(each.mean()) if len(each) else math.nan
        if each.min() <= 2:
            return 2.0
        mean = float((each / (each - 2)).sum())
        return 2 * mean / (mean - len(each))


@dataclass(frozen=True)
class KenwardRoger:
    """Kenward and Roger (1997), as in Halekoh and Højsgaard (2014), for a fit by REML.

    The last variance parameter scales all of V. That is a linear change from the residual variance, to which
    the method is invariant.
    """

    point: Profiled
    root: Floats

    @cached_property
    def _parameter_covariance(self) -> Floats:
        point = self.point
        traces = point.structure.gradient_of(point.traces)
        return 2 * _inverse(np.block([[point.information, traces[:, None]], [traces, point.problem.df]]))

    @cached_property
    def adjusted_root(self) -> Floats:
        """A root of the covariance of the estimates that allows for the variances being estimated."""
        first, second = self.point.fixed_derivatives, self.point.fixed_second_derivatives
        weights = self._parameter_covariance[:-1, :-1]
        inflation = np.einsum("ij,iajb->ab", weights, second) - (first @ np.tensordot(weights, first, 1)).sum(
            axis=0
        )
        return np.asarray(self.root @ np.linalg.cholesky(np.eye(len(self.root)) + 2 * inflation))

    def __call__(self, contrasts: Floats) -> float:
        return self.df_and_scale(contrasts)[0]

    def df_and_scale(self, contrasts: Floats) -> tuple[float, float]:
        """The scale multiplies the Wald F under the adjusted covariance."""
        q, weights = len(contrasts), self._parameter_covariance
        axes = np.linalg.qr((contrasts @ self.root).T)[0]
        projected = np.concatenate([axes.T @ self.point.fixed_derivatives @ axes, np.eye(q)[None]])
        traces = np.trace(projected, axis1=1, axis2=2)
        a1, a2 = (
            float(traces @ weights @ traces),
            float(np.einsum("ij,iab,jab->", weights, projected, projected)),
        )
        # With one contrast, or wherever an exact test exists, the formulas below come to this.
        if math.isclose(a1, q * a2, rel_tol=1e-9):
            return 2 * q / a2, 1.0
        b, g = (a1 + 6 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
        c1, c2, c3 = (part / (3 * q + 2 * (1 - g)) for part in (g, q - g, q + 2 - g))
        ratio = ((1 - a2 / q) / (1 - c2 * b)) ** 2 * (1 + c1 * b) / (1 - c3 * b)
        df = 4 + (q + 2) / (ratio - 1)
        return df, df * (1 - a2 / q) / (df - 2)
