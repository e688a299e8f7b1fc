"""Try now either sends a request, or says why it cannot. It is offered only when it can."""


def outage(world):
    return next(each for each in world.api("stats")["problems"] if each["name"] == "api_down")


def is_offered(world):
    return any(step["action"] == "/try-now" for step in outage(world)["steps"])


def refusal(world):
    response = world.act("try-now")
    assert response.status_code == 409
    return response.json()["detail"]


def hang(world, closures, **length):
    world.start(org=False)
    world.workforce.outage = "hang"
    cases = world.close_cases(closures)
    world.let_pass(**length, step=7)
    return cases


def test_it_is_refused_while_the_one_request_that_tests_the_api_is_out(world):
    hang(world, 100, minutes=3)
    world.let_pass(minutes=1, until=lambda: world.workforce.in_flight)
    assert world.workforce.in_flight == 1
    assert not is_offered(world) and "until one of those that are out has ended" in outage(world)["advice"]
    assert "until one of those that are out has ended" in refusal(world)


def test_it_skips_the_pace_when_many_closures_are_due(world):
    world.start(org=False)
    world.workforce.outage = "503"
    world.close_cases(100)
    world.let_pass(minutes=5, step=7)
    before = len(world.workforce.requests)
    assert is_offered(world)
    tried = world.act("try-now").json()
    world.let_pass(seconds=0.5)
    sent = [request.case_id for request in world.workforce.requests[before:]]
    assert sent == [world.api(f"callouts/{tried['callout_id']}")["case_id"]]


def test_it_is_refused_with_no_worker(world):
    hang(world, 1, minutes=5)
    assert is_offered(world)
    world.stop(*world.workers)
    assert not is_offered(world) and "no worker is running" in refusal(world)


def test_it_says_what_it_costs_and_never_uses_the_last_attempt(world):
    [case] = hang(world, 1, seconds=125)
    for number in (3, 4):
        assert f"Callout 1 has had {number - 1}." in outage(world)["advice"]
        assert f"Callout 1 has had {number - 1}." in world.command("try-now").out
        world.let_pass(seconds=35)
    assert not is_offered(world) and "only its last attempt left" in refusal(world)
    assert (len(world.requests(case)), world.callout(case)["state"]) == (4, "retrying")
