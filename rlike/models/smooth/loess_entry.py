"""loess: local polynomial regression."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rlike.arguments import match_option, number, public, whole_number
from rlike.design.frame import FormulaData, formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, listing, warn
from rlike.fits.refitting import record_fit
from rlike.formulas.terms import Formula
from rlike.formulas.trees import sum_of
from rlike.models.smooth.local import Smoother, Surface
from rlike.models.smooth.loess_fit import LoessFit
from rlike.models.smooth.variables import require_numeric_rows

MOST_PREDICTORS = 4
Choice = bool | str | Sequence[bool] | Sequence[str]


@public
def loess_control(
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> dict[str, Any]:
    """The settings of `loess`, which also takes each of them directly.

    Parameters
    ----------
    surface
        "interpolate" fits at the corners of a k-d tree and joins those fits. "direct" fits at every point,
        and so can extrapolate.
    statistics, trace_hat
        Not needed: the traces of the smoother are exact, and are found when first used.
    cell
        A cell of the tree holds at most this share of a neighbourhood.
    iterations
        The number of fits for `family="symmetric"`.

    Returns
    -------
    A dict of the settings.

    >>> loess_control(surface="dir")["surface"]
    'direct'
    """
    return {
        "surface": match_option(surface, "surface", ("interpolate", "direct")),
        "statistics": match_option(statistics, "statistics", ("approximate", "exact", "none")),
        "trace_hat": match_option(trace_hat, "trace_hat", ("exact", "approximate")),
        "cell": number(cell, "cell", 1e-3, 1e3),
        "iterations": whole_number(iterations, "iterations"),
    }


@public
def loess(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    model: bool = False,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Choice = False,
    drop_square: Choice = False,
    normalize: bool = True,
    family: str = "gaussian",
    *,
    control: Mapping[str, Any] | None = None,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
    env: Environment | None = None,
) -> LoessFit:
    """Fits a smooth surface in one to four numeric predictors, by polynomials in moving neighbourhoods.

    Parameters
    ----------
    formula, data, weights, subset, na_action, env
        As in `lm`. The predictors always interact, whether joined by `+` or `*`.
    model
        Not needed: the fit always has its model frame.
    span
        The share of the rows in each neighbourhood; 0.75 by default.
    enp_target
        In place of `span`, roughly the equivalent number of parameters wanted.
    degree
        That of the polynomials: 0, 1 or 2.
    parametric
        The predictors in which the fit is one global polynomial: names, or a boolean for each.
    drop_square
        The predictors whose squares are left out, given in the same way.
    normalize
        Whether to divide several predictors by their 10% trimmed standard deviations.
    family
        "gaussian" for least squares, or "symmetric" to resist outliers by Tukey's bisquare.
    control
        The result of `loess_control`.
    surface, statistics, trace_hat, cell, iterations
        As in `loess_control`.

    Returns
    -------
    The fit, with the residual scale `s` and the equivalent number of parameters `enp`.

    >>> from rlike import data
    >>> loess("dist ~ speed", data("cars")).predict({"speed": [10, 20]}).round(3).tolist()
    [21.865, 56.461]
    """
    call = record_fit(loess, locals())
    given = {"surface": surface, "statistics": statistics, "trace_hat": trace_hat, "cell": cell}
    given = {name: value for name, value in (given | {"iterations": iterations}).items() if value is not None}
    settings = loess_control(**{**(control or {}), **given})
    is_robust = match_option(family, "family", ("gaussian", "symmetric")) == "symmetric"
    if span is not None and enp_target is not None:
        raise InputError("Give 'span' or 'enp_target', not both.")
    rows = _main_effects(formula_data(specify(formula, data, subset, weights, None, na_action, None, env)))
    x, names = rows.predictors.dense(), rows.names
    if len(names) > MOST_PREDICTORS:
        raise InputError(f"loess() takes at most {MOST_PREDICTORS} predictors, not {len(names)}.")
    if constant := [name for name, column in zip(names, x.T, strict=True) if not np.ptp(column)]:
        raise InputError(f"loess() cannot smooth over {listing(constant)}, which has only one value.")
    smoother = Smoother(
        listing(names),
        checked_span(0.75 if span is None else span),
        checked_degree(degree),
        _chosen(parametric, "parametric", names),
        _chosen(drop_square, "drop_square", names),
        normalize,
        settings["surface"] == "direct",
        settings["cell"],
        settings["iterations"] if is_robust else 1,
    )
    if all(smoother.parametric):
        raise InputError("Every predictor is 'parametric', which leaves nothing local. Use lm().")
    if any(smoother.drop_square) and (degree != 2 or len(names) == 1):
        raise InputError("'drop_square' needs degree=2 and at least two predictors.")
    if enp_target is not None:
        wanted = number(enp_target, "enp_target", 1e-3, 1e9)
        smoother = replace(smoother, span=1.2 * len(smoother.monomials) / wanted)
    first = Surface.of(smoother, x, rows.y, rows.weights)
    last, robustness = first.robust()
    if last.fits.is_deficient:
        warn(
            f"Some neighbourhoods have too few distinct values of {smoother.label} for degree {degree}, so a "
            "lower degree is fitted there. Raise 'span' or lower 'degree'."
        )
    return LoessFit(call, rows, first, last, robustness, is_robust)


def checked_span(span: object) -> float:
    return number(span, "span", 1e-12, 1e12)


def checked_degree(degree: object) -> int:
    if (value := whole_number(degree, "degree", 0)) > 2:
        raise InputError(f"'degree' must be 0, 1 or 2, not {value}.")
    return value


def _main_effects(rows: FormulaData) -> FormulaData:
    """The rows with a column for each variable, since `a * b` means what `a + b` does."""
    require_numeric_rows(rows, "loess()")
    terms, specification = rows.design.terms, rows.design.specification
    if all(len(members) == 1 for members in terms.members):
        return rows
    right = sum_of([terms.variables[at] for at in sorted({at for one in terms.members for at in one})])
    return formula_data(specification, Formula(specification.formula.response, right))


def _chosen(choice: Choice, argument: str, names: tuple[str, ...]) -> tuple[bool, ...]:
    items = np.atleast_1d(choice)
    if items.dtype == bool and len(items) in (1, len(names)):
        return tuple(np.broadcast_to(items, len(names)).tolist())
    if not set(items.tolist()) <= set(names):
        raise InputError(f"'{argument}' must be names among {listing(names)}, or a boolean for each of them.")
    return tuple(name in items.tolist() for name in names)
