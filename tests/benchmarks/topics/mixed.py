"""Linear mixed models, and the verbs on them."""

from dataclasses import replace

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame

# lmerTest's lmer would add the Hessian for its tests to R's time.
LME4 = "suppressMessages(library(lme4))"
LMERTEST = "suppressMessages({library(lmerTest); library(broom.mixed); library(MuMIn)})"
IN_POLARS = (
    "import lme_python, polars as pl; "
    "p = pl.DataFrame({name: d[name].tolist() for name in d}).cast({'g': pl.String})"
)


def uneven(rng, rows, groups):
    """Each row's group. The groups differ in size, and none is empty."""
    sizes = rng.gamma(4, size=groups)
    return rng.permutation(
        np.append(np.arange(groups), rng.choice(groups, rows - groups, p=sizes / sizes.sum()))
    )


def slopes(rng, rows, predictors, groups):
    d, g = regression_frame(rng, rows, predictors)["d"], uneven(rng, rows, groups)
    effects = d.y.std() * rng.standard_normal((2, groups))
    model = f"y ~ {' + '.join(d.columns[1:])} + (x1 | g)"
    return {"d": d.assign(y=d.y + effects[0, g] + 0.5 * effects[1, g] * d.x1, g=g), "model": model}


def crossed(rng, rows, predictors, groups, others):
    d, g, h = (
        regression_frame(rng, rows, predictors)["d"],
        uneven(rng, rows, groups),
        uneven(rng, rows, others),
    )
    effects = rng.standard_normal(groups)[g] + 0.7 * rng.standard_normal(others)[h]
    model = f"y ~ {' + '.join(d.columns[1:])} + (1 | g) + (1 | h)"
    return {"d": d.assign(y=d.y + d.y.std() * effects, g=g, h=h), "model": model}


OURS = Rlike("vcov(fit := lmer(model, data=d)), fit", "fixef(result[1])")
PEERS = {
    "R": R("{fit <- lmer(as.formula(model), data = d); list(vcov(fit), fit)}", "fixef(result[[2]])", LME4),
    "lme-python": Python("lme_python.lmer(model, p, reml=True)", "result.coefficients", IN_POLARS),
    "mixedlm": Python(
        "(fit := mixedlm.lmer(model, d)).vcov(), fit", "list(result[1].fixef().values())", "import mixedlm"
    ),
}


def fit(name, make, size, quick, ratio, *peers):
    chosen = {peer: PEERS[peer] for peer in ("R", *peers)}
    return Workload(name, make, size, quick, OURS, chosen, ratio=ratio, tolerance=1e-4)


def on_a_fit(ours, theirs=None, answer="0", r_answer="0", size=(20_000, 3, 500)):
    """Each run starts from a copy of the fit that has kept nothing from the last."""
    setup = "from dataclasses import replace; made = lmer(model, data=d)"
    rlike = Rlike(ours, answer, setup, reset="fit = replace(made, _solution=replace(made._solution))")
    peer = R(theirs or ours, r_answer, f"{LMERTEST}; fit <- do.call(lmer, list(as.formula(model), quote(d)))")
    workload = Workload(f"lmer: {ours}", slopes, size, (180, size[1], 18), rlike, {"R": peer}, tolerance=2e-3)
    return replace(workload, ratio=2, batched=True)


SMALL = (2_000, 3, 100)
WORKLOADS = [
    fit("lmer, a random slope, 18 groups", slopes, (180, 1, 18), (180, 1, 18), 1, "lme-python"),
    fit(
        "lmer, a random slope, 10,000 groups",
        slopes,
        (500_000, 5, 10_000),
        (600, 5, 30),
        3,
        "lme-python",
        "mixedlm",
    ),
    fit(
        "lmer, 3,000 by 1,000 crossed groups",
        crossed,
        (100_000, 5, 3_000, 1_000),
        (600, 5, 30, 10),
        3,
        "mixedlm",
    ),
    on_a_fit("summary(fit)", None, "coef(result).iloc[:, 2]", "coef(result)[, 3]"),
    on_a_fit("anova(fit)", None, "result['F value']", "result[['F value']]"),
    on_a_fit("ranova(fit)", None, "result['logLik']", "result[['logLik']]"),
    on_a_fit("get_model(step(fit))", None, "sigma(result)", "sigma(result)"),
    on_a_fit("ranef(fit)", None, "result.g.iloc[:, 0]", "result$g[, 1]"),
    on_a_fit("VarCorr(fit)", None, "result.g", "c(result$g)"),
    on_a_fit("getME(fit, 'b')", None, "result", "as.numeric(result)"),
    replace(
        on_a_fit(
            "(isSingular(fit), ngrps(fit), fixef(fit), lmerControl())",
            "list(isSingular(fit), ngrps(fit), fixef(fit), lmerControl())",
            "result[1]",
            "result[[2]]",
        ),
        ratio=None,
    ),
    on_a_fit("r_squaredGLMM(fit)", "r.squaredGLMM(fit)", "result", "result"),
    on_a_fit("refitML(fit)", None, "sigma(result)", "sigma(result)"),
    on_a_fit("refit(fit, d.y + d.x2)", "refit(fit, d$y + d$x2)", "fixef(result)", "fixef(result)"),
    on_a_fit(
        "bootMer(fit, fixef, 20, seed=1)", "bootMer(fit, fixef, 20, seed = 1)", "result.t", "result$t", SMALL
    ),
    on_a_fit("confint(fit)", "suppressMessages(confint(fit))", "result", "result", (600, 1, 30)),
    on_a_fit("anova(fit, ddf='Kenward-Roger')", None, "result['DenDF']", "result[['DenDF']]", SMALL),
]
