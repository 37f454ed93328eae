"""Transcripts with one row for each message."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.exchange.entries import Read, Skipped
from engine.exchange.roles import EITHER_SIDE
from engine.exchange.transcripts.chats import Chats, Said
from engine.exchange.transcripts.columns import ABOUT_THE_AUTHOR, find_columns, require_given
from engine.exchange.transcripts.times import in_order, is_clock, read_time
from engine.files.tables import normalise_header

Rows = Callable[[], Iterable[tuple[str, str, Mapping[str, str]]]]
"""Reads the file anew: each row's place, sheet and cells."""

# pandas writes 12 as 12.0 in a column that has an empty cell.
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?E\+(\d{1,3})", re.IGNORECASE)
# What spreadsheets and databases write where they have no value.
_NO_VALUE = re.compile(r"#?n/a|nan|null|none|#[a-z/0]+[!?]|#{2,}", re.IGNORECASE)
_MAY_BE_NUMBERS = ("conversation", "agent", "order", "public", "private")
_YES = ("true", "yes", "y", "1", "x", "waar", "wahr", "vrai")
_NO = ("false", "no", "n", "0", "onwaar", "falsch", "faux")
_HIDDEN = ("note", "internal", "private", "internalnote", "privatenote", "whisper")


@dataclass(frozen=True, slots=True)
class _Row:
    said: Said
    conversation: tuple[str, str]
    """Its sheet and its id."""
    role_word: str
    time: str
    assignee: str
    scenario: str


def read_sheet(path: Path, rows: Rows, chats: Chats) -> Iterator[Read]:
    """Reads twice, so that only the conversations still open are in memory."""
    sizes, readings = _survey(path, _messages(path, rows, chats), chats)
    waiting: dict[tuple[str, str], list[_Row]] = defaultdict(list)
    for row in _messages(path, rows, chats):
        if isinstance(row, Skipped):
            yield row
            continue
        waiting[row.conversation].append(row)
        if len(waiting[row.conversation]) < sizes[row.conversation]:
            continue
        for attempt in _attempts(waiting.pop(row.conversation)):
            ordered = _ordered(attempt, readings)
            assignee = next((r.assignee for r in reversed(ordered) if r.assignee), "")
            scenario = next((r.scenario for r in ordered if r.scenario), "")
            extra = {"scenario": scenario} if scenario else {}
            yield from chats.read(row.conversation[1], [r.said for r in ordered], assignee, extra)


def _messages(path: Path, rows: Rows, chats: Chats) -> Iterator[_Row | Skipped]:
    columns: dict[str, str] = {}
    titles: tuple[str, ...] = ()
    conversation = "", ""
    for place, sheet, cells in rows():
        if tuple(cells) != titles:
            titles = tuple(cells)
            require_given(titles, chats.options.columns, path)
            columns = find_columns(titles, chats.options.columns)
        cell = defaultdict(str, {field: cells[name] for field, name in columns.items()})
        for field in _MAY_BE_NUMBERS:
            cell[field] = _WHOLE_NUMBER.sub(r"\1", cell[field])
        if not cell["text"]:
            yield Skipped(place, "a message without text")
        # An id is often written only in a conversation's first row, or in a merged cell.
        if cell["conversation"]:
            conversation = sheet, _conversation_id(cell["conversation"], place)
        elif conversation[0] != sheet or not conversation[1]:
            raise InputError(f"{place}: the conversation is empty. Fill in its id.")
        if cell["text"]:
            role = "note" if _is_internal(cell) else chats.role(cell["role"], place)
            yield _Row(
                *(Said(place, role, cell["text"], cell["agent"]), conversation, cell["role"]),
                time=_time(cell),
                assignee="" if columns.get("agent") in ABOUT_THE_AUTHOR else cell["agent"],
                scenario=cell["scenario"],
            )


def _conversation_id(cell: str, place: str) -> str:
    # Letter case is kept: some help desks have ids that differ in nothing else.
    written = unicodedata.normalize("NFKC", cell)
    if _NO_VALUE.fullmatch(written):
        raise InputError(f'{place}: the conversation is "{cell}", which is no id. Fill in its id.')
    if not (number := _SCIENTIFIC.fullmatch(written)):
        return written
    digits, length = number[1] + (number[2] or ""), int(number[3]) + 1
    if len(digits) < length or digits[length:].strip("0"):
        raise InputError(
            f"{place}: a spreadsheet has rounded the id to {cell}, so conversations may have run "
            "together. Import the help desk's own export."
        )
    return digits[:length]


def _is_internal(cell: Mapping[str, str]) -> bool:
    return (
        cell["public"].lower() in _NO
        or cell["private"].lower() in _YES
        or normalise_header(cell["visibility"]) in _HIDDEN
    )


def _time(cell: Mapping[str, str]) -> str:
    if cell["order"].isdecimal():
        return cell["order"]
    if is_clock(cell["time"]):
        return f"{cell['date']} {cell['time']}".strip()
    return cell["time"] or cell["date"]


def _survey(
    path: Path, rows: Iterable[_Row | Skipped], chats: Chats
) -> tuple[Counter[tuple[str, str]], list[bool]]:
    """The size of each conversation, and whether the dates can have their day first, or not."""
    sizes: Counter[tuple[str, str]] = Counter()
    readings = [True, False]
    roles: dict[str, str] = {}
    for row in rows:
        if isinstance(row, Skipped):
            continue
        sizes[row.conversation] += 1
        if row.said.role != "note":
            roles[normalise_header(row.role_word)] = row.said.role
        if row.time:
            readings = [r for r in readings if read_time(row.time, day_first=r) is not None]
        if not readings:
            raise InputError(
                f'{row.said.place}: "{row.time:.60}" is no time like those above it. Write times '
                "as 2026-03-31 14:05, or keep the rows' order with: --column time= --column date="
            )
    if len(sizes) > 1 and max(sizes.values()) == 1:
        raise InputError(
            f"{path}: every row has another id, so the rows make no conversations. Name the "
            "column that a conversation's rows share: --column conversation=TITLE"
        )
    customers = [word for word, role in roles.items() if role == "customer"]
    for word in EITHER_SIDE:
        in_doubt = word in customers and len(customers) > 1 and "agent" not in roles.values()
        if in_doubt and not chats.is_mapped(word):
            raise InputError(
                f'{path} has the roles {" and ".join(customers)}, so "{word}" could be either '
                f"side. Say which: --role {word}=agent or --role {word}=customer"
            )
    return sizes, readings


def _attempts(rows: list[_Row]) -> list[list[_Row]]:
    """In an exercise, several agents answer the same opening under the same id."""
    opening = rows[0].said
    parts: list[list[_Row]] = []
    for row in rows:
        if (row.said.role, row.said.text) == (opening.role, opening.text):
            parts.append([])
        parts[-1].append(row)
    agents = [
        {r.assignee or r.said.agent for r in part if r.assignee or r.said.role != "customer"}
        for part in parts
    ]
    apart = all(agents) and len(set().union(*agents)) == sum(map(len, agents))
    return parts if apart else [rows]


def _ordered(rows: list[_Row], readings: list[bool]) -> list[_Row]:
    clock_only = all(is_clock(row.time) for row in rows if row.time)
    orders = [
        in_order(
            [read_time(row.time, day_first=reading) if row.time else None for row in rows],
            clock_only=clock_only,
        )
        for reading in readings
    ]
    if list(range(len(rows))) in orders:
        return rows
    if orders[0] != orders[-1]:
        raise InputError(
            f"{rows[0].said.place}: the order of conversation {rows[0].conversation[1]} depends on "
            f'whether "{rows[0].time}" starts with the day or the month. Write times as '
            "2026-03-31 14:05."
        )
    return [rows[position] for position in orders[0]]
