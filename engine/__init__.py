"""Tiebreak's engine. Only the names in `__all__` are for other programs, and they will stay."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError, TiebreakError

if TYPE_CHECKING:
    from engine.review.board import Board

__all__ = ["TiebreakError", "items", "score"]


def items(
    job: str | None = None, *, db: str | os.PathLike[str] | None = None, flagged: bool = False
) -> list[dict[str, Any]]:
    """What `tiebreak items --json` prints."""
    from engine.review.details import all_details, flagged_details

    with _board(job, db) as board:
        return [detail.as_json() for detail in (flagged_details if flagged else all_details)(board)]


def score(job: str | None = None, *, db: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """What `tiebreak score --json` prints."""
    from engine.review.scorecard import scorecard

    with _board(job, db) as board:
        return scorecard(board).as_json()


@contextmanager
def _board(job: str | None, db: str | os.PathLike[str] | None) -> Iterator["Board"]:
    from engine.review.board import open_board
    from engine.store import Store, store_path

    path = store_path(Path(db) if db else None)
    if not path.exists():
        raise InputError(f"There is no store at {path}. Name yours with db=.")
    with Store(path) as store, store.snapshot():
        yield open_board(store, job)
