"""Writes vectors and lists in R's serialization format 2, which is in R Internals, section 1.8."""

import bz2
import gzip
import lzma
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from rlike.arrays import Ints
from rlike.numerics.threads import parallel_map

NA_INTEGER = -(2**31)
PACKERS: dict[str, Callable[[memoryview], bytes]] = {
    # The quickest level, since higher ones gain little on doubles.
    "gzip": partial(gzip.compress, compresslevel=1, mtime=0),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}

_CODES = {"logical": 10, "integer": 13, "double": 14, "character": 16, "list": 19}
_SYMBOL, _CELL, _TEXT, _NULL, _REFERENCE = 1, 2, 9, 254, 255
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _IS_UTF8, _IS_ASCII = 1 << 8, 1 << 9, 1 << 10, 1 << 15, 1 << 18
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040000, 0x020300)
_GZIP_PIECE = 1 << 21


@dataclass(frozen=True)
class RVector:
    """One of R's vectors. Text has its distinct strings in `values`, and `codes` into them with -1 for NA."""

    type: Literal["logical", "integer", "double", "character", "list"]
    values: Any
    codes: Ints | None = None
    attributes: Mapping[str, "RObject"] = field(default_factory=dict)

    def having(self, attributes: Mapping[str, "RObject"]) -> "RVector":
        """With these attributes too, except those that are None."""
        given = {name: value for name, value in attributes.items() if value is not None}
        return replace(self, attributes={**self.attributes, **given})


RObject: TypeAlias = RVector | None


def character(*texts: str) -> RVector:
    return RVector("character", texts, np.arange(len(texts)))


def r_list(items: Sequence[RObject] | Mapping[str, RObject]) -> RVector:
    if isinstance(items, Mapping):
        return RVector("list", list(items.values())).having({"names": character(*items)})
    return RVector("list", items)


def serialized(root: RObject, compression: str | None) -> bytes:
    """The content of an RDS file. R reads a run of gzip members as one, so they are packed on all threads."""
    content = b"".join([_HEADER, *_parts(root, {})])
    if compression is None:
        return content
    size = _GZIP_PIECE if compression == "gzip" else len(content)
    pieces = [memoryview(content)[start : start + size] for start in range(0, len(content), size)]
    return b"".join(parallel_map(PACKERS[compression], pieces))


def _parts(item: RObject, symbols: dict[str, int]) -> Iterator[bytes]:
    """`symbols` numbers the attributes' names, each of which is spelled only once."""
    if item is None:
        yield struct.pack(">i", _NULL)
        return
    flags = _CODES[item.type] | _HAS_ATTRIBUTES * bool(item.attributes)
    length = len(item.values if item.codes is None else item.codes)
    yield struct.pack(">2i", flags | _IS_OBJECT * ("class" in item.attributes), length)
    if item.type == "list":
        for one in item.values:
            yield from _parts(one, symbols)
    elif item.type == "character":
        yield b"".join(np.array([*map(_text, item.values), _text(None)], object)[item.codes].tolist())
    else:
        yield np.asarray(item.values).astype(">f8" if item.type == "double" else ">i4").tobytes()
    for name, value in item.attributes.items():
        if name in symbols:
            yield struct.pack(">2i", _CELL | _HAS_TAG, symbols[name] << 8 | _REFERENCE)
        else:
            symbols[name] = len(symbols) + 1
            yield struct.pack(">2i", _CELL | _HAS_TAG, _SYMBOL) + _text(name)
        yield from _parts(value, symbols)
    if item.attributes:
        yield from _parts(None, symbols)


def _text(text: str | None) -> bytes:
    if text is None:
        return struct.pack(">2i", _TEXT, -1)
    content = text.encode()
    return struct.pack(">2i", _TEXT | (_IS_ASCII if text.isascii() else _IS_UTF8), len(content)) + content
