"""Why was this Case not sent? The console and the commands give one true answer, and their advice works."""

import re
import shlex
from enum import StrEnum

from app.core import reasons
from app.core.wording import WORDING
from app.simulator import Reply
from tests.support.marks import on_sqlite
from tests.support.reading import page_text

REJECTED = Reply(422, {"success": False, "error": "no roster"})


def closures(world, case):
    return world.command("preview", case, "--json").json()["closures"]


def follow(world, closure):
    """Restart with the setting that it advises, and run its command."""
    name, value = re.search(r"set CASERELAY_(\w+)=(\S+) and restart", closure["guidance"]).groups()
    world.start(**world.settings | {name.lower(): value})
    world.command(*shlex.split(closure["steps"][0]["command"])[1:], "--yes")
    world.let_pass(minutes=2)


def close_again(world, case, by):
    world.let_pass(seconds=20)
    world.org.reopen(case)
    world.let_pass(seconds=20)
    world.org.close(case, by)
    world.send_message([case])


def test_every_code_has_its_own_words():
    kinds = [each for each in vars(reasons).values() if isinstance(each, type) and issubclass(each, StrEnum)]
    assert sorted(code for kind in kinds for code in kind) == sorted(WORDING)


def test_a_refused_key_is_told_with_what_to_do(world):
    world.start()
    world.org.validation_rule = "Closed Cases are read-only"
    [case] = world.close_cases()
    world.let_pass(minutes=2)
    text = page_text(world, "/callouts", q=case)
    assert re.search("refused the secret key.*Closed Cases are read-only.*tries again within the hour", text)
    assert "nothing to do" not in text

    world.org.validation_rule = None
    [step] = closures(world, case)[0]["steps"]
    assert world.command(*shlex.split(step["command"])[1:]).code == 0
    world.let_pass(minutes=1)
    assert "was written to the Case. There is nothing to do" in page_text(world, "/callouts", q=case)


def test_a_rejected_forced_resend_leaves_it_counted_for_its_agent(world):
    world.start()
    first, other = world.org.agents[:2]
    [case] = world.close_cases(by=first)
    world.let_pass(minutes=1)
    world.workforce.script(REJECTED)
    world.act("callouts/1/resend", force=True, agent_id=other).raise_for_status()
    world.let_pass(seconds=5)
    told = "by Agent 01 .* delivered, with that user as its agent. Its forced resend failed: .*no roster"
    assert re.search(told, page_text(world, "/callouts", q=case))
    assert re.search(told, page_text(world, "/callouts/1"))
    assert re.search(told, world.command("callouts", "show", 1).out)

    world.act("callouts/1/cancel").raise_for_status()
    assert world.command("void", 1, "--reason", "a test Case").code == 0
    assert "It was sent, with that user as its agent. It was voided" in page_text(world, "/callouts", q=case)


@on_sqlite
def test_a_search_by_number_says_that_the_org_could_not_be_asked(world):
    world.start()
    world.org.create_cases(1)
    world.org.outage = "503"
    text = page_text(world, "/callouts", q="00001001")
    assert ("Salesforce could not be asked" in text, "No such Case" in text) == (True, False)
    for command in (["preview"], ["callouts", "show"]):
        assert "Salesforce could not be asked" in world.command(*command, "00001001").err


def test_the_advice_for_a_customers_closure_keeps_the_agents(world):
    world.start()
    org = world.org
    [case] = world.close_cases(by=org.customer)
    world.let_pass(minutes=2)
    [closure] = closures(world, case)
    assert "CASERELAY_AGENT_USER_TYPES=Standard,CspLitePortal " in closure["advice"]
    assert "every user of the type CspLitePortal is credited as an agent, Customer 01" in closure["advice"]
    assert closure["guidance"] in page_text(world, "/callouts", q=case)

    follow(world, closure)
    world.close_cases(by=org.agents[0])
    world.let_pass(seconds=5)
    assert [request.agent_id for request in world.workforce.accepted] == [org.customer, org.agents[0]]


@on_sqlite
def test_the_advice_sends_an_earlier_closure_of_a_case_that_has_its_key(world):
    robot, agent = world.org.agents[:2]
    world.start(ignored_agents=robot)
    [case] = world.close_cases(by=robot)
    close_again(world, case, agent)
    world.let_pass(minutes=2)
    follow(world, closures(world, case)[0])
    assert [request.agent_id for request in world.workforce.accepted] == [agent, robot]
    assert "the Case gets the key of a later closure" in page_text(world, "/callouts/2")


def test_the_timeline_says_that_a_key_was_given_up(world):
    world.start(org=False, storage_key="an old key of some length")
    world.close_cases()
    world.let_pass(seconds=5)
    world.stop()
    assert world.command("give-up-keys", "--yes", storage_key="a new key of some length").code == 0
    world.start(org=False, storage_key="a new key of some length")
    text = page_text(world, "/callouts/1")
    assert ("it was erased, because" in text, "later closure" in text) == (True, False)


def test_the_timeline_tells_of_a_receipt_alone_and_of_a_deleted_case(world):
    world.start(workforce_key_field="none")
    world.close_cases()
    world.let_pass(minutes=1)
    assert "so only the receipt was written" in page_text(world, "/callouts/1")
    world.start()
    world.org.delete(world.close_cases())
    world.let_pass(minutes=2)
    assert "the Case is deleted, so the key was erased" in page_text(world, "/callouts/2")


@on_sqlite
def test_after_a_gap_it_says_what_each_callout_waits_for(world):
    world.start()
    [forced] = world.close_cases()
    world.let_pass(minutes=1)
    world.act("pause")
    world.act("callouts/1/resend", force=True).raise_for_status()
    [waiting] = world.close_cases()
    world.stop()
    world.skip(minutes=10)
    world.org.outage = "503"
    world.start()
    world.act("resume")
    world.let_pass(seconds=5)
    assert "to read the Case's receipt" in page_text(world, "/callouts", q=waiting)
    assert re.search("delivered.*forced resend is held", page_text(world, "/callouts", q=forced))


def test_the_orgs_copy_has_the_reason_in_words(world):
    world.start()
    world.workforce.script(REJECTED)
    world.close_cases()
    world.let_pass(minutes=1)
    sobject = "Caserelay_Callout__c"
    assert [record["Last_Error__c"] for record in world.org.records(sobject)] == ["HTTP 422: no roster"]
    world.act("callouts/1/cancel").raise_for_status()
    world.let_pass(minutes=1)
    assert [record["Last_Error__c"] for record in world.org.records(sobject)] == ["cancelled by operator"]
    assert world.api("callouts/1")["reason_code"] == "by_operator"
