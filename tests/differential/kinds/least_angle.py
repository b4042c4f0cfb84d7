"""Known disagreements on lars. The path must meet its defining conditions, and each report follow from it."""

import re

import numpy as np

from tests.differential import proofs
from tests.differential.calls import option
from tests.differential.comparing import has_text, has_values, spelled, values
from tests.differential.kinds.kind import Gap, Proof, rlike_refuses

TITLES = {
    "lasso": "LASSO",
    "lar": "LAR",
    "forward.stagewise": "Forward Stagewise",
    "stepwise": "Forward Stepwise",
}


def _problem(trial):
    x, y = (np.asarray(trial.namespace[name], dtype=float) for name in "xy")
    kind = option(trial.fit, "type", "lasso")
    return proofs.LeastAngle(x, y, kind, "normalize" not in trial.fit, "intercept" not in trial.fit)


def _path(trial):
    """rlike's coefficients at each step, if they meet the conditions."""
    found, problem = trial.outcomes["coef(fit)"], trial.once(_problem)
    path = None if found.error else np.asarray(found.value, dtype=float)
    return path if path is not None and problem.is_path(path) else None


def _is_rs_path_right(trial):
    theirs = trial.outcomes["coef(fit)"].step
    return "values" in theirs and trial.once(_problem).is_path(values(theirs))


def _call_line(trial):
    return trial.fit.replace("fit <- lars(x, y", "lars(x = x, y = y")


def _has_moves(outcome, problem, path):
    """The R-squared is right, and the moves listed are the changes in the set of moving columns."""
    trial, names = outcome.trial, list(outcome.trial.namespace["x"].columns)
    head, _, table = outcome.text.partition(" moves:\n")
    rss = problem.rss(path)
    title = f"R-squared: {1 - rss[-1] / rss[0]:.3f} Sequence of {TITLES[problem.kind]}"
    rows = [" ".join(re.findall(rf"(?m)^{name} (.*)", table)).split() for name in ("Var", "Step")]
    if not all(re.fullmatch(r"-?\d+", word) for row in rows for word in row):
        return False
    moves = [(int(step), int(column)) for column, step in zip(*rows, strict=True)]
    labels = re.sub(r"(?m)^(Var|Step) .*", "", table).split()
    is_moving = np.vstack([np.zeros(len(names), bool), problem.active(path)])
    changes = np.diff(is_moving.astype(int), axis=0)
    expected = {(step + 1, (at + 1) * changes[step, at]) for step, at in np.argwhere(changes)}
    # A column that the moving ones span is listed as dropped, though it never entered.
    spanned = {
        (step, -at - 1)
        for step in range(1, len(path))
        for at in np.flatnonzero(~is_moving[step])
        if (step, -at - 1) in moves and problem.spans(is_moving[step], at)
    }
    is_listed = sorted(moves) == sorted(expected | spanned)
    return (
        is_listed
        and labels == " ".join(names[abs(column) - 1] for _, column in moves).split()
        and has_text([head], ["Call:", _call_line(trial), title])
    )


def _has_summary(outcome, problem, path):
    n, rss = len(problem.y), problem.rss(path)
    df = problem.intercept + np.append(0, problem.active(path).sum(axis=1))
    cp = rss / (rss[-1] / (n - df[-1])) - n + 2 * df if n > df[-1] else np.nan * rss
    # R's layout keeps five digits of the largest RSS, and four decimals of Cp.
    rss = np.round(rss, max(0, round(5 - np.log10(rss.max()))))
    rows = [f"{at} {df[at]} {spelled(rss[at])} {spelled(round(cp[at], 4))}" for at in range(len(path))]
    head = [f"LARS/{TITLES[problem.kind]}", f"Call: {_call_line(outcome.trial)}", "Df Rss Cp"]
    # R starts each line of a long call with "Call:".
    lines = re.sub(r"\nCall:  +", " ", outcome.text).splitlines()
    return has_text(lines, [*head, *rows], 1e-7)


def _has_predictions(outcome, problem, path):
    mode = option(outcome.call, "mode", "step")
    if mode == "lambda":
        marks = -np.append(problem.lambdas(path)[:-1], 0)
        place = 0.3 * marks[0]
    elif mode == "fraction":
        marks = np.abs(path * problem.lengths).sum(axis=1)
        place = 0.4 * marks[-1]
    else:
        marks, place = np.arange(1.0, len(path) + 1), 1.5
    after = np.argmax(marks >= place)
    share = (place - marks[after - 1]) / (marks[after] - marks[after - 1])
    slopes = path[after - 1] + share * (path[after] - path[after - 1])
    centres = [part.mean(axis=0) * problem.intercept for part in (problem.x, problem.y)]
    return has_values(outcome, centres[1] + (problem.x[:3] - centres[0]) @ slopes, 1e-7)


def _has_path(outcome, problem, path):
    names = list(outcome.trial.namespace["x"].columns)
    return list(outcome.value.columns) == names and problem.is_path(outcome.value)


def confirmed(cause):
    """A check from the proved path, for the cases of which `cause(trial)` holds."""
    checks = {"coef": _has_path, "print": _has_moves, "summary": _has_summary, "predict": _has_predictions}

    def check(outcome):
        trial, path = outcome.trial, outcome.trial.once(_path)
        if path is None or not cause(trial):
            return False
        return (
            not outcome.text
            if outcome.verb == "lars"
            else checks[outcome.verb](outcome, trial.once(_problem), path)
        )

    return check


def _is_dependent(trial):
    problem = trial.once(_problem)
    return proofs.rank(problem.x, problem.intercept) < problem.x.shape[1]


def _has_a_null_step(trial):
    theirs = trial.outcomes["coef(fit)"].step
    steps = np.diff(values(theirs), axis=0) if "values" in theirs else np.ones((1, 1))
    return (np.abs(steps) <= 1e-9 * np.abs(steps).max(axis=0)).all(axis=1).any()


def _has_no_cp(trial):
    return "NaN" in str(trial.outcomes["print(summary(fit))"].step.get("text"))


def exact_fit(outcome):
    """The path ends with no residual but rounding error, which Cp divides by."""
    path = outcome.trial.once(_path)
    rss = None if path is None or outcome.error else outcome.trial.once(_problem).rss(path)
    return rss is not None and rss[-1] < 1e-20 * rss[0]


CALLS = "lars coef print summary predict"
KINDS = [
    Proof(
        "R's error: the lars path breaks its defining conditions",
        "lars",
        CALLS,
        confirmed(lambda trial: not trial.once(_is_rs_path_right)),
    ),
    Proof("listed: lars with dependent columns", "lars", CALLS, confirmed(_is_dependent)),
    Proof("R's error: lars lists a step that moves nothing", "lars", CALLS, confirmed(_has_a_null_step)),
    Proof("R's error: lars takes a small variance for zero", "lars", "summary", confirmed(_has_no_cp)),
    Gap("a lars path ends in an exact fit", "lars", "summary", exact_fit),
    Gap("rlike refuses a lambda that is not monotone", "lars", "predict", rlike_refuses("not fall steadily")),
]
