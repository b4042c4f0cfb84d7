"""Checks a batch of solutions against the columns outside the working set, in about one pass over X.

The gradient is linear in the residual. A residual that lies near the line through two whose gradients are
known therefore has a gradient near the line through theirs, by the Cauchy-Schwarz inequality. That clears
most columns without reading them, as the safe rules do (El Ghaoui, Viallon and Rabbani 2012).
"""

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.models.elastic_net.solver.working_set import WorkingSet

# Single precision may check a wide X when its error is far below what the threshold leaves open.
_SINGLE_THRESH = 1e-11
# Past this share of the columns, picking them out takes longer than reading them all.
_MOST_PICKED = 0.2


class KktCheck:
    """Residuals here are indexed by λ, class and row, and gradients by λ, class and column."""

    def __init__(self, working_set: WorkingSet) -> None:
        self.set, self.columns = working_set, working_set.predictors
        rows, width = self.columns.matrix.shape
        if (
            width > rows
            and working_set.settings.thresh >= _SINGLE_THRESH
            and working_set.fits_single_precision()
        ):
            self.columns = self.columns.in_single_precision()
        shares = working_set.shares
        self.inverse_roots = 1 / np.sqrt(np.where(shares > 0, shares, np.inf))

    def start(self, residual: Floats, gradient: Floats) -> None:
        """Takes the pair that the next batch is measured from."""
        self.residual, self.gradient = residual, gradient

    def ratios(self, residuals: Floats, lambdas: Floats) -> tuple[Floats, Floats, Bools]:
        """The last gradient, each column's largest known KKT ratio, and the solutions not proven optimal."""
        working_set, last = self.set, self.columns.cross(residuals[-1])
        worst = working_set.kkt_ratios(last[None], lambdas[-1:])[0]
        unproven = np.append(np.zeros(len(lambdas) - 1, bool), worst.max() > 1)
        if len(lambdas) > 1:
            is_doubtful = self._doubtful(residuals, last, lambdas)
            picked = np.flatnonzero(is_doubtful.any(axis=0))
            is_many = len(picked) > _MOST_PICKED * self.columns.width
            if is_many and unproven[-1] and not self.columns.is_dense:
                # Solving the batch again costs less than a pass for each λ.
                unproven[:-1] = is_doubtful.any(axis=1)
            elif len(picked):
                columns = slice(None) if is_many else picked
                earlier = residuals[:-1].reshape(-1, residuals.shape[2])
                products = (self.columns if is_many else self.columns.part(picked)).cross(earlier)
                gradients = products.reshape(len(lambdas) - 1, len(last), -1)
                ratios = working_set.kkt_ratios(gradients, lambdas[:-1], columns)
                unproven[:-1] = ratios.max(axis=1) > 1
                worst[columns] = np.maximum(worst[columns], ratios.max(axis=0))
        if not unproven.any():
            self.start(residuals[-1], last)
        return last, worst, unproven

    def _doubtful(self, residuals: Floats, last: Floats, lambdas: Floats) -> Bools:
        """For each λ but the last, the outside columns whose gradients might pass their thresholds."""
        moves = residuals - self.residual
        moves *= self.inverse_roots
        products, squares = (
            np.einsum("lki,ki->lk", moves[:-1], moves[-1]),
            np.einsum("lki,lki->lk", moves, moves),
        )
        along = products / np.where(squares[-1] > 0, squares[-1], 1.0)
        distances = np.sqrt(np.maximum(squares[:-1] - along * products, 0.0))
        bounds = np.abs(self.gradient + along[..., None] * (last - self.gradient))
        bounds += distances[..., None] * self.set.lengths
        thresholds = lambdas[:-1, None] * (self.set.penalty.alpha * self.set.penalty.factor)
        return np.asarray((bounds.max(axis=1) > thresholds) & self.set.outside)
