"""Fits a generalized mixed model: its inner coordinates, the search, and the covariance of the estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from rlike.arrays import Floats, Ints
from rlike.design.frame import FormulaData
from rlike.design.tables import with_intercept
from rlike.errors import InputError, warn
from rlike.fits.estimability import null_space_of
from rlike.models.generalized import irls
from rlike.models.generalized.estimate import checked_response, first_coefs
from rlike.models.generalized.families import Family, Gamma
from rlike.models.generalized.passes import CentredCoefs, Means, Model
from rlike.models.generalized.responses import ResponseSummary, observed
from rlike.models.generalized.separation import find_separation
from rlike.models.mixed.base import NOT_CONVERGED
from rlike.models.mixed.conditional import Conditional
from rlike.models.mixed.control import Control
from rlike.models.mixed.criterion import Problem, Profiled
from rlike.models.mixed.entry import check_counts
from rlike.models.mixed.laplace import Integral, Laplace
from rlike.models.mixed.optimizer import Chart, Minimum, is_singular, minimize
from rlike.models.mixed.pattern import Pattern, System
from rlike.models.mixed.products import RandomRows
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import RandomStructure, lower_triangle, random_structure
from rlike.models.mixed.terms import Bar

_TOLERANCE, _SAME_MINIMUM = 1e-12, 1e-8
_FIRST_VARIANCE, _FIRST_STEPS = 0.5, 2
_MOST_RESTARTED = 300
# Squared residuals below this share of the squared mean are rounding error.
_EXACT = 1e-26
# As a share of the dispersion without the random effects.
_LEAST_DISPERSION = 1e-12


@dataclass(frozen=True)
class Coordinates:
    """What turns a fit's rows into an `Integral`.

    The user's `estimable` coefficients are `basis` times the inner ones. The inner columns of Z are those of
    `structure` times `unit`, a rough residual standard deviation, so that variances near 1 are usual.
    """

    structure: RandomStructure
    estimable: Ints
    basis: Floats
    unit: float

    @staticmethod
    def of(
        data: FormulaData, structure: RandomStructure, estimable: Ints, scale: float, unit: float
    ) -> "Coordinates":
        """The inner columns of X are orthogonal, with a root mean square of `scale` times `unit`."""
        x, basis = with_intercept(data.predictors)[:, estimable], np.eye(len(estimable))
        if data.intercept:
            basis[0, 1:] = -x[:, 1:].mean(axis=0)
            x += np.append(0.0, basis[0, 1:])
        basis = basis @ np.linalg.inv(np.linalg.qr(x, mode="r")) if len(estimable) else basis
        return Coordinates(structure, estimable, basis * (scale * unit * len(x) ** 0.5), unit)

    def integral(self, data: FormulaData, family: Family, nodes: int) -> Integral:
        z = RandomRows.of(self.structure, data.predictors)
        z = replace(z, columns=tuple(self.unit * columns for columns in z.columns))
        x = self.basis.T @ with_intercept(data.predictors)[:, self.estimable].T
        law, offset = Conditional(family, observed(family, data)), 0.0 if data.offset is None else data.offset
        return Integral(law, x, offset, z, Pattern.of(self.structure, z.products()), nodes)

    def inner(self, coefficients: Floats) -> Floats:
        return np.asarray(solve_triangular(self.basis, coefficients)) if len(coefficients) else coefficients

    def parameters(self, solution: Solution, family: Family) -> Floats:
        """Those of a fit, with the coefficients and with a theta that is taken as known."""
        shape = [] if family.distribution.is_discrete else [2 * math.log(solution.sigma)]
        covariances = solution.parameters * (solution.sigma / self.unit) ** 2
        return np.concatenate([covariances, shape, self.inner(solution.coefficients[self.estimable])])

    def working_model(self, data: FormulaData, solution: Solution, weights: Floats) -> Profiled:
        """A linear model with a fit's covariances and working weights, for the variances of predictions."""
        x = np.column_stack(
            [with_intercept(data.predictors)[:, self.estimable] @ self.basis, np.zeros(data.n)]
        )
        weighted = x * weights[:, None]
        own, crossed = weighted.T @ x, RandomRows.of(self.structure, data.predictors).cross(weighted)
        own[-1, -1] = 1.0
        problem = Problem(
            solution.system, crossed, own, self.basis.diagonal(), self.basis, 1.0, data.n, 0.0, False
        )
        return Profiled(problem, solution.parameters)

    def null_moments(
        self, data: FormulaData, family: Family, nodes: int, means: Floats
    ) -> tuple[float, float]:
        """The intercept, and the rows' mean variance of the random part, in a model with nothing else."""
        start = family.linkfun(means.mean())
        size = abs(start) if family.link in ("identity", "inverse", "1/mu^2") else 1.0
        problem = replace(self.integral(data, family, nodes), x=np.full((1, data.n), size), offset=0.0)
        point = optimum(problem, np.array([start / size]), self.unit**2).point
        pairs = zip(self.structure.factors, problem.z.columns, strict=True)
        variances = sum((one.covariance(point.parameters) @ z * z).sum(axis=0) for one, z in pairs)
        return size * float(point.coefficients[0]), float(np.mean(variances, where=point.rows.weights > 0))

    def solution(
        self, found: Minimum[Laplace], names: int, null_space: Floats | None, use_hessian: bool
    ) -> Solution:
        """As for a linear model, its covariances are relative to the dispersion."""
        if not found.converged:
            warn(NOT_CONVERGED)
        point, coefficients = found.point, np.full(names, np.nan)
        problem, dispersion = point.problem, point.rows.law.dispersion
        coefficients[self.estimable] = self.basis @ point.coefficients
        ratio = self.unit**2 / dispersion
        return Solution(
            System(problem.pattern, problem.z.products(point.rows.weights / ratio)),
            ratio * point.parameters[: self.structure.parameter_count],
            self.unit * point.modes,
            coefficients,
            self.basis @ _covariance_root(point, use_hessian),
            null_space,
            math.sqrt(dispersion),
            point.value,
            found.converged,
        )


def _covariance_root(point: Laplace, use_hessian: bool) -> Floats:
    """As in lme4, it allows for the estimated covariances, and takes a negative binomial's theta as known."""
    problem, count = point.problem, len(point.coefficients)
    if use_hessian and problem.nodes and count:
        point.correction = None
        chart = Chart(point, problem.widths)
        kept = chart.is_inside.copy()
        kept[problem.first_coefficient - 1] &= not problem.law.has_theta
        curvature = chart.curvature(True)[np.ix_(kept, kept)] / 2
        sizes = np.sqrt(np.abs(curvature.diagonal()[:-count]))
        sizes[sizes == 0] = 1.0
        between, others = (
            curvature[-count:, :-count] / sizes,
            curvature[:-count, :-count] / np.outer(sizes, sizes),
        )
        information = curvature[-count:, -count:] - between @ np.linalg.pinv(others, 1e-6) @ between.T
        if np.linalg.eigvalsh(information)[0] > 0:
            return _inverse_root(information)
    return _inverse_root(point.fixed_information)


def _inverse_root(information: Floats) -> Floats:
    values, vectors = np.linalg.eigh(information)
    return np.asarray(vectors / np.sqrt(np.maximum(values, 1e-16 * values.max(initial=0))))


def descend(point: Laplace) -> Minimum[Laplace]:
    """The nearest minimum. Each search for the modes starts from those of the best point so far."""
    best = point

    def evaluate(parameters: Floats) -> Laplace | None:
        nonlocal best
        found = point.problem.at(parameters, best)
        best = found if found and found.value <= best.value + _SAME_MINIMUM else best
        return found

    return minimize(evaluate, point, point.problem.widths, _TOLERANCE)


@np.errstate(all="ignore")
def optimum(problem: Integral, coefficients: Floats, dispersion: float) -> Minimum[Laplace]:
    """The lowest minimum, from rough values of the inner coefficients and of the dispersion."""
    shape = [math.log(dispersion)] * problem.law.has_scale + [0.1] * problem.law.has_theta
    joint = replace(problem, nodes=0)
    first = joint.at(np.append(_FIRST_VARIANCE * problem.structure.identity(), shape), start=coefficients)
    for _ in range(_FIRST_STEPS):
        first = first and (joint.at(_moments(first), first) or first)

    def from_joint(start: Laplace | None) -> Minimum[Laplace] | None:
        if start and problem.nodes:
            start = problem.at(np.append(start.parameters, start.coefficients), start)
        return descend(start) if start else None

    best = from_joint(first)
    for size in _other_starts(problem.structure, best):
        found = from_joint(
            joint.at(np.append(size * problem.structure.identity(), shape), start=coefficients)
        )
        if found and (best is None or _is_better(found, best)):
            best = found
    if best is None:
        raise InputError(
            f"The fit found no valid means under the {problem.law.family.link} link. Try another link."
        )
    return best


def _is_better(found: Minimum[Laplace], best: Minimum[Laplace]) -> bool:
    gain = best.point.value - found.point.value
    return gain > _SAME_MINIMUM or (gain > -_SAME_MINIMUM and found.converged > best.converged)


def _moments(point: Laplace) -> Floats:
    """A step of the EM algorithm, which comes near at once where the groups are large."""
    structure, rows, variances = point.structure, point.rows, point.expected.conditional_variances()
    found = []
    for term in structure.terms:
        modes = structure.factors[term.factor].of(point.modes)[:, term.columns]
        spread = variances[term.factor][:, term.columns, term.columns].mean(axis=0)
        found.append((modes.T @ modes / len(modes) + spread)[lower_triangle(term.width)])
    shape = point.parameters[structure.parameter_count :]
    if rows.law.has_scale:
        shape = shape + np.log(point.penalized / rows.law.constant_slope)
    return np.concatenate([*found, shape])


def _other_starts(structure: RandomStructure, best: Minimum[Laplace] | None) -> tuple[float, ...]:
    """A likelihood that rests on little can have a minimum on the boundary and another inside."""
    if best is None or not best.converged:
        return 0.01, 4.0
    is_on_edge = is_singular(best.point.parameters[: structure.parameter_count], structure.widths)
    return (4.0,) if is_on_edge and structure.effect_count <= _MOST_RESTARTED else ()


def checked_counts(data: FormulaData, family: Family) -> ResponseSummary:
    """glm's checks, without their advice to use a quasi family."""
    y_summary = checked_response(data, family, warns_of_fractions=False)
    if not y_summary.is_whole:
        advice = " Pass the numbers of trials as 'weights'." * (family.parent == "binomial")
        warn(f"'{data.response_name}' gives non-integer counts, which the family cannot have.{advice}")
    return y_summary


def _warn_of_pure_groups(data: FormulaData, problem: Integral) -> None:
    """The Laplace approximation has a minimum even then, which is far from the likelihood's."""
    rows = problem.law.rows
    if problem.law.family.parent != "binomial":
        return
    for factor, codes in zip(problem.structure.factors, problem.z.codes, strict=True):
        successes, failures = (np.bincount(codes, rows.weighted(one)) for one in (rows.y, 1 - rows.y))
        if not (successes * failures).any():
            warn(
                f"No level of '{factor.name}' has both outcomes of '{data.response_name}', so its variance "
                "cannot be estimated and the estimates mean nothing. Remove its random term."
            )


@np.errstate(all="ignore")
def _units(
    data: FormulaData, model: Model, coefs: CentredCoefs, y_summary: ResponseSummary
) -> tuple[float, float]:
    """The dispersion at a glm's coefficients, and the linear predictor's unit at a dispersion of one."""
    family, has_scale = model.family, not model.family.distribution.is_discrete
    if not has_scale and family.link not in ("identity", "sqrt"):
        return 1.0, 1.0
    blocks = (Means.of(family, block, coefs) for block in model.blocks(data))
    sums = [
        (one.deviance(), np.square(one.residuals("pearson")).sum(), one.working_weights().sum())
        for one in blocks
    ]
    deviance, pearson, weight = np.sum(sums, axis=0).tolist()
    if (
        has_scale
        and pearson * family.variance(y_summary.mean) <= _EXACT * y_summary.weight * y_summary.mean**2
    ):
        raise InputError(f"The fixed effects fit '{data.response_name}' exactly, so no variance is left.")
    dispersion = (deviance if deviance > 0 else pearson) / y_summary.count if has_scale else 1.0
    return dispersion, math.sqrt(y_summary.count / weight)


def generalized_solution(
    data: FormulaData, bars: Sequence[Bar], family: Family, nodes: int, control: Control
) -> tuple[Solution, Family, Coordinates]:
    """It starts from the glm without the random effects, which also finds aliased columns and separation."""
    y_summary = checked_counts(data, family)
    # The inverse Gaussian deviance levels off at large means, where a glm's steps can be lost.
    is_lost = family.parent == "inverse.gaussian" and not family.is_canonical
    model = Model(Gamma(family.link) if is_lost else family, data.predictors.layout)
    scoring = irls.Scoring(model, data, irls.glm_control())
    plain = scoring.fit(first_coefs(None, data))
    estimable = plain.solution.estimable
    dispersion, scale = _units(data, Model(family, model.layout), plain.coefs, y_summary)
    structure = random_structure(data, bars, scale)
    _check_nodes(structure, nodes)
    coordinates = Coordinates.of(data, structure, estimable, scale, math.sqrt(dispersion))
    problem = coordinates.integral(data, family, nodes)
    products = problem.z.products(problem.law.rows.weights)
    check_counts(structure, products, y_summary.count, control, problem.law.has_scale)
    if separation := find_separation(
        scoring, plain, scoring.closed(plain).drift, data.design.terms.term_labels
    ):
        warn(str(separation))
    start = np.append(plain.coefs.intercept, plain.coefs.slopes)[not data.intercept :][estimable]
    _warn_of_pure_groups(data, problem)
    found = optimum(problem, coordinates.inner(start), dispersion)
    if found.point.rows.law.dispersion < _LEAST_DISPERSION * dispersion:
        raise InputError("The fixed and random effects fit the response exactly, so no variance is left.")
    names = data.predictors.layout.coefficient_names
    solution = coordinates.solution(found, len(names), null_space_of(plain.solution), control.calc_derivs)
    return solution, found.point.rows.law.family, coordinates


def _check_nodes(structure: RandomStructure, nodes: int) -> None:
    if nodes > 1 and structure.parameter_count > 1:
        terms = " + ".join(str(term.bar) for term in structure.terms)
        raise InputError(
            "nAGQ above 1 needs one random term of one column, such as (1 | group), and the model has "
            f"{terms}. Use nAGQ=1."
        )
