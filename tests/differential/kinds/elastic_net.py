"""Known disagreements on glmnet.

Both sides stop short of the optimum, so a path is judged by its objective. Each report must then follow from
that path by plain arithmetic.
"""

import re
from typing import NamedTuple

import numpy as np

from tests.differential import proofs
from tests.differential.calls import option
from tests.differential.comparing import has_text, has_values, matches, spelled, values
from tests.differential.kinds.kind import Gap, Proof, r_refuses, rlike_refuses

CVM, CVSD, LAMBDA = "as.numeric(fit$cvm)", "as.numeric(fit$cvsd)", "fit$lambda"
BEYOND = "s = 1e-05"
CONVERGED = "to_convergence()"
# glmnet's threshold of convergence, as a share of the null deviance.
THRESHOLD = 1e-7


class Path(NamedTuple):
    """The coefficients are by class, then intercept and slopes, then lambda."""

    lambdas: np.ndarray
    coefficients: np.ndarray


def _problem(trial):
    names, fit = trial.namespace, trial.fit
    return proofs.ElasticNet(
        np.asarray(names["x"], dtype=float),
        np.asarray(names["y"]),
        np.asarray(names.get("w", np.ones(len(names["y"]))), dtype=float),
        family=option(fit, "family", "gaussian"),
        alpha=option(fit, "alpha", 1.0),
        factors=np.array(option(fit, "penalty.factor", (1.0,) * names["x"].shape[1]), dtype=float),
        limits=(option(fit, "lower.limits", -np.inf), option(fit, "upper.limits", np.inf)),
        standardize="standardize" not in fit,
        intercept="intercept" not in fit,
    )


def _is_cv(trial):
    return "cv.glmnet" in trial.fit


def _rs_path(trial, *remedies, lambdas=""):
    """R's path on all the rows."""
    fit = re.sub(r'cv\.|, nfolds = \d+|, type.measure = "\w+"', "", trial.fit)[:-1] + f"{lambdas})"
    steps = trial.opinion([fit, LAMBDA, "stacked_path(fit)"], *remedies)
    if "values" not in steps["stacked_path(fit)"]:
        return None
    found, width = values(steps[LAMBDA]), trial.namespace["x"].shape[1] + 1
    return Path(found, values(steps["stacked_path(fit)"]).reshape(-1, width, len(found)))


def _rs_lambdas(trial):
    """R's whole sequence: its first steps, continued in the same ratio."""
    theirs = _rs_path(trial)
    if theirs is None or len(theirs.lambdas) < 3:
        return None
    first, second, third = theirs.lambdas[:3]
    return np.append(first, second * (third / second) ** np.arange(option(trial.fit, "nlambda", 100) - 1))


def _is_optimal(trial, path):
    """Whether the objective is nowhere further above the least known than R's is at its worst."""
    problem, count = trial.once(_problem), len(path.lambdas)

    def objective(other):
        shared = min(count, len(other.lambdas)) if other else 0
        found = problem.objective(other.coefficients[..., :shared], path.lambdas[:shared]) if shared else []
        return np.append(found, [np.nan] * (count - shared)) / problem.null_deviance()

    def is_as_near(ours, *theirs):
        gaps = np.array([ours, *theirs]) - np.fmin.reduce([ours, *theirs])
        is_covered = np.isfinite(theirs).any(axis=0).all()
        return is_covered and gaps[0].max() <= max(THRESHOLD, np.nanmax(gaps[1:]))

    known = [*map(objective, (path, _rs_path(trial), _rs_path(trial, "to_the_last_lambda()")))]
    # R's run to convergence can be slow, so it is asked for only where the others leave a doubt.
    is_near = is_as_near(*known) or is_as_near(*known, objective(_rs_path(trial, CONVERGED)))
    return is_near and problem.allows(path.coefficients)


def _path(trial):
    """rlike's path, if it has R's lambdas, is as near the optimum as R's and explains as much."""
    fit, lambdas = trial.namespace["fit"], trial.once(_rs_lambdas)
    fit = fit.glmnet_fit if _is_cv(trial) else fit
    count, problem = len(fit.lambda_), trial.once(_problem)
    if lambdas is None or count > len(lambdas):
        return None
    # The first lambda is only as exact as the fit of the unpenalized columns before it.
    ratios, slack = fit.lambda_ / lambdas[:count], 1e-6 if problem.factors.all() else 1e-3
    if np.ptp(ratios) > 1e-6 or abs(ratios[0] - 1) > slack:
        return None
    found = np.asarray(fit.coef()).reshape(problem.x.shape[1] + 1, -1, count).transpose(1, 0, 2)
    path, theirs = Path(ratios[0] * lambdas[:count], found), _rs_path(trial)
    is_whole = problem.explained(found)[-1] > problem.explained(theirs.coefficients)[-1] - 1e-3
    return path if is_whole and _is_optimal(trial, path) else None


def _labels(trial):
    return ["(Intercept)", *trial.namespace["x"].columns]


def _of_the_class(path):
    """The cases ask for the class "low", which is the first."""
    return path.coefficients[0]


def _nonzero(path):
    return (path.coefficients[:, 1:] != 0).any(axis=0).sum(axis=0)


def _has_call(trial, text):
    """R prints the arguments in its own order, so its line is the one to match."""
    theirs = "\n".join(trial.outcomes["print(fit)"].step.get("text", []))
    return text.partition("\n\n")[0].split() == theirs.partition("\n\n")[0].split()


def _has_table(outcome, path):
    trial = outcome.trial
    explained = 100 * trial.once(_problem).explained(path.coefficients)
    columns = zip(_nonzero(path), explained, path.lambdas, strict=True)
    # R rounds lambda to four digits before it lays out the column.
    rows = [f"{at} {df} {spelled(share)} {size:.3e}" for at, (df, share, size) in enumerate(columns, 1)]
    lines = outcome.text.partition("\n\n")[2].splitlines()
    return _has_call(trial, outcome.text) and has_text(lines, ["Df %Dev Lambda", *rows])


def _may_differ(trial):
    """A Gaussian path has R's own digits, unless copied columns tie or a limit of zero ends R's early."""
    return re.search(r"family|twin|limits = 0[,)]", str(trial.case))


def follows_from_the_path(outcome):
    trial, path = outcome.trial, outcome.trial.once(_path)
    if path is None or not _may_differ(trial) or BEYOND in outcome.call:
        return False
    if _is_cv(trial) and outcome.verb != "lambda":
        return False
    if outcome.verb == "lambda":
        return has_values(outcome, path.lambdas, 1e-6)
    if outcome.verb == "print":
        return _has_table(outcome, path)
    if outcome.verb == "coef":
        steps = [f"s{at}" for at in range(len(path.lambdas))]
        return has_values(outcome, _of_the_class(path), 1e-12, [_labels(trial), steps])
    if 0.7 * path.lambdas[1] < path.lambdas[-1]:
        return False
    rising = path.lambdas[::-1], path.coefficients[..., ::-1]
    slopes = np.apply_along_axis(lambda row: np.interp(0.7 * path.lambdas[1], rising[0], row), 2, rising[1])
    return has_values(outcome, (slopes[:, :1] + slopes[:, 1:] @ trial.once(_problem).x[:3].T).ravel(), 1e-6)


def _is_solution(trial, coefficients, s):
    """Whether the objective at `s` is no higher than that of R's fit along a path that goes on to `s`."""
    problem, first = trial.once(_problem), trial.once(_rs_lambdas)[0]
    theirs = _rs_path(trial, lambdas=f", lambda = {first:.15g} * {s / first:.15g}^(0:50 / 50)")
    ours = np.asarray(coefficients).reshape(len(_labels(trial)), -1).T[..., None]
    if theirs is None or len(theirs.lambdas) < 51 or not problem.allows(ours):
        return False
    excess = problem.objective(ours, s) - problem.objective(theirs.coefficients[..., -1:], s)
    return excess <= 10 * THRESHOLD * problem.null_deviance()


def solved_beyond_the_path(outcome):
    trial, lambdas = outcome.trial, outcome.trial.once(_rs_lambdas)
    if lambdas is None or _is_cv(trial):
        return False
    if outcome.verb == "coef":
        is_asked = BEYOND in outcome.call and list(outcome.value.index) == _labels(trial)
        return is_asked and _is_solution(trial, outcome.value, 1e-5 * lambdas[0])
    fit = trial.namespace["fit"]
    if (s := 0.7 * fit.lambda_[1]) >= fit.lambda_[-1] or not np.isclose(s, 0.7 * lambdas[1], 1e-3, 0):
        return False
    solution = np.asarray(fit.coef(s=s)).reshape(len(_labels(trial)), -1)
    expected = solution[0] + trial.once(_problem).x[:3] @ solution[1:]
    return _is_solution(trial, solution, s) and has_values(outcome, expected.ravel(order="F"), 1e-6)


def _rs_curve(trial, call, *remedies):
    """R's cross-validated errors or their standard errors, with folds of weight zero left out."""
    count = "sum(if (length(y) < 3 * max(fit$foldid)) w > 0 else rowsum(w, fit$foldid) > 0)"
    every = "(if (length(y) < 3 * max(fit$foldid)) length(y) else max(fit$foldid))"
    factor = f"fit$cvsd <- fit$cvsd * sqrt(({every} - 1) / ({count} - 1))"
    fit = f"{trial.fit[:-1]}, keep = TRUE)"
    before = [fit, factor] if "w" in trial.namespace else [fit]
    step = trial.opinion([CVM, CVSD], *remedies, *before)[call]
    return values(step) if "values" in step else None


def _curve_is_right(outcome):
    """To 1e-3 of the error, or as near as R's own, the curve is R's when R is run to convergence."""
    trial, path = outcome.trial, outcome.trial.once(_path)
    ours = np.asarray(outcome.value, dtype=float)
    if path is None or len(ours) != len(path.lambdas):
        return False
    centred = ["with_centred_columns()"] * ("multinomial" in trial.fit and "intercept" not in trial.fit)
    plain = _rs_curve(trial, outcome.call, *centred)
    for remedies in ([], [CONVERGED], ["to_the_last_lambda()"]):
        best, errors = (_rs_curve(trial, call, *centred, *remedies) for call in (outcome.call, CVM))
        if best is None or len(best) < len(ours):
            continue
        shared = 0 if plain is None else min(len(plain), len(best))
        theirs = np.max(np.abs(plain[:shared] - best[:shared]) / errors[:shared]) if shared else 0
        slack = 1e-6 if "family" not in trial.fit else np.clip(theirs, 1e-3, 1e-2)
        if (np.abs(ours - best[: len(ours)]) <= slack * errors[: len(ours)]).all():
            return True
    return False


def _choices(trial):
    """rlike's confirmed errors and standard errors, and the places of lambda.min and lambda.1se on them."""
    found = [trial.outcomes[call] for call in (CVM, CVSD)]
    if any(other.error or (other.difference and not _curve_is_right(other)) for other in found):
        return None
    errors, spreads = (np.asarray(other.value) for other in found)
    least = np.argmax(errors <= errors.min() * (1 + 1e-13))
    return errors, spreads, (least, np.argmax(errors <= errors[least] + spreads[least]))


def follows_from_the_curve(outcome):
    trial = outcome.trial
    if outcome.verb in ("cvm", "cvsd"):
        return _curve_is_right(outcome)
    if not _is_cv(trial) or (path := trial.once(_path)) is None or not trial.once(_choices):
        return False
    errors, spreads, places = trial.once(_choices)
    if outcome.verb == "coef":
        return has_values(outcome, _of_the_class(path)[:, places[1]], 1e-9, [_labels(trial)])
    counts = np.ceil(np.median((path.coefficients[:, 1:] != 0).sum(axis=1), axis=0))
    rows = [
        " ".join([name, *map(spelled, (path.lambdas[at], at + 1, errors[at], spreads[at], counts[at]))])
        for name, at in zip(("min", "1se"), places, strict=True)
    ]
    head = outcome.step.get("text", [])[:-2]
    return has_text(outcome.text.splitlines(), [*head, *rows])


def _has_no_curve(outcome):
    trial = outcome.trial
    return _is_cv(trial) and not outcome.error and outcome.verb != "lambda" and not trial.once(_choices)


def agrees_when_converged(outcome):
    """The path is confirmed and the curve is not, but four digits of it agree when both sides converge."""
    trial = outcome.trial
    if not _has_no_curve(outcome) or trial.once(_path) is None:
        return False
    control = f"control = list(thresh = 1e-15, maxit = {1e5 if 'multinomial' in trial.fit else 1e7:.0f})"
    # Given the lambdas, no fold's path can end early.
    for extra in ("", ", lambda = 0.7^(0:12)"):
        other = trial.refitted(f"{trial.fit[:-1]}{extra}, {control})").outcomes.get(CVM)
        if other and matches(other, other.step, 1e-4):
            return True
    return False


def r_fails_to_converge(outcome):
    """R runs out of passes, and so leaves no path or no curve to judge rlike's by."""
    if outcome.error or (outcome.trial.once(_path) is not None and not _has_no_curve(outcome)):
        return False
    fit = outcome.trial.fit.removeprefix("fit <- ")
    question = f"fails_to_converge({fit})"
    answers = (outcome.trial.opinion([question], *remedy)[question] for remedy in ((), (CONVERGED,)))
    return any(step.get("values") == ["1"] for step in answers)


REPORTS = "lambda print coef predict cvm cvsd"
KINDS = [
    Proof(
        "listed: glmnet's path is as near the optimum as R's",
        "glmnet",
        "lambda print coef predict",
        follows_from_the_path,
    ),
    Proof("listed: glmnet solves at an s beyond the path", "glmnet", "coef predict", solved_beyond_the_path),
    Proof(
        "listed: cv_glmnet's errors are R's at convergence, less its empty folds",
        "glmnet",
        "cvm cvsd print coef",
        follows_from_the_curve,
    ),
    Gap(
        "cv_glmnet agrees only with both sides converged",
        "glmnet",
        "cvm cvsd print coef",
        agrees_when_converged,
    ),
    Gap(
        "rlike's glmnet does not converge beyond the path",
        "glmnet",
        "coef",
        rlike_refuses("is beyond the path"),
    ),
    Gap("R's glmnet does not converge", "glmnet", f"glmnet cv.glmnet {REPORTS}", r_fails_to_converge),
    Gap(
        "R refuses a fold with one row of a class",
        "glmnet",
        f"glmnet cv.glmnet {REPORTS}",
        r_refuses("class has 1 or 0 observations"),
    ),
]
