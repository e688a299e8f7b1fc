"""Apex trigger webhooks: `{"new": [...], "old": [...], "userId": "..."}`."""

from collections.abc import Iterator

from app.core.cases import Action, CaseChange, Source
from app.core.ids import USER, as_id
from app.intake.records import Fields, fields_of, snapshot


def read_webhook(body: Fields) -> Iterator[CaseChange]:
    user_id = as_id(body.get("userid"), USER)
    # The two lists come in no set order, so they are paired by Id.
    before = {change.case_id: change for change in _records(body.get("old"))}
    if not body.get("new"):
        yield from (CaseChange(Source.WEBHOOK, Action.DELETE, case_id) for case_id in before)
    for change in _records(body.get("new")):
        change.user_id = user_id
        # An insert and an undelete both come without old values, so neither is treated as a CREATE.
        old = before.get(change.case_id)
        if old and old.action is Action.SNAPSHOT and change.action is Action.SNAPSHOT:
            change.action, change.old = Action.UPDATE, old.new
        yield change


def _records(records: object) -> Iterator[CaseChange]:
    if not records:
        return
    for record in records if isinstance(records, list) else [records]:
        yield snapshot(fields_of(record) if isinstance(record, dict) else {}, Source.WEBHOOK)
