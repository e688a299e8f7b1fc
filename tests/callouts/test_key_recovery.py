from app.simulator import Reply
from app.simulator.workforce import KEY
from tests.support.waiting import until


def test_keys_under_an_unknown_name_reach_their_cases_once_the_setting_is_corrected(start_relay, sim, logged):
    sim.workforce.success = Reply(200, {"success": True, "data": {"secret": KEY}})
    relay = start_relay(org=True)
    sim.outbox.url = relay.outbound_url
    sim.org.close(cases := sim.org.create_cases(3))
    relay.wait_for("delivered", 3)
    assert [problem["name"] for problem in relay.api("stats")["problems"]] == ["keys_not_found"]
    assert "simkey" not in f"{[relay.api(f'callouts/{number}') for number in (1, 2, 3)]} {logged}"
    relay.stop()

    relay = start_relay(org=True, workforce_key_field="data.secret")
    issued = {request.case_id: request.secret_key for request in sim.workforce.requests}
    until(lambda: {case: sim.org.case(case)["Secret_Key__c"] for case in cases} == issued)
    assert len(sim.workforce.requests) == 3
    assert relay.api("stats")["problems"] == []
