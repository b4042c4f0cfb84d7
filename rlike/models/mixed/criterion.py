"""The profiled likelihood of a linear mixed model and its derivatives, from cross-products alone.

The notation is that of cholesky.py. P is V⁻¹ less its projection on X, and Gᵢ is the derivative of V in
parameter i. X and y are in inner coordinates too: orthonormal, with y the least-squares residual.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.errors import InputError
from rlike.fits.likelihood import log_weights
from rlike.models.mixed.cholesky import Factorization
from rlike.models.mixed.optimizer import differenced_curvature
from rlike.models.mixed.pattern import System
from rlike.models.mixed.products import Products, RandomRows
from rlike.models.mixed.structure import RandomStructure
from rlike.numerics.least_squares import ROUNDING, LeastSquares

# Up to this many, Z'V⁻¹Z is laid out whole for the Hessian.
_FEW_EFFECTS = 100


@dataclass(frozen=True)
class Problem:
    """All that the likelihood needs of the rows.

    `crossed` is Z'W[X y] and `own` is [X y]'W[X y]. The user's coefficients are `start` plus `scale` times
    `basis` times the inner ones, and the user's residuals are `scale` times the inner ones.
    """

    system: System
    crossed: Floats
    own: Floats
    start: Floats
    basis: Floats
    scale: float
    count: int
    log_weights: float
    reml: bool

    @property
    def structure(self) -> RandomStructure:
        return self.system.pattern.structure

    @property
    def df(self) -> int:
        """What the residual sum of squares is divided by."""
        return self.count - self.reml * len(self.start)

    @cached_property
    def constant(self) -> float:
        """What the criterion has beyond the logarithms of its determinants and its sum of squares."""
        fixed = -2 * float(np.log(np.abs(self.basis.diagonal())).sum()) if self.reml else 0.0
        return (
            fixed
            - self.log_weights
            + self.df * (1 + math.log(2 * math.pi / self.df) + 2 * math.log(self.scale))
        )

    def at(self, parameters: Floats) -> "Profiled | None":
        try:
            return Profiled(self, parameters)
        except np.linalg.LinAlgError:
            return None


def problem_of(data: FormulaData, structure: RandomStructure, plain: LeastSquares, reml: bool) -> Problem:
    """One pass over the rows. `plain` is their least-squares fit without the random effects."""
    rank, first, triangle = plain.rank, int(plain.intercept), plain.triangle
    scale = abs(float(plain.residual_factor[0, 0]))
    if plain.df_residual < 1 or scale <= ROUNDING * triangle.norms.uncentred[-1]:
        raise InputError(f"The fixed effects fit '{data.response_name}' exactly, so no variance is left.")
    shifts = (triangle.origin, triangle.drift) if first else ()
    products, raw, weights = data.reduce(partial(_sums, structure, shifts), _added)
    crossed = np.empty((len(raw), rank + 1))
    crossed[:, :first] = raw[:, :first] / triangle.weight**0.5
    crossed[:, first:rank] = raw[:, 1 + plain.kept] @ plain.inverse
    crossed[:, rank] = (raw[:, -1] - raw[:, 1:-1] @ plain.slopes[:, 0]) / scale
    start = plain.coefficients[plain.estimable, 0]
    system, own = System.of(structure, products), np.eye(rank + 1)
    return Problem(system, crossed, own, start, plain.covariance_root(), scale, triangle.count, weights, reml)


_Sums = tuple[Products, Floats, float]


def _sums(structure: RandomStructure, shifts: tuple[Floats, ...], data: FormulaData) -> _Sums:
    """Z'WZ, Z'W[1 X y] with the last two less `shifts`, and the sum of the logarithms of the weights."""
    z, rows = RandomRows.of(structure, data.predictors), data.rows()
    crossed = np.zeros((structure.effect_count, 1 + rows.width))
    for span, block, weights in rows.blocks(spare=1):
        block[:, 0] = 1.0
        for shift in shifts:
            block[:, 1:] -= shift
        if weights is not None:
            block *= weights[:, None]
        z.cross(block, span, crossed)
    return z.products(data.weights), crossed, log_weights(data)


def _added(first: _Sums, second: _Sums) -> _Sums:
    return first[0].plus(second[0]), first[1] + second[1], first[2] + second[2]


class Profiled:
    """-2 log-likelihood, or the REML criterion, at the best coefficients and residual variance.

    `squares` is y'Py, and `root` @ `root`.T is the inverse of X'V⁻¹X.
    """

    def __init__(self, problem: Problem, parameters: Floats) -> None:
        self.problem, self.parameters, self.structure = problem, parameters, problem.structure
        self.factorization = Factorization(problem.system, parameters)
        self._solved = self.factorization.solve(problem.crossed)
        factor, failed = lapack.dpotrf(problem.own - problem.crossed.T @ self._solved)
        if failed:
            raise np.linalg.LinAlgError
        # Its last column makes the residual of length one, and the others make X orthonormal, under V.
        self._inverse = lapack.dtrtri(factor)[0]
        self.root, self._length = self._inverse[:-1, :-1], float(factor[-1, -1])
        self.squares = self._length**2
        fixed = 2 * float(np.log(factor.diagonal()[:-1]).sum()) if problem.reml else 0.0
        self.log_determinant = self.factorization.log_determinant + fixed
        self.value = self.log_determinant + problem.df * math.log(self.squares) + problem.constant

    @property
    def coefficients(self) -> Floats:
        return np.asarray(-self._inverse[:-1, -1] * self._length)

    @property
    def modes(self) -> Floats:
        return np.asarray(self._solved @ self._inverse[:, -1] * self._length)

    def estimates(self) -> tuple[Floats, Floats, Floats, float]:
        return self.coefficients, self.root, self.modes, self.squares

    @cached_property
    def scores(self) -> Floats:
        """Z'V⁻¹X `root`, and then Z'Py over the root of `squares`."""
        return np.asarray((self.problem.crossed - self.problem.system.times(self._solved)) @ self._inverse)

    @cached_property
    def _outer(self) -> list[Floats]:
        """For each factor and each column of `scores`, the sum of its groups' outer products."""
        parts = [factor.of(self.scores).transpose(2, 1, 0) for factor in self.structure.factors]
        return [part @ part.mT for part in map(np.ascontiguousarray, parts)]

    @cached_property
    def traces(self) -> list[Floats]:
        """The derivative of `log_determinant` in each factor's covariance."""
        found = self.factorization.traces()
        if not self.problem.reml:
            return found
        return [trace - outer[:-1].sum(axis=0) for trace, outer in zip(found, self._outer, strict=True)]

    @cached_property
    def slopes(self) -> list[Floats]:
        """The derivative of the criterion in each factor's covariance."""
        df = self.problem.df
        return [trace - df * outer[-1] for trace, outer in zip(self.traces, self._outer, strict=True)]

    @cached_property
    def gradient(self) -> Floats:
        return self.structure.gradient_of(self.slopes)

    @cached_property
    def shrinkage(self) -> Floats:
        """y'PGᵢPy / y'Py, which is minus the gradient of the logarithm of `squares`."""
        return self.structure.gradient_of([outer[-1] for outer in self._outer])

    @cached_property
    def average_information(self) -> Floats:
        """y'PGᵢPGⱼPy / y'Py (Gilmour, Thompson and Cullis 1995)."""
        moved = self.structure.directions(self.scores[:, -1])
        fixed = self.scores[:, :-1].T @ moved
        return np.asarray(self.marginal_products(moved) - fixed.T @ fixed)

    def marginal_products(self, effects: Floats) -> Floats:
        """The cross-products under Z'V⁻¹Z of the columns of a matrix of effects."""
        spread = self.problem.system.times(effects)
        return np.asarray(effects.T @ spread - spread.T @ self.factorization.solve(spread))

    @cached_property
    def fixed_derivatives(self) -> Floats:
        """X'V⁻¹GᵢV⁻¹X for each parameter, with X times `root`."""
        fixed = self.scores[:, :-1]
        return np.tensordot(self.structure.directions(fixed), fixed, (0, 0))

    @cached_property
    def fixed_second_derivatives(self) -> Floats:
        """X'V⁻¹GᵢV⁻¹GⱼV⁻¹X, with X times `root`, on the axes i, column, j and column."""
        moved = self.structure.directions(self.scores[:, :-1])
        return self.marginal_products(moved.reshape(len(moved), -1)).reshape(moved.shape[1:] * 2)

    @cached_property
    def information(self) -> Floats:
        """Minus the Hessian of `log_determinant`: tr(PGᵢPGⱼ) for REML, and otherwise with V⁻¹ for P."""
        found = self._random_information()
        if not self.problem.reml:
            return found
        first, second = self.fixed_derivatives, self.fixed_second_derivatives
        return np.asarray(found - 2 * np.einsum("iaja->ij", second) + np.einsum("iab,jab->ij", first, first))

    def _random_information(self) -> Floats:
        structure, system = self.structure, self.problem.system
        if len(structure.factors) == 1:
            blocks = self.factorization.marginal_blocks
            flat, each = blocks.reshape(len(blocks), -1), structure.factor_units[0]
            return np.asarray(
                np.einsum("abcd,ibc,jda->ij", (flat.T @ flat).reshape(blocks.shape[1:] * 2), each, each)
            )

        if structure.effect_count <= _FEW_EFFECTS:
            moved = structure.directions(self.marginal_products(np.eye(structure.effect_count)))
            return np.asarray(np.einsum("aib,bja->ij", moved, moved))

        def traces(parameters: Floats) -> Floats:
            known = self.factorization if parameters is self.parameters else Factorization(system, parameters)
            return structure.gradient_of(known.traces())

        return -differenced_curvature(traces, self, structure.widths)

    def curvature(self, exact: bool) -> Floats:
        df, average = self.problem.df, self.average_information
        found = df * (average - np.outer(self.shrinkage, self.shrinkage))
        return np.asarray(found + df * average - self.information if exact else found)
