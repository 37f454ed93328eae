"""Which column of a transcript holds what."""

from collections.abc import Collection, Mapping

from engine.errors import InputError
from engine.files.tables import normalise_header

# The likelier names come first, and a column that an earlier field took is not used again.
_NAMES = {
    "conversation": (
        "conversationid conversation convid ticketid ticket ticketnumber ticketno chatid chat "
        "threadid thread sessionid session dialogueid dialogid interactionid transcriptid callid "
        "caseid casenumber case id"
    ),
    "role": (
        "role authortype sendertype speakertype authorrole senderrole speakerrole usertype "
        "participanttype participantrole actortype fromtype messageauthortype commentauthortype "
        "commentauthorrole direction speaker sender from author who sentby messagetype type"
    ),
    "text": (
        "text messagetext messagebody messagecontent plainbody bodytext commentbody commenttext "
        "body message content utterance comment"
    ),
    "agent": (
        "agent agentname candidate authorname sendername speakername author sender speaker "
        "teammate teammatename operator operatorname handledby assignee assigneename assignedto "
        "botname rep advisor name agentemail agentid"
    ),
    "time": (
        "messagecreatedat commentcreatedat messagetime sentat timestamp createdat datetime "
        "createdtime created sent time timestamputc createdatutc timeutc"
    ),
    "date": "date createddate messagedate",
    "order": "turn turnnumber turnindex sequence seq messagenumber messageindex position",
    "scenario": "scenario scenarioid scenarioname",
    "public": "public ispublic commentpublic",
    "private": "private isprivate internal isinternal internalnote privatenote isnote",
    "visibility": "visibility parttype messagetype commenttype type",
}
FIELDS = tuple(_NAMES)
REQUIRED = ("conversation", "role", "text")

ABOUT_THE_AUTHOR = (
    "authorname",
    "sendername",
    "speakername",
    "author",
    "sender",
    "speaker",
    "name",
)
"""As the agent's column, these name the customer in the customer's rows."""

EXPECTED = (
    "the columns conversation, role and text, or a help desk's names for them "
    '(name others with, say, --column text="Message body")'
)


def find_columns(names: Collection[str], given: Mapping[str, str]) -> dict[str, str]:
    """Normalised titles by field. A field that is given an empty title has no column."""
    columns = {field: normalise_header(title) for field, title in given.items()}
    for field, usual in _NAMES.items():
        if field not in columns:
            free = (n for n in usual.split() if n in names and n not in columns.values())
            columns[field] = next(free, "")
    return {field: name for field, name in columns.items() if name}


def is_header(names: Collection[str], given: Mapping[str, str]) -> bool:
    columns = find_columns(names, given)
    return all(columns.get(field) in names for field in REQUIRED)


def require_given(names: Collection[str], given: Mapping[str, str], place: object) -> None:
    for field, title in given.items():
        if title and normalise_header(title) not in names:
            raise InputError(
                f'{place} has no column "{title}" to take the {field} from. '
                f"Choose from: {', '.join(names)}."
            )
