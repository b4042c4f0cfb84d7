"""R's objects as R code sees them: a type, elements and attributes, however the file stores them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdata.parser import CharFlags, RObject, RObjectType

from rlike.errors import InputError
from rlike.expressions.coerce import number_texts
from rlike.expressions.limits import MAX_LENGTH, check_size
from rlike.rtext.numbers import format_numbers

_Type = RObjectType
_S4_FLAG = 1 << 4
_IS_UTF8, _IS_LATIN1 = CharFlags.ASCII.value | CharFlags.UTF8.value, CharFlags.LATIN1.value
_NA_PAYLOAD = 1954  # The low 32 bits, which tell R's NA from any other NaN.
_VECTORS = {_Type.LGL, _Type.INT, _Type.REAL, _Type.CPLX, _Type.STR, _Type.RAW}


class Node:
    """One object of a parsed file. Nothing is decoded until it is asked for.

    `encoding` is that of text which R did not mark with one.
    """

    def __init__(self, stored: RObject, encoding: str) -> None:
        self.stored = stored.referenced_object or stored
        self.encoding = encoding

    def _node(self, stored: RObject) -> "Node":
        return Node(stored, self.encoding)

    @cached_property
    def type(self) -> RObjectType:
        """For an ALTREP, the type of the vector that it stands for."""
        if self.stored.info.type is not _Type.ALTREP:
            return self.stored.info.type
        _, _, (_, code) = self._node(self.stored.value[0]).cells()
        return _Type(int(code.values()[0]))

    @property
    def is_null(self) -> bool:
        return self.type in (_Type.NIL, _Type.NILVALUE)

    @property
    def is_atomic(self) -> bool:
        return self.type in _VECTORS

    @property
    def is_s4(self) -> bool:
        return self.type is _Type.S4 or bool(self.stored.info.gp & _S4_FLAG)

    @cached_property
    def attributes(self) -> dict[str, "Node"]:
        stored = self.stored.value[2] if self.stored.info.type is _Type.ALTREP else self.stored.attributes
        return {} if stored is None else dict(self._node(stored).cells())

    def texts(self, attribute: str) -> list[str]:
        """An attribute as text, with "<NA>" for NA. It is empty if the object has no such attribute."""
        return self.attributes[attribute].labels() if attribute in self.attributes else []

    def labels(self) -> list[str]:
        """The elements as text, with "<NA>" for NA."""
        return ["<NA>" if text is None else str(text) for text in self.values().tolist()]

    @cached_property
    def classes(self) -> list[str]:
        """The S3 classes, with those that an S4 class extends."""
        return self.texts("class") + self.texts(".S3Class")

    @property
    def symbol(self) -> str:
        text = self.stored.value
        return self._decoded(text.info.gp, text.value) or ""

    def cells(self) -> Iterator[tuple[str, "Node"]]:
        """A pairlist's elements with their names, which are "" where there are none."""
        cell = self.stored
        while cell.info.type is _Type.LIST:
            yield "" if cell.tag is None else self._node(cell.tag).symbol, self._node(cell.value[0])
            cell = cell.value[1]

    def variables(self) -> dict[str, "Node"]:
        """What an environment holds, without the variables of its parents."""
        frame, table = self._node(self.stored.value.frame), self._node(self.stored.value.hash_table)
        chains = [frame] if table.is_null else table.items()
        return dict(sorted((pair for chain in chains for pair in chain.cells()), key=lambda pair: pair[0]))

    def items(self) -> list["Node"]:
        """A list's elements."""
        if self.stored.info.type is _Type.ALTREP:
            return self._compact().wrapped().items()
        return [self._node(item) for item in self.stored.value]

    def values(self) -> NDArray[Any]:
        """An atomic vector's elements. NA is masked in integers and logicals, and None in text."""
        if self.stored.info.type is _Type.ALTREP:
            return self._compact().expanded()
        if not self.is_atomic:
            raise InputError("It is not laid out as its class should be.")
        if self.type is _Type.STR:
            return self._strings(*self.stored.value)
        values: NDArray[Any] = self.stored.value
        return values

    def floats(self) -> NDArray[np.float64]:
        """The elements as numbers, with a quiet NaN for NA: on R's own, NumPy's arithmetic warns."""
        values = np.ma.filled(self.values().astype(np.float64, copy=False), np.nan)
        return np.where(np.isnan(values), np.nan, values)

    def _strings(self, flags: list[int], contents: list[bytes | None]) -> NDArray[np.object_]:
        marked = {mark for mark, content in zip(flags, contents, strict=True) if content is not None}
        if all(mark & _IS_UTF8 for mark in marked):
            texts = [None if one is None else one.decode("utf-8", "backslashreplace") for one in contents]
        else:
            texts = list(map(self._decoded, flags, contents))
        return np.array(texts, object)

    def _decoded(self, flags: int, content: bytes | None) -> str | None:
        if content is None:
            return None
        if flags & _IS_UTF8:
            return content.decode("utf-8", "backslashreplace")
        if flags & _IS_LATIN1:
            # R reads text marked as Latin-1 by Windows' superset of it.
            return content.decode("cp1252", "backslashreplace")
        try:
            return content.decode(self.encoding)
        except UnicodeDecodeError:
            raise InputError(
                f"The text {content[:40]!r} is not {self.encoding}. "
                "Name its encoding, as in encoding='cp1252' (R on Windows before 4.2)."
            ) from None

    def _compact(self) -> "_Altrep":
        description, state, _ = map(self._node, self.stored.value)
        (_, name), (_, package), _ = description.cells()
        return _Altrep(name.symbol, package.symbol, self.type, state)


@dataclass(frozen=True)
class _Altrep:
    """A vector that R stored as the recipe for its elements."""

    name: str
    package: str
    type: RObjectType
    state: Node

    def _parts(self) -> list[Node]:
        return [Node(part, self.state.encoding) for part in self.state.stored.value]

    def wrapped(self) -> Node:
        if not self.name.startswith("wrap_"):
            raise InputError(
                f"Only R's package {self.package} can unpack a '{self.name}'. Save it with version = 2."
            )
        return self._parts()[0]

    def expanded(self) -> NDArray[Any]:
        if self.name in ("compact_intseq", "compact_realseq"):
            count, first, step = self.state.values().tolist()
            check_size(count, MAX_LENGTH, "The sequence", "elements")
            return np.asarray(first + step * np.arange(int(count)), int if self.type is _Type.INT else float)
        if self.name == "deferred_string":
            numbers, scipen = self._parts()
            return _as_character(numbers, int(scipen.values()[0]))
        return self.wrapped().values()


def _as_character(numbers: Node, scipen: int) -> NDArray[np.object_]:
    """The text that R would have made of the numbers, under its option `scipen` at the time."""
    values = numbers.values()
    if numbers.type is _Type.INT:
        texts = np.array(number_texts(np.ma.getdata(values)), object)
        texts[np.ma.getmaskarray(values)] = None
        return texts
    distinct, places = np.unique(numbers.floats(), return_inverse=True)
    spelled = [_penalized(number, scipen) for number in distinct] if scipen else number_texts(distinct)
    texts = np.array(spelled, object)[places]
    texts[np.isnan(values)] = "NaN"
    texts[np.isnan(values) & (values.view(np.uint64).astype(np.uint32) == _NA_PAYLOAD)] = None
    return texts


def _penalized(number: float, scipen: int) -> str:
    fixed, scientific = (format_numbers([number], 15, scientific=choice)[0] for choice in (False, True))
    return fixed if len(fixed) <= len(scientific) + scipen else scientific
