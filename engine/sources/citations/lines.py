"""A report's lines of prose, with their places. Markdown parsers keep no offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from engine.sources.citations.titles import is_list_title

Kind = Literal["heading", "text", "item", "row"]

_LINE = re.compile(r"([^\r\n\u2028\u2029]*+)(?:\r\n|[\r\n\u2028\u2029]|\Z)")
_FRONT_MATTER = re.compile(
    r"\A\ufeff?\s*+(---|\+\+\+)[ \t]*+\r?\n(?=[\w-]++[ \t]*+[:=]).*?\n(?:\1|\.\.\.)[ \t]*+\r?$",
    re.DOTALL | re.MULTILINE,
)
# Code comes first, since nothing in it opens a comment. A colour code closes with its "m".
_HIDDEN = re.compile(
    r"```(?!markdown|md\b)(?:[^`]|`(?!``))*+```|`[^`\r\n]*+`"
    r"|\x1b\[[0-9;]*+(?=m)|<!--|<(script|style|think|thinking|pre)(?:\s[^<>]*+)?>"
)
_MARGIN = re.compile(r"(?:[\s\ufeff\u200b]|>(?![=\d]))*+")
_FENCE = re.compile(r"(?:[-*+] ++|\d{1,3}[.)] ++)?(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r"(#{1,6})(?:\s++|$)|<h([1-6])[^<>]*+>")
_BULLET = re.compile(r"(?:[-*+•◦▪‣–]|(\d{1,3})\\?[.)])(?:\s++|$)(?:\[[ xX]\]\s++)?|<li>")
_RULE = re.compile(r"[-*_=][-*_=\s]{2,}+")
_LANGUAGES = frozenset(
    ("Python", "JavaScript", "TypeScript", "Java", "C++", "Rust", "Bash", "SQL", "JSON", "YAML")
)
_PROSE = re.compile(r"\*\*\w|[A-Z][a-z]*+,? [A-Za-z]|[^\x00-\x7f]|.*(?:\]\(http|[a-z]\.\d*+$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|\s]++")


@dataclass(frozen=True, slots=True)
class Line:
    """`text` starts at `start`, after any bullet, quote mark or heading mark."""

    kind: Kind
    text: str
    start: int
    after_gap: bool = False
    ends_hard: bool = False
    level: int = 0
    """A heading's level, or the indent of any other line."""
    number: str = ""
    """An item's number."""
    is_header: bool = False
    """It is a table's header row."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read_lines(report: str) -> list[Line]:
    """Every line but front matter, comments, code and rules."""
    lines: list[Line] = []
    after_gap = True
    for start, raw in _outside_fences(_blank_hidden(report)):
        margin = _margin(raw)
        text = raw[margin:].rstrip()
        above = None if after_gap else lines[-1]
        indent = len(raw[:margin].expandtabs(4))
        if above and above.kind != "heading" and _TABLE_RULE.fullmatch(text):
            lines[-1] = replace(above, kind="row", is_header=True)
        elif not text or _RULE.fullmatch(text):
            if above and _is_underlined(above, text):
                lines[-1] = replace(above, kind="heading", level=1 if text[0] == "=" else 2)
            after_gap = True
        elif after_gap and raw.startswith(("    ", "\t")) and _is_code(text, lines):
            continue
        else:
            line = Line("text", text, start + margin, after_gap, raw.endswith("  "), indent)
            lines.append(_classify(line, above))
            after_gap = False
    return list(_outside_unfenced_code(lines))


def _outside_unfenced_code(lines: list[Line]) -> Iterator[Line]:
    """An export from Google Docs loses the fences, and leaves the language's name above code."""
    in_code = False
    for index, line in enumerate(lines):
        if in_code and _is_prose(line):
            in_code = False
        if line.kind == "text" and line.text in _LANGUAGES:
            in_code = not all(map(_is_prose, lines[index + 1 : index + 2]))
        if not in_code:
            yield line


def _is_prose(line: Line) -> bool:
    return line.kind != "text" or bool(_PROSE.match(line.text))


def _margin(raw: str) -> int:
    match = _MARGIN.match(raw)
    return match.end() if match else 0


def _is_underlined(line: Line, rule: str) -> bool:
    """Agents also draw a rule straight under a paragraph, which makes it no heading."""
    is_title = line.kind == "text" and line.after_gap and line.text[-1] not in ".])"
    return is_title and set(rule) in ({"="}, {"-"})


def _is_code(indented: str, lines: list[Line]) -> bool:
    in_list = bool(lines) and lines[-1].kind != "heading" and lines[-1].level > 0
    in_list = in_list or (bool(lines) and (lines[-1].kind == "item" or lines[-1].text[:2] == "[^"))
    reads_as_prose = re.match(r"[A-Z*\[#|].*(?:[.\]|]$|https?://)", indented)
    return not (in_list or reads_as_prose or _BULLET.match(indented))


def _classify(line: Line, above: Line | None) -> Line:
    text = line.text
    if mark := _HEADING.match(text):
        title = text[mark.end() :]
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("#").rstrip()
        level = len(mark[1]) if mark[1] else int(mark[2])
        return replace(line, kind="heading", text=title, start=line.start + mark.end(), level=level)
    if text[0] == "|" or (above and above.kind == "row" and "|" in text):
        return replace(line, kind="row")
    if mark := _BULLET.match(text):
        start = line.start + mark.end()
        return replace(
            line, kind="item", text=text[mark.end() :], start=start, number=mark[1] or ""
        )
    return line


def _outside_fences(report: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset; fenced code comes as empty lines, unless it lists sources."""
    fence = above = ""
    holds_list = False
    first_text = _margin(report)
    for match in _LINE.finditer(report):
        text = match[1][_margin(match[1]) :].rstrip()
        opening = None if fence else _FENCE.match(text)
        if not fence and not opening:
            above = text or above
            yield match.start(), match[1]
            continue
        if not opening:
            if text.startswith(fence) and not text.strip(fence[0]):
                fence = ""
            yield match.start(), match[1] if fence and holds_list else ""
            continue
        yield match.start(), ""
        holds_list, above = is_list_title(above), ""
        language = text[opening.end() :].strip().lower()
        wraps_report = language in ("markdown", "md") and match.start() <= first_text
        if not wraps_report:
            fence = opening[1]


def _blank_hidden(report: str) -> str:
    """The report with spaces in place of what a reader never sees, so that offsets hold."""
    front_matter = _FRONT_MATTER.match(report)
    done = front_matter.end() if front_matter else 0
    parts = [" " * done]
    never_closed = set()
    for opening in _HIDDEN.finditer(report):
        closing = f"</{opening[1]}>" if opening[1] else "-->" if opening[0] == "<!--" else "m"
        if opening.start() < done or opening[0][0] == "`" or closing in never_closed:
            continue
        end = report.find(closing, opening.end())
        if end < 0:
            never_closed.add(closing)
            continue
        end += len(closing)
        parts += [report[done : opening.start()], "\u200b" * (end - opening.start())]
        done = end
    return "".join([*parts, report[done:]])
