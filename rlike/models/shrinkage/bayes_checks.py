"""The checks on the arguments of bayes_lm, on the size of its problem, and on its chains."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlike.arguments import number, whole_number
from rlike.arrays import Floats
from rlike.errors import ArgumentError, LimitError, listing, warn
from rlike.models.shrinkage.posteriors import BayesEstimator
from rlike.models.shrinkage.solver.posterior import Prior

MOST_COLUMNS = 2_000
MOST_DRAWN_VALUES = 100_000_000
_WORST_RHAT, _FEWEST_EFFECTIVE = 1.05, 100


def estimator_of(options: Mapping[str, Any]) -> BayesEstimator:
    if options["tau"] is None:
        raise ArgumentError("bayes_lm() needs 'tau', the prior sd of a slope per sd of its predictor.")
    return BayesEstimator(
        Prior(number(options["q"], "q", 0.1, 100.0), positive(options["tau"], "tau")),
        None if options["sigma"] is None else positive(options["sigma"], "sigma"),
        whole_number(options["chains"], "chains"),
        whole_number(options["draws"], "draws", 10),
        whole_number(options["warmup"], "warmup", 10),
    )


def positive(value: object, argument: str) -> float:
    return number(value, argument, 1e-100, 1e100)


def check_size(width: int, estimator: BayesEstimator) -> None:
    if width > MOST_COLUMNS:
        raise LimitError(f"The model has {width:,} columns, and the limit of bayes_lm is {MOST_COLUMNS:,}.")
    values = estimator.chains * max(estimator.draws, estimator.warmup) * width
    if estimator.prior.q != 2 and values > MOST_DRAWN_VALUES:
        raise LimitError(f"The chains would hold {values:,} values, and the limit is {MOST_DRAWN_VALUES:,}.")


def warn_unless_mixed(rhat: Floats, ess: Floats, terms: tuple[str, ...]) -> None:
    if poor := [terms[at] for at in np.flatnonzero((rhat > _WORST_RHAT) | (ess < _FEWEST_EFFECTIVE))]:
        warn(
            f"The chains have not converged for {listing(poor)}: R-hat is up to {rhat.max():.2f}, and the "
            f"effective sample size down to {ess.min():.0f}. Raise 'draws' and 'warmup'."
        )
