"""Counts the correct digits of rlike's and R's coefficients on NIST's certified linear regressions.

"Exact" is the rational solution for the doubles that hold the data. Only luck in rounding can beat it.
The files are at https://www.itl.nist.gov/div898/strd/lls/lls.shtml.
"""

import argparse
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from rlike import coef, lm, model_matrix
from tests.benchmarks.contest import RSCRIPT
from tests.numerics.test_refinement import exact_solution, rational

CERTIFIED_DIGITS = 15
HEADER_LINES = 60


def read_problem(path):
    """The formula, the table with its header, and the certified coefficients."""
    lines = path.read_text().splitlines()
    certified = dict(re.findall(r"^ +(B\d+) +(\S+)", "\n".join(lines[:HEADER_LINES]), re.M))
    columns = lines[HEADER_LINES - 1].split()[1:]
    slopes = len(certified) - ("B0" in certified)
    powers = [f"I(x^{power})" for power in range(2, slopes + 1)] if columns == ["y", "x"] else []
    formula = "y ~ " + " + ".join(["1" if "B0" in certified else "0", *columns[1:], *powers])
    table = "\n".join([" ".join(columns), *lines[HEADER_LINES:]])
    return formula, table, np.array(list(certified.values()), dtype=float)


def coefficients_in_r(formula, table, tol):
    fit = f"lm({formula}, read.table('stdin', header = TRUE), tol = {tol})"
    command = [RSCRIPT, "-e", f"cat(sprintf('%.17g', coef({fit})))"]
    printed = subprocess.run(command, input=table, capture_output=True, text=True, check=True).stdout
    return np.array(printed.replace("NA", "nan").split(), dtype=float)


def correct_digits(found, certified):
    """The log relative error of the worst coefficient (McCullough 1998). An aliased one scores 0."""
    error = np.nan_to_num(np.abs(found / certified - 1), nan=1).max()
    return round(-np.log10(np.clip(error, 10.0**-CERTIFIED_DIGITS, 1)), 1)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.nist", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds Filip.dat, Longley.dat and the others")
    paths = sorted(parser.parse_args().folder.glob("*.dat"))
    if not paths:
        parser.error("the folder has no .dat file")
    print("| Problem | rlike | R | Exact |\n| --- | --- | --- | --- |")
    is_behind = False
    for path in paths:
        formula, table, certified = read_problem(path)
        tol = 1e-12 if path.stem == "Filip" else 1e-7
        frame = pd.read_csv(io.StringIO(table), sep=r"\s+")
        fit = lm(formula, data=frame, tol=tol)
        x, y = (rational(np.asarray(part, float)) for part in (model_matrix(fit), frame["y"]))
        exact = correct_digits(exact_solution(x, y), certified)
        ours = correct_digits(coef(fit).to_numpy(), certified)
        theirs = correct_digits(coefficients_in_r(formula, table, tol), certified)
        print(f"| {path.stem} | {ours} | {theirs} | {exact} |")
        is_behind |= bool(ours < min(theirs, exact))
    sys.exit(is_behind)


if __name__ == "__main__":
    main()
