"""A JSON body: finds the events inside their envelopes, and tells the formats apart."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from app.core.cases import Action, CaseChange, Source
from app.intake.change_events import HEADER, read_change_event
from app.intake.records import Fields, fields_of, snapshot
from app.intake.refusals import Refused, TooLarge, check_org
from app.intake.webhooks import read_webhook

# One Salesforce transaction reports at most 100,000 changes, nested about six deep.
MAX_CHANGES = 200_000
MAX_DEPTH = 32

_ENVELOPES = ("data", "detail", "payload")
_EVENT_RELAY = re.compile(r"aws\.partner/salesforce\.com/(00D\w+)/", re.IGNORECASE)
_UNKNOWN = 'expected a change event, a {"new", "old"} webhook, or a Case record with an Id'


def read_json(body: bytes, org_id: str) -> list[CaseChange]:
    document = _parse(body)
    events = document if isinstance(document, list) else [document]
    too_large = TooLarge(f"the body has more than {MAX_CHANGES:,} events")
    if len(events) > MAX_CHANGES:
        raise too_large
    # One event can hold many record ids, so the changes are counted too.
    found = (change for event in events for change in _changes(event, org_id))
    changes = list(islice(found, MAX_CHANGES + 1))
    if len(changes) > MAX_CHANGES:
        raise too_large
    if changes and all(change.problem == _UNKNOWN for change in changes):
        raise Refused(f"the JSON is not an event: {_UNKNOWN}")
    return changes


def _parse(body: bytes) -> object:
    too_deep = Refused(f"the JSON is nested more than {MAX_DEPTH} deep")
    try:
        document = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise Refused(f"the body is not JSON: {error}") from None
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if child and isinstance(child, dict | list)
        ]
        if not level:
            return document
    raise too_deep


def _changes(event: object, org_id: str) -> Iterator[CaseChange]:
    fields = fields_of(event) if isinstance(event, dict) else {}
    _check_sender(fields, org_id)
    if HEADER in fields:
        yield from read_change_event(fields)
    elif inner := _inside_envelope(fields):
        yield from _changes(inner, org_id)
    elif "new" in fields or "old" in fields:
        yield from read_webhook(fields)
    elif fields.keys() & {"id", "attributes", "status", "isclosed"}:
        yield snapshot(fields, Source.RECORD)
    else:
        yield CaseChange(Source.RECORD, Action.MALFORMED, problem=_UNKNOWN)


def _inside_envelope(fields: Fields) -> Fields | None:
    return next((fields[name] for name in _ENVELOPES if isinstance(fields.get(name), dict)), None)


def _check_sender(fields: Fields, org_id: str) -> None:
    if "organizationid" in fields:
        check_org(fields["organizationid"], org_id)
    event_relay = _EVENT_RELAY.match(str(fields.get("source", "")))
    if event_relay:
        check_org(event_relay[1], org_id)
