"""Counts the correct digits of rlike's and R's coefficients on NIST's certified regressions, linear or not.

"Exact" is the rational solution for the doubles that hold the data. Only luck in rounding can beat it.
The files are at https://www.itl.nist.gov/div898/strd/lls/lls.shtml and
https://www.itl.nist.gov/div898/strd/nls/nls_main.shtml.
"""

import argparse
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from rlike import coef, lm, model_matrix, nls
from rlike.errors import InputError
from tests.benchmarks.contest import RSCRIPT
from tests.numerics.test_refinement import exact_solution, rational

CERTIFIED_DIGITS = 15
NONLINEAR_DIGITS = 11.0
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


def read_nonlinear(path):
    """The formula, the table, and by parameter the two starts, the certified value and its standard error."""
    lines = path.read_text().splitlines()
    header = "\n".join(lines[:HEADER_LINES])
    left, right = re.search(r"^ +(y|log\[y\]) += (.*?)\+ +e *$", header, re.M | re.S).groups()
    formula = " ".join(f"{left} ~ {right}".split()).translate(str.maketrans("[]", "()"))
    values = {name: rest.split() for name, rest in re.findall(r"^ +(b\d+) += (.*)", header, re.M)}
    table = "\n".join([" ".join(lines[HEADER_LINES - 1].split()[1:]), *lines[HEADER_LINES:]])
    return formula.replace("**", "^").replace("arctan", "atan"), table, pd.DataFrame(values).astype(float)


def nls_in_r(formula, table, start):
    """The estimates and standard errors by R's default algorithm, and then by "port"; NaN if it stops."""
    starts = ", ".join(f"{name} = {value!r}" for name, value in start.items())
    script = f"""d <- read.table('stdin', header = TRUE); s <- list({starts})
        for (a in c('default', 'port')) cat(sprintf('%.17g', tryCatch(
            coef(summary(nls({formula}, d, s, algorithm = a)))[, 1:2],
            error = function(e) rep(NaN, 2 * length(s))
        )), '')"""
    done = subprocess.run([RSCRIPT, "-e", script], input=table, capture_output=True, text=True, check=True)
    return np.array(done.stdout.split(), dtype=float).reshape(2, 2, -1)


def nls_in_rlike(formula, table, start):
    frame = pd.read_csv(io.StringIO(table), sep=r"\s+")
    try:
        return nls(formula, frame, start).summary().coefficients.to_numpy().T[:2]
    except InputError:
        return np.full((2, len(start)), np.nan)


def compare_nonlinear(paths):
    """Prints the digits of the estimates and, in brackets, of their errors. True if R is ever ahead."""
    solvers = [f"{solver}, start {start}" for start in (1, 2) for solver in ("rlike", "R", "R port")]
    print(f"| Problem | {' | '.join(solvers)} |\n|{' --- |' * 7}")
    is_behind = False
    for path in paths:
        formula, table, values = read_nonlinear(path)
        cells = []
        for start in (values.iloc[0].to_dict(), values.iloc[1].to_dict()):
            found = [nls_in_rlike(formula, table, start), *nls_in_r(formula, table, start)]
            digits = [
                [
                    min(abs(correct_digits(one[at], values.iloc[2 + at].to_numpy())), NONLINEAR_DIGITS)
                    for at in (0, 1)
                ]
                for one in found
            ]
            cells += [
                "stops" if np.isnan(one).all() else "{} ({})".format(*both)
                for one, both in zip(found, digits, strict=True)
            ]
            # The certified values are rounded, so past ten digits a lead is luck.
            is_behind |= digits[0][0] < min(max(digits[1][0], digits[2][0]), NONLINEAR_DIGITS - 1)
        print(f"| {path.stem} | {' | '.join(cells)} |")
    return bool(is_behind)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.nist", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds Filip.dat and the others, or Misra1a.dat and the others"
    )
    paths = sorted(parser.parse_args().folder.glob("*.dat"))
    if not paths:
        parser.error("the folder has no .dat file")
    if "Nonlinear Least Squares" in paths[0].read_text():
        sys.exit(compare_nonlinear(paths))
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
