"""Known disagreements on glm."""

import re

import numpy as np

import rlike
from tests.differential.kinds.kind import Gap, Remedy, r_refuses, rlike_refuses
from tests.differential.kinds.linear import ESTIMATES

TOPICS = "glm influence step"
OPTIMUM = "from_the_optimum()"
ITERATIONS = r"(?<=Fisher Scoring iterations: )\d+"
NO_START = "valid (set of coef|starting)|NA/NaN/Inf in .x|inner loop"


def _with_rlikes_iterations(step, outcome):
    """The count of iterations belongs to the algorithm, so it is the one that the fit holds."""
    if "text" not in step:
        return step
    count = str(outcome.trial.namespace["fit"].iter)
    return step | {"text": [re.sub(ITERATIONS, count, line) for line in step["text"]]}


def _with_a_remark(step, outcome):
    """R's iterations ran out too, and its summary does not say so."""
    if not outcome.trial.holds("!fit$converged"):
        return step
    return step | {"text": [*step["text"][:-1], "The fit did not converge in 25 iterations.", ""]}


def _deviances(trial):
    """R's deviance and null deviance, the least that they can be, and rlike's."""
    fit, both = trial.namespace.get("fit"), "c(fit$deviance, fit$null.deviance)"
    if "<- glm(" not in trial.fit or fit is None:
        return None
    theirs, least = trial.numbers(both), trial.numbers(both, OPTIMUM)
    return None if theirs is None or least is None else (theirs, least, [fit.deviance, fit.null_deviance])


@np.errstate(invalid="ignore")
def stops_short(outcome):
    """R's deviance is above the least that can be found, and rlike's is ten times as near."""
    if outcome.error or not (found := _deviances(outcome.trial)):
        return False
    theirs, least, ours = found
    return ((theirs - least > 1e-7 * least) & (10 * (ours - least) < theirs - least)).any()


def separated(outcome):
    """Some estimate is infinite, so each side reports where it stopped. Both have a mean at its bound."""
    trial = outcome.trial
    name = "chosen" if "chosen" in trial.namespace else "fit"
    fit = trial.namespace.get(name)
    if outcome.error or not getattr(fit, "separation", None):
        return False
    means = rlike.fitted(fit).dropna()
    bound = f"min(fitted({name}), abs(1 - fitted({name})), na.rm = TRUE) < 1e-5"
    found = trial.opinion([*(call for call in trial.case.calls if " <- " in call), bound])[bound]
    return np.minimum(means, np.abs(1 - means)).min() < 1e-6 and found.get("values") != ["0"]


KINDS = [
    Remedy(
        "R's error: glm finds no start, or stops short of the least deviance",
        TOPICS,
        f"glm {ESTIMATES}",
        when="<- glm",
        r=OPTIMUM,
        edit=_with_rlikes_iterations,
        # A change of 1e-8 in the deviance, at which a glm stops, is one of about 1e-4 in the estimates.
        tolerance=1e-4,
    ),
    Remedy(
        "listed: glm aliases a rounded total, as lm does",
        TOPICS,
        ESTIMATES,
        when=r"(?s)\* round\(\(d.*<- glm",
        r="with_lms_aliasing()",
    ),
    Remedy(
        "listed: the summary of a glm says that it did not converge", "glm", "summary", edit=_with_a_remark
    ),
    Gap("separated classes have no finite estimates", TOPICS, ESTIMATES, separated),
    Gap("R's glm stops short, and rlike's deviance is nearer the least", TOPICS, ESTIMATES, stops_short),
    Gap("R's glm finds no start", TOPICS, f"glm {ESTIMATES}", r_refuses(NO_START)),
    Gap(
        "rlike refuses a response of one class",
        TOPICS,
        "glm",
        rlike_refuses("only one class|nothing to fit", "var(fit$y[fit$prior.weights > 0]) %in% c(0, NA)"),
    ),
]
