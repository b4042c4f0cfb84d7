"""Stores the call that made a fit, with its data and random state, and makes the call again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import pandas as pd

import rlike
from rlike.calls.recording import Call
from rlike.deferred import loaded
from rlike.design.caller import without_callers_variables
from rlike.design.formula_design import FormulaDesign
from rlike.design.keeping import verify_checksums
from rlike.design.sources import as_source
from rlike.design.specification import Specification
from rlike.errors import InputError
from rlike.expressions.callables import is_users_own
from rlike.expressions.evaluator import FUNCTIONS
from rlike.expressions.foreign import column_names
from rlike.files.r_writer import RObject, RVector, character, r_list
from rlike.fits.fit import Fit, Selection
from rlike.fits.refitting import call_again, defaults_of, given_matrix
from rlike.fits.registry import fitters
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.trees import children, variable_names
from rlike.numerics.random.stream import STREAM
from rlike.saving.arguments import Reader, Writer, node_of, storable_functions, tree
from rlike.stepwise.search import StepPath

_SHARED = ("formula", "subset", "weights", "offset", "na_action", "contrasts", "singular_ok", "groups")


def stored_call(fit: Fit) -> RVector:
    """All that `called_again` needs."""
    call, rows, write = fit.call, fit.model_data, Writer(stored_call)
    if rows.is_partitioned:
        raise InputError(
            "It was fitted to a Dask DataFrame, and a saved fit holds its rows. Save tidy(fit) and "
            "vcov(fit), or fit on data[columns].compute()."
        )
    if call.fitter is None or call.fitter.__name__ not in fitters():
        raise InputError("It is a part of another fit, or its fitter is not one of rlike's.")
    options, first = dict(call.options), next(iter(defaults_of(call.fitter)))
    parts: dict[str, RObject] = {"fitter": character(call.fitter.__name__)}
    if first not in options and isinstance(rows.design, FormulaDesign):
        groups = {name: options[name] for name in fit._group_options if name in options}
        parts |= _stored_specification(rows.design, groups, write)
    elif first not in options:
        options[first] = given_matrix(rows)
    shown = {"function": call.function, "unnamed": call.unnamed}
    shown_lists = {"parameters": call.parameters, "dots": tuple(call.dots)}
    parts["options"] = write.value(options, "options")
    parts["shown"] = write.value(shown | shown_lists, "shown")
    parts["typed"] = r_list([r_list([character(name), tree(node)]) for name, node in call.arguments])
    parts["random"] = write.value(call.draws and call.draws.state, "random")
    if fit._selection:
        path = fit._selection.parts["anova"]
        parts["steps"] = write.value((pd.DataFrame(path), getattr(path, "heading", ())), "steps")  # type: ignore[call-overload]
    return r_list(parts)


def _stored_specification(
    design: FormulaDesign, groups: Mapping[str, Any], write: Writer
) -> dict[str, RObject]:
    """`groups` are further options that may name columns."""
    specification = design.specification
    source, nodes = specification.source, specification.nodes(design.terms)
    verify_checksums([*specification.checksums, *(source.checksums if source else ())])
    variables, functions = {}, []
    for name, value in specification.environment.items():
        if not callable(value) or isinstance(value, Fit):
            variables[name] = _columns_in_use(value, name, nodes)
        elif storable_functions().get(name.replace(".", "_")) is loaded(value) and name not in FUNCTIONS:
            variables[name] = value
        elif name not in FUNCTIONS or is_users_own(value):
            functions.append(name)
    return {
        **(
            write.table(source.only(specification.names(design.terms) | _names_in(specification, groups)))
            if source
            else {}
        ),
        "model": write.value({name: getattr(specification, name) for name in _SHARED}, "model"),
        "variables": write.value(variables, "variables"),
        "functions": character(*functions),
    }


def _names_in(specification: Specification, groups: Mapping[str, Any]) -> set[str]:
    named = replace(specification, groups=dict(groups))
    return {name for key in named.groups if (node := named.groups_node(key)) for name in variable_names(node)}


def _columns_in_use(value: Any, name: str, nodes: list[Node]) -> object:
    """A table that the formula reaches only as `d$x` is cut down to those columns."""
    if not isinstance(value, pd.DataFrame | Mapping) and column_names(value) is None:
        return value
    columns, pending = set[str](), list(nodes)
    while pending:
        match node := pending.pop():
            case Apply("$", (Name(owner), Name(column))) if owner == name:
                columns.add(column)
            case Name(text) if text == name:
                return value
            case _:
                pending += children(node)
    return as_source(value, name).only(columns) if columns else value


def called_again(stored: Mapping[str, Any], env: Mapping[str, object]) -> Fit:
    """The fit, made by its public fitter from the stored values alone. It leaves the random stream alone."""
    read = Reader(lambda inner: called_again(inner, env), env)
    if (name := read.value(stored["fitter"])) not in fitters():
        raise InputError(f"This release has no model '{name}'.")
    fitter = getattr(rlike, name)
    options, shown = read.value(stored["options"]), read.value(stored["shown"])
    first, *others = defaults_of(fitter)
    # A later release may have given the fitter more parameters.
    parameters = (*shown["parameters"], *(name for name in others if name not in (*shown["parameters"], "y")))
    typed = tuple((read.value(name), node_of(node)) for name, node in stored["typed"])
    call = Call(shown["function"], typed, parameters, shown["dots"], shown["unnamed"], fitter, options)
    model = _specification(stored, read) if "model" in stored else None
    showy = fitters()[name]._display_options
    quiet = {name: False for name in showy if options.get(name, defaults_of(fitter).get(name))}
    with without_callers_variables(), STREAM.replaying(read.value(stored["random"])):
        fit: Fit = call_again(call, model, quiet)
    kept = {name: value for name, value in fit.call.options.items() if name not in quiet}
    kept |= {name: options[name] for name in (*quiet, first) if isinstance(options.get(name), int | Fit)}
    changes: dict[str, Any] = {"call": replace(call, options=kept, draws=fit.call.draws)}
    if "steps" in stored:
        steps, heading = read.value(stored["steps"])
        path = StepPath(steps)
        path.heading = heading
        changes["_selection"] = Selection({"anova": path, "keep": None}, _search_is_lost)
    return replace(fit, **changes)


def _specification(stored: Mapping[str, Any], read: Reader) -> Specification:
    functions = {name: read.function(name) for name in stored["functions"].tolist()}
    shared = read.value(stored["model"])
    return Specification(
        source=read.table(stored) if "data" in stored else None,
        environment=read.value(stored["variables"]) | functions,
        **{name: shared[name] for name in _SHARED},
    )


def _search_is_lost(rows: object) -> NoReturn:
    raise InputError(
        "This fit was chosen by a stepwise search, which each fold must repeat, and a saved fit holds only "
        "the chosen model. Run the search again, and pass its result."
    )
