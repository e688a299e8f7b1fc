from datetime import timedelta

import pytest
import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from simple_salesforce import Salesforce, format_soql
from simple_salesforce.exceptions import SalesforceAuthenticationFailed, SalesforceError

from app.simulator import Simulator
from app.simulator.ids import full_id
from tests.simulator.conftest import ids_of, refusal, write, write_keys


def test_a_walk_by_id_is_in_byte_order_and_not_in_creation_order(org, sf):
    created, org.page_size = org.create_cases(500), 70
    first = ids_of(sf, "select id from case order by id limit 200")
    rest = ids_of(sf, f"SELECT Id FROM Case WHERE Id > '{first[-1][:15]}' ORDER BY Id")
    assert first + rest == sorted(created) != created
    assert [call.records for call in org.calls[:3]] == [70, 70, 60]
    assert full_id("500xx000000AbCd") == "500xx000000AbCdAAK"


def test_filters(org, sf, clock):
    quoted, closed, deleted = org.create_cases(3)
    org.edit(quoted, Subject="O'Brien \\ OR")
    org.close(closed, at=clock.now - timedelta(minutes=5))
    org.delete(deleted)
    for where, expected in {
        format_soql("Subject = {}", "o'brien \\ or"): [quoted],
        format_soql("Subject != {}", "O'Brien \\ OR"): [closed],
        format_soql("SystemModstamp < {}", clock.now): [closed],
        format_soql("Id IN {} AND (ClosedDate = null OR IsClosed = false)", [quoted, closed]): [quoted],
        "Status NOT IN ('new')": [closed],
    }.items():
        assert ids_of(sf, f"SELECT Id FROM Case WHERE {where}") == expected
    assert ids_of(sf, "SELECT Id FROM Case WHERE IsDeleted = true", include_deleted=True) == [deleted]
    assert sf.query("SELECT COUNT() FROM Case")["totalSize"] == 2


@pytest.mark.parametrize(
    ("soql", "code"),
    [
        ("SELECT Id FROM Case WHERE Secret_Key__c = null", "INVALID_FIELD"),
        ("SELECT Id FROM CaseHistory WHERE NewValue = 'Closed'", "INVALID_FIELD"),
        ("SELECT Id FROM Case WHERE ClosedDate > '2026-03-04T09:15:27Z'", "INVALID_FIELD"),
        ("SELECT Id FROM Case WHERE Id IN ()", "MALFORMED_QUERY"),
        ("SELECT Id FROM Case WHERE Id = '500xx000000abcdAAK'", "INVALID_QUERY_FILTER_OPERATOR"),
        ("SELECT Id FROM Case WHERE IsClosed = true AND Subject = 'a' OR Subject = 'b'", "MALFORMED_QUERY"),
        ("SELECT Id FROM Case OFFSET 2001", "NUMBER_OUTSIDE_VALID_RANGE"),
        ("SELECT Caserelay_Closed_By__c FROM Case", "INVALID_FIELD"),
        ("SELECT OwnerId FROM Case", "INVALID_FIELD"),
        ("SELECT Id FROM Caserelay_Callout__c", "INVALID_TYPE"),
    ],
)
def test_refused_queries(org, sf, soql, code):
    org.stamps, org.hidden_fields, org.hidden_objects = False, {"OwnerId"}, {"Caserelay_Callout__c"}
    assert refusal(sf.query, soql) == (400, code)


def test_a_long_list_of_ids_does_not_fit_the_uri(org, sf):
    with pytest.raises(SalesforceError) as raised:
        sf.query(format_soql("SELECT Id FROM Case WHERE Id IN {}", org.create_cases(700)))
    assert raised.value.status == 414


def test_a_reopen_leaves_the_stamps_and_history_holds_labels(org, sf, clock):
    case, duplicate = org.create_cases(2)
    org.close(case, by=org.agents[3], status="Closed_No_Response")
    org.close(case)
    org.reopen(case)
    org.merge(duplicate, case)
    assert org.closures == [(case, org.agents[3], clock.now)]
    assert (org.case(duplicate)["IsClosed"], org.case(duplicate)["MasterRecordId"]) == (True, case)
    [record] = sf.query(f"SELECT ClosedDate, Caserelay_Closed_At__c FROM Case WHERE Id = '{case}'")["records"]
    assert (record["ClosedDate"], record["Caserelay_Closed_At__c"]) == (None, "2026-03-04T09:15:27.000+0000")
    [line] = sf.query(f"SELECT NewValue FROM CaseHistory WHERE CreatedById = '{org.agents[3]}'")["records"]
    assert line["NewValue"] == "Closed - No Response"


def test_closed_date_switches(org, clock):
    [case], first = org.create_cases(1, status="Closed"), clock.now
    org.reopen_clears_closed_date = org.reclose_moves_closed_date = False
    clock.now += timedelta(hours=1)
    org.reopen(case)
    org.close(case)
    assert org.case(case)["ClosedDate"] == first
    org.closed_to_closed_moves_closed_date = True
    org.close(case, status="Resolved")
    assert org.case(case)["ClosedDate"] == clock.now


def test_a_write_moves_the_owner_unless_told_not_to(org, sf, session):
    moved, kept = org.create_cases(2, OwnerId=org.agents[1])
    sf.Case.update(moved, {"Secret_Key__c": "one"})
    session.headers["Sforce-Auto-Assign"] = "FALSE"
    assert write_keys(sf, {kept: "two"}) == [True]
    assert org.case(moved)["OwnerId"] != org.case(kept)["OwnerId"] == org.agents[1]
    assert (org.case(kept)["Secret_Key__c"], org.case(kept)["LastModifiedById"]) == (
        "two",
        org.integration_user,
    )
    assert {row["Secret_Key__c"] for row in sf.query("SELECT Secret_Key__c FROM Case")["records"]} == {"***"}


def test_records_of_a_collection_fail_alone(org, sf):
    good, locked, deleted, long = org.create_cases(4)
    org.locked_ids.add(locked)
    org.delete(deleted)
    keys = {good: "k", locked: "k", deleted: "k", long: "k" * 176}
    assert write_keys(sf, keys, allOrNone=True)[0] == "ALL_OR_NONE_OPERATION_ROLLED_BACK"
    assert org.case(good)["Secret_Key__c"] is None
    assert write_keys(sf, keys) == [True, "UNABLE_TO_LOCK_ROW", "ENTITY_IS_DELETED", "STRING_TOO_LONG"]
    org.validation_rule = "Closed Cases are read-only"
    assert write_keys(sf, {good: "k"}) == ["FIELD_CUSTOM_VALIDATION_EXCEPTION"]
    org.read_only_fields.add("Case.Secret_Key__c")
    assert write_keys(sf, {good: "k"}) == ["INVALID_FIELD_FOR_INSERT_UPDATE"]
    [key] = [field for field in sf.Case.describe()["fields"] if field["type"] == "encryptedstring"]
    assert not key["encrypted"]
    assert (key["length"], key["updateable"]) == (175, False)


def test_upsert_by_external_id(org, sf):
    def upsert(*keys, **fields):
        results = write(
            sf,
            "/Caserelay_Callout__c/Key__c",
            "Caserelay_Callout__c",
            [{"Key__c": key, **fields} for key in keys],
        )
        return [each["created"] if each["success"] else each["errors"][0]["statusCode"] for each in results]

    assert upsert("a", "b", "b", State__c="held") == [True, "DUPLICATE_VALUE", "DUPLICATE_VALUE"]
    org.tick_resend("a")
    assert upsert("a", Attempts__c=3, Last_Attempt_At__c="2026-03-04T09:15:27Z") == [False]
    [row] = sf.query("SELECT State__c, Attempts__c FROM Caserelay_Callout__c WHERE Resend__c = true")[
        "records"
    ]
    assert (row["State__c"], row["Attempts__c"]) == ("held", 3.0)
    assert sf.Caserelay_Callout__c.upsert("Key__c/c", {"State__c": "failed"}) == 201
    assert [record["Key__c"] for record in org.records("Caserelay_Callout__c")] == ["a", "c"]


def test_sessions_expire_and_the_allowance_runs_out(org, sf, clock):
    org.api_limit = 2
    org.expire_sessions()
    assert ids_of(sf, "SELECT Id FROM Organization") == [org.id]
    clock.now += org.session_lifetime
    assert sf.restful("limits")["DailyApiRequests"] == {"Max": 2, "Remaining": 0}
    assert (org.logins, sf.api_usage["api-usage"]) == (3, (2, 2))
    assert refusal(sf.restful, "limits") == (403, "REQUEST_LIMIT_EXCEEDED")


def test_faults(org, sf):
    [case] = org.create_cases(1)
    for kind, error in {
        "503": SalesforceError,
        "drop": requests.ConnectionError,
        "hang": requests.Timeout,
    }.items():
        org.fail_next(kind)
        with pytest.raises(error):
            sf.query("SELECT Id FROM Case", timeout=0.2 if kind == "hang" else 20)
    org.fail_next("lock")
    assert ids_of(sf, "SELECT Id FROM Case") == [case]
    assert refusal(write_keys, sf, {case: "k"}) == (400, "UNABLE_TO_LOCK_ROW")
    assert write_keys(sf, {case: "k"}) == [True]


@pytest.mark.filterwarnings(r"ignore:\s*If your connected app policy")
def test_logins_are_checked(org, session):
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    org.jwt_public_key = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    signed = {
        "username": org.username,
        "consumer_key": org.client_id,
        "privatekey": private,
        "domain": "test",
    }
    assert ids_of(Salesforce(**signed, session=session), "SELECT Id FROM Organization") == [org.id]
    for wrong in (
        signed | {"username": "other@example.com"},
        signed | {"domain": "elsewhere"},
        signed | {"domain": "login"},
        {"consumer_key": org.client_id, "consumer_secret": "wrong", "domain": "acme.my"},
    ):
        with pytest.raises(SalesforceAuthenticationFailed):
            Salesforce(**wrong, session=session)
    org.is_sandbox = False
    assert Salesforce(**signed | {"domain": "login"}, session=session).session_id in org.sessions
    with pytest.raises(SalesforceAuthenticationFailed, match="audience"):
        Salesforce(**signed, session=session)


def test_a_port_in_use_is_reported(org):
    with pytest.raises(OSError, match="in use"), Simulator(workforce_port=int(org.url.rpartition(":")[2])):
        pass
