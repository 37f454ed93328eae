"""Commands with which a person labels items."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.errors import InputError
from reviewer.cli.options import (
    author_option,
    is_interactive,
    job_argument,
    say,
    show,
    with_store,
)

if TYPE_CHECKING:
    from engine.store import Store


@click.command()
@job_argument
@author_option
@with_store
def review(store: "Store", job: str | None, author: str | None) -> None:
    """Open the reviewer."""
    from engine.kinds.jobs import find_job
    from engine.review.rulings import default_author

    name = find_job(store, job).name if job else None
    if not is_interactive():
        raise InputError(
            "The reviewer needs a terminal. Without one, use `tiebreak items`, `tiebreak rule` "
            "and `tiebreak score`."
        )
    open_reviewer(store, name, author or default_author())


def open_reviewer(store: "Store", job: str | None, author: str) -> None:
    from reviewer.app import Reviewer

    app = Reviewer(store, author, job)
    app.run()
    if app.return_code:
        raise click.exceptions.Exit(app.return_code)


@click.command()
@click.argument("item", required=False)
@click.argument("label", required=False)
@click.option("--note", default="", help="Why.")
@click.option(
    "--file",
    "path",
    type=click.Path(path_type=Path),
    metavar="CSV",
    help="Many rulings, in the columns item, label and note.",
)
@click.option("--undo", is_flag=True, help="Take back your last ruling on ITEM.")
@author_option
@with_store
def rule(
    store: "Store",
    item: str | None,
    label: str | None,
    note: str,
    path: Path | None,
    undo: bool,
    author: str,
) -> None:
    """Confirm or override an item's label.

    ITEM is its id, or the key that it was imported with.
    """
    from engine.kinds.jobs import find_round, job_of_item
    from engine.review import rulings
    from engine.text.plain import counted

    if path and not (item or note or undo):
        added, unchanged = rulings.rule_from_file(store, path, author)
        show(f"Stored {counted(added, 'ruling')}; {counted(unchanged, 'row')} changed nothing.")
    elif item and undo and not (label or path):
        found = rulings.find_item(store, item)
        rulings.take_back(store, found.id, author)
        show(f"Took back the ruling on {found.id}.")
    elif item and label and not (path or undo):
        found = rulings.find_item(store, item)
        ruling = rulings.rule(store, found, label, note, author)
        show(f"{found.id} is now {ruling.label}.")
        if store.labels.get(find_round(store, job_of_item(store, found.id)).id, found.id) is None:
            say("The current round does not have this item, so the ruling changes no score.")
        if not ruling.note:
            say("It has no note. For an override, add one with --note, so that others see why.")
    else:
        raise click.UsageError("Give ITEM and LABEL, or ITEM and --undo, or --file alone.")
