"""Gets a file's content, with errors that name the file."""

import os
from typing import IO, TypeAlias

from pandas.io.common import get_handle  # type: ignore[import-not-found]  # pandas-stubs omits it

from rlike.errors import ArgumentError, InputError

File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]


class MissingFileError(InputError, FileNotFoundError):
    """There is no file at the path."""


def file_bytes(file: File | None) -> bytes:
    """The content of a path, URL or open file, unpacked if its name ends in .gz, .zip or the like."""
    if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
        raise ArgumentError(f"'file' must be a path, a URL or an open file, not {type(file).__name__}.")
    try:
        with get_handle(file, "rb", compression="infer", is_text=False) as opened:
            content: str | bytes = opened.handle.read()
    except FileNotFoundError:
        raise MissingFileError(f"There is no file '{file}'. The working folder is '{os.getcwd()}'.") from None
    except Exception as error:  # each kind of archive has errors of its own
        raise InputError(f"Cannot read '{file}': {error}") from error
    return content.encode() if isinstance(content, str) else content


def file_text(file: File | None, encoding: str) -> str:
    try:
        return file_bytes(file).decode(encoding.upper().removesuffix("-BOM"))
    except LookupError:
        raise InputError(f"'fileEncoding' names no known encoding: '{encoding}'.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} of '{file}' is not {encoding} text. Save the file as UTF-8 CSV, "
            "or name its encoding, as in fileEncoding='cp1252' (Excel on Windows) or fileEncoding='UTF-16'."
        ) from None
