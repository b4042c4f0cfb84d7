"""What selectNcomp needs to choose the number of components."""

from typing import TYPE_CHECKING

import numpy as np

from rlike.arrays import Floats
from rlike.errors import LimitError
from rlike.models.components.errors import check_one_response, error_table, held_out_of
from rlike.numerics.random.stream import STREAM

if TYPE_CHECKING:
    from rlike.models.components.fit import ComponentsFit

MOST_PERMUTATIONS = 1_000_000
_SIGNS_AT_ONCE = 1_000_000


def residual_errors(fit: "ComponentsFit") -> tuple[Floats, Floats]:
    """The cross-validated RMSEP and the standard error of the mean residual, from 0 components on."""
    held_out, n = held_out_of(fit, "selectNcomp()"), fit.crossprod.count
    check_one_response(fit, "selectNcomp()")
    squares = error_table(fit, "MSEP", "CV", None, None, None, True).values[0, 0]
    means = np.append(0.0, held_out.total[0] / n)
    return np.sqrt(squares), np.sqrt(np.maximum(squares - means**2, 0) / (n - 1))


def by_randomization(fit: "ComponentsFit", best: int, nperm: int, alpha: float) -> int:
    """The fewest components whose errors are not significantly above those of `best` (van der Voet 1994)."""
    if nperm > MOST_PERMUTATIONS:
        raise LimitError(f"'nperm' is {nperm:,}, and the limit is {MOST_PERMUTATIONS:,}.")
    y = fit.model_data.y
    of_mean = (y - y.mean()) * len(y) / (len(y) - 1)
    squares = np.column_stack([of_mean, y[:, None] - fit.held_out_predictions[:, 0, :best]]) ** 2
    p_values = [_sign_test(squares[:, size] - squares[:, best], nperm) for size in range(best)]
    return next((size for size, p_value in enumerate(p_values) if p_value > alpha), best)


def _sign_test(differences: Floats, nperm: int) -> float:
    """How often random signs give a sum at least as large: whenever the flipped ones sum to at most 0."""
    n, as_large = len(differences), 0
    step = max(1, _SIGNS_AT_ONCE // n)
    with STREAM as stream:
        for start in range(0, nperm, step):
            flipped = stream.uniform(min(step, nperm - start) * n).reshape(-1, n) <= 0.5
            as_large += int(np.count_nonzero(flipped @ differences <= 0))
    return (as_large + 0.5) / (nperm + 1)
