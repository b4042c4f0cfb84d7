"""survfit and basehaz: survival curves from data, or from a Cox model."""

from itertools import pairwise

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, flag, match_option, public
from rlike.arrays import Floats, Ints
from rlike.calls.recording import Call, record_call
from rlike.design.scope import Environment
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike, RowArgument, Specification, specify
from rlike.errors import ArgumentError, InputError, LimitError
from rlike.fits.fit import Fit
from rlike.formulas.trees import variable_names
from rlike.models.survival.cox_fit import Baseline, CoxFit
from rlike.models.survival.curve_tables import SurvivalCurves
from rlike.models.survival.curves import CONF_TYPES, Band, Curve, kaplan_meier
from rlike.models.survival.response import (
    CODE,
    ID,
    codes_of,
    group_labels,
    grouped_rows,
    grouping,
    has_fractions,
    times_of,
)
from rlike.numerics.risk_sets import RiskSets

_MOST_NAMED = 3
_MOST_CELLS = 50_000_000


@public
def survfit(
    formula: "FormulaLike | Fit",
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    stype: int | None = None,
    *,
    newdata: object = None,
    id: object = None,
    cluster: object = None,
    robust: bool | None = None,
    conf_int: float = 0.95,
    conf_type: str = "log",
    env: Environment | None = None,
) -> SurvivalCurves:
    """Kaplan-Meier curves for groups, or the curves that a Cox model predicts.

    Parameters
    ----------
    formula
        Such as "Surv(time, status) ~ sex", with a curve for each combination on the right. Or the result
        of `coxph`.
    data, weights, subset, na_action, env
        As in `lm`. After a Cox model, the second argument is `newdata`.
    stype
        1 is the product-limit curve, and 2 is exp(-cumulative hazard), as it always is for a Cox model.
    newdata
        For a Cox model, a row for each curve; by default, its `means`. A row without a stratum gets a
        curve in each.
    id, cluster, robust
        As in `coxph`. A robust variance is the infinitesimal jackknife's, and otherwise it is Greenwood's.
    conf_int, conf_type
        The level of the limits, and their scale: "log", "log-log", "plain", "logit", "arcsin" or "none".

    Returns
    -------
    The curves, which print their medians. `summary`, `quantile`, `tidy` and `plot` take them.

    >>> from rlike import data, summary, survfit
    >>> summary(survfit("Surv(time, status) ~ sex", data("lung")), times=365).surv.round(3).tolist()
    [0.336, 0.526]
    """
    given = locals()
    band = Band(confidence_level(conf_int, "conf_int"), match_option(conf_type, "conf_type", CONF_TYPES))
    if not isinstance(formula, Fit):
        if newdata is not None:
            raise ArgumentError("'newdata' is for the curves of a Cox model. Pass the result of coxph().")
        if stype not in (None, 1, 2):
            raise InputError(f"'stype' must be 1 or 2, not {stype!r}.")
        groups = {"cluster": cluster, "id": id}
        specification = specify(formula, data, subset, weights, None, na_action, None, env, groups=groups)
        return _from_data(record_call(survfit, given, code=CODE), specification, band, robust, stype == 2)
    if not isinstance(formula, CoxFit) or formula.call.function == "clogit":
        raise ArgumentError("survfit() takes a formula, or the result of coxph().")
    others = (weights, subset, id, cluster, robust, None if newdata is None else data)
    if stype not in (None, 2) or any(one is not None for one in others):
        raise ArgumentError("The curves of a Cox model take only 'newdata', 'conf_int' and 'conf_type'.")
    call = record_call(survfit, given, code=())
    call = call.changed(
        None, ["data"], **({"newdata": dict(call.arguments)["data"]} if call.text("data") else {})
    )
    return _from_cox(call, formula, data if newdata is None else newdata, band)


def _from_data(
    call: Call, specification: Specification, band: Band, robust: bool | None, from_hazard: bool
) -> SurvivalCurves:
    (data, _, cluster), groups = grouped_rows(specification, strata_are_groups=True)
    y, clusters = times_of(data, "survfit()"), codes_of(cluster, data.predictors)
    if robust is None:
        repeats = cluster == ID and clusters is not None and np.bincount(clusters, y[:, -1]).max() > 1
        robust = bool(repeats or cluster not in (None, ID) or has_fractions(data.weights))
    clusters = (np.arange(data.n) if clusters is None else clusters) if flag(robust, "robust") else None
    parts: list[Ints | slice] = [slice(None)]
    if groups:
        parts = [
            *np.split(np.argsort(groups.codes, kind="stable"), np.cumsum(np.bincount(groups.codes))[:-1])
        ]
    curves = [
        kaplan_meier(
            RiskSets.of(y[rows], None if data.weights is None else data.weights[rows]),
            None if clusters is None else clusters[rows],
            band,
            from_hazard,
        )
        for rows in parts
    ]
    labels = tuple(group_labels(groups.levels)) if groups else ()
    return SurvivalCurves(call, tuple(curves), labels, (), band, data.omitted_count)


def _from_cox(call: Call, fit: CoxFit, newdata: object, band: Band) -> SurvivalCurves:
    data, own = fit.model_data, None
    x, offset, subjects = fit._means[None], np.array([fit._mean_offset]), tuple[str, ...]()
    described: list[str] = []
    if newdata is not None:
        rows = data.design.read(newdata)
        x, offset = rows.dense(), np.zeros(rows.n) if rows.offset is None else rows.offset
        if fit._not_estimable(rows).any():
            raise InputError("A curve for 'newdata' would depend on an aliased coefficient. Drop its term.")
        subjects = tuple(map(str, rows.index))
        if rows.n > 1 and rows.index.dtype.kind == "i":
            described = _differences(fit, newdata)
        if fit._strata and set(variable_names(fit._strata.node)) <= set(as_source(newdata, "newdata").names):
            own = codes_of(fit._strata, rows)
        if not rows.n or not np.isfinite(x.sum() + offset.sum()) or (own is not None and own.min() < 0):
            raise InputError("'newdata' needs at least one row, and no missing values in those it has.")
    strata = grouping(fit._strata, data.predictors)
    if own is not None:
        curves = _cox_curves(fit, x, offset, own[:, None], band)
        return SurvivalCurves(call, curves, subjects, (), band, _legend=tuple(described))
    labels = tuple(group_labels(strata.levels, short=True)) if strata else ()
    every = np.broadcast_to(np.arange(len(labels) or 1), (len(x), len(labels) or 1))
    legend = tuple(f"{group}, {one}" if group else one for one in described for group in labels or ("",))
    return SurvivalCurves(call, _cox_curves(fit, x, offset, every, band), labels, subjects, band, 0, legend)


def _differences(fit: CoxFit, newdata: object) -> list[str]:
    """For a legend, labels such as "sex=1". There are none unless a few variables tell the rows apart."""
    frame = as_source(newdata, "newdata").to_pandas()
    used = [name for name in variable_names(fit.formula().right) if name in frame]
    varying = [name for name in dict.fromkeys(used) if frame[name].nunique() > 1]
    if not 0 < len(varying) <= _MOST_NAMED or frame.duplicated(varying).any():
        return []
    parts = [
        [f"{name}={one:g}" if isinstance(one, float) else f"{name}={one}" for one in frame[name].tolist()]
        for name in varying
    ]
    return list(map(", ".join, zip(*parts, strict=True)))


def _cox_curves(fit: CoxFit, x: Floats, offset: Floats, strata: Ints, band: Band) -> tuple[Curve, ...]:
    """For each row of x, a curve in each of its row of `strata`."""
    sets = fit._likelihood_terms.sets
    edges = np.append(np.flatnonzero(sets.opens), len(sets.times))
    if (cells := np.diff(edges)[strata].sum()) > _MOST_CELLS:
        raise LimitError(
            f"The curves would have {cells:,} points, and the limit is {_MOST_CELLS:,}. For one time in each "
            'row, use predict(fit, newdata, type="survival").'
        )
    tallies, spans, curves = sets.tallies(sets.weights), [slice(*ends) for ends in pairwise(edges)], []
    for (row, _), stratum in np.ndenumerate(strata):
        span = spans[stratum]
        sums = Baseline(*(part[span] for part in fit._baseline))
        hazard, error = fit._hazard(x[[row]], offset[[row]], np.array([stratum]), sums)
        surv, n = np.exp(-hazard), int(sets.bounds[span.stop] - sets.bounds[span.start])
        at_risk, events, censored = (part[span] for part in tallies)
        parts = at_risk, events, censored, surv, error, hazard, error
        curves.append(Curve(n, sets.times[span], *parts, *band.limits(surv, error)))
    return tuple(curves)


@public
def basehaz(fit: object, centered: bool = True) -> pd.DataFrame:
    """The cumulative baseline hazard of a Cox model.

    Parameters
    ----------
    fit
        The result of `coxph`.
    centered
        Whether the hazard is that at the fit's `means`, and not at zero. Any offset is at its mean.

    Returns
    -------
    A DataFrame with `hazard`, `time` and any `strata`.

    >>> from rlike import basehaz, coxph, data
    >>> float(basehaz(coxph("Surv(time, status) ~ sex", data("lung")))["time"].iloc[0])
    5.0
    """
    if not isinstance(fit, CoxFit):
        raise ArgumentError(f"basehaz() needs the result of coxph(), not a {type(fit).__name__}.")
    curves = _from_cox(fit.call, fit, None, Band(0.95, "none"))
    shift = 0.0 if centered else fit._means[fit._solution.kept] @ fit._slopes
    hazard, time = (np.asarray(curves._added_parts[name]) for name in ("cumhaz", "time"))
    frame = pd.DataFrame({"hazard": hazard * np.exp(-shift), "time": time})
    if (strata := curves.strata) is not None:
        frame["strata"] = pd.Categorical(strata.index.repeat(strata.to_numpy()), strata.index)
    return frame
