"""Rows that 0.2 could store, and that its recorded database lacks, come through the migration."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from app.callouts.records import idempotency_key
from tests.reports.test_upgrade import store  # noqa: F401
from tests.support.events import AGENT_A, ORG, case_id, change_event
from tests.support.waiting import until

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
    ("held", "no_closer", "its agent turned out to have only edited the Case"),
    ("failed", "error", "HTTP 422: {agent} names no user"),
    ("failed", "budget_spent", f"{SPENT}. The last: HTTP 504"),
    ("retrying", "error", "the worker was lost before it recorded a reply"),
    ("cancelled", "by_operator", "cancelled by night shift"),
    ("cancelled", "by_operator", "closed before START_AT, 2026-06-01T09:30:00Z"),
    ("cancelled", "ignored_agent", "left out: ignored_agent"),
    ("cancelled", "same_closure", "it turned out to be the same closure as another callout's"),
]


@pytest.fixture(autouse=True)
def soon_after_the_rows(clock):
    """Otherwise a worker would first count and prune every day from then until today."""
    clock.advance(seconds=(AT + timedelta(hours=2) - clock()).total_seconds())


@pytest.fixture
def callout(store):  # noqa: F811
    def add(number, state, fact_values=None, **values):
        key = idempotency_key(ORG, case_id(number), AT, True, ())
        own = {"id": number, "case_id": case_id(number), "idempotency_key": key, "agent_id": AGENT_A}
        store("callouts", **own, state=state, closed_at=AT, created_at=AT, source="record", **values)
        fact = {"kind": "closed", "at": AT, "source": "record"} | (fact_values or {})
        store("facts", case_id=case_id(number), number=1, **fact)

    return add


def test_each_sentence_gets_its_code_and_keeps_its_detail(callout, start_relay):
    for number, (state, _, reason) in enumerate(STORED, 1):
        callout(number, state, reason=reason)
    given_up = "it was given up, since no STORAGE_KEY could read it"
    callout(98, "delivered", writeback="skipped", writeback_error=given_up)
    callout(99, "delivered", writeback="skipped")
    relay = start_relay(work=False)
    now = [relay.api(f"callouts/{number}") for number in range(1, len(STORED) + 1)]
    assert [each["reason_code"] for each in now] == [code for _, code, _ in STORED]
    words = " ".join(each["reason"] for each in now)
    for detail in (
        "OwnerId",
        "Email",
        "{agent} names no user",
        "HTTP 504",
        "night shift",
        "2026-06-01T09:30",
    ):
        assert detail in words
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


def test_a_retry_that_was_brought_forward_keeps_its_retry_after(callout, store, start_relay, clock):  # noqa: F811
    allowed_at = clock().replace(microsecond=0) + timedelta(hours=1)
    closer = {"user_id": AGENT_A, "basis": "closed_by"}
    callout(9, "retrying", closer, fact=1, failures=1, trying_since=AT, woken=True)
    store("jobs", name="caserelay.callout", ref=9, lane=2, tries=1, due_at=allowed_at)
    store("gate", first_started_at=AT, failing_since=AT, tried_at=AT)
    relay = start_relay()
    # Its success ends an outage, which makes all other retries due.
    relay.push(change_event([case_id(2)], clock()))
    relay.wait_for("delivered")
    relay.wait_for_sweep()
    retry = relay.api("callouts/9")
    assert (retry["attempt_count"], datetime.fromisoformat(retry["next_attempt_at"])) == (0, allowed_at)


@pytest.mark.parametrize(("agent_field", "state"), [("OwnerId", "delivered"), ("Solver__c", "held")])
def test_a_stored_agent_counts_only_for_its_field(callout, store, start_relay, agent_field, state):  # noqa: F811
    store("gate", first_started_at=AT, shared_settings='{"agent_field": "OwnerId"}')
    callout(1, "pending", {"credited": AGENT_A}, fact=1, agent_source="agent_field")
    store("jobs", name="caserelay.callout", ref=1, lane=2)
    relay = start_relay(agent_field=agent_field)
    until(lambda: not relay.count("pending"))
    assert relay.api("callouts/1")["state"] == state


def test_what_start_at_cancelled_stays_cancelled_without_it(callout, store, start_relay):  # noqa: F811
    store("gate", first_started_at=AT, start_at=AT + timedelta(hours=1))
    callout(1, "cancelled", fact=1, by_operator=True, reason="closed before START_AT, 01:00")
    relay = start_relay()
    relay.wait_for_sweep()
    relay.push(change_event([case_id(1)], AT))
    assert [callout["state"] for callout in relay.callouts()] == ["cancelled"]
