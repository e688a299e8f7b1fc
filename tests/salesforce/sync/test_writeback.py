"""A Case ends up with the key of its latest delivered closure, and nothing else of it changes (G7)."""

from contextlib import closing
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlalchemy import select, update

from app.core.times import parse_time
from app.db.schema import callouts
from app.db.schema import waiting_keys as keys
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from app.salesforce.sync.halving import MAX_FAILURES
from app.salesforce.sync.writeback import WriteKeys
from app.simulator import Reply
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.relay import as_settings, environment
from tests.support.waiting import until

RECEIPT = "Caserelay_Sent_For__c"


def close(sim, count=1):
    sim.org.close(cases := sim.org.create_cases(count))
    return cases


def wait_for_keys(relay, writeback, count=1):
    return until(lambda: len(found := relay.callouts(writeback=writeback)) == count and found)


def keys_kept(relay):
    with relay.service.db.read() as tx:
        return len(tx.execute(select(keys.c.case_id).where(keys.c.secret_key.is_not(None))).all())


def holds_its_key(sim, case):
    return (
        sim.org.case(case)["Secret_Key__c"]
        == [r for r in sim.workforce.accepted if r.case_id == case][-1].secret_key
    )


@on_sqlite
def test_keys_wait_for_an_org_and_then_go_200_a_call(start_relay, connect, sim):
    first = start_relay()
    sim.outbox.url = first.outbound_url
    cases = close(sim, 450)
    first.wait_for("delivered", 450)
    first.stop()

    relay = connect()
    wait_for_keys(relay, "written", 450)
    assert [call.records for call in sim.org.calls if call.method == "PATCH"] == [200, 200, 50]
    given = {request.case_id: request.secret_key for request in sim.workforce.accepted}
    assert {c["Id"]: (c["Secret_Key__c"], c["OwnerId"]) for c in sim.org.records("Case")} == {
        case: (given[case], sim.org.queue_id) for case in cases
    }
    assert keys_kept(relay) == 0


def test_the_owner_stays_after_a_new_login(connect, sim):
    relay = connect()
    until(lambda: relay.api("stats")["reconciled_at"])
    sim.org.expire_sessions()
    (case,) = close(sim)
    wait_for_keys(relay, "written")
    assert (sim.org.logins > 1, sim.org.case(case)["OwnerId"]) == (True, sim.org.queue_id)


def test_the_sessions_token_is_masked_whoever_quotes_it(connect, sim):
    relay = connect()
    until(lambda: relay.api("stats")["reconciled_at"])
    assert {relay.service.redact.known(f"Bearer {token}") for token in sim.org.sessions} == {"Bearer ***"}


def test_jwt_login(connect, sim, tmp_path):
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "key.pem").write_bytes(private)
    sim.org.is_sandbox = False
    sim.org.jwt_public_key = key.public_key().public_bytes(
        pem, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    relay = connect(
        salesforce_client_secret=None,
        salesforce_username=sim.org.username,
        salesforce_private_key_file=tmp_path / "key.pem",
    )
    (case,) = close(sim)
    wait_for_keys(relay, "written")
    assert holds_its_key(sim, case)


def test_a_login_to_another_org_is_refused(start_relay, sim):
    relay = start_relay(org=True, salesforce_org_id="00Dxx0000001gPF")
    assert "WRONG_ORG" in until(lambda: relay.api("stats")["routine_errors"].get("reconcile"))
    assert sim.org.calls == []


def test_an_older_closure_that_is_delivered_later_does_not_overwrite(connect, sim, clock):
    relay = connect(retry_delays="9999")
    sim.workforce.script(Reply(500))
    (case,) = close(sim)
    relay.wait_for("retrying")
    clock.advance(minutes=1)
    sim.org.reopen(case)
    sim.org.close(case)
    wait_for_keys(relay, "written")
    relay.act("callouts/1/resend")
    assert wait_for_keys(relay, "skipped")[0]["id"] == 1
    assert sim.org.case(case)["Secret_Key__c"] == sim.workforce.accepted[0].secret_key
    assert keys_kept(relay) == 0


def test_a_later_closures_key_replaces_a_refused_one(connect, sim, clock):
    relay = connect()
    sim.org.validation_rule = "Closed Cases are read-only"
    (case,) = close(sim)
    assert "read-only" in wait_for_keys(relay, "failed")[0]["writeback_error"]
    clock.advance(minutes=1)
    sim.org.reopen(case)
    sim.org.close(case)
    wait_for_keys(relay, "skipped")
    wait_for_keys(relay, "failed")
    assert keys_kept(relay) == 1

    sim.org.validation_rule = None
    assert relay.act("callouts/retry-writeback").json() == {"matched": 1, "changed": 1}
    wait_for_keys(relay, "written")
    assert holds_its_key(sim, case)
    assert (keys_kept(relay), len(sim.workforce.requests)) == (0, 2)


def test_results_are_read_row_by_row(connect, sim):
    relay = connect()
    sim.workforce.hold()
    sim.workforce.script(Reply(200, {"success": True, "secretKey": "too-long-" * 30}))
    close(sim)
    until(lambda: sim.workforce.in_flight)
    locked, deleted, plain = close(sim, 3)
    until(lambda: sim.workforce.in_flight == 4)
    sim.org.locked_ids.add(locked)
    sim.org.delete(deleted)
    sim.workforce.release()

    errors = sorted(callout["writeback_error"] for callout in wait_for_keys(relay, "failed", 2))
    assert [error.partition(":")[0] for error in errors] == ["STRING_TOO_LONG", "UNABLE_TO_LOCK_ROW"]
    assert "too-long" not in errors[0]
    assert wait_for_keys(relay, "skipped")[0]["case_id"] == deleted
    assert wait_for_keys(relay, "written")[0]["case_id"] == plain
    sim.org.locked_ids.clear()
    relay.act("callouts/retry-writeback")
    wait_for_keys(relay, "written", 2)
    assert holds_its_key(sim, locked)


def test_a_hidden_key_field_fails_the_rows_and_keeps_the_keys(connect, sim):
    relay = connect()
    sim.org.hidden_fields.add("Secret_Key__c")
    close(sim, 2)
    wait_for_keys(relay, "failed", 2)
    assert keys_kept(relay) == 2


@pytest.mark.parametrize("outage", ["503", "hang", "drop", "allowance"])
@on_sqlite
def test_an_outage_delays_only_the_keys(connect, sim, outage):
    relay = connect(salesforce_timeout=1, reconcile_interval=1)
    until(lambda: relay.api("stats")["reconciled_at"])
    if outage == "allowance":
        sim.org.api_used = sim.org.api_limit
    else:
        sim.org.outage = outage
    cases = close(sim, 3)
    relay.wait_for("delivered", 3)
    until(lambda: "writeback" in relay.api("stats")["routine_errors"])

    sim.org.outage, sim.org.api_used = None, 0
    wait_for_keys(relay, "written", 3)
    assert all(holds_its_key(sim, case) for case in cases)
    assert len(sim.workforce.requests) == 3


def test_a_hanging_org_leaves_slots_for_callouts_under_a_low_limit(connect, sim):
    sim.org.outage = "hang"
    relay = connect(max_running_jobs=2, salesforce_timeout=600, workforce_timeout=1, agent_user_types="any")
    relay.push(closed(1))
    relay.wait_for("delivered")
    assert until(lambda: relay.api("stats")["running"] == 1)


@on_sqlite
def test_a_call_that_times_out_is_followed_by_a_smaller_one(service, start_relay, sim, database_url):
    waiting_keys(start_relay, sim, 200)
    settings = as_settings(environment(sim, database_url, True, salesforce_timeout=1))
    with closing(Org(settings, service.redact, service.db)) as org:
        job = WriteKeys(service.db, cases := Cases(org), 1)
        assert cases.has_field(RECEIPT)
        sim.org.fail_next("hang")
        with pytest.raises(OrgError, match="TIMEOUT"):
            job.run(None)
        job.run(None)
    assert saves(sim)[-2:] == [100, 100]


def waiting_keys(start_relay, sim, count):
    """Deliver closures with no org connected, so that their keys wait."""
    first = start_relay()
    sim.outbox.url = first.outbound_url
    cases = close(sim, count)
    first.wait_for("delivered", count)
    first.stop()
    return cases


def saves(sim):
    return [call.records for call in sim.org.calls if call.method == "PATCH"]


def write_back(service, sim, database_url):
    """One step of the job alone, in which no reconcile has stored a receipt. Returns its calls."""
    with closing(Org(as_settings(environment(sim, database_url, True)), service.redact, service.db)) as org:
        cases = Cases(org)
        assert cases.has_field(RECEIPT)
        before = len(sim.org.calls)
        WriteKeys(service.db, cases, 1).run(None)
    return [call.method for call in sim.org.calls[before:]]


def test_a_fresh_key_and_its_receipt_cost_one_call(service, start_relay, sim, database_url):
    (case,) = waiting_keys(start_relay, sim, 1)
    before = sim.org.case(case)
    assert write_back(service, sim, database_url) == ["PATCH"]
    after = sim.org.case(case)
    changed = {name for name in after if after[name] != before[name]}
    assert changed - {"LastModifiedById", "LastModifiedDate", "SystemModstamp"} == {"Secret_Key__c", RECEIPT}
    assert after[RECEIPT] == after["ClosedDate"]


@pytest.mark.parametrize("doubt", ["released", "restored"])
def test_a_key_in_doubt_yields_to_the_receipt(service, start_relay, sim, database_url, clock, doubt):
    later, equal, forced, future, cloned = cases = waiting_keys(start_relay, sim, 5)
    offsets = {later: 30, equal: 0, forced: 0, future: 10**8, cloned: 30}
    closed_at = parse_time(sim.org.case(later)["ClosedDate"])
    for case, seconds in offsets.items():
        sim.org.edit(case, Secret_Key__c="other", **{RECEIPT: closed_at + timedelta(seconds=seconds)})
    sim.org.edit(cloned, CreatedDate=closed_at + timedelta(seconds=40))
    clock.advance(minutes=1)
    with service.db.write() as tx:
        tx.set_gate(gap_ended_at=tx.now if doubt == "restored" else None)
        tx.execute(update(callouts).values(by_operator=doubt == "released"))
        tx.execute(update(callouts).where(callouts.c.case_id == forced).values(forced=1))

    assert write_back(service, sim, database_url) == ["GET", "PATCH"]
    assert [case for case in cases if holds_its_key(sim, case)] == [equal, forced, future, cloned]
    with service.db.read() as tx:
        rows, left = tx.execute(select(callouts)).all(), tx.execute(select(keys)).all()
    assert {row.case_id for row in rows if row.writeback == "skipped"} == {later}
    assert left == []


@pytest.mark.parametrize("fault", ["missing", "read-only", "removed"])
@on_sqlite
def test_keys_are_written_without_a_receipt(connect, sim, fault):
    sim.org.receipts = fault != "missing"
    relay = connect()
    until(lambda: relay.api("stats")["reconciled_at"])
    if fault == "read-only":
        sim.org.read_only_fields.add(RECEIPT)
    else:
        sim.org.receipts = False
    for count in (1, 2):
        (case,) = close(sim)
        wait_for_keys(relay, "written", count)
        assert (holds_its_key(sim, case), sim.org.case(case).get(RECEIPT)) == (True, None)
    assert len(saves(sim)) <= 3


def test_a_closure_dated_in_the_future_gets_no_receipt_and_blocks_no_key(connect, sim, clock):
    sim.org.validation_rule = "not yet"
    relay = connect()
    (case,) = close(sim)
    wait_for_keys(relay, "failed")
    with relay.service.db.write() as tx:
        tx.execute(update(callouts).values(closed_at=parse_time("2062-01-01")))
    sim.org.validation_rule = None
    relay.act("callouts/retry-writeback")
    wait_for_keys(relay, "written")
    assert (holds_its_key(sim, case), sim.org.case(case)[RECEIPT]) == (True, None)

    sim.org.validation_rule = "not yet"
    clock.advance(minutes=1)
    sim.workforce.hold()
    sim.org.reopen(case)
    sim.org.close(case)
    until(lambda: sim.workforce.in_flight)
    with relay.service.db.write() as tx:
        misdated = {"closed_at": parse_time("2062-01-01"), "by_operator": True}
        tx.execute(update(callouts).where(callouts.c.id == 1).values(misdated))
    sim.workforce.release()
    wait_for_keys(relay, "failed")
    sim.org.validation_rule = None
    relay.act("callouts/retry-writeback")
    wait_for_keys(relay, "written", 2)
    assert holds_its_key(sim, case)


@on_sqlite
def test_every_key_passes_a_trigger_that_fails_above_10_rows(start_relay, connect, sim):
    cases = waiting_keys(start_relay, sim, 200)
    sim.org.trigger_max_rows = 10
    wait_for_keys(connect(), "written", 200)
    assert all(holds_its_key(sim, case) for case in cases)
    # Halving without remembering the size takes 63 calls.
    assert len(saves(sim)) < 50


def test_a_bad_case_fails_alone(start_relay, connect, sim):
    cases = waiting_keys(start_relay, sim, 64)
    sim.org.trigger_failing_ids.add(cases[20])
    relay = connect()
    wait_for_keys(relay, "written", 63)
    assert wait_for_keys(relay, "failed")[0]["case_id"] == cases[20]
    assert sorted(saves(sim)) == [1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64]


def test_a_trigger_that_refuses_every_case_costs_few_calls(start_relay, connect, sim):
    sim.org.trigger_failing_ids.update(waiting_keys(start_relay, sim, 200))
    relay = connect()
    wait_for_keys(relay, "failed", 200)
    assert (len(saves(sim)) < MAX_FAILURES + 24, keys_kept(relay)) == (True, 200)

    sim.org.trigger_failing_ids.clear()
    relay.act("callouts/retry-writeback")
    wait_for_keys(relay, "written", 200)
