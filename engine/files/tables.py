"""Tables with a header, in CSV, TSV or xlsx files."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from engine.errors import InputError
from engine.files import delimited, workbook

MAX_ROWS_ABOVE_HEADER = 100

IsHeader = Callable[[list[str]], bool]


class NoHeaderError(InputError):
    """The file is not the table that was expected."""

    def __init__(self, message: str, titles: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.titles = titles
        """Those of the row that looked most like a header."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    cells: dict[str, str]
    """Stripped, by normalised name, for every column of the header."""
    sheet: str = ""
    """Named only where the workbook has several."""
    titles: Mapping[str, str] = field(default_factory=dict, compare=False)
    """As written, by normalised name."""

    @property
    def place(self) -> str:
        """Where it stands, for a message that has already named the file."""
        return _place(self.sheet, self.number)


def normalise_header(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))


def stream_rows(
    path: Path, is_header: IsHeader, expected: str, unread_sheets: list[str] | None = None
) -> Iterator[Row]:
    """The filled rows below the header; in a workbook, of every visible sheet that has one.

    `is_header` is given a row's normalised names, and `expected` describes them to a person.
    Sheets that hold something, but no such header, are added to `unread_sheets`.
    """
    sheets: Iterable[tuple[str, Iterator[list[str]]]]
    if workbook.is_workbook(path):
        sheets = workbook.stream_sheets(path)
    else:
        sheets = [("", delimited.stream_cells(path, _find_separator(path, is_header)))]
    found = False
    passed_over: list[list[str]] = []
    for sheet, cells in sheets:
        rows, first = enumerate(cells, 1), len(passed_over)
        for number, row in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
            if _accepts(is_header, row):
                found = True
                names = _column_names(row, f"{path}, {_place(sheet, number)}")
                yield from _rows_below(path, sheet, row, names, rows)
                break
            passed_over.append([cell.strip() for cell in row if cell.strip()])
        else:
            if unread_sheets is not None and any(passed_over[first:]):
                unread_sheets.append(sheet)
    if not found:
        raise _no_header(path, expected, max(passed_over, key=len, default=[]))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a .csv or .xlsx file, whole or not at all. No cell becomes a formula."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"{path} names no kind of table. End the name in .csv or .xlsx.")
    table = ([_writable(cell) for cell in row] for row in chain([header], rows))
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        if suffix == ".csv":
            delimited.write_csv(draft, table)
        else:
            workbook.write_workbook(draft, table, shown_as=path)
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Check that its folder "
            "exists, and close any program that has it open."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _writable(cell: object) -> object:
    if cell is None:
        return ""
    return cell if type(cell) in (int, float) else str(cell)


def _place(sheet: str, number: int) -> str:
    return f'sheet "{sheet}", row {number}' if sheet else f"row {number}"


def _accepts(is_header: IsHeader, row: list[str]) -> bool:
    names = [name for cell in row if (name := normalise_header(cell))]
    return bool(names) and is_header(names)


def _find_separator(path: Path, is_header: IsHeader) -> str:
    """The one that gives the widest header or, failing that, the widest first rows."""

    def fit(separator: str) -> tuple[bool, int]:
        widths = []
        # A fault that is not due to a wrong separator is met again when the rows are read.
        with suppress(InputError):
            for row in islice(delimited.stream_cells(path, separator), MAX_ROWS_ABOVE_HEADER + 1):
                if _accepts(is_header, row):
                    return True, len(row)
                widths.append(len(row))
        return False, min((width for width in widths[:5] if width > 1), default=0)

    return max(delimited.SEPARATORS, key=fit)


def _column_names(header: list[str], place: str) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, title in enumerate(header):
        name = normalise_header(title)
        if name in columns:
            raise InputError(
                f"{place}: columns {columns[name] + 1} and {column + 1} are both named "
                f'"{title.strip()}". Rename or remove one of them.'
            )
        if name:
            columns[name] = column
    return columns


def _rows_below(
    path: Path,
    sheet: str,
    header: list[str],
    columns: dict[str, int],
    rows: Iterator[tuple[int, list[str]]],
) -> Iterator[Row]:
    titled = {column for column, title in enumerate(header) if title.strip()}
    # Untitled columns on the left are a margin or row numbers. Anywhere else they would lose text.
    margin = min(titled)
    titles = {name: header[column].strip() for name, column in columns.items()}
    for number, row in rows:
        row = [cell.strip() for cell in row] + [""] * (len(header) - len(row))
        cells = {name: row[column] for name, column in columns.items()}
        for column in range(margin, len(row)):
            if row[column] and column not in titled:
                raise InputError(
                    f"{path}, {_place(sheet, number)}: cell {column + 1} ({row[column][:30]!r}) "
                    "has no column in the header. Name its column or, if a separator has split "
                    "a cell in two, put that cell in double quotes."
                )
        if any(cells.values()) and not _repeats_header(cells):
            yield Row(number, cells, sheet, titles)


def _repeats_header(cells: dict[str, str]) -> bool:
    """Exports that were joined have a header for each part."""
    return len(cells) > 1 and all(normalise_header(cell) == name for name, cell in cells.items())


def _no_header(path: Path, expected: str, widest_row: list[str]) -> InputError:
    if not widest_row:
        return NoHeaderError(f"{path} is empty. It needs a header row with {expected}.")
    seen = ", ".join(repr(cell[:30]) for cell in widest_row[:12])
    return NoHeaderError(
        f"{path} has no header row with {expected}. Its fullest row near the top has {seen}. "
        "Add the header, or rename the columns.",
        widest_row,
    )
