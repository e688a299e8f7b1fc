"""An org that has the package of 0.1.0 works after the upgrade, with no deployment and no new setting."""

import pytest

from app.simulator import Reply
from tests.db.test_upgrade import old, only, sim, upgrade  # noqa: F401
from tests.support.marks import on_sqlite
from tests.support.waiting import until


@pytest.mark.empty_database
@only("0.1.0")
@on_sqlite
def test_an_org_with_the_first_package_needs_no_deployment(old, sim, upgrade, caserelay, monkeypatch):  # noqa: F811
    sim.org.receipts, sim.org.view_setup = False, False
    sim.org.undeletable_objects.add("Callout__c")
    relay = upgrade(org=True)
    sim.outbox.url = relay.outbound_url
    # Only the retry that was stored with a later time is left.
    until(lambda: len(sim.workforce.accepted) >= len(old.still_to_send) - 1)
    until(lambda: relay.count("pending") == 0)

    sim.workforce.script(Reply(400))
    (case,) = sim.org.create_cases(1)
    sim.org.close(case, by=sim.org.agents[1])
    (record,) = until(lambda: sim.org.records("Callout__c", Case__c=case, State__c="failed"))
    sim.org.tick_resend(record["Key__c"])
    until(lambda: sim.org.case(case)["Secret_Key__c"])

    (callout,) = relay.callouts(case_id=case)
    assert (callout["agent_id"], callout["agent_source"]) == (sim.org.agents[1], "closed_by")
    assert "Caserelay_" not in str(sim.org.calls)
    ran = caserelay(relay.values, "doctor", "--json")
    found = {finding["check"]: finding["result"] for finding in ran.json()}
    assert (ran.code, found["stamps"], found["Callout__c"], found["receipt"]) == (0, "ok", "ok", "warning")
