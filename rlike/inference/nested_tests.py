"""lmtest's likelihood ratio and Wald tests of nested models, for any fit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from rlike.arguments import match_option, public
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.fits.estimates import Estimates
from rlike.fits.fit import Fit
from rlike.fits.forwarding import applies, method_of
from rlike.formulas.terms import Formula
from rlike.inference.comparable import check_restricted_likelihoods, comparable_likelihoods
from rlike.inference.comparison import (
    blank_unless,
    check_same_rows,
    f_tail,
    matching_order,
    table_of_fits,
)
from rlike.inference.hypotheses import (
    Covariance,
    denominator_df,
    estimates_under,
    term_key,
    wald_statistic,
    with_options,
)
from rlike.inference.refitted_terms import updated_specification
from rlike.inference.single_terms import chosen_terms
from rlike.inference.wald import estimates_of
from rlike.reports.anova_table import AnovaTable

# A larger model may fall short of a smaller one by this share of the log-likelihood, for want of convergence.
_SLACK = 1e-7


@public
def lrtest(object: Any, *others: Any) -> AnovaTable:
    """Likelihood ratio tests of each model against the one before it, on the same rows and response.

    Parameters
    ----------
    object
        A fit with a likelihood. Alone, it is tested against the model without its terms.
    others
        More fits, of any kind; or changes to the model before, as a formula such as ". ~ . - x" or as the
        labels of terms to drop. A changed model is fitted to the rows of the one before.

    Returns
    -------
    A row for each model, as a DataFrame that prints as R's.

    >>> from rlike import data, lm, lrtest
    >>> print(round(lrtest(lm("mpg ~ wt + hp", data("mtcars")), "hp").loc["2", "Chisq"], 3))
    11.377
    """
    fits = _models("lrtest", "logLik", object, others)
    likelihoods = comparable_likelihoods("lrtest", fits)
    check_restricted_likelihoods(fits)
    df, values = np.array([(one.df, one) for one in likelihoods], dtype=float).T
    if not np.isfinite(values).all():
        raise InputError(
            f"Model {np.isfinite(values).argmin() + 1} has no finite likelihood, as with a quasi family. "
            "Use waldtest()."
        )
    change, gains = np.diff(df, prepend=np.nan), 2 * np.diff(values, prepend=np.nan)
    is_worse = gains * np.sign(change) < -_SLACK * (np.abs(values) + 1)
    if is_worse.any():
        warn("A model with more parameters has the lower likelihood, so there is no test. Are they nested?")
    ratios, counts = np.abs(gains), np.abs(np.round(change))
    tails = blank_unless((counts > 0) & ~is_worse, special.chdtrc(counts, ratios))
    columns = {"#Df": df, "LogLik": values, "Df": change, "Chisq": ratios, "Pr(>Chisq)": tails}
    return table_of_fits(fits, "Likelihood ratio test\n", columns)


@public
def waldtest(
    object: Any, *others: Any, vcov: Covariance = None, test: str | None = None, cluster: object = None
) -> AnovaTable:
    """Wald tests that the coefficients by which each model differs from the one before it are zero.

    Parameters
    ----------
    object, others
        As in `lrtest`. The fits are of one kind, and need no likelihood.
    vcov, cluster
        As in `coeftest`. Each test takes the covariance of its larger model, so a matrix suits only two.
    test
        "F" or "Chisq". The default is "F" for an lm, a glm or an rlm.

    Returns
    -------
    A row for each model, as a DataFrame that prints as R's.

    >>> from rlike import data, lm, waldtest
    >>> print(round(waldtest(lm("mpg ~ wt + hp", data("mtcars")), "hp").loc["2", "F"], 3))
    12.381
    """
    fits, vcov = _models("waldtest", "_estimates", object, others), with_options(vcov, cluster)
    default = "F" if hasattr(type(object), "generalized") else object._wald_test
    test = match_option(default if test is None else test, "test", ("F", "Chisq"))
    if len(fits) > 2 and not (vcov is None or callable(vcov)):
        raise InputError("With more than two models, 'vcov' must be a function of the fit, such as vcovHC.")
    own = [estimates_of(fit, "waldtest") for fit in fits]
    df = np.array(
        [
            fit.nobs() - one.rank if fit._error_df is None else fit._error_df
            for fit, one in zip(fits, own, strict=True)
        ],
        dtype=float,
    )
    change, statistics, denominators, tails = np.full((4, len(fits)), np.nan)
    has_own_df = False
    for before, at in pairwise(range(len(fits))):
        _check_alike(fits[before], fits[at], at + 1)
        small, large = sorted((before, at), key=lambda place: own[place].rank)
        matrix = np.eye(own[large].rank)[_added(own[small], own[large], at + 1)]
        estimates, count = estimates_under(fits[large], vcov, "waldtest"), len(matrix)
        statistic = wald_statistic(estimates, matrix, np.zeros(count))
        error_df = denominator_df(estimates, matrix, df[large])
        denominators[at], has_own_df = error_df, has_own_df or error_df != df[large]
        change[at], statistics[at] = (
            own[at].rank - own[before].rank,
            statistic / (count if test == "F" else 1),
        )
        tails[at] = f_tail(np.array(statistic / count), count, error_df if test == "F" else np.inf)
    columns = {"Res.Df": df, "Df": change, test: statistics, f"Pr(>{test})": tails}
    if test == "F" and has_own_df:
        columns = {"Res.Df": df, "Df": change, "Den.Df": denominators} | columns
    return table_of_fits(fits, "Wald test\n", columns)


def _models(verb: str, hook: str, first: Any, others: Sequence[Any]) -> list[Any]:
    method_of(first, hook, verb)
    if not isinstance(first, Fit):
        raise ArgumentError(f"{verb}() compares fits, not objects of type {type(first).__name__}.")
    fits = [first]
    # Dropping each term, unlike ". ~ 1", keeps offsets and special terms.
    for other in others or (first.terms.term_labels,):
        fits.append(other if isinstance(other, Fit) else _changed(fits[-1], other, verb))
    return fits


def _changed(fit: Fit, change: object, verb: str) -> Fit:
    """The fit under an update formula or without some terms, on no more rows than it has."""
    if not (isinstance(change, Formula) or (isinstance(change, str) and "~" in change)):
        change = " - ".join([". ~ .", *chosen_terms(fit, [None] if change is None else change, verb)])
    data, specification = fit.formula_data, updated_specification(fit, change)
    other = fit.refit(specification)
    if other.model_data.n <= data.n or data.is_partitioned:
        return other
    is_used = np.zeros(data.design.row_count, bool)
    is_used[data.design.positions] = True
    return fit.refit(replace(specification, subset=is_used))


def _check_alike(one: Any, two: Any, number: int) -> None:
    """Nested fits differ only in their coefficients."""
    families = [
        (fit.family.parent, fit.family.link) if applies(fit, "family") else None for fit in (one, two)
    ]
    if not (isinstance(one, type(two)) or isinstance(two, type(one))) or families[0] != families[1]:
        raise ArgumentError(f"waldtest() needs nested fits of one kind, but model {number} is of another.")
    ours, theirs = one.formula_data, two.formula_data
    check_same_rows(ours, theirs, number)
    if ours.is_partitioned or theirs.is_partitioned:
        return
    first, second = (np.zeros(data.n) if data.offset is None else data.offset for data in (ours, theirs))
    order = None if ours.index.equals(theirs.index) else matching_order(ours, theirs)
    if not np.allclose(first, second if order is None else second[order], rtol=1e-12, atol=0):
        raise InputError(f"Models {number - 1} and {number} have different offsets, so they are not nested.")


def _added(small: Estimates, large: Estimates, number: int) -> list[int]:
    """Where the coefficients that the smaller model lacks are, among the larger's estimable ones."""
    inner, outer = ([term_key(name) for name in one.estimable_names] for one in (small, large))
    pair = f"Models {number - 1} and {number}"
    if lacking := [name for name in small.estimable_names if term_key(name) not in outer]:
        raise InputError(f"{pair} are not nested: the larger has no coefficient {listing(lacking)}.")
    if len(inner) == len(outer):
        raise InputError(f"{pair} have the same coefficients, so neither is nested in the other.")
    return [at for at, key in enumerate(outer) if key not in inner]
