"""Known disagreements on pcr and plsr."""

from tests.differential.comparing import is_finite, paired_numbers, same_as_shown
from tests.differential.kinds.kind import Gap, Remedy, reference, rlike_refuses
from tests.differential.kinds.linear import MISSING

REPORTS = "summary explvar coef predict RMSEP"
MIXED_UNITS = "spread_ratio(fit) > 1e10"


def _with_the_subsets_missing_rows(step, outcome):
    question = f"length(attr(rows_of(quote({outcome.trial.fit.removeprefix('fit <- ')})), 'na.action'))"
    count = int(outcome.trial.numbers(question)[0])
    lines = [line for line in step["text"] if MISSING not in line]
    return step | {"text": lines + [f"({count} observations {MISSING})"] * bool(count)}


REMEDIES = [
    Remedy("listed: pcr and plsr stop at the rank", "pls", REPORTS, r="up_to_the_rank()"),
    Remedy(
        "listed: unused levels get no column",
        "pls",
        f"pcr plsr {REPORTS}",
        when=r"d\$`?f1",
        r="without_unused_levels()",
    ),
    Remedy(
        "R's error: pls calls rows outside the subset missing",
        "pls",
        "summary",
        when="subset",
        edit=_with_the_subsets_missing_rows,
    ),
]


def _other_numbers(outcome):
    """The printed numbers of rlike and R that still differ under every remedy."""
    step = reference(outcome, [remedy for remedy in REMEDIES if remedy.names(outcome)])
    pairs = paired_numbers(outcome.text.splitlines(), step.get("text", [])) or []
    return [pair for pair in pairs if not same_as_shown(*pair)]


def past_the_rank_of_a_fold(outcome):
    """The numbers that differ are cross-validated errors that R makes over 1e6 times as large."""
    pairs = _other_numbers(outcome)
    return pairs and all(is_finite(a) and (not is_finite(b) or float(b) > 1e6 * float(a)) for a, b in pairs)


def exact_fit(outcome):
    """The errors that differ are, on both sides, under 1e-9 of the response's spread."""
    errors = ", ".join(number for pair in _other_numbers(outcome) for number in pair)
    return errors and outcome.trial.holds(f"max({errors}) < 1e-9 * sd(model.response(model.frame(fit)))")


def in_mixed_units(outcome):
    return not outcome.error and "scale" not in outcome.trial.fit and outcome.trial.holds(MIXED_UNITS)


KINDS = [
    *REMEDIES,
    Gap("R's components go past the rank of a fold", "pls", "summary RMSEP", past_the_rank_of_a_fold),
    Gap("the last component fits exactly", "pls", "summary RMSEP", exact_fit),
    Gap(
        "rlike refuses a factor with one level in use",
        "pls",
        "pcr plsr",
        rlike_refuses("only one level", "any(lengths(lapply(rows_of(fit$call), unique)) == 1)"),
    ),
    Gap("R's components lose columns in very small units", "pls", REPORTS, in_mixed_units),
    Gap(
        "rlike refuses columns that rounding hides",
        "pls",
        "pcr plsr",
        rlike_refuses("hides a component", MIXED_UNITS),
    ),
]
