"""The blocked Cholesky factorization of Λ'Z'WZΛ + I (Bates, Alday and Kokandakar 2025).

Below, A is Z'WZ, ΛΛ' is the relative covariance of the effects, V is ZΛΛ'Z' + 1/W, and C is
Λ(Λ'AΛ + I)⁻¹Λ', their conditional covariance. Everything is in inner coordinates.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats, Ints
from rlike.models.mixed.pattern import Batch, System, later_effects
from rlike.models.mixed.products import RandomRows, outer_sums
from rlike.models.mixed.structure import spectrum
from rlike.numerics.threads import scipy_threads

# A variance of zero is raised to this, which changes no sum and lets Λ be inverted.
_LEAST_VARIANCE = 1e-100
_BATCHED_SIZE = 48


class Factorization:
    """Z'WZ at some covariance parameters. `log_determinant` is that of Λ'AΛ + I.

    It raises NumPy's LinAlgError if the variances are so large that rounding loses the matrix.
    """

    def __init__(self, system: System, parameters: Floats) -> None:
        self.system, self.pattern, self.factors = system, system.pattern, system.pattern.structure.factors
        spectra = [spectrum(factor.covariance(parameters)) for factor in self.factors]
        self.roots = [vectors * np.sqrt(np.maximum(values, _LEAST_VARIANCE)) for values, vectors in spectra]
        root = self.roots[0]
        inverse, self.log_determinant = _inverse_plus_identity(_between(system.products.blocks[0], root))
        # The conditional covariance of each group of the first factor, given the later effects.
        self._first = _between(inverse, root.T)
        self._scaled: list[Floats] = []
        self._inverses: list[Floats] = []
        if self.pattern.batches:
            self._eliminate()

    def _eliminate(self) -> None:
        from rlike.models.mixed.kernels import subtract_coupled

        cells, coupling = self.system.cells(), self.system.coupling
        order, groups, neighbours = self.pattern.by_neighbour
        weighted = np.einsum("iab,bi->ai", self._first[groups], coupling.take(order, axis=1), order="C")
        subtract_coupled(
            *self.pattern.walk, coupling, groups, self.pattern.row_starts[neighbours], weighted, cells
        )
        for batch in self.pattern.batches:
            scaled = _times_roots(batch.of(cells), batch, self.roots[1:])
            inverse, log_determinant = _inverse_plus_identity(_times_roots(scaled.mT, batch, self.roots[1:]))
            self._scaled.append(scaled)
            self._inverses.append(inverse)
            self.log_determinant += log_determinant

    def solve(self, values: Floats) -> Floats:
        """C times a matrix with a row for each effect. For Z'W times residuals, that gives their modes."""
        span = self.factors[0].effects
        first = self._solve_first(values[span])
        if not self.pattern.batches:
            return first
        coupled, back = self.system.coupled, [root.T for root in self.roots[1:]]
        later = values[span.stop :] - coupled.T @ first
        for batch, inverse in zip(self.pattern.batches, self._inverses, strict=True):
            spherical = _times_roots(later[batch.effects].mT, batch, self.roots[1:]) @ inverse
            later[batch.effects] = _times_roots(spherical, batch, back).mT
        return np.vstack([first - self._solve_first(coupled @ later), later])

    def _solve_first(self, values: Floats) -> Floats:
        return (self._first @ self.factors[0].of(values)).reshape(values.shape)

    def traces(self) -> list[Floats]:
        """The derivative of `log_determinant` in each factor's covariance: the sum of Z'V⁻¹Z's blocks."""
        blocks = self.system.products.blocks[0]
        if not self.pattern.batches:
            return [self.marginal_blocks.sum(axis=0)]
        kept = np.eye(blocks.shape[1]) - blocks @ self._first
        found = [(kept @ (blocks - self._through_later @ kept.mT)).sum(axis=0)]
        for at, (factor, root) in enumerate(zip(self.factors[1:], self.roots[1:], strict=True)):
            total = np.zeros_like(root)
            for batch, *matrices in zip(self.pattern.batches, self._scaled, self._inverses, strict=True):
                size = batch.effects.shape[1]
                scaled, inverse = (
                    one[:, batch.spans[at]].reshape(len(one), -1, factor.width, size) for one in matrices
                )
                total += np.einsum("ngas,ngbs->ab", scaled, inverse)
            # The columns of the root are orthogonal, so this keeps its digits where a variance is zero.
            trace = total / np.square(root).sum(axis=0) @ root.T
            found.append((trace + trace.T) / 2)
        return found

    @cached_property
    def marginal_blocks(self) -> Floats:
        """The blocks of Z'V⁻¹Z, if there is one factor."""
        blocks = self.system.products.blocks[0]
        return np.asarray(blocks - blocks @ self._first @ blocks)

    @cached_property
    def _later(self) -> Floats:
        """The cells of C."""
        back, batches = [root.T for root in self.roots[1:]], self.pattern.batches
        parts = [
            _times_roots(_times_roots(inverse, batch, back).mT, batch, back).ravel()
            for batch, inverse in zip(batches, self._inverses, strict=True)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _coupled_later(self, groups: Ints, effects: Ints) -> Floats:
        """A column of A₁₂C₂₂ for each of these groups of the first factor and later effect in its block."""
        from rlike.models.mixed.kernels import times_coupled

        coupling, row_starts = self.system.coupling, self.pattern.row_starts[effects]
        found = np.empty((len(coupling), len(groups)))
        times_coupled(*self.pattern.walk, coupling, groups, row_starts, self._later, found)
        return found

    @cached_property
    def _through_later(self) -> Floats:
        """The diagonal blocks of A₁₂C₂₂A₂₁."""
        order, groups, neighbours = self.pattern.by_neighbour
        coupling = self.system.coupling.take(order, axis=1)
        return outer_sums(groups, coupling, self._coupled_later(groups, neighbours), self.factors[0].count)

    def conditional_variances(self) -> list[Floats]:
        """For each factor, the block of C of each group."""
        if not self.pattern.batches:
            return [self._first]
        first = self._first + self._first @ self._through_later @ self._first
        return [first, *(self._later[self.pattern.cells_of(at, at)] for at in range(1, len(self.factors)))]

    def row_variances(self, rows: RandomRows) -> Floats:
        """The diagonal of ZCZ'. The rows may pair groups that no row of the products does."""
        total = np.zeros(len(rows.codes[0]))
        for blocks, codes, columns in zip(
            self.conditional_variances(), rows.codes, rows.columns, strict=True
        ):
            total += np.einsum("ai,iab,bi->i", columns, blocks[codes], columns)
        for (first, second), (keys, places) in rows.pair_codes.items():
            blocks = self._between_factors(first, second, keys)[places]
            total += 2 * np.einsum("ai,iab,bi->i", rows.columns[first], blocks, rows.columns[second])
        return total

    def _between_factors(self, first: int, second: int, keys: Ints) -> Floats:
        """The blocks of C for pairs of groups, with keys as in `Pairs`. Unconnected groups have zeros."""
        pattern, width = self.pattern, self.factors[second].width
        groups, others = np.divmod(keys, self.factors[second].count)
        is_connected = pattern.block_of[first][groups] == pattern.block_of[second][others]
        found = np.zeros((len(keys), self.factors[first].width, width))
        if first:
            found[is_connected] = self._later[pattern.cells_of(first, second, keys[is_connected])]
            return found
        groups, effects = groups[is_connected], later_effects(pattern.structure, second, others[is_connected])
        columns = self._coupled_later(np.repeat(groups, width), effects.ravel())
        columns = columns.reshape(len(columns), -1, width)
        found[is_connected] = -np.einsum("iab,bic->iac", self._first[groups], columns)
        return found


def _between(blocks: Floats, root: Floats) -> Floats:
    """root' @ block @ root for each block, as one large product."""
    square = (root[:, None, :, None] * root[None, :, None, :]).reshape(root.size, root.size)
    return (blocks.reshape(len(blocks), -1) @ square).reshape(blocks.shape)


def _times_roots(matrices: Floats, batch: Batch, roots: Sequence[Floats]) -> Floats:
    """Each matrix of a batch times the block-diagonal Λ, from the right, in a new array."""
    if all(len(root) == 1 for root in roots):
        sizes = [span.stop - span.start for span in batch.spans]
        return np.asarray(matrices * np.repeat([root[0, 0] for root in roots], sizes))
    found = np.empty(matrices.shape)
    for span, root in zip(batch.spans, roots, strict=True):
        part = matrices[:, :, span]
        found[:, :, span] = (part.reshape(-1, len(root)) @ root).reshape(part.shape)
    return found


def _inverse_plus_identity(matrices: Floats) -> tuple[Floats, float]:
    """The inverses of I plus these symmetric matrices, which it overwrites, and their log determinant."""
    size = matrices.shape[1]
    np.einsum("nii->ni", matrices)[...] += 1.0
    if size == 1:
        if not matrices.min() > 0:
            raise np.linalg.LinAlgError
        return 1 / matrices, float(np.log(matrices).sum())
    if size <= _BATCHED_SIZE:
        diagonals = np.linalg.cholesky(matrices).diagonal(axis1=1, axis2=2)
        return np.asarray(np.linalg.inv(matrices), np.float64), 2 * float(np.log(diagonals).sum())
    inverses, total = np.empty(matrices.shape), 0.0
    for matrix, inverse in zip(matrices, inverses, strict=True):
        with scipy_threads(size):
            factor, failed = lapack.dpotrf(
                matrix if matrix.flags.f_contiguous else matrix.T, 1, overwrite_a=1
            )
            if failed:
                raise np.linalg.LinAlgError
            total += 2 * float(np.log(factor.diagonal()).sum())
            lower = lapack.dpotri(factor, lower=1, overwrite_c=1)[0]
        np.add(lower, lower.T, out=inverse)
        np.fill_diagonal(inverse, lower.diagonal())
    return inverses, total
