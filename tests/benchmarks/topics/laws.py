"""Distributions, draws, densities and autocorrelations."""

import numpy as np

from tests.benchmarks.catalogue import Call, at_both_sizes, in_r, setups


def vectors(rng, rows, _):
    sigma = np.cov(rng.normal(size=(6, 20)))
    counts = rng.poisson(8, rows).astype(float)
    made = {"n": rows, "u": rng.uniform(size=rows), "k": counts, "a": rng.normal(size=rows), "sigma": sigma}
    means = rng.lognormal(1, 0.5, rows)
    return made | {"v": rng.uniform(size=rows), "m": means, "big": 10 * means}


def drawn(run, answer="result", r_answer=None):
    return Call(f"set_seed(1) or {run}", answer, f"{{set.seed(1); {in_r(run)}}}", r_answer)


LAWS = [
    f"{kind}{name}({'u' if kind == 'q' else point}, {parameters})"
    for name, point, parameters in [
        *(("binom", "k", "30, 0.3"), ("pois", "k", "7"), ("exp", "u", "2"), ("gamma", "u", "2.5, 3")),
        *(("beta", "u", "2.5, 5"), ("logis", "a", "0, 1"), ("unif", "u", "0, 2")),
    ]
    for kind in "dpq"
]
DRAWS = [
    *map(
        drawn, ("rexp(n)", "rpois(n, 3)", "rpois(n, 45)", "rpois(n, k)", "rgamma(n, 0.5)", "rgamma(n, 2.5)")
    ),
    *map(drawn, ("rchisq(n, 10)", "rt(n, 5)", "rbeta(n, 2, 5)", "rnbinom(n, 2, mu=6)", "jitter(k)")),
    # The sum of squares does not depend on the signs of the eigenvectors.
    drawn("mvrnorm(n, rep(0, 6), sigma)", "(result**2).sum()", "sum(result^2)"),
]
# A parameter for each element, and shapes for which most trials fail.
VARYING = [
    *(
        "dbinom(k, 30, u)",
        "pbinom(k, 30, u)",
        "qbinom(v, 30, u)",
        "dpois(k, m)",
        "ppois(k, m)",
        "qpois(u, m)",
    ),
    *map(drawn, ("rexp(n, m)", "rpois(n, m)", "rpois(n, big)", "rgamma(n, m)", "rgamma(n, u)")),
    *map(
        drawn, ("rgamma(n, 2.5, m)", "rchisq(n, k)", "rchisq(n, 3, big)", "rt(n, m)", "rnbinom(n, 2, mu=m)")
    ),
    *map(drawn, ("rnbinom(n, m, mu=big)", "rbeta(n, m, big)", "rbeta(n, u, m)", "rbeta(n, 0.01, 0.02)")),
    *map(drawn, ("rbeta(n, 0.001, 0.001)", "rbinom(n, 30, u)", "rbinom(n, 300, u)")),
]
DESCRIPTIONS = [
    Call("density(a)", "result.y"),
    *(Call(f"{name}(a, plot=False)", "result.acf") for name in ("acf", "pacf")),
    Call("hist(a, plot=False)", "result.counts"),
    Call("boxplot('a ~ k', plot=False)", "result.stats[2]", r_answer="result$stats[3, ]"),
]

WORKLOADS = list(
    at_both_sizes(
        vectors, (150, 1), (1_000_000, 1), *setups("", "library(MASS)"), LAWS + DRAWS + VARYING + DESCRIPTIONS
    )
)
