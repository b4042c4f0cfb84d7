"""The curves of `survfit`, stored as their numbers. Reading them fits nothing, and needs no rows."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from rlike.arguments import confidence_level, match_option
from rlike.calls.recording import Call
from rlike.files.r_writer import RObject, character
from rlike.files.to_r import r_vector
from rlike.formulas.nodes import Apply
from rlike.models.survival.curve_tables import SurvivalCurves
from rlike.models.survival.curves import CONF_TYPES, Band, Curve
from rlike.saving.arguments import node_of, tree

_COLUMNS = [field.name for field in fields(Curve) if field.name != "n"]


def stored_curves(found: SurvivalCurves) -> dict[str, RObject]:
    """Each column holds the curves end to end."""
    curves = found._curves
    numbers = {
        "n": [one.n for one in curves],
        "lengths": [len(one.time) for one in curves],
        **{name: np.concatenate([getattr(one, name) for one in curves]) for name in _COLUMNS},
        "conf_int": found.conf_int,
        "omitted": found._omitted,
    }
    return {
        **{name: r_vector(values, name) for name, values in numbers.items()},
        "conf_type": character(found.conf_type),
        "groups": character(*found._groups),
        "subjects": character(*found._subjects),
        "legend": character(*found._legend),
        "typed": tree(found.call.node()),
    }


def curves_of(stored: Mapping[str, Any]) -> SurvivalCurves:
    """Raises some error if the parts do not fit together."""
    groups, subjects, legend = (tuple(map(str, stored[name])) for name in ("groups", "subjects", "legend"))
    lengths, columns = stored["lengths"], np.array([stored[name] for name in _COLUMNS], float)
    is_whole = len(lengths) == max(len(groups), 1) * max(len(subjects), 1) and len(legend) in (
        0,
        len(lengths),
    )
    if not (is_whole and lengths.min() > 0 and columns.shape[1:] == (lengths.sum(),)):
        raise ValueError("The curves do not have the stored lengths.")
    pieces = zip(stored["n"], np.split(columns, np.cumsum(lengths)[:-1], axis=1), strict=True)
    (level,), (scale,), (omitted,) = (stored[name].tolist() for name in ("conf_int", "conf_type", "omitted"))
    if not isinstance(typed := node_of(stored["typed"]), Apply):
        raise TypeError("The stored call is not a call.")
    return SurvivalCurves(
        Call("survfit", tuple(zip(typed.keywords, typed.arguments, strict=True))),
        tuple(Curve(int(n), *piece) for n, piece in pieces),
        groups,
        subjects,
        Band(confidence_level(level), match_option(scale, "conf_type", CONF_TYPES)),
        int(omitted),
        legend,
    )
