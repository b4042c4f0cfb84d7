"""One survival curve, with its limits, its quantiles and its restricted mean."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.numerics.risk_sets import RiskSets
from rlike.rtext import NAN

CONF_TYPES = ("log", "log-log", "plain", "none", "logit", "arcsin")
_LEVEL_STRETCH = np.finfo(float).eps ** 0.5


class Band(NamedTuple):
    """The level of pointwise intervals, and the scale on which they are symmetric."""

    level: float
    scale: str

    def limits(self, surv: Floats, error: Floats) -> tuple[Floats, Floats]:
        """`error` is the standard error of log(surv)."""
        reach = np.outer([-1, 1], error) * special.ndtri((1 + self.level) / 2)
        with np.errstate(all="ignore"):
            if self.scale == "plain":
                ends = surv * (1 + reach)
            elif self.scale == "log-log":
                ends = surv ** np.exp(reach / np.log(surv))
            elif self.scale == "logit":
                ends = special.expit(special.logit(surv) + reach / (1 - surv))
            elif self.scale == "arcsin":
                angles = np.arcsin(np.sqrt(surv)) + reach * np.sqrt(surv / (1 - surv)) / 2
                ends = np.sin(angles.clip(0, np.pi / 2)) ** 2
            else:
                ends = surv * np.exp(reach)
        ends = np.where(error == 0, surv, ends.clip(0, 1))
        ends[:, ((surv == 0) & (error != 0)) | (self.scale == "none")] = np.nan
        return ends[0], ends[1]


@dataclass(frozen=True)
class Curve:
    """A curve at each time of an event or of censoring. `std_err` is that of log(surv)."""

    n: int
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    surv: Floats
    std_err: Floats
    cumhaz: Floats
    std_chaz: Floats
    lower: Floats
    upper: Floats

    def at_risk(self, times: Floats) -> Floats:
        """As in R, the number at the curve's next time."""
        return np.append(self.n_risk, 0)[np.searchsorted(self.time, times)]

    def at(self, times: Floats | None, extend: bool, censored: bool) -> dict[str, Floats]:
        """The columns of a summary: at these times, or else at those of the events."""
        is_rising = times is None or bool((np.diff(times) > 0).all())
        if times is None:
            times = self.time if censored else self.time[self.n_event > 0]
        elif not extend:
            times = times[times <= self.time[-1]]
        places = np.searchsorted(self.time, times, "right")

        def held(values: Floats, first: float) -> Floats:
            return np.append(first, values)[places]

        def since(counts: Floats) -> Floats:
            return np.diff(held(np.cumsum(counts), 0), prepend=0) if is_rising else held(counts, 0)

        with np.errstate(invalid="ignore"):
            errors = np.where(np.isfinite(self.std_err), self.std_err * self.surv, NAN)
        return {
            "time": times,
            "n_risk": self.at_risk(times),
            "n_event": since(self.n_event),
            "n_censor": since(self.n_censor),
            "surv": held(self.surv, 1),
            "std_err": held(errors, 0),
            "cumhaz": held(self.cumhaz, 0),
            "std_chaz": held(self.std_chaz, 0),
            "lower": held(self.lower, 1),
            "upper": held(self.upper, 1),
        }

    def median(self) -> list[float]:
        """As R prints it: for a curve that ends level at a half, where it gets there."""
        return [self._crossing(values, 0.5, False) for values in (self.surv, self.lower, self.upper)]

    def quantile(self, probability: float) -> list[float]:
        """Where the curve, its lower limit and its upper limit fall to 1 - probability."""
        if not probability:
            start = min(0, self.time[0])
            return [start if (values < 1).any() else np.nan for values in (self.surv, self.lower, self.upper)]
        return [
            self._crossing(values, 1 - probability, True) for values in (self.surv, self.lower, self.upper)
        ]

    def _crossing(self, values: Floats, height: float, to_the_end: bool) -> float:
        """The middle of any stretch that is level at that height. `to_the_end` counts a last one too."""
        reached, passed = (self.time[values < height + sign * _LEVEL_STRETCH] for sign in (1, -1))
        if not len(reached):
            return np.nan
        end = passed[0] if len(passed) else self.time[-1] if to_the_end else reached[0]
        return float(reached[0] + end) / 2

    def restricted_mean(self, end: float) -> tuple[float, float]:
        """The area under the curve up to `end`, and its standard error."""
        count = int(np.searchsorted(self.time, end, "right"))
        edges = np.concatenate([[min(0, self.time[0])], self.time[:count], [end]])
        areas = np.diff(edges) * np.append(1, self.surv[:count])
        at_risk, events = self.n_risk[:count], self.n_event[:count]
        steps = _ratio(events, at_risk * (at_risk - events))
        later = np.cumsum(areas[::-1])[::-1]
        return float(later[0] + edges[0]), float(np.sqrt(later[1:] ** 2 @ steps))


def _ratio(top: Floats | float, bottom: Floats) -> Floats:
    """Zero where the bottom is."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def kaplan_meier(sets: RiskSets, clusters: Ints | None, band: Band, from_hazard: bool) -> Curve:
    """The curve of rows of one stratum. With `clusters`, which are in the data's order, errors are robust."""
    at_risk, events, censored = sets.tallies(sets.weights)
    # Counts, which are exact, say where nobody is left.
    rows, failures, _ = sets.tallies((sets.weights > 0).astype(float))
    left = np.where(rows > failures, at_risk - events, 0)
    hazard, odds = _ratio(events, at_risk), _ratio(events, left)

    def errors(jumps: Floats) -> Floats:
        sums = np.cumsum(hazard * jumps)
        return np.sqrt(sums if clusters is None else _jackknife(sets, clusters[sets.order], jumps, sums))

    cumhaz, std_chaz = np.cumsum(hazard), errors(_ratio(1.0, at_risk))
    if from_hazard:
        surv, std_err = np.exp(-cumhaz), std_chaz
    else:
        surv = np.cumprod(np.where((left == 0) & (failures > 0), 0, 1 / (1 + odds)))
        std_err = np.where(surv > 0, errors(_ratio(1.0, left)), np.inf if clusters is None else 0)
    parts = at_risk, events, censored, surv, std_err, cumhaz, std_chaz
    return Curve(len(sets.order), sets.times, *parts, *band.limits(surv, std_err))


def _jackknife(sets: RiskSets, clusters: Ints, jumps: Floats, sums: Floats) -> Floats:
    """The infinitesimal jackknife's variance at each time.

    A cluster's influence is A - W * sums, where A and its weight at risk W change only when one of its rows
    enters or leaves. So the sums of A², AW and W² over the clusters follow from those changes.
    """
    blocks, owners = np.append(sets.first, sets.last), np.tile(clusters, 2)
    leaving = sets.is_event * jumps[sets.last] - sums[sets.last]
    order = np.argsort(blocks, kind="stable")
    step_a = (np.append(np.append(0, sums)[sets.first], leaving) * np.tile(sets.weights, 2))[order]
    step_w = np.append(sets.weights, -sets.weights)[order]
    a, w = pd.DataFrame({"a": step_a, "w": step_w}).groupby(owners[order]).cumsum().to_numpy().T
    old_a, old_w = a - step_a, w - step_w
    squares, products, weights = (
        np.cumsum(np.bincount(blocks[order], change))
        for change in (a * a - old_a * old_a, a * w - old_a * old_w, w * w - old_w * old_w)
    )
    return np.asarray(np.maximum(squares - 2 * sums * products + sums**2 * weights, 0))
