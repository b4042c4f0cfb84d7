"""New responses from a mixed model, on R's random stream, and the parametric bootstrap."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, match_option, public, whole_number
from rlike.arrays import Floats, Ints
from rlike.base.draws import rnorm
from rlike.calls.recording import record_call
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.design.sources import needs_all_rows
from rlike.design.tables import with_intercept
from rlike.errors import InputError
from rlike.expressions.values import Factor, Numeric, Value, array_of
from rlike.fits.forwarding import method_of
from rlike.models.mixed.prediction import chosen_columns
from rlike.models.mixed.structure import GroupingFactor
from rlike.numerics.random.seeding import seeded
from rlike.pairing import paired
from rlike.regression.simulation import require_few_draws
from rlike.resampling.boot import parametric
from rlike.resampling.replicates import Boot, Statistic
from rlike.supplied import call_supplied

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit


def drawn_predictors(
    fit: "MixedFit", rows: Predictors, nsim: int, re_form: object, allow_new_levels: bool
) -> Floats:
    """Linear predictors, as rows by `nsim`, with the effects that `re_form` names kept and the rest drawn.

    As in lme4, each simulation draws all its effects in turn, by term, group and column.
    """
    require_few_draws(nsim * rows.n)
    structure, found = fit._structure, fit._solution
    total = np.repeat(fit._predictor(re_form, allow_new_levels)(rows), nsim, axis=1)
    drawn = []
    for term, is_kept in zip(structure.terms, chosen_columns(structure, rows, re_form), strict=True):
        if not is_kept.any():
            drawn.append((term, *_groups(structure.factors[term.factor], rows)))
        elif not is_kept.all():
            raise InputError(f"To simulate, 're_form' must name all of {term.bar} or none of it.")
    sizes = [term.width * count for term, _, count in drawn]
    normals = np.split(rnorm(nsim * sum(sizes)).reshape(nsim, -1), np.cumsum(sizes), axis=1) if sizes else []
    for (term, codes, count), spherical in zip(drawn, normals, strict=False):
        effects = spherical.reshape(nsim, count, term.width) @ (
            found.sigma * term.cholesky(found.parameters).T
        )
        for column, values in zip(with_intercept(term.bar.side.on(rows)).T, effects.T, strict=True):
            total += np.where(codes < 0, np.nan, column)[:, None] * values[codes]
    return total


def _groups(factor: GroupingFactor, rows: Predictors) -> tuple[Ints, int]:
    """The groups that occur in these rows, seen by the fit or not, numbered afresh. A missing one is -1."""
    grouping = factor.grouping(rows)
    codes = grouping.codes.astype(np.intp)
    if grouping.unseen:
        codes[grouping.is_unseen] = factor.count + grouping.unseen.codes
    present, codes[codes >= 0] = np.unique(codes[codes >= 0], return_inverse=True)
    return codes, max(len(present), 1)


def with_response(data: FormulaData, response: Floats) -> FormulaData:
    """These rows with another numeric response, in the model frame too."""
    design, positions = data.design, data.predictors.positions
    whole = np.full(design.row_count, np.nan)
    whole[slice(None) if positions is None else positions] = response
    design = replace(design, values=(Numeric(whole), *design.values[1:]))
    return replace(data, design=design, response=Numeric(np.array(response)))


def own_response(data: FormulaData, given: object) -> Floats:
    """The user's new response, with a finite number for each row in use."""
    if data.is_partitioned:
        needs_all_rows("refit()")
    given = paired(given, data.index, "newresp", "the fit's rows")
    if isinstance(data.response, Factor) and (labels := np.asarray(given)).dtype.kind in "OU":
        codes = pd.Index(data.response.levels).get_indexer(pd.Index(labels.ravel()))
        given = np.where(codes < 0, np.nan, codes).reshape(labels.shape)
    values = as_numbers(given, "newresp")
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if data.omitted_count and values.shape[:1] == (data.design.row_count,):
        values = values[data.predictors.positions]
    if values.shape not in ((data.n,), array_of(cast(Value, data.response)).shape):
        raise InputError(
            f"'newresp' must have a value for each of the fit's {data.n:,} rows, not {values.size:,}."
        )
    if not np.isfinite(values if data.weights is None else values[data.weights > 0]).all():
        raise InputError("'newresp' has missing or infinite values.")
    return values


def refits(fit: "MixedFit", nsim: int, re_form: object) -> Iterator["MixedFit"]:
    """The model fitted to each of `nsim` simulated responses. All are drawn before any is fitted."""
    rows = fit.model_data.predictors
    predictors = drawn_predictors(fit, rows, nsim, re_form, False)
    responses = fit._drawn_responses(predictors, fit.model_data.weights)
    return (fit._with_response(responses[:, at], is_near=True) for at in range(nsim))


@public
def bootMer(
    x: object,
    FUN: Callable[[Any], object],
    nsim: int = 1,
    seed: float | None = None,
    use_u: bool = False,
    re_form: object = "~0",
    type: str = "parametric",
) -> Boot:
    """The parametric bootstrap of a statistic of a mixed model, with the draws of R's lme4.

    Parameters
    ----------
    x
        A mixed model.
    FUN
        A function of a fit that returns one or more numbers, such as `fixef`.
    nsim
        The number of replicates.
    seed
        A seed for this call alone.
    use_u, re_form
        As in the fit's `simulate`: which random effects keep their estimates, in place of being drawn anew.
    type
        Only "parametric".

    Returns
    -------
    A result as from `boot`, for `boot_ci` and `plot`.

    >>> from rlike import data, fixef, lmer
    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    >>> bootMer(fit, fixef, nsim=2, seed=1).t[0].round(2).tolist()
    [254.71, 10.33]
    """
    call, nsim = record_call(bootMer, locals(), code=("re_form",)), whole_number(nsim, "nsim")
    match_option(type, "type", ("parametric",))
    fit = method_of(x, "_with_response", "bootMer").__self__
    first = call_supplied(FUN, "FUN", "the fit, such as fixef", fit)
    with seeded(seed):
        results = map(FUN, refits(fit, nsim, None if use_u else re_form))
        statistic = Statistic(FUN, fit.model_frame(), "i", (np.arange(fit.model_data.n),))
        return parametric(call, statistic, first, nsim, results)
