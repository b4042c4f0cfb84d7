"""Changes a fit's specification, as R's update does."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from rlike.arguments import check_type
from rlike.design.keeping import private_copy
from rlike.design.reordering import first_reordered
from rlike.design.scope import Environment, caller_environment
from rlike.design.sources import PandasSource, Snapshot, Source, as_source
from rlike.design.specification import Specification, checked_contrasts, kept_argument, match_na_action
from rlike.errors import InputError
from rlike.formulas.grammar import parse
from rlike.formulas.terms import Formula, as_formula, update_formula
from rlike.formulas.trees import variable_names

ARGUMENTS = ("formula", "data", "subset", "weights", "offset", "na_action", "contrasts", "env", "singular_ok")
_PER_ROW = ("subset", "weights", "offset")


def updated(specification: Specification, changes: Mapping[str, Any], data_name: str | None) -> Specification:
    """What `changes` mentions is looked up afresh. Everything else stays as it was at fit time.

    `data_name` is the caller's variable for the data, which may have gained columns since.
    """
    env, na_action = changes.get("env"), changes.get("na_action")
    singular_ok = changes.get("singular_ok", specification.singular_ok)
    check_type(singular_ok, "singular_ok", bool)
    sealed = specification.sealed if env is None else dict(caller_environment(env))
    now = caller_environment(sealed)
    formula: Formula = specification.formula
    mentioned = [parse(changes[name]) for name in _PER_ROW if isinstance(changes.get(name), str)]
    if changes.get("formula") is not None:
        change = as_formula(changes["formula"])
        mentioned.append(change.node())
        formula = update_formula(formula, change)
    names = {name for node in mentioned for name in variable_names(node)}
    captured = {
        name: value
        for name, value in specification.environment.items()
        if name not in names or name not in now
    }
    if "data" in changes:
        source = None if changes["data"] is None else as_source(changes["data"])
    else:
        source = _with_new_columns(specification.source, names, now, data_name)
    return replace(
        specification,
        formula=formula,
        source=source,
        environment=ChainMap(captured, now),  # type: ignore[arg-type]
        na_action=specification.na_action if na_action is None else match_na_action(na_action),
        contrasts=checked_contrasts(changes.get("contrasts", specification.contrasts_in(formula))),
        sealed=sealed,
        loans=tuple(loan for loan in specification.loans if loan.name in captured),
        singular_ok=singular_ok,
        **{name: kept_argument(changes[name]) for name in _PER_ROW if name in changes},
    )


def _with_new_columns(
    source: Source | None, names: set[str], now: Environment, data_name: str | None
) -> Source | None:
    current = now.get(data_name or "")
    if not isinstance(source, Snapshot) or not isinstance(current, pd.DataFrame):
        return source
    new = [name for name in current.columns if name in names and name not in source.names]
    if not new or not isinstance(source.table, PandasSource) or not current.index.equals(source.index):
        return source
    cause = f"'{data_name}' has changed since the fit, so its new column '{new[0]}' may be for other rows"
    if moved := first_reordered(PandasSource(current), {name: source.column(name) for name in source.names}):
        raise InputError(f"{cause}: '{moved}' is in another order. Pass data={data_name}.")
    table = PandasSource(pd.concat([source.table.frame, private_copy(current[new])], axis=1))
    return Snapshot(table, source.values, source.loans, source.is_private)
