"""loess, smoothing splines and nonlinear least squares."""

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Python, R, Rlike, Workload

QUICK = (300,)
LOGISTIC = "y ~ A / (1 + exp((m - x) / s))"
CURVE_FIT = (
    "from scipy.optimize import curve_fit; x, y = d.x.to_numpy(), d.y.to_numpy()\n"
    "def logistic(x, A, m, s): return A / (1 + np.exp((m - x) / s))"
)


def wave(rng, rows):
    x, z, noise = rng.standard_normal((3, rows))
    return {"d": pd.DataFrame({"x": x, "z": z, "y": np.sin(2 * x) + 0.3 * z**2 + 0.5 * noise})}


def growth(rng, rows):
    x, noise = rng.standard_normal((2, rows))
    return {"d": pd.DataFrame({"x": x, "y": 5 / (1 + np.exp((0.3 - x) / 0.6)) + 0.3 * noise})}


def smoother(name, rows, ours, theirs, answers=("result", "result"), ratio=2, tolerance=1e-7):
    contenders = Rlike(ours, answers[0]), {"R": R(theirs, answers[1])}
    return Workload(name, wave, (rows,), QUICK, *contenders, ratio=ratio, tolerance=tolerance)


WORKLOADS = [
    smoother(
        "loess, span 0.3",
        20_000,
        "(fit := loess('y ~ x', d, span=0.3)).s, fitted(fit)",
        "loess(y ~ x, d, span = 0.3)",
        ("result[1]", "fitted(result)"),
        ratio=5,
    ),
    smoother(
        "loess, two predictors",
        20_000,
        "(fit := loess('y ~ x + z', d)).s, fitted(fit)",
        "loess(y ~ x + z, d)",
        ("result[1]", "fitted(result)"),
    ),
    smoother(
        "loess, direct",
        5_000,
        "(fit := loess('y ~ x', d, span=0.3, control=loess_control('direct'))).s, fitted(fit)",
        "loess(y ~ x, d, span = 0.3, control = loess.control('direct'))",
        ("result[1]", "fitted(result)"),
    ),
    smoother("loess_smooth", 200_000, "loess_smooth(d.x, d.y).y", "loess.smooth(d$x, d$y)$y"),
    smoother(
        "scatter_smooth",
        50_000,
        "scatter_smooth(d.x, d.y)",
        "{pdf(NULL); scatter.smooth(d$x, d$y); dev.off()}",
        ("result.curve.y", "loess.smooth(d$x, d$y)$y"),
    ),
    smoother(
        "smooth_spline by GCV",
        200_000,
        "smooth_spline(d.x, d.y).y",
        "smooth.spline(d$x, d$y)$y",
        tolerance=1e-2,
    ),
    Workload(
        "nls, a logistic curve",
        growth,
        (200_000,),
        QUICK,
        Rlike(
            f"vcov(fit := nls('{LOGISTIC}', d, dict(A=4, m=0, s=1), nls_control())), fit", "coef(result[1])"
        ),
        {
            "R": R(
                f"{{fit <- nls({LOGISTIC}, d, c(A = 4, m = 0, s = 1)); list(vcov(fit), fit)}}",
                "coef(result[[2]])",
            ),
            "SciPy": Python("curve_fit(logistic, x, y, [4, 0, 1])", "result[0]", CURVE_FIT),
        },
        ratio=1.5,
        tolerance=1e-5,
    ),
    Workload(
        "nls, self-starting",
        growth,
        (200_000,),
        QUICK,
        Rlike("coef(nls('y ~ SSlogis(x, A, m, s)', d))"),
        {"R": R("coef(nls(y ~ SSlogis(x, A, m, s), d))")},
        ratio=2,
        tolerance=1e-5,
    ),
]
