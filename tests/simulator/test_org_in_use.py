from datetime import timedelta

import pytest

from app.simulator import Simulator
from tests.simulator.conftest import ids_of, refusal


def custom_fields(sobject):
    return {field["name"] for field in sobject.describe()["fields"] if field["custom"]}


def history(sf):
    rows = sf.query("SELECT OldValue, NewValue, CreatedById, CreatedDate FROM CaseHistory")["records"]
    return {(row["OldValue"], row["NewValue"], row["CreatedById"], row["CreatedDate"][11:19]) for row in rows}


def test_the_ids_of_seed_0_are_stable(org):
    org.add_user()
    assert [org.agents[0], org.integration_user, org.queue_id, *org.create_cases(1)] == [
        "005Qy00000GHEE1IAP",
        "005Qy00000g5tubIAA",
        "00GQy00000GHEE1MAP",
        "500Qy00000GHEE1IAP",
    ]


def test_the_package_and_the_orgs_own_names(org, sf):
    stamps = {"Caserelay_Closed_At__c", "Caserelay_Closed_By__c"}
    assert custom_fields(sf.Case) == {"Secret_Key__c", "Caserelay_Sent_For__c", *stamps}
    assert refusal(sf.query, "SELECT Id FROM Callout__c") == (400, "INVALID_TYPE")
    org.receipts, org.legacy_names = False, True
    assert custom_fields(sf.Case) == {"Secret_Key__c", "Closed_By__c", *stamps}
    [case] = org.create_cases(1)
    sf.Case.update(case, {"Closed_By__c": org.partner})
    org.close(case)
    assert org.case(case)["Closed_By__c"] == org.partner
    own = org.add_record("Callout__c", Case__c=case)
    assert (ids_of(sf, "SELECT Id FROM Callout__c"), org.records("Caserelay_Callout__c")) == ([own], [])


@pytest.mark.parametrize(("prefix", "setting"), [("", "none"), ("Acme_", "Acme_"), ("Caserelay_", None)])
def test_prefixes(prefix, setting):
    with Simulator(prefix=prefix) as sim:
        [case] = sim.org.create_cases(1, status="Closed")
        assert sim.org.case(case)[f"{prefix}Closed_By__c"] == sim.org.agents[0]
        assert sim.org.records(f"{prefix}Callout__c") == []
        assert sim.settings().get("SALESFORCE_PREFIX") == setting


def test_users(org, sf, clock):
    others = ids_of(sf, "SELECT Id FROM User WHERE UserType != 'Standard' ORDER BY UserType")
    assert others == [org.automated_process, org.customer, org.guest, org.partner]
    user = org.add_user(EmployeeNumber="7")
    clock.now += timedelta(minutes=1)
    org.edit_user(user, IsActive=False)
    soql = "SELECT Email, EmployeeNumber, IsActive FROM User WHERE SystemModstamp > 2026-03-04T09:16:00Z"
    [row] = sf.query(soql)["records"]
    assert (row["Email"], row["EmployeeNumber"], row["IsActive"]) == ("user.18@example.com", "7", False)


def test_hidden_rows_are_silently_missing(org, sf):
    shown, hidden = org.create_cases(2, by=org.guest)
    org.close([shown, hidden])
    org.hidden_cases, org.hidden_users = {hidden}, {org.guest}
    [case] = sf.query("SELECT Id, CreatedById, CreatedBy.Name FROM Case")["records"]
    assert (case["Id"], case["CreatedById"], case["CreatedBy"]) == (shown, org.guest, None)
    assert [row["CaseId"] for row in sf.query("SELECT CaseId FROM CaseHistory")["records"]] == [shown]
    assert ids_of(sf, "SELECT Id FROM User WHERE UserType = 'Guest'") == []


def test_a_clone_is_open_and_keeps_the_custom_fields(org, sf, clock):
    [case] = org.create_cases(1, status="Closed", Secret_Key__c="key")
    sf.Case.update(case, {"Caserelay_Sent_For__c": "2026-03-04T09:15:27Z"})
    closed_at, clock.now = clock.now, clock.now + timedelta(hours=1)
    clone = org.case(org.clone(case, by=org.agents[4]))
    assert (clone["IsClosed"], clone["ClosedDate"], clone["CreatedDate"]) == (False, None, clock.now)
    assert clone["Caserelay_Sent_For__c"] == clone["Caserelay_Closed_At__c"] == closed_at
    assert (clone["Secret_Key__c"], clone["CreatedById"]) == ("key", org.agents[4])
    assert history(sf) == set()


def test_a_close_that_a_trigger_undoes_shows_only_in_history(sim, org, sf):
    [case], agent = org.create_cases(1), org.agents[2]
    org.history_skew = timedelta(seconds=-3)
    org.close_and_undo(case, by=agent)
    assert history(sf) == {("New", "Closed", agent, "09:15:24"), ("Closed", "New", agent, "09:15:24")}
    stored = org.case(case)
    assert (stored["Status"], stored["ClosedDate"], stored["Caserelay_Closed_By__c"]) == ("New", None, None)
    assert (org.closures, sim.outbox.pending) == ([], 0)
