from datetime import timedelta

from tests.simulator.conftest import ids_of, refusal


def test_filters_that_people_write(org, sf, clock):
    account = org.add_record("Account", Name="Account 01")
    [support] = org.create_cases(1, Subject="100% done", Origin="Web", AccountId=account)
    [billing] = org.create_cases(
        1,
        by=org.customer,
        at=clock.now - timedelta(days=1),
        Subject="1000 done",
        RecordTypeId=org.record_types["Billing"],
        OwnerId=org.agents[1],
        ParentId=support,
    )
    org.close(support, by=org.guest)
    for where, expected in {
        "RecordType.DeveloperName = 'support'": [support],
        "Case.RecordType.Name NOT IN ('Support', 'Internal')": [billing],
        "Owner.Type = 'queue'": [support],
        "Owner.Type = 'user' AND Owner.Name LIKE 'agent 0_'": [billing],
        "CreatedBy.UserType <> 'Standard'": [billing],
        "LastModifiedBy.UserType = 'Guest' AND Caserelay_Closed_By__r.IsActive = true": [support],
        "Parent.Account.Name = 'Account 01'": [billing],
        "Account.Name != 'Account 01'": [billing],
        r"Subject LIKE '100\%%'": [support],
        "NOT Origin LIKE 'W%'": [billing],
        "IsEscalated = false AND (NOT (Origin = 'Web' OR Origin = 'Phone'))": [billing],
        "Origin IN ('Phone', null)": [billing],
        "Origin NOT IN ('Phone', null)": [support],
        "CreatedDate = TODAY": [support],
        "CreatedDate < TODAY AND CreatedDate = YESTERDAY": [billing],
        "CreatedDate > YESTERDAY": [support],
        "CreatedDate = LAST_N_DAYS:1 AND CreatedDate = THIS_MONTH": [support, billing],
        "ClosedDate != THIS_WEEK": [billing],
        "OwnerId IN (SELECT Id FROM User WHERE Name = 'Agent 02')": [billing],
    }.items():
        assert ids_of(sf, f"SELECT Id FROM Case WHERE {where} ORDER BY CaseNumber") == expected, where


def test_parents_nest_in_the_reply(org, sf):
    org.create_cases(1)
    soql = "SELECT owner.type, Owner.Name, RecordType.DeveloperName, Parent.Owner.Name FROM Case"
    [case] = sf.query(soql)["records"]
    owner = case["Owner"]
    assert (owner["attributes"]["type"], owner["Type"], owner["Name"]) == ("Name", "Queue", "Support Queue")
    assert (case["RecordType"]["DeveloperName"], case["Parent"]) == ("Support", None)


def test_counts_by_group(org, sf):
    org.create_cases(2)
    org.create_cases(3, RecordTypeId=org.record_types["Internal"])
    rows = sf.query(
        "SELECT RecordType.DeveloperName, COUNT(Id), COUNT(Origin) origins FROM Case"
        " GROUP BY RecordType.DeveloperName ORDER BY COUNT(Id) DESC"
    )["records"]
    assert [(row["DeveloperName"], row["expr0"], row["origins"]) for row in rows] == [
        ("Internal", 3, 0),
        ("Support", 2, 0),
    ]
    assert rows[0]["attributes"] == {"type": "AggregateResult"}


def test_refused_queries(sf):
    for soql, code in {
        "SELECT Owner.UserType FROM Case": "INVALID_FIELD",
        "SELECT Team__r.Name FROM Case": "INVALID_FIELD",
        "SELECT Id FROM Name": "INVALID_TYPE",
        "SELECT Id FROM Case WHERE Id LIKE '500%'": "INVALID_QUERY_FILTER_OPERATOR",
        "SELECT Id FROM Case WHERE Subject NOT LIKE 'a%'": "MALFORMED_QUERY",
        "SELECT Id FROM Case WHERE (Origin = 'a' OR Origin = 'b' AND Type = 'c')": "MALFORMED_QUERY",
        "SELECT Status, COUNT(Id) FROM Case": "MALFORMED_QUERY",
        "SELECT Status state FROM Case": "MALFORMED_QUERY",
        "SELECT Owner.Name, Account.Name FROM Case GROUP BY Owner.Name, Account.Name": "MALFORMED_QUERY",
        "SELECT COUNT(Id) FROM Case GROUP BY ClosedDate": "INVALID_FIELD",
    }.items():
        assert refusal(sf.query, soql) == (400, code), soql
