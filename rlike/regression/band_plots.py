"""A fitted curve with its confidence and prediction bands."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.design.variables import rows_of
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.convert import as_pandas
from rlike.expressions.values import Factor, Logical, Matrix, Numeric, Value, array_of
from rlike.fits.estimability import not_estimable
from rlike.formulas.nodes import Apply
from rlike.formulas.trees import variable_names
from rlike.inference.wald import t_quantile
from rlike.plots import marks
from rlike.plots.canvas import Target, date_ticks, panel, titles
from rlike.plots.legends import legend
from rlike.regression.checks import as_regression
from rlike.regression.effect_plots import inputs_of
from rlike.regression.fit import Regression
from rlike.regression.prediction import Target as Rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID_POINTS = 200


@public
def plot_bands(
    fit: Regression,
    variable: str | None = None,
    interval: str = "both",
    level: float = 0.95,
    *,
    main: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Draws the data, the fitted curve along one numeric variable, and its bands.

    Other variables are held at their median or commonest level, and an lm's points are moved to where they
    would lie there.

    Parameters
    ----------
    fit
        A fit by `lm` or `glm`.
    variable
        The name of the variable on the horizontal axis, if there is more than one to choose from.
    interval
        "confidence", "prediction", "both" or "none". A glm or a weighted fit has no prediction band.
    level
        The confidence level.
    main
        Text in place of the plot's own title or axis label.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, lm
    >>> plot_bands(lm("dist ~ poly(speed, 2)", data=data("cars"))).axes[0].get_xlabel()
    'speed'
    """
    fit = as_regression(fit, "plot_bands")
    kinds = _band_kinds(fit, interval)
    quantile = t_quantile(level, fit.reference_df)
    inputs = inputs_of(
        fit, [at for at, value in enumerate(fit.model_data.design.values) if at and value is not None]
    )
    name, along = _numeric_input(fit, inputs, variable)
    x = np.asarray(along.values, dtype=float)
    held = {other: _typical(value) for other, value in inputs.items() if other != name}

    def predicted(at: Floats, with_variances: bool) -> Floats:
        rows = np.zeros(len(at), dtype=np.intp)
        columns = {other: _as_column(rows_of(value, rows)) for other, value in held.items()}
        new = Rows.of(fit, columns | {name: _as_column(replace(along, values=at))})
        if not_estimable(fit.solution, new.predictors).any():
            raise InputError(f"The effect of '{name}' alone is not estimable. See alias(fit).")
        return new.predict(with_variances)

    grid = np.linspace(x.min(), x.max(), _GRID_POINTS)
    eta, variances = predicted(grid, True).T
    centre = predicted(x, False)[:, 0] if held and not fit.generalized else fit.linear_predictor
    figure, axes = panel(ax)
    marks.scatter(axes, x, fit.inverse_link(centre) + fit.residual_values("response"))
    handles: list[Any] = axes.plot(grid, fit.inverse_link(eta), color=marks.BLUE, linewidth=1.8)
    for kind in kinds:
        margins = quantile * np.sqrt(fit.dispersion * (variances + (kind == "prediction")))
        ends = fit.inverse_link(eta - margins), fit.inverse_link(eta + margins)
        shade = 0.3 if kind == "confidence" else 0.12
        handles.append(axes.fill_between(grid, *ends, color=marks.BLUE, alpha=shade, linewidth=0))
    legend(axes, handles, ["Fit", *(f"{100 * level:g}% {kind}" for kind in kinds)])
    if along.unit:
        date_ticks(axes.xaxis, x, along.unit)
    titles(axes, main, name, fit.model_data.response_name + (", other variables held fixed" if held else ""))
    return figure


def _band_kinds(fit: Regression, interval: str) -> list[str]:
    interval = match_option(interval, "interval", ("both", "confidence", "prediction", "none"))
    has_one_variance = not fit.generalized and fit.working_weights is None
    if interval == "prediction" and not has_one_variance:
        raise InputError("A glm or a weighted fit has no one error variance, so it has no prediction band.")
    if interval == "both":
        return ["confidence", "prediction"] if has_one_variance else ["confidence"]
    return [] if interval == "none" else [interval]


def _numeric_input(fit: Regression, inputs: dict[str, Value], name: str | None) -> tuple[str, Numeric]:
    design = fit.model_data.design
    as_factors = {
        used
        for node, value in zip(design.terms.variables[1:], design.values[1:], strict=True)
        if isinstance(value, Factor) and isinstance(node, Apply) and node.function != "cut"
        for used in variable_names(node)
    }
    numeric = {
        key: value for key, value in inputs.items() if isinstance(value, Numeric) and key not in as_factors
    }
    if not numeric:
        raise InputError("The model has no numeric column to draw a curve along. See termplot().")
    if name is None and len(numeric) > 1:
        raise InputError(f"Say which 'variable' to draw along: one of {listing(list(numeric))}.")
    name = next(iter(numeric)) if name is None else name
    if name not in numeric:
        raise InputError(
            f"'variable' must be one of {listing(list(numeric))}.{suggestion(str(name), numeric)}"
        )
    return name, numeric[name]


def _typical(value: Value) -> Value:
    """One row: the commonest level, or a median that occurs in the data."""
    if isinstance(value, Factor | Logical):
        return replace(value, codes=np.array([np.bincount(value.codes[value.codes >= 0]).argmax()]))
    return replace(value, values=np.nanquantile(array_of(value), [0.5], axis=0, method="lower"))


def _as_column(value: Value) -> object:
    return value.values if isinstance(value, Matrix) else as_pandas(value)
