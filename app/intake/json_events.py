"""A JSON body: finds the events inside their envelopes, and tells the formats apart."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from app.core.cases import CaseChange, ChangeType, Source
from app.core.ids import USER, as_id
from app.intake.change_events import HEADER, read_change_event
from app.intake.records import Fields, fields_of, snapshot
from app.intake.refusals import Refused, TooLarge, check_org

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
    inside_envelope = next((fields[name] for name in _ENVELOPES if isinstance(fields.get(name), dict)), None)
    if HEADER in fields:
        yield from read_change_event(fields)
    elif inside_envelope:
        yield from _changes(inside_envelope, org_id)
    elif "new" in fields or "old" in fields:
        yield from _read_webhook(fields)
    elif fields.keys() & {"id", "attributes", "status", "isclosed"}:
        yield snapshot(fields, Source.RECORD)
    else:
        yield CaseChange(Source.RECORD, ChangeType.MALFORMED, problem=_UNKNOWN)


def _read_webhook(body: Fields) -> Iterator[CaseChange]:
    """From an Apex trigger: `{"new": [...], "old": [...], "userId": "..."}`."""
    user_id = as_id(body.get("userid"), USER)
    # The two lists come in no set order, so they are paired by Id.
    before = {change.case_id: change for change in _records(body.get("old"))}
    if not body.get("new"):
        yield from (CaseChange(Source.WEBHOOK, ChangeType.DELETE, case_id) for case_id in before)
    for change in _records(body.get("new")):
        change.user_id = user_id
        # An insert and an undelete both come without old values, so neither is treated as a CREATE.
        old = before.get(change.case_id)
        if old and old.action is ChangeType.SNAPSHOT and change.action is ChangeType.SNAPSHOT:
            change.action, change.old = ChangeType.UPDATE, old.new
        yield change


def _records(records: object) -> Iterator[CaseChange]:
    if not records:
        return
    for record in records if isinstance(records, list) else [records]:
        yield snapshot(fields_of(record) if isinstance(record, dict) else {}, Source.WEBHOOK)


def _check_sender(fields: Fields, org_id: str) -> None:
    if "organizationid" in fields:
        check_org(fields["organizationid"], org_id)
    event_relay = _EVENT_RELAY.match(str(fields.get("source", "")))
    if event_relay:
        check_org(event_relay[1], org_id)
