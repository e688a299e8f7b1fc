from tests.simulator.conftest import ids_of, refusal, write_keys

TRIGGER = "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY"


def create(sf, sobject, *records):
    body = {"records": [{"attributes": {"type": sobject}, **record} for record in records]}
    return sf.restful("composite/sobjects", method="POST", json=body)


def delete(sf, *ids, **params):
    return sf.restful("composite/sobjects", {"ids": ",".join(ids), **params}, method="DELETE")


def outcomes(results):
    return [result["success"] or result["errors"][0]["statusCode"] for result in results]


def test_a_case_is_created_closed_and_deleted_as_the_calling_user(sim, org, sf, session, clock):
    assigned = sf.Case.create({"Subject": "one"})["id"]
    session.headers["Sforce-Auto-Assign"] = "FALSE"
    case, closed = (each["id"] for each in create(sf, "Case", {}, {"Status": "Closed"}))
    assert [org.case(each)["OwnerId"] for each in (assigned, case)] == [org.queue_id, org.integration_user]
    sf.Case.update(case, {"Status": "Closed"})
    assert org.closures == [(each, org.integration_user, clock.now) for each in (closed, case)]
    assert (org.case(case)["Caserelay_Closed_By__c"], sim.outbox.pending) == (org.integration_user, 2)
    assert [row["CaseId"] for row in org.records("CaseHistory")] == [case]
    assert sf.Case.delete(assigned) == 204
    assert outcomes(delete(sf, case, assigned, allOrNone="true"))[0] == "ALL_OR_NONE_OPERATION_ROLLED_BACK"
    assert outcomes(delete(sf, case, assigned, "junk")) == [True, "ENTITY_IS_DELETED", "MALFORMED_ID"]
    assert ids_of(sf, "SELECT Id FROM Case") == [closed]


def test_a_deleted_callout_frees_its_key(sf):
    results = create(sf, "Caserelay_Callout__c", {"Key__c": "a"}, {"Key__c": "A"})
    assert outcomes(results) == [True, "DUPLICATE_VALUE"]
    assert outcomes(delete(sf, results[0]["id"])) == [True]
    assert ids_of(sf, "SELECT Id FROM Caserelay_Callout__c") == []
    assert sf.Caserelay_Callout__c.upsert("Key__c/a", {"State__c": "held"}) == 201


def test_rights_to_create_and_delete(org, sf):
    [case] = org.create_cases(1)
    org.uncreatable_objects = org.undeletable_objects = {"Case"}
    assert refusal(sf.Case.create, {"Subject": "one"}) == (400, TRIGGER)
    assert outcomes(delete(sf, case)) == ["INSUFFICIENT_ACCESS_OR_READONLY"]
    described = sf.Case.describe()
    assert (described["createable"], described["deletable"], described["updateable"]) == (False, False, True)


def test_a_trigger_fails_the_whole_save(org, sf):
    bad, *good = org.create_cases(5)
    org.trigger_max_rows, org.trigger_failing_ids = 3, {bad}
    assert write_keys(sf, dict.fromkeys(good, "k")) == [TRIGGER] * 4
    assert write_keys(sf, dict.fromkeys([bad, good[0]], "k")) == [TRIGGER] * 2
    assert refusal(sf.Case.update, bad, {"Subject": "one"}) == (400, TRIGGER)
    assert {case["Secret_Key__c"] for case in org.records("Case")} == {None}
    assert write_keys(sf, dict.fromkeys(good[:3], "k")) == [True] * 3
