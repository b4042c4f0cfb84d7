"""Small, unbalanced and nearly singular generalized models, with the criterion that lme4 reaches on each.

`RSCRIPT=Rscript python -m tests.models.mixed.hard_counts` writes hard_counts.csv again. It has NaN where
lme4 stops with an error. lme4's search for the modes is tightened, so that its criterion is the Laplace
approximation itself.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from rlike import binomial, negative_binomial, poisson

RECORDED = Path(__file__).with_suffix(".csv")
RANDOM_PARTS = [
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(1 | g) + (1 | h)",
    "(1 | g/h)",
    "(x | g) + (1 | h)",
    "(1 | g)",
]
FAMILIES = {
    "binomial()": binomial(),
    "poisson()": poisson(),
    "binomial('probit')": binomial("probit"),
    "binomial('cloglog')": binomial("cloglog"),
    "MASS::negative.binomial(2)": negative_binomial(2),
}
SCRIPT = """suppressMessages(library(lme4))
rows <- read.csv(commandArgs(TRUE)[1])
control <- glmerControl(tolPwrss = 1e-13, calc.derivs = FALSE)
for (d in split(rows, rows$seed)) {
  family <- eval(str2lang(d$family[1]))
  fit <- try(suppressMessages(suppressWarnings(glmer(as.formula(d$formula[1]), d, family, control))), TRUE)
  cat(sprintf("%.9f\\n", if (inherits(fit, "try-error")) NaN else -2 * logLik(fit)))
}"""


def design(seed):
    """A formula, its rows, and R's spelling of the family."""
    rng, family = np.random.RandomState(seed), list(FAMILIES)[seed % len(FAMILIES)]
    groups, others = rng.randint(4, 16), rng.randint(3, 7)
    n = groups * rng.randint(4, 9) + 10
    g = np.append(np.arange(groups), rng.choice(groups, n - groups, p=rng.dirichlet(np.ones(groups))))
    h, x = rng.permutation(np.arange(n) % others), rng.normal(size=n)
    effects = (rng.normal(size=(groups, 2)) @ (rng.normal(size=(2, 2)) * rng.choice([0, 0.1, 0.5, 1], 2)).T)[
        g
    ]
    eta = (
        0.5 * x
        + effects[:, 0]
        + 0.5 * effects[:, 1] * x
        + rng.choice([0, 0.2, 1]) * rng.normal(size=others)[h]
    )
    if family.startswith("binomial"):
        trials = rng.randint(1, rng.choice([2, 2, 12]), n)
        y = rng.binomial(trials, FAMILIES[family].linkinv(eta - 0.3))
        response, rows = "cbind(y, trials - y)", {"y": y, "trials": trials}
    else:
        means = np.exp(eta + rng.choice([-1, 1, 4])) * (1 if family == "poisson()" else rng.gamma(2, 0.5, n))
        response, rows = "y", {"y": rng.poisson(means)}
    x = x * rng.choice([0.1, 1, 10]) + rng.choice([0, 0, 3])
    formula = f"{response} ~ x + {RANDOM_PARTS[seed % len(RANDOM_PARTS)]}"
    return formula, pd.DataFrame(rows | {"x": x, "g": g, "h": h}), family


def criteria_of_lme4(seeds):
    frames = [
        rows.assign(seed=seed, formula=formula, family=family)
        for seed in seeds
        for formula, rows, family in [design(seed)]
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(frames).to_csv(path := Path(folder, "rows.csv"), index=False)
        (script := Path(folder, "fit.R")).write_text(SCRIPT)
        command = [os.environ.get("RSCRIPT", "Rscript"), script, path]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    RECORDED.write_text("criterion\n" + criteria_of_lme4(range(500)))
