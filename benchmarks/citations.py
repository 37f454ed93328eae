"""Checks the pages found in real reports against their index, and times awkward input.

Usage: python benchmarks/citations.py FOLDER

FOLDER holds the reports and an index.json: a list of objects with `file`, `pages`,
`distinct_pages_cited_in_body` and `markers_without_reference` (the last two may be null).
"""

import argparse
import json
import sys
import time
from pathlib import Path

from engine.sources.citations import read_sentences

SIZES = (500_000, 2_000_000)
AWKWARD = {
    "cited prose": "Clubs in Spain grew by 3.5% last year [1]. ",
    "tiny sentences": "Up. ",
    "tiny items": "- a\n",
    "table rows": "| a | b [1] |\n",
    "wide ranges": "Up [1-50]. ",
    "open brackets": "[",
    "escaped brackets": "\\[",
    "open links": "[a](\\)",
    "open comments": "<!-- ",
    "open anchors": '<a href="x">',
    "quotes": '"A. b" (',
    "emphasis": "*a_",
    "glued numbers": "1,",
    "one URL": "https://a.example/(",
    "list titles": "Sources\n",
    "many lists": "Up [1].\n\n[1] https://a.example\n\n",
    "spaces": " ",
}


def check_reports(folder: Path) -> bool:
    all_match = True
    print(f"{'report':28} sentences  pages  index     ms")
    for entry in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        report = (folder / entry["file"]).read_text(encoding="utf-8")
        started = time.process_time()
        sentences = read_sentences(report)
        milliseconds = (time.process_time() - started) * 1000
        pages = {url for sentence in sentences for url in sentence.urls}
        missing = {marker for sentence in sentences for marker in sentence.missing_references}
        expected = entry["distinct_pages_cited_in_body"]
        matches = (
            pages <= set(entry["pages"])
            and expected in (None, len(pages))
            and missing == set(map(str, entry["markers_without_reference"] or ()))
        )
        all_match &= matches
        print(
            f"{entry['file']:28} {len(sentences):9} {len(pages):6} {expected or '-':>6}"
            f" {milliseconds:6.0f}  {'' if matches else 'DIFFERS'}"
        )
    return all_match


def time_awkward_input() -> None:
    print(f"\n{'CPU seconds for characters':28}", *(f"{size:9,}" for size in SIZES))
    for name, unit in AWKWARD.items():
        seconds = []
        for size in SIZES:
            started = time.process_time()
            read_sentences(unit * (size // len(unit)))
            seconds.append(time.process_time() - started)
        print(f"{name:28}", *(f"{taken:9.2f}" for taken in seconds), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures how reports are read.")
    parser.add_argument("folder", type=Path, help="reports, with their index.json")
    matched = check_reports(parser.parse_args().folder)
    time_awkward_input()
    sys.exit(0 if matched else 1)
