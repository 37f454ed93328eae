"""From bytes to characters, where a page's label for its encoding may be missing or wrong."""

import codecs
import re
from contextlib import suppress
from io import BytesIO

from engine.files.encoding import STRAY_BYTES, detect_encoding

_HEADER_LABEL = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""", re.I)
_PAGE_LABEL = re.compile(
    r"""<(?:meta[^>]{0,200}?charset|\?xml[^>]{0,200}?encoding)\s*=\s*["']?([\w:.-]+)""", re.I
)
# As in browsers, these labels stand for a larger set of characters than they name.
_WIDER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_NOT_FOR_PAGES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}
_LABELLED_BYTES = 200_000


def decode(body: bytes, content_type: str = "") -> str:
    likeliest = detect_encoding(BytesIO(body))
    # Other encodings are hardly ever valid Unicode, so that outranks any label.
    if likeliest == "utf-8" and not body.isascii():
        return body.decode("utf-8-sig", STRAY_BYTES)
    if not likeliest.startswith(("utf-16", "utf-32")):
        start = body[:_LABELLED_BYTES].decode("latin-1")
        for label in (_HEADER_LABEL.search(content_type), _PAGE_LABEL.search(start)):
            with suppress(LookupError, ValueError):
                name = codecs.lookup(label[1]).name if label else ""
                if name and name not in _NOT_FOR_PAGES and not name.startswith("utf-"):
                    return body.decode(_WIDER.get(name, name), errors="replace")
    return body.decode(likeliest, errors="replace")
