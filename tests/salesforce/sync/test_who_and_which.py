"""Which users are people, which Cases pass the filter, and what the console asks Salesforce."""

import pytest
from simple_salesforce.exceptions import SalesforceMalformedRequest

from app.salesforce.sync import users
from app.simulator.org import AGENTFORCE_LICENCE, INTEGRATION_LICENCE
from tests.reports.conftest import console_of


@pytest.mark.parametrize(
    ("types", "credited"),
    [("Standard", []), ("Standard,Agentforce", ["bot"]), ("standard,integration", ["other", "ours"])],
)
def test_robots_with_the_type_standard_are_told_by_their_licence(world, types, credited):
    org = world.org
    org.edit_user(org.integration_user, ProfileId=org.records("User", Id=org.agents[0])[0]["ProfileId"])
    robots = {
        "bot": org.add_user(licence=AGENTFORCE_LICENCE),
        "other": org.add_user(licence=INTEGRATION_LICENCE),
        "ours": org.integration_user,
    }
    world.start(agent_user_types=types)
    for user in robots.values():
        world.close_cases(by=user)
    world.let_pass(seconds=70, step=7)
    assert {request.agent_id for request in world.workforce.requests} == {robots[name] for name in credited}
    assert "Agentforce agents and integration users are told" in doctor(world).out


def test_an_org_that_hides_licences_still_works_and_doctor_says_so(world):
    world.org.hidden_objects.add("Profile")
    world.start()
    [case] = world.close_cases()
    world.let_pass(seconds=35, step=7)
    assert world.callout(case)["state"] == "delivered"
    assert "does not show users' licences" in " ".join(doctor(world).out.split())


@pytest.mark.parametrize(
    "condition",
    [
        "Origin = 'Web' AND AccountId IN (SELECT Id FROM Account WHERE Type = 'Customer')",
        "AccountId IN ( select Id FROM Account WHERE Type = 'Customer') AND (Origin = 'Web' OR Type = 'x')",
        "Subject = '(SELECT ' OR (Origin = 'Web' AND Account.Type = 'Customer')",
    ],
)
def test_a_filter_may_have_a_subquery_beside_another_condition(world, condition):
    customer, partner = (world.org.add_record("Account", Type=each) for each in ("Customer", "Partner"))
    world.start(case_filter=condition)
    wanted = world.close_cases(AccountId=customer, Origin="Web")
    world.close_cases(AccountId=partner, Origin="Web")
    world.close_cases(AccountId=customer, Origin="Phone")
    world.let_pass(seconds=70, step=7)
    assert [request.case_id for request in world.workforce.requests] == wanted


def test_the_simulator_refuses_a_subquery_in_parentheses_beside_a_condition(sim):
    nested = "Origin = 'Web' AND (Priority = 'High' AND AccountId IN (SELECT Id FROM Account))"
    with pytest.raises(SalesforceMalformedRequest, match="only allowed at the top level"):
        sim.salesforce().query(f"SELECT Id FROM Case WHERE {nested}")


def test_every_callout_of_a_hidden_user_is_released_behind_those_that_stay_held(world, monkeypatch):
    monkeypatch.setattr(users, "RECHECKED", 20)
    org = world.org
    org.hidden_users = set(org.agents[:2])
    world.start()
    world.close_cases(30, org.agents[0])
    world.close_cases(30, org.agents[1])
    world.let_pass(seconds=70, step=7)
    org.hidden_users = {org.agents[0]}
    world.let_pass(minutes=22, step=7)
    assert (world.count("held"), world.count("delivered")) == (30, 30)


def test_the_console_shows_a_closure_that_only_salesforce_knows_beside_one_on_record(world):
    world.start()
    [case] = world.close_cases()
    world.let_pass(seconds=40, step=5)
    world.org.reopen(case)
    world.let_pass(seconds=5)
    world.org.close(case, world.org.customer)
    shown = console_of(world).read("/callouts", q=case)
    assert (shown.count("It was closed on"), "Customer 01" in shown) == (2, True)


def doctor(world):
    """The world's API answers only as simulated time passes, so that check can only time out."""
    return world.command("doctor", workforce_timeout=0.1)
