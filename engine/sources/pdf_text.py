"""The text of a PDF. PDFium is not thread-safe, so this runs only in a process of its own."""

import re

from engine.sources.failures import Final, NoPage
from engine.sources.page import Page, tidy, tidy_lines

# PDFium puts one of these for a hyphen that ends a line.
_LINE_END_HYPHEN = re.compile("[\ufffe\x02](?:\r?\n)?")


def read_pdf(body: bytes, most_pages: int) -> Page:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(body)
        if len(document) > most_pages:
            raise Final(f"a PDF of {len(document):,} pages, where the limit is {most_pages:,}")
        pages = []
        for page in document:
            pages.append(page.get_textpage().get_text_range())
            page.close()
        title = document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        raise NoPage("a PDF that is damaged or needs a password") from error
    text = tidy_lines(_LINE_END_HYPHEN.sub(_mend_hyphen, "\n".join(pages)).splitlines())
    if not text:
        raise Final("a PDF without text, such as a scan")
    return Page(text, tidy(title))


def _mend_hyphen(hyphen: re.Match[str]) -> str:
    """A broken word is joined, but COVID-19 and Noord-Holland keep their hyphen."""
    return "" if hyphen.string[hyphen.end() : hyphen.end() + 1].islower() else "-"
