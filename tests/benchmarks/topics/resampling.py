"""Stepwise search, the bootstrap and R's random stream."""

from tests.benchmarks.workload import R, Rlike, Workload, regression_frame

SEEDS = (1, 2, 3, 4, 5)


def search(name, start, options, r_options, size, ratio):
    ours = Rlike(
        f"step(start, {options}trace=0)",
        "result.anova.AIC",
        f"full = lm('y ~ .', d); start = lm('{start}', d)",
    )
    theirs = R(
        f"step(start, {r_options}trace = 0)",
        "result$anova$AIC",
        f"full <- lm(y ~ ., d); start <- lm({start}, d)",
    )
    return Workload(name, regression_frame, size, (200, 6), ours, {"R": theirs}, ratio=ratio, seeds=SEEDS)


def draws(name, call, r_call=None):
    def make(rng, n):
        return {"n": n, "p": rng.uniform(size=n)}

    ours = Rlike(f"set_seed(1) or {call}", "result[-100:]")
    theirs = R(f"{{set.seed(1); {r_call or call}}}", "tail(result, 100)")
    return Workload(name, make, (2_000_000,), (2_000,), ours, {"R": theirs}, ratio=2)


REFITS = Rlike(
    "set_seed(1) or boot(d, slopes, R=500)",
    "result.t.std(axis=0, ddof=1)",
    "slopes = lambda d, i: coef(lm('y ~ .', d, subset='i'))",
)
R_REFITS = R(
    "{set.seed(1); boot(d, slopes, R = 500)}",
    "apply(result$t, 2, sd)",
    "library(boot); slopes <- function(d, i) coef(lm(y ~ ., d, subset = i))",
)
OF_FIT = Rlike("set_seed(1) or bootstrap(lm('y ~ .', d), R=500).se")

WORKLOADS = [
    search("step, backward", "y ~ .", "", "", (10_000, 40), 100),
    search("step, both ways from the mean", "y ~ 1", "full, ", "formula(full), ", (10_000, 40), 2),
    search("step, small", "y ~ .", "", "", (50, 10), 1),
    Workload(
        "boot, 500 refits of lm",
        regression_frame,
        (400, 4),
        (40, 2),
        REFITS,
        {"R": R_REFITS},
        ratio=2,
        seeds=SEEDS,
    ),
    Workload("bootstrap of lm", regression_frame, (400, 4), (40, 2), OF_FIT, {"R": R_REFITS}, ratio=2),
    draws("runif", "runif(n)"),
    draws("rnorm", "rnorm(n)"),
    draws("rbinom, a probability for each draw", "rbinom(n, 1, p)"),
    draws("sample with replacement", "sample(n, n, True)", "sample(n, n, TRUE)"),
    draws("sample, a shuffle", "sample(n)"),
]
