"""Each day is compared with the org, and its totals outlive its callouts."""

from datetime import timedelta

from tests.reports.conftest import closed_in_org, exported, let_hours_pass_until, problems, settle, some, span
from tests.support.marks import on_sqlite


def hide(sim, count):
    """Close Cases that we hear nothing of, and that the org does not show us."""
    sim.outbox.enabled = False
    with sim.org.store.lock:
        sim.org.hidden_cases.update(cases := closed_in_org(sim, count))
    sim.outbox.enabled = True
    return cases


def let_reconcile_pass(relay, clock):
    """Afterwards reconcile no longer reads what has been closed so far."""
    passed = (clock() + timedelta(hours=2)).isoformat()
    let_hours_pass_until(relay, lambda: (relay.api("stats")["reconciled_at"] or "") > passed)


def is_compared(relay, day):
    return exported(relay, day)[0]["proof"] == "compared"


def test_a_closure_that_reconcile_passed_over_is_sent_before_its_day_is_pruned(connect, sim, clock, go_back):
    day = go_back(9).date()
    relay = connect(retention_days=2)
    hidden = hide(sim, 3)
    let_reconcile_pass(relay, clock)
    seen = closed_in_org(sim)
    settle(relay, sim, 1)
    relay.stop()

    sim.org.hidden_cases.clear()
    clock.advance(days=5)
    relay = connect(retention_days=2)
    let_hours_pass_until(relay, lambda: not relay.callouts(case_id=seen[0]))
    assert sorted(request.case_id for request in sim.workforce.requests) == sorted(hidden + seen)
    (row,) = exported(relay, day)
    assert (row["proof"], some(row)) == ("compared", {"delivered": 1, "late": 3})
    assert "missing" not in problems(relay)


def test_totals_outlive_their_callouts(connect, sim, go_back, report):
    org, first = sim.org, go_back(9).date()
    relay = connect(retention_days=3)
    closed_in_org(sim, 2)
    closed_in_org(sim, by=org.customer)
    settle(relay, sim, 2)
    relay.let_pass(days=2)
    closed_in_org(sim, by=org.agents[1])
    settle(relay, sim, 3)

    def totals():
        found = report(relay, *span(first, 3))
        return [some(row) for row in found["days"]], {row["agent_name"]: some(row) for row in found["agents"]}

    relay.let_pass(days=1)
    let_hours_pass_until(relay, lambda: is_compared(relay, first + timedelta(2)))
    expected = (
        [{"delivered": 2, "ignored": 1}, {}, {"delivered": 1}],
        {"Agent 01": {"delivered": 2}, "Agent 02": {"delivered": 1}, None: {"ignored": 1}},
    )
    assert (len(relay.callouts()) >= 1, totals()) == (True, expected)

    relay.let_pass(days=3)
    let_hours_pass_until(relay, lambda: not relay.callouts())
    assert totals() == expected
    found = report(relay, "--day", first, ask_org=True)
    assert (found["pruned"], found["proof"], found["total"]) == (True, "compared", 3)
    assert (found["ignored_by_reason"], len(sim.workforce.requests)) == ({"not_an_agent": 1}, 3)


@on_sqlite
def test_another_timezone_moves_only_the_days_that_are_not_pruned(connect, sim, go_back, report):
    first = go_back(9).date()
    relay = connect(retention_days=3)
    relay.let_pass(hours=3)
    pruned = closed_in_org(sim)
    settle(relay, sim, 1)
    relay.let_pass(days=2)
    closed_in_org(sim)
    settle(relay, sim, 2)
    relay.let_pass(days=1, hours=10)
    let_hours_pass_until(relay, lambda: not relay.callouts(case_id=pruned[0]))
    relay.stop()

    # Each was closed at 15:00 UTC, which is on the next day in Brisbane.
    relay = connect(retention_days=3, timezone="Australia/Brisbane")
    found = [(row["tz"], row["total"]) for row in report(relay, *span(first, 4))["days"]]
    assert found == [("UTC", 1), *(("Australia/Brisbane", total) for total in (0, 0, 1))]
