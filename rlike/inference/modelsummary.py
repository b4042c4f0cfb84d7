"""modelsummary(): the coefficients and fit statistics of several regressions in one table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rlike.arguments import confidence_level, match_option, public, whole_number
from rlike.errors import InputError, suggestion
from rlike.fits.estimates import Estimates
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance, estimates_under
from rlike.inference.side_by_side import Estimate, ModelColumn, ModelSummary, Term
from rlike.inference.wald import estimates_of, wald_intervals, wald_tests

_BENEATH = ("std.error", "statistic", "p.value", "conf.int")
_FIT_STATISTICS = ("Num.Obs.", "R2", "R2 Adj.", "AIC", "BIC", "Log.Lik.", "F", "RMSE")


def _named(models: object) -> list[tuple[str, Estimated]]:
    if isinstance(models, Mapping):
        named = [(str(name), fit) for name, fit in models.items()]
    else:
        fits = models if isinstance(models, list | tuple) else [models]
        named = [(f"({place})", fit) for place, fit in enumerate(fits, 1)]
    if not named:
        raise InputError("'models' is empty. Pass a list or a dict of fits.")
    for _, fit in named:
        estimates_of(fit, "modelsummary")
    return named


def _covariances(vcov: Any, fits: Sequence[Estimated]) -> list[Estimates]:
    given = list(vcov) if isinstance(vcov, list | tuple) else [vcov] * len(fits)
    if len(given) != len(fits):
        raise InputError(
            f"A list for 'vcov' needs one item for each of the {len(fits)} models, not {len(given)}."
        )
    return [estimates_under(fit, item, "modelsummary") for fit, item in zip(fits, given, strict=True)]


def _estimates(
    fit: Estimated, estimates: Estimates, statistic: str | None, level: float, exponentiate: bool
) -> list[Estimate]:
    values, errors, tests, p_values = wald_tests(estimates)[estimates.estimable].T
    shown = np.exp(values) if exponentiate else values
    if statistic == "conf.int":
        is_own = estimates.supplied is None
        ends = (
            Estimated.tidy(fit, True, level).iloc[:, -2:]
            if is_own and fit._large_sample
            else wald_intervals(estimates, None, level)
        )
        beneath = ends.to_numpy()[estimates.estimable]
        beneath = np.exp(beneath) if exponentiate else beneath
    elif statistic is None:
        beneath = np.empty((len(values), 0))
    else:
        # The delta method gives the standard error of exp(b).
        choices = {
            "std.error": errors * shown if exponentiate else errors,
            "statistic": tests,
            "p.value": p_values,
        }
        beneath = choices[statistic][:, None]
    return list(map(Estimate, shown.tolist(), p_values.tolist(), map(tuple, beneath.tolist())))


def _fit_statistics(fit: Estimated, is_classical: bool) -> dict[str, float]:
    # This F assumes the covariance that `vcov` replaces.
    found = {name: value for name, value in fit._fit_statistics().items() if is_classical or name != "F"}
    return {name: value for name, value in found.items() if not np.isnan(value)}


def _matcher(pattern: str | None, argument: str) -> Callable[[str], object]:
    try:
        return (lambda _: False) if pattern is None else re.compile(pattern).search
    except (re.error, TypeError) as error:
        raise InputError(f"'{argument}' must be a regular expression, not {pattern!r}: {error}.") from None


def _renaming(
    names: Mapping[str, str] | Iterable[str], known: Sequence[str], argument: str
) -> dict[str, str]:
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in known:
            raise InputError(
                f"No model has the coefficient '{name}' of '{argument}'.{suggestion(str(name), known)}"
            )
    return {name: str(names[name]) if isinstance(names, Mapping) else name for name in listed}


def _by_term(
    names: Sequence[str], estimates: Sequence[Estimate], labels: Mapping[str, str]
) -> dict[Term, Estimate]:
    seen: Counter[str] = Counter()
    found = {}
    for name, estimate in zip(names, estimates, strict=True):
        if name in labels:
            found[Term(labels[name], seen[labels[name]])] = estimate
            seen[labels[name]] += 1
    return found


@public
def modelsummary(
    models: Estimated | Sequence[Estimated] | Mapping[str, Estimated],
    *,
    fmt: int = 3,
    statistic: str | None = "std.error",
    vcov: "Covariance | Sequence[Covariance]" = None,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    stars: bool = True,
    coef_map: Mapping[str, str] | Sequence[str] | None = None,
    coef_omit: str | None = None,
    coef_rename: Mapping[str, str] | None = None,
    gof_omit: str | None = None,
    title: str | None = None,
    notes: str | Sequence[str] = (),
) -> ModelSummary:
    """Sets lm and glm fits side by side, with `fmt` decimals. The keys of a dict head the columns.

    `statistic` goes under each estimate: "std.error", "statistic", "p.value", "conf.int" or None.
    `vcov` is a covariance matrix or a function of the fit, or a list of one for each model.
    `coef_map` picks, orders and renames coefficients, and `coef_rename` only renames them.
    `coef_omit` and `gof_omit` are regular expressions for the coefficients and fit statistics to drop.

    >>> from rlike import data, lm, modelsummary
    >>> fit = lm("dist ~ speed", data("cars"))
    >>> modelsummary([fit], gof_omit="IC|Lik|F|RMSE|Adj")  # doctest: +NORMALIZE_WHITESPACE
                     (1)
    (Intercept)  -17.579*
                  (6.758)
    speed          3.932***
                  (0.416)
    Num.Obs.          50
    R2             0.651
    + p < 0.1, * p < 0.05, ** p < 0.01, *** p < 0.001
    """
    named, level = _named(models), confidence_level(conf_level, "conf_level")
    statistic = None if statistic is None else match_option(statistic, "statistic", _BENEATH)
    omits_term, omits_statistic = _matcher(coef_omit, "coef_omit"), _matcher(gof_omit, "gof_omit")
    known = list(dict.fromkeys(name for _, fit in named for name in fit._estimates().names))
    labels = _renaming(known if coef_map is None else coef_map, known, "coef_map")
    renamed = _renaming(coef_rename or {}, known, "coef_rename")
    labels = {name: renamed.get(name, label) for name, label in labels.items() if not omits_term(name)}

    columns = []
    for (name, fit), under in zip(named, _covariances(vcov, [fit for _, fit in named]), strict=True):
        with np.errstate(all="ignore"):
            estimates = _estimates(fit, under, statistic, level, exponentiate)
            statistics = _fit_statistics(fit, under.supplied is None)
        columns.append(ModelColumn(name, _by_term(under.estimable_names, estimates, labels), statistics))
    order = {label: place for place, label in enumerate(dict.fromkeys(labels.values()))}
    terms = {term for column in columns for term in column.estimates}
    found = {name for column in columns for name in column.statistics if not omits_statistic(name)}
    return ModelSummary(
        columns,
        sorted(terms, key=lambda term: (order[term.label], term.repeat)),
        [name for name in _FIT_STATISTICS if name in found],
        whole_number(fmt, "fmt", 0),
        stars,
        title,
        (notes,) if isinstance(notes, str) else tuple(notes),
    )
