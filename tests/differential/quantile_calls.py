"""Random quantile regressions."""

from tests.differential.frames import draw_frame


def rq(dice):
    frame = draw_frame(dice, dice.pick("real", "real", "positive", "count"), least_rows=60)
    terms = [frame.term(name) for name in dice.some(frame.predictors, 1, 4)]
    if len(terms) > 1 and dice.chance(0.25):
        terms[:2] = [" * ".join(terms[:2])]
    options = dice.options(0.7, tau=(0.1, 0.25, 0.37, 0.75, 0.9)) + frame.row_arguments("weights", "subset")
    formula = f"{frame.y} ~ {' + '.join(terms)}{dice.pick(*[''] * 9, ' - 1')}"
    errors = f'as.numeric(summary(fit, se = "nid"{dice.options(0.2, hs=("FALSE",))})$coefficients[, 2])'
    return frame, [f"fit <- rq({formula}, data = d{options})", "fit$rho", "coef(fit)", errors]
