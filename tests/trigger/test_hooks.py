"""Hooks hear of each live closure once, and only of those that the service is going to send."""

import pytest
from sqlalchemy import update

from app.chains.kind import MAX_LOSSES
from app.db.schema import jobs
from app.trigger.hook_kind import HOOKS_JOB
from tests.support.chains import chains, traced
from tests.support.events import AGENT_A, case_id, closed
from tests.support.waiting import until

PLUGIN = "tests.support.hooks_plugin"


@pytest.fixture
def relay(start_relay):
    return start_relay(plugins=PLUGIN)


def test_deferred_chains_run_as_one_and_a_broken_hook_loses_only_its_own(relay):
    relay.push(closed(1), closed(1), closed(2, by=None))
    (chain,) = chains(relay, "done")
    kinds = [link["kind"] for link in chain["links"]]
    assert kinds == ["batch", "queueable", "schedulable", "ouroboros", "queueable"]
    assert chain["shared"]["notes"] == [f"{AGENT_A}=300", "soon", f"{case_id(1)}=1105"]
    relay.wait_for("delivered")
    assert "broken failed for 1 closures: KeyError" in relay.api("audit")["items"][0]["detail"]

    relay.act(f"callouts/{relay.callouts(state='held')[0]['id']}/resend", agent_id=AGENT_A)
    assert chains(relay, "done", 2)[1]["shared"]["notes"][-1] == f"{case_id(2)}=1105"


def test_they_wait_during_a_pause_and_never_hear_of_what_was_cancelled(relay):
    relay.act("pause")
    relay.push(closed(1), closed(2))
    relay.act("callouts/1/cancel").raise_for_status()
    relay.let_pass(hours=2)
    relay.let_pass(hours=2)
    assert traced("heard") == []
    relay.act("resume")
    chains(relay, "done")
    relay.act("callouts/2/resend", force=True)
    relay.push(closed(3))
    chains(relay, "done", 2)
    assert traced("heard") == [case_id(2), case_id(3)]


def test_a_batch_whose_worker_is_lost_again_and_again_is_given_up(start_relay, folder):
    (folder / "stuck.py").write_text(
        "import time\n"
        "from app.trigger import on_case_closed\n"
        "from tests.support.plugin import trace\n"
        "@on_case_closed\n"
        "def hook(closures, tx):\n"
        "    trace(closures[0].case_number)\n"
        "    time.sleep(600 if closures[0].case_number == '00000001' else 0)\n"
    )
    relay = start_relay(plugins="stuck", workforce_timeout=1, lease_seconds=10)
    relay.push(closed(1))
    until(traced)
    relay.push(closed(2))
    with relay.service.db.write() as tx:
        expire = update(jobs).where(jobs.c.name == HOOKS_JOB)
        tx.execute(expire.values(claim=jobs.c.claim + 1, tries=MAX_LOSSES - 1))
    assert until(lambda: traced()[1:]) == ["00000002"]
    assert "given up for 1 closures" in relay.api("audit")["items"][0]["detail"]
