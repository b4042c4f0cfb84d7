"""The B-spline and natural cubic spline bases, bs and ns (Hastie 1992, in Statistical Models in S)."""

from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Floats, numerals
from rlike.errors import InputError, warn
from rlike.expressions.calls import Call, Functions, called
from rlike.expressions.limits import MAX_DEGREE, check_basis, check_size
from rlike.expressions.operands import Operand
from rlike.expressions.population import Extent, Population, quantiles_of
from rlike.expressions.values import Matrix, Value, length

functions = Functions()


@dataclass(frozen=True, slots=True)
class Spline:
    """Each column of the basis is a combination of the B-splines on `knots`, which repeat the boundary.

    Beyond the boundary a natural spline is a straight line; any other continues its outer piece.
    """

    inner: Floats
    boundary: Floats
    degree: int
    combinations: Floats
    natural: bool

    @property
    def knots(self) -> Floats:
        return np.sort(np.concatenate([np.repeat(self.boundary, self.degree + 1), self.inner]))

    def at(self, x: Floats, derivative: int = 0) -> Floats:
        from scipy.interpolate import BSpline

        # A knot on or past the boundary adds a B-spline that is zero within it: scipy must not see those.
        knots = self.knots
        first = int(knots.searchsorted(self.boundary[0], side="right")) - self.degree - 1
        last = int(knots.searchsorted(self.boundary[1]))
        combinations = np.ascontiguousarray(self.combinations[first:last])
        spline = BSpline.construct_fast(knots[first : last + self.degree + 1], combinations, self.degree)
        # SciPy needs aligned numbers, which a column that came over a network may not be.
        values: Floats = spline(np.require(x, np.float64, ["C", "A"]), derivative)
        return values


def build_spline(inner: Floats, boundary: Floats, degree: int, intercept: bool, natural: bool) -> Spline:
    spline = Spline(
        np.sort(inner), boundary, degree, np.eye(len(inner) + degree + 1)[:, 0 if intercept else 1 :], natural
    )
    if not natural:
        return spline
    # Keep the combinations that have no curvature at the boundary.
    straight = np.linalg.qr(spline.at(boundary, 2).T, mode="complete").Q[:, 2:]
    return replace(spline, combinations=spline.combinations @ straight)


def apply_spline(spline: Spline, x: Floats) -> Floats:
    if not spline.natural:
        return spline.at(x)
    low, high = spline.boundary
    if not ((x < low) | (x > high)).any():
        return spline.at(x)
    basis = spline.at(x.clip(low, high))
    for beyond, end, slope in zip(
        (x < low, x > high), (low, high), spline.at(spline.boundary, 1), strict=True
    ):
        basis[beyond] += np.outer(x[beyond] - end, slope)
    return basis


def _quantile_knots(call: Call, x: Population, count: int, boundary: Floats) -> Floats:
    """Equally spaced quantiles. One that ties with the boundary moves an eighth of the way to the next."""
    knots = quantiles_of(x, np.linspace(0, 1, count + 2)[1:-1], *boundary)
    if np.isnan(knots).any():
        raise InputError(f"In {call.text}, no value lies between the 'Boundary.knots'.")
    ties = [knots == end for end in boundary]
    for tied, end, side in zip(ties, boundary, ("left", "right"), strict=True):
        if tied.all():
            problem = f"In {call.text}, all interior knots match the {side} boundary knot. Give 'knots'."
            if called(call) == "ns":
                raise InputError(problem)
            warn(problem)
            return knots
        if tied.any():
            others = knots[~tied]
            knots[tied] += (others[np.abs(others - end).argmin()] - end) / 8
    if np.any(ties):
        warn(f"In {call.text}, shoving 'interior' knots matching boundary knots to inside.")
    return knots


def _boundary(call: Call, x: Operand, found: Extent) -> Floats:
    given = call.numbers("Boundary.knots")
    if given is None:
        if not found.low < found.high:
            raise InputError(f"{x.label} has fewer than two different values, so it has no spline basis.")
        return np.array([found.low, found.high])
    if len(given) != 2 or not np.isfinite(given).all() or given[0] == given[1]:
        raise InputError(f"In {call.text}, 'Boundary.knots' must be two different finite numbers.")
    return np.sort(given)


def _learn_spline(call: Call, x: Operand) -> Spline:
    natural, intercept, degree = called(call) == "ns", call.flag("intercept"), call.whole("degree", 3)
    check_size(degree, MAX_DEGREE, call.text, "degrees")
    call.require_in_memory(call.syntax("knots"), call.syntax("Boundary.knots"))
    population, found = call.finite_population(x)
    boundary, inner = _boundary(call, x, found), call.numbers("knots")
    fewest = (1 if natural else degree) + intercept
    if inner is None:
        df = call.whole("df", minimum=0) if call.get("df") else fewest
        check_basis(length(x.value), df, call.text)
        if df < fewest:
            warn(f"In {call.text}, 'df' was too small; have used {fewest}.")
        inner = _quantile_knots(call, population, df - fewest, boundary) if df > fewest else np.empty(0)
    elif not np.isfinite(inner).all():
        raise InputError(f"In {call.text}, the 'knots' must be finite numbers.")
    check_basis(length(x.value), len(inner) + fewest, call.text)
    return build_spline(inner, boundary, degree, intercept, natural)


@functions.define("bs", "x df knots degree intercept Boundary.knots warn.outside")
@functions.define("ns", "x df knots intercept Boundary.knots")
def _spline_basis(call: Call) -> Value:
    x = call["x"]
    spline, values = call.learn(lambda: _learn_spline(call, x), partitionable=True), x.finite()
    low, high = spline.boundary
    if not spline.natural and ((values < low) | (values > high)).any() and call.flag("warn.outside", True):
        warn(f"In {call.text}, some values beyond the boundary knots may cause ill-conditioned bases.")
    basis = apply_spline(spline, values)
    return Matrix(basis, numerals(basis.shape[1]))
