"""One planted fault for each topic, to show that the tester catches wrong answers and never excuses them."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

import rlike
from tests.differential.calls import draw_case
from tests.differential.comparing import matches, with_values
from tests.differential.judging import AGREE, EXCUSED, UNEXPLAINED, judge
from tests.differential.running import Trial


class Fault(NamedTuple):
    """`wrong(function, *arguments)` takes the place of the public function `name`."""

    description: str
    name: str
    wrong: Callable

    def planted(self):
        return mock.patch.object(rlike, self.name, functools.partial(self.wrong, getattr(rlike, self.name)))


def _times(factor, plus=0):
    return lambda function, *arguments, **options: factor * function(*arguments, **options) + plus


def _given(**forced):
    return lambda function, *arguments, **options: function(*arguments, **options | forced)


def _larger_cell(column):
    def wrong(function, *fits, **options):
        table = function(*fits, **options)
        table.iloc[0, column] *= 1.01
        return table

    return wrong


def _without_a_row(summary, data):
    return summary(data.iloc[1:] if isinstance(data, pd.DataFrame) else data)


def _larger_dispersion(summary, fit):
    return summary(fit, dispersion=1.05 * summary(fit).dispersion)


FAULTS = {
    "lm": Fault("`residuals` are multiplied by 1.00001", "residuals", _times(1.00001)),
    "anova": Fault("`anova`'s first sum of squares is 1% too large", "anova", _larger_cell(1)),
    "single_terms": Fault("`add1` takes k = 2.5", "add1", _given(k=2.5)),
    "predict": Fault("intervals have the level 0.949", "predict", _given(level=0.949)),
    "influence": Fault("`rstudent` is `rstandard`", "rstudent", lambda _, fit: rlike.rstandard(fit)),
    "step": Fault("`step` takes k = 2.5", "step", _given(k=2.5)),
    "glm": Fault("the summary's dispersion is 5% too large", "summary", _larger_dispersion),
    "regsubsets": Fault("`coef` is multiplied by 1.0001", "coef", _times(1.0001)),
    "glmnet": Fault("`predict` returns 2x + 1", "predict", _times(2, 1)),
    "lars": Fault("`coef` is multiplied by 1.0001", "coef", _times(1.0001)),
    "pls": Fault("`predict` is multiplied by 1.0001", "predict", _times(1.0001)),
    "diagnostics": Fault("`Anova`'s first sum of squares is 1% too large", "Anova", _larger_cell(0)),
    "classical": Fault("`summary` skips a frame's first row", "summary", _without_a_row),
    "sandwiches": Fault("`vcovCL` is multiplied by 1.0001", "vcovCL", _times(1.0001)),
    "glm_nb": Fault("`coef` is multiplied by 1.001", "coef", _times(1.001)),
    "fixest": Fault("`se` is multiplied by 1.00001", "se", _times(1.00001)),
    "instruments": Fault("`confint` is multiplied by 1.00001", "confint", _times(1.00001)),
    "glmer": Fault("`fitted` is multiplied by 1.001", "fitted", _times(1.001)),
    "lmer": Fault("`fitted` is multiplied by 1.001", "fitted", _times(1.001)),
    "nlme": Fault("`sigma` is multiplied by 1.01", "sigma", _times(1.01)),
    "rq": Fault("`coef` is multiplied by 1.001", "coef", _times(1.001)),
    "categories": Fault("`coef` is multiplied by 1.001", "coef", _times(1.001)),
    "discriminants": Fault("`predict` takes equal priors", "predict", _given(prior=[1 / 3] * 3)),
    "zeros": Fault("`vcov` is multiplied by 1.002", "vcov", _times(1.002)),
    "rlm": Fault("`coef` is multiplied by 1.001", "coef", _times(1.001)),
    "gam": Fault("`fitted` is multiplied by 1.001", "fitted", _times(1.001)),
    "loess": Fault("the span is 0.6", "loess", _given(span=0.6)),
    "smooth_spline": Fault("GCV has an offset of 1", "smooth_spline", _given(df_offset=1)),
    "nls": Fault("`coef` is multiplied by 1.01", "coef", _times(1.01)),
    "backfitting": Fault("`fitted` is multiplied by 1.01", "fitted", _times(1.01)),
    "survival": Fault("`coef` is multiplied by 1.001", "coef", _times(1.001)),
}


def _is_changed(outcome, clean):
    """Whether the fault changed an answer, by more than the topic's tolerance."""
    if outcome.error or clean.error:
        return False
    if outcome.text or outcome.value is None:
        return outcome.text != clean.text
    return not matches(outcome, with_values({}, np.asarray(clean.value, dtype=float)))


def verdicts_on_fault(topic, seeds, session):
    """The count of each verdict on the calls whose answers the topic's fault changes."""
    counts = Counter()
    for case in (draw_case(topic, seed) for seed in seeds):
        clean = Trial(case, session).outcomes
        with FAULTS[topic].planted():
            for call, outcome in Trial(case, session).outcomes.items():
                if call in clean and _is_changed(outcome, clean[call]):
                    counts[judge(outcome)[0]] += 1
    return counts


def is_caught(counts):
    return counts[UNEXPLAINED] > 0 and not counts[AGREE] and not counts[EXCUSED]
