from datetime import timedelta
from unittest.mock import ANY

import pytest

from app.core.times import iso
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, case_id, closed
from tests.support.waiting import until


def test_listing_filters_and_pages(start_relay, clock):
    relay, now = start_relay(work=False), clock()
    relay.push(*(closed(n, now - timedelta(hours=9 - n), AGENT_B if n % 2 else AGENT_A) for n in range(7)))

    def numbers(**query):
        return [int(callout["case_number"]) for callout in relay.callouts(**query)]

    assert numbers(state="PENDING", case_id="", cursor="") == [6, 5, 4, 3, 2, 1, 0]
    assert numbers(agent_id=AGENT_B[:15]) == [5, 3, 1]
    assert numbers(case_id=case_id(2).lower()) == [2]
    assert numbers(since=iso(now - timedelta(hours=7)), until=iso(now - timedelta(hours=5))) == [3, 2]

    first = relay.api("callouts", limit=4)
    relay.push(closed(7))
    assert numbers(cursor=first["next_cursor"]) == [2, 1, 0]
    assert relay.api("callouts", limit=8)["next_cursor"] is None


@pytest.mark.parametrize("query", ["limit=501", "state=lost", "case_id=12", "since=lately", "cursor=x"])
def test_a_bad_parameter_is_named(relay, query):
    reply = relay.get(f"/api/v1/callouts?{query}")
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith(query.partition("=")[0])


def test_a_delivered_callout_is_sent_again_only_by_force_and_with_a_new_idempotency_key(relay, sim):
    relay.push(closed(1))
    relay.wait_for("delivered")
    refusal = relay.act("callouts/1/resend")
    assert (refusal.status_code, "delivered" in refusal.json()["detail"]) == (409, True)
    assert relay.act("callouts/resend", state="delivered").json()["changed"] == 0

    assert relay.act("callouts/1/resend", force=True, agent_id=AGENT_B).status_code == 202
    relay.wait_for("delivered")
    first, second = sim.workforce.requests
    assert first.idempotency_key != second.idempotency_key
    assert (second.agent_id, relay.api("callouts/1")["agent_source"]) == (AGENT_B, "operator")
    actions = [(line["actor"], line["action"], line["callout_id"]) for line in relay.api("audit")["items"]]
    assert actions == [("operator", "force_resend", 1), ("operator", "change_agent", 1)]


def test_a_callout_that_is_being_sent_is_left_alone(relay, sim):
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    assert [relay.act(f"callouts/1/{action}").status_code for action in ("resend", "cancel")] == [409, 409]
    assert relay.act("callouts/2/resend").status_code == 404


def test_a_held_callout_needs_a_user(relay, sim):
    relay.push(closed(1, by=None))
    assert relay.act("callouts/1/resend").status_code == 409
    assert relay.act("callouts/1/resend", agent_id="00GQy0000000007MAA").status_code == 422
    assert relay.act("callouts/1/resend", agent_id=AGENT_B[:15]).status_code == 202
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [AGENT_B]


def test_a_resend_brings_a_retry_forward_with_the_same_idempotency_key(start_relay, sim):
    relay = start_relay(retry_delays="9999")
    sim.workforce.script(Reply(500))
    relay.push(closed(1))
    relay.wait_for("retrying")
    relay.act("callouts/1/resend")
    relay.wait_for("delivered")
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 1


def test_options_in_the_wrong_place_are_refused(relay):
    relay.act("pause")
    relay.push(closed(1))
    in_url = relay.post("/api/v1/callouts/cancel?dry_run=true", json={"state": "pending"})
    untyped = relay.post("/api/v1/callouts/cancel", content='{"state": "pending"}')
    assert (in_url.status_code, untyped.status_code, relay.count("pending")) == (422, 422, 1)
    assert "JSON body" in in_url.text
    assert "Content-Type" in untyped.text


def test_bulk_actions(relay, sim):
    relay.act("pause")
    relay.push(*map(closed, range(450)), closed(999, by=None))
    assert relay.act("callouts/cancel", dry_run=True).status_code == 422
    assert relay.act("callouts/cancel", sate="pending", since="2020-01-01").status_code == 422
    assert relay.act("callouts/cancel", case_ids=[]).json() == {"matched": 0, "changed": 0}
    assert relay.act("callouts/cancel", state="pending", dry_run=True).json() == {
        "plan": {
            "question": "Cancel 450 callouts?",
            "groups": {"never_counted": 450},
            "notes": [],
            "whose": ANY,
        },
        "matched": 450,
        "changed": 0,
        "can_change": 450,
        "shown": ANY,
    }
    assert relay.act("callouts/cancel", since="2020-01-01").json() == {"matched": 451, "changed": 451}

    relay.act("resume")
    chosen = [case_id(3)[:15], case_id(999)]
    assert relay.act("callouts/resend", case_ids=chosen).json() == {"matched": 2, "changed": 0, "notes": ANY}
    assert relay.act("callouts/resend", case_ids=chosen, state="cancelled").json() == {
        "matched": 2,
        "changed": 1,
        "notes": [{"kind": "left_alone", "text": ANY}],
    }
    relay.wait_for("delivered")
    assert [request.case_id for request in sim.workforce.requests] == [case_id(3)]


def test_a_pause_survives_a_restart_while_intake_goes_on(start_relay, sim):
    first = start_relay()
    first.act("pause")
    first.stop()
    relay = start_relay()
    relay.push(closed(1))
    until(lambda: relay.api("stats")["workers"])
    assert (relay.api("stats")["paused"], relay.count("pending"), sim.workforce.requests) == (True, 1, [])
    relay.act("resume")
    relay.wait_for("delivered")
