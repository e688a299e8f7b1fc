"""What the running service does with replies that are easy to misread."""

import pytest

from app.core.errors import RelayError
from app.simulator import Reply
from app.simulator.workforce import KEY
from tests.support.marks import on_sqlite
from tests.workforce.calls import configured
from tests.workforce.test_replies import ENVOY

OK = Reply(200, {"status": "OK", "secretKey": KEY})
BUSY = Reply(200, {"status": "BUSY"})


def outcomes(world, case):
    return [attempt["outcome"] for attempt in world.callout(case)["attempts"]]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(302, "", {"Location": "/thanks"}),
        Reply(503, f"{ENVOY}. reset reason: connection termination"),
        Reply(503, delay_seconds=6),
        Reply(520, "<html>Web server is returning an unknown error</html>"),
        Reply(507),
    ],
    ids=["302", "reset", "slow 503", "520", "507"],
)
@on_sqlite
def test_a_reply_that_may_follow_a_stored_request_is_repeated_five_times_at_most(world, reply):
    world.start(org=False, lease_seconds=90, reconcile_interval=3600)
    world.workforce.success = reply
    [case] = world.close_cases()
    for _ in range(7):
        world.let_pass(minutes=2, step=30)
        world.skip(hours=6)
    assert len(world.workforce.accepted) == 5
    assert (world.callout(case)["state"], outcomes(world, case)) == ("failed", ["unknown"] * 5)


@on_sqlite
def test_refusals_use_none_of_the_five_attempts(world):
    world.start(org=False, retry_delays="1")
    world.workforce.script(*[Reply(503, f"{ENVOY}. reset reason: overflow", delay_seconds=4)] * 6)
    [case] = world.close_cases()
    world.let_pass(minutes=1)
    assert outcomes(world, case) == ["error"] * 6 + ["success"]
    assert world.callout(case)["attempts"][0]["duration_ms"] == pytest.approx(4000, abs=100)


@on_sqlite
def test_the_suggested_setting_delivers_ok_and_retries_busy(world):
    world.start()
    world.workforce.success = OK
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    suggested = world.callout(case)["attempts"][0]["error"].partition("CASERELAY_WORKFORCE_SUCCESS=")[2]
    assert suggested == "status=OK"

    world.start(workforce_success=suggested, retry_delays="1")
    world.workforce.script(BUSY)
    world.let_pass(minutes=1)
    assert outcomes(world, case) == ["unknown", "error", "success"]
    assert world.org.case(case)["Secret_Key__c"] == world.workforce.accepted[-1].secret_key
    assert "simkey" not in str(world.callout(case))


def test_the_setting_is_read_as_people_type_it(sim):
    spellings = {
        "status": [" Status ", '"STATUS"'],
        "body": ["Body"],
        "status=OK": [
            "status = OK ",
            'status="OK"',
            "'status=OK'",
            '"status" == "OK"',
            "\"status='OK'\"",
            "status=\u201cOK\u201d",
            "$.status=OK",
        ],
        "Results.0.Code=0": ["Results[0].Code=0"],
        "message=OK, thanks": ['message="OK, thanks"'],
        "message=All done": ["message=All done"],
    }
    for meant, typed in spellings.items():
        assert {configured(sim, workforce_success=each)[0].workforce_success for each in typed} == {meant}


@pytest.mark.parametrize(
    ("cause", "slips"),
    [
        (
            "must be body, status, or",
            ["OK", "status=", 'a=""', "=OK", "status: OK", "a..b=1", "a!=1", '{"a": 1}'],
        ),
        (
            "takes only one value",
            ["a=OK,DONE", "a=OK|DONE", "a=1 or 2", 'a="OK","DONE"', "a=1&b=2", "a=>0", 'a="OK'],
        ),
        ("cannot compare with null", ["error=null"]),
    ],
)
def test_a_setting_that_could_never_match_is_refused(sim, cause, slips):
    for slip in slips:
        with pytest.raises(RelayError, match=f"CASERELAY_WORKFORCE_SUCCESS: {cause}"):
            configured(sim, workforce_success=slip)
