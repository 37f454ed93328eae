"""Transcripts as JSON Lines, one chat a line."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from engine.errors import InputError
from engine.exchange.entries import Read
from engine.exchange.fields import Fields, Name, Turn
from engine.exchange.transcripts.chats import Chats, Said
from engine.job.toml_files import check_settings
from engine.records import digest

_IDS = ("conversation_id", "ticket_id", "chat_id", "conversation", "case", "id")


class _Transcript(Fields):
    messages: tuple[Turn, ...] = Field(min_length=1)
    case: Name = Field(default="", validation_alias=AliasChoices(*_IDS))
    agent: Name = Field(
        default="", validation_alias=AliasChoices("agent", "agent_name", "candidate", "model")
    )
    run: int | None = Field(default=None, ge=0, le=1_000_000)
    scenario: Name = ""


def read_lines(
    path: Path, objects: Iterable[tuple[int, Mapping[str, Any]]], chats: Chats
) -> Iterator[Read]:
    for line, values in objects:
        place = f"{path}, line {line}"
        if "kind" in values and "text" in values:
            raise InputError(f"{place} is a record among transcripts. Move it to another file.")
        chat = check_settings(_Transcript, values, place, as_json=True)
        said = [Said(place, _role(turn.role, chats, place), turn.content) for turn in chat.messages]
        case = chat.case or f"chat-{digest([(s.role, s.text) for s in said])[:12]}"
        extra = {"scenario": chat.scenario} if chat.scenario else {}
        yield from chats.read(case, said, chat.agent, extra, chat.run)


def _role(word: str, chats: Chats, place: str) -> str:
    instructs = word in ("system", "developer") and not chats.is_mapped(word)
    return "policy" if instructs else chats.role(word, place)
