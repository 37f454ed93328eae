"""The page that a cited URL names."""

import html
import re

# An entity needs its semicolon here: `?a=1&copy=2` holds no copyright sign.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,31});")


def page_url(url: str) -> str:
    """The URL without its fragment, Markdown escapes and HTML entities undone."""
    return unescape(url.strip()).partition("#")[0]


def unescape(markdown: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or _character(match[0]), markdown)


def _character(entity: str) -> str:
    character = html.unescape(entity)
    # html.unescape also reads the start of an unknown name, such as `&region;`.
    return entity if len(character) > 1 and character.endswith(";") else character
