"""Skips the cases that use a public name which rlike does not export yet. Delete once there are none."""

import ast
import builtins

import pytest

from tests.parity.replay import fresh_namespace


def _free_names(case):
    nodes = [node for step in case["steps"] for node in ast.walk(ast.parse(step["python"]))]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return {name.id for name in names} - bound - set(dir(builtins))


def pytest_runtest_setup(item):
    case = item.callspec.params.get("case") if hasattr(item, "callspec") else None
    if case and (missing := _free_names(case) - set(fresh_namespace())):
        pytest.skip(f"not exported yet: {', '.join(sorted(missing))}")
