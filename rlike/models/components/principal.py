"""prcomp: principal components analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import flag, match_option, one_number, public, whole_number
from rlike.arrays import Floats, frame_over, numerals, series, table
from rlike.design.frame import formula_data
from rlike.design.matrices import MatrixDesign, matrix_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument, specify
from rlike.errors import ArgumentError, InputError, listing
from rlike.fits.augmented_tables import beside_data, with_columns
from rlike.fits.augmenting import rows_to_augment
from rlike.fits.fit import Fit
from rlike.fits.formula_or_matrix import renamed
from rlike.fits.refitting import record_fit
from rlike.fits.row_wise import with_row_numbers
from rlike.fits.rules import PredictionRule
from rlike.formulas.terms import Formula
from rlike.models.components.columns import divisors, flag_or_numbers
from rlike.models.components.solver import CrossProducts, principal_axes, with_null_axis
from rlike.numerics.triangle import Triangle
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.rtext import numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_FEW_CELLS = 1000
_IMPORTANCE = ("Standard deviation", "Proportion of Variance", "Cumulative Proportion")
_MATRICES = {
    **dict.fromkeys(("u", "samples", "scores", "x"), "u"),
    **dict.fromkeys(("v", "rotation", "variables", "loadings"), "v"),
    **dict.fromkeys(("d", "pcs", "eigenvalues"), "d"),
}


@public
def prcomp(
    x: object,
    retx: object = True,
    center: bool | ArrayLike = True,
    scale_: bool | ArrayLike = False,
    tol: float | None = None,
    rank_: int | None = None,
    *,
    scale: bool | ArrayLike | None = None,
    rank: int | None = None,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> "PrincipalComponents":
    """The principal components of a matrix, a frame of numbers, or a formula without a response.

    The largest loading of each component is positive.

    Parameters
    ----------
    x
        A matrix, a frame of numbers, or a formula such as "~ a + b".
    retx
        Whether to keep the scores. After a formula, this place can hold the data.
    center
        Whether to subtract each column's mean, or the numbers to subtract.
    scale_, scale
        Whether to give each column unit variance, or the numbers to divide by.
    tol
        Components are dropped unless their standard deviation is above `tol` times the first's.
    rank_, rank
        The most components to keep.
    data, subset, na_action, env
        With a formula, as in `lm`.

    Returns
    -------
    A result with `sdev`, `rotation`, `center`, `scale` and the scores `x`.

    >>> from rlike import data, prcomp
    >>> prcomp(data("USArrests"), scale=True).sdev.round(3).tolist()
    [1.575, 0.995, 0.597, 0.416]
    """
    call = record_fit(prcomp, locals(), code=("x", "subset"))
    if isinstance(x, str | Formula):
        if data is None and not np.isscalar(retx):
            data, retx = retx, True  # In R's method for formulas the data comes second.
            call = replace(
                renamed(call, call.parameters, retx="data"), options={**call.options, "retx": True}
            )
        rows = _numeric_variables(x, data, subset, na_action, env)
    elif data is None and subset is None:
        rows = matrix_data(x)
    else:
        raise ArgumentError("""'data' and 'subset' go with a formula, such as "~ a + b".""")
    centring = flag_or_numbers(center, "center", rows.names)
    scaling = flag_or_numbers(scale_ if scale is None else scale, "scale", rows.names)
    crossprod = _crossprod(rows)
    if centring is not True:
        crossprod = crossprod.about(np.zeros(len(rows.names)) if centring is False else centring)
    sizes = divisors(crossprod, scaling, rows.names)
    values, axes = _all_axes(crossprod.root / sizes, crossprod.count, centring is True)
    most = rank_ if rank is None else rank
    count = len(values) if most is None else min(len(values), whole_number(most, "rank"))
    if tol is not None:
        count = min(count, max(1, int(np.count_nonzero(values > values[0] * one_number(tol, "tol")))))
    return PrincipalComponents(
        call,
        rows,
        values / np.sqrt(max(crossprod.count - 1, 1)),
        axes[:, :count].copy(),
        None if centring is False else crossprod.means,
        None if scaling is False else sizes,
        flag(retx, "retx"),
    )


def _numeric_variables(
    formula: str | Formula, data: object, subset: RowArgument, na_action: object, env: Environment | None
) -> AnyData:
    rows = formula_data(specify(formula, data, subset=subset, na_action=na_action, env=env))
    if rows.design.terms.has_response or rows.design.terms.offsets or not rows.names:
        raise InputError("""prcomp() takes a formula of variables with no response, such as "~ a + b".""")
    if factors := list(rows.design.levels):
        raise InputError(f"prcomp() takes only numbers, and these are categorical: {listing(factors)}.")
    return rows


def _crossprod(rows: AnyData) -> CrossProducts:
    # A few rows are quicker to work on than their triangle is to make.
    if rows.is_partitioned or (not rows.is_wide and rows.n * len(rows.names) > _FEW_CELLS):
        return CrossProducts.of_triangle(
            rows.reduce(lambda part: part.triangle_of(part.predictors.rows()), Triangle.merge)
        )
    with np.errstate(over="ignore", invalid="ignore"):
        crossprod = CrossProducts.of_rows(rows.predictors.rows())
    if not np.isfinite(crossprod.norms).all():
        raise InputError("The values of 'x' are too large for floating point. Rescale them.")
    return crossprod


def _all_axes(root: Floats, rows: int, centred: bool) -> tuple[Floats, Floats]:
    if centred and 1 < rows <= root.shape[1]:
        return with_null_axis(*principal_axes(root, rows - 1))
    return principal_axes(root, min(rows, root.shape[1]))


@dataclass(frozen=True, eq=False)
class PrincipalComponents(Fit):
    """Its parts are R's: `sdev`, `rotation`, `center`, `scale` and the scores `x`."""

    _sdev: Floats
    _axes: Floats
    _centre: Floats | None
    _scale: Floats | None
    _retx: bool

    @property
    def sdev(self) -> Floats:
        """The standard deviations of all components, kept or not."""
        return self._sdev.copy()

    @property
    def rotation(self) -> pd.DataFrame:
        return table(self._axes, self.model_data.names, self._names)

    @property
    def loadings(self) -> pd.DataFrame:
        return self.rotation

    @property
    def center(self) -> "pd.Series[float] | bool":
        return False if self._centre is None else series(self._centre, self.model_data.names)

    @property
    def scale(self) -> "pd.Series[float] | bool":
        return False if self._scale is None else series(self._scale, self.model_data.names)

    @property
    def x(self) -> pd.DataFrame | None:
        return self.predict() if self._retx else None

    @property
    def scores(self) -> pd.DataFrame:
        return self.predict()

    def nobs(self) -> int:
        return self.model_data.n

    def explvar(self) -> "pd.Series[float]":
        """The percent of the variance that each component explains."""
        return series(100 * self._shares[: len(self._names)], self._names)

    @public
    def predict(self, newdata: object = None) -> pd.DataFrame:
        """The scores of new rows, whose columns are matched by name, or of the fit's own.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.

        Returns
        -------
        A DataFrame with a column for each component.
        """
        return cast(pd.DataFrame, self._predicted(newdata, self._score_rule))

    def summary(self) -> "Importance":
        """The share of the variance that each component explains."""
        return Importance(
            self.call, self.model_data, self._sdev, self._axes, self._centre, self._scale, self._retx
        )

    @public
    def screeplot(
        self, npcs: int | None = None, type: str = "barplot", main: str | None = None, ax: "Target" = None
    ) -> "Figure":
        """The variances of the first `npcs` components, ten by default, as a "barplot" or "lines".

        Parameters
        ----------
        npcs, type, main, ax
            As in the function `screeplot`.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.components.biplots import plot_scree

        variances = self._sdev[: 10 if npcs is None else whole_number(npcs, "npcs")] ** 2
        return plot_scree(variances, match_option(type, "type", ("barplot", "lines")), main, ax)

    plot = screeplot

    @public
    def biplot(
        self,
        choices: ArrayLike = (1, 2),
        scale: float = 1,
        pc_biplot: bool = False,
        *,
        main: str | None = None,
        xlabs: ArrayLike | None = None,
        cex: float = 1,
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the rows as points and the variables as arrows, on two components.

        Parameters
        ----------
        choices
            The numbers of the two components.
        scale
            From 0 to 1: how much of the variance goes to the arrows rather than the points.
        pc_biplot
            Whether to use Gabriel's scaling, in which the points have unit variance.
        main
            Text in place of the plot's own title or axis label.
        xlabs
            A label for each row; by default the row's own.
        cex
            The relative size of the labels.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.components.biplots import plot_principal_biplot

        return plot_principal_biplot(self, choices, scale, pc_biplot, main, xlabs, cex, ax)

    @public
    def tidy(self, matrix: str = "u") -> pd.DataFrame:
        """One of the result's matrices, under broom's names.

        Parameters
        ----------
        matrix
            "scores" or "u", "rotation" or "v", or "eigenvalues" or "d".

        Returns
        -------
        A DataFrame in long form.
        """
        kind = _MATRICES[match_option(matrix, "matrix", list(_MATRICES))]
        if kind == "d":
            numbers = {"PC": np.arange(1, len(self._sdev) + 1)}
            return pd.DataFrame(
                numbers | dict(zip(("std.dev", "percent", "cumulative"), self._importance, strict=True))
            )
        wide = with_row_numbers(self).predict() if kind == "u" else self.rotation
        count = wide.shape[1]
        return pd.DataFrame(
            {
                "row" if kind == "u" else "column": wide.index.repeat(count),
                "PC": np.tile(np.arange(1, count + 1), len(wide)),
                "value": wide.to_numpy().ravel(),
            }
        )

    def glance(self) -> pd.DataFrame:
        return one_row({"ncomp": len(self._names), "explvar": self.explvar().sum(), "nobs": self.nobs()})

    @public
    def augment(self, data: object = None, newdata: object = None) -> pd.DataFrame:
        """The scores, as `.fittedPC1` and so on, beside `data` or `newdata`.

        Parameters
        ----------
        data, newdata
            As in the function `augment`.

        Returns
        -------
        A DataFrame with a row for each row, and a column of scores for each component.
        """
        rows = self.model_data
        newdata, predictors = rows_to_augment(rows, self._score_rule, newdata)
        scores = self._score_rule.compute(predictors)
        columns = {f".fitted{name}": values for name, values in zip(self._names, scores.T, strict=True)}
        if newdata is None and data is not None:
            return beside_data(rows, data, columns)
        return with_columns(newdata, predictors.index, columns)

    @property
    def _names(self) -> tuple[str, ...]:
        return numerals(self._axes.shape[1], "PC")

    @property
    def _shares(self) -> Floats:
        with np.errstate(invalid="ignore"):
            squares = (self._sdev / self._sdev[0]) ** 2
        return np.asarray(squares / squares.sum())

    @property
    def _importance(self) -> Floats:
        return np.array([self._sdev, round_to(self._shares, 5), round_to(np.cumsum(self._shares), 5)])

    @property
    def _score_rule(self) -> PredictionRule:
        compute = partial(_scores, self._centre, self._scale, self._axes)
        return PredictionRule(compute, partial(frame_over, columns=self._names))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        design = self.model_data.design
        named = not isinstance(design, MatrixDesign) or design.named
        yield f"Standard deviations (1, .., p={len(self._sdev)}):"
        yield numeric_vector(self._sdev, None, digits)
        yield "\nRotation (n x k) = ({} x {}):".format(*self._axes.shape)
        yield numeric_table(self._axes, self.model_data.names if named else None, self._names, digits)


def _scores(centre: Floats | None, scale: Floats | None, axes: Floats, rows: Predictors) -> Floats:
    def of_block(block: Floats) -> Floats:
        if centre is not None:
            block -= centre
        if scale is not None:
            block /= scale
        return block @ axes

    return rows.map(of_block, axes.shape[1])


class Importance(PrincipalComponents):
    """The summary of prcomp: the fit itself, with the table `importance`."""

    _default_digits: ClassVar[int] = 4

    @property
    def importance(self) -> pd.DataFrame:
        return table(self._importance, _IMPORTANCE, numerals(len(self._sdev), "PC"))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        kept, total = len(self._names), len(self._sdev)
        yield f"Importance of {'' if kept == total else f'first k={kept} (out of {total}) '}components:"
        yield numeric_table(self._importance[:, :kept], _IMPORTANCE, self._names, digits)
