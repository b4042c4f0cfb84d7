"""The arguments of lme and gls that describe a structure. They hold no data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import Setting, as_numbers, one_number, public, refuse_argument, whole_number
from rlike.design.specification import FormulaLike
from rlike.errors import ArgumentError, FormulaError, InputError
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Name, Node, Number
from rlike.formulas.specials import Crossing, bar_parts, crossings
from rlike.formulas.terms import Formula, as_formula
from rlike.formulas.trees import children
from rlike.reports.base import Report, Section

ByStratum: TypeAlias = "float | Mapping[object, float] | None"
_FITTED = Apply("fitted", (Name("."),))
_MOST_ORDER = 30


@dataclass(frozen=True)
class Form:
    """`~ left | groups`."""

    left: Node
    groups: Node | None = None

    @staticmethod
    def of(given: object, argument: str = "form") -> "Form":
        if not isinstance(given, str | Formula):
            raise ArgumentError(
                f"'{argument}' must be a formula such as \"~ x | g\", not {type(given).__name__}."
            )
        formula = as_formula(given if not isinstance(given, str) or "~" in given else f"~{given}")
        parts = bar_parts(formula.right)
        if formula.response is not None or len(parts) > 2:
            raise FormulaError(f"'{argument}' must be one-sided, with at most one '|', not {formula}.")
        return Form(*parts)

    @property
    def covariate(self) -> Node | None:
        return None if isinstance(self.left, Number) else self.left

    @property
    def is_fitted(self) -> bool:
        return self.left == _FITTED

    @property
    def crossing(self) -> Crossing:
        """All the variables that make the innermost groups."""
        return tuple(dict.fromkeys(sum(crossings(self.groups), ()))) if self.groups else ()

    def __str__(self) -> str:
        return "~" + " | ".join(deparse(part) for part in (self.left, self.groups) if part)


@dataclass(frozen=True)
class CorStruct(Setting, Report):
    """A correlation structure. `value` holds starting values, or with `fixed` the final ones."""

    kind: str
    form: Form
    value: tuple[float, ...]
    fixed: bool
    p: int = 0
    q: int = 0

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Correlation structure of class {self.kind}, with the form {self.form}"


@dataclass(frozen=True)
class VarFunc(Setting, Report):
    """A variance function, or the product of its `parts`. The key None stands for every stratum."""

    kind: str
    form: Form
    fixed: Mapping[str | None, float] = field(default_factory=dict)
    parts: tuple["VarFunc", ...] = ()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Variance function structure of class {self.kind} with no parameters, or uninitialized"


@dataclass(frozen=True)
class PdMat(Setting, Report):
    """The shape of the covariance matrix of some random effects."""

    kind: str
    form: Form

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Uninitialized positive definite matrix structure of class {self.kind}."


@dataclass(frozen=True)
class Control(Setting):
    """R's settings for its optimizer, none of which rlike needs."""


def _correlation(kind: str, value: object, form: object, fixed: bool, p: int = 0, q: int = 0) -> CorStruct:
    if isinstance(value, str | Formula):
        raise ArgumentError(f'The first argument of {kind}() is a number. Write {kind}(form="{value}").')
    values = () if value is None else tuple(as_numbers(value, "value").ravel().tolist())
    if kind != "corARMA" and not all(abs(one) < 1 for one in values):
        raise InputError(f"The 'value' of {kind}() must lie between -1 and 1.")
    if kind not in ("corARMA", "corSymm") and len(values) != 1:
        raise InputError(f"The 'value' of {kind}() must be one number.")
    return CorStruct(kind, Form.of(form), values, bool(fixed), p, q)


@public
def corAR1(value: float = 0, form: FormulaLike = "~1", fixed: bool = False) -> CorStruct:
    """Autoregressive errors: two that are k steps apart have the correlation `Phi` to the power k.

    Parameters
    ----------
    value
        A starting value.
    form
        "~ time | group". The times are whole numbers, and "~1" takes the order of the rows. Errors in
        different groups are independent. In `lme` the groups default to the innermost random ones.
    fixed
        Whether to keep `value`, and not estimate it.

    Returns
    -------
    A `correlation` for `lme` or `gls`.

    >>> from rlike import data, gls
    >>> fit = gls("follicles ~ Time", data("Ovary"), corAR1(form="~1 | Mare"))
    >>> fit.modelStruct.corStruct.round(1).to_dict()
    {'Phi': 0.8}
    """
    return _correlation("corAR1", value, form, fixed)


@public
def corCAR1(value: float = 0.2, form: FormulaLike = "~1", fixed: bool = False) -> CorStruct:
    """Autoregressive errors in continuous time, whose correlation is positive.

    Parameters
    ----------
    value, form, fixed
        As in `corAR1`, but the times may be any numbers.

    Returns
    -------
    A `correlation` for `lme` or `gls`.

    >>> corCAR1(form="~Time | Rat")
    Correlation structure of class corCAR1, with the form ~Time | Rat
    """
    found = _correlation("corCAR1", value, form, fixed)
    if found.value[0] <= 0:
        raise InputError("The 'value' of corCAR1() must lie between 0 and 1.")
    return found


@public
def corARMA(
    value: ArrayLike | None = None, form: FormulaLike = "~1", p: int = 0, q: int = 0, fixed: bool = False
) -> CorStruct:
    """Errors that follow a stationary and invertible autoregressive moving average.

    Parameters
    ----------
    value
        Starting values: the `p` autoregressive coefficients, and then the `q` others.
    form, fixed
        As in `corAR1`.
    p, q
        The orders of the autoregression and of the moving average.

    Returns
    -------
    A `correlation` for `lme` or `gls`.

    >>> from rlike import data, gls
    >>> fit = gls("Temp ~ Wind", data("airquality"), corARMA(p=2), method="ML")
    >>> fit.modelStruct.corStruct.round(2).tolist()
    [0.63, 0.22]
    """
    p, q = whole_number(p, "p", 0), whole_number(q, "q", 0)
    if not 0 < p + q <= _MOST_ORDER:
        raise InputError(f"corARMA() needs 'p' or 'q', and their sum must be from 1 to {_MOST_ORDER}.")
    found = _correlation("corARMA", np.zeros(p + q) if value is None else value, form, fixed, p, q)
    if len(found.value) != p + q:
        raise InputError(f"The 'value' of corARMA() must hold p + q = {p + q} numbers.")
    return found


@public
def corCompSymm(value: float = 0, form: FormulaLike = "~1", fixed: bool = False) -> CorStruct:
    """Compound symmetry: any two errors of a group have the correlation `Rho`, which may be negative.

    Parameters
    ----------
    value, form, fixed
        As in `corAR1`. Times are not needed.

    Returns
    -------
    A `correlation` for `lme` or `gls`.

    >>> from rlike import data, gls
    >>> fit = gls("distance ~ age", data("Orthodont"), corCompSymm(form="~1 | Subject"))
    >>> fit.modelStruct.corStruct.round(3).to_dict()
    {'Rho': 0.686}
    """
    return _correlation("corCompSymm", value, form, fixed)


@public
def corSymm(value: ArrayLike | None = None, form: FormulaLike = "~1", fixed: bool = False) -> CorStruct:
    """Unstructured errors: each pair of times has a correlation of its own.

    Parameters
    ----------
    value
        Starting values: the lower triangle of the correlation matrix, column by column.
    form, fixed
        As in `corAR1`. The times may be any numbers, or a factor.

    Returns
    -------
    A `correlation` for `lme` or `gls`.

    >>> from rlike import data, gls
    >>> len(gls("distance ~ age", data("Orthodont"), corSymm(form="~1 | Subject")).modelStruct.corStruct)
    6
    """
    return _correlation("corSymm", value, form, fixed)


def _variance(kind: str, value: object, given: object, fixed: ByStratum) -> VarFunc:
    if isinstance(value, str | Formula):
        raise ArgumentError(f'The first argument of {kind}() is a number. Write {kind}(form="{value}").')
    form = Form.of(given)
    if kind == "varIdent" and form.covariate is not None and form.groups is None:
        raise FormulaError(f'varIdent() takes its strata after a bar: write "~1 | {deparse(form.left)}".')
    if kind != "varIdent" and form.covariate is None:
        raise FormulaError(f'{kind}() needs a covariate before any bar, as in "~ x" or "~ fitted(.)".')
    if not form.is_fitted and _uses_fit(form.left):
        raise FormulaError(f"A variance can depend on the fit only as fitted(.), not as in {form}.")
    held: dict[str | None, float] = {}
    if isinstance(fixed, Mapping | pd.Series):
        held = {str(name): one_number(one, "fixed") for name, one in fixed.items()}
    elif fixed is not None:
        held = {None: one_number(fixed, "fixed")}
    if kind == "varIdent" and (None in held or any(one <= 0 for one in held.values())):
        raise InputError("The 'fixed' of varIdent() must give positive ratios by stratum, as {\"b\": 2}.")
    return VarFunc(kind, form, held)


def _uses_fit(node: Node) -> bool:
    return node == Name(".") or any(map(_uses_fit, children(node)))


@public
def varIdent(value: ByStratum = None, form: FormulaLike = "~1", fixed: ByStratum = None) -> VarFunc:
    """A standard deviation for each stratum, as a multiple of that of the first one in the data.

    Parameters
    ----------
    value
        Not needed: it starts R's optimizer.
    form
        "~1 | stratum", or "~1 | a * b" for the combinations of several variables.
    fixed
        A dict of the multiples that are known, by stratum.

    Returns
    -------
    The `weights` of `lme` or `gls`.

    >>> from rlike import data, gls
    >>> fit = gls("breaks ~ tension", data("warpbreaks"), weights=varIdent(form="~1 | wool"))
    >>> fit.modelStruct.varStruct.round(2).to_dict()
    {'A': 1.0, 'B': 0.59}
    """
    return _variance("varIdent", value, form, fixed)


@public
def varPower(value: ByStratum = None, form: FormulaLike = "~fitted(.)", fixed: ByStratum = None) -> VarFunc:
    """A standard deviation in proportion to a power of a covariate's absolute value.

    Parameters
    ----------
    value
        Not needed: it starts R's optimizer.
    form
        "~ covariate", or "~ covariate | stratum" for a power in each. `fitted(.)` is the fitted values.
    fixed
        The power if it is known, or a dict of those that are, by stratum.

    Returns
    -------
    The `weights` of `lme` or `gls`.

    >>> from rlike import data, gls
    >>> fit = gls("dist ~ speed", data("cars"), weights=varPower(form="~speed"))
    >>> fit.modelStruct.varStruct.round(2).tolist()
    [0.8]
    """
    return _variance("varPower", value, form, fixed)


@public
def varExp(value: ByStratum = None, form: FormulaLike = "~fitted(.)", fixed: ByStratum = None) -> VarFunc:
    """A standard deviation in proportion to exp(`expon` times a covariate).

    Parameters
    ----------
    value, form, fixed
        As in `varPower`.

    Returns
    -------
    The `weights` of `lme` or `gls`.

    >>> from rlike import data, gls
    >>> list(gls("dist ~ speed", data("cars"), weights=varExp(form="~speed")).modelStruct.varStruct.index)
    ['expon']
    """
    return _variance("varExp", value, form, fixed)


@public
def varFixed(value: FormulaLike) -> VarFunc:
    """A variance in proportion to a covariate. The `weights="w"` of `lm` are `varFixed("~ 1/w")`.

    Parameters
    ----------
    value
        "~ covariate".

    Returns
    -------
    The `weights` of `lme` or `gls`.

    >>> from rlike import data, gls
    >>> gls("dist ~ speed", data("cars"), weights=varFixed("~speed")).coef().round(2).tolist()
    [-12.97, 3.63]
    """
    found = _variance("varFixed", None, value, None)
    if found.form.groups is not None:
        raise FormulaError(f"varFixed() has no strata, so {found.form} should have no bar. See varIdent().")
    return found


@public
def varComb(*parts: VarFunc) -> VarFunc:
    """The product of several variance functions.

    Parameters
    ----------
    *parts
        The results of `varIdent`, `varPower`, `varExp` or `varFixed`.

    Returns
    -------
    The `weights` of `lme` or `gls`.

    >>> len(varComb(varIdent(form="~1 | Sex"), varExp(form="~age")).parts)
    2
    """
    if not 0 < len(parts) <= 26 or not all(isinstance(one, VarFunc) and not one.parts for one in parts):
        raise ArgumentError("varComb() takes up to 26 variance functions, such as varIdent() and varPower().")
    return VarFunc("varComb", Form(Number(1.0)), {}, parts)


@public
def pdDiag(form: FormulaLike) -> PdMat:
    """Random effects that are uncorrelated.

    Parameters
    ----------
    form
        The effects, such as "~ age". Each term must have one column.

    Returns
    -------
    An entry for the `random` of `lme`.

    >>> from rlike import data, lme
    >>> fit = lme("Reaction ~ Days", data("sleepstudy"), {"Subject": pdDiag("~Days")})
    >>> fit.VarCorr().StdDev.round(1).tolist()
    [25.1, 6.0, 25.6]
    """
    return PdMat("pdDiag", Form.of(form))


@public
def pdSymm(form: FormulaLike) -> PdMat:
    """Random effects with any covariance matrix, as a plain formula gives them.

    Parameters
    ----------
    form
        The effects, such as "~ age".

    Returns
    -------
    An entry for the `random` of `lme`.

    >>> pdSymm("~age")
    Uninitialized positive definite matrix structure of class pdSymm.
    """
    return PdMat("pdSymm", Form.of(form))


_CONTROLS = (
    *("maxIter", "msMaxIter", "tolerance", "niterEM", "msMaxEval", "msTol", "msVerbose", "returnObject"),
    *("gradHess", "apVar", "_relStep", "minAbsParApVar", "opt", "optimMethod", "natural", "singular_ok"),
    *("allow_n_lt_q", "eval_max", "iter_max", "maxit", "rel_tol", "sing_tol"),
)


def control_of(given: object) -> Control:
    if given is None or isinstance(given, Control):
        return Control()
    if not isinstance(given, Mapping):
        raise ArgumentError("'control' must be the result of lmeControl() or glsControl(), or a dict.")
    for name, value in given.items():
        if name == "sigma" and value:
            raise InputError("A fixed 'sigma' is not supported: the residual variance is always estimated.")
        if str(name).replace(".", "_") not in (*_CONTROLS, "sigma"):
            refuse_argument("lmeControl", str(name), _CONTROLS)
    return Control()


@public
def lmeControl(**settings: object) -> Control:
    """Takes R's settings for its optimizer. They are not needed: rlike reaches the optimum, or says so.

    Parameters
    ----------
    **settings
        Such as `opt`, `maxIter` or `msMaxIter`.

    Returns
    -------
    The `control` of `lme`.

    >>> lmeControl(opt="optim", msMaxIter=200)
    Control()
    """
    return control_of(settings)


@public
def glsControl(**settings: object) -> Control:
    """As `lmeControl`, for `gls`.

    Parameters
    ----------
    **settings
        As in `lmeControl`.

    Returns
    -------
    The `control` of `gls`.

    >>> glsControl(maxIter=200)
    Control()
    """
    return control_of(settings)
