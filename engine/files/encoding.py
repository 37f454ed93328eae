"""Telling which encoding a text file was saved in."""

import codecs
import re
from typing import BinaryIO

from engine.files.opening import MEGABYTE

_SAMPLE_BYTES = 64 * 1024

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)

_SINGLE_BYTE = ("cp1252", "mac_roman", "cp1250", "cp850", "iso8859_2")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)

# What a wrong guess makes of Latin text.
_ODDITY = re.compile(
    r"""
    # characters that nobody types
    [\x80-\x9f\ufffd\u2500-\u25ff¤¦¨¯¸ˆ˜ˇ˘˙˛˝]
    # a symbol inside a word, or at its end
    | [^\W\d_][‚„†‡‰ƒ¡¿¢£¥§©«¬®±¶»¼½¾¹²³÷‹›∞≠≤≥∂∑∏∫√≈∆◊][^\W\d_] | [a-z][‚„†‡ƒ¹]
    # a capital inside a word
    | [a-z][À-ÖØ-ÞŠŽŸŒ] | [A-Z][ÅŠŽŸ][a-z]
    # a letter in place of a dash or a pound sign
    | \b[ŽŸÐÑĐŃ]\b | \b[œúś]\d
    # an opening quote that opens nothing
    | (?<![^\W\d_])[‚„](?!\w)
    """,
    re.VERBOSE,
)
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")

STRAY_BYTES = "tiebreak-stray-bytes"
"""An error handler for UTF-8 files to which another program has added cp1252 text."""


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _read_stray_bytes)


def detect_encoding(file: BinaryIO) -> str:
    """The likeliest encoding. Reads on to the first byte that is not UTF-8, however late."""
    head = file.read(_SAMPLE_BYTES)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if wide := _wide_encoding(head):
        return wide
    file.seek(0)
    utf8_characters = 0
    while chunk := file.read(MEGABYTE) + file.readline(MEGABYTE):
        if chunk.isascii():
            continue
        text = chunk.decode("utf-8", "ignore")
        utf8_characters += len(text) - len(text.encode("ascii", "ignore"))
        stray_bytes = len(chunk) - len(text.encode())
        if stray_bytes > utf8_characters:
            lines = (line for line in chunk.splitlines() if not line.isascii())
            return _legacy_encoding(b"\n".join(lines))
    return "utf-8"


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark, told by where the zero bytes stand."""
    quarter = len(head) / 4
    if not quarter:
        return None
    first, second, third, fourth = (head[start::4].count(0) / quarter for start in range(4))
    if min(third, fourth) > 0.9 and first < 0.5:
        return "utf-32-le"
    if min(first, second) > 0.9 and fourth < 0.5:
        return "utf-32-be"
    even, odd = (first + third) / 2, (second + fourth) / 2
    if odd > 0.1 and odd > 5 * even:
        return "utf-16-le"
    if even > 0.1 and even > 5 * odd:
        return "utf-16-be"
    return None


def _legacy_encoding(sample: bytes) -> str:
    # Latin text has its accents one or two at a time; other scripts have whole words of them.
    runs = [len(run) for run in _HIGH_RUN.findall(sample)]
    if sum(run for run in runs if run >= 4) > sum(runs) / 2:
        from charset_normalizer import from_bytes

        if guess := from_bytes(sample, cp_isolation=list(_OTHER_SCRIPTS)).best():
            return guess.encoding
    oddities = {
        encoding: len(_ODDITY.findall(sample.decode(encoding, "replace")))
        for encoding in _SINGLE_BYTE
    }
    if oddities["cp1252"] <= len(runs) / 10:
        return "cp1252"
    return min(oddities, key=oddities.__getitem__)
