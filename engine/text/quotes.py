"""Finds a judge's quote in the text that it was given."""

import re
from collections.abc import Sequence

_ELLIPSIS = re.compile(r"\[?(?:\.\s?\.\s?\.|…)\]?")
_WORD = re.compile(r"\w+")
_WORDS_AT_ONCE = 60


def find_quote(quote: str, text: str) -> list[tuple[int, int]]:
    """Where each part of the quote stands, or nothing if any part is missing.

    Case, spacing and punctuation may differ, and an ellipsis may skip text. Words may not differ:
    a near match would pass "does not cover" for "does cover", or 2,400 for 2,900.
    """
    exact = text.find(quote) if quote.strip() else -1
    if exact >= 0:
        return [(exact, exact + len(quote))]
    spans = []
    for part in _ELLIPSIS.split(quote):
        words = _WORD.findall(part)
        for first in range(0, len(words), _WORDS_AT_ONCE):
            pattern = r"\W*".join(map(re.escape, words[first : first + _WORDS_AT_ONCE]))
            match = re.search(rf"(?<!\d){pattern}(?!\d)", text, re.IGNORECASE)
            if not match:
                return []
            spans.append(match.span())
    return spans


def check_quote(quote: str, texts: Sequence[str]) -> bool | None:
    """Whether the quote stands in the texts; None without a quote or without texts."""
    if not texts or not _WORD.search(quote):
        return None
    return bool(find_quote(quote, "\n".join(texts)))


def word_overlap(statement: str, text: str) -> float:
    """The share of the statement's longer words that the text holds."""
    words = {word for word in _WORD.findall(statement.lower()) if len(word) > 3 or word.isdigit()}
    lowered = text.lower()
    return sum(word in lowered for word in words) / len(words) if words else 0.0
