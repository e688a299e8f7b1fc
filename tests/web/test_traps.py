"""Things that a new operator would do, and that must not mislead."""

import pytest

from app.monitoring import labels
from app.simulator import Reply
from tests.reports.conftest import DAY, console_of
from tests.support.events import case_id, closed


def stage_tones(world):
    rows = console_of(world).page("/").xpath("//*[@id='stages']//tr[@id]")
    tones = {row.get("id"): row.xpath(".//span/@class")[0].split()[-1] for row in rows}
    return {name.removeprefix("stage-"): tone for name, tone in tones.items() if tone != "good"}


def test_a_case_number_is_never_taken_for_a_callouts_id(world):
    world.start(org=False)
    world.workforce.script(Reply(422), Reply(422))
    for number in (2, 1):
        world.push(closed(number, world.now))
        world.let_pass(seconds=1)
    for refused in (
        world.get("/api/v1/callouts/00000001"),
        world.act("callouts/00000001/resend"),
        world.act("callouts/resend", callout_ids=["00000001"]),
    ):
        assert (refused.status_code, "case_number=00000001" in refused.text) == (422, True)

    for number in ("00000001", "1"):
        assert [each["id"] for each in world.callouts(case_number=number)] == [2]
        assert [each["case_id"] for each in world.api("events", case_number=number)["items"]] == [case_id(1)]
    assert world.callouts(case_number="00000009") == world.api("events", case_number="9")["items"] == []
    assert world.act("callouts/cancel", case_numbers=["00000009"]).json()["matched"] == 0
    assert world.act("callouts/cancel", case_numbers=["00000001"]).json()["changed"] == 1
    assert [each["state"] for each in world.callouts()] == ["cancelled", "failed"]


@pytest.mark.parametrize("path", ["callouts", "events", "chains", "audit"])
def test_an_unknown_parameter_is_refused(world, path):
    world.start(org=False)
    refused = world.get(f"/api/v1/{path}?status=failed")
    assert (refused.status_code, "status: there is no such parameter" in refused.text) == (422, True)


def test_the_problem_of_failed_callouts_gives_the_apis_error(world):
    world.start(org=False)
    world.workforce.script(Reply(422, {"success": False, "error": "No such roster"}))
    world.push(closed(1, world.now))
    world.let_pass(seconds=1)
    assert "HTTP 422: No such roster" in world.api("stats")["problems"][0]["advice"]


def test_doctor_says_what_it_cannot_test_and_reports_the_live_errors(start_relay, sim, caserelay):
    relay = start_relay(retry_delays="600")
    assert "Only a real closure can test" in " ".join(caserelay(relay.values, "doctor").out.split())
    sim.workforce.outage = "401"
    relay.push(closed(1))
    relay.wait_for("retrying")
    ran = caserelay(relay.values, "doctor")
    assert (ran.code, "The last error: HTTP 401" in " ".join(ran.out.split())) == (1, True)


def test_a_backfill_is_sending_until_its_callouts_are_delivered_and_keeps_its_own(world):
    def backfill():
        world.command("backfill", "--since", DAY, "--yes")
        world.let_pass(seconds=4)

    world.org.close(world.org.create_cases(3))
    world.org.close(world.org.create_cases(2), world.org.partner)
    world.skip(hours=30)
    world.start()
    world.workforce.outage = "503"
    backfill()
    for shown in (
        console_of(world).read("/chains"),
        console_of(world).read("/chains/1"),
        world.command("chains", "list").out,
    ):
        assert ("sending" in shown, "HTTP 503" in shown) == (True, True)

    world.workforce.outage = None
    world.let_pass(seconds=40)
    world.start(agent_user_types="Standard,PowerPartner")
    world.let_pass(seconds=5)
    backfill()
    assert [chain["backfill"]["callouts"]["delivered"] for chain in world.api("chains")["items"]] == [2, 3]
    assert "sending" not in world.command("chains", "list").out


def test_a_stages_row_agrees_with_the_banner(world):
    world.start()
    world.let_pass(seconds=5)
    assert stage_tones(world) == {}
    world.org.validation_rule = "Closed Cases are locked"
    world.close_cases()
    world.let_pass(minutes=4, step=7)
    assert (world.problems(), stage_tones(world)) == (["writeback_stuck"], {"write-back": "warn"})


def test_every_periodic_job_has_a_plain_name(world):
    world.start()
    shown = console_of(world).page("/chains").xpath("//*[@id='periodic']//td[1]/text()")
    assert sorted(shown) == sorted(labels.PERIODIC_JOBS.values())


def test_workers_that_differ_are_each_named_with_their_value(world):
    world.start(org=False)
    other = world.add_worker(hold_above=100)
    world.let_pass(seconds=130, step=5)
    (problem,) = world.api("stats")["problems"]
    assert f"Worker {other.worker.id} has HOLD_ABOVE=100." in problem["guidance"]
    assert f"Worker {world.workers[0].worker.id} has HOLD_ABOVE=none." in problem["guidance"]


def test_help_has_headings_and_examples(world):
    assert "Fix something:\n  pause" in world.command("--help").out
    assert "Example:\n    caserelay resend --state failed" in world.command("resend", "--help").out
