"""gam_check and k_check: whether the search converged, and whether each basis is large enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, table
from rlike.errors import ArgumentError
from rlike.models.additive.fit import AdditiveFit
from rlike.models.additive.smooths import points_on
from rlike.numerics.random.positions import draw_positions
from rlike.plots.canvas import Target
from rlike.reports.base import Report, Section
from rlike.rtext import coefficient_table, format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEIGHBOURS = 3


@dataclass(frozen=True, eq=False)
class GamCheck(Report):
    """The state of the search, the table of `k_check` as `k_table`, and the residual plots as `figure`."""

    _fit: AdditiveFit
    k_table: pd.DataFrame
    figure: "Figure"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, optimum = self._fit, self._fit._estimate.optimum
        yield f"\nMethod: {fit.method}   Optimizer: outer newton"
        if len(optimum.point):
            gradient, values = optimum.score.gradient, np.linalg.eigvalsh(optimum.score.hessian)
            least, most, score, scale_text, low, high = (
                format_number(float(one), digits)
                for one in (gradient.min(), gradient.max(), fit.gcv_ubre, fit.sig2, values[0], values[-1])
            )
            yield f"{'full' if fit.converged else 'no'} convergence after {optimum.steps} iterations."
            yield f"Gradient range [{least},{most}]\n(score {score} & scale {scale_text})."
            yield f"{'Hessian positive definite, ' * bool(values[0] > 0)}eigenvalue range [{low},{high}]."
        else:
            yield "Model required no smoothing parameter selection"
        yield f"Model rank =  {fit.rank} / {len(fit.coefficient_names) + fit._estimate.redundant} \n"
        if len(tests := self.k_table):
            yield "Basis dimension (k) checking results. Low p-value (k-index<1) may"
            yield "indicate that k is too low, especially if edf is close to k'.\n"
            yield from coefficient_table(tests, tests.index, tests.columns, 3, signif_stars, has_pvalue=True)


def _as_additive(fit: object, caller: str) -> AdditiveFit:
    if not isinstance(fit, AdditiveFit):
        raise ArgumentError(f"{caller}() takes a fit by gam() or bam(), not a {type(fit).__name__}.")
    return fit


@public
def k_check(b: AdditiveFit, subsample: int = 5000, n_rep: int = 400) -> pd.DataFrame:
    """Tests whether each smooth has left a pattern in the residuals, which a larger `k` might fit.

    The index is the variance of the residuals as judged by differences between neighbours, over their
    variance. Its p-value comes from shuffling them (Wood 2017, section 5.9).

    Parameters
    ----------
    b
        A fit by `gam` or `bam`.
    subsample
        The most rows to use. Beyond it they are drawn at random.
    n_rep
        The number of shuffles.

    Returns
    -------
    A DataFrame with each smooth's `k'`, `edf`, `k-index` and `p-value`.

    >>> from rlike import data, gam
    >>> k_check(gam("accel ~ s(times, k = 5)", data=data("mcycle"))).round(2).iloc[0].tolist()
    [4.0, 3.73, 0.4, 0.0]
    """
    fit = _as_additive(b, "k_check")
    most, repeats = whole_number(subsample, "subsample", _NEIGHBOURS + 1), whole_number(n_rep, "n_rep")
    residuals, columns = fit._residual_values("deviance"), fit._estimate.columns
    used = np.flatnonzero(fit._rates.rows.weighted(np.ones(len(residuals))))
    used = used[draw_positions(len(used), most)] if len(used) > most else used
    rows, residuals = fit.model_data.predictors.take(used), residuals[used]
    results = np.full((len(columns.smooths), 4), np.nan)
    for smooth, span, result in zip(columns.smooths, columns.spans, results, strict=True):
        result[:2] = smooth.width, fit._estimate.influence.diagonal()[span].sum()
        if not smooth.is_random:
            result[2:] = _neighbour_test(np.column_stack(points_on(smooth.term, rows)), residuals, repeats)
    return table(results, [one.label for one in columns.smooths], ("k'", "edf", "k-index", "p-value"))


def _neighbour_test(points: Floats, residuals: Floats, repeats: int) -> tuple[float, float]:
    count = len(residuals)
    if points.shape[1] == 1:
        order, near = np.argsort(points[:, 0], kind="stable"), None
    else:
        from scipy.spatial import KDTree

        order, points = np.arange(count), points / np.ptp(points, axis=0)
        found = np.asarray(KDTree(points).query(points, _NEIGHBOURS + 1)[1])
        # Among tied points a row need not be its own first neighbour.
        near = np.where(found[:, 1:] == order[:, None], found[:, :1], found[:, 1:])

    def variance(values: Floats) -> float:
        return float(np.mean((np.diff(values) if near is None else values[:, None] - values[near]) ** 2)) / 2

    seen = variance(residuals[order])
    smaller = sum(variance(residuals[draw_positions(count, count)]) < seen for _ in range(repeats))
    return seen / float(np.mean(residuals**2) or np.nan), smaller / repeats


@public
def gam_check(
    b: AdditiveFit, type: str = "deviance", k_sample: int = 5000, k_rep: int = 200, *, ax: Target = None
) -> GamCheck:
    """Draws four plots of the residuals, and reports on the search and on the size of each basis.

    Parameters
    ----------
    b
        A fit by `gam` or `bam`.
    type
        The residuals to draw: "deviance", "pearson" or "response".
    k_sample, k_rep
        The `subsample` and `n_rep` of `k_check`.
    ax
        Four matplotlib axes to draw on. By default a new figure is made.

    Returns
    -------
    A report with the table as `k_table` and the plots as `figure`.

    >>> from rlike import data, gam
    >>> gam_check(gam("accel ~ s(times)", data=data("mcycle"))).k_table.round(2).iloc[0, :3].tolist()
    [9.0, 8.69, 1.15]
    """
    from rlike.models.additive.plots import plot_residuals

    fit = _as_additive(b, "gam_check")
    kind = match_option(type, "type", ("deviance", "pearson", "response"))
    return GamCheck(fit, k_check(fit, k_sample, k_rep), plot_residuals(fit, kind, ax))
