"""From the bytes of an R file to rdata's tree of objects.

An R file records no object's size, so one object that cannot be parsed hides all that follow it. The parsers
here are rdata's, taught the kinds of object that those lack. The format is in R Internals, section 1.8.
"""

import bz2
import gzip
import lzma
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from rdata.parser import RObject, RObjectType
from rdata.parser._ascii import ParserASCII, map_float_na
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from rlike.errors import InputError

_UNPACKERS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
_ZSTD = b"\x28\xb5\x2f\xfd"
_HEADER = re.compile(rb"(?P<workspace>RD[ABX][23]\r?\n)?(?P<format>[ABX])\r?\n")

_Type = RObjectType
_CELLS = {_Type.LIST, _Type.LANG, _Type.CLO, _Type.PROM, _Type.DOT}
_CODE_CELLS = {kind.value for kind in (_Type.LIST, _Type.LANG, _Type.ATTRLIST, _Type.ATTRLANG)}
# Persistent names, packages, the base namespace and the unbound value are laid out as types that rdata knows.
_STAND_INS = {247: _Type.NAMESPACE, 248: _Type.NAMESPACE, 250: _Type.BASEENV, 252: _Type.MISSINGARG}

References = list[RObject]


class Strings(NamedTuple):
    """The elements of a character vector: the flags that mark their encodings, and bytes or None for NA."""

    flags: list[int]
    contents: list[bytes | None]


@dataclass(frozen=True)
class Stream:
    """A parsed file. `encoding` is that of the R that wrote it, which format 2 does not record."""

    root: RObject
    is_workspace: bool
    encoding: str | None


def parse(content: bytes) -> Stream:
    """The objects in a file from save or saveRDS. ALTREP vectors are left in their compact form."""
    for magic, unpack in _UNPACKERS.items():
        if content.startswith(magic):
            content = unpack(content)
            break
    if content.startswith(_ZSTD):
        raise InputError('It is compressed with zstd. Save it again in R with compress = "xz".')
    header = _HEADER.match(content)
    if header is None:
        raise InputError("It is not a file from R's saveRDS or save.")
    kinds: dict[bytes, Callable[..., Parser]] = {b"X": _XdrParser, b"A": _TextParser, b"B": _NativeParser}
    body = memoryview(content)[header.end() :]
    parser = kinds[header["format"]](body, expand_altrep=False, altrep_constructor_dict={})
    parsed = parser.parse_all()
    parser.check_complete()
    return Stream(parsed.object, bool(header["workspace"]), parsed.extra.encoding)


class _CompleteParser(Parser):
    """A character vector's value is `Strings`, which is many times quicker than an object for each."""

    _unread: int | None = None

    def parse_int(self) -> int:
        if self._unread is None:
            return self._next_int()
        flags, self._unread = self._unread, None
        return flags

    def _next_int(self) -> int:
        return super().parse_int()

    def _raw_bytes(self, length: int) -> bytes:
        return self.parse_string(length)

    def parse_string(self, length: int) -> bytes:
        content = super().parse_string(length)  # type: ignore[safe-super]
        if len(content) != length:
            raise EOFError
        return content

    def _parse_array(self, dtype: DTypeLike) -> NDArray[Any]:
        length = self.parse_int()
        values = self._parse_array_values(dtype, length)
        if len(values) != length:
            raise EOFError
        return values

    def parse_R_object(
        self, reference_list: References | None = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        """Chains of cells are followed in a loop: a long workspace or formula would overflow the stack."""
        references = [] if reference_list is None else reference_list
        result: list[Any] = [None]
        vacancies = [(result, 0)]
        while vacancies:
            holder, place = vacancies.pop()
            flags = self.parse_int()
            if flags & 0xFF in _STAND_INS:
                flags = _STAND_INS[flags & 0xFF].value
            info = parse_r_object_info(flags)
            if info.type in _CELLS:
                attributes = self.parse_R_object(references) if info.attributes else None
                tag = self.parse_R_object(references) if info.tag else None
                cell = holder[place] = RObject(info, [None, None], attributes, tag)
                vacancies += [(cell.value, 1), (cell.value, 0)]
            elif info.type in (_Type.STR, _Type.RAW, _Type.WEAKREF, _Type.BCODE):
                holder[place] = self._filled(RObject(info, None, None), references)
            else:
                self._unread = flags
                holder[place] = super().parse_R_object(references)
        parsed: RObject = result[0]
        return parsed

    def _filled(self, item: RObject, references: References) -> RObject:
        if item.info.type is _Type.STR:
            item.value = self._strings(self.parse_int())
        elif item.info.type is _Type.RAW:
            item.value = np.frombuffer(self._raw_bytes(self.parse_int()), np.uint8)
        elif item.info.type is _Type.WEAKREF:
            references.append(item)
        else:
            self._pass_byte_code(references)
        if item.info.attributes:
            item.attributes = self.parse_R_object(references)
        return item

    def _strings(self, count: int) -> Strings:
        strings = Strings([], [])
        for _ in range(count):
            strings.flags.append(self._next_int() >> 12)
            strings.contents.append(None if (length := self._next_int()) == -1 else self.parse_string(length))
        return strings

    def _pass_byte_code(self, references: References) -> None:
        """Reads past byte code, keeping the symbols and environments to which later objects refer."""
        self.parse_int()  # The number of shared cells.
        self.parse_R_object(references)
        pending = self.parse_int()
        while pending:
            pending -= 1
            kind = self.parse_int()
            if kind == _Type.BCREPDEF.value:
                _, kind = self.parse_int(), self.parse_int()
            if kind == _Type.BCREPREF.value:
                self.parse_int()
                continue
            if kind in (_Type.ATTRLIST.value, _Type.ATTRLANG.value):
                self.parse_R_object(references)
            self.parse_R_object(references)  # A cell's tag, a body's instructions or a constant.
            if kind in _CODE_CELLS:
                pending += 2
            elif kind == _Type.BCODE.value:
                pending += self.parse_int()


class _XdrParser(_CompleteParser, ParserXDR):
    def _next_int(self) -> int:
        return int.from_bytes(self.parse_string(4), "big", signed=True)

    def _strings(self, count: int) -> Strings:
        """With the fewest calls, since this is the format of nearly every file.

        A file that ends within a string fails at the next read, unless that string is the last.
        """
        read, unpack, strings = self.file.read, struct.Struct(">2i").unpack, Strings([], [])
        add_flags, add_content, length = strings.flags.append, strings.contents.append, -1
        for _ in range(count):
            flags, length = unpack(read(8))
            add_flags(flags >> 12)
            add_content(None if length == -1 else read(length))
        if length != -1 and len(strings.contents[-1] or b"") != length:
            raise EOFError
        return strings


class _NativeParser(_CompleteParser, ParserBinary):
    pass


class _TextParser(_CompleteParser, ParserASCII):
    def _raw_bytes(self, length: int) -> bytes:
        return bytes(int(self._readline(), 16) for _ in range(length))

    def _doubles(self, count: int) -> NDArray[np.float64]:
        """Parses doubles from text. With ascii = NA, R writes them in hexadecimal."""
        lines = (self._readline() for _ in range(count))
        return np.array([float.fromhex(line) if "x" in line else map_float_na(line) for line in lines], float)

    def parse_double_array(self) -> NDArray[np.float64]:
        return self._doubles(self.parse_int())

    def parse_complex_array(self) -> NDArray[np.complex128]:
        return self._doubles(2 * self.parse_int()).view(np.complex128)
