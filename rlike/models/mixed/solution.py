"""What the fitter of any mixed model finds."""

from dataclasses import dataclass
from functools import cached_property

from rlike.arrays import Floats
from rlike.models.mixed.cholesky import Factorization
from rlike.models.mixed.pattern import System
from rlike.models.mixed.structure import RandomStructure


@dataclass(frozen=True)
class Solution:
    """A fitted mixed model.

    `system` holds Z'WZ at the final weights. `parameters` and the conditional `modes` are in the inner
    coordinates of structure.py. `coefficients` are the user's, with NaN where aliased, and `root` @ `root`.T
    is the covariance of the others. `sigma` is 1 for a family without a scale. `criterion` is -2
    log-likelihood, or the REML criterion.
    """

    system: System
    parameters: Floats
    modes: Floats
    coefficients: Floats
    root: Floats
    null_space: Floats | None
    sigma: float
    criterion: float
    converged: bool

    @property
    def structure(self) -> RandomStructure:
        return self.system.pattern.structure

    @cached_property
    def factorization(self) -> Factorization:
        return Factorization(self.system, self.parameters)

    @cached_property
    def effects(self) -> list[Floats]:
        """For each factor, the user's modes, with a row for each group."""
        return [
            (factor.of(self.modes) * (factor.covariance(self.parameters).diagonal() > 0)) @ factor.basis.T
            + 0.0
            for factor in self.structure.factors
        ]

    def conditional_variances(self) -> list[Floats]:
        """For each factor, the covariance of each group's effects given the data and the estimates."""
        found = []
        for factor, blocks in zip(
            self.structure.factors, self.factorization.conditional_variances(), strict=True
        ):
            basis = self.sigma * factor.basis * (factor.covariance(self.parameters).diagonal() > 0)
            found.append(basis @ blocks @ basis.T)
        return found

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "factorization"}
