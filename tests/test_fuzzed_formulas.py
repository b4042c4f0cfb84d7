"""Bars, specials, parts and specifications put together at random get an answer or a clear error."""

import warnings

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import rlike
from rlike.errors import RlikeError
from tests.fitters.registry import training_rows

ROWS = training_rows(40).assign(g=[1, 2, 3, 4, 5] * 8)
LEAVES = st.sampled_from(
    ["x1", "x2", "g", "group", "passed", "size", "1", "0", ".", "-1", "nothing", "'a'", "NULL"]
)
FORMS = [
    "{} + {}",
    "{} | {}",
    "({} | {})",
    "({} || {})",
    "{}:{}",
    "{}/{}",
    "{}^{}",
    "{} * {}",
    "{} - {}",
    "{} ~ {}",
]
CALLS = ["s", "te", "lo", "i", "strata", "cluster", "offset", "Error", "Surv", "factor"]
FORMS += [form for name in CALLS for form in (name + "({})", name + "({}, {})")]
FORMS += ["s({}, by = {})", "s({}, k = {})", "s({}, bs = {})", "i({}, ref = {})"]
RIGHT = st.recursive(
    LEAVES, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=4
)
LINEAR = rlike.lm("y ~ x1 + group * passed", ROWS)
USES = {
    "lmer": lambda right: rlike.lmer(f"y ~ x1 + {right}", ROWS),
    "lme": lambda right: rlike.lme("y ~ x1", ROWS, random=f"~ {right}"),
    "aov": lambda right: rlike.aov(f"y ~ x1 + {right}", ROWS),
    "feols": lambda right: rlike.feols(f"y ~ {right}", ROWS),
    "ivreg": lambda right: rlike.ivreg(f"y ~ {right}", data=ROWS),
    "gam": lambda right: rlike.gam(f"y ~ {right}", data=ROWS),
    "emmeans": lambda right: rlike.emmeans(LINEAR, f"pairwise ~ {right}"),
    "vcovCL": lambda right: rlike.vcovCL(LINEAR, cluster=f"~ {right}"),
    "zeroinfl": lambda right: rlike.zeroinfl(f"visits ~ {right}", data=ROWS),
    "coxph": lambda right: rlike.coxph(f"Surv(size, passed == 'yes') ~ {right}", data=ROWS),
}


@pytest.mark.parametrize("use", USES)
@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(RIGHT)
def test_an_answer_or_a_clear_error(use, right):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=rlike.errors.RlikeWarning)
        try:
            shown = str(USES[use](right))
        except RlikeError as error:
            shown = str(error)
    assert shown
