"""The path of forward-stagewise regression, held as its steps."""

from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.preparation import varying
from rlike.numerics.triangle import Triangle, column_norms


@dataclass(frozen=True, slots=True)
class Path:
    """Each step's column and increment. A predictor over its entry in `scales` has unit variance."""

    triangle: Triangle
    intercept: bool
    scales: Floats
    columns: Ints
    increments: Floats

    def coefficients(self, steps: Floats | Ints) -> Floats:
        """The intercept and slopes after each number of steps, a column for each."""
        wanted, places = np.unique(steps.astype(np.intp), return_inverse=True)
        width, used = len(self.scales), min(wanted[-1], len(self.columns))
        # Each step is added to the first wanted point after it, and reaches the later ones by a running sum.
        cells = np.searchsorted(wanted, np.arange(used), side="right") * width + self.columns[:used]
        added = np.bincount(cells, self.increments[:used], len(wanted) * width).reshape(len(wanted), width)
        slopes = (added.cumsum(axis=0)[places] / self.scales).T
        means = self.triangle.means * self.intercept
        return np.vstack([means[-1] - means[:-1] @ slopes, slopes])


def stagewise_path(triangle: Triangle, intercept: bool, eps: float | None, most: int) -> Path:
    """Takes up to `most` forward-stagewise steps on the data that `triangle` summarizes."""
    from rlike.models.shrinkage.solver.stagewise_steps import stagewise_steps

    root = triangle.root(intercept) / triangle.weight**0.5
    spreads = column_norms(root)
    usable = varying(triangle, intercept)[:-1]
    scales = np.where(usable, spreads[:-1], 1.0)
    scaled = root[:, :-1] / scales * usable
    steps = stagewise_steps(scaled.T @ scaled, root[:, -1] @ scaled, spreads[-1], eps, most)
    return Path(triangle, intercept, scales, *steps)
