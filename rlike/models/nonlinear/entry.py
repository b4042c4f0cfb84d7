"""nls: nonlinear least squares."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, numbers_in, public
from rlike.arrays import Floats, is_text
from rlike.design.extras import Inputs, Variable
from rlike.design.frame import FormulaData, formula_data
from rlike.design.scope import Environment, TrainingScope
from rlike.design.sources import needs_all_rows
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import ArgumentError, FormulaError, InputError, listing, suggestion
from rlike.expressions.values import Factor
from rlike.fits.refitting import record_fit
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Name, Node, Number
from rlike.formulas.terms import Formula, update_expression
from rlike.formulas.trees import sum_of, variable_names
from rlike.models.nonlinear.curve import Model
from rlike.models.nonlinear.estimator import Estimator
from rlike.models.nonlinear.fit import NonlinearFit
from rlike.models.nonlinear.self_starting import expanded, matched, own_start, rewritten
from rlike.rtext import format_number, format_numbers

Values = Mapping[str, ArrayLike] | ArrayLike


@public
def nls_control(
    maxiter: int = 50,
    tol: float = 1e-5,
    minFactor: float = 1 / 1024,
    printEval: bool = False,
    warnOnly: bool = False,
    scaleOffset: float = 0,
    nDcentral: bool = False,
) -> dict[str, Any]:
    """The settings of `nls`.

    Parameters
    ----------
    maxiter, tol, minFactor, printEval, scaleOffset, nDcentral
        Not needed: the fit converges to the optimum, or says that it did not.
    warnOnly
        Whether a fit that did not converge is returned with a warning, in place of an error.

    Returns
    -------
    A dict of the settings.

    >>> nls_control(warnOnly=True)["warnOnly"]
    True
    """
    return dict(locals())


@public
def nls(
    formula: FormulaLike,
    data: object = None,
    start: Values | None = None,
    control: Mapping[str, Any] | None = None,
    algorithm: str = "default",
    trace: bool = False,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    model: bool = False,
    lower: Values = -math.inf,
    upper: Values = math.inf,
    *,
    env: Environment | None = None,
) -> NonlinearFit:
    """Fits a curve that is nonlinear in its parameters, by least squares.

    The right side is arithmetic, as in "y ~ a * exp(b * x)". It needs no `start` if it is one of `SSlogis`,
    `SSfpl`, `SSgompertz`, `SSmicmen`, `SSasymp`, `SSasympOff`, `SSasympOrig` and `SSbiexp`.

    Parameters
    ----------
    formula, data, subset, weights, na_action, env
        As in `lm`.
    start
        A dict or Series with a value for each parameter. A list makes a vector, as for `b[group]`.
    control
        The result of `nls_control`, or a dict of its arguments.
    algorithm
        "default" and "port" are the same. With "plinear" the right side gives columns, whose coefficients
        `.lin` need no start.
    trace
        Whether to print the sum of squares and the parameters at each iteration.
    model
        Not needed: the fit always has its model frame.
    lower, upper
        Bounds: one for all, one for each parameter in order, or a dict for some. Every algorithm keeps them.

    Returns
    -------
    The fit.

    >>> from rlike import data
    >>> fit = nls("mpg ~ a + b / wt", data("mtcars"), start={"a": 1, "b": 10})
    >>> fit.coefficients.round(3).tolist()
    [4.386, 45.829]
    """
    call = record_fit(nls, locals())
    warns = nls_control(**(control or {}))["warnOnly"]
    algorithm = match_option(algorithm, "algorithm", ("default", "plinear", "port"))
    specification = specify(
        formula, data, subset, weights, None, na_action, None, env, update_rule=update_expression
    )
    right = specification.formula.right
    self_start = matched(right) if start is None else None
    starts = _own_names(right, list(self_start[1].values())[1:]) if self_start else _named_starts(start)
    node, frames = _without_frames(expanded(right))
    if algorithm == "plinear":
        node, linear = _with_linear(node)
        starts |= {name: np.ones(1) for name in linear}
    ends = np.cumsum([0, *map(len, starts.values())]).tolist()
    shape = Model(node, dict(zip(starts, map(range, ends, ends[1:]), strict=False)))
    _check_names(specification, shape, frames)
    inputs = Inputs(node, (*starts, *frames))
    response = Formula(specification.formula.response, Number(1.0))
    rows = formula_data(specification, response, [inputs, *frames.values()])
    _check_rows(rows, len(shape.names))
    estimator = Estimator(shape, inputs, frames, *_bounds(lower, upper, shape), warns)
    problem, theta = estimator.problem(rows), np.concatenate(list(starts.values()))
    if self_start:
        x = problem.curve.numbers(_without_frames(next(iter(self_start[1].values())))[0])
        theta = own_start(problem, self_start[0], np.atleast_1d(x))
    elif algorithm == "plinear":
        theta = problem.profiled(theta)[1]
    solution = estimator.solved(problem, np.clip(theta, estimator.lower, estimator.upper))
    for rss, offset, values in solution.path if trace else ():
        shown = " ".join(format_numbers([value])[0] for value in values)
        print(f"{format_number(rss):<11} ({offset:.2e}): par = ({shown})")
    return NonlinearFit(
        call, rows, estimator, solution, problem.curve.learned(solution.point.theta), algorithm
    )


def _own_names(call: Node, parameters: list[Node]) -> dict[str, Floats]:
    names = {node.text: np.ones(1) for node in parameters if isinstance(node, Name)}
    if len(names) < len(parameters):
        raise FormulaError(
            f"{deparse(call)} starts itself only if each parameter is a name of its own. Give 'start'."
        )
    return names


def _named_starts(start: object) -> dict[str, Floats]:
    if start is None:
        return {}
    if not isinstance(start, Mapping | pd.Series):
        raise ArgumentError("""'start' must name the parameters, as in {"a": 1, "b": 0.1}.""")
    starts = {str(name): numbers_in(value, f"start[{name!r}]").ravel() for name, value in start.items()}
    if bad := [name for name, values in starts.items() if not (len(values) and np.isfinite(values).all())]:
        raise InputError(f"The start of {listing(bad)} must be finite.")
    return starts


def _without_frames(node: Node) -> tuple[Node, dict[str, Variable]]:
    """The expression with a plain name in place of each `d$x`, and the variables behind those names."""
    found: dict[str, Variable] = {}

    def named(part: Node) -> Node | None:
        if not (isinstance(part, Apply) and part.function == "$"):
            return None
        found[deparse(part)] = Variable(part)
        return Name(deparse(part))

    return rewritten(node, named), found


def _with_linear(node: Node) -> tuple[Node, list[str]]:
    """The sum of the columns of a "plinear" model times their coefficients, and the names of those."""
    columns, names = (node,), [".lin"]
    if isinstance(node, Apply) and node.function == "cbind":
        keywords = node.keywords or ("",) * len(node.arguments)
        names = [f".lin.{word}" if word else f".lin{at}" for at, word in enumerate(keywords, 1)]
        columns = node.arguments  # type: ignore[assignment]
    return sum_of([Apply("*", (Name(name), one)) for name, one in zip(names, columns, strict=True)]), names


def _check_names(specification: Specification, model: Model, frames: Mapping[str, Variable]) -> None:
    used, response = variable_names(model.node), specification.formula.response
    columns = specification.source.names if specification.source else ()
    scope = TrainingScope(None, specification.environment)
    known = {*model.places, *frames, *columns, "pi", "T", "F"}
    if unknown := [name for name in used if name not in known and not _holds_value(scope, name)]:
        raise FormulaError(
            f"{listing(unknown)} in the formula is not in the data, and has no value in 'start'."
            f"{suggestion(unknown[0], [*columns, *model.places])}"
        )
    if response and (both := [name for name in variable_names(response) if name in model.places]):
        raise FormulaError(f"The response holds the parameter {listing(both)}. Move it to the right side.")
    if unused := [name for name in model.places if name not in used]:
        raise FormulaError(f"'start' has {listing(unused)}, which the formula does not use.")
    if not model.places:
        raise FormulaError("The formula has no parameter to estimate. Name each one in 'start'.")


def _holds_value(scope: TrainingScope, name: str) -> bool:
    """A function called `gamma` or `c` is no value for a parameter of that name."""
    try:
        return scope.value(name) is not None
    except (InputError, ArgumentError):
        return False


def _check_rows(rows: FormulaData, parameters: int) -> None:
    if rows.is_partitioned:
        needs_all_rows("nls()")
    if isinstance(rows.response, Factor):
        raise InputError(f"nls() needs a numeric response, but '{rows.response_name}' is text or a factor.")
    if (count := rows.n if rows.weights is None else np.count_nonzero(rows.weights)) < parameters:
        raise InputError(f"nls() cannot estimate {parameters} parameters from {count} rows.")


def _bounds(lower: Values, upper: Values, model: Model) -> tuple[Floats, Floats]:
    names = model.names

    def each(given: Values, argument: str, default: float) -> Floats:
        result = np.full(len(names), default)
        is_named = isinstance(given, Mapping) or (isinstance(given, pd.Series) and is_text(given.index))
        for name, value in dict(given).items() if is_named else [(None, given)]:  # type: ignore[arg-type]
            if name is not None and name not in model.places and name not in names:
                raise InputError(
                    f"'{argument}' names {name!r}, which is no parameter.{suggestion(str(name), names)}"
                )
            places = range(len(names)) if name is None else model.places.get(name) or [names.index(name)]
            if len(values := numbers_in(value, argument).ravel()) not in (1, len(places)):
                raise InputError(f"'{argument}' needs one number, or one for each of {listing(names)}.")
            result[list(places)] = values
        return result

    low, high = each(lower, "lower", -math.inf), each(upper, "upper", math.inf)
    if crossed := [name for name, is_crossed in zip(names, low > high, strict=True) if is_crossed]:
        raise InputError(f"'lower' is above 'upper' for {listing(crossed)}.")
    return low, high
