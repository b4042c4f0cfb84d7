"""car's plots for checking a fit: of influence, of components plus residuals, and of residuals by term."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from rlike.arguments import match_option, number, public
from rlike.arrays import Floats, frame_over, table
from rlike.design.grouped_samples import split
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Logical, Matrix, array_of
from rlike.formulas.nodes import Apply
from rlike.formulas.terms import as_formula, update_formula
from rlike.numerics.blocks import Rows
from rlike.numerics.nested import scores_with
from rlike.numerics.triangle import triangle_of
from rlike.plots import marks
from rlike.plots.boxes import boxes_of, draw_boxes
from rlike.plots.canvas import Target, level_ticks, literal, panel, panels, titles, with_parts
from rlike.plots.style import Style
from rlike.regression.checks import as_regression, require_residual_variation
from rlike.regression.deletion import deletion
from rlike.regression.effect_plots import interactions_of, main_effects, term_variable
from rlike.regression.fit import Regression
from rlike.regression.prediction import term_effects
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import coefficient_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAGENTA = marks.PALETTE[5]
_TUKEY = "Tukey test"


def checked_in_memory(model: object, verb: str, linear: bool = False) -> Regression:
    """A fit whose residuals can be drawn."""
    fit = as_regression(model, verb, linear)
    if fit.model_data.is_partitioned:
        needs_all_rows("A plot")
    require_residual_variation(fit, verb)
    return fit


@public
def influencePlot(
    model: Regression,
    scale: float = 10,
    xlab: str = "Hat-Values",
    ylab: str = "Studentized Residuals",
    id: bool = True,
    *,
    main: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Studentized residuals against leverage, in circles whose areas are in proportion to Cook's distances.

    Lines mark residuals of -2, 0 and 2, and twice and three times the mean leverage.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    scale
        The size of the circles.
    id
        Whether to name the two rows that are most extreme by each of the three measures.
    xlab, ylab, main, ax
        As in `plot`.

    Returns
    -------
    The Figure, with the measures of those rows in its table `noteworthy`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> influencePlot(lm("dist ~ speed", data("cars"))).noteworthy.index.astype(int).tolist()
    [1, 2, 23, 49]
    """
    fit = checked_in_memory(model, "influencePlot")
    rows, scale = deletion(fit, "influencePlot"), number(scale, "scale")
    values = np.column_stack([rows.studentized(), rows.hat, rows.cooks()])[rows.counted]
    (student, hat, cooks), labels = values.T, fit.model_data.index[rows.counted]
    figure, axes = panel(ax)
    drawn = marks.largest(cooks, marks.MOST_POINTS // 5)
    if len(drawn) < len(cooks):
        marks.scatter(axes, hat, student, marks.GREY, filled=True, size=3)
    largest = cooks[drawn[0]]
    areas = 9 * scale**2 * cooks[drawn] / largest
    style: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "alpha": 0.5, "edgecolors": marks.INK}
    circles = axes.scatter(hat[drawn], student[drawn], areas + 2, cooks[drawn], linewidths=0.6, **style)
    figure.colorbar(circles, ax=axes, label="Cook's D", aspect=30)
    axes.margins(0.08)
    axes.ticklabel_format(axis="x", scilimits=(-2, 2))
    for level in (-2, 0, 2):
        marks.guide(axes, h=level)
    for level in np.array([2, 3]) * fit.rank / len(hat):
        if level <= 1.08 * hat.max():
            marks.guide(axes, v=level)
    titles(axes, main, xlab, ylab)
    named = np.unique(np.concatenate([marks.largest(np.abs(measure), 2) for measure in values.T]))
    if id:
        marks.label_rows(axes, hat, student, labels, named)
    return with_parts(figure, noteworthy=table(values[named], labels[named], ["StudRes", "Hat", "CookD"]))


def _variable(fit: Regression, label: str) -> Floats | Factor | None:
    """A main effect's numbers or levels on the rows used, or None if it has several columns of numbers."""
    _, value = term_variable(fit, label)
    if isinstance(value, Factor | Logical):
        return as_factor(value)
    is_wide = isinstance(value, Matrix) and value.values.shape[1] > 1
    return None if is_wide else np.asarray(array_of(value), dtype=float).ravel()


def _draw(axes: "Axes", fit: Regression, x: Floats | Factor, y: Floats, smooth: bool, named: bool) -> None:
    """Boxes for a factor, and otherwise points. Rows of weight zero are left out."""
    if fit.working_weights is not None:
        y = np.where(fit.working_weights > 0, y, np.nan)
    if isinstance(x, Factor):
        groups = [group[~np.isnan(group)] for group in split(y, x.codes, len(x.levels))]
        level_ticks(axes.xaxis, x.levels, start=1)
        draw_boxes(axes, boxes_of(groups, x.levels), ["#D3D3D3"] * len(groups), Style())
        return
    marks.light_grid(axes)
    marks.scatter(axes, x, y)
    if smooth:
        marks.smoother(axes, x, y, iterations=0 if fit.generalized else 3, color=_MAGENTA)
    if named:
        marks.label_rows(axes, x, y, fit.model_data.index, marks.largest(np.abs(y - np.nanmean(y)), 2))


def _trend(axes: "Axes", x: Floats, y: Floats, weights: Floats | None, degree: int, dashes: str) -> None:
    """A least-squares polynomial, where x has enough distinct values for one."""
    roots = None if weights is None else np.sqrt(weights)
    if np.ptp(x):
        curve, (_, rank, _, _) = np.polynomial.Polynomial.fit(x, y, degree, w=roots, full=True)
        if rank == degree + 1:
            axes.plot(*curve.linspace(100), color=marks.BLUE, linestyle=dashes, linewidth=1.5)


@public
def crPlots(
    model: Regression,
    terms: str | Iterable[str] = "~ .",
    *,
    main: str | None = "Component + Residual Plots",
    id: bool = False,
    line: bool = True,
    smooth: bool = True,
    ax: Target = None,
) -> "Figure":
    """For each term, its share of the fit plus the residuals, against the term. A bend calls for a curve.

    A factor gets boxes. A term of several columns, such as a spline, is drawn against its share of the fit.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    terms
        A one-sided formula or labels. A term that is part of an interaction cannot be drawn.
    id
        Whether to name the two most extreme rows of each panel.
    line, smooth
        Whether to draw the least-squares line, and a lowess curve.
    main, ax
        As in `plot`.

    Returns
    -------
    The Figure.

    Examples
    --------
    >>> from rlike import data, lm
    >>> [axes.get_xlabel() for axes in crPlots(lm("mpg ~ log(hp) + factor(cyl)", data("mtcars"))).axes]
    ['log(hp)', 'factor(cyl)']
    """
    fit = checked_in_memory(model, "crPlots")
    labels = main_effects(fit, terms)
    if not labels:
        raise InputError("crPlots() draws main effects, and there are none.")
    for label in labels:
        if holders := interactions_of(fit, label):
            raise InputError(
                f"'{label}' is part of the interaction '{holders[0]}', so it has no component of its own. "
                "Name the other terms in 'terms', or use avPlots()."
            )
    shares = term_effects(fit, fit.model_data.predictors, labels).effects
    figure, grid = panels(ax, len(labels))
    for axes, label, share in zip(grid, labels, shares.T, strict=True):
        x, y = _variable(fit, label), share + fit.residual_values("working")
        x = share if x is None else x
        if line and not isinstance(x, Factor):
            _trend(axes, x, y, fit.working_weights, 1, "--")
        _draw(axes, fit, x, y, smooth, id)
        titles(axes, None, label, f"Component+Residual({fit.model_data.response_name})")
    if main and ax is None:
        figure.suptitle(literal(main))
    return figure


class CurvatureTests(PrintedFrame):
    """For each term, the test of adding its square; then Tukey's test for nonadditivity."""

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        if len(columns) != 2:
            return coefficient_table(values, self.index, columns, digits, False, na="")
        return coefficient_table(values, self.index, columns, digits, signif_stars, has_pvalue=True, na="")

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._body(digits, signif_stars)


def _t_for_squares(fit: Regression, variables: list[Floats]) -> Floats:
    """The t statistic of adding the square of each variable to an lm, from one pass. NaN where aliased."""
    rows, count = fit.model_data.rows(), len(variables)
    base = np.arange(rows.width - 1)
    # Centring keeps digits, and changes nothing where the model spans the variable and a constant.
    is_spanned = fit.solution.intercept and fit.model_data.offset is None
    centres = [x.mean() * is_spanned for x in variables]

    def fill(out: Floats, span: slice) -> Floats | None:
        for at, (x, centre) in enumerate(zip(variables, centres, strict=True)):
            out[:, at] = (x[span] - centre) ** 2
        return rows.fill(out[:, count:], span)

    triangle = triangle_of(Rows(rows.count, count + rows.width, fill, rows.order))
    added = list(np.arange(count)[:, None])
    own, *scores = scores_with(triangle, base + count, added, fit.solution.intercept, fit.tol)
    residuals, found = fit.residual_values("working"), np.full(count, np.nan)
    weighted = residuals if fit.working_weights is None else residuals * fit.working_weights
    for at, score in enumerate(scores):
        if score.rank > own.rank and fit.df_residual > 1 and score.deviance > 0:
            size = max(own.deviance / score.deviance - 1, 0) * (fit.df_residual - 1)
            found[at] = math.copysign(size**0.5, weighted @ (variables[at] - centres[at]) ** 2)
    return found


def _ratio_for_square(fit: Regression, label: str) -> float:
    """The likelihood ratio of adding a term's square to a glm, over any estimated dispersion."""
    specification = fit.model_data.design.specification
    larger = fit.refit(
        specification.with_formula(update_formula(fit.formula(), as_formula(f"~ . + I(({label})^2)")))
    )
    if larger.rank == fit.rank:
        return math.nan
    return max(fit.total_deviance - larger.total_deviance, 0) / larger.dispersion


def _curvature_tests(
    fit: Regression, variables: dict[str, Floats | Factor | None], fitted: bool
) -> CurvatureTests:
    numeric = {label: x for label, x in variables.items() if isinstance(x, np.ndarray)}
    labels = list(variables)
    if fit.generalized:
        statistics = np.array([_ratio_for_square(fit, label) for label in numeric])
        p = special.chdtrc(1, statistics)
    else:
        numeric |= {_TUKEY: fit.linear_predictor} if fitted else {}
        labels += [_TUKEY] * fitted
        statistics = _t_for_squares(fit, list(numeric.values())) if numeric else np.empty(0)
        df = [math.inf if label == _TUKEY else fit.df_residual - 1 for label in numeric]
        p = 2 * special.stdtr(df, -np.abs(statistics))
    values = np.full((len(labels), 2), np.nan)
    values[[labels.index(label) for label in numeric]] = np.column_stack([statistics, p])
    return CurvatureTests(frame_over(values, labels, ["Test stat", "Pr(>|Test stat|)"]))


@public
def residualPlots(
    model: Regression,
    terms: str | Iterable[str] = "~ .",
    *,
    main: str | None = None,
    fitted: bool = True,
    plot: bool = True,
    tests: bool = True,
    type: str = "pearson",
    quadratic: bool | None = None,
    smooth: bool | None = None,
    id: bool = False,
    ax: Target = None,
) -> Any:
    """The residuals against each main effect and against the fitted values, with tests for curvature.

    Each test adds the square of a term, or for Tukey's test that of the fitted values. Its p-value heads
    the panel.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    terms
        A one-sided formula or labels. "~ 1" leaves only the fitted values.
    fitted
        Whether to add the panel of fitted values, which for a glm are on the scale of the link.
    plot, tests
        Whether to draw, and whether to test.
    type
        A type of `residuals`, or "rstudent" or "rstandard".
    quadratic, smooth
        Whether to draw a parabola, as is the default for an lm, and a lowess curve, as is that for a glm.
    id
        Whether to name the two most extreme rows of each panel.
    main, ax
        As in `plot`.

    Returns
    -------
    The Figure, with car's table as its part `tests`; or with `plot=False` that table.

    Examples
    --------
    >>> from rlike import data, lm
    >>> residualPlots(lm("mpg ~ wt + hp", data("mtcars"))).tests.round(2)["Test stat"].tolist()
    [3.14, 2.5, 3.8]
    """
    fit = checked_in_memory(model, "residualPlots")
    variables = {label: _variable(fit, label) for label in main_effects(fit, terms)}
    if not (variables or fitted):
        raise InputError("residualPlots() has no main effect to draw. Pass fitted=True.")
    found = _curvature_tests(fit, variables, fitted) if tests else None
    if not plot:
        return found
    y, kind = _residuals_of_type(fit, type)
    across = {
        label: _drawn_against(fit, label) if x is None else (label, x) for label, x in variables.items()
    }
    if fitted:
        across[_TUKEY] = ("Linear Predictor" if fit.generalized else "Fitted values", fit.linear_predictor)
    figure, grid = panels(ax, len(across))
    for axes, (label, (name, x)) in zip(grid, across.items(), strict=True):
        marks.guide(axes, h=0)
        if (not fit.generalized if quadratic is None else quadratic) and not isinstance(x, Factor):
            used = ~np.isnan(y)
            _trend(axes, x[used], y[used], None, 2, "-")
        _draw(axes, fit, x, y, fit.generalized if smooth is None else smooth, id)
        titles(axes, None, name, f"{kind} residuals")
        if found is not None and (p := found.iloc[:, 1].get(label, math.nan)) >= 0:
            axes.set_title(f"{_TUKEY if label == _TUKEY else 'Curvature'}: p = {p:.2g}", fontsize="medium")
    if main and ax is None:
        figure.suptitle(literal(main))
    return with_parts(figure, tests=found)


def _residuals_of_type(fit: Regression, type: str) -> tuple[Floats, str]:
    kinds = ("pearson", "deviance", "working", "response", "rstudent", "rstandard")
    kind = match_option(type, "type", kinds)
    if kind in kinds[:4]:
        return fit.residual_values(kind), kind.capitalize()
    rows = deletion(fit, "residualPlots")
    return (
        (rows.studentized(), "Studentized")
        if kind == "rstudent"
        else (rows.standardized(rows.residuals), "Standardized")
    )


def _drawn_against(fit: Regression, label: str) -> tuple[str, Floats]:
    """For a term of several columns: the first of a polynomial, and otherwise its share of the fit."""
    term, predictors = fit.terms.term_labels.index(label), fit.model_data.predictors
    node = fit.terms.variables[fit.terms.members[term][0]]
    if isinstance(node, Apply) and node.function == "poly":
        first = sum(predictors.layout.widths[:term])
        return f"Linear part of {label}", predictors.map(lambda block: block[:, first])
    return label, term_effects(fit, predictors, [label]).effects[:, 0]
