"""Known disagreements on lm, glm and their verbs."""

import re
from dataclasses import replace

import numpy as np

import rlike
from tests.differential import proofs
from tests.differential.kinds.evidence import NUMBER, agrees, agrees_within, same_to_the_digits_shown


def repeated_rows(outcome):
    """R calls the second copy of row 1 "1.1"."""
    labels = r"^ *(\d+(\.1)? +)+\d+(\.1)? *$"
    return "1, 2)" in outcome.case.calls[0] and agrees(outcome, outcome.step | {"labels": []}, labels)


def zero_weights(outcome):
    without = outcome.under("without_zero_weights()")
    if without and "AIC: Inf" in str(outcome.step.get("text")) and agrees(outcome, outcome.step, "AIC: "):
        return True
    return agrees(outcome, without, "deleted due to missingness")


def misplaced_rows(outcome):
    """With na.exclude too, R pads in the wrong places. Padding aside, rlike agrees with R."""
    without = outcome.under("without_zero_weights()") or {}
    if outcome.error or "values" not in without or "na.exclude" not in outcome.case.calls[0]:
        return False
    ours, theirs = (np.ravel(values).astype(float) for values in (outcome.value, without["values"]))
    ours, theirs = (values[np.abs(values) > 0] for values in (ours, theirs))
    return len(ours) == len(theirs) and np.allclose(ours, theirs, outcome.tolerance, 0)


def contradicts_refits(outcome, remedy="with_refits()"):
    """R's table is not what R's own fits of its rows say, and rlike prints what those fits say."""
    lines = (outcome.under(remedy) or {}).get("text", [])
    truth = next((line.split("REFITS")[1].split() for line in lines if "REFITS" in line), [])
    shown = NUMBER.findall(outcome.text)
    return bool(truth) and all(any(same_to_the_digits_shown(a, b) for b in shown) for a in truth)


def false_aliasing(outcome):
    """rlike's answer is R's with a finer tolerance, to the five digits that such columns leave."""
    remedy = "with_finer_aliasing()"
    if outcome.under(remedy) in (None, outcome.step, outcome.under("with_refits()")):
        return False
    return agrees_within(outcome, outcome.under(remedy), 1e-5) or contradicts_refits(outcome, remedy)


def diagnosed_false_aliasing(outcome):
    """R diagnoses a fit that lacks a column. With a finer tolerance it has rlike's coefficients."""
    if "aliased" not in outcome.opinions or outcome.error:
        return False
    as_fitted = replace(outcome, value=rlike.coef(outcome.namespace["fit"]), text="")
    plain, finer = (outcome.opinions[name]["steps"][-1] for name in ("aliased", "coefficients"))
    lacks_more = np.isnan(np.array(plain["values"], dtype=float)).sum() > as_fitted.value.isna().sum()
    return lacks_more and agrees_within(as_fitted, finer, 1e-5)


def stale_degrees_of_freedom(outcome):
    return outcome.call.startswith("print(add1") and agrees_within(
        outcome, outcome.under("complete"), outcome.tolerance
    )


def runaway_glm(outcome):
    """R's deviance or null deviance is above the least possible, and rlike's are the least."""
    values = outcome.opinions.get("deviances", {"steps": [{}]})["steps"][-1].get("values")
    if not values or outcome.error:
        return False
    fit, (theirs, least) = outcome.namespace["fit"], np.array(values, dtype=float).reshape(2, 2)
    slack = 1e-6 * least.max()
    return (theirs > least + slack).any() and ([fit.deviance, fit.null_deviance] <= least + slack).all()


def both_short_of_a_boundary(outcome):
    """The least deviance lies where a mean is impossible. rlike says so, and is a hundred times nearer."""
    values = outcome.opinions.get("deviances", {"steps": [{}]})["steps"][-1].get("values")
    if not values or outcome.error:
        return False
    fit, (theirs, _, least, _) = outcome.namespace["fit"], map(float, values)
    return not fit.converged and 100 * abs(fit.deviance - least) < theirs - least


def small_deviance(outcome):
    """R's test of convergence is absolute below a deviance of 0.1, so it stops sooner than rlike."""
    values = outcome.opinions.get("deviances", {"steps": [{}]})["steps"][-1].get("values")
    if not values or outcome.error:
        return False
    theirs, null, least, _ = map(float, values)
    return null < 1e-3 and outcome.namespace["fit"].deviance - least < (theirs - least) / 10 > 1e-12 * least


def _first_other_lines(outcome):
    pairs = zip(outcome.step.get("text", []), outcome.text.splitlines(), strict=False)
    return next((pair for pair in pairs if pair[0].rstrip() != pair[1].rstrip()), ("", ""))


def tied_candidates(outcome):
    """The traces first differ in the order of two changes with the same numbers."""
    theirs, ours = (line.split() for line in _first_other_lines(outcome))
    if outcome.case.topic != "step" or not (theirs and theirs[0] in "+-" and theirs[-3:] == ours[-3:]):
        return False
    return ours in map(str.split, outcome.step["text"]) and theirs in map(
        str.split, outcome.text.splitlines()
    )


def remark_on_convergence(outcome):
    """R's iterations ran out too, and only rlike's summary says so."""
    text, remark, _ = outcome.text.partition("\nThe fit did not converge in 25 iterations")
    return bool(remark) and agrees(replace(outcome, text=text + "\n"), outcome.step)


def step_uphill(outcome):
    """The traces are the same until R takes a step that raises the AIC, which rlike passes over."""
    criteria = re.findall(r"AIC=(\S+)", "\n".join(outcome.step.get("text", [])))
    is_uphill = len(criteria) > 1 and float(criteria[-1]) >= float(criteria[-2])
    return is_uphill and _first_other_lines(outcome)[1].startswith("Passing over")


def unlabelled_rows(outcome):
    labels = outcome.step.get("labels") or [None]
    return bool({None, "NA"} & set(labels[0] or ())) and agrees(outcome, outcome.step | {"labels": []})


def missing_aliased_value(outcome):
    """R ignores a missing value in a column that it dropped. rlike gives no prediction for that row."""
    fit, step = outcome.namespace.get("fit"), outcome.step
    if not outcome.call.startswith("predict") or step["kind"] != "value" or outcome.error:
        return False
    found = np.asarray(outcome.value, dtype=float).ravel()
    if not np.isnan(np.asarray(rlike.coef(fit))).any() or len(found) != len(step["values"]):
        return False
    has_gaps = outcome.namespace["new"].isna().any(axis=None)
    return has_gaps and agrees(outcome, step | {"values": np.where(np.isnan(found), "nan", step["values"])})


def anova_refits(outcome):
    return outcome.call.startswith("print(Anova") and contradicts_refits(outcome, "with_anova_refits()")


def zeroed_summary(outcome):
    """R rounds a column's figures to seven digits of its count of NAs. rlike prints its true extremes."""
    if outcome.call != "print(summary(d))" or outcome.error:
        return False
    numbers, shown = (
        outcome.namespace["d"].select_dtypes("number"),
        NUMBER.findall(outcome.text.replace(":", " ")),
    )
    tiny = numbers.loc[:, numbers.isna().any() & (numbers.abs().max() < 1e-3)]
    extremes = [f"{value:.17e}" for value in (*tiny.min(), *tiny.max())]
    return bool(extremes) and all(
        any(same_to_the_digits_shown(a, b) for b in shown if b[-1].isdigit() and float(b)) for a in extremes
    )


def inexact_residuals(outcome):
    """rlike's residuals are those of exact arithmetic on the same numbers, and R's are not."""
    if outcome.call != "residuals(fit)" or outcome.case.topic != "lm" or outcome.error:
        return False
    fit = outcome.namespace["fit"]
    data, x = fit.model_data, rlike.model_matrix(fit).loc[:, rlike.coef(fit).notna()]
    y = data.y if data.offset is None else data.y - data.offset
    exact = proofs.exact_residuals(x.to_numpy(), y, data.weights)
    ours, theirs = (np.array(values, dtype=float) for values in (outcome.value, outcome.step["values"]))
    is_right = [
        len(values) == len(exact)
        and np.allclose(values, exact, outcome.tolerance, 1e-12 * np.abs(exact).max())
        for values in (ours[~np.isnan(ours)], theirs[~np.isnan(theirs)])
    ]
    return is_right == [True, False]
