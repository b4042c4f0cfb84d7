"""lmerTest's tests of the random terms, and its backward elimination."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.errors import ArgumentError, InputError
from rlike.fits.refitting import call_again
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.marginality import droppable
from rlike.formulas.terms import Formula
from rlike.formulas.trees import sum_of
from rlike.inference.comparison import ratio_p_values
from rlike.inference.refitted_terms import refit_on_same_rows
from rlike.models.linear.entry import lm
from rlike.models.linear.fit import LinearFit
from rlike.models.mixed.terms import ONE, ZERO, Bar, joined_formula, split_formula
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section

if TYPE_CHECKING:
    from rlike.models.mixed.linear import LinearMixedFit


def _reductions(bar: Bar, reduce_terms: bool) -> Iterator[tuple[str, tuple[Bar, ...]]]:
    """The label of each test of a term, and what is left of the term in it."""
    terms = bar.terms
    if not (reduce_terms and terms.term_labels):
        yield str(bar), ()
        return
    for label in droppable(terms):
        others = [parse(other) for other in terms.term_labels if other != label]
        left = sum_of([ZERO] * (not terms.intercept) + others) if others else ONE
        yield f"{label} in {bar}", (Bar(left, bar.crossing),)


def _with_random_terms(
    fit: "LinearMixedFit", fixed: Formula, bars: tuple[Bar, ...]
) -> "LinearMixedFit | LinearFit":
    specification = fit.formula_data.design.specification.with_formula(joined_formula(fixed, bars))
    if bars:
        other: LinearMixedFit | LinearFit = fit.refit(specification)
    else:
        specification = fit._with_own_response(specification)
        dropped = ("REML", "control", "start", "verbose")
        call = fit.call.changed(None, dropped, formula=specification.formula.node())
        other = call_again(replace(call, function="lm", fitter=lm, options={}), specification, {})
    if other.model_data.n != fit.model_data.n:
        raise InputError(
            f"In {specification.formula} the number of rows in use would change from {fit.model_data.n:,} to "
            f"{other.model_data.n:,}. Remove the incomplete rows first, as with na_omit(data)."
        )
    return other


def random_tests(
    fit: "LinearMixedFit", reduce_terms: bool
) -> "tuple[AnovaTable, dict[str, LinearMixedFit | LinearFit]]":
    """The table of `ranova`, and the smaller model of each of its rows."""
    fixed, bars = split_formula(fit.formula())
    smaller = {
        label: _with_random_terms(
            fit, fixed, tuple(dict.fromkeys([*(one for one in bars if one != bar), *left]))
        )
        for bar in bars
        for label, left in _reductions(bar, reduce_terms)
    }
    likelihoods = [one.logLik(REML=fit._is_reml) for one in (fit, *smaller.values())]
    values, counts = np.array(likelihoods), np.array([one.df for one in likelihoods], float)
    ratios, df = np.append(np.nan, 2 * (values[0] - values[1:])), np.append(np.nan, counts[0] - counts[1:])
    # A term whose variance is zero changes the likelihood only by rounding.
    ratios[np.abs(ratios) < 1e-9] = 0.0
    columns = {"npar": counts, "logLik": values, "AIC": 2 * counts - 2 * values, "LRT": ratios, "Df": df}
    title = "ANOVA-like table for random-effects: Single term deletions"
    heading = [title, "\nModel:", _one_line(joined_formula(fixed, bars))]
    table = AnovaTable.of(columns | {"Pr(>Chisq)": ratio_p_values(ratios, df)}, ["<none>", *smaller], heading)
    return table, smaller


def _one_line(formula: Formula) -> str:
    return deparse(formula.node())


@dataclass(frozen=True, eq=False)
class Elimination(Report):
    """What `step` returns for a linear mixed model: the tables `random` and `fixed`. See `get_model`."""

    random: AnovaTable
    fixed: AnovaTable
    _model: "LinearMixedFit | LinearFit"
    _default_digits: ClassVar[int] = 5

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for table in (self.random, self.fixed):
            yield from (*table._sections(digits, signif_stars), "")
        yield f"Model found:\n{_one_line(self._model.formula())}"


@public
def get_model(x: Elimination) -> Any:
    """The model that `step` found for a linear mixed model.

    Parameters
    ----------
    x
        The result of `step`.

    Returns
    -------
    A fit by `lmer`, or by `lm` if no random term was left.

    >>> from rlike import data, lmer, step
    >>> get_model(step(lmer("angle ~ recipe * temp + (1 | recipe:replicate)", data("cake")))).formula()
    angle ~ temp + (1 | recipe:replicate)
    """
    if not isinstance(x, Elimination):
        raise ArgumentError(
            f"get_model() takes the result of step() on an lmer fit, not a {type(x).__name__}."
        )
    return x._model


def eliminated(
    fit: "LinearMixedFit", ddf: str, alpha_random: float, alpha_fixed: float, keep: Collection[str]
) -> Elimination:
    """Drops the least significant random term while one is above its level, and then so for fixed terms."""
    model: LinearMixedFit | LinearFit = fit
    table, smaller = random_tests(fit, True)
    gone = [table.iloc[:1]]
    while label := _weakest(left := table.iloc[1:], alpha_random):
        gone.append(table.loc[[label]])
        if isinstance(model := smaller[label], LinearFit):
            left = left.iloc[:0]
            break
        table, smaller = random_tests(model, True)
    random = _numbered(
        gone, left, [np.nan, *range(1, len(gone))], ["Backward reduced random-effect table:\n"]
    )
    gone = []
    while True:
        left = model.drop1(test="F").iloc[1:] if isinstance(model, LinearFit) else model.drop1(ddf=ddf)
        if not (label := _weakest(left[~left.index.isin(keep)], alpha_fixed)):
            break
        gone.append(left.loc[[label]])
        model = refit_on_same_rows(model, f". ~ . - {label}")
    heading = ["Backward reduced fixed-effect table:"]
    heading += [] if isinstance(model, LinearFit) else [f"Degrees of freedom method: {ddf} \n"]
    return Elimination(random, _numbered(gone, left, list(range(1, len(gone) + 1)), heading), model)


def _weakest(table: pd.DataFrame, alpha: float) -> str | None:
    p_values = table.iloc[:, -1]
    return str(p_values.idxmax()) if (p_values > alpha).any() else None


def _numbered(
    gone: Sequence[pd.DataFrame], left: pd.DataFrame, numbers: list[float], heading: list[str]
) -> AnovaTable:
    values = np.vstack([part.to_numpy() for part in (*gone, left)])
    columns = {"Eliminated": numbers + [0] * len(left), **dict(zip(left.columns, values.T, strict=True))}
    return AnovaTable.of(columns, [label for part in (*gone, left) for label in part.index], heading)
