"""The route that `gam` takes for a formula with `s(x, 4)` or `lo(x)`."""

from collections.abc import Sequence

from rlike.calls.recording import Call
from rlike.design.extras import Extra
from rlike.design.frame import formula_data
from rlike.design.sources import needs_all_rows
from rlike.design.specification import Specification
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.formulas.nodes import Apply
from rlike.formulas.terms import Formula, all_terms
from rlike.models.backfitting.fit import BackfittedFit
from rlike.models.backfitting.scoring import Model, estimate
from rlike.models.backfitting.terms import Term
from rlike.models.generalized.estimate import checked_response
from rlike.models.generalized.families import Family

_MGCV_ONLY = ("method", "scale", "select", "knots", "sp", "gamma")


def backfitted(
    call: Call,
    specification: Specification,
    family: Family,
    parametric: Formula,
    calls: Sequence[Apply],
) -> BackfittedFit:
    """Fits a formula that has been split into its `parametric` terms and its smooth `calls`."""
    if refused := [name for name in _MGCV_ONLY if str(call.options.get(name)) not in ("None", "glm.fit")]:
        raise ArgumentError(
            f"{listing(refused)} is for mgcv's smooths. s(x, 4) and lo(x) set their own smoothness."
        )
    smooths = tuple(map(Term.of, calls))
    extras: list[Extra] = [variable for term in smooths for variable in term.variables]
    extras += [option for term in smooths for option in term.options.values()]
    rows = formula_data(specification, parametric, extras)
    if rows.is_partitioned:
        needs_all_rows("Backfitting")
    if not family.is_least_squares:
        checked_response(rows, family)
    plain = tuple(rows.design.terms.term_labels)
    typed = [
        name.removeprefix("gam::") for name in all_terms(rows.design.specification.formula, None).term_labels
    ]
    known = (*(term.label for term in smooths), *plain)
    labels = tuple(sorted(known, key=lambda name: typed.index(name) if name in typed else len(typed)))
    fit = BackfittedFit(call, rows, estimate(Model(family, labels, plain, smooths), rows))
    if fit.df_residual <= 0:
        raise InputError(f"The model has more degrees of freedom than its {fit.nobs():,} rows can give.")
    if not fit.converged:
        warn(
            "The backfitting did not converge. Look for smooths of like variables, or for separated classes."
        )
    return fit
