"""Tables for papers."""

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, fresh, setups
from tests.benchmarks.workload import regression_frame

SMALL, LARGE = (150, 12), (30_000, 24)
FITS = "fit = lm('y ~ .', d); table = confint(fit)"
R_FITS = """
suppressMessages({library(stargazer); library(knitr)})
fit <- lm(y ~ ., d); table <- confint(fit)
"""
CALLS = [
    Call("str(stargazer(fit, type='text'))", NO_NUMBERS, "capture.output(stargazer(fit, type = 'text'))"),
    Call("str(stargazer(fit, fit))", NO_NUMBERS, "capture.output(stargazer(fit, fit))"),
    Call("str(stargazer(d, type='text'))", NO_NUMBERS, "capture.output(stargazer(d, type = 'text'))"),
    Call("str(kable(table))", NO_NUMBERS, "kable(table)"),
]
WORKLOADS = list(at_both_sizes(regression_frame, SMALL, LARGE, *setups(FITS, R_FITS, fresh("fit")), CALLS))
