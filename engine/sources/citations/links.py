"""The ways in which a report writes a URL. No pattern backtracks, so scans stay linear."""

import re

from engine.sources.urls import page_url

_IN_LABEL = r"[^\[\]\\]|\\."
_IN_TARGET = r"[^()\\]|\\."
LINK = (
    rf"(?<!\\)\[(?P<label>(?:{_IN_LABEL}|\[(?:{_IN_LABEL})*+\])*+)\]"
    rf"\((?P<target>(?:{_IN_TARGET}|\((?:{_IN_TARGET})*+\))*+)\)"
)
ANCHOR = (
    r"<a\s[^<>]{0,200}?href=[\"'](?P<href>[^\"<>\s]*)[\"'][^<>]*+>"
    r"(?P<anchor>(?:[^<]|<(?!/?a\b))*+)</a>"
)
# An em dash, a space in HTML and the next URL of a list end a bare URL.
_URL_CHARACTER = r"(?!&nbsp;|[,;]https?://)[^\s<>()\[\]\"`|“”—\x00-\x1f\u200b\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]"
BARE_URL = (
    r"<(?P<angled>(?i:https?)://[^\s<>]++)>"
    rf"|(?P<bare>(?:(?i:https?)://(?:\[[\da-fA-F:]++\])?|(?<![\w./@])www\.(?=[\w-]++\.\w))"
    rf"(?:{_URL_CHARACTER}|\((?:{_URL_CHARACTER})*+\)|\[[a-z_]*+\](?=[=\[]))++)"
)

_ANY = re.compile(f"{LINK}|{ANCHOR}|{BARE_URL}")
_TITLE = re.compile(r"\s[\"'(]")
_OPEN_ITALICS = re.compile(r"(?<![\w/])_++[^\s_][^_]*+$|(?<![\w/])_$")
_SHORTENED = re.compile(r"\.\.\.|…")
_WEB = re.compile(r"https?://[^\s/]", re.IGNORECASE)


def trim_bare_url(url: str, text: str, start: int) -> str:
    """Without the punctuation and emphasis of the `text`, in which it stands at `start`."""
    around = ".,;:!?*'’»…\\⁰¹²³⁴⁵⁶⁷⁸⁹" + "}" * ("{" not in url)
    if text.startswith("_") or _OPEN_ITALICS.search(text[max(0, start - 300) : start]):
        around += "_"
    trimmed = url.rstrip(around)
    # A path that was shortened keeps its dots, so that nobody takes it for the whole address.
    dots = _SHORTENED.match(url, len(trimmed)) if trimmed.count("/") > 2 else None
    return trimmed + (dots[0] if dots else "")


def target_page(target: str) -> str:
    """The page of a link's target; empty where it leads to no web page."""
    url = page_url(_TITLE.split(target.strip(), maxsplit=1)[0].strip().strip("<>"))
    if url.startswith("www."):
        url = f"https://{url}"
    return url if _WEB.match(url) else ""


def pages_in(text: str) -> tuple[str, ...]:
    pages = (
        target_page(
            match["target"]
            or match["href"]
            or match["angled"]
            or trim_bare_url(match["bare"] or "", text, match.start())
        )
        for match in _ANY.finditer(text)
    )
    return tuple(dict.fromkeys(filter(None, pages)))


def without_links(text: str) -> str:
    return _ANY.sub("", text)
