from datetime import timedelta

import pytest
from simple_salesforce import Salesforce, format_soql

from tests.simulator.conftest import ids_of, refusal, write_keys


def values(sf, soql):
    [record] = sf.query(soql)["records"]
    return list(record.values())[1:]


def test_editions(org, sf):
    soql = "SELECT IsSandbox, OrganizationType FROM Organization"
    assert values(sf, soql) == [True, "Enterprise Edition"]
    org.is_sandbox, org.organization_type = False, "Developer Edition"
    assert values(sf, soql) == [False, "Developer Edition"]


def test_closures_that_send_no_message(sim, org, sf, clock):
    soql = "SELECT IsActive FROM FlowDefinitionView WHERE ApiName = 'Caserelay_Case_Closed'"
    org.view_setup, org.users_without_outbound_messages = True, {org.partner}
    stamped = org.case(org.create_cases(1, by=org.partner, status="Closed")[0])
    assert (values(sf, soql), stamped["Caserelay_Closed_By__c"]) == ([True], org.partner)
    org.flow_active = False
    bare = org.case(org.create_cases(1, status="Closed")[0])
    assert (values(sf, soql), bare["Caserelay_Closed_By__c"], bare["ClosedDate"]) == (
        [False],
        None,
        clock.now,
    )
    assert (len(org.closures), sim.outbox.pending) == (2, 0)


def test_view_all(org, sf):
    org.view_setup = True
    on_case = (
        "SELECT PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType = 'Case' AND ParentId IN"
        f" (SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = '{org.integration_user}')"
    )
    on_users = "SELECT PermissionsViewAllUsers FROM UserPermissionAccess"
    [other], [own] = org.create_cases(1), org.create_cases(1, OwnerId=org.integration_user)
    org.close([other, own])
    assert values(sf, on_case) == values(sf, on_users) == [True]
    org.view_all_cases = org.view_all_users = False
    assert values(sf, on_case) == values(sf, on_users) == [False]
    assert values(sf, "SELECT Id FROM Case") == values(sf, "SELECT CaseId FROM CaseHistory") == [own]
    assert ids_of(sf, "SELECT Id FROM User") == [org.integration_user]
    assert write_keys(sf, {other: "k", own: "k"}) == ["INSUFFICIENT_ACCESS_OR_READONLY", True]
    org.view_setup = False
    assert (refusal(sf.query, on_case), values(sf, on_users)) == ((400, "INVALID_TYPE"), [False])


def test_a_rejected_session_needs_a_new_login(org, sf, session):
    org.reject_sessions()
    assert (refusal(sf.query, "SELECT Id FROM Case"), org.logins) == ((401, "INVALID_AUTH_HEADER"), 1)
    again = Salesforce(
        consumer_key=org.client_id, consumer_secret=org.client_secret, domain="acme.my", session=session
    )
    assert ids_of(again, "SELECT Id FROM Organization") == [org.id]


def test_translated_statuses(org, sf):
    org.status_translations = {"Closed": "Geschlossen"}
    org.close(org.create_cases(1))
    assert values(sf, "SELECT NewValue FROM CaseHistory WHERE Case.Status = 'Closed'") == ["Geschlossen"]
    assert values(sf, "SELECT MasterLabel FROM CaseStatus WHERE ApiName = 'Closed'") == ["Closed"]
    [status] = [field for field in sf.Case.describe()["fields"] if field["name"] == "Status"]
    assert {each["value"]: each["label"] for each in status["picklistValues"]}["Closed"] == "Geschlossen"


@pytest.fixture
def cases(org, clock):
    """Four Cases closed on each of three days, in an org whose indexes serve five rows."""
    org.large_objects, org.index_limit = {"Case", "CaseHistory"}, 5
    cases = []
    for days in range(3):
        at = clock.now - timedelta(days=days)
        cases += org.create_cases(4, at=at)
        org.close(cases[-4:], at=at)
    return cases


def test_selective_queries_are_answered(org, sf, cases):
    org.history_date_indexed = True
    for rest, rows in {
        "Case LIMIT 1": 1,
        "Case WHERE SystemModstamp = TODAY AND IsClosed = true": 4,
        "Case WHERE (SystemModstamp >= YESTERDAY AND IsClosed = true) AND SystemModstamp < TODAY": 4,
        f"Case WHERE CreatedDate = TODAY OR Id = '{cases[-1]}'": 5,
        format_soql("CaseHistory WHERE CaseId IN {}", cases): 12,
        "CaseHistory WHERE CreatedDate = TODAY": 4,
    }.items():
        assert len(ids_of(sf, f"SELECT Id FROM {rest}")) == rows, rest


def test_unselective_queries_time_out(org, sf, cases):
    for rest in (
        "Case",
        "Case ORDER BY Id LIMIT 1",
        "Case WHERE SystemModstamp >= YESTERDAY ORDER BY SystemModstamp LIMIT 1",
        "Case WHERE ClosedDate = TODAY",
        "Case WHERE Caserelay_Closed_At__c = TODAY",
        "Case WHERE SystemModstamp = TODAY OR ClosedDate = TODAY",
        "Case WHERE ParentId != null",
        f"Case WHERE RecordTypeId = '{org.record_types['Support']}'",
        "CaseHistory WHERE CreatedDate = TODAY",
        "User WHERE Id IN (SELECT OwnerId FROM Case)",
    ):
        assert refusal(sf.query, f"SELECT Id FROM {rest}") == (400, "QUERY_TIMEOUT"), rest
