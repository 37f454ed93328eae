"""Makes Esc a key of its own, also when the next key is typed ahead.

A terminal sends Esc as the first byte of every escape sequence. Textual therefore joins it with a
key that follows within about 100 ms, and Esc then Enter would store the note that Esc cancelled.
"""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.message import Message

_UNMISTAKABLE_ESCAPE = "\x1b[27u"

# Not where it starts a sequence or a key that edits by the word with Alt, nor at the end of a
# longer read, which may have been cut in the middle of a sequence.
_ESCAPE_KEY = re.compile(r"\x1b(?=[^\[O\x7fbf])|\A\x1b\Z")

_feed = XTermParser.feed


def _feed_escape_apart(parser: XTermParser, data: str) -> Iterable[Message]:
    return _feed(parser, _ESCAPE_KEY.sub(_UNMISTAKABLE_ESCAPE, data))


def keep_escape_apart() -> None:
    XTermParser.feed = _feed_escape_apart  # type: ignore[method-assign,assignment]
