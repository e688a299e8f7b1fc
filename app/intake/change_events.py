"""Change Data Capture events, as CometD, Pub/Sub clients, Event Relay and AppFlow hand them over."""

import re
from collections.abc import Iterator

from app.core.cases import CaseChange, ChangeType, Source
from app.core.ids import CASE, USER, as_id
from app.intake.records import BadField, Fields, case_record, fields_of, is_case, keyword, time_field

HEADER = "changeeventheader"

_SOURCE = Source.CHANGE_EVENT
_BITMAP = re.compile(r"(\d+-)?0x([0-9a-f]*)", re.IGNORECASE)
_ACTIONS = {
    "CREATE": ChangeType.CREATE,
    "UPDATE": ChangeType.UPDATE,
    "DELETE": ChangeType.DELETE,
    "UNDELETE": ChangeType.UNDELETE,
    "SNAPSHOT": ChangeType.SNAPSHOT,
    "GAP_CREATE": ChangeType.GAP,
    "GAP_UPDATE": ChangeType.GAP,
    "GAP_DELETE": ChangeType.DELETE,
    "GAP_UNDELETE": ChangeType.UNDELETE,
    "GAP_OVERFLOW": ChangeType.OVERFLOW,
}


def read_change_event(payload: Fields) -> Iterator[CaseChange]:
    """One change for each record id: Salesforce merges identical changes into one event."""
    header = fields_of(payload[HEADER]) if isinstance(payload[HEADER], dict) else {}
    # JSON that was written by hand may have one id, without a list.
    record_ids = header.get("recordids") or header.get("recordid") or None
    if not isinstance(record_ids, list):
        record_ids = [record_ids]
    if not is_case(header.get("entityname"), None):
        yield from (CaseChange(_SOURCE, ChangeType.OTHER_OBJECT) for _ in record_ids)
        return

    try:
        action = _action(header)
        new, committed_at = case_record(payload), time_field(header, "commitTimestamp")
    except BadField as error:
        for record_id in record_ids:
            yield CaseChange(_SOURCE, ChangeType.MALFORMED, as_id(record_id, CASE), problem=str(error))
        return

    changed, bits = _changed(header)
    user_id = as_id(header.get("commituser"), USER)
    for record_id in record_ids:
        case_id = as_id(record_id)
        if action is ChangeType.OVERFLOW or record_id == f"{CASE}*":
            yield CaseChange(_SOURCE, ChangeType.OVERFLOW, committed_at=committed_at)
        elif case_id is None:
            yield CaseChange(_SOURCE, ChangeType.MALFORMED, problem="recordIds does not hold a Salesforce id")
        elif not is_case(None, case_id):
            yield CaseChange(_SOURCE, ChangeType.OTHER_OBJECT)
        else:
            yield CaseChange(
                _SOURCE, action, case_id, new, None, changed, user_id, committed_at, changed_bits=bits
            )


def _action(header: Fields) -> ChangeType:
    if (action := _ACTIONS.get(keyword(header.get("changetype")))) is None:
        raise BadField("changeType is missing or unknown")
    return action


def _changed(header: Fields) -> tuple[frozenset[str] | None, int | None]:
    """The changed fields' names or, for a bitmap (whose names need the Avro schema), their number."""
    listed = header.get("changedfields")
    names = list(map(str, listed)) if isinstance(listed, list) else []
    if bitmaps := list(filter(None, map(_BITMAP.match, names))):
        # A bitmap with a number before it is for the parts of one compound field.
        return None, sum(1 if found[1] else int(found[2] or "0", 16).bit_count() for found in bitmaps)
    return frozenset(name.strip().lower() for name in names) or None, None
