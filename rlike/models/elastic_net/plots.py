"""The plots of glmnet and cv_glmnet."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.plots.canvas import Target, Texts, panel, panels, titles_or
from rlike.plots.legends import legend
from rlike.plots.marks import guide
from rlike.plots.paths import draw_paths, log_penalties
from rlike.resampling.error_plots import draw_error_curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.design.model_data import AnyData
    from rlike.models.elastic_net.estimator import GlmnetEstimator
    from rlike.models.elastic_net.solver.problem import Path
    from rlike.resampling.held_out import ErrorCurve


def plot_path(
    path: "Path",
    estimator: "GlmnetEstimator",
    data: "AnyData",
    xvar: str,
    label: bool,
    sign_lambda: int,
    type_coef: str,
    texts: Texts,
    ax: Target,
) -> "Figure":
    xvar = match_option(xvar, "xvar", ("lambda", "norm", "dev", "fraction", "df"))
    joined = match_option(type_coef, "type_coef", ("coef", "2norm")) == "2norm"
    across, xlab = _path_axis(path, estimator, data, xvar, sign_lambda)
    curves = {"Coefficients": path.slopes[:, 0]}
    if joined:
        curves = {"Coefficient 2Norms": np.linalg.norm(path.slopes, axis=1)}
    elif estimator.family.is_multinomial:
        curves = {
            f"Coefficients: Response {name}": path.slopes[:, k]
            for k, name in enumerate(estimator.family.classes)
        }
    names = [data.names[column] for column in path.columns]
    figure, all_axes = panels(ax, len(curves))
    for axes, (ylab, slopes) in zip(all_axes, curves.items(), strict=True):
        draw_paths(axes, across, slopes, names, label, top=np.count_nonzero(slopes, axis=1))
        titles_or(axes, texts, xlab, ylab)
    return figure


def _path_axis(
    path: "Path", estimator: "GlmnetEstimator", data: "AnyData", xvar: str, sign: int
) -> tuple[Floats, str]:
    norms = np.abs(path.slopes).sum(axis=(1, 2))
    if xvar == "lambda":
        return _log_lambda(path.lambdas, sign)
    if xvar == "norm":
        return norms, "L1 Norm"
    if xvar == "fraction":
        return norms / (norms.max() or 1.0), "Shrinkage Fraction"
    if xvar == "dev":
        return path.dev_ratio, "Fraction Deviance Explained"
    return estimator.degrees_of_freedom(path, data), "Degrees of Freedom"


def _log_lambda(lambdas: Floats, sign: int) -> tuple[Floats, str]:
    if sign not in (1, -1):
        raise InputError(f"'sign_lambda' must be 1 or -1, not {sign!r}.")
    return sign * log_penalties(lambdas), "Log(λ)" if sign > 0 else "−Log(λ)"


def plot_errors(
    lambdas: Floats,
    curves: "Mapping[float, ErrorCurve]",
    chosen: tuple[int, int],
    nzero: Ints,
    measure: str,
    sign_lambda: int,
    se_bands: bool,
    texts: Texts,
    ax: Target,
) -> "Figure":
    """Plots one error curve with bars or, for several values of gamma, a line with a band for each."""
    across, xlab = _log_lambda(lambdas, sign_lambda)
    figure, axes = panel(ax)
    if len(curves) == 1:
        (curve,) = curves.values()
        draw_error_curve(axes, across, curve.cvm, curve.cvsd, across[list(chosen)].tolist(), nzero)
    else:
        lines = [axes.plot(across, curve.cvm, linewidth=1.4)[0] for curve in curves.values()]
        for line, curve in zip(lines, curves.values(), strict=True) if se_bands else ():
            low, high = curve.cvm - curve.cvsd, curve.cvm + curve.cvsd
            axes.fill_between(across, low, high, color=line.get_color(), alpha=0.1, linewidth=0)
        for step in chosen:
            guide(axes, v=across[step])
        legend(axes, lines, [f"{gamma:g}" for gamma in curves], "γ")
    titles_or(axes, texts, xlab, measure)
    return figure
