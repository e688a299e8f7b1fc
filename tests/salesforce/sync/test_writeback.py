"""A Case ends up with the key of its latest delivered closure, and nothing else of it changes (G7)."""

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlalchemy import select

from app.db.schema import callouts
from app.simulator import Reply
from tests.support.events import closed
from tests.support.waiting import until


def close(sim, count=1):
    sim.org.close(cases := sim.org.create_cases(count))
    return cases


def wait_for_keys(relay, writeback, count=1):
    return until(lambda: len(found := relay.callouts(writeback=writeback)) == count and found)


def keys_kept(relay):
    with relay.service.db.read() as tx:
        return len(tx.execute(select(callouts.c.id).where(callouts.c.secret_key.is_not(None))).all())


def holds_its_key(sim, case):
    return (
        sim.org.case(case)["Secret_Key__c"]
        == [r for r in sim.workforce.accepted if r.case_id == case][-1].secret_key
    )


def test_keys_wait_for_an_org_and_then_go_200_a_call(start_relay, connect, sim):
    first = start_relay()
    sim.outbox.url = first.outbound_url
    cases = close(sim, 450)
    first.wait_for("delivered", 450)
    first.stop()

    relay = connect()
    wait_for_keys(relay, "written", 450)
    assert [call.records for call in sim.org.calls if call.method == "PATCH"] == [200, 200, 50]
    keys = {request.case_id: request.secret_key for request in sim.workforce.accepted}
    assert {c["Id"]: (c["Secret_Key__c"], c["OwnerId"]) for c in sim.org.records("Case")} == {
        case: (keys[case], sim.org.queue_id) for case in cases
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


def test_refused_keys_are_all_kept_until_the_latest_is_written(connect, sim, clock):
    relay = connect()
    sim.org.validation_rule = "Closed Cases are read-only"
    (case,) = close(sim)
    assert "read-only" in wait_for_keys(relay, "failed")[0]["writeback_error"]
    clock.advance(minutes=1)
    sim.org.reopen(case)
    sim.org.close(case)
    wait_for_keys(relay, "skipped")
    assert keys_kept(relay) == 2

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
    assert [error.partition(":")[0] for error in errors] == ["ENTITY_IS_DELETED", "STRING_TOO_LONG"]
    assert "too-long" not in errors[1]
    assert wait_for_keys(relay, "written")[0]["case_id"] == plain
    sim.org.locked_ids.clear()
    wait_for_keys(relay, "written", 2)
    assert holds_its_key(sim, locked)


def test_a_hidden_key_field_fails_the_rows_and_keeps_the_keys(connect, sim):
    relay = connect()
    sim.org.hidden_fields.add("Secret_Key__c")
    close(sim, 2)
    wait_for_keys(relay, "failed", 2)
    assert keys_kept(relay) == 2


@pytest.mark.parametrize("outage", ["503", "hang", "drop", "lock", "allowance"])
def test_an_outage_delays_only_the_keys(connect, sim, outage):
    relay = connect(salesforce_timeout=1, reconcile_interval=1)
    until(lambda: relay.api("stats")["reconciled_at"])
    if outage == "allowance":
        sim.org.api_used = sim.org.api_limit
    else:
        sim.org.outage = outage
    cases = close(sim, 3)
    relay.wait_for("delivered", 3)
    until(
        lambda: "writeback" in relay.api("stats")["routine_errors"] or relay.callouts()[0]["writeback_error"]
    )

    sim.org.outage, sim.org.api_used = None, 0
    wait_for_keys(relay, "written", 3)
    assert all(holds_its_key(sim, case) for case in cases)
    assert len(sim.workforce.requests) == 3


def test_a_hanging_org_leaves_slots_for_callouts_under_a_low_limit(connect, sim):
    sim.org.outage = "hang"
    relay = connect(max_running_jobs=2, salesforce_timeout=600, workforce_timeout=1)
    relay.push(closed(1))
    relay.wait_for("delivered")
    assert until(lambda: relay.api("stats")["running"] == 1)


def test_a_call_that_times_out_is_followed_by_a_smaller_one(start_relay, connect, sim):
    first = start_relay()
    sim.outbox.url = first.outbound_url
    close(sim, 200)
    first.wait_for("delivered", 200)
    first.stop()
    sim.org.outage = "hang"
    relay = connect(salesforce_timeout=1)
    until(lambda: "writeback" in relay.api("stats")["routine_errors"])
    sim.org.outage = None
    wait_for_keys(relay, "written", 200)
    assert max(call.records for call in sim.org.calls if call.method == "PATCH") < 200


def test_work_is_put_off_while_the_allowance_is_low(connect, sim):
    sim.org.api_used = int(sim.org.api_limit * 0.95)
    relay = connect(writeback_interval=30)
    close(sim)
    relay.wait_for("delivered")
    until(lambda: (stats := relay.api("stats"))["api_calls_used"] and not stats["running"])
    calls = len(sim.org.calls)
    relay.let_pass(seconds=31)
    assert "ALLOWANCE_LOW" in until(lambda: relay.api("stats")["routine_errors"].get("writeback"))
    assert len(sim.org.calls) == calls

    sim.org.api_used = 0
    relay.let_pass(minutes=6)
    wait_for_keys(relay, "written")
