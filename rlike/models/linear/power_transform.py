"""Maximum-likelihood powers for normality: Box and Cox (1964), and Yeo and Johnson (2000)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import as_numbers, match_option, numbers_in, public
from rlike.arrays import Floats, series, table
from rlike.calls.recording import record_call
from rlike.design import samples
from rlike.design.columns import columns_in
from rlike.design.scope import Environment
from rlike.design.sources import needs_all_rows
from rlike.design.specification import RowArgument
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.formulas.terms import Formula
from rlike.models.linear.entry import lm
from rlike.reports.base import Report, Section
from rlike.row_results import index_of, row_table, row_vector
from rlike.rtext import as_character, format_pval, frame_table, numeric_table, numeric_vector, round_to

_FAMILIES = ("bcPower", "yjPower")
# In car's order of preference.
_ROUND_POWERS = np.array([1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2])
_MOST_STEPS = 100
_NO_POWER = 2.0**-100


def _logs_and_signs(y: Floats, family: str) -> tuple[Floats, Floats | float]:
    """Either family is sign * (exp(a * log) - 1) / a, where a = 1 + sign * (power - 1)."""
    if family == "bcPower":
        return np.log(y), 1.0
    return np.log1p(np.abs(y)), np.where(y < 0, -1.0, 1.0) if (y < 0).any() else 1.0


def _with_derivatives(logs: Floats, signs: Floats | float, power: float) -> list[Floats]:
    """The transformed values, and their first and second derivatives in the power."""
    a = 1 + signs * (power - 1)
    t = a * logs
    grown = np.expm1(t)
    values = grown / a
    grown = (grown + 1) * logs
    first = (grown - values) / a
    second = (grown * logs - 2 * first) / a
    if (near := np.flatnonzero(np.abs(t) < 1e-3)).size:
        t, logs = t[near], logs[near]
        values[near] = logs * special.exprel(t)
        first[near] = logs * logs * (1 / 2 + t * (1 / 3 + t / 8))
        second[near] = logs * logs * logs * (1 / 3 + t * (1 / 4 + t / 10))
    return [values * signs, first, second * signs]


@dataclass(frozen=True, eq=False)
class _Profile:
    """Minus the profile log-likelihood of the powers. `basis` has orthonormal rows that span the model."""

    columns: list[tuple[Floats, Floats | float]]
    basis: Floats
    roots: Floats | None

    @cached_property
    def _jacobian(self) -> Floats:
        return np.array([(logs * signs).sum() for logs, signs in self.columns])

    def at(self, powers: Floats) -> tuple[float, Floats, Floats]:
        """Its value, gradient and Hessian."""
        k, n = len(powers), self.basis.shape[1]
        with np.errstate(all="ignore"):
            parts = [_with_derivatives(*one, power) for one, power in zip(self.columns, powers, strict=True)]
            z = np.array([part[order] for order in range(3) for part in parts])
            if self.roots is not None:
                z *= self.roots
            z[: 2 * k] -= z[: 2 * k] @ self.basis.T @ self.basis
            products = z[: 2 * k] @ z.T
            sizes = np.sqrt(products.diagonal()[:k])
            products /= np.outer(np.tile(sizes, 2), np.tile(sizes, 3))
        if not np.isfinite(products).all() or np.linalg.eigvalsh(products[:k, :k])[0] < 1e-13:
            return np.inf, np.zeros(k), np.eye(k)
        inverse, mixed = np.linalg.inv(products[:k, :k]), products[:k, k : 2 * k]
        slopes = inverse @ mixed
        curvature = inverse * (products[k:, k : 2 * k] - mixed.T @ slopes) - slopes * slopes.T
        curvature += np.diag((inverse @ products[:k, 2 * k :]).diagonal())
        value = n * (np.log(sizes).sum() - np.linalg.slogdet(inverse)[1] / 2) - (powers - 1) @ self._jacobian
        return float(value), n * slopes.diagonal() - self._jacobian, n * curvature

    def minimum(self) -> tuple[Floats, float, Floats]:
        """The powers, the value and the Hessian, by Newton's method with step halving."""
        powers = np.full(len(self.columns), 0.5)
        value, gradient, hessian = self.at(powers)
        for _ in range(_MOST_STEPS if np.isfinite(value) else 0):
            spreads, axes = np.linalg.eigh(hessian)
            step = -axes @ (gradient @ axes / np.maximum(np.abs(spreads), 1e-12))
            if -step @ gradient < 1e-10 and spreads[0] > 1e-12:
                return powers + step, value, hessian
            step /= max(1, np.abs(step / (2 + np.abs(powers))).max())
            while (trial := self.at(powers + step))[0] > value + 1e-12 * abs(value):
                step /= 2
            powers, (value, gradient, hessian) = powers + step, trial
        raise InputError(
            "No power maximizes the likelihood. A response may be constant, repeat another, or be fitted "
            "exactly."
        )


@dataclass(frozen=True, eq=False)
class PowerTransform(Report):
    """The powers `lambda_`, the convenient ones `roundlam`, their covariance `invHess`, and the `family`."""

    lambda_: "pd.Series[float]"
    invHess: pd.DataFrame
    family: str
    _value: float
    _profile: _Profile

    @property
    def roundlam(self) -> "pd.Series[float]":
        """For each power, the first of 1, 0, -1, 1/2, 1/3, -1/2, -1/3, 2 and -2 in its interval, if any."""
        powers = self.lambda_.to_numpy()
        is_inside = np.abs(powers[:, None] - _ROUND_POWERS) <= self._margins[:, None]
        rounded = np.where(is_inside.any(axis=1), _ROUND_POWERS[is_inside.argmax(axis=1)], powers)
        return series(rounded, self.lambda_.index)

    @property
    def _margins(self) -> Floats:
        return np.asarray(1.96 * np.sqrt(self.invHess.to_numpy().diagonal()))

    @public
    def coef(self, round: bool = False) -> "pd.Series[float]":
        """The powers, or with `round` the convenient ones."""
        return self.roundlam if round else self.lambda_.copy()

    def vcov(self) -> pd.DataFrame:
        """The covariance of the powers."""
        return self.invHess.copy()

    @public
    def testTransform(self, lambda_: ArrayLike = 1) -> pd.DataFrame:
        """The likelihood-ratio test that the powers are `lambda_`: one for all, or one for each."""
        powers = _one_for_each(lambda_, count := len(self.lambda_))
        ratio = max(2 * (self._profile.at(powers)[0] - self._value), 0.0)
        label = f"LR test, lambda = ({' '.join(map(as_character, round_to(powers, 2)))})"
        return pd.DataFrame({"LRT": ratio, "df": count, "pval": special.chdtrc(count, ratio)}, [label])

    def summary(self) -> "PowerSummary":
        """Wald intervals, and tests of the logarithm and of no transformation."""
        powers, margins = self.lambda_.to_numpy(), self._margins
        result = np.column_stack([powers, round_to(self.roundlam, 2), powers - margins, powers + margins])
        names = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
        tests = pd.concat([self.testTransform(0), self.testTransform(1)])
        return PowerSummary(table(result, self.lambda_.index, names), tests, self.family)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Estimated transformation parameter{'s' * (len(self.lambda_) > 1)} "
        yield numeric_vector(self.lambda_, self.lambda_.index, digits)


@dataclass(frozen=True, eq=False)
class PowerSummary(Report):
    """The powers with their intervals in `result`, and the likelihood-ratio `tests`."""

    result: pd.DataFrame
    tests: pd.DataFrame
    family: str
    _headings: ClassVar[dict[tuple[str, bool], tuple[str, ...]]] = {
        ("bcPower", False): (
            "Likelihood ratio test that transformation parameter is equal to 0\n (log transformation)",
            "Likelihood ratio test that no transformation is needed",
        ),
        ("bcPower", True): (
            "Likelihood ratio test that transformation parameters are equal to 0\n (all log transformations)",
            "Likelihood ratio test that no transformations are needed",
        ),
        ("yjPower", False): (" Likelihood ratio test that transformation parameter is equal to 0",),
        ("yjPower", True): (" Likelihood ratio test that all transformation parameters are equal to 0",),
    }

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        result, are_several = self.result, len(self.result) > 1
        yield f"{self.family} Transformation{'s to Multinormality' if are_several else ' to Normality'} "
        yield numeric_table(round_to(result, 4), result.index, result.columns, digits)
        for at, heading in enumerate(self._headings[self.family, are_several]):
            yield f"\n{heading}"
            test = self.tests.iloc[[at]]
            yield frame_table(test.assign(pval=format_pval(test["pval"].iloc[0])), digits)


@public
def powerTransform(
    object: object,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: str = "na.omit",
    family: str = "bcPower",
    *,
    env: Environment | None = None,
) -> PowerTransform:
    """Estimates the powers that make one or several responses most nearly normal, given the predictors.

    Parameters
    ----------
    object
        A fit by `lm`, a formula, a vector, or a frame or matrix of variables.
    data, subset, weights, na_action, env
        As in `lm`, for a formula.
    family
        "bcPower" for positive values, or "yjPower" for any.

    Returns
    -------
    The powers, with `summary`, `coef`, `vcov` and `testTransform`.

    Examples
    --------
    >>> from rlike import data
    >>> powerTransform("Volume ~ Height + Girth", data("trees")).roundlam.tolist()
    [0.33]
    """
    name = record_call(powerTransform, locals()).text("object") or "Y1"
    family = match_option(family, "family", _FAMILIES)
    if isinstance(object, str | Formula):
        object = lm(object, data, subset=subset, weights=weights, na_action=na_action, env=env)
    elif not (data is None and subset is None and weights is None):
        raise ArgumentError("'data', 'subset' and 'weights' go with a formula.")
    y, names, basis, roots, has_intercept = (
        _of_fit(object) if isinstance(object, Fit) else _of_data(object, name)
    )
    if y.shape[1] < len(basis) + len(y) + 1:
        raise InputError(f"powerTransform() needs more than these {y.shape[1]:,} complete rows.")
    columns = []
    for column, label in zip(y, names, strict=True):
        if family == "bcPower":
            _require_positive(column, "The response" if label == "Y1" else f"'{label}'")
        logs, signs = _logs_and_signs(column, family)
        # With an intercept the unit does not matter, and the geometric mean keeps the most digits.
        columns.append((logs - logs.mean() if has_intercept and np.isscalar(signs) else logs, signs))
    profile = _Profile(columns, basis, roots)
    powers, value, hessian = profile.minimum()
    covariance = table(np.linalg.inv(hessian), names, names)
    return PowerTransform(series(powers, names), covariance, family, value, profile)


_Problem = tuple[Floats, list[str], Floats, Floats | None, bool]


def _of_fit(fit: Any) -> _Problem:
    """The responses as rows, their names, the basis, the weights' roots, and whether there is a constant."""
    if getattr(type(fit), "generalized", False) or not hasattr(fit, "solution"):
        raise ArgumentError(f"powerTransform() needs a fit by lm(), not {type(fit).__name__}.")
    data, solution = fit.model_data, fit.solution
    if data.is_partitioned:
        needs_all_rows("powerTransform()")
    if data.offset is not None:
        raise InputError("powerTransform() cannot transform a response that has an offset.")
    basis = data.predictors.map(solution.orthonormal, solution.rank).T
    y, roots = data.responses.T, None
    if data.weights is not None:
        counted = data.weights > 0
        roots = np.sqrt(data.weights[counted])
        y, basis = y[:, counted], basis[:, counted] * roots
    given = data.response_names if len(y) > 1 else ("",)
    return y, [name or f"Y{at}" for at, name in enumerate(given, 1)], basis, roots, solution.intercept


def _of_data(values: object, name: str) -> _Problem:
    columns = columns_in(values, "object")
    if columns is None:
        is_matrix = isinstance(values, np.ndarray) and values.ndim == 2
        columns = (
            {f"Y{at}": one for at, one in enumerate(np.asarray(values).T, 1)} if is_matrix else {name: values}
        )
    y = np.array([samples.vector(column, label) for label, column in columns.items()])
    if np.isinf(y).any():
        raise InputError("'object' has infinite values. Drop them first.")
    y = y.compress(~np.isnan(y).any(axis=0), axis=1)
    return y, list(columns), np.full((1, y.shape[1]), max(y.shape[1], 1) ** -0.5), None, True


def _require_positive(values: Floats, name: str) -> None:
    if (values <= 0).any():
        raise InputError(
            f'{name} must be strictly positive for "bcPower", but it has {np.nanmin(values):g}. The '
            '"yjPower" family takes any value.'
        )


def _one_for_each(lambda_: object, count: int) -> Floats:
    powers = numbers_in(lambda_, "lambda_")
    if len(powers) not in (1, count):
        raise InputError(f"'lambda_' has {len(powers)} powers for {count} variables.")
    return np.resize(powers, count)


def _transformed(U: object, lambda_: object, jacobian_adjusted: bool, family: str) -> Any:
    y = as_numbers(U, "U")
    if family == "bcPower":
        _require_positive(y, "'U'")
    powers = _one_for_each(lambda_, y.shape[1] if y.ndim == 2 else 1)
    logs, signs = _logs_and_signs(y, family)
    # The power of each value's own branch. One so near zero gives the logarithm to the last digit.
    own = powers if family == "bcPower" else 1 + signs * (powers - 1)
    own = np.where(np.abs(own) < _NO_POWER, _NO_POWER, own)
    with np.errstate(over="ignore"):
        values = np.expm1(own * logs) / (signs * own)
    if jacobian_adjusted:
        values *= np.exp((1 - powers) * np.nanmean(signs * logs, axis=0))
    rows = index_of([U], len(values))
    if y.ndim < 2:
        return row_vector(values, rows) if y.ndim else float(values[0])
    if (columns := columns_in(U, "U")) is None:
        return values
    suffixes = map(as_character, round_to(powers, 2))
    return row_table(values, rows, [f"{name}^{power}" for name, power in zip(columns, suffixes, strict=True)])


@public
def bcPower(U: ArrayLike, lambda_: ArrayLike, jacobian_adjusted: bool = False) -> Any:
    """The Box-Cox transformation (U^lambda - 1) / lambda of positive values, which is log(U) at zero.

    Parameters
    ----------
    U
        A vector, a matrix or a frame.
    lambda_
        One power, or one for each column.
    jacobian_adjusted
        Whether to scale by the geometric mean, so that sums of squares compare across powers.

    Returns
    -------
    The transformed values, on the rows of `U`.

    Examples
    --------
    >>> bcPower([1, 4, 9], 0.5).round(6).tolist()
    [0.0, 2.0, 4.0]
    """
    return _transformed(U, lambda_, jacobian_adjusted, "bcPower")


@public
def yjPower(U: ArrayLike, lambda_: ArrayLike, jacobian_adjusted: bool = False) -> Any:
    """The Yeo-Johnson transformation, which extends `bcPower` of U + 1 to negative values.

    Parameters
    ----------
    U, lambda_, jacobian_adjusted
        As in `bcPower`.

    Returns
    -------
    The transformed values, on the rows of `U`.

    Examples
    --------
    >>> yjPower([-3, 0, 3], 0.5).round(3).tolist()
    [-4.667, 0.0, 2.0]
    """
    return _transformed(U, lambda_, jacobian_adjusted, "yjPower")
