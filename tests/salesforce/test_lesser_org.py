"""An org that lacks or hides what is optional still gets its closures sent, and passes both checks."""

import pytest

from app.salesforce.setup.selftest import trial
from app.simulator.faults import ApiError
from app.simulator.reads import Reads
from tests.support.marks import on_sqlite
from tests.support.relay import environment
from tests.support.waiting import until

pytestmark = on_sqlite

REFUSED = ("(SELECT", "RecordType.", "SortOrder", "OrganizationType", "FlowDefinitionView")


@pytest.fixture(autouse=True)
def lesser_org(sim, monkeypatch):
    query, describe = Reads.query, Reads.describe

    def refusing(self, root, soql, **options):
        if any(words in soql for words in REFUSED):
            raise ApiError("MALFORMED_QUERY", "unexpected token")
        return query(self, root, soql, **options)

    def names_only(self, sobject):
        return {"fields": [{"name": field["name"]} for field in describe(self, sobject)["fields"]]}

    monkeypatch.setattr(Reads, "query", refusing)
    monkeypatch.setattr(Reads, "describe", names_only)
    sim.org.hidden_objects = {"UserPermissionAccess"}
    sim.org.hidden_fields = {"User.Email", "Case.OwnerId"}


def test_a_closure_is_sent_and_gets_its_key(connect, sim):
    sim.org.hidden_objects |= {"CaseStatus", "CaseHistory"}
    sim.org.hidden_fields.add("User.SystemModstamp")
    connect()
    sim.org.close(cases := sim.org.create_cases(1))
    until(lambda: sim.org.case(cases[0]).get("Secret_Key__c"))
    assert [request.case_id for request in sim.workforce.requests] == cases


def test_doctor_only_warns_of_what_it_cannot_check(sim, database_url, caserelay):
    sim.org.close(sim.org.create_cases(1))
    ran = caserelay(environment(sim, database_url, org=True), "doctor", "--json")
    unchecked = {each["check"] for each in ran.json() if each["detail"].startswith("not checked")}
    assert (ran.code, unchecked) == (0, {"Flow", "View All Users"})
    assert "closer" in {each["check"] for each in ran.json()}


def test_selftest_skips_what_it_cannot_try(sim, service, database_url, caserelay, clock, monkeypatch):
    monkeypatch.setattr(trial, "let_a_second_pass", lambda: clock.advance(seconds=3))
    monkeypatch.setattr(trial, "BULK", 2)
    ran = caserelay(environment(sim, database_url, org=True), "selftest", "--json")
    untried = {each["name"] for each in ran.json()["assumptions"] if each["result"] != "confirmed"}
    assert (ran.code, untried) == (0, {"view_all", "flow", "owner", "message"})
