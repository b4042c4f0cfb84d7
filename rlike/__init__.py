"""R's regression toolkit for Python: R's calls, numbers and printouts."""

import sys as _sys

import lazy_loader as _lazy_loader

from rlike.deferred import Deferred as _Deferred, is_importing_all as _is_importing_all

_load, __dir__, _PUBLIC = _lazy_loader.attach_stub(__name__, __file__)

_EVERYDAY_WORDS = ("table", "text", "title")


def _is_taken(name: str, held: dict[str, object]) -> bool:
    """R's names include df, data and table. `import *` must not replace the user's data or own function."""
    if name not in held or type(held[name]) is _Deferred:
        return False
    home = getattr(held[name], "__module__", None) if callable(held[name]) else None
    if str(home).partition(".")[0] == __name__:
        return False
    return not callable(held[name]) or name in _EVERYDAY_WORDS or home == held.get("__name__", "")


def __getattr__(name: str) -> object:
    if name == "__all__":
        held = _sys._getframe(1).f_globals
        return [public for public in _PUBLIC if not _is_taken(public, held)]
    if name not in _PUBLIC and not name.startswith("_"):
        from rlike.signposts import refuse

        refuse(name, _sys._getframe(1))
    if name in _PUBLIC and _is_importing_all(caller := _sys._getframe(1)):
        return _Deferred(name, caller.f_globals)
    globals()[name] = _load(name)
    return globals()[name]
