"""Changes a fit's specification, as R's update does."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rlike.arguments import check_type
from rlike.design.reordering import with_new_columns
from rlike.design.scope import caller_environment
from rlike.design.sources import as_source
from rlike.design.specification import Specification, checked_contrasts, kept_argument, match_na_action
from rlike.formulas.grammar import parse
from rlike.formulas.terms import Formula, as_formula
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
    explicit_env = specification.explicit_env if env is None else dict(caller_environment(env))
    now = caller_environment(explicit_env)
    formula: Formula = specification.formula
    mentioned = [parse(changes[name]) for name in _PER_ROW if isinstance(changes.get(name), str)]
    groups = {
        name: kept_argument(changes[name]) if name in changes else given
        for name, given in specification.groups.items()
    }
    regrouped = replace(specification, groups=groups)
    mentioned += [node for name in groups if name in changes and (node := regrouped.groups_node(name))]
    # A fitter's own arguments may be formulas, as lme's `random` is.
    mentioned += [parse(text) for text in changes.values() if isinstance(text, str) and text.startswith("~")]
    if changes.get("formula") is not None:
        change = as_formula(changes["formula"])
        mentioned.append(change.node())
        formula = specification.update_rule(formula, change)
    names = {name for node in mentioned for name in variable_names(node)}
    captured = {
        name: value
        for name, value in specification.environment.items()
        if name not in names or name not in now
    }
    if "data" in changes:
        source = None if changes["data"] is None else as_source(changes["data"])
    else:
        source = with_new_columns(specification.source, names, now, data_name)
    return replace(
        specification,
        formula=formula,
        source=source,
        environment=ChainMap(captured, now),  # type: ignore[arg-type]
        na_action=specification.na_action if na_action is None else match_na_action(na_action),
        contrasts=checked_contrasts(changes.get("contrasts", specification.contrasts_in(formula))),
        explicit_env=explicit_env,
        checksums=tuple(checksum for checksum in specification.checksums if checksum.name in captured),
        singular_ok=singular_ok,
        groups=groups,
        update_rule=specification.update_rule,
        **{name: kept_argument(changes[name]) for name in _PER_ROW if name in changes},
    )
