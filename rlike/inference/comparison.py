"""The parts of anova for several fits that every model shares."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from rlike.arrays import Bools, Floats, Ints
from rlike.design.frame import FormulaData
from rlike.design.samples import variables
from rlike.design.variables import rows_of
from rlike.errors import ArgumentError, InputError
from rlike.expressions.values import Factor, Value, array_of
from rlike.fits.fit import Fit
from rlike.reports.anova_table import AnovaTable
from rlike.rtext import as_nan


def check_comparable(fits: Sequence[Fit]) -> None:
    """Fits can be compared only if they are of one kind, on the same rows, response and weights."""
    first = fits[0]
    for number, fit in enumerate(fits[1:], 2):
        if not isinstance(fit, Fit) or not (isinstance(fit, type(first)) or isinstance(first, type(fit))):
            raise ArgumentError(
                f"anova compares fits of one kind, but argument {number} is a {type(fit).__name__}."
            )
        check_same_rows(first.formula_data, fit.formula_data, number)


def table_of_fits(fits: Sequence[Fit], title: str, columns: Mapping[str, Floats]) -> AnovaTable:
    """A numbered row for each fit, under the list of their formulas."""
    width = len(str(len(fits)))
    models = [f"Model {number:{width}}: {fit.formula()}" for number, fit in enumerate(fits, 1)]
    return AnovaTable.of(columns, [str(at + 1) for at in range(len(fits))], [title, "\n".join(models)])


def changes(values: Sequence[float]) -> Floats:
    """The fall in a quantity from each model to the next."""
    return np.concatenate([[np.nan], -np.diff(values)])


def deviance_changes(deviances: Sequence[float], df: Sequence[float]) -> Floats:
    """As `changes`, with an exact zero between two spellings of one model."""
    change = changes(deviances)
    return np.where((changes(df) == 0) & (np.abs(change) < 1e-10 * np.array(deviances)), 0.0, change)


def change_tests(test: str, df: Floats, change: Floats, scale: float, scale_df: float) -> dict[str, Floats]:
    """The columns of the "F" test of changes in deviance, or else the chi-squared; blank without a test."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = change * np.sign(df) / scale
        tested = (np.abs(df) > 0) & ~(scaled < 0)
        if test != "F":
            return {"Pr(>Chi)": blank_unless(tested, special.chdtrc(np.abs(df), scaled))}
        ratio = scaled / np.abs(df)
    return {
        "F": blank_unless(tested, ratio),
        "Pr(>F)": blank_unless(tested, f_tail(ratio, np.abs(df), scale_df)),
    }


def mallows_cp(deviances: Floats, df: Floats, n: int, scale: float) -> dict[str, Floats]:
    """The column of test="Cp", for models with these residual degrees of freedom."""
    return {"Cp": as_nan(deviances + 2 * scale * (n - df))}


def blank_unless(tested: Bools, values: Floats) -> Floats:
    """A test that does not apply is a blank in the table, and one that is undefined is NaN."""
    return np.where(tested, as_nan(values), np.nan)


def f_tail(ratio: Floats, df: Floats | float, scale_df: Floats | float) -> Floats:
    """The upper tail of F, also for a known scale, which has infinite degrees of freedom."""
    known = np.isinf(scale_df)
    with np.errstate(invalid="ignore"):
        scaled = ratio * df
    return np.where(known, special.chdtrc(df, scaled), special.fdtrc(df, np.where(known, 1, scale_df), ratio))


def check_same_rows(first: FormulaData, other: FormulaData, number: int) -> None:
    """Refuses model `number` unless it has the first model's rows, response and weights, in any order."""
    if first.n != other.n:
        raise InputError(
            f"The models were fitted to different rows: model 1 to {first.n:,} and model {number} to "
            f"{other.n:,}. If missing values are the cause, fit both to na_omit() of the columns used."
        )
    if first.is_partitioned or other.is_partitioned:
        if first.fingerprint() != other.fingerprint():
            raise InputError(f"Models 1 and {number} were fitted to different rows, responses or weights.")
        return
    same_labels = first.index.equals(other.index)
    order = None if same_labels else matching_order(first, other)
    if not _equal(first.response, other.response and rows_of(other.response, order)):
        if first.response_name != other.response_name:
            raise InputError(
                f"The models have different responses, '{first.response_name}' and '{other.response_name}'."
            )
        raise InputError(f"Models 1 and {number} were fitted to different rows of '{first.response_name}'.")
    if not same_labels and order is None and (name := _differing_input(first, other)):
        raise InputError(f"Models 1 and {number} were fitted to different rows of '{name}'.")
    if not same_labels and order is None and _are_other_rows_of_one_table(first, other):
        raise InputError(f"Models 1 and {number} were fitted to different rows of the data.")
    ones = np.ones(first.n)
    ours, theirs = (ones if data.weights is None else data.weights for data in (first, other))
    if not np.allclose(ours, theirs if order is None else theirs[order], rtol=1e-12, atol=0):
        raise InputError(f"Models 1 and {number} have different weights, so their fits cannot be compared.")


def matching_order(first: FormulaData, other: FormulaData) -> Ints | None:
    """Where the first's rows are in the other, if it has the same rows shuffled."""
    if not (first.index.is_unique and other.index.is_unique):
        return None
    order = other.index.get_indexer(first.index)
    # Labels that were reset after sorting are the same set, but no longer the same rows.
    is_shuffle = order.min() >= 0 and _equal(
        first.response, other.response and rows_of(other.response, order)
    )
    return order if is_shuffle else None


def _are_other_rows_of_one_table(first: FormulaData, other: FormulaData) -> bool:
    """A response of few values can be equal by chance in two sets of rows."""
    return first.predictors.labels.equals(other.predictors.labels) and not first.index.isin(other.index).all()


def _differing_input(first: FormulaData, other: FormulaData) -> str | None:
    ours, theirs = variables(first), variables(other)
    for name in ours.keys() & theirs.keys() & first.design.inputs.keys():
        if not _equal(ours[name], theirs[name]):
            return name
    return None


def _equal(one: Value | None, two: Value | None) -> bool:
    if one is None or two is None or array_of(one).shape != array_of(two).shape:
        return False
    if isinstance(one, Factor) and isinstance(two, Factor):
        return np.array_equal(np.array(one.levels)[one.codes], np.array(two.levels)[two.codes])
    return np.allclose(array_of(one), array_of(two), rtol=1e-12, atol=0)


def ratio_p_values(ratios: Floats, df: Floats) -> Floats:
    """Of likelihood ratio tests. They are blank where no parameter is added."""
    with np.errstate(invalid="ignore"):
        return np.where(df > 0, special.chdtrc(df, np.maximum(ratios, 0)), np.nan)
