"""The names of the variables that a user passed by position, which R's table and cbind take as labels."""

from rlike.calls.sites import site_of
from rlike.errors import caller_frame
from rlike.formulas.nodes import Name


def variable_arguments(function: str, count: int) -> list[str]:
    """For each of the `count` unnamed arguments of the running call, its variable's name, or ""."""
    site = site_of(caller_frame(), function)
    written = [one for one in site.arguments if one.keyword is None] if site else []
    names = [one.node.text if one.is_variable and isinstance(one.node, Name) else "" for one in written]
    return (names + [""] * count)[:count]
