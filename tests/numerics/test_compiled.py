import importlib
import sys

import pytest
from numba.core import caching

from rlike.numerics.compiled import kernel


def test_a_kernel_works_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: 2 * x)(4) == 8


SOURCES = {
    "__init__": "",
    "constants": "SCALE = 2",
    "shapes": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n    b: int",
    "inner": "from rlike.numerics.compiled import step\n@step\ndef inner(x): return x + 1",
    "outer": "from rlike.numerics.compiled import step\nfrom .inner import inner\n"
    "@step\ndef outer(x): return inner(x)",
    "apart": "OTHER = 1",
    "entry": "from rlike.numerics.compiled import kernel, step\n"
    "from .constants import SCALE\nfrom .outer import outer\nfrom .shapes import Pair\n"
    "@kernel\ndef entry(pair): return later(pair.a)\n@step\ndef later(x): return SCALE * outer(x)",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "expected", "is_cached"),
    [
        ("inner", "x + 1", "x + 5", 30, False),
        ("constants", "2", "3", 33, False),
        ("shapes", "a: int\n    b", "b: int\n    a", 42, False),
        ("apart", "1", "2", 22, True),
        ("inner", "@step", "# A comment.\n@step", 22, True),
    ],
)
def test_a_kernel_is_compiled_again_when_what_it_reaches_changes(
    tmp_path, monkeypatch, file, old, new, expected, is_cached
):
    def run(sources):
        for name, source in sources.items():
            path = tmp_path / "upgraded" / f"{name}.py"
            if not path.exists() or path.read_text() != source:
                path.write_text(source)
        importlib.invalidate_caches()
        try:
            module = importlib.import_module("upgraded.entry")
            return module.entry(module.Pair(10, 20)), bool(module.entry.stats.cache_hits)
        finally:
            for name in [name for name in sys.modules if name.startswith("upgraded")]:
                del sys.modules[name]

    (tmp_path / "upgraded").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert run(SOURCES) == (22, False)
    assert run(SOURCES | {file: SOURCES[file].replace(old, new)}) == (expected, is_cached)
