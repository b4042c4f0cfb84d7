"""nlme's anova: F tests of one fit's terms, and likelihood-ratio tests between fits."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import solve_triangular

from rlike.arguments import as_numbers
from rlike.arrays import Floats, Labels, as_index, numerals
from rlike.calls.sites import distinct_names
from rlike.errors import ArgumentError, InputError, caller_frame, listing
from rlike.fits.estimates import Estimates
from rlike.inference.comparable import check_same_observations
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import term_key, wald_statistic
from rlike.inference.wald import coefficient_positions
from rlike.models.linear.fit import LinearFit
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import Table, format_numbers, numeric_table, numeric_vector, round_to, zapsmall

if TYPE_CHECKING:
    from rlike.models.structured_errors.base import StructuredFit

_TIDY_NAMES = {"numDF": "num.df", "denDF": "den.df", "F-value": "statistic", "L.Ratio": "statistic"}


class TestTable(PrintedFrame):
    """A DataFrame that prints as nlme's table of tests. Its slices are plain DataFrames."""

    __test__ = False
    _metadata: ClassVar[list[str]] = ["heading"]
    _default_digits: ClassVar[int] = 7
    heading: tuple[Section, ...] = ()

    @classmethod
    def of(cls, columns: Mapping[str, Any], rows: Labels, heading: Sequence[Section] = ()) -> "TestTable":
        found = cls(dict(columns), index=as_index(rows))
        found.heading = tuple(heading)
        return found

    def tidy(self) -> pd.DataFrame:
        """The table under broom's names."""
        names = _TIDY_NAMES | {"p-value": "p.value"}
        return pd.DataFrame(self).rename(columns=names).rename_axis("term").reset_index()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self.heading
        cells = [_cells(str(name), column, digits) for name, column in self.items()]
        yield Table(cells, list(map(str, self.index)), list(map(str, self.columns)))


def _cells(name: str, column: "pd.Series[Any]", digits: int) -> list[str]:
    if column.dtype.kind not in "fiu":
        return list(map(str, column))
    values = column.to_numpy(float)
    values = round_to(values, 4) if name == "p-value" else zapsmall(values, digits)
    cells, is_known = np.full(len(values), "", object), ~np.isnan(values)
    cells[is_known] = format_numbers(values[is_known], digits)
    cells[(values == 0) & (name == "p-value")] = "<.0001"
    return list(cells)


def wald_table(fit: "StructuredFit", estimates: Estimates, type: str, terms: Any, weights: Any) -> TestTable:
    if terms is not None and weights is not None:
        raise ArgumentError("Give 'Terms' or 'L', and not both.")
    labels = ("(Intercept)", *fit.terms.term_labels)
    shown, each_df = np.unique(estimates.terms), fit._term_df
    is_mixed = callable(estimates.df)
    heading: list[Section] = [] if is_mixed else [f"Denom. DF: {each_df[0]:.0f} "]
    rows: Labels = [labels[at] for at in shown]
    own = [np.eye(estimates.rank)[estimates.terms == at] for at in shown]
    if terms is not None:
        chosen = _chosen_terms(terms, list(rows))
        heading.append(f"{' ' * (not is_mixed)}F-test for: {', '.join(rows[at] for at in chosen)} ")
        own, df = [np.vstack([own[at] for at in chosen])], _shared_df(each_df[shown[chosen]], "Terms")
    elif weights is not None:
        own = [_combinations(weights, estimates.names)]
        heading += [
            f"{' ' * (not is_mixed)}F-test for linear combination(s)",
            _shown(own[0], estimates.names),
        ]
        df = _shared_df(np.broadcast_to(estimates.each_df(), estimates.rank)[own[0].any(axis=0)], "L")
    else:
        df = each_df[shown]
    counts = np.array([len(one) for one in own])
    if type == "sequential" and terms is None and weights is None:
        effects = solve_triangular(estimates.root, estimates.values) ** 2 / estimates.scale
        ratios = np.bincount(estimates.terms, effects)[shown] / counts
    else:
        ratios = np.array([wald_statistic(estimates, one, np.zeros(len(one))) for one in own]) / counts
    columns = {"numDF": counts, **({"denDF": df.astype(int)} if is_mixed else {}), "F-value": ratios}
    tails = f_tail(ratios, counts.astype(float), np.where(df > 0, df, np.nan))
    return TestTable.of(columns | {"p-value": tails}, rows if terms is weights is None else ["1"], heading)


def _chosen_terms(terms: Any, labels: list[str]) -> list[int]:
    given = list(terms) if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    keys = [term_key(label) for label in labels]
    found = [
        int(one) - 1 if isinstance(one, numbers.Integral) else keys.index(key) if key in keys else -1
        for one in given
        for key in [term_key(str(one))]
    ]
    if not found or not all(0 <= at < len(labels) for at in found):
        raise InputError(f"'Terms' must be among {listing(labels)}, or their numbers from 1.")
    return list(dict.fromkeys(found))


def _shared_df(df: Floats, argument: str) -> Floats:
    if np.ptp(df):
        raise InputError(
            f"The effects in '{argument}' must all have the same denominator degrees of freedom."
        )
    return df[:1]


def _combinations(weights: Any, names: Sequence[str]) -> Floats:
    if isinstance(weights, Mapping | pd.Series):
        weights = pd.DataFrame([dict(weights.items())])
    given = np.atleast_2d(as_numbers(weights, "L"))
    matrix = np.zeros((len(given), len(names)))
    if isinstance(weights, pd.DataFrame):
        matrix[:, coefficient_positions(names, list(weights.columns), "L")] = given
    elif given.ndim == 2 and given.shape[1] <= len(names):
        matrix[:, : given.shape[1]] = given
    matrix = matrix[matrix.any(axis=1)]
    if not len(matrix) or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < len(matrix):
        raise InputError(f"'L' must hold independent combinations of the {len(names)} coefficients.")
    return matrix


def _shown(matrix: Floats, names: Sequence[str]) -> Section:
    used = np.flatnonzero(matrix.any(axis=0))
    labels = [names[at] for at in used.tolist()]
    if len(matrix) > 1:
        return numeric_table(matrix[:, used], numerals(len(matrix)), labels)
    return numeric_vector(matrix[0, used], labels if len(used) > 1 else None)


def comparison_table(fits: Sequence[Any], test: bool) -> TestTable:
    """As in R, a fit by lm is given the kind of likelihood that the first fit has."""
    is_reml = fits[0]._is_reml
    for number, fit in enumerate(fits, 1):
        if not (isinstance(fit, LinearFit) or hasattr(fit, "_optimum")):
            raise ArgumentError(f"Model {number} is not a fit by lme(), gls() or lm().")
        if getattr(fit, "_is_reml", is_reml) != is_reml:
            raise InputError('Fits by REML and by ML do not compare. Fit them all with method="ML".')
    likelihoods = [fit.logLik(is_reml) if isinstance(fit, LinearFit) else fit.logLik() for fit in fits]
    check_same_observations("the likelihood", fits, [fit.nobs() for fit in fits])
    if is_reml and test and len({frozenset(map(term_key, fit.coefficient_names)) for fit in fits}) > 1:
        raise InputError('REML cannot compare different fixed effects. Fit the models with method="ML".')
    values, counts = np.array(likelihoods), np.array([int(one.df) for one in likelihoods])
    sizes = np.array([fit.nobs() - is_reml * fit._estimates().rank for fit in fits])
    columns: dict[str, Any] = {"Model": np.arange(1, len(fits) + 1), "df": counts}
    columns |= {"AIC": 2 * counts - 2 * values, "BIC": np.log(sizes) * counts - 2 * values, "logLik": values}
    df = np.diff(counts, prepend=counts[0])
    if test and df.any():
        # A larger model that fits worse, as it can if the two are not nested, is no evidence for itself.
        ratios = np.where(df != 0, np.maximum(2 * np.diff(values, prepend=0) * np.sign(df), 0), np.nan)
        columns["Test"] = [f"{at} vs {at + 1}" * bool(step) for at, step in enumerate(df)]
        columns |= {"L.Ratio": ratios, "p-value": special.chdtrc(np.abs(df), ratios)}
    return TestTable.of(columns, distinct_names(caller_frame(), "anova", fits) or numerals(len(fits)))
