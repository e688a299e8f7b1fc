from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from app.simulator import Reply, Simulator
from app.simulator.workforce import KEY
from tests.simulator.conftest import wait_until
from tests.support.bad_days import Day, Fault, serving_day

FORM = {"id": "500xx000000AbCdAAK", "agentid": "005xx000001SvEeAAK"}


@pytest.fixture
def workforce(sim):
    return sim.workforce


def post(workforce, timeout=20, key=None, **body):
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Idempotency-Key"] = key
        return session.post(workforce.url, timeout=timeout, **(body or {"data": FORM}))


def test_every_encoding_gets_a_fresh_key(workforce):
    multipart = {name: (None, value) for name, value in FORM.items()}
    replies = [post(workforce, **body) for body in ({"files": multipart}, {"data": FORM}, {"json": FORM})]
    keys = [reply.json()["secretKey"] for reply in replies]
    assert len(set(keys)) == 3
    assert [(each.case_id, each.agent_id, each.secret_key) for each in workforce.accepted] == [
        (*FORM.values(), key) for key in keys
    ]
    assert post(workforce, json=[FORM]).status_code == 500


def test_a_request_can_be_accepted_and_never_answered(workforce):
    workforce.drop_rate = 1
    with pytest.raises(requests.ConnectionError):
        post(workforce)
    workforce.outage = "hang"
    with pytest.raises(requests.Timeout):
        post(workforce, timeout=0.1)
    wait_until(lambda: len(workforce.requests) == 2 and workforce.in_flight == 0)
    assert [(each.accepted, each.status) for each in workforce.requests] == [(True, None), (False, None)]


def test_scripted_replies_come_first(workforce):
    workforce.failing_ids.add(FORM["id"])
    workforce.script(Reply(429, "slow down", {"Retry-After": "7"}), Reply(drip_seconds=0.05))
    limited, dripped, failed = (post(workforce) for _ in range(3))
    assert (limited.status_code, limited.text, limited.headers["Retry-After"]) == (429, "slow down", "7")
    assert [each.secret_key for each in workforce.accepted] == [dripped.json()["secretKey"]]
    assert (failed.status_code, failed.json()["success"]) == (500, False)


def test_held_requests_fill_the_capacity(workforce):
    workforce.capacity = 3
    workforce.hold()
    with ThreadPoolExecutor(3) as pool:
        held = [pool.submit(post, workforce) for _ in range(3)]
        wait_until(lambda: workforce.in_flight == 3)
        assert post(workforce).status_code == 503
        workforce.release()
    assert [each.result().status_code for each in held] == [200] * 3
    assert (workforce.peak, workforce.in_flight) == (3, 0)


def test_closing_drops_hung_requests():
    with ThreadPoolExecutor(1) as pool, Simulator() as sim:
        sim.workforce.hang_rate = 1
        hung = pool.submit(post, sim.workforce)
        wait_until(lambda: sim.workforce.in_flight)
    assert isinstance(hung.exception(), requests.ConnectionError)


def test_all_fields_are_recorded_under_any_names(workforce):
    workforce.case_field, workforce.agent_field = "case", "e-mail"
    form = {"case": "00001026", "e-mail": "zoë@example.com", "subject": '"a"\r\n\r\n--b\r\n', "origin": ""}
    multipart = {name: (None, value) for name, value in form.items()}
    for body in ({"files": multipart}, {"data": form}, {"json": form}):
        post(workforce, **body)
    assert [(each.case_id, each.fields) for each in workforce.accepted] == [("00001026", form)] * 3


def test_an_accepted_closure_can_get_any_reply(workforce):
    workforce.success = Reply(201, f"<p>{KEY}</p>")
    workforce.script(Reply(504, accepts=True))
    assert post(workforce).status_code == 504
    assert post(workforce).text == f"<p>{workforce.accepted[1].secret_key}</p>"


def test_the_idempotency_key_draft(workforce):
    workforce.idempotent = True
    workforce.script(Reply(delay_seconds=3600), Reply(500), Reply(504, accepts=True))
    with pytest.raises(requests.Timeout):
        post(workforce, timeout=0.1, key="slow")
    wait_until(lambda: workforce.accepted)
    assert post(workforce, key="slow").status_code == 409
    assert [post(workforce, key="a").status_code for _ in range(2)] == [500, 504]
    assert post(workforce, key="a").json()["secretKey"] == workforce.accepted[-1].secret_key
    assert post(workforce, key="a", data=FORM | {"agentid": "other"}).status_code == 422

    workforce.replays_errors = True
    workforce.script(Reply(500))
    assert [post(workforce, key="b").status_code for _ in range(2)] == [500, 500]
    assert len(workforce.accepted) == 2


def seconds_to_replies(world):
    answered = [each for each in world.workforce.requests if each.answered_at]
    return [(each.answered_at - each.arrived_at).total_seconds() for each in answered]


def test_replies_take_a_range_of_times(world):
    Day("", reply_seconds=(50, 200)).apply(world.workforce, scale=10)
    world.start(org=False)
    world.close_cases(40)
    world.let_pass(seconds=25)
    seconds = sorted(seconds_to_replies(world))
    assert len(seconds) == 40
    assert 5 <= seconds[0] < 8
    assert 17 < seconds[-1] < 20.1


def test_a_share_of_requests_is_refused_and_not_stored(workforce):
    workforce.busy_rate = 0.3
    statuses = [post(workforce).status_code for _ in range(100)]
    assert 20 <= statuses.count(503) <= 40
    assert len(workforce.accepted) == statuses.count(200) == 100 - statuses.count(503)


def test_a_queued_request_is_stored_and_keeps_its_turn_when_its_client_has_gone(world):
    world.workforce.turn_seconds = 4
    world.start(org=False, workforce_timeout=10, retry_delays="3600")
    world.close_cases(5)
    world.let_pass(seconds=12)
    world.close_cases()
    world.let_pass(seconds=12)
    assert seconds_to_replies(world) == pytest.approx([0, 4, 8, 8], abs=0.5)
    assert len(world.workforce.accepted) == 6


@pytest.mark.parametrize(
    ("kind", "first_outcomes", "stored"),
    [
        ("down", ["unknown", "error", "success"], [2, 1, 1]),
        ("hang", ["success", "unknown", "success"], [1, 2, 1]),
    ],
)
def test_a_fault_begins_and_ends_on_time(world, kind, first_outcomes, stored):
    day = Day("", fault=Fault(kind, start=1, length=3))
    world._loop.finish(world._servers.enter_async_context(serving_day(day, world.workforce)))
    world.start(org=False)
    cases = []
    for _ in range(3):
        cases += world.close_cases()
        world.let_pass(seconds=2.5)
    world.let_pass(minutes=1)
    assert [world.callout(case)["attempts"][0]["outcome"] for case in cases] == first_outcomes
    assert [len(world.requests(case)) for case in cases] == stored
