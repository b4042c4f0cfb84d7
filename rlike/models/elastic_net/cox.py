"""glmnet's Cox family: its likelihood for the solver, and its scores of held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.models.elastic_net.solver.likelihoods import Poisson
from rlike.models.elastic_net.solver.predictors import Matrix
from rlike.models.elastic_net.solver.problem import Path, Settings
from rlike.models.elastic_net.solver.screening import likelihood_path
from rlike.numerics.risk_sets import RiskSets, concordance_of


def _saturated(sets: RiskSets) -> float:
    """The partial likelihood's bound, where each event's risk dwarfs that of all who outlast it."""
    tied = sets.by_block(sets.weights[sets.events])[sets.event_blocks]
    return -float(sets.event_weights @ np.log(tied * (1 - sets.fractions)))


@dataclass(frozen=True)
class Cox(Poisson):
    """With the baseline hazard profiled out, a status is like a count whose mean is the expected events.

    So the gradient is the Poisson's, and the Poisson's curvature is a close upper bound. An intercept
    changes nothing, but the solver keeps one, since it centres the columns.
    """

    sets: RiskSets

    @cached_property
    def saturated(self) -> float:
        return _saturated(self.sets)

    def initial_intercepts(self) -> Floats:
        return np.zeros((1, 1))

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        whole = eta if self.offset is None else eta + self.offset
        with np.errstate(all="ignore"):
            value, expected = self.sets.hazards(whole[0, self.sets.order])
        means = self.sets.unsorted(expected) / np.where(self.shares > 0, self.shares, 1)
        return 2 * (self.saturated - value) if np.isfinite(value) else np.inf, means[None]


def cox_path(
    matrix: Matrix,
    y: Floats,
    weights: Floats,
    offset: Floats | None,
    settings: Settings,
    efron: bool,
    advance: Callable[[float], None],
) -> Path:
    """`y` has a row for each kind of time, and then the status. The path's intercepts are zero."""
    if not y[-1] @ weights:
        raise InputError("There are no events in these rows. If they are a fold's, lower 'nfolds'.")
    shares = weights / weights.sum()
    likelihood = Cox(y[-1:], shares, offset, RiskSets.of(y.T, shares, None, efron))
    # As in R, the path ends at ten times the gain that ends a Poisson one.
    stopping = settings.stopping._replace(fdev=10 * settings.stopping.fdev)
    path = likelihood_path(matrix, likelihood, replace(settings, intercept=True, stopping=stopping), advance)
    null_deviance = path.null_deviance * float(weights.sum())
    return replace(path, intercepts=np.zeros_like(path.intercepts), null_deviance=null_deviance)


def deviances(data: AnyData, eta: Floats, rows: Ints | slice = slice(None)) -> Floats:
    """Breslow's deviance of some rows, for each column of the linear predictor of all."""
    sets = RiskSets.of(data.responses[rows], None if data.weights is None else data.weights[rows])
    best = _saturated(sets)
    return np.array([2 * (best - sets.hazards(column[rows][sets.order])[0]) for column in eta.T])


def held_out_deviances(data: AnyData, eta: Floats, test: Ints, grouped: bool) -> Floats:
    """A fold's deviance: what its rows add to that of the others if `grouped`, and otherwise their own.

    The first is the measure of Verweij and van Houwelingen (1993), which small folds do not spoil.
    """
    if not grouped:
        return deviances(data, eta, test)
    return deviances(data, eta) - deviances(data, eta, np.delete(np.arange(data.n), test))


def concordances(data: AnyData, eta: Floats) -> Floats:
    """Harrell's C for each column of the linear predictor."""
    sets = RiskSets.of(data.responses, data.weights)
    return np.array([concordance_of(sets.weights @ sets.pairs(column[sets.order])) for column in eta.T])
