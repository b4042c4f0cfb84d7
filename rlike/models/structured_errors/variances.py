"""Variance functions on a fit's rows (Pinheiro and Bates 2000, section 5.2).

In each, the logarithm of a row's standard deviation is its stratum's slope times a covariate.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.design.extras import Variable
from rlike.design.predictors import Predictors
from rlike.errors import InputError, listing
from rlike.expressions.values import Factor, Matrix, array_of
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Node
from rlike.models.mixed.terms import crossed_groups
from rlike.models.structured_errors.settings import VarFunc

_TITLES = {
    "varIdent": "Different standard deviations per stratum",
    "varPower": "Power of variance covariate",
    "varExp": "Exponential of variance covariate",
    "varFixed": "fixed weights",
}
_NAMES = {"varIdent": "", "varPower": "power", "varExp": "expon", "varFixed": ""}


def numbers_of(node: Node, rows: Predictors, kind: str) -> Floats:
    value = Variable(node).on(rows)
    if isinstance(value, Factor) or (isinstance(value, Matrix) and value.values.shape[1] > 1):
        raise InputError(f"The covariate '{deparse(node)}' of {kind}() must be one column of numbers.")
    return np.asarray(array_of(value), float).ravel()


@dataclass(frozen=True)
class VarianceFunction:
    """`held` has the slopes that are not estimated, and NaN for the others. The rows are in sorted order.

    The parameters `theta` are the estimated slopes in `units` that make them of order one.
    """

    setting: VarFunc
    names: tuple[str, ...]
    strata: Ints
    held: Floats
    covariate: Floats

    @staticmethod
    def of(setting: VarFunc, rows: Predictors, order: Ints) -> "VarianceFunction":
        """If the covariate is the fitted values, it is left for `with_covariate`."""
        form, kind = setting.form, setting.kind
        names, strata = [_NAMES[kind]], np.zeros(rows.n, np.intp)
        if form.crossing:
            grouping = crossed_groups(form.crossing).on(rows)[0]
            codes, labels = grouping.codes[order], grouping.levels.labels("*")
            seen = np.argsort(np.unique(codes, return_index=True)[1]).tolist()
            seen.sort(key=lambda code: labels[code] in setting.fixed)
            names, strata = [labels[code] for code in seen], np.argsort(seen)[codes]
        if unknown := [name for name in setting.fixed if name not in (None, *names)]:
            raise InputError(
                f"The 'fixed' of {kind}() names {listing(unknown)}, not one of {listing(names)}."
            )
        held = np.array([setting.fixed.get(name, setting.fixed.get(None, np.nan)) for name in names])
        if kind == "varFixed":
            held[0] = 0.5
        if kind == "varIdent":
            if not np.isnan(held[0]):
                raise InputError("The 'fixed' of varIdent() must leave out one stratum, as the reference.")
            held = np.log(np.append(1.0, held[1:]))
        found = VarianceFunction(setting, tuple(names), strata, held, np.ones(rows.n))
        if kind == "varIdent" or form.is_fitted:
            return found
        return found.with_covariate(numbers_of(form.left, rows, kind)[order])

    def with_covariate(self, values: Floats) -> "VarianceFunction":
        kind, name = self.setting.kind, deparse(self.setting.form.left)
        if kind != "varExp":
            if count := np.count_nonzero(values <= 0 if kind == "varFixed" else values == 0):
                need = "positive" if kind == "varFixed" else "other than zero"
                raise InputError(
                    f"The covariate '{name}' of {kind}() must be {need}; in {count:,} rows it is not."
                )
            values = np.log(np.abs(values))
        if self.is_free.any() and np.ptp(values) <= 1e-12 * np.abs(values).max():
            raise InputError(
                f"The covariate '{name}' of {kind}() is constant, so its effect cannot be estimated."
            )
        return replace(self, covariate=values)

    @cached_property
    def is_free(self) -> Bools:
        return np.isnan(self.held)

    @cached_property
    def units(self) -> Floats:
        if len(self.names) == 1:
            return np.array([self.covariate.std()])[self.is_free]
        sizes = np.sqrt(np.bincount(self.strata, self.covariate**2) / np.bincount(self.strata))
        return np.where(sizes > 0, sizes, 1.0)[self.is_free]

    def slopes(self, theta: Floats) -> Floats:
        found = self.held.copy()
        found[self.is_free] = theta / self.units
        return found

    def log_spreads(self, theta: Floats) -> Floats:
        slopes = self.slopes(theta)
        return np.asarray((slopes if len(slopes) == 1 else slopes[self.strata]) * self.covariate)

    def unlinked(self, slopes: Floats) -> Floats:
        """The parameters as R reports them."""
        return np.exp(slopes) if self.setting.kind == "varIdent" else slopes

    @property
    def has_parameters(self) -> bool:
        return self.setting.kind != "varFixed" and (self.setting.kind != "varIdent" or len(self.names) > 1)

    @property
    def title(self) -> str:
        has_strata = self.setting.kind != "varIdent" and self.setting.form.groups is not None
        return _TITLES[self.setting.kind] + ", different strata" * has_strata
