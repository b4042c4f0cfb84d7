"""car's Durbin-Watson test at several lags, with p-values by simulation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats
from rlike.base.draws import rnorm
from rlike.design import samples
from rlike.errors import InputError
from rlike.fits.fit import Fit
from rlike.numerics.random.positions import draw_positions
from rlike.regression.checks import as_regression, require_residual_variation
from rlike.regression.deletion import deletion, whole_basis
from rlike.regression.fit import Regression
from rlike.reports.base import Report, Section
from rlike.rtext import Table, format_numbers

_RELATIONS = {"two.sided": "!=", "positive": ">", "negative": "<"}
_CELLS_AT_ONCE = 1 << 19


@dataclass(frozen=True, eq=False)
class DurbinWatsonTest(Report):
    """The autocorrelations `r`, statistics `dw` and p-values `p`: floats for one lag, or else arrays."""

    r: Any
    dw: Any
    p: Any
    alternative: str

    def tidy(self) -> pd.DataFrame:
        """A row for each lag."""
        columns = {"statistic": np.atleast_1d(self.dw), "p.value": self.p, "autocorrelation": self.r}
        known = {name: values for name, values in columns.items() if values is not None}
        return pd.DataFrame(known | {"method": "Durbin-Watson Test", "alternative": self.alternative})

    glance = tidy

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        count = np.size(self.dw)
        parts = [np.arange(1, count + 1), self.r, self.dw, self.p][: 3 if self.p is None else 4]
        names = ["lag", "Autocorrelation", "D-W Statistic", "p-value"][: len(parts)]
        yield Table([format_numbers(part, digits) for part in parts], [""] * count, names)
        if self.p is not None:
            yield f" Alternative hypothesis: rho{'[lag]' * (count > 1)} {_RELATIONS[self.alternative]} 0"


def simulated_residuals(fit: Regression, reps: int, draw: Callable[[int], Floats]) -> Iterator[Floats]:
    """Batches of rows, each the Pearson residuals of a refit to errors from `draw`, which takes a count."""
    basis = whole_basis(fit)[deletion(fit, "The simulation").counted]
    n = len(basis)
    batch = max(_CELLS_AT_ONCE // n, 1)
    for start in range(0, reps, batch):
        errors = draw(min(batch, reps - start) * n).reshape(-1, n)
        errors -= errors @ basis @ basis.T
        yield errors


def _statistics(errors: Floats, max_lag: int) -> Floats:
    """A row for each lag, and a column for each row of `errors`."""
    steps = (errors[:, lag:] - errors[:, :-lag] for lag in range(1, max_lag + 1))
    with np.errstate(invalid="ignore"):
        return np.asarray(np.array([np.vecdot(step, step) for step in steps]) / np.vecdot(errors, errors))


@public
def durbinWatsonTest(
    model: object,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: str = "resample",
    alternative: str = "two.sided",
) -> Any:
    """Tests the residuals for autocorrelation at each lag, in the order of the rows.

    The p-values come from R's random stream. `dwtest` has the exact one for the first lag.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`, or a vector of residuals.
    max_lag
        The last lag.
    simulate, reps
        Whether to compute p-values, and from how many simulated fits.
    method
        The simulated errors: "resample" draws from the residuals, and "normal" from a normal law.
    alternative
        "two.sided", "positive" or "negative".

    Returns
    -------
    A test with the parts `r`, `dw` and `p`. A vector gives only its statistics.

    Examples
    --------
    >>> from rlike import data, lm
    >>> round(durbinWatsonTest(lm("Volume ~ Height + Girth", data("trees"))).dw, 3)
    1.266
    """
    max_lag, reps = whole_number(max_lag, "max_lag"), whole_number(reps, "reps")
    method = match_option(method, "method", ("resample", "normal"))
    alternative = match_option(alternative, "alternative", tuple(_RELATIONS))
    if not isinstance(model, Fit):
        return _plain(_observed(samples.vector(model, "model"), max_lag))
    fit = as_regression(model, "durbinWatsonTest")
    require_residual_variation(fit, "durbinWatsonTest")
    rows = deletion(fit, "durbinWatsonTest")
    pool, weights = rows.residuals[rows.counted], None if fit.generalized else fit.working_weights
    # As in car, the statistic of a weighted lm is that of its unweighted residuals.
    scales = 1.0 if weights is None else weights[rows.counted] ** -0.5
    errors = pool * scales
    dw = _observed(errors, max_lag)
    r = np.array([errors[lag:] @ errors[:-lag] for lag in range(1, max_lag + 1)]) / (errors @ errors)
    if not simulate:
        return DurbinWatsonTest(_plain(r), _plain(dw), None, alternative)

    def draw(count: int) -> Floats:
        return rnorm(count) if method == "normal" else pool[draw_positions(len(pool), count, replace=True)]

    batches = simulated_residuals(fit, reps, draw)
    null = np.hstack([_statistics(one if weights is None else one * scales, max_lag) for one in batches])
    below, above = (null < dw[:, None]).mean(axis=1), (null > dw[:, None]).mean(axis=1)
    p = {"two.sided": 2 * np.minimum(below, above), "positive": below, "negative": above}[alternative]
    return DurbinWatsonTest(_plain(r), _plain(dw), _plain(p), alternative)


def _observed(errors: Floats, max_lag: int) -> Floats:
    if not np.isfinite(errors).all():
        raise InputError("The residuals in 'model' have missing or infinite values.")
    if max_lag >= len(errors):
        raise InputError(f"'max_lag' must be below the number of residuals, {len(errors):,}.")
    return _statistics(errors[None], max_lag)[:, 0]


def _plain(values: Floats) -> float | Floats:
    return float(values[0]) if len(values) == 1 else values
