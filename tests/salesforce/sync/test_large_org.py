"""An org whose tables are so large that it refuses every query which cannot use an index."""

from datetime import timedelta

import pytest

from app.core.times import iso
from tests.support.marks import on_sqlite
from tests.support.waiting import until

pytestmark = on_sqlite


def fill(org, start):
    """Sixty closures over ten hours, ten of them reopened unseen. No index serves more than twelve rows."""
    org.stamps, org.flow_active = False, False
    for number in range(60):
        at = start + timedelta(minutes=10 * number)
        (case,) = org.create_cases(1, at=at - timedelta(days=30))
        org.close(case, by=org.agents[number % 3], at=at)
        if number % 6 == 0:
            org.reopen(case, at=at + timedelta(minutes=1))
    org.large_objects, org.index_limit = {"Case", "CaseHistory"}, 12


def sent(sim):
    return sorted((request.case_id, request.agent_id) for request in sim.workforce.requests)


@pytest.mark.parametrize("history_date_indexed", [True, False])
def test_reconcile_and_report_finish(connect, sim, clock, caserelay, history_date_indexed):
    start = (clock() - timedelta(days=3)).replace(hour=1, minute=0)
    sim.org.history_date_indexed = history_date_indexed
    fill(sim.org, start)
    relay = connect(start_at=iso(start), salesforce_key_field="No_Such_Field__c")
    relay.wait_for("delivered", 60)
    assert sent(sim) == sorted((closure.case_id, closure.agent_id) for closure in sim.org.closures)
    counts = caserelay(relay.values, "report", "--day", start.date(), "--json").json()["counts"]
    assert (counts["late"], counts["missing"]) == (60, 0)
    previewed = caserelay(relay.values, "preview", 1001, "--json").json()
    assert (previewed["problem"], previewed["closures"][0]["outcome"]) == (None, "delivered")


def test_backfill_finishes(connect, sim, clock, caserelay):
    start = clock() - timedelta(days=3)
    fill(sim.org, start)
    relay = connect(writeback_interval=600)
    ran = caserelay(relay.values, "backfill", "--since", iso(start), "--yes")
    assert (ran.code, ran.out.partition(" closed")[0]) == (0, "60 closures to send, of 50 Cases")
    relay.wait_for("delivered", 60)


def test_history_with_translated_labels_is_read(connect, sim, clock, logged):
    org = sim.org
    org.stamps, org.flow_active = False, False
    start = clock() - timedelta(hours=1)
    reopened, renamed = org.create_cases(2, at=start)
    org.status_translations = {"Closed": "Erledigt"}
    org.close(renamed, at=start + timedelta(minutes=1))
    org.reopen(renamed, at=start + timedelta(minutes=2))
    org.status_translations = {"New": "Neu", "Working": "In Arbeit", "Closed": "Geschlossen"}
    org.close(reopened, by=org.agents[3], at=start + timedelta(minutes=1))
    org.reopen(reopened, at=start + timedelta(minutes=2))

    connect(start_at=iso(start)).wait_for("delivered")
    assert sent(sim) == [(reopened, org.agents[3])]
    assert until(lambda: [e["statuses"] for e in logged if e["event"] == "history.unknown_status"])[0] == [
        "Erledigt"
    ]
