"""The likelihood of censored times in a model of location and scale."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.expressions.survival_times import AFTER, BEFORE, BETWEEN, EXACT
from rlike.models.survival.laws import Derivatives, Law, censored_terms, exact_terms
from rlike.models.survival.partial_likelihood import weighted_gram
from rlike.numerics.cluster_sums import cluster_sums
from rlike.numerics.newton import Likelihood, Maximum, maximize


@dataclass(frozen=True)
class CensoredLikelihood:
    """The parameters are the coefficients of `x`, whose weighted columns are orthonormal, and then the log
    scale of each stratum, unless the law fixes it. `lower` and `upper` are less any offset.
    """

    law: Law
    x: Floats
    lower: Floats
    upper: Floats
    status: Floats
    weights: Floats
    strata: Ints

    @cached_property
    def scale_count(self) -> int:
        return 0 if self.law.scale else int(self.strata.max()) + 1

    @cached_property
    def _kinds(self) -> dict[int, Ints]:
        found = {kind: np.flatnonzero(self.status == kind) for kind in (AFTER, EXACT, BEFORE, BETWEEN)}
        return {kind: rows for kind, rows in found.items() if len(rows)}

    def spanning(self, x: Floats) -> "CensoredLikelihood":
        """The model of other columns, which must be independent."""
        factor = np.linalg.qr(x * np.sqrt(self.weights)[:, None], mode="r") if x.shape[1] else np.eye(0)
        return replace(self, x=x @ np.linalg.inv(factor))

    def scales(self, values: Floats) -> Floats:
        """Of each stratum."""
        return np.exp(values[self.x.shape[1] :]) if self.scale_count else np.array([self.law.scale])

    def terms(self, values: Floats) -> Derivatives:
        eta, scales, found = (
            self.x @ values[: self.x.shape[1]],
            self.scales(values),
            np.empty((6, len(self.x))),
        )
        for kind, rows in self._kinds.items():
            scale = scales if len(scales) == 1 else scales[self.strata[rows]]
            z = (self.lower[rows] - eta[rows]) / scale
            if kind == EXACT:
                parts = exact_terms(self.law, z, scale)
            elif kind == BETWEEN:
                parts = censored_terms(self.law, z, (self.upper[rows] - eta[rows]) / scale, scale)
            else:
                parts = censored_terms(
                    self.law, z if kind == AFTER else None, None if kind == AFTER else z, scale
                )
            for whole, part in zip(found, parts, strict=True):
                whole[rows] = part
        return Derivatives(*found)

    def by_scale(self, values: Floats) -> Floats:
        """A column for each scale, holding the values of its own rows."""
        return np.asarray(values[:, None] * (self.strata[:, None] == np.arange(self.scale_count)))

    def evaluate(self, values: Floats) -> Likelihood:
        g, dg, ddg, ds, dds, dsg = (part * self.weights for part in self.terms(values))
        count = self.scale_count
        if count > 1:
            cross = cluster_sums(self.x * dsg[:, None], self.strata, count).T
        else:
            cross = self.x.T @ self.by_scale(dsg)
        slopes, curvatures = (np.bincount(self.strata, part)[:count] for part in (ds, dds))
        hessian = np.block([[weighted_gram(self.x, ddg), cross], [cross.T, np.diag(curvatures)]])
        return Likelihood(float(g.sum()), np.append(dg @ self.x, slopes), -hessian)

    def maximum(self) -> Maximum:
        """From least squares, with a scale that leaves no row far out in a thin tail."""
        middle = np.where(self.status == BETWEEN, (self.lower + self.upper) / 2, self.lower)
        start = (middle * self.weights) @ self.x
        residuals = middle - self.x @ start
        spread = max(np.sqrt(np.average(residuals**2, weights=self.weights)), np.abs(residuals).max() / 10)
        if self.scale_count and spread <= 1e-13 * np.abs(middle).max():
            raise InputError("The model fits the times exactly, so there is no scale to estimate.")
        return maximize(self.evaluate, np.append(start, np.full(self.scale_count, np.log(spread or 1))))
