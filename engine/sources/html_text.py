"""All the text of an HTML page. Nothing counts as clutter: facts stand in captions and footers."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from engine.sources.page import Page, tidy, tidy_lines

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_UNSEEN = "script, style, template, iframe, noembed, noframes, title, annotation, rp"
_MENUS = "nav, footer, [role=navigation], [role=contentinfo]"
_LAYOUT = "table, h1, h2, svg tr, math tr"
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|button|caption|center|dd|details|dialog|div|dl|dt"
    "|fieldset|figcaption|figure|footer|form|h[1-6]|header|hr|label|legend|li|main|menu|nav"
    "|noscript|ol|option|p|pre|section|summary|svg|table|td|text|textarea|th|tr|ul"
)
_SET_APART = {"sup", "sub", "del", "s", "rt", "img"}
_DATA_ROW_CHARACTERS = 2_000
_FORWARDING_PAGE_BYTES = 4_000
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)


def read_html(html: str) -> Page:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    title = _text(tree.css_first("title:not(svg title)"))
    scripted = tree.css_first("script, iframe, frame") is not None
    _remove(tree.css(_UNSEEN))
    text = _text(tree.body)
    _remove(tree.css(_MENUS))
    headline = _text(tree.css_first("h1") or tree.css_first("h2"))
    return Page(text, tidy(title), tidy(headline), _text(tree.body), scripted)


def forwarding_address(body: bytes) -> str:
    """Where a small page that exists only to send its reader on (a meta refresh) points."""
    if len(body) > _FORWARDING_PAGE_BYTES or b"refresh" not in body.lower():
        return ""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(body.decode(errors="replace"))
    meta = tree.css_first("meta[http-equiv=refresh i]:not(noscript meta)")
    refresh = _REFRESH.match(meta.attributes.get("content") or "") if meta else None
    return refresh[1].strip() if refresh else ""


def _remove(nodes: list["LexborNode"]) -> None:
    for node in reversed(nodes):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)


def _text(root: "LexborNode | None") -> str:
    return tidy_lines("".join(_pieces(root)).split("\n")) if root else ""


def _pieces(root: "LexborNode") -> Iterator[str]:
    """Walks with a stack of its own, because pages nest deeper than Python recurses."""
    stack: list[tuple[LexborNode | str, bool]] = [(root, False)]
    while stack:
        node, in_pre = stack.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            text = node.text_content or ""
            yield text if in_pre else text.replace("\n", " ")
        elif node.tag == "tr" and _holds_data(node):
            cells = [tidy(_text(cell)) for cell in node.iter() if cell.tag in ("td", "th")]
            yield f"\n{' | '.join(cells)}\n" if any(cells) else "\n"
        elif node.is_element_node:
            tag = node.tag or ""
            edge = "\n" if _BLOCK.fullmatch(tag) else " " if tag in _SET_APART else ""
            yield edge + (node.attributes.get("alt") or "" if tag == "img" else "")
            stack.append((edge, in_pre))
            children = list(node.iter(include_text=True))
            stack.extend((child, in_pre or tag == "pre") for child in reversed(children))


def _holds_data(row: "LexborNode") -> bool:
    """Older sites lay out the whole page in a table, and such a row is no single line."""
    return row.css_first(_LAYOUT) is None and len(tidy(row.text())) < _DATA_ROW_CHARACTERS
