"""How often the selected passages hold a complete set of evidence for a supported claim.

python benchmarks/passages.py claims_wice.jsonl
"""

import argparse
import json
import time
from pathlib import Path

from engine.sources.passages import select_passages


def holds_evidence(text: str, evidence: list[list[str]]) -> bool:
    flat = " ".join(text.split())
    return any(all(" ".join(line.split()) in flat for line in lines) for lines in evidence if lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="claims with source_text and evidence")
    parser.add_argument("--budgets", type=int, nargs="+", default=[250, 500, 1000, 4000])
    arguments = parser.parse_args()
    with arguments.records.open(encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if row["reference"] == "supported"]

    print(f"{len(rows)} supported claims")
    for budget in arguments.budgets:
        selected = beginning = 0
        started = time.process_time()
        for row in rows:
            page, evidence = row["source_text"], row["evidence"]
            selected += holds_evidence(select_passages(page, [row["text"]], budget), evidence)
            beginning += holds_evidence(" ".join(page.split()[:budget]), evidence)
        each = (time.process_time() - started) / len(rows)
        print(
            f"{budget:5} words: passages {selected / len(rows):.1%} ({selected}), "
            f"the page's beginning {beginning / len(rows):.1%}, {each * 1000:.0f} ms CPU a claim"
        )

    page = "\n".join(row["source_text"] for row in rows)[:1_000_000]
    started = time.process_time()
    select_passages(page, [row["text"] for row in rows[:20]], 4000)
    print(f"20 claims on {len(page):,} characters: {time.process_time() - started:.2f} s CPU")


if __name__ == "__main__":
    main()
