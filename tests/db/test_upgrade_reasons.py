"""The sentences and mapped values that 0.2 stored come through the migration."""

import json
from datetime import UTC, datetime

import pytest

from app.callouts.records import idempotency_key
from tests.reports.test_upgrade import store  # noqa: F401
from tests.support.events import AGENT_A, ORG, case_id

pytestmark = pytest.mark.empty_database

AT = datetime(2026, 3, 1, tzinfo=UTC)
SPENT = (
    "the outcome of 5 attempts is unknown, so the API may have counted it; ask its owners before you resend"
)
STORED = [
    ("held", "no_closer", "the closer is unknown"),
    ("held", "empty_agent_field", "OwnerId names no user"),
    (
        "held",
        "empty_user_field",
        "its agent's Email is empty or hidden; fill it in on the user, then resend it",
    ),
    (
        "held",
        "in_the_future",
        "its closure time is in the future; check this host's clock, then resend or cancel it",
    ),
    ("held", "other", "its agent turned out to have only edited the Case"),
    ("failed", "error", "HTTP 422: {agent} names no user"),
    ("failed", "budget_spent", f"{SPENT}. The last: HTTP 504"),
    ("retrying", "error", "the worker was lost before it recorded a reply"),
    ("cancelled", "by_operator", "cancelled by night shift"),
    ("cancelled", "other", "closed before START_AT, 2026-06-01T09:30:00Z"),
    ("cancelled", "ignored_agent", "left out: ignored_agent"),
    ("cancelled", "same_closure", "it turned out to be the same closure as another callout's"),
]


@pytest.fixture
def callout(store):  # noqa: F811
    def add(number, state, **values):
        key = idempotency_key(ORG, case_id(number), AT, True, ())
        own = {"id": number, "case_id": case_id(number), "idempotency_key": key, "agent_id": AGENT_A}
        store("callouts", **own, state=state, closed_at=AT, created_at=AT, source="record", **values)
        store("facts", case_id=case_id(number), number=1, kind="closed", at=AT, source="record")

    return add


def test_each_sentence_gets_its_code_and_reads_as_before(callout, start_relay):
    for number, (state, _, reason) in enumerate(STORED, 1):
        callout(number, state, reason=reason)
    given_up = "it was given up, since no STORAGE_KEY could read it"
    callout(98, "delivered", writeback="skipped", writeback_error=given_up)
    callout(99, "delivered", writeback="skipped")
    relay = start_relay(work=False)
    for number, (_, code, reason) in enumerate(STORED, 1):
        now = relay.api(f"callouts/{number}")
        assert (now["reason_code"], now["reason"].partition(", as its")[0]) == (code, reason)
    assert [relay.api(f"callouts/{number}")["no_key"] for number in (98, 99)] == ["given_up", "later_closure"]


def test_the_values_of_finished_callouts_are_erased(callout, store, start_relay):  # noqa: F811
    fields = {"mail": "zoe@example.com"}
    pasts = [("delivered", "error"), ("cancelled", "error"), ("cancelled", "unknown"), ("failed", "rejected")]
    for number, (state, outcome) in enumerate(pasts, 1):
        callout(number, state, fields=json.dumps(fields))
        store(
            "attempts",
            callout_id=number,
            number=1,
            started_at=AT,
            outcome=outcome,
            error="not zoe@example.com",
        )
    relay = start_relay(work=False)
    now = [relay.api(f"callouts/{number}") for number in range(1, 5)]
    assert [each["fields"] for each in now] == [None, None, fields, fields]
    assert now[0]["attempts"][0]["error"] == "not ***"
