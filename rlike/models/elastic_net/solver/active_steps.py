"""Newton steps on the slopes that are not zero, for quadratics on which coordinate descent stalls.

While no slope changes sign or meets a limit, the penalty is smooth, so one linear system gives the minimum
however strongly the columns are correlated (Osborne, Presnell and Turlach 2000).
"""

import numpy as np

from rlike.arrays import Floats
from rlike.models.elastic_net.solver.problem import Penalty

# This share of the diagonal makes the system of dependent columns regular.
_DAMPING = 1e-13
# Each slope that stops costs another factorization.
_MOST_STOPS = 20


def active_set_step(matrix: Floats, gradient: Floats, beta: Floats, penalty: Penalty, lam: float) -> Floats:
    """Coefficients no worse than `beta`, for the quadratic with this matrix and downhill gradient."""
    factor, lower, upper, alpha = penalty
    lasso, ridge = lam * alpha * factor, lam * (1 - alpha) * factor
    floors = np.where((lasso > 0) & (beta >= 0), np.maximum(lower, 0), lower)
    ceilings = np.where((lasso > 0) & (beta <= 0), np.minimum(upper, 0), upper)
    moved = beta.copy()
    for _ in range(_MOST_STOPS):
        free = np.flatnonzero((floors < moved) & (moved < ceilings))
        start, system = moved[free], matrix[np.ix_(free, free)]
        slope = (
            gradient[free]
            - matrix[free] @ (moved - beta)
            - lasso[free] * np.sign(start)
            - ridge[free] * start
        )
        system += np.diag(ridge[free] + _DAMPING * system.diagonal())
        try:
            step = np.linalg.solve(system, slope)
        except np.linalg.LinAlgError:
            break
        # Rounding can leave the system indefinite.
        if not 0 < step @ slope < np.inf:
            break
        limits = np.where(step > 0, ceilings[free], floors[free])
        shares = np.divide(limits - start, step, out=np.full(len(free), np.inf), where=step != 0)
        first = shares.argmin()
        moved[free] = (start + min(shares[first], 1.0) * step).clip(floors[free], ceilings[free])
        if shares[first] > 1:
            break
        moved[free[first]] = limits[first]
    return moved
