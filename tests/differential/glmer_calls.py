"""Random generalized linear mixed models."""

from tests.differential.frames import draw_frame, quoted

RANDOM_PARTS = ("(1 | g)", "(1 | g)", "(u | g)", "(u || g)", "(1 | g) + (1 | h)")
RESPONSES = {
    "binomial": "rbinom({n}, 1, plogis({eta}))",
    'binomial("probit")': "rbinom({n}, 1, pnorm(0.6 * ({eta})))",
    "poisson": "rpois({n}, exp(1 + 0.5 * ({eta})))",
}


def glmer(dice):
    frame = draw_frame(dice, numbers=(1, 2), factors=(0, 1), least_rows=200)
    n, groups, family = frame.n, dice.pick(12, 25), dice.choice(list(RESPONSES))
    frame.assign("g", f"sample({groups}, {n}, replace = TRUE)")
    frame.assign("h", f"sample(6, {n}, replace = TRUE)")
    frame.assign("u", f"rnorm({n})")
    eta = f"rnorm({groups})[d$g] + 0.6 * (d$u * rnorm({groups})[d$g] + rnorm(6)[d$h])"
    frame.assign(frame.y, RESPONSES[family].format(n=n, eta=eta))
    terms, random = dice.some(frame.predictors, 1, 3), dice.choice(RANDOM_PARTS)
    options = frame.row_arguments("subset") + dice.options(0.3, nAGQ=("0",))
    fit = f"fit <- glmer({frame.y} ~ {' + '.join(terms)} + {random}, data = d, family = {family}{options})"
    reports = [
        'predict(fit, re.form = NA, type = "response")',
        f"residuals(fit{dice.options(0.6, type=quoted('pearson', 'response'))})",
        "deviance(fit)",
    ]
    return frame, [fit, "logLik(fit)", "fitted(fit)", *dice.sample(reports, 2)]
