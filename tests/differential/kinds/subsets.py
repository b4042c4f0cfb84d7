"""Known disagreements on regsubsets. Brute force confirms the subsets, and then each report of them."""

import re
from dataclasses import dataclass

import numpy as np

import rlike
from tests.differential import proofs
from tests.differential.calls import option
from tests.differential.comparing import has_text, has_values, values
from tests.differential.kinds.kind import Gap, Proof, rlike_refuses


@dataclass(frozen=True)
class Search:
    """The problem as R builds it, and the subsets of rlike that brute force has confirmed."""

    names: list
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    intercept: bool
    subsets: proofs.Subsets
    which: np.ndarray
    rss: np.ndarray

    @property
    def rank(self):
        return proofs.rank(self.x, self.intercept)


def _problem(trial):
    question = f"subsets_problem({re.search(r'regsubsets.(.*?), data', trial.fit)[1]}, d)"
    step = trial.opinion([question])[question]
    return (step["labels"][1][:-2], values(step)) if len(step.get("shape", ())) == 2 else (None, None)


def _search(trial):
    names, table = _problem(trial)
    if table is None:
        return None
    x, y, weights, intercept = table[:, :-2], table[:, -2], table[:, -1], "intercept" not in trial.fit
    which = rlike.summary(trial.namespace["fit"]).which
    if list(which.columns[intercept:]) != names:
        return None
    which, subsets = which[names].to_numpy(), proofs.Subsets(x, y, weights, intercept)
    rss = np.array([subsets.rss([np.flatnonzero(row)])[0] for row in which])
    forced, method = [0] * ("force.in" in trial.fit), option(trial.fit, "method", "exhaustive")
    search = Search(names, x, y, weights, intercept, subsets, which, rss)
    sizes = range(len(forced) + 1, min(option(trial.fit, "nvmax", 8), search.rank) + 1)
    is_right = subsets.confirm(which, method, forced, sizes, option(trial.fit, "nbest", 1))
    return search if is_right else None


def _criterion(search, name):
    n, rss, total = len(search.y), search.rss, search.subsets.total
    k, left = search.which.sum(axis=1) + search.intercept, n - search.rank - search.intercept
    variance = search.subsets.full_rss() / left if left > 0 else np.nan
    with np.errstate(all="ignore"):
        return {
            "rss": rss,
            "rsq": 1 - rss / total,
            "adjr2": np.where(n > k, 1 - rss / total * (n - search.intercept) / (n - k), np.nan),
            "cp": rss / variance - n + 2 * k,
            "bic": n * np.log(rss / total) + k * np.log(n),
        }[name]


def _has_coefficients(outcome, search):
    if len(search.which) < 2:
        return False
    chosen, root = search.which[1], np.sqrt(search.weights)
    x, y = search.x[:, chosen], search.y
    centres = [np.average(part, 0, search.weights) * search.intercept for part in (x, y)]
    scaled, lengths = proofs.standardized((x - centres[0]) * root[:, None], centre=False)
    slopes = np.linalg.lstsq(scaled, (y - centres[1]) * root)[0] / lengths
    first = [centres[1] - centres[0] @ slopes] * search.intercept
    names = ["(Intercept)"] * search.intercept + np.array(search.names)[chosen].tolist()
    return has_values(outcome, [*first, *slopes], 1e-7, [names])


def _has_printout(outcome, search):
    trial, lines = outcome.trial, outcome.text.splitlines()
    width, sizes = len(search.names), search.which.sum(axis=1)
    head = [
        "Subset selection object",
        f"Call: regsubsets.formula({trial.fit.partition('regsubsets(')[2]}",
        f"{width} Variables" + " (and intercept)" * search.intercept,
        "Forced in Forced out",
        *(f"{name} {not at and 'force.in' in trial.fit} FALSE" for at, name in enumerate(search.names)),
        f"{option(trial.fit, 'nbest', 1)} subsets of each size up to "
        f"{min(option(trial.fit, 'nvmax', 8), width)}",
        "Selection Algorithm: " + option(trial.fit, "method", "exhaustive"),
    ]
    head = [re.sub("(True|False) FALSE$", lambda match: match[0].upper(), line) for line in head]
    head[-1] = head[-1].replace("seqrep", "'sequential replacement'")
    end = next((at + 1 for at, line in enumerate(lines) if line.startswith("Selection Alg")), 0)
    # The table of stars is cut into blocks of columns, each with a line of names above its rows.
    expected, start = [], 0
    for row in lines[end + 1 :: len(sizes) + 1]:
        block = slice(start, start := start + row.count('"') // 2)
        expected.append(" ".join(search.names[block]))
        for at, (size, chosen) in enumerate(zip(sizes, search.which[:, block], strict=True)):
            stars = " ".join('"*"' if is_in else '" "' for is_in in chosen)
            expected.append(f"{size} ( {(sizes[: at + 1] == size).sum()} ) {stars}")
    return start == width and has_text(lines, [*head, *expected])


def _is_confirmed(outcome, search):
    if outcome.verb == "regsubsets":
        return not outcome.text
    if outcome.verb == "coef":
        return _has_coefficients(outcome, search)
    if outcome.text:
        return _has_printout(outcome, search)
    return has_values(outcome, _criterion(search, outcome.call.partition("$")[2]), 1e-7)


def confirmed(cause):
    """A check by brute force, for the searches of which `cause(trial, search)` holds."""

    def check(outcome):
        search = outcome.trial.once(_search)
        return search and cause(outcome.trial, search) and _is_confirmed(outcome, search)

    return check


def _is_dependent(trial, search):
    return search.rank < len(search.names) or len(search.y) - 2 < len(search.names)


def _has_other_columns(trial, search):
    return not trial.holds(f"fit$np - fit$intercept == {len(search.names)}")


def _has_zero_weights(trial, search):
    return "w" in trial.namespace and not np.all(trial.namespace["w"])


def _is_forced(trial, search):
    return re.search("intercept|force.in", trial.fit)


def _has_other_sums(trial, search):
    return trial.outcomes["summary(fit)$rss"].difference


def exact_fit(outcome):
    """A subset leaves no residual but rounding error, which its criteria magnify."""
    search = not outcome.error and outcome.trial.once(_search)
    return search and search.rss.min() < 1e-20 * search.subsets.total


def too_few_rows(outcome):
    table = _problem(outcome.trial)[1]
    return rlike_refuses("Backward search starts")(outcome) and len(table) <= table.shape[1] - 1


CAUSES = {
    "listed: regsubsets with dependent columns or too few rows": _is_dependent,
    "listed: regsubsets gives unused levels no column": _has_other_columns,
    "R's error: leaps counts rows of weight zero": _has_zero_weights,
    "R's error: leaps with forced columns or no intercept": _is_forced,
    "listed: seqrep finds other subsets": lambda trial, _: (
        "seqrep" in trial.fit and _has_other_sums(trial, _)
    ),
    "R's error: leaps misses the best subsets, or their sums of squares": _has_other_sums,
}
KINDS = [
    *(
        Proof(name, "regsubsets", "regsubsets summary coef", confirmed(cause))
        for name, cause in CAUSES.items()
    ),
    Gap("a subset fits exactly", "regsubsets", "summary", exact_fit),
    Gap("rlike refuses a backward search with too few rows", "regsubsets", "regsubsets", too_few_rows),
]
