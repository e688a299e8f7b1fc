"""A problem names the stage and the cause that are at fault, and no other (G9)."""

import pytest

from app.core.redaction import Redactor
from app.monitoring import error_advice
from app.workforce.replies import Fault, ReplyRules, read_reply
from tests.support.marks import on_sqlite
from tests.support.waiting import until

NGINX = read_reply(400, b"<title>400 The SSL certificate error</title>", None, Redactor(), ReplyRules())


def problems(relay):
    return {problem["name"] for problem in relay.api("stats")["problems"]}


@on_sqlite
def test_requests_that_hold_every_slot_blame_only_delivery(start_relay, sim, clock):
    # At a shorter interval, some periodic job might always hold a slot.
    relay = start_relay(org=True, writeback_interval=30)
    until(lambda: relay.api("stats")["reconciled_at"] and relay.periodic("users").completed_at)
    sim.workforce.hold()
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(50))
    until(lambda: sim.workforce.in_flight == 50)
    clock.advance(seconds=200)
    relay.wait_for_sweep()
    assert problems(relay) == {"api_down"}


@on_sqlite
def test_what_waited_for_an_org_that_is_then_disconnected_goes_without_it(world):
    world.start()
    world.act("pause")
    world.close_cases()
    world.let_pass(seconds=1)
    world.org.outage = "503"
    world.skip(hours=1)
    world.act("resume")
    world.let_pass(seconds=5)
    assert world.api("stats")["waits_for_reconcile"]
    world.start(org=False)
    world.let_pass(seconds=1)
    assert world.count("delivered") == 1


@pytest.mark.parametrize("fault", Fault)
def test_each_fault_of_the_api_has_advice_of_its_own(fault):
    others = [error_advice.of_api(other, 100) for other in (None, *Fault) if other != fault]
    assert error_advice.of_api(fault, 100) not in others
