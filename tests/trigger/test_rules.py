"""The rules as a table: an event, and what is made of it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from app.core.times import iso
from app.intake import read_json, read_outbound
from app.simulator import outbound_message
from app.trigger.facts import Fact, FactKind
from app.trigger.policy import Policy
from app.trigger.rules import NO_DATE, Ignored, Unclear, judge
from tests.support.events import AGENT_A as A
from tests.support.events import AGENT_B as B
from tests.support.events import ORG, QUEUE, case_id, change_event, closed, webhook

T = datetime(2026, 3, 4, 9, 15, 27, tzinfo=UTC)
NOW = T + timedelta(hours=5)
ID = [case_id(1)]


def at(seconds):
    return iso(T + timedelta(seconds=seconds))


def case(**fields):
    return closed(1, T, **fields)


def reopened(**fields):
    return case(IsClosed=False, Status="Working", ClosedDate=None, LastModifiedDate=at(60), **fields)


def rule(event, **policy):
    (change,) = read_json(json.dumps(event).encode(), ORG)
    match judge(change, Policy(NOW, **policy)):
        case Fact() as fact:
            estimate = "" if fact.kind is FactKind.CLOSED else "about "
            return f"{estimate}{(fact.at - T).total_seconds():+.0f}", fact.user_id, fact.basis
        case Ignored(why):
            return why
        case Unclear(missing):
            return missing


STAMPS = {"Caserelay_Closed_At__c": at(0), "Caserelay_Closed_By__c": B}
ENRICHED = {"Status": "Resolved", "IsClosed": True, "ClosedDate": at(0), "LastModifiedDate": at(90)}

CLOSURES = {
    "a closed record": (case(), ("+0", A, "last_modified_by")),
    "IsClosed outranks the status": (case(Status="Resolved"), ("+0", A, "last_modified_by")),
    "status alone, in any case": (case(IsClosed=None, Status="CLOSED"), ("+0", A, "last_modified_by")),
    "modified 2 s later": (case(LastModifiedDate=at(2)), ("+0", A, "last_modified_by")),
    "modified 3 s later": (case(LastModifiedDate=at(3)), ("+0", None, None)),
    "a queue is no agent": (case(by=QUEUE), ("+0", None, None)),
    "stamps": (case(**STAMPS), ("+0", B, "closed_by")),
    "stamps after a reopen": (reopened(**STAMPS), ("+0", B, "closed_by")),
    "stamps of an earlier closure": (
        case(Caserelay_Closed_At__c=at(-60), Caserelay_Closed_By__c=B),
        ("+0", A, "last_modified_by"),
    ),
    "the org's own Closed_By__c": (case(Closed_By__c=B), ("+0", A, "last_modified_by")),
    "created closed, then edited": (
        case(CreatedDate=at(-1), CreatedById=B, LastModifiedDate=at(60)),
        ("+0", B, "created_by"),
    ),
    "webhook": (webhook(case(), by=B), ("+0", B, "change_user")),
    "webhook with stamps": (webhook(case(**STAMPS)), ("+0", B, "closed_by")),
    "webhook insert": ({"new": [case()], "old": [], "userId": B}, ("+0", B, "change_user")),
    "webhook undelete": (
        {"new": [case(LastModifiedDate=at(90))], "old": [], "userId": B},
        ("+0", None, None),
    ),
    "change event": (change_event(ID, T, B), ("+0", B, "change_user")),
    "slow commit": (
        change_event(ID, T + timedelta(minutes=5), B, IsClosed=True, ClosedDate=at(0)),
        ("+0", B, "change_user"),
    ),
    "change event with stamps": (change_event(ID, T, A, **case(**STAMPS)), ("+0", B, "closed_by")),
    "enriched with this closure's stamps": (
        change_event(ID, T, A, changed=["IsClosed"], **case(**STAMPS)),
        ("+0", B, "closed_by"),
    ),
    "enriched with a later closer": (
        change_event(ID, T, A, changed=["IsClosed", "Caserelay_Closed_At__c"], **case(**STAMPS)),
        ("+0", A, "change_user"),
    ),
    "enriched with a later closure's stamps": (
        change_event(
            ID, T, A, changed=["0x0A"], **case(Caserelay_Closed_At__c=at(600), Caserelay_Closed_By__c=B)
        ),
        ("+0", A, "change_user"),
    ),
    "created closed": (change_event(ID, T, B, "CREATE", changed=[]), ("+0", B, "change_user")),
    "bitmap": (change_event(ID, T, B, changed=["0x0A"]), ("+0", B, "change_user")),
    "bitmap over enriched fields": (
        change_event(ID, NOW, B, changed=["0x0A"], **ENRICHED),
        ("+0", None, None),
    ),
    "a change to the only closed status": (
        change_event(ID, T, B, Status="Closed"),
        ("about +0", B, "change_user"),
    ),
    "an undated move": (webhook(case(ClosedDate=None), B), ("about +0", B, "change_user")),
    "only an old and a new status": (
        {"new": [{"Id": ID[0], "Status": "Closed"}], "old": [{"Id": ID[0], "Status": "New"}], "userId": B},
        ("about +18000", B, "change_user"),
    ),
}

IGNORED = {
    "open": (reopened(), "open"),
    "open, with ClosedDate left": (case(IsClosed=False), "open"),
    "a clone with copied stamps": (reopened(CreatedDate=at(30), **STAMPS), "open"),
    "half a stamp": (reopened(Caserelay_Closed_At__c=at(0)), "open"),
    "a reopen": (webhook(reopened(**STAMPS), IsClosed=True), "open"),
    "closed to closed": (webhook(case(Status="Resolved"), IsClosed=True), "already_closed"),
    "closed to closed, enriched": (change_event(ID, NOW, changed=["Status"], **ENRICHED), "already_closed"),
    "an enriched edit": (change_event(ID, NOW, changed=["Subject"], **ENRICHED), "no_status_change"),
    "our write-back": (change_event(ID, NOW, Secret_Key__c="k"), "no_status_change"),
    "our write-back, as a bitmap": (
        change_event(ID, NOW, changed=["0x2"], Secret_Key__c="k"),
        "no_status_change",
    ),
    "undelete": (change_event(ID, T, kind="UNDELETE", changed=[]), "undeleted"),
    "delete": ({"new": [], "old": [case()]}, "deleted"),
    "a bitmap with an enriched IsClosed": (
        change_event(ID, T, changed=["0x0A"], IsClosed=True, Subject="edited"),
        "no_status_change",
    ),
}

UNCLEAR = {
    "an edit with no date": (case(ClosedDate=None), NO_DATE),
    "a bitmap with an enriched status": (
        change_event(ID, T, changed=["0x02"], Status="Closed", IsClosed=True, Subject="edited"),
        NO_DATE,
    ),
    "id only": ({"Id": ID[0]}, "IsClosed and Status are missing"),
    "gap": (change_event(ID, T, kind="GAP_UPDATE"), "a gap event has no Status or IsClosed"),
}

TABLE = CLOSURES | IGNORED | UNCLEAR


@pytest.mark.parametrize(("event", "expected"), TABLE.values(), ids=TABLE)
def test_with_no_org(event, expected):
    assert rule(event) == expected


def test_with_an_org_nothing_is_guessed():
    org = {"connected": True, "statuses": {"erledigt": True, "closed": False}}
    assert rule(case(IsClosed=None, Status="Erledigt"), **org) == ("+0", A, "last_modified_by")
    assert rule(case(IsClosed=None), **org) == "open"
    assert rule(case(IsClosed=None, Status="Brand new"), **org) == "IsClosed is missing"
    assert rule(case(ClosedDate=None), **org) == NO_DATE
    two_closed = {"statuses": {"closed": True, "resolved": True}}
    assert rule(change_event(ID, T, B, Status="Closed"), **two_closed) == NO_DATE


def test_an_editor_is_not_taken_for_a_later_closer():
    earlier = change_event(ID, T - timedelta(minutes=10), changed=["Status"], **ENRICHED)
    earlier |= {"LastModifiedDate": at(-600), "LastModifiedById": A}
    assert rule(earlier) == ("+0", None, None)


def test_a_message_without_its_modification_time_is_not_trusted_where_the_org_can_be_asked():
    (change,) = read_outbound(outbound_message(ORG, [case(LastModifiedDate=None)]), ORG)
    assert [judge(change, Policy(NOW, connected)).user_id for connected in (False, True)] == [A, None]


def test_with_an_org_only_the_prefixed_stamps_count():
    event = case(Closed_At__c=at(0), Closed_By__c=B)
    assert [rule(event, connected=connected)[1] for connected in (False, True)] == [B, A]
