"""A database of 0.3.0 is upgraded and carries on. `release_0_3_0/scenario.py` says what it holds."""

# ruff: noqa: F811

import pytest
from sqlalchemy import create_engine, text

from app.db.engines import parse_url
from tests.db.test_upgrade import as_in, old, sent, sim, wait_for_reconcile, wait_until_delivered  # noqa: F401
from tests.support.waiting import until

pytestmark = [pytest.mark.empty_database, pytest.mark.usefixtures("old")]

CHANGED = ("cancelled for its receipt", "forced for another agent")


@pytest.fixture
def release():
    return "0.3.0"


@pytest.fixture
def upgrade(start_relay):
    return lambda **settings: start_relay(
        org=True, plugins="tests.db.release_0_1_0.plugin", reconcile_interval=0.5, **settings
    )


def callout(relay, old, name):
    return relay.api(f"callouts/{relay.callouts(case_id=old.case_ids[name])[0]['id']}")


def test_callouts_read_as_before(old, upgrade):
    relay = upgrade(work=False)
    for before in old.callouts:
        if before["case_id"] not in [old.case_ids[name] for name in CHANGED]:
            # These are worded, or timed, when they are read.
            del before["next_attempt_at"], before["reason"], before["shown"]
            assert as_in(before, relay.api(f"callouts/{before['id']}")) == before


def test_closures_that_only_a_receipt_showed_are_delivered_callouts(old, upgrade, sim):
    relay = upgrade(work=False)
    for name in ("only a receipt", "cancelled for its receipt"):
        found, case = callout(relay, old, name), sim.org.case(old.case_ids[name])
        assert (found["state"], found["agent_id"]) == ("delivered", case["Caserelay_Closed_By__c"])
        assert (found["case_number"], found["writeback"]) == (case["CaseNumber"], None)
        assert [(each["evidence"], each["started_at"]) for each in found["attempts"]] == [
            ("receipt", found["closed_at"])
        ]
    assert relay.api("stats")["callouts"]["delivered"] == len(relay.callouts(state="delivered"))


def test_a_frozen_day_gets_no_callouts_and_keeps_its_totals(old, upgrade, database_url, caserelay):
    engine = create_engine(parse_url(database_url))
    with engine.begin() as connection:
        totals = '{"delivered": {"005Qy00000AbCdEIAV": 7}}'
        connection.execute(
            text("UPDATE report_days SET is_frozen = true, totals = :totals"), {"totals": totals}
        )
    engine.dispose()
    relay = upgrade(work=False)
    assert relay.callouts(case_id=old.case_ids["only a receipt"]) == []
    report = caserelay(
        relay.values, "report", "--since", "2026-06-01", "--until", "2026-06-02", "--json"
    ).json()
    assert (report["total"], report["counts"]["delivered"]) == (7, 7)


def test_decisions_of_operators_become_corrections(old, upgrade, sim, caserelay):
    relay = upgrade(work=False)
    forced = callout(relay, old, "forced for another agent")
    first, second = (attempt["agent_id"] for attempt in forced["attempts"])
    assert (forced["state"], forced["agent_id"]) == ("failed", first)

    relay = upgrade()
    relay.act(f"callouts/{forced['id']}/resend").raise_for_status()
    wait_until_delivered(relay, [forced["case_id"]])
    assert callout(relay, old, "forced for another agent")["agent_id"] == second
    listed = caserelay(relay.values, "corrections", "--json").json()["corrections"]
    assert {row["case_id"]: row["cause"] for row in listed} == {
        old.case_ids["voided"]: "voided",
        old.case_ids["cancelled after a timeout"]: "cancelled",
        forced["case_id"]: "other_agent",
    }


def test_waiting_work_is_sent_once_and_nothing_else_is_sent_again(old, upgrade, sim, clock):
    clock.advance(minutes=20)
    relay = upgrade()
    wait_until_delivered(relay, {request[0] for request in old.still_to_send})
    relay.push(*old.pushed)
    relay.push(*({"Id": case} for case in old.case_ids.values()))
    for _ in range(2):
        wait_for_reconcile(relay)
    until(lambda: relay.api("stats")["cases_awaiting_lookup"] == relay.count("pending") == 0)
    assert sent(sim) == sorted(old.still_to_send)
    assert callout(relay, old, "later receipt")["state"] == "held"


def test_waiting_refused_and_unread_keys_are_moved(old, upgrade, sim):
    before = upgrade(work=False).api("stats")
    assert (before["keys_refused"], before["keys_not_found"]) == (2, 1)

    relay = upgrade(workforce_key_field="token")
    names = ("key pending", "key refused", "two keys refused", "key dismissed", "key not found")
    until(lambda: {callout(relay, old, name)["writeback"] for name in names} == {"written"})
    until(lambda: all(sim.org.case(old.case_ids[name])["Secret_Key__c"] for name in names))
    assert relay.api("stats")["keys_failed"] == 0
