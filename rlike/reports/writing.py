"""Writes a file whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from rlike.errors import ArgumentError, InputError


class WriteError(InputError, OSError):
    """The system refused a file."""


def write_whole(file: str | os.PathLike[str], content: bytes) -> None:
    """Moves a finished file into place, so that a failure leaves an older one whole. A link is followed."""
    if not isinstance(file, str | os.PathLike):
        raise ArgumentError(f"'file' must be a path, not {type(file).__name__}.")
    path = Path(file).expanduser().resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        cause = error.strerror or error if path.parent.is_dir() else f"There is no folder '{path.parent}'"
        raise WriteError(f"Cannot write '{file}'. {cause}.") from error
