"""Tables, summaries by group, and the classical tests."""

import numpy as np

from tests.benchmarks.catalogue import Call, at_both_sizes, setups, unsized
from tests.benchmarks.topics.everyday import SMALL, mixed


def samples(rng, rows, predictors):
    d = mixed(rng, rows, predictors)["d"]
    side = int(rows**0.5)
    return {
        "d": d,
        "side": side,
        "wide": rng.poisson(20, (side, side)).astype(float),
        "scores": rng.standard_normal((rows // 10, 4)),
        "V": np.cov(rng.standard_normal((side, 20))),
        "three": np.rint(np.array([[3, 2.4, 3], [2, 3, 2.4], [3, 3, 2.2]]) * rows**0.2),
        "two": np.rint(np.array([[1, 1], [1, 1 + 3 / side]]) * rows / 4),
        "trials": np.full(rows // 10, 200.0),
        "wins": rng.binomial(200, 0.4, rows // 10).astype(float),
        "n": rows,
        "sparse": rng.poisson(0.13 * rows**0.2, (5, 5)) + np.eye(5),
        "sizes": np.arange(2.0, 2 + rows // 25),
    }


SETUP = """
import warnings; warnings.simplefilter('ignore')
a, b, f, g, site = d.x1, d.x2, d.f, d.g, d.site; up, high = a > 0, b > 0; counts = table(f, site)
steps = np.arange(1.0, side + 1); half = n // 2 - side
"""
R_SETUP = """
suppressMessages(library(car)); options(warn = -1)
a <- d$x1; b <- d$x2; f <- d$f; g <- d$g; site <- d$site; up <- a > 0; high <- b > 0; counts <- table(f, site)
steps <- as.numeric(1:side); half <- n %/% 2 - side
"""


def p_value(run, r=None, tolerance=1e-6):
    return Call(run, "result.p_value", r, tolerance=tolerance)


def simulated(run, r):
    return p_value(f"set_seed(1) or {run}", f"{{set.seed(1); {r}}}")


CALLS = [
    *("table(f, site)", "xtabs('w ~ f + site', d)", "prop_table(wide, 1)", "addmargins(wide)"),
    *("quantile(a)", "median(a)", "cov2cor(V)"),
    Call("aggregate('y ~ f + site', d, mean)", "result.y"),
    Call("expand_grid(u=steps, v=steps)", "result.v"),
    Call("cbind(a, b)", "np.asarray(result)", r_answer="result"),
    *map(p_value, ("chisq_test(f, site)", "chisq_test(wide)", "fisher_test(two)", "mcnemar_test(up, high)")),
    p_value("fisher_test(three, workspace=2e7)"),
    simulated(
        "chisq_test(three, simulate_p_value=True, B=n // 5)",
        "chisq.test(three, simulate.p.value = TRUE, B = n %/% 5)",
    ),
    p_value("fisher_test(sparse, workspace=2e7)"),
    simulated(
        "fisher_test(sparse, simulate_p_value=True, B=n // 5)",
        "fisher.test(sparse, simulate.p.value = TRUE, B = n %/% 5)",
    ),
    *map(p_value, ("mantelhaen_test(f, g, site)", "binom_test(half, n)", "prop_test(wins, trials)")),
    *map(p_value, ("wilcox_test(a, b)", "wilcox_test(a, b, paired=True)", "kruskal_test('y ~ f', d)")),
    *map(p_value, ("friedman_test(scores)", "oneway_test('y ~ f', d)", "bartlett_test('y ~ f', d)")),
    *(p_value(run, tolerance=1e-3) for run in ("ks_test(a, 'pnorm')", "ks_test(a, b)")),
    Call("leveneTest('y ~ f * g', d)", "result.iloc[0, 1]", r_answer="result[1, 2]"),
    Call(
        "summary(manova('cbind(y, x1, x2) ~ f * g', d))",
        "result.stats.iloc[0, 1]",
        r_answer="result$stats[1, 2]",
    ),
    *(Call(f"power_t_test({design})", "result.power") for design in ("sizes, 0.05", "20, sizes / 1e4")),
    unsized("power_t_test(delta=0.5, power=0.9, tol=1e-10)", "result.n"),
]

WORKLOADS = [*at_both_sizes(samples, SMALL, (500_000, 8), *setups(SETUP, R_SETUP), CALLS)]
