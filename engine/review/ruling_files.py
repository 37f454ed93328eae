"""Many rulings at once, from a sheet."""

from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.files.tables import Row, stream_rows
from engine.review.rulings import current_panel_label, find_item, rule
from engine.store import Store
from engine.text.spelling import as_word

_ITEM_COLUMNS = ("item", "itemid", "id", "key")
_NOTE_COLUMNS = ("note", "notes", "coachingnote", "comment", "comments", "remark", "reason", "why")


@dataclass
class Ruled:
    added: int = 0
    unchanged: int = 0
    unexplained: int = 0
    """Overrides without a note."""


def rule_from_file(store: Store, path: Path, author: str, job: str | None = None) -> Ruled:
    """All rows or none."""
    result = Ruled()
    with store.transaction():
        for row in stream_rows(path, _is_header, "item, label and note"):
            label, note = row.cells["label"], _first(row, _NOTE_COLUMNS)
            try:
                item = find_item(store, _first(row, _ITEM_COLUMNS), job)
                last = [(r.author, r.label, r.note) for r in store.rulings.in_force(item.id)[-1:]]
                if not label and note:
                    raise InputError("It has a note but no label. Fill in the label.")
                if not label or last == [(author, as_word(label), note)]:
                    result.unchanged += 1
                    continue
                ruling = rule(store, item, label, note, author)
            except InputError as error:
                raise InputError(f"{path}, {row.place}: {error} No ruling was stored.") from None
            result.added += 1
            result.unexplained += not note and ruling.label != current_panel_label(store, item.id)
    return result


def _is_header(names: list[str]) -> bool:
    return "label" in names and any(name in names for name in _ITEM_COLUMNS)


def _first(row: Row, names: tuple[str, ...]) -> str:
    return next(filter(None, map(row.cells.get, names)), "")
