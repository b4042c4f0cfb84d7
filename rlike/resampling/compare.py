"""Several fits side by side: their coefficients, and their errors on the same test rows."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, as_index
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData, ModelData
from rlike.design.sources import run_once
from rlike.errors import ArgumentError, InputError, listing
from rlike.expressions.convert import as_value
from rlike.expressions.operands import Operand
from rlike.expressions.values import Factor, Value, array_of
from rlike.fits.fit import Fit
from rlike.formulas.nodes import Name
from rlike.pairing import paired
from rlike.reports.base import Report, Section
from rlike.resampling.classes import measured_by
from rlike.resampling.error_curves import scorable_rows
from rlike.resampling.tunable import tuning_at
from rlike.resampling.tuning import Tuning, read_like
from rlike.rtext import Table
from rlike.rtext.decimals import decimal_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_ERROR_ROWS = ["Test Error", "Std Error"]
_TINY = 1e-3


class Comparison(Report, pd.DataFrame):  # type: ignore[misc]  # The exports replace those of pandas.
    """A DataFrame with a column for each fit. A term that a fit leaves out is NaN, and prints blank."""

    _default_digits: ClassVar[int] = 3

    @public
    def plot(self, main: str | None = None, ax: "Target" = None) -> "Figure":  # type: ignore[override]
        """The test errors, with one-standard-error bars.

        Parameters
        ----------
        main
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.resampling.error_plots import plot_test_errors

        if list(self.index[-2:]) != _ERROR_ROWS:
            raise InputError("There are no test errors to plot. Pass 'newdata' to compare().")
        errors, se = self.to_numpy(dtype=float)[-2:]
        return plot_test_errors(list(self.columns), errors, se, main, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        columns = _cells(self.to_numpy(dtype=float).T, digits)
        yield Table(columns, list(map(str, self.index)), list(map(str, self.columns)))


def _cells(columns: Floats, digits: int) -> list[list[str]]:
    """One count of decimals for the whole table, which tiny values do not get to set."""
    sizes = np.abs(columns[np.isfinite(columns)])
    smallest = sizes[sizes >= _TINY].min(initial=np.inf)
    needed = digits - 1 - math.floor(math.log10(smallest)) if np.isfinite(smallest) else digits
    places = max(0, min(needed, digits + 1))
    return [["" if np.isnan(x) else decimal_text(x, places, digits) for x in column] for column in columns]


@public
def compare(
    fits: Mapping[str, object], newdata: object = None, newy: object = None, type_measure: str = "default"
) -> Comparison:
    """Coefficients side by side, with each fit's mean error on `newdata` and its standard error.

    Parameters
    ----------
    fits
        A dict of fits by name. A path joins as `(fit, value)`, at that value of its tuning parameter, or as
        its cross-validation, at the one-standard-error choice; `(cv, "min")` takes the other choice.
    newdata
        The test rows. Without them only the coefficients are shown.
    newy
        The test response, which a fit from a formula finds in `newdata`.
    type_measure
        As in `cross_validate`: "class" gives the share of test rows that are misclassified.

    Returns
    -------
    A table with a column for each fit, and a row for each coefficient and for the test error.

    >>> from rlike import data, lm
    >>> cars = data("mtcars")
    >>> train, test = cars[:20], cars[20:]
    >>> compare({"one": lm("mpg ~ wt", train), "two": lm("mpg ~ wt + qsec", train)}, test)
                   one    two
    (Intercept) 38.517 20.554
    wt          -5.410 -5.037
    qsec                0.905
    Test Error  11.893  5.720
    Std Error    2.935  1.873
    """
    if not isinstance(fits, Mapping) or not fits:
        raise ArgumentError("""'fits' must be a dict of fits by name, such as {"LS": a, "Lasso": b}.""")
    if newdata is None and newy is not None:
        raise ArgumentError("'newy' needs the test rows in 'newdata'.")
    tunings = {
        name: measured_by(_held_at_one_value(name, entry), type_measure) for name, entry in fits.items()
    }
    columns = [_coefficients(tuning) for tuning in tunings.values()]
    terms = list(dict.fromkeys(term for column in columns for term in column))
    values = np.array([[column.get(term, np.nan) for column in columns] for term in terms])
    values = values.reshape(len(terms), len(columns))
    if newdata is not None:
        losses = _test_losses(tunings, run_once(newdata), newy)
        se = losses.std(axis=0, ddof=1) / np.sqrt(len(losses)) if len(losses) > 1 else np.nan * losses[0]
        values, terms = np.vstack([values, losses.mean(axis=0), se]), terms + _ERROR_ROWS
    return Comparison(values, index=as_index(terms), columns=pd.Index(list(fits)))


def _held_at_one_value(name: str, entry: object) -> Tuning:
    fit, s = entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, None)
    if not isinstance(fit, Fit) or not hasattr(fit, "tuning"):
        raise ArgumentError(f"'{name}' must be a fitted model, such as lm() gives, not {type(fit).__name__}.")
    return tuning_at(fit, s, f'"{name}": (fit, value)')


def _coefficients(tuning: Tuning) -> dict[str, float]:
    if tuning.named_coefficients:
        return {
            name: value or np.nan for name, value in tuning.named_coefficients(tuning.value(None)).items()
        }
    if tuning.refit is None:
        return {}
    values = tuning.coefficients_at(tuning.value(None))
    shown = np.where(values == 0, np.nan, values)
    shown[0] = values[0]
    named = list(zip(tuning.coefficient_names, shown.tolist(), strict=True))[not tuning.data.intercept :]
    if len(dict(named)) < len(named):
        raise InputError("A fit has two coefficients of the same name, so they cannot be lined up.")
    return dict(named)


def _test_losses(tunings: Mapping[str, Tuning], newdata: object, newy: object) -> Floats:
    """Test rows by fits, over the rows that every fit can predict."""
    if len(measures := {tuning.measure for tuning in tunings.values()}) > 1:
        raise InputError(f"The fits measure error in different ways: {listing(sorted(measures))}.")
    tests = _test_data(tunings, newdata, newy)
    predictions = [
        tuning.rule(tuning.value(None)).compute(test.predictors)
        for tuning, test in zip(tunings.values(), tests, strict=True)
    ]
    rows = scorable_rows(np.hstack(predictions), [test.response for test in tests if test.response])
    losses = [
        (tuning.test_loss or tuning.losses)(test.take(rows), predicted[rows])
        for tuning, test, predicted in zip(tunings.values(), tests, predictions, strict=True)
    ]
    return np.hstack(losses)


def _test_data(tunings: Mapping[str, Tuning], newdata: object, newy: object) -> list[AnyData]:
    trained = [tuning.data for tuning in tunings.values()]
    designs = {data.response_name: data.design for data in trained if isinstance(data.design, FormulaDesign)}
    if len(designs) > 1:
        raise InputError(
            f"The fits have different responses, {listing(list(designs))}, so their errors differ in kind."
        )
    predictors = [read_like(data, newdata) for data in trained]
    if newy is not None:
        response = as_value(paired(newy, predictors[0].index, "newy", "'newdata'"), "newy")
    elif designs:
        response = next(iter(designs.values())).read_response(newdata)
    else:
        raise ArgumentError("Fits from a matrix need the test response: pass it as 'newy'.")
    if len(array_of(response)) != predictors[0].n:
        raise InputError(
            f"'newdata' has {predictors[0].n:,} rows, but 'newy' has {len(array_of(response)):,}."
        )
    return [
        ModelData(data.design, rows, _coded_as_in(data, response), data.response_name)
        for data, rows in zip(trained, predictors, strict=True)
    ]


def _coded_as_in(data: AnyData, response: Value) -> Value:
    design = data.design
    trained = design.values[0] if isinstance(design, FormulaDesign) and data.is_partitioned else data.response
    if isinstance(response, Factor) and isinstance(trained, Factor):
        return Operand(response, Name("newy")).coded_by(trained.levels)
    return response
