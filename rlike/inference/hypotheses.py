"""Tests of linear hypotheses about coefficients."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, confidence_level, match_option, one_number
from rlike.arrays import Floats, is_text
from rlike.design.samples import ALTERNATIVES
from rlike.errors import InputError, listing
from rlike.fits.estimates import Estimates
from rlike.fits.forwarding import applies, method_of
from rlike.formulas.terms import Formula
from rlike.inference.autocorrelated import NeweyWest, vcovHAC
from rlike.inference.combinations import Combinations, interval_ends
from rlike.inference.comparison import f_tail
from rlike.inference.equations import equation_text, read_hypotheses, side_text
from rlike.inference.wald import SIDES, estimates_of, t_bound, t_tail
from rlike.numerics.triangle import column_norms, triangularize
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest
from rlike.rtext import NAN
from rlike.supplied import call_supplied

if TYPE_CHECKING:
    from rlike.inference.estimated import Estimated

Hypotheses: TypeAlias = "str | Sequence[str] | ArrayLike"
Covariance: TypeAlias = "str | Formula | ArrayLike | Callable[..., ArrayLike] | None"
# The names of modelsummary and fixest, with the arguments of vcovHC or the function that each stands for.
_NAMED: dict[str, str | Callable[..., ArrayLike] | None] = {
    "classical": None,
    "iid": None,
    "robust": "HC3",
    "stata": "HC1",
    "hetero": "HC1",
    **{kind: kind for kind in ("HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5")},
    "HAC": vcovHAC,
    "NeweyWest": NeweyWest,
}
# A covariance whose least eigenvalue is below this share of its greatest, against the fit's own, is singular.
_SINGULAR = 1e-12
_SINGULAR_COVARIANCE = (
    "The covariance matrix is singular for these hypotheses, or has a negative variance. With "
    "clustered errors, there must be more clusters than hypotheses."
)


def wald_statistic(estimates: Estimates, matrix: Floats, rhs: Floats) -> float:
    """(Lb - r)' (L V L')^-1 (Lb - r), for hypotheses L over the estimable coefficients."""
    gaps = matrix @ estimates.values[estimates.estimable] - rhs
    root = triangularize((matrix @ estimates.root).T)
    if (np.abs(root.diagonal()) <= 1e-10 * column_norms(root)).any():
        if np.linalg.matrix_rank(matrix) == len(matrix):
            raise InputError(_SINGULAR_COVARIANCE)
        raise InputError("The hypotheses are not independent: one is empty, or follows from the others.")
    if estimates.supplied is None:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.sum(np.linalg.solve(root.T, gaps) ** 2) / estimates.scale)
    covariance = estimates.covariance(matrix)
    if not np.isfinite(covariance).all():
        return NAN
    # Rounding hides that G clusters give a covariance of rank G - 1 at most, so it is measured.
    inverse = np.linalg.inv(root)
    eigenvalues = np.linalg.eigvalsh(inverse.T @ covariance @ inverse)
    if eigenvalues[0] <= _SINGULAR * eigenvalues[-1]:
        raise InputError(_SINGULAR_COVARIANCE)
    return float(gaps @ np.linalg.solve(covariance, gaps))


def denominator_df(estimates: Estimates, matrix: Floats, error_df: float | None) -> float:
    """A Wald F test has the degrees of freedom of the t tests or, where those are z tests, `error_df`."""
    df = estimates.df_of(matrix)
    return error_df if error_df is not None and df == np.inf else df


def hypothesis_table(
    fit: "Estimated",
    hypotheses: Hypotheses,
    rhs: ArrayLike | None,
    test: str,
    vcov: Covariance,
    singular_ok: bool,
    rss: float | None = None,
) -> AnovaTable:
    """car's table. Given the `rss` of a least-squares fit, it also has the sums of squares."""
    test = match_option(test, "test", ("F", "Chisq"))
    estimates, error_df = estimates_under(fit, vcov, "linearHypothesis"), fit._error_df
    if not singular_ok:
        estimates.require_full_rank("Remove them, or pass singular_ok=True.")
    if error_df == 0:
        raise InputError("The model has no residual degrees of freedom, so nothing can be tested.")
    matrix, targets = read_hypotheses(hypotheses, rhs, estimates.estimable_names)
    statistic, count = wald_statistic(estimates, matrix, targets), len(matrix)
    if test == "F":
        error_df = denominator_df(estimates, matrix, error_df)
    columns: dict[str, ArrayLike] = {} if error_df is None else {"Res.Df": [error_df + count, error_df]}
    if rss is None or vcov is not None:
        columns["Df"] = [np.nan, count]
    else:
        extra = statistic * estimates.scale
        columns |= {"RSS": [rss + extra, rss], "Df": [np.nan, count], "Sum of Sq": [np.nan, extra]}
    p_value = float(
        f_tail(np.array(statistic / count), count, error_df if error_df and test == "F" else np.inf)
    )
    columns |= {
        test: [np.nan, statistic / count if test == "F" else statistic],
        f"Pr(>{test})": [np.nan, p_value],
    }
    names = estimates.estimable_names
    equations = [equation_text(row, target, names) for row, target in zip(matrix, targets, strict=True)]
    note = [] if vcov is None else ["Note: Coefficient covariance matrix supplied.\n"]
    models = f"Model 1: restricted model\nModel 2: {fit.formula()}\n"
    return AnovaTable.of(columns, ["1", "2"], ["\nLinear hypothesis test:", *equations, "", models, *note])


def names_clusters(vcov: object) -> bool:
    return isinstance(vcov, Formula) or (isinstance(vcov, str) and vcov.lstrip().startswith("~"))


def covariance_label(name: str) -> str:
    """What a table calls the covariance of this name. A model's own kinds are in capitals."""
    for key, kind in _NAMED.items():
        if key.lower() == name.lower():
            return "IID" if kind is None else kind if isinstance(kind, str) else key
    return name.upper()


def with_options(vcov: Covariance, cluster: object = None, **options: object) -> Covariance:
    """`vcov` with these arguments, as a function of the fit. Clusters alone mean `vcovCL`.

    A formula such as "~ firm" names the clusters, and a name such as "HC1" stands for its function.
    """
    if names_clusters(vcov):
        if cluster is not None:
            raise InputError("Both 'vcov' and 'cluster' name clusters. Give one of them.")
        vcov, cluster = None, vcov
    if isinstance(vcov, str):
        vcov = _named_covariance(vcov, cluster is not None)
    if cluster is not None:
        vcov = _by_clusters if vcov is None else vcov
        options["cluster"] = cluster
    if not options:
        return vcov
    if not callable(vcov):
        name = next(iter(options))
        example = "vcovCL" if name == "cluster" else "vcovHC"
        raise InputError(f"'{name}' goes with a function as 'vcov', such as {example}.")
    return partial(vcov, **options)


def _named_covariance(name: str, is_clustered: bool) -> Callable[..., ArrayLike] | None:
    known = {key.lower(): kind for key, kind in _NAMED.items()}
    if name.lower() not in known:
        names = ", ".join(f'"{key}"' for key in _NAMED)
        raise InputError(
            f"""'vcov' must be a matrix, a function of the fit, clusters such as "~ firm", or one of """
            f"{names}, not {name!r}."
        )
    kind = known[name.lower()]
    if is_clustered and not isinstance(kind, str):
        raise InputError(f"vcov={name!r} takes no 'cluster'. Give one of them.")
    return (
        partial(_by_method, "vcovCL" if is_clustered else "vcovHC", type=kind)
        if isinstance(kind, str)
        else kind
    )


def _by_clusters(fit: object, **options: object) -> ArrayLike:
    """For clusters that were named without a kind of covariance."""
    return _by_method("vcovCL", fit, **options)


def _by_method(name: str, fit: object, **options: object) -> ArrayLike:
    """A model with small-sample factors of its own overrides the method."""
    return cast(ArrayLike, method_of(fit, name)(**options))


def estimates_under(fit: object, vcov: Covariance, verb: str, cluster: object = None) -> Estimates:
    """The fit's estimates under `vcov`: a name, clusters, a matrix or a function. None is its own.

    Every verb that takes a covariance reads it here. A model with kinds of standard errors of its own defines
    `_estimates_by(vcov, cluster)`, which gives None for the kinds that it leaves to the sandwiches.
    """
    estimates = estimates_of(fit, verb)
    if isinstance(vcov, partial) and vcov.func is _by_clusters and vcov.keywords.keys() == {"cluster"}:
        cluster, vcov = vcov.keywords["cluster"], None
    if own := method_of(fit, "_estimates_by")(vcov, cluster) if applies(fit, "_estimates_by") else None:
        return cast(Estimates, own)
    vcov = with_options(vcov, cluster)
    if vcov is None:
        return estimates
    given = call_supplied(vcov, "vcov", "the fit, such as vcovHC", fit) if callable(vcov) else vcov
    if isinstance(given, pd.DataFrame) and (is_text(given.index) or is_text(given.columns)):
        rows, columns = (_places(labels, estimates.estimable_names) for labels in given.axes)
        given = given.iloc[rows, columns]
    matrix = as_numbers(given, "vcov")
    if matrix.shape != (rank := estimates.rank, rank):
        raise InputError(f"'vcov' must be {rank} by {rank}, but its shape is {matrix.shape}.")
    return estimates.under(matrix)


def _places(labels: "pd.Index[str]", names: Sequence[str]) -> list[int] | slice:
    """Where the coefficients are among the labels of a covariance matrix, in which a:b may be b:a."""
    if not is_text(labels) or labels.tolist() == list(names):
        return slice(None)
    found = {term_key(label): at for at, label in enumerate(labels)}
    absent = [name for name in names if term_key(name) not in found]
    if absent or len(found) < len(labels):
        problem = f"it lacks {listing(absent)}" if absent else "some of them repeat"
        raise InputError(
            f"The labels of 'vcov' are not this model's coefficients: {problem}. If it is for this model, "
            "in the order of coef(fit), pass vcov.to_numpy()."
        )
    return [found[term_key(name)] for name in names]


def term_key(name: str) -> tuple[str, ...]:
    """The same for a:b and b:a."""
    return tuple(sorted(name.split(":")))


def contrast_t_test(
    fit: "Estimated", c: Hypotheses, rhs: float, alternative: str, conf_level: float, vcov: Covariance
) -> HTest:
    """The t test and interval of c'b. In a rank-deficient fit, c'b must be estimable."""
    alternative = match_option(alternative, "alternative", ALTERNATIVES)
    level, estimates = confidence_level(conf_level, "conf_level"), estimates_under(fit, vcov, "contrast_test")
    matrix, moved = read_hypotheses(c, None, estimates.names, "c")
    if len(matrix) != 1 or not matrix.any():
        raise InputError("'c' must be one contrast, and not all zeros. For several use linearHypothesis().")
    if names := list(compress(estimates.aliased_names, estimates.not_estimable(matrix)[0])):
        raise InputError(
            f"The contrast is not estimable, because {listing(names)} is aliased with its terms."
        )
    found, side = Combinations.of(estimates, matrix).evaluated, SIDES[alternative]
    estimate, error, df = (float(part[0]) for part in (found.values, found.errors, found.df))
    if not error > 0:
        raise InputError("The fit leaves no residual variation, so the contrast has no standard error.")
    null = one_number(rhs, "rhs") + float(moved[0])
    statistic = (estimate - null) / error
    lower, upper = interval_ends(found, t_bound(1 - level, found.df, side), side)
    label = side_text(matrix[0], estimates.names)
    name = "t" if np.isfinite(df) else "z"
    return HTest(
        method=f"Contrast {name}-test",
        data_name=str(fit.formula()),
        p_value=float(t_tail(np.array([statistic]), found.df, side)[0]),
        statistics={name: statistic},
        parameters={"df": df} if np.isfinite(df) else {},
        estimates={label: estimate},
        null_values={label: null},
        alternative=alternative,
        conf_int=(float(lower[0]), float(upper[0])),
        conf_level=level,
        stderr=error,
    )
