"""Random calls. Each generator gives a frame and the statements whose answers are compared."""

import ast
import re
from typing import NamedTuple

from tests.differential.additive import gam
from tests.differential.curve_calls import backfitting, loess, nls, smooth_spline
from tests.differential.frames import Dice, draw_frame, quoted, vector
from tests.differential.glmer_calls import glmer
from tests.differential.mixed_calls import lmer
from tests.differential.nlme_calls import nlme
from tests.differential.outcome_calls import categories, discriminants, zeros
from tests.differential.quantile_calls import rq
from tests.differential.survival_calls import survival

BOTH = ("TRUE", "FALSE")
FAMILIES = {
    "binary": ("binomial", 'binomial("probit")', 'binomial(link = "cloglog")', "quasibinomial", "binomial()"),
    "count": ("poisson", "quasipoisson", 'poisson("sqrt")', '"poisson"'),
    "positive": ("Gamma", 'Gamma("log")', 'gaussian("log")', 'inverse.gaussian("log")'),
    "real": ("gaussian",),
}


def regression(dice, fitter="lm"):
    kind = dice.pick(*FAMILIES, "binary", "count") if fitter == "glm" else "real"
    frame = draw_frame(dice, kind, may_round=True)
    formula = f"{frame.y} ~ {frame.right_side()}"
    options = f", family = {dice.choice(FAMILIES[kind])}" * (fitter == "glm")
    options += frame.row_arguments("weights", "subset", "offset")
    options += dice.options(0.15, na_action=quoted("na.exclude"))
    if (coded := [name for name in frame.factors if name in formula]) and dice.chance(0.2):
        options += f", contrasts = list({coded[0]} = {dice.choice(quoted('contr.sum', 'contr.helmert'))})"
    return frame, f"fit <- {fitter}({formula}, data = d{options})"


def lm(dice):
    frame, fit = regression(dice)
    reports = [
        *("print(fit)", "coef(fit)", "summary(fit)$coefficients[, 3]", "vcov(fit)", "residuals(fit)"),
        f"confint(fit{dice.options(level=(0.9, 0.999))})",
        "c(AIC(fit), BIC(fit), nobs(fit))",
        "head(model.matrix(fit))",
        "summary(fit)$adj.r.squared",
    ]
    summary = f"print(summary(fit{dice.options(0.1, correlation=BOTH)}))"
    return frame, [fit, summary, *dice.sample(reports, 3)]


def anova(dice):
    frame, fit = regression(dice)
    larger = f"larger <- update(fit, . ~ . + {frame.term(dice.choice(frame.predictors))})"
    test = dice.options(test=quoted("F", "Chisq", "Cp"))
    return frame, [fit, "print(anova(fit))", larger, "print(larger)", f"print(anova(fit, larger{test}))"]


def single_terms(dice):
    frame, fit = regression(dice)
    drop, add = (dice.options(0.5, test=quoted("F", "Chisq"), k=(2, 3.5)) for _ in range(2))
    scope = " + ".join(dice.some(frame.predictors, 2))
    return frame, [fit, f"print(drop1(fit{drop}))", f"print(add1(fit, ~ . + {scope}{add}))"]


def new_rows(frame):
    return f"new <- d[{vector(frame.dice.some(range(1, frame.n + 1), 2, 6))}, ]"


def predict(dice):
    frame, fit = regression(dice)
    frame.setup.append(new_rows(frame))
    # Rows that the fit has not seen may fall in an empty cell, or break the tie of an aliased column.
    frame.setup += [f"new${name} <- rev(new${name})" for name in frame.predictors if dice.chance(0.3)]
    interval = (
        f"interval = {dice.choice(quoted('confidence', 'prediction'))}{dice.options(level=(0.5, 0.99))}"
    )
    calls = ["predict(fit, new)", f"predict(fit, new, {interval})", "predict(fit, new, se.fit = TRUE)$se.fit"]
    return frame, [fit, *calls, dice.pick("fitted(fit)", 'predict(fit, new, type = "terms")')]


def influence(dice):
    frame, fit = regression(dice, dice.pick("lm", "lm", "glm"))
    measures = ["hatvalues", "rstandard", "rstudent", "cooks.distance", "dffits", "covratio", "dfbetas"]
    return frame, [fit, *(f"{measure}(fit)" for measure in dice.sample(measures, 3))]


def step(dice):
    frame, fit = regression(dice, dice.pick("lm", "lm", "lm", "glm"))
    scope = dice.pick("{}", "{}", "({})^2").format(" + ".join(dice.some(frame.predictors, 2, 3)))
    options = dice.options(0.5, scope=[f"~ . + {scope}"])
    options += dice.options(direction=quoted("both", "backward", "forward"), k=(1, 4.5), steps=(1, 2))
    return frame, [fit, f"chosen <- step(fit{options})", "print(chosen)"]


def glm(dice):
    frame, fit = regression(dice, "glm")
    frame.setup.append(new_rows(frame))
    test = dice.options(0.6, test=quoted("Chisq", "F", "Rao"))
    reports = [
        *("print(fit)", "coef(fit)", f"print(anova(fit{test}))", f"print(drop1(fit{test}))", "deviance(fit)"),
        f"residuals(fit{dice.options(0.8, type=quoted('pearson', 'working', 'response'))})",
        f"predict(fit, new{dice.options(0.5, type=quoted('response'))}, se.fit = TRUE)$"
        + dice.pick("fit", "se.fit"),
    ]
    return frame, [fit, "print(summary(fit))", *dice.sample(reports, 3)]


def loose_weights(frame):
    """For a function that does not look for its weights in the data."""
    argument = frame.row_arguments("weights")
    frame.setup += ["w <- d$w"] * bool(argument)
    return argument


def regsubsets(dice):
    frame = draw_frame(dice, numbers=(2, 9))
    options = loose_weights(frame) + dice.options(
        nbest=(2, 3), nvmax=(2, 4, 20), method=quoted("forward", "backward", "seqrep", "exhaustive")
    )
    options += dice.options(0.08, intercept=["FALSE"], force_in=quoted(*list(frame.numbers)[:1]))
    fit = f"fit <- regsubsets({frame.y} ~ {' + '.join(frame.predictors)}, data = d{options})"
    part = dice.pick("cp", "bic", "adjr2", "rsq")
    return frame, [fit, "summary(fit)$rss", "print(summary(fit))", f"summary(fit)${part}", "coef(fit, 2)"]


def glmnet(dice):
    kind = dice.pick("real", "real", "real", "binary", "count", "classes")
    frame = draw_frame(dice, kind, (2, 12), (0, 0), gaps=False, least_rows=40 if kind == "classes" else 3)
    width = frame.matrix()
    family = {"binary": "binomial", "count": "poisson", "classes": "multinomial"}.get(kind)
    options = f', family = "{family}"' * bool(family)
    options += dice.options(
        0.15,
        alpha=(0, 0.3, 0.9),
        nlambda=(5, 20),
        lambda_min_ratio=(0.1, 0.001),
        standardize=["FALSE"],
        intercept=["FALSE"],
        penalty_factor=[vector([1, *dice.choices((0, 0.5, 1, 3), k=width - 1)])],
        lower_limits=(0, -0.5),
        upper_limits=(0.4, 3),
    )
    options += loose_weights(frame)
    slopes = "coef(fit)$low" if kind == "classes" else "coef(fit)"
    if dice.chance(0.35):
        options += dice.options(0.4, nfolds=(3, 5), type_measure=quoted("mae", "mse", "deviance"))
        reports = ["as.numeric(fit$cvm)", "as.numeric(fit$cvsd)", "print(fit)", slopes]
        return frame, [f"fit <- cv.glmnet(x, y{options})", "fit$lambda", *reports]
    # R gives the classes a third axis, for the penalties.
    flat = "as.numeric({})" if kind == "classes" else "{}"
    reports = ["print(fit)", slopes, flat.format("predict(fit, x[1:3, ], s = 0.7 * fit$lambda[2])")]
    reports += ["coef(fit, s = 1e-05 * fit$lambda[1])"] * (kind != "classes" and dice.chance(0.4))
    return frame, [f"fit <- glmnet(x, y{options})", "fit$lambda", *reports]


def lars(dice):
    frame = draw_frame(dice, numbers=(2, 10), factors=(0, 0), gaps=False)
    frame.matrix()
    options = dice.options(0.7, type=quoted("lasso", "lar", "forward.stagewise", "stepwise"))
    options += dice.options(0.15, normalize=["FALSE"], intercept=["FALSE"])
    place = dice.pick('s = 0.4, mode = "fraction"', "s = 1.5", 's = 0.3 * fit$lambda[1], mode = "lambda"')
    reports = ["print(fit)", "print(summary(fit))", "coef(fit)", f"predict(fit, x[1:3, ], {place})$fit"]
    return frame, [f"fit <- lars(x, y{options})", *reports]


def pls(dice):
    frame = draw_frame(dice, numbers=(2, 8), factors=(0, 1))
    frame.setup.append(new_rows(frame))
    options = dice.options(0.5, ncomp=(2, len(frame.numbers)), scale=["TRUE"]) + frame.row_arguments("subset")
    options += dice.options(0.5, validation=quoted("CV", "LOO" if frame.n < 60 else "CV"))
    fit = f"fit <- {dice.pick('pcr', 'plsr')}({frame.y} ~ {' + '.join(frame.predictors)}, data = d{options})"
    reports = ["explvar(fit)", "coef(fit, ncomp = 2)", "predict(fit, new, ncomp = 1)", "print(RMSEP(fit))"]
    return frame, [fit, "printed(summary(fit))", *dice.sample(reports, 3)]


def diagnostics(dice):
    frame = draw_frame(dice, numbers=(2, 4), least_rows=25)
    options = frame.row_arguments("subset")
    fit = f"fit <- lm({frame.y} ~ {frame.right_side()}, data = d{options})"
    kind = dice.choice(quoted("HC0", "HC1", "HC2", "HC3", "HC4"))
    reports = [
        f"print(coeftest(fit, vcovHC(fit, type = {kind})))",
        f"print(Anova(fit{dice.options(0.5, type=(2, 3))}))",
        f"print(bptest(fit{dice.options(studentize=BOTH)}))",
        *("print(ncvTest(fit))", "print(outlierTest(fit))", "dwtest(fit)$statistic", "vif(fit)"),
        *("tidy(fit)$std.error", "glance(fit)$statistic"),
    ]
    return frame, [fit, *dice.sample(reports, 4)]


def classical(dice):
    frame = draw_frame(dice, numbers=(2, 2), factors=(1, 1), least_rows=9)
    (a, (centre, _)), (b, _), *_ = frame.numbers.items()
    frame.setup += [f"a <- d${a}", f"b <- d${b}", f"y <- d${frame.y}"]
    sides = dice.options(0.4, alternative=quoted("less", "greater"), conf_level=(0.9, 0.999))
    reports = [
        f"print(t.test(a, mu = {centre:g}{sides}))",
        f"print(t.test(a, y{dice.options(0.4, paired=BOTH, var_equal=BOTH)}{sides}))",
        f"print(var.test(a, b{sides}))",
        f"print(cor.test(a, y{dice.options(0.6, method=quoted('spearman', 'kendall'))}{sides}))",
        "print(shapiro.test(y))",
        f"print(summary(aov({frame.y} ~ {frame.factors[0]} + {a}, data = d)))",
        "print(summary(d))",
    ]
    return frame, dice.sample(reports, 4)


def sandwiches(dice):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 1), least_rows=40)
    for name, count in (("firm", dice.pick(5, 12)), ("year", dice.pick(4, 9))):
        frame.assign(name, f"sample({count}, {frame.n}, replace = TRUE)")
    model = f"{frame.y} ~ {' + '.join(frame.predictors)}"
    fit = f"fit <- lm({model}, data = d{frame.row_arguments('weights', 'subset')})"
    # R decomposes a matrix as large as each cluster for HC2 and HC3.
    kinds = quoted("HC0", "HC1", *("HC2", "HC3") * (frame.n < 300))
    covariances = [
        f"vcovCL(fit, cluster = ~ firm{dice.options(0.6, type=kinds, cadjust=BOTH)})",
        f"vcovCL(fit, cluster = ~ firm + year{dice.options(0.4, type=kinds, multi0=BOTH)})",
        f"NeweyWest(fit, prewhite = FALSE{dice.options(0.5, lag=(0, 3), adjust=BOTH)})",
        "sandwich(fit)",
    ]
    return frame, [fit, *covariances]


def glm_nb(dice):
    frame = draw_frame(dice, "count", numbers=(1, 3), factors=(0, 1), least_rows=60)
    frame.assign(frame.y, f"rnbinom({frame.n}, size = {dice.pick(0.5, 2)}, mu = 6 * exp(0.4 * signal))")
    model = f"{frame.y} ~ {' + '.join(frame.predictors)}"
    fit = f"fit <- glm.nb({model}, data = d{frame.row_arguments('subset')})"
    return frame, [fit, "fit$theta", "fit$SE.theta", "coef(fit)", "AIC(fit)", "deviance(fit)"]


def rlm(dice):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 1), least_rows=30)
    options = frame.row_arguments("weights", "subset")
    options += dice.options(0.4, psi=("psi.hampel", "psi.bisquare"), scale_est=quoted("Huber"))
    fit = f"fit <- rlm({frame.y} ~ {' + '.join(frame.predictors)}, data = d{options})"
    return frame, [fit, "coef(fit)", "vcov(fit)", "fit$s"]


def panel(dice, response="real"):
    """A frame with two groupings, and the model's formula up to its bar."""
    frame = draw_frame(dice, response, numbers=(1, 3), factors=(0, 1), least_rows=60)
    for name, count in (("firm", dice.pick(6, 12, frame.n // 4)), ("year", dice.pick(3, 7))):
        frame.assign(name, f"sample({count}, {frame.n}, replace = TRUE)")
    return frame, f"{frame.y} ~ {' + '.join(frame.predictors)}"


def add_instruments(frame):
    frame.setup += [f"d${name} <- rnorm({frame.n})" for name in ("z1", "z2")]
    frame.assign("endo", f"d$z1 - d$z2 + rnorm({frame.n})")
    return frame.dice.pick("z1", "z1 + z2")


def fixest(dice):
    fitter = dice.pick("feols", "feols", "fepois")
    frame, model = panel(dice, "real" if fitter == "feols" else "count")
    model += " | " + dice.pick("firm", "firm + year", "firm + year", "year^I(firm > 3)")
    if fitter == "feols" and dice.chance(0.3):
        model += f" | endo ~ {add_instruments(frame)}"
    options = frame.row_arguments("weights").replace("= w", "= ~ w")
    options += dice.options(0.7, vcov=['"hetero"', "~ firm", "~ year"])
    factors = f"ssc(K.fixef = {dice.choice(quoted('nonnested', 'full', 'none'))})"
    calls = ["coef(fit)", "se(fit)", f"se(fit, cluster = ~ firm, ssc = {factors})", "nobs(fit)"]
    return frame, [f"fit <- {fitter}({model}, data = d{options})", *calls]


def instruments(dice):
    frame, model = panel(dice)
    fitter = dice.pick("ivreg", "iv_robust", "lm_robust")
    if fitter != "lm_robust":
        model += f" + endo | {' + '.join(frame.predictors)} + {add_instruments(frame)}"
    options = frame.row_arguments("weights", "subset")
    if fitter != "ivreg":
        # R decomposes a matrix as large as each cluster for CR2.
        clustered = [
            f"{kind}, clusters = firm" for kind in quoted("stata", "CR0", *["CR2"] * (frame.n < 400))
        ]
        options += dice.options(0.8, se_type=[*quoted("HC1", "HC3", "classical"), *clustered]).replace(
            ".", "_"
        )
    return frame, [f"fit <- {fitter}({model}, data = d{options})", "coef(fit)", "confint(fit)"]


GENERATORS = {
    generator.__name__: generator
    for generator in (
        *(lm, anova, single_terms, predict, influence, step, glm),
        *(regsubsets, glmnet, lars, pls, diagnostics, classical),
        *(sandwiches, glm_nb, rlm),
        *(fixest, instruments),
        *(lmer, glmer),
        nlme,
        *(categories, discriminants, zeros),
        gam,
        rq,
        *(loess, smooth_spline, nls, backfitting),
        survival,
    )
}
# As in the recorded cases, iterative fits are compared more loosely than direct ones.
TOLERANCES = {
    "survival": 1e-6,
    "gam": 1e-5,
    "glmnet": 1e-6,
    "lars": 1e-7,
    "glm_nb": 1e-5,
    "rlm": 1e-6,
    "rq": 1e-6,
    "lmer": 1e-4,
    "glmer": 1e-4,
    "nlme": 1e-4,
    "categories": 1e-4,
    "zeros": 1e-4,
    "discriminants": 1e-6,
}
TOLERANCES |= {"loess": 1e-7, "smooth_spline": 1e-5, "nls": 1e-6, "backfitting": 1e-4}


class Case(NamedTuple):
    topic: str
    seed: int
    setup: list[str]
    calls: list[str]

    @property
    def tolerance(self):
        return TOLERANCES.get(self.topic, 1e-8)

    def __str__(self):
        heading = f"## {self.topic} {self.seed} tol={self.tolerance:g}"
        return "\n".join([heading, *self.setup, *self.calls, ""])


def draw_case(topic, seed):
    frame, calls = GENERATORS[topic](Dice(f"{topic} {seed}"))
    return Case(topic, seed, frame.setup, calls)


def verb(call):
    """The name by which a kind knows a call: its function, or the part of the fit that it takes."""
    inner = re.sub(r"^(\w+ <- )?((print|printed|head|c|as\.numeric)\()*(fit\$)?", "", call)
    name = re.match(r"[\w.]+", inner)[0]
    return "print" if name in ("fit", "larger", "chosen") else name


def option(call, name, default):
    """The number, text or vector of numbers that a call gives to an argument."""
    found = re.search(rf"[( ]{re.escape(name)} = c?(\(.*?\)|[^,)]+)", call)
    return ast.literal_eval(found[1]) if found else default
