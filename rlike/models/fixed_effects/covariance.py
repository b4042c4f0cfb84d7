"""fixest's kinds of standard errors, and its small-sample factors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlike.arguments import Setting, match_option, number, public
from rlike.arrays import Floats
from rlike.design.groups import Grouping
from rlike.errors import ArgumentError, InputError, warn
from rlike.formulas.terms import Formula
from rlike.models.fixed_effects.groups import dummy_leverages, exact_rank, is_nested, nominal_rank
from rlike.models.fixed_effects.regression import (
    LEVERAGE_ONE,
    Regression,
    cluster_meat,
    clustered_root,
    dense,
)
from rlike.numerics.blocks import Rows
from rlike.numerics.cluster_sums import intersections
from rlike.numerics.covariances import semidefinite_root
from rlike.numerics.ranks import joint_ranks

_KINDS = {
    **dict.fromkeys(("iid", "standard", "normal", "classical"), "IID"),
    **dict.fromkeys(("hetero", "white", "hc1", "stata"), "Heteroskedasticity-robust"),
    "hc2": "HC2",
    "hc3": "HC3",
}
_MOST_KEPT_SCORES = 20_000_000
WAYS = {"cluster": 1, "twoway": 2, "threeway": 3, "fourway": 4}


@dataclass(frozen=True)
class SmallSample(Setting):
    """The arguments of `ssc`."""

    K_adj: bool = True
    K_fixef: str = "nonnested"
    K_exact: bool = False
    G_adj: bool = True
    G_df: str = "min"
    t_df: str | float = "min"


@public
def ssc(
    K_adj: bool = True,
    K_fixef: str = "nonnested",
    K_exact: bool = False,
    G_adj: bool = True,
    G_df: str = "min",
    t_df: str | float = "min",
) -> SmallSample:
    """The small-sample factors of the standard errors of `feols`, `fepois` and `feglm`.

    Parameters
    ----------
    K_adj
        Whether to multiply the covariance by (n - 1) / (n - K), for K parameters.
    K_fixef
        Which fixed effects count in K: those "nonnested" in the clusters, "none", or the "full" set.
    K_exact
        Whether to count them by the rank of their dummies, which is less where groups are not connected.
    G_adj
        Whether to multiply a clustered covariance by G / (G - 1), for G clusters.
    G_df
        With several ways of clustering, G is the smallest count ("min") or each term's own ("conventional").
    t_df
        The degrees of freedom of clustered t tests: G - 1 ("min"), n - K ("conventional") or a number.

    Returns
    -------
    A value for the argument `ssc`.

    >>> from rlike import data, feols, se
    >>> fit = feols("invest ~ value | firm", data("Grunfeld"), cluster="~ firm", ssc=ssc(K_fixef="full"))
    >>> se(fit).round(4).tolist()
    [0.0384]
    """
    choices = ("min", "conventional")
    return SmallSample(
        bool(K_adj),
        match_option(
            "nonnested" if K_fixef == "nested" else K_fixef, "K_fixef", ("nonnested", "none", "full")
        ),
        bool(K_exact),
        bool(G_adj),
        match_option(G_df, "G_df", choices),
        match_option(t_df, "t_df", choices) if isinstance(t_df, str) else number(t_df, "t_df", 1),
    )


def small_sample(given: object, otherwise: SmallSample) -> SmallSample:
    if given is not None and not isinstance(given, SmallSample):
        raise ArgumentError("'ssc' must be made by ssc(), as in ssc=ssc(K_adj=False).")
    return given or otherwise


def is_own_choice(vcov: object, cluster: object) -> bool:
    """Whether `read_choice` takes this `vcov` by name."""
    if not isinstance(vcov, str | Formula):
        return False
    return "~" in str(vcov) or str(vcov).lower() in (WAYS if cluster is not None else _KINDS | WAYS)


def read_choice(vcov: object, cluster: object, se: object) -> tuple[object, object]:
    """The kind of errors, and the clusters that were named. The kind is a label, one of `WAYS`, a matrix, a
    function, or None if the arguments do not say.
    """
    if se is not None and vcov is not None:
        raise ArgumentError("'se' is another name for 'vcov'. Give one of them.")
    vcov = repr(vcov) if isinstance(vcov, Formula) else se if vcov is None else vcov
    if isinstance(vcov, str):
        name, tilde, right = (text.strip() for text in vcov.partition("~"))
        key = name.lower() or "cluster"
        if key not in (WAYS if tilde else _KINDS | WAYS):
            raise InputError(
                """'vcov' must be "iid", "hetero", "hc2", "hc3", "cluster", "twoway", clusters such as """
                f""""~ firm", a matrix or a function of the fit, not {vcov!r}."""
            )
        if tilde and cluster is not None:
            raise InputError("Both 'vcov' and 'cluster' name clusters. Give one of them.")
        vcov, cluster = _KINDS.get(key, key), f"~{right}" if tilde else cluster
    if cluster is not None and vcov is not None and not (isinstance(vcov, str) and vcov in WAYS):
        raise InputError(
            "'cluster' asks for clustered errors, and 'vcov' for another kind. Give one of them."
        )
    return vcov if cluster is None else "cluster", cluster


@dataclass(frozen=True)
class StandardErrors:
    """A covariance, as a `root` or a `supplied` matrix, with the degrees of freedom of its tests."""

    kind: str
    clusters: tuple[Grouping, ...]
    factors: SmallSample
    root: Floats
    df: float
    supplied: Floats | None = None

    @property
    def cluster_names(self) -> str:
        return " & ".join("^".join(one.levels.names) for one in self.clusters)

    @property
    def label(self) -> str:
        return f"Clustered ({self.cluster_names})" if self.clusters else self.kind


def errors_of(
    regression: Regression,
    fixed: Sequence[Grouping],
    kind: str,
    clusters: tuple[Grouping, ...],
    factors: SmallSample,
    variance: float,
    has_z_tests: bool,
) -> StandardErrors:
    """`variance` is that of a row of weight one, before the small-sample factor."""
    n, rank, root = regression.n, regression.solution.rank, regression.covariance_root()
    count = rank + _absorbed_count(fixed, clusters, factors)
    if count >= n and root.size:
        raise InputError(
            f"The model has {count:,} parameters, fixed effects included, for {n:,} rows. That leaves no "
            "degrees of freedom for standard errors."
        )
    df: float = n - count
    scale = (n - 1) / max(df, 1) if factors.K_adj else 1.0
    if not root.size:
        pass
    elif kind == "IID":
        root = root * math.sqrt(variance * scale)
    elif clusters:
        fewest = min(one.levels.count for one in clusters)
        root = _clustered_root(regression, clusters, factors, fewest) * math.sqrt(scale)
        df = fewest - 1 if factors.t_df == "min" else df
    elif kind in ("HC2", "HC3"):
        rest = 1 - regression.leverages() - dummy_leverages(fixed, regression.system.columns.weights)
        if (rest < 1 - LEVERAGE_ONE).any():
            raise InputError(f'{kind} errors are undefined, because a row has leverage one. Use "hetero".')
        root = root @ semidefinite_root(regression.row_meat(rest ** (-1 if kind == "HC2" else -2)))
    else:
        root = root @ semidefinite_root(regression.row_meat() * (n / df if factors.K_adj else 1.0))
    df = df if isinstance(factors.t_df, str) else factors.t_df
    return StandardErrors(kind, clusters, factors, root, math.inf if has_z_tests else df)


def _absorbed_count(fixed: Sequence[Grouping], clusters: Sequence[Grouping], factors: SmallSample) -> int:
    if factors.K_fixef == "none":
        return 0
    if factors.K_fixef == "nonnested" and fixed:
        others = [one for one in fixed if not any(is_nested(one, way) for way in clusters)]
        if len(others) < len(fixed):
            return max(exact_rank(others) if factors.K_exact else nominal_rank(others), 1)
    return exact_rank(fixed) if factors.K_exact else nominal_rank(fixed)


def _clustered_root(
    regression: Regression, clusters: Sequence[Grouping], factors: SmallSample, fewest: int
) -> Floats:
    root = regression.covariance_root()
    meat, scores = np.zeros_like(root), regression.score_rows()
    if len(clusters) > 1 and scores.count * scores.width <= _MOST_KEPT_SCORES:
        scores = Rows.of(dense(scores))
    for sign, way in intersections(len(clusters)):
        codes, count = clusters[way[0]].codes, clusters[way[0]].levels.count
        if len(way) > 1:
            codes, count = joint_ranks([clusters[at].codes for at in way])
        size = fewest if factors.G_df == "min" else count
        part = cluster_meat(scores, codes, count)
        meat += sign * part * (size / (size - 1) if factors.G_adj else 1.0)
    eigenvalues = np.linalg.eigvalsh(meat)
    if len(clusters) == 1 or eigenvalues[0] >= -1e-12 * eigenvalues[-1]:
        return root @ clustered_root(meat)
    warn("The multiway covariance had negative eigenvalues, which were set to zero.")
    return semidefinite_root(root @ meat @ root.T)
