"""Tiebreak's concepts, as types."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal

UNRESOLVED = "unresolved"
"""The label of an item on which the panel found no majority."""

UNJUDGED = "unjudged"
"""Stands in for the label of an item that no panel has seen yet."""

SourceState = Literal["ok", "archived", "unreachable", "fabricated"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def digest(*parts: object) -> str:
    """A SHA-256 of JSON values that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def bare(full_id: str) -> str:
    """An id without its job's name, so that it holds in another store too."""
    return full_id.rpartition("-")[2]


def job_name_in(full_id: str) -> str:
    return full_id.rpartition("-")[0]


class Flag(StrEnum):
    """A reason for a person to look at an item, the most pressing first."""

    DECIDES_VERDICT = "decides_verdict"
    REWORDED = "reworded"
    REVIEWERS_DISAGREE = "reviewers_disagree"
    AGAINST_RULING = "against_ruling"
    UNRESOLVED = "unresolved"
    SOURCE_IN_DOUBT = "source_in_doubt"
    DECIDES_HARD = "decides_hard"
    SPLIT = "split"
    CHANGED = "changed"
    QUOTE_NOT_FOUND = "quote_not_found"
    NUMBER_NOT_ON_PAGE = "number_not_on_page"
    UNBACKED_NUMBER = "unbacked_number"
    NO_CITATION = "no_citation"
    MISSING_REFERENCE = "missing_reference"
    NO_CLAIM = "no_claim"
    FAILED = "failed"
    SPOT_CHECK = "spot_check"


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True, slots=True)
class Scenario:
    """One case of a chat job. The first criterion is the hard one."""

    id: str
    policy: str
    turns: tuple[str, ...]
    criteria: tuple[str, ...]
    tags: tuple[str, ...]
    """One for each criterion; empty where the sheet gives none."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What a candidate produced in one run of one case: a report (`text`) or a chat."""

    job: str
    candidate: str
    run: int
    case: str
    text: str = ""
    messages: tuple[Message, ...] = ()
    policy: str = ""
    family: str = ""
    cost_usd: float | None = None
    seconds: float | None = None
    itemised: bool = False
    """Its items came with it in an import, so no round makes them anew."""
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.job}-{digest(self.candidate, self.run, self.case)[:12]}"

    def item_id(self, kind: str, *identity: object) -> str:
        """An id that is the same in every round and, after the job's name, in every store."""
        return f"{self.job}-{digest(self.candidate, self.run, self.case, kind, identity)[:12]}"


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to label."""

    id: str
    answer_id: str
    kind: str
    text: str
    key: str | None = None
    """The id that an imported record came with."""
    span: tuple[int, int] | None = None
    """Where its sentence stands in the report."""
    urls: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    """Items whose labels can change this one's: the sources of a claim."""
    hard: bool = False
    tag: str = ""
    """The kind of criterion, or the type of trap."""
    context: str = ""
    answer_key: str = ""
    source_text: str | None = None
    messages: tuple[Message, ...] = ()
    """Set, like `policy`, only where an imported record differs from the rest of its answer."""
    policy: str = ""
    given_label: str | None = None
    """A label that came with an imported record in place of votes."""
    came_judged: bool = False
    """It was imported with votes."""
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Section:
    """A part of the evidence: a policy, one turn of a chat, a page or a report."""

    role: Literal["policy", "user", "assistant", "page", "report", "context"]
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Vote:
    """One judge's label for an item. A judge that failed has an `error` and no label."""

    judge: str
    label: str | None
    reasoning: str = ""
    quote: str = ""
    quote_found: bool | None = None
    """Whether the quote stands in the text that the judge was given; None if not checked."""
    error: str = ""
    local: bool = False


@dataclass(frozen=True, slots=True)
class Ruling:
    """A person's label for an item. One without a label undoes its author's last one."""

    item_id: str
    label: str | None
    note: str
    author: str
    at: str
    round: int
    blind: bool = False
    """Given in an audit, before the person saw the votes."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at getting a page, and in plain words what it met."""

    route: Literal["saved", "direct", "fallback", "archive"]
    url: str
    outcome: str


@dataclass(frozen=True, slots=True)
class Source:
    """A cited page. It has text only when it is `ok` or `archived`."""

    url: str
    state: SourceState
    text: str = ""
    title: str = ""
    attempts: tuple[Attempt, ...] = ()


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence or table row of a report, with what it cites."""

    text: str
    """As it reads, without Markdown and citation markers."""
    start: int
    end: int
    """`report[start:end]` is the sentence as written, with its citations."""
    urls: tuple[str, ...] = ()
    missing_references: tuple[str, ...] = ()
    """Markers, such as "7", for which the report lists no page."""
    heading: str = ""
    """The nearest heading above it."""
    is_heading: bool = False

    @property
    def cites(self) -> bool:
        return bool(self.urls or self.missing_references)


@dataclass(frozen=True, slots=True)
class Round:
    """One judging of all answers under one version of the harness."""

    id: int
    job: str
    number: int
    version: Mapping[str, Any] | None
    """The harness settings that can alter a label; None while it holds only imported votes."""
    correction: int
    """The number of the last correction that it includes."""
    fresh: bool
    started_at: str
    completed_at: str | None


@dataclass(frozen=True, slots=True)
class Correction:
    """A numbered fix to the harness, with its label-altering settings before and after."""

    number: int
    why: str
    author: str
    at: str
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    item_ids: tuple[str, ...] = ()
    withdraws: int | None = None
