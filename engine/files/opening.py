"""Opening a file that a person named, with a plain message for whatever stands in the way."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from engine.errors import InputError

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 2048 * MEGABYTE


@contextmanager
def open_bytes(path: Path, *, limit: int = MAX_FILE_BYTES) -> Iterator[BinaryIO]:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file inside it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a pipe or a device. Save its content to a file first.")
        if status.st_size > limit:
            raise InputError(
                f"{path} is larger than the limit of {describe_size(limit)}. "
                "Shorten it, or split it into smaller files."
            )
        with path.open("rb") as file:
            yield file
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check its name and folder.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}. Check that you may read it, "
            "and close any program that has it open."
        ) from None


def natural_order(name: str) -> str:
    """A key that sorts run-2 before run-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def describe_size(size: int) -> str:
    for unit, name in ((1024 * MEGABYTE, "GB"), (MEGABYTE, "MB"), (1024, "kB")):
        if size >= unit:
            return f"{size / unit:.4g} {name}"
    return f"{size} bytes"
