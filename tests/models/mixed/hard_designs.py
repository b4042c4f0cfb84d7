"""Small, unbalanced and nearly singular designs, with the criterion that lme4 reaches on each.

`RSCRIPT=Rscript python -m tests.models.mixed.hard_designs` writes hard_designs.csv again.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

RECORDED = Path(__file__).with_suffix(".csv")
RANDOM_PARTS = [
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(x + z | g)",
    "(1 | g) + (1 | h)",
    "(1 | g/h)",
    "(x | g) + (1 | h)",
    "(x | g) + (z | h)",
]
SCRIPT = """suppressMessages(library(lme4))
rows <- read.csv(commandArgs(TRUE)[1])
for (d in split(rows, rows$seed)) {
  fit <- suppressMessages(suppressWarnings(lmer(as.formula(d$formula[1]), d, REML = d$reml[1] == "True")))
  cat(sprintf("%.9f\\n", -2 * logLik(fit)))
}"""


def design(seed):
    """A formula, its rows, and whether to use REML."""
    rng = np.random.RandomState(seed)
    groups, others = rng.randint(3, 13), rng.randint(3, 7)
    n = groups * rng.randint(4, 9) + 3
    g = np.append(np.arange(groups), rng.choice(groups, n - groups, p=rng.dirichlet(np.ones(groups))))
    h = np.append(np.resize(np.arange(others), n - 3 * others // 2), np.zeros(3 * others // 2, int))
    h[g == g[-1]] = rng.randint(others, size=(g == g[-1]).sum())
    h[:2], (x, z) = (0, 1), rng.normal(size=(2, n))
    root = rng.normal(size=(3, 3)) * rng.choice([0, 0.05, 0.3, 1, 5], 3)
    effects = (rng.normal(size=(groups, 3)) @ root.T)[g]
    y = 1 + x + (effects * np.column_stack([np.ones(n), x, z])).sum(axis=1) * rng.choice([0.3, 1])
    y += rng.choice([0, 0.2, 2]) * rng.normal(size=others)[h] + rng.normal(size=n)
    x = x * rng.choice([0.1, 1, 10]) + rng.choice([0, 0, 3])
    rows = pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "h": h})
    return f"y ~ x + {RANDOM_PARTS[seed % len(RANDOM_PARTS)]}", rows, bool(rng.randint(2))


def criteria_of_lme4(seeds):
    frames = [
        rows.assign(seed=seed, formula=formula, reml=reml)
        for seed in seeds
        for formula, rows, reml in [design(seed)]
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(frames).to_csv(path := Path(folder, "rows.csv"), index=False)
        (script := Path(folder, "fit.R")).write_text(SCRIPT)
        command = [os.environ.get("RSCRIPT", "Rscript"), script, path]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    RECORDED.write_text("criterion\n" + criteria_of_lme4(range(500)))
