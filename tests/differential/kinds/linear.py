"""Known disagreements on lm, and on the verbs that it shares with glm."""

import re
from dataclasses import replace

import numpy as np

import rlike
from tests.differential import proofs
from tests.differential.comparing import has_values, values, with_values
from tests.differential.kinds.kind import Gap, Proof, Remedy, r_refuses, rlike_refuses

TOPICS = "lm anova single_terms predict influence step glm diagnostics"
INFLUENCE = "hatvalues rstandard rstudent cooks.distance dffits covratio dfbetas"
BY_ROW = f"residuals fitted {INFLUENCE}"
TABLES = "add1 drop1 step"
DIAGNOSTICS = "coeftest Anova bptest ncvTest outlierTest dwtest vif tidy glance"
# The calls that change with the estimates.
ESTIMATES = f"print summary coef vcov confint AIC deviance anova predict {TABLES} {BY_ROW} {DIAGNOSTICS}"
ZERO_WEIGHTS = r"replace = TRUE\) - 1"
MISSING = "deleted due to missingness"


def _unnumbered_copies(step, outcome):
    """R calls the second copy of row 1 "1.1"."""
    copy = r"(?<!\S)([12])\.1(?!\S)"
    if "text" in step:
        labels = r" *(\d+(\.1)? +)*\d+(\.1)? *"
        first = r"^([12])\.1(?= )"
        lines = [re.sub(copy if re.fullmatch(labels, line) else first, r"\1", line) for line in step["text"]]
        return step | {"text": lines}
    rows, *columns = step["labels"] or [None]
    return step | {"labels": [rows and [label and re.sub(copy, r"\1", label) for label in rows], *columns]}


def _with_the_first_count(step, outcome):
    """Rows of weight zero were made missing, so the count of missing rows is that of R's first answer."""
    if "text" not in step:
        return step
    counts = iter(line for line in outcome.step.get("text", []) if MISSING in line)
    lines = (next(counts, None) if MISSING in line else line for line in step["text"])
    return step | {"text": [line for line in lines if line is not None]}


def _with_finite_aic(step, outcome):
    """R's AIC is that of the fit without the rows of weight zero."""
    without = outcome.trial.under("without_zero_weights()")[outcome.call]
    aic = re.search(r"AIC: \S+", "\n".join(without.get("text", [])))
    return step | {"text": [line.replace("AIC: Inf", aic[0]) for line in step["text"]]} if aic else step


def _without_weightless_rows(step, outcome):
    """R's padding for the rows that were made missing is taken out again."""
    trial = outcome.trial
    padded = "names(residuals(fit))"
    where = f"which(!({padded} %in% names(which(weights(fit) == 0))))"
    kept = trial.numbers(where)
    if kept is None or step["kind"] != "value" or kept.max(initial=0) > step["shape"][0]:
        return step
    kept, (rows, *columns) = kept.astype(int) - 1, step["labels"]
    return with_values(step, values(step)[kept], [rows and [rows[at] for at in kept], *columns])


def _labelled_as_in_the_data(step, outcome):
    """The rows that na.exclude puts back have their own labels."""
    rows, (labels, *columns) = outcome.trial.numbers("rows_taken(fit, d)"), step.get("labels") or [None]
    if rows is None or not labels or len(labels) != len(rows) or not {None, "NA"} & set(labels):
        return step
    return step | {"labels": [[f"{row:.0f}" for row in rows], *columns]}


def exact_residuals(outcome):
    """The residuals are those of exact arithmetic on the same numbers."""
    fit, step = outcome.trial.namespace["fit"], outcome.step
    if outcome.r_refuses:
        return False
    frame, x = rlike.model_frame(fit), rlike.model_matrix(fit).loc[:, rlike.coef(fit).notna()]
    y = (frame.iloc[:, 0] - frame.filter(regex=r"^\(?offset[()]").sum(axis=1)).to_numpy()
    expected = values(step)
    if np.isfinite(expected).sum() != len(y):
        return False
    expected[np.isfinite(expected)] = proofs.exact_residuals(x.to_numpy(), y, frame.get("(weights)"))
    # The columns are rlike's, so R must confirm that they are the right ones.
    is_rs_problem = np.nanmax(np.abs(expected - values(step))) < 1e-5 * np.nanmax(np.abs(expected))
    return is_rs_problem and has_values(outcome, expected, outcome.trial.case.tolerance, step["labels"])


def _trace(outcome):
    return next(other for other in outcome.trial.outcomes.values() if other.verb == "step")


def _first_other_lines(outcome):
    pairs = zip(outcome.step.get("text", []), outcome.text.splitlines(), strict=False)
    return next((pair for pair in pairs if pair[0].rstrip() != pair[1].rstrip()), ("", ""))


def tied_candidates(outcome):
    """The traces first differ in the order of two changes with the same numbers."""
    trace = _trace(outcome)
    theirs, ours = (line.split() for line in _first_other_lines(trace))
    if not (theirs and theirs[0] in "+-" and theirs[-3:] == ours[-3:]):
        return False
    return ours in map(str.split, trace.step["text"]) and theirs in map(str.split, trace.text.splitlines())


def step_uphill(outcome):
    """The traces are the same until R takes a step that raises the AIC, which rlike passes over."""
    trace = _trace(outcome)
    for step in (trace.step, outcome.trial.under("with_refits('add1')")[trace.call]):
        criteria = re.findall(r"AIC=(\S+)", "\n".join(step.get("text", [])))
        is_uphill = len(criteria) > 1 and float(criteria[-1]) >= float(criteria[-2])
        if is_uphill and _first_other_lines(replace(trace, step=step))[1].startswith("Passing over"):
            return True
    return False


def falsely_aliased(outcome):
    """R's fit lacks a column that it keeps with a finer tolerance, and then it has rlike's coefficients."""
    trial = outcome.trial
    plain, finer = (trial.numbers("coef(fit)", *remedy) for remedy in ((), ("with_finer_aliasing()",)))
    if outcome.error or plain is None or np.isnan(plain).sum() <= np.isnan(finer).sum():
        return False
    ours = rlike.coef(trial.namespace["fit"])
    return len(ours) == len(finer) and np.allclose(ours, finer, 1e-4, 0, equal_nan=True)


KINDS = [
    Remedy(
        "listed: repeated rows keep their labels",
        TOPICS,
        f"summary outlierTest model.matrix {BY_ROW}",
        when=r"subset = c\(1:\d+, 1, 2\)",
        edit=_unnumbered_copies,
        tolerance=0,
    ),
    Remedy(
        "R's error: rows of weight zero are counted",
        TOPICS,
        f"print summary AIC anova {TABLES} {INFLUENCE}",
        when=ZERO_WEIGHTS,
        r="without_zero_weights()",
        edit=_with_the_first_count,
    ),
    Remedy(
        "R's error: rows of weight zero make the AIC infinite",
        "glm step",
        "print summary",
        when=ZERO_WEIGHTS,
        edit=_with_finite_aic,
    ),
    Remedy(
        "R's error: zero weights with na.exclude misplace rows",
        "influence",
        INFLUENCE,
        when=rf"(?s){ZERO_WEIGHTS}.*na\.exclude",
        r="without_zero_weights()",
        edit=_without_weightless_rows,
    ),
    Remedy(
        "R's error: excluded rows lose their labels",
        "lm predict influence glm",
        BY_ROW,
        when="na.exclude",
        edit=_labelled_as_in_the_data,
    ),
    Remedy(
        "R's error: add1, drop1 or step contradicts R's own refits",
        "single_terms step glm",
        f"print {TABLES}",
        when=r"(add1|drop1|step)\(",
        r="with_refits()",
    ),
    Remedy(
        "R's error: step's additions contradict R's own refits",
        "step",
        "step print",
        r="with_refits('add1')",
    ),
    Remedy(
        "R's error: a column that is not aliased is dropped",
        TOPICS,
        ESTIMATES,
        r="with_finer_aliasing()",
        tolerance=1e-5,
    ),
    Remedy(
        "listed: a row that lacks an aliased predictor has no prediction",
        "predict glm",
        "predict",
        when=", NA,|levels =",
        r="without_incomplete_rows()",
    ),
    Remedy(
        "listed: a prediction that is not estimable is NaN",
        "predict glm",
        "predict",
        r="without_inestimable_rows()",
    ),
    Remedy(
        "listed: a prediction interval takes the new rows' weights",
        "predict",
        "predict",
        when='(?s)weights = w.*"prediction"',
        r="with_the_new_rows_weights()",
    ),
    Proof("R's error: a residual loses digits", "lm", "residuals", exact_residuals),
    Gap("step passes over a change that raises the AIC", "step", "step print", step_uphill),
    Gap("step's candidates tie", "step", "step print", tied_candidates),
    Gap("R's diagnostics lack a column that is not aliased", "diagnostics", DIAGNOSTICS, falsely_aliased),
    Gap(
        "rlike refuses a step among missing values",
        "step",
        "step",
        rlike_refuses("rows in use would change", "anyNA(d)"),
    ),
    Gap("rlike refuses a step from an exact fit", "step", "step", rlike_refuses("AIC is -infinity")),
    Gap(
        "rlike refuses add1 among missing values",
        "single_terms",
        "add1",
        rlike_refuses("'scope' have missing", "anyNA(d)"),
    ),
    Gap(
        "rlike refuses a level that no fitted row has",
        "predict glm pls",
        "predict",
        rlike_refuses("new levels"),
    ),
    Gap(
        "rlike refuses to scale or spline a constant",
        f"{TOPICS} pls",
        "lm glm update pcr plsr",
        rlike_refuses("constant column|two different values"),
    ),
    Gap("R fails on zero weights with na.exclude", "influence", INFLUENCE, r_refuses("'names' attribute")),
]
