"""The names of the variables that a user passed by position, which R's table and cbind take as labels."""

from collections.abc import Sequence

from rlike.calls.sites import site_of, variable_holding
from rlike.errors import caller_frame
from rlike.formulas.nodes import Name


def variable_arguments(function: str, values: Sequence[object]) -> list[str]:
    """For each unnamed argument of the running call, the name of its variable, or ""."""
    frame = caller_frame()
    site = site_of(frame, function)
    written = [one for one in site.arguments if one.keyword is None] if site else []
    if len(written) == len(values):
        return [one.node.text if one.is_variable and isinstance(one.node, Name) else "" for one in written]
    # The call has no source, or its arguments were unpacked.
    return [variable_holding(frame, value) or "" for value in values]
