"""Without an operator's word, a closure gets at most five requests that the API may have counted (G10)."""

import itertools
from collections import Counter

import pytest
from sqlalchemy import update

from app.db.schema import jobs
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, case_id, change_event, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until

DEFAULT_DELAYS = "5,30,120,600,1800"


def requests(sim):
    return Counter(request.case_id for request in sim.workforce.requests)


def keys(sim):
    return [request.idempotency_key for request in sim.workforce.requests]


def let_pass(relay, clock, minutes, step):
    """A step at a time, each when the worker has seen the last and has nothing out."""
    for _ in range(minutes // step):
        until(lambda: not relay.api("stats")["running"], every=0.01)
        relay.let_pass(minutes=step)
        relay.wait_for_sweep()


@pytest.mark.parametrize("count", [3, 2000])
@on_sqlite
def test_six_hours_without_an_answer_are_drained_with_no_operator(start_relay, sim, clock, count):
    relay = start_relay(retry_delays=DEFAULT_DELAYS, sweep_interval=0.01)
    sim.workforce.outage = "drop"
    relay.push(*map(closed, range(count)))
    let_pass(relay, clock, 6 * 60, step=10)
    assert max(requests(sim).values()) <= (4 if count < 20 else 1)
    assert requests(sim).total() < 200
    sim.workforce.outage = None
    let_pass(relay, clock, 120, step=30)
    relay.wait_for("delivered", count)


def test_a_closure_that_never_gets_an_answer_fails_after_five(relay, sim):
    answer = sim.workforce._decide
    sim.workforce._decide = lambda request: "drop" if request.case_id == case_id(0) else answer(request)
    relay.push(closed(0))
    until(lambda: relay.api("callouts/1")["attempt_count"] == 2 and not relay.api("stats")["running"])
    relay.wait_for_sweep()
    assert requests(sim)[case_id(0)] == 2

    others = itertools.count(1)
    until(lambda: relay.push(closed(next(others))) and relay.count("failed"))
    assert requests(sim)[case_id(0)] == 5
    assert "the API may have counted it" in relay.api("callouts/1")["reason"]

    sim.workforce._decide = answer
    relay.act("callouts/1/resend").raise_for_status()
    until(lambda: relay.api("callouts/1")["state"] == "delivered")
    assert len({r.idempotency_key for r in sim.workforce.requests if r.case_id == case_id(0)}) == 1


def test_lost_workers_count_towards_the_five_and_start_no_wait(relay, sim):
    sim.workforce.hold()
    relay.push(closed(1))
    for number in range(1, 6):
        until(lambda number=number: len(sim.workforce.requests) == number)
        with relay.service.db.write() as tx:
            tx.execute(
                update(jobs).where(jobs.c.ref == 1, jobs.c.claim.is_not(None)).values(leased_until=tx.now)
            )
    relay.wait_for("failed")
    assert len(sim.workforce.requests) == 5


def test_the_first_success_after_an_outage_makes_the_retries_due(start_relay, sim):
    relay = start_relay(retry_delays="1800")
    sim.workforce.script(Reply(429, headers={"Retry-After": "3000"}))
    relay.push(closed(0))
    relay.wait_for("retrying")
    sim.workforce.outage = "500"
    relay.push(closed(1), closed(2))
    relay.wait_for("retrying", 3)
    sim.workforce.outage = None
    relay.push(closed(3))
    relay.wait_for("delivered", 3)
    relay.wait_for_sweep()
    assert [callout["case_id"] for callout in relay.callouts(state="retrying")] == [case_id(0)]


def test_waking_does_not_make_bad_cases_loop(start_relay, sim):
    relay = start_relay(retry_delays="1800")
    sim.workforce.failing_ids.update(bad := list(map(case_id, range(5))))
    relay.push(*map(closed, range(5)))
    relay.wait_for("retrying", 5)
    for good in range(1, 6):
        relay.push(closed(100 + good))
        relay.wait_for("delivered", good)
        relay.wait_for_sweep()
    assert [requests(sim)[case] for case in bad] == [2] * 5


@pytest.mark.parametrize(("fault", "agents"), [("500", [AGENT_A, AGENT_B]), ("drop", [AGENT_A, AGENT_A])])
def test_a_correction_gets_a_new_key_and_never_follows_an_unknown_attempt(
    start_relay, sim, clock, fault, agents
):
    relay, at = start_relay(retry_delays="600"), clock()
    sim.workforce.outage = fault
    sim.workforce.hold()
    relay.push(closed(1, at, AGENT_A))
    until(lambda: sim.workforce.in_flight)
    relay.push(change_event([case_id(1)], at, AGENT_B))
    sim.workforce.release()
    relay.wait_for("retrying")
    sim.workforce.outage = None
    clock.advance(hours=1)
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == agents
    assert len(set(keys(sim))) == len(set(agents))


@pytest.mark.parametrize(("force", "distinct"), [(False, 1), (True, 2)])
def test_only_a_forced_resend_renews_a_key_that_the_api_may_have_counted(start_relay, sim, force, distinct):
    relay = start_relay(retry_delays="0.01,600")
    sim.workforce.script(Reply(504), Reply(500))
    relay.push(closed(1))
    until(lambda: relay.api("callouts/1")["reason"] == "HTTP 500: Scripted failure")
    relay.act("callouts/1/resend", force=force).raise_for_status()
    relay.wait_for("delivered")
    assert len(set(keys(sim))) == distinct


def test_a_resend_gets_past_a_failure_that_the_api_replays(start_relay, sim):
    relay = start_relay(retry_delays="0.01,600")
    sim.workforce.idempotent = sim.workforce.replays_errors = True
    sim.workforce.script(Reply(500))
    relay.push(closed(1))
    until(lambda: [attempt["status_code"] for attempt in relay.api("callouts/1")["attempts"]] == [500, 500])
    relay.act("callouts/1/resend").raise_for_status()
    relay.wait_for("delivered")
    assert len(sim.workforce.accepted) == 1


def test_a_repeat_that_meets_the_running_first_request_is_retried(start_relay, sim):
    relay = start_relay(workforce_timeout=0.2)
    sim.workforce.idempotent = True
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: 409 in [request.status for request in sim.workforce.requests])
    sim.workforce.release()
    relay.wait_for("delivered")
    assert len(sim.workforce.accepted) == 1


@pytest.mark.parametrize(
    "reply", [Reply(504), Reply(200, "<html>Thank you</html>"), Reply(200, delay_seconds=60)], ids=str
)
@on_sqlite
def test_an_api_that_accepts_and_never_says_so_counts_five_at_most(start_relay, sim, clock, reply):
    relay = start_relay(retry_delays=DEFAULT_DELAYS, sweep_interval=0.01, workforce_timeout=0.2)
    sim.workforce.success = reply
    relay.push(closed(1), closed(2))
    until(lambda: let_pass(relay, clock, 240, step=240) or relay.count("failed") == 2)
    assert Counter(request.case_id for request in sim.workforce.accepted) == {case_id(1): 5, case_id(2): 5}
