"""Random linear mixed models."""

from tests.differential.frames import draw_frame, quoted

RANDOM_PARTS = ("(1 | g)", "(u | g)", "(u || g)", "(1 | g) + (1 | h)", "(1 | g/h)", "(u | g) + (1 | h)")


def lmer(dice):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 2), least_rows=150)
    n, groups = frame.n, dice.pick(8, 15, 25)
    frame.assign("g", f"sample({groups}, {n}, replace = TRUE)")
    frame.assign("h", f"sample(4, {n}, replace = TRUE)")
    frame.assign("u", f"rnorm({n})")
    further = f"d$u * rnorm({groups})[d$g] + rnorm(4)[d$h]"
    effects = f"rnorm({groups})[d$g] + {dice.pick(0, 0.5)} * ({further}) + rnorm({n})"
    frame.assign(frame.y, f"d${frame.y} + {frame.magnitude:g} * ({effects})")
    terms = dice.some(frame.predictors, 1, 4)
    if len(terms) > 1 and dice.chance(0.3):
        terms[:2] = [" * ".join(terms[:2])]
    options = frame.row_arguments("weights", "subset", "offset") + dice.options(0.3, REML=("FALSE",))
    fit = f"fit <- lmer({frame.y} ~ {' + '.join(terms)} + {dice.choice(RANDOM_PARTS)}, data = d{options})"
    reports = [
        "vcov(fit)",
        "sigma(fit)",
        "fitted(fit)",
        f"anova(fit{dice.options(0.6, type=quoted('I', 'II'))})$DenDF",
    ]
    return frame, [fit, "logLik(fit)", "fixef(fit)", *dice.sample(reports, 3)]
