"""Generalized linear mixed models."""

import numpy as np
from scipy import special

from tests.benchmarks.topics.mixed import IN_POLARS, LME4, uneven
from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame


def grouped(rng, rows, predictors, groups):
    """`d` has a binary response y, an overdispersed count k, and the groups g."""
    d, g = regression_frame(rng, rows, predictors)["d"], uneven(rng, rows, groups)
    eta = d.iloc[:, 1:] @ rng.normal(0, 0.4, predictors) + 0.8 * rng.standard_normal(groups)[g]
    right = f"~ {' + '.join(d.columns[1:])} + (1 | g)"
    responses = {"y": rng.binomial(1, special.expit(eta)), "k": rng.poisson(rng.gamma(2, np.exp(eta)))}
    return {
        "d": d.assign(g=g, **responses).astype({"y": float, "k": float}),
        "binary": f"y {right}",
        "counts": f"k {right}",
    }


def beside_r(name, ours, theirs, size, ratio=2, **peers):
    rlike = Rlike(f"vcov(fit := {ours}), fit", "fixef(result[1])")
    peer = R(f"{{fit <- {theirs}; list(vcov(fit), fit)}}", "fixef(result[[2]])", LME4)
    return Workload(
        name, grouped, size, (600, size[1], 30), rlike, {"R": peer, **peers}, ratio, tolerance=2e-3
    )


PYTHON_PEERS = {
    "mixedlm": Python(
        "(fit := mixedlm.glmer(binary, d, family=mixedlm.families.Binomial())).vcov(), fit",
        "list(result[1].fixef().values())",
        "import mixedlm",
    ),
    # Its estimates are those of nAGQ=0.
    "lme-python": Python("lme_python.glmer(binary, p, 'binomial')", "result.coefficients", IN_POLARS, 0.1),
}
WORKLOADS = [
    beside_r(
        "glmer, binary, 1,000 groups",
        "glmer(binary, d, binomial)",
        "glmer(as.formula(binary), d, binomial)",
        (50_000, 5, 1_000),
        3,
        **PYTHON_PEERS,
    ),
    beside_r(
        "glmer, binary, 9 quadrature points",
        "glmer(binary, d, binomial, glmerControl('bobyqa'), nAGQ=9)",
        "glmer(as.formula(binary), d, binomial, glmerControl('bobyqa'), nAGQ = 9)",
        (10_000, 5, 500),
    ),
    beside_r("glmer_nb", "glmer_nb(counts, d)", "glmer.nb(as.formula(counts), d)", (5_000, 3, 200)),
]
