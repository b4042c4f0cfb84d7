"""A glmnet fit at any penalty: interpolated on its path, and solved beyond the path's ends."""

from dataclasses import dataclass, replace

import numpy as np

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.models.elastic_net.estimator import GlmnetEstimator, Paths
from rlike.models.elastic_net.solver.problem import Path, StopReason
from rlike.progress import progress
from rlike.resampling.folds import Sample

# A penalty copied from a printout of seven digits still counts as an end of the path.
_END_SLACK = 1e-6
# Small penalties are where coordinate descent stops furthest from the optimum, and R has no answer to match.
_TIGHT_THRESHOLDS = (1e-20, 1e-12)
# Warm starts lead down to a small penalty in steps of this ratio, and there are at most so many.
_WARM_RATIO, _MOST_WARM_STARTS = 0.3, 12
# The share of the deviance explained past which the classes count as separated.
SEPARATED = 0.9999


@dataclass(frozen=True)
class Solutions:
    """The models of a fit at the blend `gamma`."""

    paths: Paths
    estimator: GlmnetEstimator
    data: AnyData
    gamma: float = 1.0

    def covering(self, wanted: Floats) -> Path:
        """The path, with a step of its own for each wanted penalty that is beyond its ends."""
        path = self.paths.blended(self.gamma)
        beyond = wanted < path.lambdas[-1] * (1 - _END_SLACK)
        if not self.estimator.settings.is_settled_above(path):
            beyond |= wanted > path.lambdas[0] * (1 + _END_SLACK)
        if (lacking := self.paths.lacks_refit(wanted, self.gamma) & ~beyond).any():
            raise _no_refit(wanted[lacking][0], "did not converge")
        if not beyond.any():
            return path
        solved = self._solved(np.unique(wanted[beyond]))
        return path.joined(solved, np.isin(solved.lambdas, wanted[beyond]))

    def _solved(self, wanted: Floats) -> Path:
        """A new path that has these penalties, which are in increasing order, among its steps."""
        warm = self.paths.path.lambdas[0] * _WARM_RATIO ** np.arange(_MOST_WARM_STARTS)
        lambdas = np.union1d(wanted, warm[warm > wanted[0]])[::-1].copy()
        # A relaxed estimator without refits beside its path is `fit.relaxed`, whose path is the refits.
        is_refits = self.estimator.relax and self.paths.relaxed is None
        estimator = replace(self.estimator, relax=is_refits or self.gamma != 1).with_lambdas(lambdas)
        paths = _fit_to_the_end(estimator, self.data)
        if paths is None:
            raise InputError(
                f"s = {wanted[0]:g} is beyond the path, and the fit there did not converge within "
                f"maxit={estimator.settings.maxit:,} passes. Raise maxit, or use a larger 's'."
            )
        if estimator.family.classes and wanted[0] == 0 and paths.path.dev_ratio[-1] > SEPARATED:
            raise InputError("The classes are completely separated, so there is no finite fit at s = 0.")
        if paths.relaxed is None:
            return paths.path
        if len(lacking := np.setdiff1d(wanted, paths.relaxed.lambdas)):
            raise _no_refit(lacking[0], "has over 'maxp' variables, or did not converge")
        return paths.relaxed if is_refits else paths.blended(self.gamma)


def _fit_to_the_end(estimator: GlmnetEstimator, data: AnyData) -> Paths | None:
    """Solves as near the optimum as `maxit` allows. None if that is short of the fit's own `thresh`."""
    settings, rows = estimator.settings, Sample(data)
    assert settings.user_lambdas is not None
    width = len(settings.allowed)
    # These only say where a path may stop.
    stopping = settings.stopping._replace(dfmax=width + 1, pmax=width)
    source = estimator.source(rows, data)
    for thresh in [*(tight for tight in _TIGHT_THRESHOLDS if tight < settings.thresh), settings.thresh]:
        attempt = replace(
            estimator, settings=replace(settings, stopping=stopping, thresh=thresh, follows_r=False)
        )
        with progress("glmnet", 1 + estimator.relax) as advance:
            try:
                paths = attempt.fit(source, rows, data.n, advance)
            except InputError:
                # Not even the first step converged.
                if thresh == settings.thresh:
                    raise
                continue
        is_refitted = paths.relaxed is None or paths.relaxed.stop_reason is StopReason.COMPLETE
        if len(paths.path.lambdas) == len(settings.user_lambdas) and (
            is_refitted or thresh == settings.thresh
        ):
            return paths
    return None


def _no_refit(penalty: float, reason: str) -> InputError:
    return InputError(f"The unpenalized refit at s = {penalty:g} {reason}. Use gamma=1, or a larger 's'.")
