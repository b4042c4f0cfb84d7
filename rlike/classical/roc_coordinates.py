"""The counts behind a ROC curve, and its area, variance and cut points."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Curve:
    """A point for each gap between the distinct scores, from calling every row a case to calling none.

    A larger score speaks for a case. `tn` and `fn` count the controls and the cases below each gap.
    """

    scores: Floats
    tn: Floats
    fn: Floats

    @staticmethod
    def of(controls: Floats, cases: Floats) -> "Curve":
        both = np.concatenate([np.sort(controls), np.sort(cases)])
        # A stable sort merges the two runs in one pass.
        order = np.argsort(both, kind="stable")
        ordered = both[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        fn = np.append(0.0, np.cumsum(order >= len(controls))[ends])
        return Curve(ordered[ends], np.append(0, ends + 1) - fn, fn)

    def resampled(self, controls: Ints, cases: Ints) -> "Curve":
        """For rows that have these places among `scores`."""
        tn, fn = (
            np.bincount(part + 1, minlength=len(self.tn)).cumsum(dtype=float) for part in (controls, cases)
        )
        return Curve(self.scores, tn, fn)

    @cached_property
    def specificities(self) -> Floats:
        return np.asarray(self.tn / self.tn[-1])

    @cached_property
    def sensitivities(self) -> Floats:
        return np.asarray((self.fn[-1] - self.fn) / self.fn[-1])

    @cached_property
    def thresholds(self) -> Floats:
        low, high = self.scores[:-1], self.scores[1:]
        middles = low / 2 + high / 2
        # Between neighbouring doubles, the middle may round down to the score that it must exclude.
        return np.concatenate([[-math.inf], np.where(middles > low, middles, high), [math.inf]])

    def area(self, focus: str = "specificity", span: tuple[float, float] | None = None) -> float:
        """By the trapezoid rule; with `span`, only over that range of the `focus`."""
        x, y = self.specificities, self.sensitivities
        if span is None:
            return float(np.diff(x) @ (y[1:] + y[:-1]) / 2)
        x, y = (x, y) if focus == "specificity" else (y[::-1], x[::-1])
        steps = np.flatnonzero(np.diff(x))
        left, right = (np.clip(x[steps + side], min(span), max(span)) for side in (0, 1))
        shares = ((left + right) / 2 - x[steps]) / np.diff(x)[steps]
        return float((right - left) @ (y[steps] + shares * np.diff(y)[steps]))

    def variance(self) -> float:
        """Of the whole area: DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845."""
        area, total = self.area(), 0.0
        for counts, others in ((self.tn, self.sensitivities), (self.fn, self.specificities)):
            placements = (others[1:] + others[:-1]) / 2 - area
            total += np.diff(counts) @ (placements * placements) / (counts[-1] * (counts[-1] - 1))
        return float(total)

    def at_shares(self, focus: str, wanted: Floats) -> tuple[Floats, Floats, Floats]:
        """The thresholds, `tn` and `fn` of the best points with these specificities or sensitivities.

        Between two points the counts are interpolated, and there is no threshold.
        """
        turn = slice(None, None, 1 if focus == "specificity" else -1)
        shares = (self.specificities if focus == "specificity" else self.sensitivities)[turn]
        after = np.searchsorted(shares, wanted - 1e-14)
        is_exact = shares[after] <= wanted + 1e-14
        before = np.where(is_exact, after, after - 1)
        part = np.where(is_exact, 0, wanted - shares[before]) / (shares[after] - shares[before] + is_exact)
        tn, fn = (one[before] + part * (one[after] - one[before]) for one in (self.tn[turn], self.fn[turn]))
        return np.where(is_exact, self.thresholds[turn][after], np.nan), tn, fn

    def corners(self) -> Ints:
        """The points that no other beats in one of the two shares while matching it in the other."""
        return np.flatnonzero(np.append(True, np.diff(self.tn) > 0) & np.append(np.diff(self.fn) > 0, True))


@dataclass(frozen=True)
class Confusion:
    """The table of calls at some thresholds. `odds` weighs specificity against sensitivity."""

    tn: Floats
    fp: Floats
    fn: Floats
    tp: Floats
    odds: float

    def measure(self, name: str) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return MEASURES[name](self)


def _same_as(name: str) -> Callable[[Confusion], Floats]:
    return lambda c: c.measure(name)


def _one_less(name: str) -> Callable[[Confusion], Floats]:
    return lambda c: 1 - c.measure(name)


MEASURES: dict[str, Callable[[Confusion], Floats]] = {
    "specificity": lambda c: c.tn / (c.tn + c.fp),
    "sensitivity": lambda c: c.tp / (c.tp + c.fn),
    "accuracy": lambda c: (c.tp + c.tn) / (c.tp + c.tn + c.fp + c.fn),
    "tn": lambda c: c.tn,
    "tp": lambda c: c.tp,
    "fn": lambda c: c.fn,
    "fp": lambda c: c.fp,
    "npv": lambda c: c.tn / (c.tn + c.fn),
    "ppv": lambda c: c.tp / (c.tp + c.fp),
    "fdr": _one_less("ppv"),
    "fpr": _one_less("specificity"),
    "tpr": _same_as("sensitivity"),
    "tnr": _same_as("specificity"),
    "fnr": _one_less("sensitivity"),
    **{f"1-{name}": _one_less(name) for name in ("specificity", "sensitivity", "accuracy", "npv", "ppv")},
    "precision": _same_as("ppv"),
    "recall": _same_as("sensitivity"),
    "lr_pos": lambda c: c.measure("tpr") / c.measure("fpr"),
    "lr_neg": lambda c: c.measure("fnr") / c.measure("tnr"),
    "youden": lambda c: c.measure("tpr") + c.odds * c.measure("tnr"),
    "closest.topleft": lambda c: c.measure("fnr") ** 2 + c.odds * c.measure("fpr") ** 2,
}
NOT_SHARES = ("tn", "tp", "fn", "fp", "lr_pos", "lr_neg")
