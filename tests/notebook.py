"""Runs source text as a notebook runs a cell."""

import ast
import contextlib
import difflib
import io
import itertools
import linecache

_cell_numbers = itertools.count(1)


def run_cell(source, namespace):
    """Returns the value of the cell's last expression, or None, and the text that the cell printed."""
    filename = f"<cell {next(_cell_numbers)}>"
    # A `Call:` line quotes its caller's source, which it finds here.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source, filename)
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(tree, filename, "exec"), namespace)
        value = last and eval(compile(ast.Expression(last), filename, "eval"), namespace)
    return value, printed.getvalue()


def assert_same_lines(expected, text):
    """Compares character for character, trailing spaces aside."""
    expected, found = ([line.rstrip() for line in lines] for lines in (expected, text.splitlines()))
    if expected != found:
        difference = difflib.unified_diff(expected, found, "expected", "rlike", lineterm="", n=1)
        raise AssertionError("\n".join(difference))
