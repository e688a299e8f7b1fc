from datetime import UTC, datetime, timedelta

import pytest

from app.workforce.breaker import OPENS_AFTER, SEARCH_LENGTH, Breaker
from app.workforce.rate_limit import RateLimit
from app.workforce.replies import Outcome, Reply, Sign
from tests.support.events import case_id, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until

T = datetime(2026, 3, 4, tzinfo=UTC)

pytestmark = pytest.mark.any_database


def after(*signs, tries=0, outcome=Outcome.ERROR):
    breaker = Breaker(50)
    for sign in signs:
        breaker.observe(Reply(Outcome.SUCCESS if sign is Sign.WELL else outcome, sign), tries, T)
    return breaker


def moments(seconds, step=10):
    return (T + timedelta(milliseconds=ms) for ms in range(0, seconds * 1000, step))


def sent_within(breaker, seconds, step=10):
    """Requests that an eager worker starts, when each is answered at once."""
    sent = 0
    for now in moments(seconds, step):
        room = min(breaker.room(running=0), breaker.probe_pace(now, untried=True).allowance(now))
        breaker.spend(now, room, untried=True)
        sent += room
    return sent


def test_only_overload_narrows_the_window():
    assert after(*[Sign.FAILING, Sign.FAILING, Sign.WELL] * 100).window == 50
    assert after(*[Sign.BUSY] * 10).window == 40
    assert after(*[Sign.BUSY] * 10, *[Sign.WELL] * 25).window == 42


@pytest.mark.parametrize(
    ("sign", "tries", "opens"),
    [(Sign.FAILING, 1, True), (Sign.FAILING, 2, False), (Sign.DOWN, 9, True), (Sign.NONE, 0, False)],
)
def test_what_opens_it(sign, tries, opens):
    assert not after(*[sign] * (OPENS_AFTER - 1), tries=tries).is_open
    assert after(*[sign] * OPENS_AFTER, tries=tries).is_open == opens


def test_a_dead_api_gets_a_probe_a_second_and_then_a_quick_ramp():
    assert sent_within(after(*[Sign.DOWN] * OPENS_AFTER), 60) == 60
    assert after(*[Sign.DOWN] * OPENS_AFTER, Sign.WELL).window == 2
    assert after(*[Sign.DOWN] * OPENS_AFTER, *[Sign.WELL] * 49).window == 50


def test_an_api_that_answers_500_is_searched_for_a_good_case_within_a_budget():
    assert sent_within(after(*[Sign.FAILING] * OPENS_AFTER), 12) < 100
    assert sent_within(after(*[Sign.FAILING] * OPENS_AFTER), 25) > 900
    assert sent_within(after(*[Sign.FAILING] * OPENS_AFTER), 300) < SEARCH_LENGTH + 300


def test_dropped_connections_start_no_search():
    dropped = after(*[Sign.FAILING] * OPENS_AFTER, outcome=Outcome.UNKNOWN)
    assert (dropped.room(running=0), dropped.room(running=1)) == (1, 0)
    assert sent_within(dropped, 6 * 3600, step=1000) < 130


@pytest.mark.parametrize("rate", [0.5, 20, 400])
def test_the_rate_limit(rate):
    limit, sent = RateLimit(rate, None), 0
    for now in moments(10):
        sent += (room := limit.allowance(now))
        limit.spend(now, room)
    assert sent == pytest.approx(10 * rate, rel=0.01)


def test_an_outage_fails_nothing_and_drains_by_itself(relay, sim, clock):
    sim.workforce.outage = "503"
    relay.push(*map(closed, range(300)))
    until(lambda: (stats := relay.api("stats"))["breaker"] == "open" and not stats["running"])
    before = len(sim.workforce.requests)
    assert before < 150

    clock.advance(days=10)
    until(lambda: len(sim.workforce.requests) > before)
    sim.workforce.outage = None
    relay.wait_for("delivered", 300)
    assert relay.api("stats")["breaker"] == "closed"


@on_sqlite
def test_bad_cases_at_the_head_do_not_starve_the_rest(relay, sim):
    sim.workforce.failing_ids.update(map(case_id, range(200)))
    relay.push(*map(closed, range(220)))
    relay.wait_for("delivered", 20)
    assert relay.count("failed") == 0


def test_the_rate_limit_is_shared_by_all_workers(start_relay, sim, clock):
    relay, _ = (start_relay(workforce_rate_limit=0.01) for _ in range(2))
    relay.push(*map(closed, range(5)))
    for delivered in (1, 2, 3):
        relay.wait_for("delivered", delivered)
        assert len(sim.workforce.requests) == delivered
        clock.advance(seconds=100)
