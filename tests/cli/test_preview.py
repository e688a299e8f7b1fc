"""`caserelay preview` explains any Case, and changes nothing."""

import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from app.db.schema import metadata
from app.simulator import Reply
from app.trigger import store
from app.trigger.facts import Fact, FactKind
from app.trigger.policy import Policy
from tests.support.events import AGENT_A, AGENT_B, case_id, closed
from tests.support.marks import on_sqlite
from tests.support.relay import environment

MARCH = datetime(2026, 3, 3, 12, tzinfo=UTC)


@pytest.fixture
def preview(caserelay):
    return lambda values, case: caserelay(values, "preview", case, "--json").json()


def closed_in_march(sim, by=None, **fields):
    (case,) = sim.org.create_cases(1, at=MARCH - timedelta(days=1), **fields)
    sim.org.close(case, by=by, at=MARCH)
    return case


def contents(relay):
    with relay.service.db.read() as tx:
        return {table.name: tx.execute(select(table)).all() for table in metadata.sorted_tables}


def test_it_shows_each_closure_and_the_request_that_then_goes_out(start_relay, sim, caserelay, preview):
    org, idle = sim.org, start_relay(org=True, work=False, start_at="2026-03-01")
    case = closed_in_march(sim, by=org.customer)
    org.reopen(case, at=MARCH + timedelta(hours=1))
    org.close(case, by=org.agents[2], at=MARCH + timedelta(hours=2))
    before = contents(idle)

    found = preview(idle.values, case)
    for reference in ("1001", "00001001", case[:15], f"https://org.invalid/lightning/r/Case/{case}/view"):
        assert preview(idle.values, reference) == found
    first, second = found["closures"]
    assert (first["outcome"], first["reason"], first["request"]) == ("left_out", "not_an_agent", None)
    assert (
        f"3 March 2026 at 12:00:00 UTC by Customer 01 ({org.customer}, CspLitePortal)" in first["explanation"]
    )
    assert "AGENT_USER_TYPES=Standard,CspLitePortal" in first["advice"]
    assert second["outcome"] == "would_send"
    assert second["closer"] == {"id": org.agents[2], "name": "Agent 03", "type": "Standard"}
    text, request = caserelay(idle.values, "preview", case).out, second["request"]
    assert f"Idempotency-Key: {request['idempotency_key']}" in text
    assert (contents(idle), sim.workforce.requests) == (before, [])
    assert {call.method for call in org.calls if "oauth" not in call.path} == {"GET"}

    start_relay(org=True, start_at="2026-03-01").wait_for("delivered")
    (sent,) = sim.workforce.requests
    assert request["fields"] == {"id": sent.case_id, "agentid": sent.agent_id}
    assert request["idempotency_key"] == sent.idempotency_key
    delivered = preview(idle.values, case)["closures"][1]
    assert (delivered["outcome"], delivered["request"]) == ("delivered", request)


@on_sqlite
def test_the_command_that_it_advises_sends_an_old_closure(start_relay, sim, caserelay, preview):
    case, customers = closed_in_march(sim), closed_in_march(sim, by=sim.org.customer)
    has_key = closed_in_march(sim, Secret_Key__c="from Apex")
    relay = start_relay(org=True, start_at="2026-03-10")
    (closure,) = preview(relay.values, case)["closures"]
    assert re.search("closed on 3 March .* before sending began on 10 March", closure["explanation"])
    assert "backfill would leave it out too" in preview(relay.values, customers)["closures"][0]["explanation"]
    assert "already has a key" in preview(relay.values, has_key)["closures"][0]["explanation"]

    command = re.search("`caserelay (.+)`", closure["advice"])[1]
    assert caserelay(relay.values, *shlex.split(command), "--yes").code == 0
    relay.wait_for("delivered")
    assert [sent.idempotency_key for sent in sim.workforce.requests] == [
        closure["request"]["idempotency_key"]
    ]


@on_sqlite
def test_with_no_org_it_uses_the_stored_facts(start_relay, sim, caserelay, preview):
    address = "http://user:hunter2@127.0.0.1:9/closures?code=abc&bare-token"
    relay = start_relay(work=False, ignored_agents=AGENT_B, workforce_url=address)
    relay.push(closed(1), closed(2, by=AGENT_B), closed(3, by=None))
    (queued,), (ignored,), (held,) = (preview(relay.values, n)["closures"] for n in (1, 2, 3))
    assert queued["request"]["url"] == "http://127.0.0.1:9/closures?code=***&***"
    assert queued["request"]["fields"] == {"id": case_id(1), "agentid": AGENT_A}
    assert f"by {AGENT_B}. That user is in" in ignored["explanation"]
    assert ignored["explanation"] in caserelay(relay.values, "callouts", "show", case_id(2)).err
    assert (held["outcome"], held["request"], "--agent USER_ID" in held["advice"]) == ("held", None, True)
    assert "No closure of it is known" in caserelay(relay.values, "preview", case_id(4)).out
    assert "no org is connected to look it up" in caserelay(relay.values, "preview", 4).err


@on_sqlite
def test_open_deleted_hidden_and_unknown_cases_get_a_plain_answer(start_relay, sim, caserelay):
    values = start_relay(org=True, work=False).values
    is_open, deleted, hidden = sim.org.create_cases(3)
    sim.org.delete(deleted)
    sim.org.hidden_cases.add(hidden)
    assert "The Case is open." in caserelay(values, "preview", is_open).out
    for case in (deleted, hidden):
        assert "Salesforce does not show this Case" in caserelay(values, "preview", case).out
    for text in ("4040", "", "x' OR CaseNumber != '{}"):
        ran = caserelay(values, "preview", text)
        assert (ran.code, "shows none" in ran.err) == (1, True)
    sim.org.client_secret = "rotated"
    ran = caserelay(values, "preview", is_open)
    assert (ran.code, "Salesforce could not be asked (LOGIN_FAILED" in ran.out) == (1, True)


def test_settings_can_be_tried_before_there_is_a_database(sim, caserelay, preview, folder):
    case = closed_in_march(sim)
    values = environment(sim, "sqlite:///new.db", org=True, start_at="2026-03-01")
    found = preview(values, 1001)
    assert ("does not exist yet" in found["notes"][0], found["closures"][0]["outcome"]) == (
        True,
        "would_send",
    )
    assert preview(values | {"case_filter": "Priority = 'High'"}, case)["closures"][0]["reason"] == "filtered"

    refused = caserelay(values | {"case_filter": "Nonsense__c = 1"}, "preview", case)
    assert (refused.code, "The org refuses CASERELAY_CASE_FILTER (INVALID_FIELD" in refused.out) == (1, True)
    assert "Closure 1 of 1: waiting" in refused.out
    alone = caserelay(environment(sim, "sqlite:///new.db"), "preview", case)
    assert (alone.code, "nothing is known of any Case" in alone.err) == (2, True)
    assert list(folder.iterdir()) == []


@on_sqlite
def test_it_shows_the_key_that_a_resend_then_uses(start_relay, sim, preview):
    relay = start_relay()
    sim.workforce.script(Reply(400))
    relay.push(closed(1))
    relay.wait_for("failed")
    for change in ({"agent_id": AGENT_B}, {"force": True}):
        relay.act("pause")
        relay.act("callouts/1/resend", **change)
        (queued,) = preview(relay.values, 1)["closures"]
        relay.act("resume")
        relay.wait_for("delivered")
        (delivered,) = preview(relay.values, 1)["closures"]
        assert queued["request"] == delivered["request"]
        assert queued["request"]["idempotency_key"] == sim.workforce.requests[-1].idempotency_key
        assert f"by {AGENT_A}. It was sent, with {AGENT_B} as its agent" in delivered["explanation"]
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 3


@on_sqlite
def test_closures_that_no_setting_would_send_need_nothing_done(start_relay, sim, preview):
    relay = start_relay(org=True, work=False, start_at="2026-03-01")
    sent = closed_in_march(sim, Secret_Key__c="key", Caserelay_Sent_For__c=MARCH)
    merged = closed_in_march(sim, MasterRecordId=sent)
    selftests = closed_in_march(sim)
    with relay.service.db.write() as tx:
        timelines = store.load(tx, [selftests])
        timelines[selftests].add(Fact(FactKind.SELFTEST, MARCH))
        store.save(tx, relay.service.settings, Policy(tx.now), timelines, {selftests: []})
    for case, why, words in (
        (sent, None, "The receipt on the Case shows this"),
        (merged, "merged", "was merged"),
        (selftests, "selftest", "`caserelay selftest` created"),
    ):
        (closure,) = preview(relay.values, case)["closures"]
        assert (closure["reason"], closure["advice"]) == (why, "There is nothing to do.")
        assert re.match(f"It was closed on 3 March 2026 .* by Agent 01 .*{words}", closure["explanation"])
