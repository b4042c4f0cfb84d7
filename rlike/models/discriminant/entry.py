"""lda and qda: MASS's discriminant analyses."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, public
from rlike.calls.recording import Call
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.scope import Environment
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.formula_or_matrix import renamed, specification_of
from rlike.fits.refitting import record_fit
from rlike.models.discriminant.fit import Analysis, LinearDiscriminant, QuadraticDiscriminant, checked_prior
from rlike.resampling.classes import class_factor

_WITH_FORMULA = ("formula", "data", "prior", "tol", "method", "CV", "subset", "na_action", "contrasts", "env")
_OPTIONS = ("prior", "tol", "method", "CV")


@public
def lda(
    x: object = None,
    grouping: object = None,
    prior: ArrayLike | Mapping[str, float] | None = None,
    tol: float = 1e-4,
    method: str = "moment",
    CV: bool = False,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> LinearDiscriminant:
    """Linear discriminant analysis: normal classes that share one covariance matrix.

    Parameters
    ----------
    x, formula
        A formula with the classes as its response. `x` can also be a matrix or frame of predictors.
    grouping
        The classes that go with a matrix. After a formula, this place can hold the data.
    prior
        The classes' probabilities, in the order of their levels or by name. By default their shares of rows.
    tol
        A combination of standardized columns is dropped if its spread within classes is less than this.
    method
        "moment" for unbiased variances, or "mle".
    CV
        Whether to add each row's leave-one-out `class_` and `posterior` to the fit.
    data, subset, na_action, contrasts, env
        With a formula, as in `lm`.

    Returns
    -------
    The fit, with the discriminants' coefficients as `scaling`.

    >>> from rlike import data, lda
    >>> lda("Species ~ .", data=data("iris")).svd.round(2).tolist()
    [48.64, 4.58]
    """
    call, rows, analysis = _prepared(lda, locals(), number(tol, "tol", 0, 1))
    model = analysis.linear(rows)
    if model.sphering.shape[1] < len(rows.names):
        warn("The variables are collinear, so combinations that do not vary within groups were left out.")
    return LinearDiscriminant(call, rows, analysis, model, CV)


@public
def qda(
    x: object = None,
    grouping: object = None,
    prior: ArrayLike | Mapping[str, float] | None = None,
    method: str = "moment",
    CV: bool = False,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> QuadraticDiscriminant:
    """Quadratic discriminant analysis: normal classes, each with its own covariance matrix.

    Parameters
    ----------
    x, grouping, prior, method, CV, formula, data, subset, na_action, contrasts, env
        As in `lda`.

    Returns
    -------
    The fit, with the classes' `means`.

    >>> from rlike import data, qda
    >>> iris = data("iris")
    >>> int((qda("Species ~ .", data=iris, CV=True).class_ != iris.Species).sum())
    4
    """
    call, rows, analysis = _prepared(qda, locals(), 0.0)
    return QuadraticDiscriminant(call, rows, analysis, analysis.quadratic(rows), CV)


def _prepared(
    fitter: Callable[..., object], given: Mapping[str, Any], tol: float
) -> tuple[Call, AnyData, Analysis]:
    call, name = record_fit(fitter, given, code=("x", "formula", "subset")), fitter.__name__
    lost = int(match_option(given["method"], "method", ("moment", "mle")) == "moment")
    specification = specification_of({**given, "y": given["grouping"], "weights": None})
    rows: AnyData
    if specification is None:
        if given["x"] is None or given["grouping"] is None:
            raise ArgumentError(f"{name}() takes a formula with 'data', or a matrix 'x' with 'grouping'.")
        rows = matrix_data(given["x"], given["grouping"], arguments=("x", "grouping"))
    else:
        parameters = tuple(one for one in _WITH_FORMULA if one in call.parameters)
        options = {option: value for option, value in call.options.items() if option in _OPTIONS}
        call = replace(renamed(call, parameters, x="formula", grouping="data"), options=options)
        rows = formula_data(specification)
        if rows.is_partitioned:
            needs_all_rows(f"{name}()")
        if rows.offset is not None or not rows.names:
            raise InputError(f"{name}() takes a formula with predictors and no offset.")
    levels, prior = class_factor(rows).levels, given["prior"]
    by_class = (
        None if prior is None else dict(zip(levels, checked_prior(prior, levels).tolist(), strict=True))
    )
    return call, rows, Analysis(by_class, lost, tol)
