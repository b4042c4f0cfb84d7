"""Reads R's own data files, parsed by the rdata library."""

import codecs
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

from rlike.arguments import public
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.files.opening import File, file_bytes

if TYPE_CHECKING:
    from rlike.files.r_nodes import Node

_MOST_LOSSES_SHOWN = 10


def read_object(file: File, encoding: str | None) -> Any:
    """The object in a file from saveRDS."""
    return _read(file, encoding, is_workspace=False)


@public
def load(
    file: File, envir: MutableMapping[str, Any] | None = None, encoding: str | None = None
) -> dict[str, Any]:
    """Reads the objects that R's save wrote.

    A function, or an object that cannot be read, comes back as a placeholder, and a warning names it. It
    never replaces a variable in `envir`.

    Parameters
    ----------
    file, encoding
        As in `readRDS`.
    envir
        A mapping that also receives the objects. `envir=globals()` makes variables of them, as R does.

    Returns
    -------
    A dict of the objects, by name.

    >>> import rdata
    >>> list(load(rdata.TESTDATA_PATH / "test_dataframe.rda"))
    ['test_dataframe']
    """
    objects: dict[str, Any] = _read(file, encoding, is_workspace=True)
    if envir is not None:
        from rlike.files.r_objects import Unconverted

        envir.update({name: one for name, one in objects.items() if not isinstance(one, Unconverted)})
    return objects


def _read(file: File, encoding: str | None, is_workspace: bool) -> Any:
    try:
        import rdata  # noqa: F401
    except ImportError:
        raise ImportError("Reading R's files needs the rdata extra: pip install 'rlike[rdata]'") from None
    from rlike.files.r_objects import Place, contained, convert

    if not isinstance(encoding, str | None):
        raise ArgumentError(f"'encoding' must be a name such as 'cp1252', not {type(encoding).__name__}.")
    content, place = file_bytes(file), Place("")
    try:
        root = _root(content, encoding, is_workspace)
        if is_workspace:
            result = {name: contained(node, place.within(name)) for name, node in root.cells()}
        else:
            result = convert(root, place)
    except InputError as error:
        raise type(error)(f"Cannot read '{file}'. {error}") from None
    except RecursionError:
        raise InputError(f"Cannot read '{file}'. Its lists or environments are nested too deeply.") from None
    except MemoryError:
        raise
    except Exception as error:  # rdata has no error class of its own
        raise InputError(f"Cannot read '{file}'. It is damaged or cut short ({error!r}).") from error
    _warn_of_losses(place.losses, place.unconverted)
    return result


def _root(content: bytes, encoding: str | None, is_workspace: bool) -> "Node":
    from rlike.files.r_nodes import Node
    from rlike.files.r_stream import parse

    stream = parse(content)
    if stream.is_workspace != is_workspace:
        writer, reader = ("save", "load") if stream.is_workspace else ("saveRDS", "readRDS")
        raise InputError(f"It came from R's {writer}, so use {reader}.")
    codec = _codec(encoding or stream.encoding or "utf-8")
    if encoding and codec is None:
        raise InputError(f"'encoding' names no known encoding: '{encoding}'.")
    # R in the C locale calls its encoding ASCII, and passes UTF-8 through unmarked.
    return Node(stream.root, "utf-8" if codec in (None, "ascii") else str(codec))


def _codec(name: str) -> str | None:
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None


def _warn_of_losses(losses: list[str], unconverted: list[str]) -> None:
    sentences = losses[:_MOST_LOSSES_SHOWN]
    if len(losses) > len(sentences):
        sentences.append(f"There are {len(losses) - len(sentences):,} more such changes.")
    if unconverted:
        # Whole objects come before the many parts of a fit.
        paths = sorted(unconverted, key=lambda path: path.count("$") + path.count("[["))
        where = listing(paths) if paths != [""] else "the object"
        sentences.append(f"R's code and pointers have no equivalent here, so placeholders stand for {where}.")
    if sentences:
        warn(" ".join(sentences))
