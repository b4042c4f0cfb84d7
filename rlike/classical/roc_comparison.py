"""roc_test: the test of two areas of DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845."""

import math

import numpy as np
from scipy import special

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, Ints
from rlike.calls.recording import record_call
from rlike.classical.roc import Roc
from rlike.design.samples import ALTERNATIVES
from rlike.errors import ArgumentError, InputError, warn
from rlike.inference.wald import SIDES, t_tail
from rlike.pairing import covers
from rlike.reports.htest import HTest


def _row_scores(curve: Roc) -> Floats:
    """Turned so that cases score higher, with NaN for a row that was left out."""
    scores = np.full(len(curve._classes), np.nan)
    scores[curve._classes == 0], scores[curve._classes == 1] = curve.controls, curve.cases
    return np.asarray(curve._sign * scores)


def _places(longer: Roc, shorter: Roc) -> Ints | slice | None:
    """Where the rows of the shorter curve are in the longer, if that can be told."""
    labels, rows = longer._labels, shorter._labels
    is_as_long = len(longer._classes) == len(shorter._classes)
    if labels is None or rows is None or labels.equals(rows) or not covers(labels, rows):
        return slice(None) if is_as_long else None
    places = labels.get_indexer(rows)
    # Two samples that are each numbered from the start share their labels, and no subjects.
    return None if np.array_equal(places, np.arange(len(rows))) else places


def _shared_rows(roc1: Roc, roc2: Roc) -> list[tuple[Floats, Floats]] | None:
    """For each curve, the scores of the controls and cases that both have. None if their rows differ."""
    if len(roc1._classes) < len(roc2._classes):
        turned = _shared_rows(roc2, roc1)
        return turned and turned[::-1]
    if (places := _places(roc1, roc2)) is None:
        return None
    one, two = roc1._classes[places], roc2._classes
    is_used = (one >= 0) & (two >= 0)
    if (one != two)[is_used].any():
        return None
    scores = _row_scores(roc1)[places], _row_scores(roc2)
    return [(own[is_used & (one == 0)], own[is_used & (one == 1)]) for own in scores]


def _placements(controls: Floats, cases: Floats) -> tuple[Floats, Floats]:
    """For each control, the share of the cases above it; for each case, that of the controls below it."""
    _, ranks = np.unique(np.concatenate([controls, cases]), return_inverse=True)
    parts = np.split(ranks, [len(controls)])
    shares = [np.bincount(part, minlength=ranks.max() + 1) / len(part) for part in parts]
    controls_below, cases_below = (share.cumsum() - share / 2 for share in shares)
    return 1 - cases_below[parts[0]], controls_below[parts[1]]


@public
def roc_test(
    roc1: Roc,
    roc2: Roc,
    method: str = "delong",
    alternative: str = "two.sided",
    paired: bool | None = None,
    conf_level: float = 0.95,
) -> HTest:
    """DeLong's test that two ROC curves have the same area.

    Parameters
    ----------
    roc1, roc2
        Curves from `roc`.
    method
        Only "delong".
    alternative
        "two.sided", or "less" or "greater" for the first area.
    paired
        Whether the curves score the same subjects. By default they do if their rows match, by label or by
        position, and have the same classes. Rows that only one curve uses are then left out.
    conf_level
        The level of the interval for a paired difference.

    Returns
    -------
    A test, whose `estimate` holds the two areas.

    Examples
    --------
    >>> from rlike import data, roc
    >>> births = data("birthwt")
    >>> round(roc_test(roc("low ~ lwt", births), roc("low ~ age", births)).p_value, 4)
    0.3
    """
    call, level = record_call(roc_test, locals()), confidence_level(conf_level, "conf_level")
    if not (isinstance(roc1, Roc) and isinstance(roc2, Roc)):
        raise ArgumentError("roc_test() needs two curves from roc().")
    if roc1.percent != roc2.percent:
        raise InputError("Only one of the curves is in percent. Make both with the same 'percent'.")
    match_option(method, "method", ("delong",))
    alternative = match_option(alternative, "alternative", ALTERNATIVES)
    shared = _shared_rows(roc1, roc2) if paired is None or paired else None
    if shared is None and paired:
        raise InputError("The curves cannot be paired: their rows or their classes differ.")
    if shared is None and paired is None:
        warn("The curves' rows differ, so they count as independent samples. Pass paired=False if they are.")
    samples = shared or [(one._sign * one.controls, one._sign * one.cases) for one in (roc1, roc2)]
    if min(len(part) for sample in samples for part in sample) < 2:
        raise InputError("The test needs at least two controls and two cases for each curve.")
    first, second = (_placements(*sample) for sample in samples)
    areas, unit = (float(first[1].mean()), float(second[1].mean())), roc1._region.unit
    if shared:
        variance, df = _variance(first[0] - second[0], first[1] - second[1]), math.inf
    else:
        parts = np.array([_variance(*first), _variance(*second)])
        variance, sizes = float(parts.sum()), np.array([sum(map(len, one)) for one in samples])
        df = variance**2 / float(np.sum(parts**2 / (sizes - 1))) if variance else math.inf
    gap, error = areas[0] - areas[1], math.sqrt(variance)
    if gap and not error:
        raise InputError("The difference of the areas has no variance, so it cannot be tested.")
    statistic, margin = gap / error if error else 0.0, error * float(special.ndtri((1 + level) / 2))
    return HTest(
        method=f"DeLong's test for two {'correlated ' * bool(shared)}ROC curves",
        data_name=" and ".join(call.text(name) or name for name in ("roc1", "roc2")),
        p_value=float(t_tail(np.array(statistic), np.array(df), SIDES[alternative])),
        statistics={"Z" if shared else "D": statistic},
        parameters={} if shared else {"df": df},
        estimates={"AUC of roc1": unit * areas[0], "AUC of roc2": unit * areas[1]},
        null_values={"difference in AUC": 0},
        alternative=alternative,
        conf_int=(unit * (gap - margin), unit * (gap + margin)) if shared else None,
        conf_level=level,
    )


def _variance(of_controls: Floats, of_cases: Floats) -> float:
    return float(sum(part.var(ddof=1) / len(part) for part in (of_controls, of_cases)))
