"""Random calls of loess, smooth.spline, nls and the gam package's gam."""

from tests.differential.frames import Frame, draw_frame, quoted

CURVES = {
    "SSlogis(x, A, m, s)": ("{top} / (1 + exp((4 - u) / 1.2))", None),
    "SSmicmen(x, V, K)": ("{top} * u / (2 + u)", None),
    "SSasymp(x, A, R, r)": ("{top} * (1 - 0.8 * exp(-0.5 * u))", None),
    "a * x^b": ("{top} * (u / 10)^0.6", "list(a = {top} / (8 * {unit})^0.5, b = 0.5)"),
    "c + a * exp(-k * x)": (
        "{top} * (0.3 + exp(-0.4 * u))",
        "list(c = {top} / 5, a = {top}, k = 0.5 / {unit})",
    ),
}


def _seeded(dice, n):
    return Frame(dice, n, [f"set.seed({dice.randrange(10**6)})"])


def _smooth_frame(dice, kind="real"):
    frame = draw_frame(dice, kind, numbers=(1, 2), factors=(0, 1), least_rows=60)
    return frame, [name for name in frame.numbers if "twin" not in name]


def loess(dice):
    frame, names = _smooth_frame(dice)
    options = frame.row_arguments("weights", "subset")
    options += dice.options(
        0.4, span=(0.5, 0.9, 1.5), degree=(0, 1), family=quoted("symmetric"), normalize=("FALSE",)
    )
    # R's exact statistics take n^3 steps, and its direct surface n^2.
    is_small = frame.n < 500
    options += f', statistics = "exact"{dice.options(surface=quoted("direct"))}' * is_small
    fit = f"fit <- loess({frame.y} ~ {' + '.join(names)}, data = d{options})"
    return frame, [fit, "as.numeric(fitted(fit))", *["fit$s", "fit$enp"] * is_small]


def smooth_spline(dice):
    frame = _seeded(dice, n := dice.pick(12, 45, 80, 250, 3000))
    draws = dice.pick(f"runif({n})", f"round(runif({n}) * 60) / 60", f"exp(rnorm({n})) / 5")
    frame.setup += [f"u <- {draws}", f"x <- {dice.pick(1e-6, 1, 1e6):g} * ({dice.pick(0, 2000)} + u)"]
    frame.setup.append(f"y <- 3 + sin(5 * u) + {dice.pick(0.01, 0.3)} * rnorm({n})")
    how = dice.pick("spar = 0.4", "spar = 0.9", "lambda = 0.001", "df = 5")
    options = dice.options(w=("1 + u",), cv=("TRUE",), nknots=(6,), penalty=(1.2,))
    fit = f"fit <- smooth.spline(x, y, {how}{options})"
    return frame, [fit, "fit$y", "fit$df", "fit$cv.crit", "fit$lambda"]


def nls(dice):
    frame, model = _seeded(dice, n := dice.pick(15, 40, 200, 20_000)), dice.choice(list(CURVES))
    sizes = {"top": f"{dice.pick(1e-3, 1, 500):g}", "unit": f"{dice.pick(1e-2, 1, 1e3):g}"}
    truth, start = (part and part.format(**sizes) for part in CURVES[model])
    noise = f"{sizes['top']} * {dice.pick(0.002, 0.02)} * rnorm({n})"
    frame.setup += [
        f"u <- 0.1 + 10 * runif({n})",
        f"d <- data.frame(x = {sizes['unit']} * u, y = {truth} + {noise})",
    ]
    options = f", start = {start}" * bool(start) + dice.options(
        weights=("1 / sqrt(x)",), algorithm=quoted("port")
    )
    return frame, [f"fit <- nls(y ~ {model}, data = d{options})", "coef(fit)", "deviance(fit)", "vcov(fit)"]


def backfitting(dice):
    frame = _seeded(dice, n := dice.pick(60, 150, 400))
    family, y = dice.pick(
        ("gaussian", f"3 + m + rnorm({n})"), ("poisson", f"rbinom({n}, 30, 0.1 * exp(m / 2))")
    )
    frame.setup += [
        f"d <- data.frame(x = rnorm({n}), z = round(runif({n}) * {dice.pick(25, 1000)}), w = 1 + runif({n}))",
        "m <- sin(d$x) + d$z / max(d$z)",
        f"d$y <- {y}",
    ]
    # lo() of degree 2 corrupts the memory of R, and so of the cases after it.
    smooths = ("s({}, 3)", "s({}, df = 5)", "s({}, spar = 0.8)", "lo({})", "lo({}, span = 0.8)")
    terms = f"{dice.choice(smooths).format('x')} + {dice.pick('{}', *smooths).format('z')}"
    fit = f"fit <- gam(y ~ {terms}, family = {family}, data = d{dice.options(weights=('w',))})"
    return frame, [fit, "fitted(fit)", "deviance(fit)", "df.residual(fit)"]
