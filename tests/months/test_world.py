"""The rig itself: what it says of time, processes and snapshots is so."""

from app.simulator import Reply


def outcomes(world, case):
    return [attempt["outcome"] for attempt in world.callout(case)["attempts"]]


def test_a_reply_and_a_timeout_race_in_simulated_time(world):
    world.start(retry_delays="600")
    world.workforce.script(Reply(delay_seconds=29), Reply(delay_seconds=31))
    [quick] = world.close_cases()
    world.let_pass(seconds=1)
    [slow] = world.close_cases()
    world.let_pass(seconds=27)
    assert outcomes(world, quick) == outcomes(world, slow) == [None]
    world.let_pass(seconds=60, step=60)
    assert (outcomes(world, quick), outcomes(world, slow)) == (["success"], ["unknown"])
    assert world.org.case(quick)["Secret_Key__c"] == world.requests(quick)[0].secret_key


def test_a_stopped_worker_finishes_its_request_and_a_killed_one_does_not(world):
    world.start()
    world.workforce.latency = 10
    [finished] = world.close_cases()
    world.let_pass(seconds=1)
    world.start()
    [lost] = world.close_cases()
    world.let_pass(seconds=1)
    world.kill(*world.workers)
    world.add_worker()
    world.let_pass(seconds=40)
    assert (outcomes(world, finished), outcomes(world, lost)) == (["success"], ["unknown", "success"])


def test_commands_see_the_same_time_and_the_restored_database(world):
    world.start(org=False)
    world.close_cases()
    world.let_pass(seconds=1)
    copy = world.snapshot()
    world.close_cases()
    world.let_pass(seconds=1)
    world.restore(copy)
    world.skip(days=1)
    assert world.command("report", "--day", "yesterday", "--json").json()["counts"]["delivered"] == 1
