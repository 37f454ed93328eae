"""Opening and copying the address of a cited page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from engine.errors import InputError
from reviewer.screens.dialogs import Choice, Picker

if TYPE_CHECKING:
    from reviewer.app import Reviewer


async def with_url(
    reviewer: "Reviewer", urls: Sequence[str], use: Callable[["Reviewer", str], None]
) -> None:
    """Asks which one, where there are several."""
    if len(urls) == 1:
        use(reviewer, urls[0])
    else:
        choices = [Choice(url, partial(use, reviewer, url)) for url in urls]
        await reviewer.push_screen(Picker("Which page?", choices))


def open_url(reviewer: "Reviewer", url: str) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("Only http and https pages are opened. y copies the address.")
    reviewer.open_url(url)
    reviewer.tell(f"Opening {url}")


def copy_url(reviewer: "Reviewer", url: str) -> None:
    reviewer.copy_to_clipboard(url)
    reviewer.tell(f"Copied {url}")
