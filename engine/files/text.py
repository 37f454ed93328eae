"""Text files in any encoding, with every kind of line end read as a line feed."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from engine.errors import InputError
from engine.files.encoding import STRAY_BYTES, detect_encoding
from engine.files.opening import MAX_FILE_BYTES, MEGABYTE, describe_size, open_bytes

MAX_TEXT_BYTES = 64 * MEGABYTE
MAX_LINE_CHARACTERS = 64 * MEGABYTE

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": (
        "an old Office file (.xls or .doc), or one with a password. "
        "Save it as .xlsx, CSV or plain text, without a password"
    ),
    b"PK\x03\x04": "a zip archive or an Office document. Unpack it, or save it as plain text",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF-": "a PDF. Save its content as plain text",
    b"{\\rtf": "rich text (RTF). Save it as plain text",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
_SNIFFED_BYTES = 8192


class NotTextError(InputError):
    """The file is of another format."""


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    with open_text(path, limit=limit) as file:
        return file.read()


def stream_lines(path: Path) -> Iterator[str]:
    """Each line, with its line feed if it has one."""
    with open_text(path) as file:
        number = 0
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: the line is longer than the limit of "
                    f"{describe_size(MAX_LINE_CHARACTERS)}. Shorten it."
                )
            yield line


@contextmanager
def open_text(path: Path, *, limit: int = MAX_FILE_BYTES) -> Iterator[TextIO]:
    """The file as text, past any byte-order mark."""
    with open_bytes(path, limit=limit) as file:
        head = file.read(_SNIFFED_BYTES)
        for signature, description in _OTHER_FORMATS.items():
            if head.startswith(signature):
                raise NotTextError(f"{path} is {description}.")
        file.seek(0)
        encoding = detect_encoding(file)
        errors = STRAY_BYTES if encoding == "utf-8" else "replace"
        start = head.decode(encoding, errors)
        if len(_CONTROL.findall(start)) > 1 + len(start) / 25:
            raise NotTextError(
                f"{path} holds binary data, not text. Check that it is the right file, "
                "or save it again as UTF-8 text."
            )
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors) as text:
            if start.startswith("\ufeff"):
                text.read(1)
            yield text
