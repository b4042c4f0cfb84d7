"""R's regression toolkit for Python: R's calls, numbers and printouts."""

import sys as _sys

import lazy_loader as _lazy_loader

_load, __dir__, _PUBLIC = _lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__all__":
        # R's names include df, data and c. `import *` must not replace a table that the user holds in one.
        held = _sys._getframe(1).f_globals
        return [public for public in _PUBLIC if public not in held or callable(held[public])]
    globals()[name] = _load(name)
    return globals()[name]
