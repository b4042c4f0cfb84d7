"""The variants of a case on which R gives a second opinion. remedies.R holds their R side."""

import re

NUDGES = [f"nudge({way})" for way in range(1, 5)]
FOR_CALLS = {
    "test(fit": "with_the_fits_residuals()",
    "vcovHC": "with_larger_residuals()",
    "Anova": "with_anova_refits()",
    "var.test": "with_the_upper_tail()",
}
CONVERGED = "converged"


def remedied(case):
    """The variants of a case that R is asked for once it has a disagreement, by name. See remedies.R."""
    text, remedies = str(case), [*NUDGES]
    remedies += ["without_zero_weights()"] * ("replace = TRUE) - 1" in text)
    remedies += ["with_refits()"] * bool(re.search(r"(add1|drop1|step)\(", text))
    remedies += ["with_finer_aliasing()"] * ("<- lm(" in text)
    remedies += [remedy for word, remedy in FOR_CALLS.items() if word in text]
    variants = {remedy: case._replace(setup=[*case.setup, f"r_only({remedy})"]) for remedy in remedies}
    if scope := re.search(r"add1\(fit, (~[^,]*?)(,|\)\)$)", case.calls[-1]):
        setup = variants.get("without_zero_weights()", case).setup
        variants["complete"] = case._replace(setup=[*setup, f"r_only(on_rows_complete_in({scope[1]}))"])
    if case.topic in ("pls", "regsubsets"):
        subset = re.search(r"subset = (.*?)(, validation.*)?\)$|$", case.calls[0])[1] or ""
        variants["used levels"] = case._replace(
            setup=[*case.setup, f"r_only(without_unused_levels({subset}))"]
        )
    if case.topic == "diagnostics":
        variants["coefficients"] = variants["with_finer_aliasing()"]._replace(
            calls=[case.calls[0], "coef(fit)"]
        )
        variants["aliased"] = case._replace(calls=[case.calls[0], "coef(fit)"])
    if "<- glm(" in text:
        variants["deviances"] = case._replace(calls=[case.calls[0], "deviances(fit)"])
    if case.topic == "regsubsets" and "weights" in text and "intercept" in text:
        total = "r_only(fit$nullrss <- sum((w * d[[grep('^y', names(d))]]^2)[complete.cases(d)]))"
        positive = variants.get("without_zero_weights()", case)
        variants["weighted total"] = positive._replace(calls=[case.calls[0], total, *case.calls[1:]])
    if case.topic == "pls" and "scale" not in text:
        whole = re.sub(r", ncomp = \d+", "", case.calls[0])
        variants["least squares"] = case._replace(calls=[whole, "min(RMSEP(fit, estimate = 'train')$val)"])
    # R's multinomial steps can cycle until the passes run out.
    control = f"control = list(thresh = 1e-15, maxit = {100_000 if 'multinomial' in text else 10_000_000})"
    overflows = "multinomial" in text and "intercept" not in text
    centred = case.setup + ["x <- scale(x, scale = FALSE)"] * overflows
    if "cv.glmnet" in text and "family" in text:
        fit = f"{case.calls[0][:-1]}, lambda = 0.7^(0:12), {control})"
        variants["given lambdas"] = case._replace(setup=centred, calls=[fit, *case.calls[1:]])
    if case.topic == "glmnet":
        variants[CONVERGED] = case._replace(calls=[f"{case.calls[0][:-1]}, {control})", *case.calls[1:]])
    if case.calls[0].startswith("fit <- glmnet") and "family" in text:
        variants["path"] = case._replace(calls=[case.calls[0], "stacked_path(fit)"])
    if "cv.glmnet" in text and "multinomial" in text:
        converged = variants[CONVERGED]
        variants["strict"] = converged._replace(setup=[*case.setup, "r_only(without_unconverged_folds())"])
        variants["centred"] = converged._replace(setup=centred)
    return variants
