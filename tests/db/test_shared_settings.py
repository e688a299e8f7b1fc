"""The workers' settings are the truth, and a changed rule applies to what waits."""

from collections import Counter
from datetime import timedelta

import pytest

from app.core.times import iso
from app.simulator import Reply
from tests.support.marks import on_sqlite

NEW_FIELDS = '{"ticket": "Id", "employee": "Agent.Id"}'


def settle(world):
    world.let_pass(seconds=90, step=7)


def sent(world):
    return Counter(request.case_id for request in world.workforce.accepted)


def setting_lines(world):
    return [line["detail"] for line in world.api("audit")["items"] if line["action"] == "setting"]


def backfill(world):
    ran = world.command("backfill", "--since", iso(world.now - timedelta(days=2)), "--yes")
    settle(world)
    return ran


def test_a_rollout_never_mixes_two_apis(world):
    new_api = world.add_api()
    new_api.case_field, new_api.agent_field = "ticket", "employee"
    world.start()
    old = world.workers[0]
    world.close_cases(5)
    world.let_pass(seconds=1)
    world.add_worker(workforce_url=new_api.url, workforce_fields=NEW_FIELDS)
    world.let_pass(seconds=1)
    world.close_cases(10)
    world.let_pass(seconds=100, step=7)
    assert world.problems() == [] and "WORKFORCE_URL, WORKFORCE_FIELDS" in world.health()
    world.let_pass(seconds=30, step=7)
    assert world.problems() == ["settings_differ"] and "WORKFORCE_URL, WORKFORCE_FIELDS" in world.health()

    world.stop(old)
    world.let_pass(seconds=1)
    assert (len(world.workforce.requests), len(new_api.requests), world.count("delivered")) == (5, 10, 15)
    assert world.problems() == []


@on_sqlite
def test_workers_that_differ_only_in_the_order_of_the_fields_are_named(world):
    world.start(org=False, alert_after=5)
    world.add_worker(workforce_fields='{"agentid": "Agent.Id", "id": "Id"}')
    world.let_pass(seconds=6)
    assert world.problems() == ["settings_differ"] and "WORKFORCE_FIELDS" in world.health()


def test_a_stray_worker_changes_nothing(world):
    world.start()
    before = setting_lines(world)
    stray = world.add_worker(ignored_agents=world.org.agents[0], max_running_jobs=1)
    world.let_pass(seconds=1)
    world.close_cases(by=world.org.agents[0])
    world.kill(stray)
    world.let_pass(seconds=20)
    assert (world.count("delivered"), setting_lines(world)) == (1, before)


def test_a_dead_stray_does_not_take_over_when_the_real_worker_restarts(world):
    world.start()
    world.act("pause")
    world.close_cases(by=world.org.agents[0])
    before = setting_lines(world)
    stray = world.add_worker(ignored_agents=world.org.agents[0])
    world.let_pass(seconds=1)
    world.kill(stray)
    world.start()
    world.act("resume")
    world.let_pass(seconds=20)
    assert (world.count("delivered"), setting_lines(world)) == (1, before)


@on_sqlite
def test_a_backfill_is_refused_until_the_corrected_rules_are_in_force(world):
    world.start(case_filter="Origin = 'Pigeon'")
    cases = world.close_cases()
    settle(world)
    world.kill()
    world.start()
    refused = backfill(world)
    assert refused.code == 1 and "CASE_FILTER" in refused.err
    backfill(world)
    assert sent(world) == Counter(cases)


def test_a_dead_workers_rules_do_not_judge_what_reconcile_finds_after_the_downtime(world):
    world.start(ignored_agents=world.org.agents[0])
    world.kill()
    world.org.close(cases := world.org.create_cases(2), by=world.org.agents[0])
    world.skip(days=1)
    world.start()
    settle(world)
    assert sent(world) == Counter(cases)


def test_a_setting_that_is_left_out_has_its_default_and_each_change_is_audited(world):
    world.start(workforce_fields=NEW_FIELDS, case_filter="Origin = 'Web'", max_running_jobs=3)
    world.start()
    in_force = world.api("stats")["shared_settings"]
    assert (in_force["CASE_FILTER"], in_force["MAX_RUNNING_JOBS"]) == ("none", "50")
    assert "CASE_FILTER: from Origin = 'Web' to none" in setting_lines(world)
    world.close_cases()
    world.let_pass(seconds=1)
    assert set(world.workforce.accepted[0].fields) == {"id", "agentid"}


def test_a_changed_address_is_audited_without_its_credentials(world):
    world.start()
    world.start(workforce_url="https://relay:pass-word@127.0.0.1:1/closed?key=k3y")
    line = setting_lines(world)[0]
    assert line.startswith(f"WORKFORCE_URL: from {world.workforce.url} to https://127.0.0.1:1/closed?key=")
    assert not any(secret in line + world.get("/metrics").text for secret in ("pass-word", "k3y"))


def test_a_web_process_goes_by_its_own_settings_only_until_a_worker_has_stored_some(world):
    world.start(workers=0, max_running_jobs=3)
    world.start(workers=0, max_running_jobs=4)
    assert world.api("stats")["limit"] == 4
    world.add_worker(max_running_jobs=5)
    world.let_pass(seconds=1)
    assert world.api("stats")["limit"] == 5


def test_preview_uses_my_settings_and_says_what_the_service_has(world):
    world.start()
    world.act("pause")
    [case] = world.close_cases()
    shown = world.command("preview", case, workforce_fields=NEW_FIELDS).out
    assert f"ticket={case}" in shown and 'The service has {"id": "Id", "agentid": "Agent.Id"}' in shown


@pytest.mark.parametrize("rule", ["ignored_agents", "case_filter", "start_at", "agent_user_types"])
def test_a_new_rule_stops_what_waits_and_taking_it_back_revives_nothing(world, rule):
    agent = world.org.agents[0]
    world.start()
    world.act("pause")
    world.close_cases(3, by=agent, Origin="Phone")
    world.let_pass(seconds=5)
    value = {
        "ignored_agents": agent,
        "case_filter": "Origin = 'Web'",
        "start_at": iso(world.now),
        "agent_user_types": "PowerPartner",
    }[rule]
    world.start(**{rule: value})
    world.act("resume")
    settle(world)
    world.start()
    settle(world)
    assert (world.count("cancelled"), world.workforce.requests) == (3, [])

    backfill(world)
    assert list(sent(world).values()) == [1, 1, 1]


def test_a_new_rule_spares_a_resend_and_what_the_api_may_have_counted(world):
    agent = world.org.agents[0]
    world.start(retry_delays="40")
    world.workforce.script(Reply(504), Reply(422), Reply(500))
    cases = [world.close_cases(by=agent)[0] for _ in range(3) if world.let_pass(seconds=1) is None]
    world.let_pass(seconds=1)
    world.act("pause")
    world.act("callouts/2/resend").raise_for_status()
    world.start(ignored_agents=agent)
    world.act("resume")
    settle(world)
    assert [world.callout(case)["state"] for case in cases] == ["delivered", "delivered", "cancelled"]


def test_a_new_mapping_releases_what_a_field_held_also_after_a_resend(world):
    world.org.edit_user(agent := world.org.agents[0], Email=None)
    world.start(workforce_fields='{"id": "Id", "agentid": "Agent.Email"}')
    world.close_cases(2, by=agent)
    settle(world)
    world.act("callouts/1/resend").raise_for_status()
    settle(world)
    assert world.count("held") == 2
    world.start()
    assert world.count("delivered") == 2


def test_a_new_agent_field_credits_what_waits(world):
    closer, owner = world.org.agents[:2]
    world.start(agent_field="CreatedById")
    world.act("pause")
    world.close_cases(by=closer, OwnerId=owner)
    settle(world)
    world.start(agent_field="OwnerId")
    world.act("resume")
    settle(world)
    assert [request.agent_id for request in world.workforce.requests] == [owner]


def test_a_mistyped_start_at_is_mended_by_a_backfill_but_an_operators_cancel_is_final(world):
    world.start()
    world.act("pause")
    cancelled, *waiting = world.close_cases(6)
    world.act(f"callouts/{world.callout(cancelled)['id']}/cancel").raise_for_status()
    world.start(start_at="2072-01-01")
    world.act("resume")
    meanwhile = world.close_cases()
    world.let_pass(seconds=5)
    assert world.problems() == ["start_at_ahead"]

    world.start(start_at=iso(world.now - timedelta(days=1)))
    backfill(world)
    assert sent(world) == Counter(waiting + meanwhile)


def test_a_backfill_sends_each_closure_that_a_wrong_filter_left_out(world):
    def close_again(cases):
        world.org.reopen(cases)
        world.let_pass(seconds=5)
        world.org.close(cases)
        world.send_message(cases)
        settle(world)

    world.start()
    keyed = world.close_cases()
    settle(world)
    world.start(case_filter="Origin = 'Pigeon'")
    twice = world.close_cases()
    settle(world)
    close_again(keyed + twice)
    assert sent(world) == Counter(keyed)

    world.start()
    backfill(world)
    assert sent(world) == Counter(2 * keyed + 2 * twice)
    backfill(world)
    assert sent(world).total() == 4


def test_a_backfill_leaves_to_apex_what_has_a_key_and_no_receipt(world):
    by_apex, lost, closed_again = cases = world.org.create_cases(3)
    world.org.close(cases)
    world.org.edit([by_apex, closed_again], Secret_Key__c="from the old system")
    world.skip(hours=1)
    world.start()
    world.org.reopen(closed_again)
    world.let_pass(seconds=5)
    world.org.close(closed_again)
    world.send_message([closed_again])
    settle(world)
    world.org.edit(by_apex, Subject="Edited since")

    backfill(world)
    assert sent(world) == Counter([lost, closed_again])


def test_a_web_process_without_the_orgs_login_leaves_customers_out(world):
    customer = world.org.add_user("CspLitePortal")
    world.start(org=False, workers=0)
    world.close_cases(by=customer)
    world.add_worker(org=True)
    world.let_pass(seconds=1)
    world.close_cases(by=customer)
    settle(world)
    assert world.workforce.requests == []


@pytest.mark.parametrize(
    ("change", "distinct"),
    [
        ({}, 1),
        ({"workforce_encoding": "json"}, 2),
        ({"workforce_fields": '{"id": "Id", "agentid": "Agent.Id", "at": "ClosedAt"}'}, 2),
    ],
)
@on_sqlite
def test_a_changed_body_gets_a_new_idempotency_key_also_after_an_unknown_attempt(world, change, distinct):
    world.start()
    world.workforce.script(Reply(504))
    world.close_cases()
    world.let_pass(seconds=1)
    world.start(**change)
    world.let_pass(seconds=10)
    requests = world.workforce.requests
    assert len(requests) == 2
    assert (
        len({each.idempotency_key for each in requests}) == len({each.body for each in requests}) == distinct
    )


def test_a_difference_from_before_downtime_is_no_problem_at_the_next_start(world):
    world.start(org=False)
    world.add_worker(hold_above=3)
    world.let_pass(seconds=2)
    world.kill(*world.workers)
    world.skip(hours=2)
    world.add_worker()
    world.let_pass(seconds=4)
    assert world.problems() == []
