"""Known disagreements on polr, multinom, lda, qda, zeroinfl and hurdle."""

from tests.differential.kinds.kind import Gap, Remedy

LIKELIHOOD_CALLS = "polr multinom zeroinfl hurdle coef sqrt deviance AIC fitted"


def runs_off(outcome):
    return bool(getattr(outcome.trial.namespace.get("fit"), "infinite", ()))


KINDS = [
    Remedy(
        "R's error: a likelihood's maximum and Hessian depend on the units, and on where the search stops",
        "categories zeros",
        LIKELIHOOD_CALLS,
        r="with_orthonormal_likelihoods()",
    ),
    Remedy(
        "R's error: lda takes a column of small numbers for a constant",
        "discriminants",
        "lda means prior predict",
        when=r"lda\(",
        r="with_standardized_lda()",
    ),
    Remedy(
        "listed: lda and qda drop a predictor's unused levels",
        "discriminants",
        "lda qda means prior predict",
        when='"unused"',
        r="with_levels_dropped()",
    ),
    Gap("Some estimates of classes or zeros are infinite", "categories zeros", LIKELIHOOD_CALLS, runs_off),
]
