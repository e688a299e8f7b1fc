import re
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.core.redaction import Redactor
from app.db.schema import MIRROR_BEHIND, callouts
from app.salesforce.client import walk
from app.salesforce.client.org import Org
from app.salesforce.sync import prune_mirror
from app.simulator import Reply, Simulator
from tests.support.events import change_event
from tests.support.relay import as_settings, environment
from tests.support.waiting import until


def mirrored(sim):
    return {record["Case__c"]: record for record in sim.org.records(sim.org.schema.callout.name)}


def is_mirrored(relay):
    with relay.service.db.read() as tx:
        return not tx.execute(select(callouts.c.id).where(MIRROR_BEHIND)).first()


def test_only_trouble_is_mirrored_and_a_tick_resends_it(connect, sim):
    relay = connect(reconcile_interval=0.2)
    sim.workforce.script(Reply(400, {"success": False, "error": "😀" * 70 + "x" * 400}))
    sim.org.close(bad := sim.org.create_cases(1)[0])
    relay.wait_for("failed")
    sim.org.close(sim.org.create_cases(2))
    relay.wait_for("delivered", 2)
    record = until(lambda: mirrored(sim).get(bad))
    assert (record["State__c"], record["Attempts__c"], record["Last_Status_Code__c"]) == ("failed", 1, 400)

    sim.org.tick_resend(record["Key__c"])
    until(lambda: (now := mirrored(sim)[bad])["State__c"] == "delivered" and not now["Resend__c"])
    assert (len(sim.org.records(sim.org.schema.callout.name)), len(sim.workforce.accepted)) == (1, 3)

    sim.org.tick_resend(record["Key__c"])
    until(lambda: not mirrored(sim)[bad]["Resend__c"])
    assert (relay.api("audit")["items"][0]["action"], len(sim.workforce.accepted)) == ("resend_refused", 3)


def test_an_agent_that_is_corrected_on_either_side_is_the_one_resent(connect, sim):
    relay, (first, better, chosen) = connect(reconcile_interval=0.2), sim.org.agents[:3]
    sim.org.stamps = False
    sim.workforce.script(Reply(400))
    sim.org.close(case := sim.org.create_cases(1)[0], by=first)
    record = until(lambda: mirrored(sim).get(case))
    relay.push(change_event([case], sim.org.closures[0].closed_at, better))
    until(lambda: mirrored(sim)[case]["Agent_Id__c"] == better and is_mirrored(relay))

    sim.org.save_callout(record["Id"], {"Agent_Id__c": chosen, "Resend__c": True}, chosen)
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [first, chosen]


def test_an_agent_that_is_corrected_while_its_record_is_being_written_follows_it(connect, sim, monkeypatch):
    relay, (first, better), upsert = connect(), sim.org.agents[:2], Org.upsert

    def upsert_and_correct(*arguments):
        relay.push(change_event([case], sim.org.closures[0].closed_at, better))
        return upsert(*arguments)

    monkeypatch.setattr(Org, "upsert", upsert_and_correct)
    sim.org.stamps = False
    sim.workforce.script(Reply(400))
    sim.org.close(case := sim.org.create_cases(1)[0], by=first)
    assert until(lambda: mirrored(sim).get(case, {}).get("Agent_Id__c") == better)


def test_three_failures_count_as_trouble_and_long_errors_are_cut(connect, sim):
    connect(retry_delays="0,0,9999")
    sim.workforce.script(*[Reply(500, {"success": False, "error": "x" * 400})] * 3)
    sim.org.close(sim.org.create_cases(1))
    (record,) = until(lambda: mirrored(sim).values())
    assert (record["State__c"], len(record["Last_Error__c"])) == ("retrying", 255)


def test_a_tick_that_cannot_be_cleared_is_obeyed_once(connect, sim):
    relay = connect(reconcile_interval=0.2)
    sim.workforce.script(*[Reply(400)] * 3)
    sim.org.close(sim.org.create_cases(1))
    (record,) = until(lambda: mirrored(sim).values())
    sim.org.locked_ids.add(record["Id"])
    sim.org.tick_resend(record["Key__c"])
    assert "cannot be cleared" in until(lambda: relay.api("stats")["routine_errors"].get("resend requests"))
    until(lambda: len(sim.workforce.requests) == 2 and relay.count("failed"))
    sim.org.locked_ids.clear()
    until(lambda: not any(record["Resend__c"] for record in mirrored(sim).values()))
    assert [line["action"] for line in relay.api("audit")["items"]] == ["resend"]


def test_an_agent_that_an_admin_typed_outlasts_further_attempts(connect, sim):
    relay, chosen = connect(reconcile_interval=0.2), sim.org.agents[1]
    sim.workforce.script(*[Reply(400)] * 2)
    sim.org.close(case := sim.org.create_cases(1)[0], by=sim.org.agents[0])
    record = until(lambda: mirrored(sim) and is_mirrored(relay) and mirrored(sim)[case])
    sim.org.save_callout(record["Id"], {"Agent_Id__c": chosen}, chosen)
    relay.act("callouts/1/resend").raise_for_status()
    until(lambda: mirrored(sim)[case]["Attempts__c"] == 2 and relay.count("failed"))
    sim.org.tick_resend(record["Key__c"])
    relay.wait_for("delivered")
    assert sim.workforce.accepted[0].agent_id == chosen


def test_an_agent_that_an_operator_names_reaches_the_record(connect, sim):
    relay, chosen = connect(), sim.org.agents[1]
    sim.workforce.script(Reply(400))
    sim.org.close(case := sim.org.create_cases(1)[0], by=sim.org.agents[0])
    until(lambda: mirrored(sim) and is_mirrored(relay))
    relay.act("pause")
    relay.act("callouts/1/resend").raise_for_status()
    until(lambda: mirrored(sim)[case]["State__c"] == "pending")
    relay.act("callouts/1/resend", agent_id=chosen).raise_for_status()
    assert until(lambda: mirrored(sim)[case]["Agent_Id__c"] == chosen)


def test_all_may_be_mirrored(connect, sim):
    connect(callout_mirror="all")
    sim.org.close(sim.org.create_cases(230))
    until(lambda: [record["State__c"] for record in mirrored(sim).values()] == ["delivered"] * 230, every=0.2)
    assert len(sim.org.records(sim.org.schema.callout.name)) == 230


def test_an_org_without_the_object_is_still_reconciled_and_is_mirrored_later(connect, sim, logged):
    sim.org.hidden_objects.add(sim.org.schema.callout.name)
    relay = connect()
    sim.workforce.script(Reply(400))
    sim.org.close(cases := sim.org.create_cases(1))
    until(lambda: relay.api("stats")["reconciled_at"] and any(e["event"] == "mirror.refused" for e in logged))
    sim.org.hidden_objects.clear()
    assert list(until(lambda: mirrored(sim))) == cases


def fail_and_resend(relay, sim):
    """Returns the Case, once its key is written and its record says delivered."""
    sim.workforce.script(Reply(400))
    sim.org.close(case := sim.org.create_cases(1)[0], by=sim.org.agents[1])
    sim.org.tick_resend(until(lambda: mirrored(sim).get(case))["Key__c"])
    until(lambda: mirrored(sim)[case]["State__c"] == "delivered" and sim.org.case(case)["Secret_Key__c"])
    assert [request.agent_id for request in sim.workforce.accepted] == [sim.org.agents[1]]
    assert relay.api("audit")["items"][0]["actor"].startswith(sim.org.schema.callout.name)
    return case


def test_an_orgs_own_object_and_field_are_left_alone(connect, sim):
    sim.org.legacy_names = True
    sim.org.add_record("Callout__c", Status__c="delivered")
    own = sim.org.records("Callout__c")

    case = fail_and_resend(connect(reconcile_interval=0.2), sim)

    assert (sim.org.records("Callout__c"), sim.org.case(case)["Closed_By__c"]) == (own, None)
    assert not re.findall(r"\b(?:Callout|Closed_By)__c", str(sim.org.calls))


def add_records(sim, state, count=1, keyed=True):
    name = sim.org.schema.callout.name
    keys = [sim.org.mint("500") if keyed else None for _ in range(count)]
    return [sim.org.add_record(name, State__c=state, Key__c=key) for key in keys]


def remaining(sim):
    return {record["Id"] for record in sim.org.records(sim.org.schema.callout.name, IsDeleted=False)}


@pytest.fixture
def prune(sim, service, database_url):
    """Does one whole run, and returns how it ended."""

    def run(**overrides):
        settings = as_settings(environment(sim, database_url, org=True, **overrides))
        with closing(Org(settings, Redactor())) as org:
            job, cursor = prune_mirror.PruneMirror(service.db, org, timedelta(days=90), 3600), None
            for _ in range(200):
                cursor = job.run(cursor)
                if not isinstance(cursor, dict):
                    return cursor
        pytest.fail("the run did not end")

    return run


def test_only_our_old_finished_records_are_pruned(connect, sim, clock):
    sim.org.legacy_names = True
    own = sim.org.add_record("Callout__c", Status__c="delivered")
    add_records(sim, "delivered", 230)
    add_records(sim, "cancelled")
    add_records(sim, "flow_fault", keyed=False)
    kept = add_records(sim, "failed") + add_records(sim, "held") + add_records(sim, "delivered", keyed=False)
    clock.advance(days=2)
    kept += add_records(sim, "delivered")
    clock.advance(days=29)

    connect(retention_days=30)

    until(lambda: remaining(sim) == set(kept), every=0.1)
    assert [call.records for call in sim.org.calls if call.method == "DELETE"] == [200, 32]
    assert [record["Id"] for record in sim.org.records("Callout__c", IsDeleted=False)] == [own]


def test_a_large_object_is_pruned_in_slices_and_past_records_that_are_refused(prune, sim, clock, monkeypatch):
    monkeypatch.setattr(walk, "CHUNK", 3)
    sim.org.large_objects, sim.org.index_limit = {sim.org.schema.callout.name}, 10
    sim.org.locked_ids.update(add_records(sim, "delivered", 4))
    for _ in range(5):
        clock.advance(days=1)
        add_records(sim, "delivered", 8)
    clock.advance(days=91)
    recent = add_records(sim, "delivered")

    assert prune() is None
    assert remaining(sim) == {*sim.org.locked_ids, *recent}


def test_pruning_costs_one_call_if_nothing_is_old_and_none_if_the_mirror_is_off(prune, sim):
    add_records(sim, "delivered")

    assert (prune(callout_mirror="off"), len(sim.org.calls)) == (None, 0)
    assert (prune(), len(sim.org.calls)) == (None, 1)
    sim.org.hidden_objects.add(sim.org.schema.callout.name)
    assert prune() == prune_mirror.NEXT_DAY


def test_a_tick_is_found_in_a_large_object(connect, sim, clock):
    sim.org.large_objects, sim.org.index_limit = {sim.org.schema.callout.name}, 10
    add_records(sim, "delivered", 20)
    clock.advance(days=2)

    fail_and_resend(connect(reconcile_interval=0.2), sim)


def test_a_tick_from_a_long_stop_is_still_obeyed(connect, sim, clock):
    relay = connect(reconcile_interval=0.2)
    sim.workforce.script(Reply(400))
    sim.org.close(sim.org.create_cases(1))
    (record,) = until(lambda: mirrored(sim).values())
    until(lambda: sum("Resend__c = true" in (call.soql or "") for call in sim.org.calls) > 1)
    relay.stop()
    sim.org.tick_resend(record["Key__c"])
    clock.advance(days=3)

    connect().wait_for("delivered")


class TestAnOrgWithThePackageOfTheFirstRelease:
    @pytest.fixture
    def sim(self, clock):
        with Simulator(clock=clock, prefix="") as simulator:
            simulator.org.receipts = False
            simulator.org.undeletable_objects.add("Callout__c")
            yield simulator

    def test_it_works_with_no_prefix(self, connect, sim):
        relay = connect(salesforce_prefix="none", reconcile_interval=0.2)

        fail_and_resend(relay, sim)

        assert relay.callouts()[0]["agent_source"] == "closed_by"
        assert relay.api("stats")["routine_errors"] == {}

    def test_pruning_waits_quietly_until_delete_is_granted(self, prune, sim, clock, logged):
        old = add_records(sim, "delivered")
        clock.advance(days=91)

        assert prune(salesforce_prefix="none") == prune_mirror.NEXT_DAY
        assert remaining(sim) == set(old)
        assert [(line["event"], line["log_level"]) for line in logged if "mirror" in line["event"]] == [
            ("mirror.not_pruned", "info")
        ]
        sim.org.undeletable_objects.clear()
        assert (prune(salesforce_prefix="none"), remaining(sim)) == (None, set())
