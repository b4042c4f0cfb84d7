"""The check on the name of a file that a report is written to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from rlike.errors import InputError

FileName: TypeAlias = str | os.PathLike[str]


def path_to_write(file: object, argument: str, suffixes: Sequence[str]) -> Path:
    """The path of a file that has one of these suffixes, in a folder that exists."""
    if not isinstance(file, str | os.PathLike) or Path(file).suffix.lower() not in suffixes:
        endings = " or ".join(filter(None, (", ".join(suffixes[:-1]), suffixes[-1])))
        raise InputError(f"'{argument}' must be a path that ends in {endings}, not {file!r}.")
    path = Path(file).expanduser()
    if not path.parent.is_dir():
        raise InputError(f"There is no folder '{path.parent}' to write '{path.name}' in.")
    return path
