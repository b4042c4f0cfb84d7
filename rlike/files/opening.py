"""Gets a file's content, with errors that name the file."""

import os
from typing import IO, TypeAlias

from pandas.io.common import get_handle  # type: ignore[import-not-found]  # pandas-stubs omits it

from rlike.errors import ArgumentError, InputError

File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

# The names that R takes and Python does not.
_ENCODINGS = {
    "UCS-2": "UTF-16",
    "UCS-2LE": "UTF-16LE",
    "UCS-2BE": "UTF-16BE",
    "UCS-4": "UTF-32",
    "UCS-4LE": "UTF-32LE",
    "UCS-4BE": "UTF-32BE",
    "NATIVE.ENC": "UTF-8",
    "UNKNOWN": "UTF-8",
}
# By their first bytes. They only choose the message for a file that is no text.
_BINARY_FORMATS = {
    (b"\xd0\xcf\x11\xe0",): "an Excel workbook. Read it with read_excel",
    (
        b"PK\x03\x04",
    ): "a workbook or a zip archive. Read a workbook with read_excel; end an archive's name in .zip",
    (b"\x1f\x8b", b"BZh", b"\xfd7zXZ"): (
        "compressed. End its name in .gz, .bz2 or .xz or, if R saved it, use readRDS or load"
    ),
    (b"RDX", b"X\n\0"): "one of R's data files. Read it with readRDS or load",
    (b"PAR1",): "a Parquet file. Read it with pandas.read_parquet",
    (b"$FL2", b"$FL3"): "an SPSS file. Read it with read_sav",
    (b"<stata_dta>",): "a Stata file. Read it with read_dta",
}


class MissingFileError(InputError, FileNotFoundError):
    """There is no file at the path."""


def _content(file: File | None) -> str | bytes:
    if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
        raise ArgumentError(f"'file' must be a path, a URL or an open file, not {type(file).__name__}.")
    try:
        if hasattr(file, "read"):
            return file.read()  # type: ignore[union-attr]
        with get_handle(file, "rb", compression="infer", is_text=False) as opened:
            return bytes(opened.handle.read())
    except FileNotFoundError:
        raise MissingFileError(f"There is no file '{file}'. The working folder is '{os.getcwd()}'.") from None
    except Exception as error:  # each kind of archive has errors of its own
        raise InputError(f"Cannot read '{file}': {error}") from error


def file_bytes(file: File | None) -> bytes:
    """The content of a path, URL or open file, unpacked if its name ends in .gz, .zip or the like."""
    content = _content(file)
    return content.encode() if isinstance(content, str) else content


def file_text(file: File | None, encoding: str) -> str:
    """The decoded content. A file that is open as text has decoded itself."""
    content = _content(file)
    if isinstance(content, str):
        return content
    codec = encoding.upper().removesuffix("-BOM")
    try:
        text = content.decode(_ENCODINGS.get(codec, codec))
    except LookupError:
        raise InputError(f"'fileEncoding' names no known encoding: '{encoding}'.") from None
    except UnicodeDecodeError as error:
        raise _not_text(file, content, content.count(b"\n", 0, error.start) + 1, encoding) from None
    # UTF-16 passes for UTF-8 with a null character beside each letter.
    if "\0" in text[:100].partition("\n")[0] or _binary_format(content):
        raise _not_text(file, content, 1, encoding)
    return text


def _binary_format(content: bytes) -> str | None:
    found = next((name for starts, name in _BINARY_FORMATS.items() if content.startswith(starts)), None)
    # A header may start with the same letters.
    return found if found and b"\0" in content else None


def _name(file: File | None) -> object:
    return file if isinstance(file, str | os.PathLike) else getattr(file, "name", "file")


def wrong_format(file: File, content: bytes, reader: str, error: object) -> InputError:
    """The error for a file that the library behind `reader` could not parse."""
    description = _binary_format(content)
    if description and reader not in description:
        cause = f"It is {description}"
    elif not content:
        cause = "It is empty"
    elif b"\0" not in content:
        cause = "It is a text file. If it holds a table, read it with read_csv"
    else:
        cause = f"It is damaged, cut short or of another format ({error})"
    return InputError(f"{reader} cannot read '{_name(file)}'. {cause}.")


def _not_text(file: File | None, content: bytes, line: int, encoding: str) -> InputError:
    name = _name(file)
    if description := _binary_format(content):
        return InputError(f"'{name}' is not a text file: it is {description}.")
    return InputError(
        f"Line {line} of '{name}' is not {encoding} text. Save the file as UTF-8 CSV, "
        "or name its encoding, as in fileEncoding='cp1252' (Excel on Windows) or fileEncoding='UTF-16'."
    )
