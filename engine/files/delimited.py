"""The cells of CSV and TSV files.

Reading does not use the csv module: that either refuses or silently alters hand-typed cells
such as `"No" she said`, and its limit on a cell's length is shared by the whole process.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from engine.errors import InputError
from engine.files.opening import MEGABYTE, describe_size
from engine.files.text import stream_lines

SEPARATORS = (",", ";", "\t", "|")
MAX_CELL_CHARACTERS = 16 * MEGABYTE

_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)
# It is left at the end of a table that was copied from a chat.
_CLOSING_FENCE = "```"
_OPENING_QUOTE = re.compile(r'[ \xa0\ufeff]*"')
_QUOTED_TEXT = re.compile(r'(?:[^"]++|"")*+')
_SPACES = re.compile(r"[ \xa0]*")
# An apostrophe keeps a spreadsheet from running a cell as a formula. A cell that already starts
# with apostrophes gets one more, so that reading can always take exactly one off.
_FORMULA = re.compile(r"[\s']*[=+\-@]")


def stream_cells(path: Path, separator: str) -> Iterator[list[str]]:
    """Every row, empty ones too. A `sep=` line outranks `separator`, and is no row."""
    lines = stream_lines(path)
    first = next(lines, "")
    if hint := _SEPARATOR_HINT.fullmatch(first):
        separator = hint[1]
    else:
        lines = chain([first], lines)
    for number, line in enumerate(lines, 1):
        if line.rstrip() == _CLOSING_FENCE:
            cells = []
        elif '"' in line:
            cells = _split_quoted(line, lines, separator, f"{path}, row {number}")
        else:
            cells = line.removesuffix("\n").split(separator)
        yield [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    # Without a byte-order mark Excel reads the file in the system's legacy encoding. Quoting all
    # text keeps an Excel that expects semicolons from starting a cell in the middle of one.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
                for cell in row
            )


def _split_quoted(line: str, more_lines: Iterator[str], separator: str, place: str) -> list[str]:
    cells: list[str] = []
    start = 0
    while start <= len(line):
        end = _cell_end(line, start, separator)
        cell = line[start:end]
        if opening := _OPENING_QUOTE.match(line, start):
            quoted, line, after = _read_quoted(line, opening.end(), more_lines, place)
            after = _skip(_SPACES, line, after)
            if after == len(line) or line[after] in (separator, "\n"):
                cell, end = quoted, after
            elif "\n" in quoted or cell.count('"') % 2:
                raise _unclosed_quote(place, quoted)
        cells.append(cell)
        if line[end : end + 1] != separator:
            break
        start = end + 1
    return cells


def _read_quoted(
    line: str, start: int, more_lines: Iterator[str], place: str
) -> tuple[str, str, int]:
    """A quoted cell's text, the line on which it closes, and the position after its quote."""
    parts = []
    length = 0
    while (end := _skip(_QUOTED_TEXT, line, start)) == len(line):
        parts.append(line[start:])
        length += end - start
        if length > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{place}: a quoted cell runs past the limit of "
                f"{describe_size(MAX_CELL_CHARACTERS)}. Close its quote, or shorten it."
            )
        line, start = next(more_lines, ""), 0
        if not line:
            raise _unclosed_quote(place, parts[0])
    parts.append(line[start:end])
    return "".join(parts).replace('""', '"'), line, end + 1


def _skip(pattern: re.Pattern[str], line: str, start: int) -> int:
    match = pattern.match(line, start)
    return match.end() if match else start


def _cell_end(line: str, start: int, separator: str) -> int:
    end = line.find(separator, start)
    return end if end >= 0 else len(line) - line.endswith("\n")


def _unclosed_quote(place: str, text: str) -> InputError:
    return InputError(
        f"{place}: the quote that opens the cell {text[:30].strip()!r} is not closed at the "
        'cell\'s end. Add the closing quote, and write a quote inside a cell as "".'
    )
