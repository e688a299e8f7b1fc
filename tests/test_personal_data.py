"""Erasure in Salesforce is erasure here."""

import json

from app.simulator import Reply
from tests.support.reading import everything_stored

NAME, ADDRESS = "Zoë Quill", "zoe.quill@example.com"
MAPPING = json.dumps({"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "name": "Agent.Name"})


def anonymise(world, user):
    world.org.edit_user(user, Name="Removed", Email="removed@example.com")
    world.let_pass(minutes=6, step=7)


def test_an_anonymised_agent_is_gone_from_finished_callouts(world):
    agent = world.org.add_user(Name=NAME, Email=ADDRESS)
    world.start(workforce_fields=MAPPING)
    world.let_pass(seconds=5)
    quoting = Reply(422, {"success": False, "error": f"no roster has {NAME} <{ADDRESS}>"})
    world.workforce.script(quoting, quoting)
    cases = world.close_cases(3, agent)
    world.let_pass(seconds=5)
    cancelled, resent = world.callouts(state="failed")
    assert world.api(f"callouts/{resent['id']}")["fields"]["mail"] == ADDRESS
    world.act(f"callouts/{cancelled['id']}/cancel").raise_for_status()

    anonymise(world, agent)
    for case in cases:
        assert "uill" not in world.command("preview", case).out
    world.act(f"callouts/{resent['id']}/resend").raise_for_status()
    world.let_pass(minutes=1)
    assert "uill" not in everything_stored(world)

    world.act(f"callouts/{cancelled['id']}/resend").raise_for_status()
    world.act(f"callouts/{resent['id']}/resend", force=True).raise_for_status()
    world.let_pass(minutes=1)
    assert [request.fields["mail"] for request in world.workforce.requests[3:]] == ["removed@example.com"] * 3


def test_a_cancelled_callout_that_may_be_counted_is_resent_as_it_was(world):
    agent = world.org.add_user(Name=NAME, Email=ADDRESS)
    world.start(workforce_fields=MAPPING, retry_delays="3600")
    world.workforce.script(Reply(504))
    world.close_cases(1, agent)
    world.let_pass(minutes=1)
    world.act("callouts/1/cancel").raise_for_status()
    anonymise(world, agent)
    world.act("callouts/1/resend").raise_for_status()
    world.let_pass(seconds=5)
    first, second = world.workforce.requests
    assert (second.fields, second.idempotency_key) == (first.fields, first.idempotency_key)
    assert "uill" not in everything_stored(world)


def test_an_address_that_was_typed_in_salesforce_stays_out_of_the_audit_log(world):
    world.start()
    world.workforce.script(Reply(422))
    world.close_cases()
    world.let_pass(minutes=1)
    [record] = world.org.records("Caserelay_Callout__c")
    world.org.save_callout(record["Id"], {"Resend__c": True, "Agent_Id__c": ADDRESS}, world.org.agents[0])
    world.let_pass(minutes=6, step=7)
    assert world.api("audit")["items"][0]["action"] == "resend_refused"
    assert "uill" not in everything_stored(world)


def test_our_copy_follows_a_customer_that_it_has_and_takes_in_no_other(world):
    customer = world.org.add_user("CspLitePortal", Name=NAME, Email=ADDRESS)
    world.start()
    world.close_cases(1, customer)
    world.let_pass(minutes=1)
    assert ADDRESS in everything_stored(world)
    world.org.add_user("CspLitePortal", Name="Another Quill")
    anonymise(world, customer)
    assert "uill" not in everything_stored(world)
