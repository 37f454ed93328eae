"""One spelling for what people type in several: labels, tags and names."""

import unicodedata
from collections.abc import Iterable


def folded(text: str) -> str:
    """Without differences of case, spacing, Unicode form or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(".")


def as_word(text: str) -> str:
    """As labels and kinds are written in code: "Key Fact" is key_fact."""
    return folded(text.replace("-", " ")).replace(" ", "_")


class Spellings:
    """Gives a name the spelling in which it was first seen, so that it gets one row, not several.

    Other punctuation still tells names apart: bot-1.10 is not bot-11.0.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._as_written = {name: name for name in known}
        self._first = {folded(name): name for name in reversed(self._as_written)}

    def of(self, name: str) -> str:
        if name not in self._as_written:
            tidied = unicodedata.normalize("NFC", " ".join(name.split()))
            self._as_written[name] = self._first.setdefault(folded(name), tidied)
        return self._as_written[name]
