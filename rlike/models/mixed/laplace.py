"""The Laplace approximation to a generalized mixed model's likelihood, and its exact gradient.

The notation is that of cholesky.py. The *parameters* are the covariances of structure.py, then the shape of
conditional.py if there is one, and then the coefficients of X, whose columns are orthogonal. As in lme4, the
log determinant takes the expected information. The modes move with the parameters, and one more solve with
the observed information accounts for that in the whole gradient.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.arrays import Floats
from rlike.models.mixed.cholesky import Factorization
from rlike.models.mixed.conditional import Conditional, Responses
from rlike.models.mixed.optimizer import differenced_curvature
from rlike.models.mixed.pattern import Pattern, System
from rlike.models.mixed.products import RandomRows
from rlike.models.mixed.quadrature import Partials, Quadrature
from rlike.models.mixed.structure import RandomStructure, spectrum

_MOST_STEPS, _MOST_HALVINGS = 100, 60
# Falls in the penalized deviance: one that needs no step, and one whose step leaves only rounding error.
_SETTLED, _LAST_FALL = 1e-24, 1e-12
# A Hessian is corrected as at an earlier point while the criterion's quadratic puts the two this close.
_NEARBY = 1e-2


@dataclass(frozen=True)
class Integral:
    """The rows of a model. `x` is transposed, and `nodes` is nAGQ.

    Without nodes the coefficients are found along with the modes, and are not among the parameters.
    """

    law: Conditional
    x: Floats
    offset: Floats | float
    z: RandomRows
    pattern: Pattern
    nodes: int

    @property
    def structure(self) -> RandomStructure:
        return self.z.structure

    @property
    def has_shape(self) -> bool:
        return self.law.has_scale or self.law.has_theta

    @property
    def widths(self) -> tuple[int, ...]:
        """For the optimizer, to which 1 / theta is one more variance."""
        return self.structure.widths + (1,) * self.law.has_theta

    @property
    def first_coefficient(self) -> int:
        return self.structure.parameter_count + self.has_shape

    def law_at(self, parameters: Floats) -> Conditional:
        return self.law.with_shape(parameters[self.first_coefficient - 1]) if self.has_shape else self.law

    def factored(self, weights: Floats, parameters: Floats) -> Factorization:
        return Factorization(System(self.pattern, self.z.products(weights)), parameters)

    def crossed(self, values: Floats) -> Floats:
        """Z' times a vector."""
        return self.z.cross(values[:, None])[:, 0]

    def at(
        self, parameters: Floats, near: "Laplace | None" = None, start: Floats | None = None
    ) -> "Laplace | None":
        """The criterion, or None where it has no value. Without nodes, coefficients begin at `start`."""
        given = parameters[self.first_coefficient :] if self.nodes else start
        with np.errstate(all="ignore"):
            law = self.law_at(parameters)
            for guess in (near, None) if near else (None,):
                coefficients = near.coefficients if given is None and near else given
                assert coefficients is not None
                try:
                    none = np.zeros(self.structure.effect_count)
                    modes = guess.modes_for(parameters, coefficients) if guess else none
                    point = _at_modes(Laplace(self, law, parameters, coefficients, modes))
                    if point and math.isfinite(point.value):
                        point.correction = near.correction if near else None
                        return point
                except np.linalg.LinAlgError:
                    continue
        return None


class Laplace:
    """-2 log-likelihood, if `modes` are the conditional modes at these parameters."""

    def __init__(
        self, problem: Integral, law: Conditional, parameters: Floats, coefficients: Floats, modes: Floats
    ) -> None:
        self.problem, self.structure, self.parameters = problem, problem.structure, parameters
        self.coefficients, self.modes = coefficients, modes
        self.rows = Responses(law, coefficients @ problem.x + problem.z.times(modes) + problem.offset)
        self.correction: tuple[Floats, Floats] | None = None
        """Some parameters, and what the Hessian there had beyond its stand-in."""

    def moved(self, coefficients: Floats, modes: Floats) -> "Laplace":
        found = Laplace(
            self.problem, self.rows.law, self.parameters, self.coefficients + coefficients, self.modes + modes
        )
        found._precisions = self._precisions
        return found

    @cached_property
    def _precisions(self) -> list[Floats]:
        spectra = [spectrum(factor.covariance(self.parameters)) for factor in self.structure.factors]
        return [vectors / np.where(values > 0, values, np.inf) @ vectors.T for values, vectors in spectra]

    @cached_property
    def _pull(self) -> Floats:
        """The modes over their covariance."""
        pairs = zip(self.structure.factors, self._precisions, strict=True)
        return np.concatenate([factor.of(self.modes) @ precision for factor, precision in pairs], axis=None)

    @cached_property
    def penalized(self) -> float:
        return float(self.rows.deviances.sum() + self.modes @ self._pull)

    @cached_property
    def expected(self) -> Factorization:
        return self.problem.factored(self.rows.weights, self.parameters)

    @cached_property
    def _newton(self) -> tuple[Floats, Factorization]:
        """The observed information, where that leads downhill, and its factorization."""
        weights = self.rows.observed_weights
        if weights is not self.rows.weights:
            try:
                return weights, self.problem.factored(weights, self.parameters)
            except np.linalg.LinAlgError:
                pass
        return self.rows.weights, self.expected

    @cached_property
    def _scores(self) -> Floats:
        return self.problem.crossed(self.rows.scores)

    def _solve(self, values: Floats) -> Floats:
        return self._newton[1].solve(values[:, None])[:, 0]

    def _fixed_parts(self, weights: Floats, factorization: Factorization) -> tuple[Floats, Floats, Floats]:
        """Z'WX, CZ'WX and X'V⁻¹X."""
        x, z = self.problem.x, self.problem.z
        weighted = x * weights
        crossed = z.cross(weighted.T)
        solved = factorization.solve(crossed) if len(x) else crossed
        return crossed, solved, weighted @ x.T - crossed.T @ solved

    @cached_property
    def _fixed(self) -> tuple[Floats, Floats, Floats]:
        return self._fixed_parts(*self._newton)

    @property
    def fixed_information(self) -> Floats:
        """X'V⁻¹X at the expected information."""
        return self._fixed_parts(self.rows.weights, self.expected)[2]

    @cached_property
    def step(self) -> tuple[Floats, Floats, float]:
        """Newton's step for the coefficients and the modes, and the fall that it promises."""
        slopes, coefficients = self._scores - self._pull, np.zeros(len(self.coefficients))
        modes = self._solve(slopes)
        fall = float(modes @ slopes)
        if not self.problem.nodes and len(coefficients):
            crossed, solved, information = self._fixed
            own = self.problem.x @ self.rows.scores - crossed.T @ modes
            values, vectors = np.linalg.eigh(information)
            coefficients = vectors @ (own @ vectors / np.maximum(np.abs(values), 1e-14 * values[-1]))
            modes, fall = modes - solved @ coefficients, fall + float(own @ coefficients)
        return coefficients, modes, fall

    def modes_for(self, parameters: Floats, coefficients: Floats) -> Floats:
        """The modes at other parameters, if the deviance were the quadratic that it is here."""
        system = self._newton[1].system
        targets = system.times(self.modes[:, None])[:, 0] + self._scores
        targets -= self._fixed[0] @ (coefficients - self.coefficients)
        return Factorization(system, parameters).solve(targets[:, None])[:, 0]

    @cached_property
    def _quadrature(self) -> Quadrature:
        information = self.expected.system.products.blocks[0].ravel()
        return Quadrature(self.rows, self.problem.z, information, self.parameters[0], self.problem.nodes)

    @cached_property
    def value(self) -> float:
        value = self.penalized + self.expected.log_determinant + self.rows.law.constant
        return value + self._quadrature.value if self.problem.nodes > 1 else value

    def _partials(self) -> Partials:
        if self.problem.nodes > 1:
            return self._quadrature.partials()
        shape = self.rows.shape_slope() if self.problem.has_shape else 0.0
        return Partials(0.0, self.expected.row_variances(self.problem.z), 0.0, self.expected.traces(), shape)

    @cached_property
    def _settled_scores(self) -> Floats:
        """Z' times the scores, less what is left of the search for the modes. Large counts magnify that."""
        return self._scores - self._newton[1].system.times(self.step[1][:, None])[:, 0]

    @cached_property
    def gradient(self) -> Floats:
        problem, rows, weights = self.problem, self.rows, self._newton[0]
        with np.errstate(all="ignore"):
            partials = self._partials()
        slopes = partials.eta + partials.weights * rows.weight_slopes - partials.scores * weights
        adjoint = problem.z.times(self._solve(problem.crossed(slopes)))
        if not problem.nodes and len(problem.x):
            shift = np.linalg.lstsq(self._fixed[2], problem.x @ (slopes - weights * adjoint))[0]
            adjoint += shift @ problem.x - problem.z.times(self._fixed[1] @ shift)
        slopes -= weights * adjoint
        scores = self._settled_scores
        pulls = problem.crossed(slopes) - scores
        pairs = zip(self.structure.factors, partials.covariances, strict=True)
        found = [self.structure.gradient_of([own + one.of(pulls).T @ one.of(scores) for one, own in pairs])]
        if problem.has_shape:
            changes = partials.weights * rows.weights + (adjoint + partials.scores) * rows.scores
            found.append(np.array([partials.shape - changes @ rows.variance_by_shape]))
        if problem.nodes:
            found.append(problem.x @ (slopes - 2 * (rows.scores - weights * problem.z.times(self.step[1]))))
        return np.concatenate(found)

    @cached_property
    def _tangents(self) -> tuple[Floats, Floats, Floats]:
        """The derivatives of the coefficients and of the modes in the parameters, and a stand-in Hessian.

        That is the average information of a linear model with the present weights.
        """
        problem, rows, factorization = self.problem, self.rows, self._newton[1]
        moved = self.structure.directions(self._settled_scores)
        spread = factorization.system.times(moved)
        solved = factorization.solve(spread)
        crossed, fixed, information = self._fixed
        modes, own = moved - solved, moved.T @ spread - spread.T @ solved
        between = crossed.T @ modes
        if problem.has_shape:
            changes = rows.variance_by_shape * rows.scores
            sums = problem.crossed(changes)
            shift = -self._solve(sums)
            modes = np.column_stack([modes, shift])
            between = np.column_stack([between, problem.x @ changes + crossed.T @ shift])
            edge = moved.T @ sums + spread.T @ shift
            corner = changes @ (changes / np.maximum(rows.weights, 1e-300)) + shift @ sums
            own = np.block([[own, edge[:, None]], [edge, corner]])
        if not problem.nodes:
            coefficients = (
                np.asarray(-np.linalg.lstsq(information, between)[0], float) if len(between) else between
            )
            return coefficients, modes - fixed @ coefficients, own + between.T @ coefficients
        # Half of the stand-in for the covariances comes from the log determinant, which X does not enter.
        curvature = np.block(
            [
                [own + between.T @ np.linalg.pinv(information) @ between, 2 * between.T],
                [2 * between, 2 * information],
            ]
        )
        return np.eye(len(curvature))[len(own) :], np.hstack([modes, -fixed]), curvature

    @cached_property
    def hessian(self) -> Floats:
        """By differences of the gradient, with the modes moved along their tangent and not searched for."""
        coefficients, modes, _ = self._tangents

        def gradient(parameters: Floats) -> Floats:
            change, law = parameters - self.parameters, self.problem.law_at(parameters)
            if not change.any():
                return self.gradient
            moved = self.coefficients + coefficients @ change, self.modes + modes @ change
            return Laplace(self.problem, law, parameters, *moved).gradient

        try:
            with np.errstate(all="ignore"):
                found = differenced_curvature(gradient, self, self.problem.widths, 1e-5)
        except np.linalg.LinAlgError:
            return self._tangents[2]
        return found if np.isfinite(found).all() else self._tangents[2]

    def curvature(self, exact: bool) -> Floats:
        rough = self._tangents[2]
        if not exact:
            return rough
        if self.correction:
            change = self.parameters - self.correction[0]
            if abs(change @ rough @ change) < _NEARBY * min(1.0, len(self.modes) / 100) ** 2:
                return np.asarray(rough + self.correction[1])
        self.correction = self.parameters, self.hessian - rough
        return self.hessian


def _at_modes(point: Laplace) -> Laplace | None:
    """Newton's method on the penalized deviance. It gives up on a mode at an impossible mean."""
    before, spare = math.inf, _MOST_HALVINGS
    if not math.isfinite(point.penalized):
        return None
    for _ in range(_MOST_STEPS):
        coefficients, modes, fall = point.step
        if fall < _SETTLED or before < _LAST_FALL or before / 2 < fall < 1e-9:
            return point
        noise = 1e-10 * (1 + point.penalized)
        for halvings in range(spare):
            found = point.moved(coefficients * 0.5**halvings, modes * 0.5**halvings)
            if found.penalized <= point.penalized + noise:
                break
        else:
            return None
        point, before, spare = found, fall, spare - halvings
    return None
