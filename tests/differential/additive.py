"""Random calls of mgcv's gam."""

from tests.differential.frames import draw_frame, quoted, vector

FAMILIES = {
    "real": ("gaussian",),
    "binary": ("binomial", 'binomial("probit")'),
    "count": ("poisson", "quasipoisson", "negbin(4)"),
    "positive": ('Gamma("log")',),
}


def gam(dice):
    kind = dice.pick("real", "real", *FAMILIES)
    frame = draw_frame(dice, kind, numbers=(1, 3), factors=(0, 1), least_rows=80)
    # mgcv cannot read a name in backticks inside a smooth.
    names = [name for name in frame.numbers if "`" not in name and not name.startswith("twin")]
    curved = dice.some(names, 1, 2) if names else ["row"]
    options = {"bs": quoted("cr", "cc", "ps", "ts", "tp"), "fx": ("FALSE", "FALSE", "TRUE")}
    terms = [f"s({name}, k = {dice.randint(4, 7)}{dice.options(0.6, **options)})" for name in curved]
    if len(curved) == 2 and dice.chance(0.3):
        terms = [f"te({', '.join(curved)}, k = {dice.pick(3, 4)})"]
    terms += [name for name in frame.predictors if name not in curved and dice.chance(0.7)]
    options = frame.row_arguments("weights", "subset") if kind == "real" else frame.row_arguments("subset")
    options += dice.options(0.7, method=quoted("REML", "REML", "ML")) + dice.options(0.1, gamma=(1.4,))
    family = dice.choice(FAMILIES[kind])
    frame.setup.append(f"new <- d[{vector(dice.some(range(1, frame.n + 1), 2, 6))}, ]")
    fit = f"fit <- gam({frame.y} ~ {' + '.join(terms)}, family = {family}, data = d{options})"
    errors = "as.numeric(predict(fit, new, se.fit = TRUE)$se.fit)"
    return frame, [fit, "as.numeric(fitted(fit))", "deviance(fit)", "df.residual(fit)", errors]
