"""WORKFORCE_FIELDS: each field of the request, and the source of its value."""

import re
from collections.abc import Mapping

CASE_ID, CASE_NUMBER, CLOSED_AT = "Id", "CaseNumber", "ClosedAt"
AGENT = "Agent."
AGENT_ID, AGENT_NAME, AGENT_EMAIL = "Agent.Id", "Agent.Name", "Agent.Email"

DEFAULT_FIELDS = {"id": CASE_ID, "agentid": AGENT_ID}

_IN_EVENTS = (CASE_ID, CASE_NUMBER, CLOSED_AT, AGENT_ID)
_SPELLINGS = {source.lower(): source for source in (*_IN_EVENTS, AGENT_NAME, AGENT_EMAIL)}
# A field, perhaps of a related record. SOQL follows at most five relationships.
_PATH = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*){0,5}", re.ASCII)


def parse_source(typed: str) -> str:
    """It is put into SOQL, so anything but a field's name is refused."""
    source = re.sub(r"(?i)^case\.", "", typed.strip())
    source = re.sub(r"(?i)^agent\.", AGENT, source)
    if not _PATH.fullmatch(source) or source.lower() == "agent":
        raise ValueError(f"{typed!r} is not a Case field, Agent.<User field> or ClosedAt")
    return _SPELLINGS.get(source.lower(), source)


def read_from_org(mapping: Mapping[str, str]) -> list[str]:
    """The request's fields that no event has. Any of them may hold a name or an address."""
    return [name for name, source in mapping.items() if source not in _IN_EVENTS]


def needs_org(mapping: Mapping[str, str]) -> bool:
    return bool(read_from_org(mapping))
