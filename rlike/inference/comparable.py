"""Whether the likelihoods of several fits are of the same observations, so that their criteria compare."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlike.arrays import numerals, table
from rlike.calls.sites import argument_texts
from rlike.design.frame import FormulaData
from rlike.errors import InputError, caller_frame
from rlike.expressions.values import Factor
from rlike.fits.fit import Fit
from rlike.fits.forwarding import method_of
from rlike.fits.likelihood import LogLik
from rlike.inference.comparison import check_same_rows
from rlike.inference.hypotheses import term_key


def check_same_observations(criterion: str, fits: Sequence[object], counts: Sequence[int]) -> None:
    """Refuses fits to different rows or responses. `counts` are their numbers of observations."""
    try:
        for number, (fit, count) in enumerate(zip(fits[1:], counts[1:], strict=True), 2):
            if count != counts[0]:
                raise InputError(
                    f"The models were fitted to different numbers of rows: model 1 to {counts[0]:,} and "
                    f"model {number} to {count:,}. If missing values are the cause, fit both to na_omit() of "
                    "the columns used."
                )
            if isinstance(fits[0], Fit) and isinstance(fit, Fit):
                _check_pair(fits[0], fit, number)
    except InputError as error:
        raise InputError(f"These values of {criterion} do not compare. {error}") from None


def comparable_likelihoods(verb: str, fits: Sequence[object]) -> list[LogLik]:
    """Each fit's likelihood, once they are known to be of the same observations."""
    likelihoods: list[LogLik] = [method_of(fit, "logLik", verb)() for fit in fits]
    criterion = verb if verb in ("AIC", "AICc", "BIC") else "logLik"
    check_same_observations(criterion, fits, [one.nobs for one in likelihoods])
    return likelihoods


def criterion_table(
    name: str, fits: Sequence[object], value_of: Callable[[object], float]
) -> float | pd.DataFrame:
    """One fit's criterion or, for several, a table under the names that the caller gave them."""
    if len(fits) == 1:
        return float(value_of(fits[0]))
    counts = [likelihood.df for likelihood in comparable_likelihoods(name, fits)]
    labels = argument_texts(caller_frame(), name, fits) or numerals(len(fits))
    return table(np.array([counts, list(map(value_of, fits))], dtype=float).T, labels, ("df", name))


def is_reml(fit: object) -> bool:
    """Whether the fit's likelihood is the restricted one."""
    return bool(getattr(fit, "_is_reml", False))


def check_restricted_likelihoods(
    fits: Sequence[Any], advice: str = """Fit by maximum likelihood, with REML=False or method="ML"."""
) -> None:
    """A fit by REML has the likelihood of its residuals, which differ with the fixed effects."""
    if not any(map(is_reml, fits)):
        return
    if (
        not all(map(is_reml, fits))
        or len({frozenset(map(term_key, fit.coefficient_names)) for fit in fits}) > 1
    ):
        raise InputError(
            f"Likelihoods by REML compare only between fits by REML with the same fixed effects. {advice}"
        )


def _check_pair(first: Fit, other: Fit, number: int) -> None:
    pair = first, other
    if first.model_data.is_partitioned or other.model_data.is_partitioned:
        sums = (
            fit.formula_data.reduce(partial(_fingerprint, fit.observations()), operator.add) for fit in pair
        )
        if len({total % (1 << 64) for total in sums}) > 1:
            raise InputError(f"Models 1 and {number} were fitted to different rows or responses.")
        return
    # Two factors are compared by their labels, since it does not matter which level is success.
    by_label = all(isinstance(fit.formula_data.design.values[0], Factor) for fit in pair)
    ours, theirs = (fit.observations(by_label)(fit.formula_data) for fit in pair)
    check_same_rows(ours, theirs, number)


def _fingerprint(observations: Callable[[FormulaData], FormulaData], rows: FormulaData) -> int:
    return observations(rows).fingerprint()
