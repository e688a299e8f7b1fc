"""While every outcome is unknown, one callout at a time spends its budget on finding the API mended."""

from collections import Counter

from app.callouts import records
from app.simulator import Reply
from tests.support.events import case_id, change_event, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until

pytestmark = on_sqlite


def test_one_callout_probes_and_the_others_keep_their_budget(start_relay, sim):
    relay = start_relay(sweep_interval=0.01)

    def requests_after(**length):
        relay.let_pass(**length)
        relay.wait_for_sweep()
        until(lambda: not relay.api("stats")["running"], every=0.01)
        return sorted(Counter(request.case_id for request in sim.workforce.requests).values())

    sim.workforce.outage = "drop"
    relay.push(*map(closed, range(3)))
    until(lambda: len(sim.workforce.requests) >= 6 and not relay.api("stats")["running"])
    assert requests_after(seconds=60) == [2, 2, 3]
    assert requests_after(seconds=60) == [2, 3, 3]
    sim.workforce.outage = None
    relay.let_pass(seconds=60)
    relay.wait_for("delivered", 3)


def test_a_forced_resend_that_brings_no_key_keeps_the_kept_reply(relay, sim):
    sim.workforce.script(Reply(200, {"success": True, "code": "the-key"}), Reply(204, b""))
    relay.push(closed(1))
    relay.wait_for("delivered")
    relay.act("callouts/1/resend", force=True).raise_for_status()
    relay.wait_for("delivered")
    assert relay.api("stats")["keys_not_found"] == 1


def test_a_rule_that_releases_a_callout_gives_it_no_sixth_attempt(relay, clock):
    relay.act("pause")
    at = clock()
    relay.push(closed(1, at))
    with relay.service.db.write() as tx:
        records.withdraw(tx, [1], records.State.HELD, "held while its fifth request was out", unknowns=5)
    relay.push(change_event([case_id(1)], at))
    assert relay.api("callouts/1")["state"] == "failed"
