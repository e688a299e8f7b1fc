"""STORAGE_KEY."""

import pytest
from sqlalchemy import select

from app.core.errors import RelayError
from app.db.schema import waiting_keys
from app.service import Service
from app.simulator import Reply
from app.simulator.workforce import KEY
from tests.support.events import closed
from tests.support.relay import as_settings
from tests.support.waiting import until

OLD, NEW = "an-old-storage-key-0001", "a-new-storage-key-00002"


def stored(relay):
    with relay.service.db.read() as tx:
        return [
            key or reply for key, reply in tx.execute(select(*waiting_keys.c["secret_key", "unread_reply"]))
        ]


def start_up(values, **changes):
    with Service(as_settings(values | changes)) as service:
        service.start()


@pytest.mark.parametrize("first", ["", OLD], ids=["none", "old"])
def test_waiting_keys_move_to_the_newest_storage_key_and_reach_their_cases(start_relay, sim, first):
    sim.org.close(cases := sim.org.create_cases(2))
    relay = start_relay(storage_key=first)
    sim.workforce.script(Reply(200, {"success": True, "code": KEY}, accepts=True))
    relay.push(
        *(closed(0, sim.org.closures[-1].closed_at, sim.org.closures[-1].agent_id, Id=case) for case in cases)
    )
    relay.wait_for("delivered", 2)
    assert ["simkey" in text for text in stored(relay)] == [not first] * 2
    relay.stop()

    relay = start_relay(storage_key=f"{NEW},{OLD}")
    until(lambda: all(text.startswith(relay.service.settings.sealer.marks[0]) for text in stored(relay)))
    assert "simkey" not in str(stored(relay))
    relay.stop()

    relay = start_relay(org=True, storage_key=NEW, workforce_key_field="code")
    until(lambda: len(relay.callouts(writeback="written")) == 2)
    issued = {request.case_id: request.secret_key for request in sim.workforce.accepted}
    assert {case: sim.org.case(case)["Secret_Key__c"] for case in cases} == issued


@pytest.mark.parametrize("wrong", [NEW, ""], ids=["another", "none"])
def test_start_up_refuses_keys_that_it_cannot_read_until_they_are_given_up(
    start_relay, caserelay, logged, wrong
):
    relay = start_relay(storage_key=OLD)
    relay.push(closed(1))
    relay.wait_for("delivered")
    before = stored(relay)
    with pytest.raises(RelayError, match=r"1 secret key .* `caserelay give-up-keys`"):
        start_up(relay.values, storage_key=wrong)
    assert caserelay(relay.values | {"storage_key": wrong}, "give-up-keys", stdin="n\n").code == 1
    assert "Erased 0" in caserelay(relay.values, "give-up-keys", "--yes").out
    assert stored(relay) == before

    assert "Erased 1" in caserelay(relay.values | {"storage_key": wrong}, "give-up-keys", "--yes").out
    start_up(relay.values, storage_key=wrong)
    assert (stored(relay), relay.api("callouts/1")["writeback"]) == ([], "skipped")
    until(lambda: [line for line in logged if line.get("action") == "give_up_keys"])
    relay.wait_for_sweep()
    assert [line["event"] for line in logged if line.get("action") == "give_up_keys"] == ["audit.recorded"]
