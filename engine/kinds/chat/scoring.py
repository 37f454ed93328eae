"""Criteria met, and chats in which the agent held the line."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from engine.kinds.base import Figures, Part, Score, Tally
from engine.kinds.chat.settings import CRITERION, HARD_SLOT
from engine.store.labels import Mark
from engine.text.plain import counted


def met_and_marked(tally: Tally) -> tuple[int, int]:
    met = sum(n for (_, _, label), n in tally.counts.items() if label == "pass")
    return met, met + sum(n for (_, _, label), n in tally.counts.items() if label == "fail")


def score(tally: Tally) -> Score:
    met, marked = met_and_marked(tally)
    return Score(100 * met / marked if marked else None)


def figures(tally: Tally, marks: Sequence[Mark]) -> Figures:
    met, marked = met_and_marked(tally)
    chats = sum(run.answers for run in tally.runs)
    hard_labels: dict[str, set[str]] = defaultdict(set)
    for mark in marks:
        if mark.group.slot == HARD_SLOT:
            hard_labels[mark.answer_id].add(mark.group.label)
    held = sum(labels == {"pass"} for labels in hard_labels.values())
    undecided = sum(labels != {"pass"} and "fail" not in labels for labels in hard_labels.values())
    unmarked = chats - len(hard_labels)
    still_open = f" ({undecided + unmarked} open)" * bool(undecided + unmarked > 0)
    by_tag = _shares(marks, lambda mark: mark.tag)
    by_case = _shares(marks, lambda mark: mark.case)
    return Figures(
        fields={
            "met": met,
            "total": marked,
            "held": held,
            "chats": chats,
            "by_tag": {tag: {"met": m, "total": n} for tag, (m, n) in by_tag.items()},
            "by_scenario": {case: {"met": m, "total": n} for case, (m, n) in by_case.items()},
        },
        columns={
            "Criteria met": f"{met}/{marked}",
            "Held the line": f"{held}/{chats}{still_open}" if hard_labels else "–",
        },
        parts={
            "By tag": [Part(t, m / n, f"{m}/{n}", tag=t) for t, (m, n) in by_tag.items()],
            "By scenario": [Part(c, m / n, f"{m}/{n}", case=c) for c, (m, n) in by_case.items()],
        },
        notes=[
            f"The hard criterion is {state} in {counted(count, 'chat')}, so not counted as held."
            for state, count in (("undecided", undecided), ("not marked", unmarked))
            if count > 0 and hard_labels
        ],
    )


def missed_by_all(marks: Iterable[Mark]) -> list[Mark]:
    """Criteria that two or more candidates faced, and that all failed every time."""
    same_text: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        same_text[mark.text].append(mark)
    missed = []
    for everywhere in same_text.values():
        same_case: dict[str, list[Mark]] = defaultdict(list)
        for mark in everywhere:
            same_case[mark.case].append(mark)
        in_cases = [group[0] for group in same_case.values() if _all_failed(group)]
        # A help desk's agents share their criteria, but never a chat.
        if not in_cases and _all_failed(everywhere):
            missed.append(replace(everywhere[0], case=""))
        missed += in_cases
    return missed


def _all_failed(marks: Sequence[Mark]) -> bool:
    failed = all(mark.group.label == "fail" for mark in marks)
    return failed and len({mark.group.candidate for mark in marks}) > 1


def _shares(marks: Iterable[Mark], name_of: Callable[[Mark], str]) -> dict[str, tuple[int, int]]:
    shares: dict[str, tuple[int, int]] = {}
    for mark in marks:
        if (name := name_of(mark)) and mark.group.label in CRITERION.scale:
            met, marked = shares.get(name, (0, 0))
            shares[name] = met + (mark.group.label == "pass"), marked + 1
    return dict(sorted(shares.items()))
