"""Known disagreements on glmnet, lars, pls and regsubsets."""

import re

import numpy as np

import rlike
from tests.differential import proofs
from tests.differential.kinds.evidence import (
    agrees,
    both_agree,
    paired_numbers,
    same_to_the_digits_shown,
)
from tests.differential.remedies import CONVERGED, remedied
from tests.differential.running import difference, outcomes


def counted_empty_folds(outcome):
    """Converged, R's cvsd is rlike's but for dividing by a count that takes in folds or rows of no weight."""
    if not outcome.case.calls[0].startswith("fit <- cv.glmnet") or "w" not in outcome.namespace:
        return False
    again = outcomes(remedied(outcome.case)[CONVERGED], outcome.opinions[CONVERGED])
    errors = next((other for other in again if other.call == "as.numeric(fit$cvsd)"), None)
    if not errors or errors.error:
        return False
    fit, weights = errors.namespace["fit"], np.asarray(outcome.namespace["w"])
    theirs = np.array(errors.step.get("values", []), dtype=float)
    is_grouped = len(weights) >= 3 * fit.foldid.max()
    units = np.bincount(fit.foldid - 1, weights) if is_grouped else weights
    expected = fit.cvsd * np.sqrt((np.count_nonzero(units) - 1) / (len(units) - 1))
    depends = outcome.call != "as.numeric(fit$cvm)" and not units.all()
    return depends and len(theirs) == len(expected) and np.allclose(theirs, expected, rtol=1e-3)


def _predictors(outcome):
    """The model matrix, without its intercept, of the rows that a fit used."""
    return outcome.namespace["fit"].model_data.predictors.dense()


def past_the_rank(outcome):
    """R goes on past the rank, with components of rounding error. rlike stops at the rank."""
    if outcome.case.topic != "pls" or "fit" not in outcome.namespace:
        return False
    theirs = re.search(r"considered: (\d+)", str(outcome.answer_to("printed(summary(fit))").get("text")))
    return bool(theirs) and int(theirs[1]) > outcome.namespace["fit"].ncomp == proofs.rank(
        _predictors(outcome)
    )


def past_the_rank_of_a_fold(outcome):
    """The numbers that differ are cross-validated errors that R makes over 1e9 times as large."""
    pairs = paired_numbers(outcome.under("used levels") or {}, outcome) if outcome.case.topic == "pls" else []
    others = [pair for pair in pairs if not same_to_the_digits_shown(*pair)]
    return bool(others) and all("NA" not in pair and float(pair[1]) > 1e9 * float(pair[0]) for pair in others)


def _subsets_are_right(outcome):
    if outcome.case.topic != "regsubsets" or "fit" not in outcome.namespace:
        return False
    if "subsets are right" not in outcome.opinions:
        fit, call = outcome.namespace["fit"], outcome.case.calls[0]
        data, summary = fit.model_data, rlike.summary(fit)
        weights = np.ones(data.n) if data.weights is None else data.weights
        used = weights > 0
        subsets = proofs.Subsets(
            _predictors(outcome)[used], data.y[used], weights[used], "intercept" not in call
        )
        method = re.search(r'method = "(\w+)|$', call)[1] or "exhaustive"
        which, forced = summary.which[list(data.names)].to_numpy(), [0] * ("force.in" in call)
        outcome.opinions["subsets are right"] = subsets.confirm(which, summary.rss.to_numpy(), method, forced)
    return outcome.opinions["subsets are right"]


def leaps_dependent_columns(outcome):
    if not _subsets_are_right(outcome):
        return False
    x, weights = _predictors(outcome), outcome.namespace["fit"].model_data.weights
    x = x if weights is None else x[weights > 0]
    return (
        proofs.rank(x, "intercept" not in outcome.case.calls[0]) < min(x.shape[1], len(x) - 2)
        or len(x) - 2 < x.shape[1]
    )


def leaps_other_subsets(outcome):
    """Brute force confirms rlike's subsets, and leaps has other sums of squares, or none."""
    if not _subsets_are_right(outcome):
        return False
    theirs = outcome.answer_to("summary(fit)$rss")
    ours = rlike.summary(outcome.namespace["fit"]).rss
    return theirs["kind"] == "error" or bool(difference(theirs, ours, "", outcome.tolerance))


def leaps_seqrep(outcome):
    return "seqrep" in outcome.case.calls[0] and leaps_other_subsets(outcome)


def leaps_forced_table(outcome):
    is_affected = outcome.case.topic == "regsubsets" and re.search(
        "intercept|force.in", outcome.case.calls[0]
    )
    return bool(is_affected) and agrees(outcome, outcome.step, "(TRUE|FALSE) *$|Forced in")


def unconverged(outcome):
    return both_agree(outcome, CONVERGED, outcome.call)


def nearer_the_optimum(outcome):
    """At no lambda of both paths is rlike's penalized deviance above R's by more than glmnet's threshold."""
    excess = _excess_loss(outcome)
    return excess is not None and excess.max() <= 1e-7


def smaller_worst_gap(outcome):
    """Each side is the nearer at some lambda, and R's worst shortfall is the larger."""
    excess = _excess_loss(outcome)
    return excess is not None and excess.max() < -excess.min()


def _excess_loss(outcome):
    """rlike's penalized deviance less R's at each lambda, as a share of the null deviance."""
    theirs = outcome.opinions.get("path", {"steps": [{}]})["steps"][-1]
    if outcome.error or "values" not in theirs:
        return None
    call, names, fit = outcome.case.calls[0], outcome.namespace, outcome.namespace["fit"]
    count, width = min(theirs["shape"][1], len(fit.lambda_)), names["x"].shape[1]
    ours = np.asarray(fit.coef()).reshape(width + 1, -1, len(fit.lambda_)).transpose(1, 0, 2)
    theirs = np.array(theirs["values"], dtype=float).reshape(-1, width + 1, theirs["shape"][1])
    factors = np.array(
        re.search(r"penalty.factor = c\((.*?)\)|$", call)[1].split(",") if "factor" in call else 1, float
    )
    penalty = proofs.Penalty(
        fit.lambda_[:count],
        float(re.search(r"alpha = ([\d.]+)|$", call)[1] or 1),
        np.broadcast_to(factors / factors.mean(), width),
        "standardize" not in call,
    )
    rows = names["x"], names["y"], names.get("w"), re.search(r'family = "(\w+)', call)[1]
    ours, theirs = (proofs.penalized_loss(path[..., :count], *rows, penalty) for path in (ours, theirs))
    return (ours - theirs) / (fit.nulldev / np.sum(names.get("w", fit.nobs)))


def unconverged_fold(outcome):
    """R's multinomial steps can cycle for ever between a limit and their centring of the classes."""
    return "did not converge" in str(outcome.opinions.get("strict"))


def overflowing_classes(outcome):
    """With centred columns, which change no probability, R's exponentials stay finite and it agrees."""
    return both_agree(outcome, "centred", "as.numeric(fit$cvm)")


def folds_end_elsewhere(outcome):
    """Given the lambdas, no fold's path can end early."""
    return both_agree(outcome, "given lambdas", outcome.call)


def shared_slope(outcome):
    """Copies of a column can share a slope in any way, and the predictions agree."""
    if outcome.case.topic != "glmnet" or "d$twin" not in str(outcome.case).replace("`", ""):
        return False
    predictions = next(call for call in outcome.case.calls if re.search(r"predict\(|cvm", call))
    return outcome.call.startswith(("print(fit)", "coef(fit)")) and both_agree(
        outcome, CONVERGED, predictions
    )


def lost_small_columns(outcome):
    """Spreads differ by over 1e10. With every component rlike reaches least squares."""
    if "least squares" not in outcome.opinions or "fit" not in outcome.namespace:
        return False
    x = _predictors(outcome)
    spreads = x.std(axis=0)[np.ptp(x, axis=0) > 0]
    if spreads.max() < 1e10 * spreads.min():
        return False
    *_, last = outcomes(remedied(outcome.case)["least squares"], outcome.opinions["least squares"])
    y = outcome.namespace["fit"].model_data.y
    x, y = proofs.standardized(x)[0], y - y.mean()
    least = np.sum((y - x @ np.linalg.lstsq(x, y, 1e-9)[0]) ** 2)
    return not last.error and np.isclose(last.value**2 * len(y), least, 1e-8, 1e-20 * (y @ y))


def subset_called_missing(outcome):
    is_pls = outcome.case.topic == "pls" and "subset" in outcome.case.calls[0]
    return is_pls and agrees(outcome, outcome.step, "deleted due to missingness")


def unused_levels(outcome):
    ignoring = "deleted due to missingness" if "subset" in outcome.case.calls[0] else "(?!)"
    return agrees(outcome, outcome.under("used levels"), ignoring)


def unused_levels_and_exact_fit(outcome):
    """With the same levels, only the error of an exact fit differs, and it is rounding on both sides."""
    pairs = paired_numbers(outcome.under("used levels") or {}, outcome) if "RMSEP" in outcome.call else []
    others = [float(number) for pair in pairs if not same_to_the_digits_shown(*pair) for number in pair]
    return bool(others) and max(others) < 1e-12 * np.std(outcome.namespace["fit"].model_data.y)


def _lars_verdicts(outcome):
    """Whether R's path and rlike's meet the conditions that define them."""
    names, call = outcome.namespace, outcome.case.calls[0]
    if outcome.case.topic != "lars" or "fit" not in names:
        return None
    theirs = outcome.answer_to("coef(fit)")
    options = "stepwise" if "stepwise" in call else "", "normalize" not in call, "intercept" not in call
    return [
        path is not None and proofs.is_least_angle_path(names["x"], names["y"], path, *options)
        for path in (theirs.get("values"), rlike.coef(names["fit"]))
    ]


def wrong_lars_path(outcome):
    return _lars_verdicts(outcome) == [False, True]


def tied_lars_path(outcome):
    """With dependent columns more than one path meets the conditions."""
    if _lars_verdicts(outcome) != [True, True]:
        return False
    x, ours = outcome.namespace["x"], rlike.coef(outcome.namespace["fit"])
    is_other = difference(outcome.answer_to("coef(fit)"), ours, "", outcome.tolerance)
    return bool(is_other) and proofs.rank(x) < x.shape[1]


def lars_cp(outcome):
    """The same RSS, where R miscounts Df beside a redundant column or takes a small variance for zero."""
    if outcome.call != "print(summary(fit))" or _lars_verdicts(outcome) != [True, True] or outcome.error:
        return False
    theirs, ours = (
        [line.split() for line in lines if re.match(r"\d+ ", line)]
        for lines in (outcome.step["text"], outcome.text.splitlines())
    )
    x = outcome.namespace["x"]
    has_cause = (
        proofs.rank(x, "intercept" not in outcome.case.calls[0]) < x.shape[1] or theirs[0][-1] == "NaN"
    )
    return has_cause and [row[2] for row in theirs] == [row[2] for row in ours]
