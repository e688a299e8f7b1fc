import json
from datetime import UTC, datetime

import pytest

from app.core.cases import ChangeType
from app.intake import Refused, TooLarge, WrongOrg, read_json, read_outbound
from app.simulator import outbound_message
from tests.support.events import AGENT_A, ORG, case_id, change_event, closed

AT = datetime(2026, 3, 4, 9, 15, 27, tzinfo=UTC)
EVENT = change_event([case_id(1)], AT)
OTHER_ORG = "00Dxx0000001gPFEAY"


def read(document):
    return read_json(json.dumps(document).encode(), ORG)


@pytest.mark.parametrize(
    "wrapped",
    [
        {"channel": "/data/CaseChangeEvent", "data": {"event": {"replayId": 1}, "payload": EVENT}},
        {"schema": "x", "payload": EVENT},
        [{"replayId": "1", "payload": EVENT}],
        {
            "id": "5c42",
            "source": f"aws.partner/salesforce.com/{ORG}/0YL",
            "detail": {"id": "1", "payload": EVENT},
        },
        {"id": "5c42", "source": "aws.partner/appflow/salesforce.com/123/flow", "detail": EVENT},
    ],
    ids=["cometd", "data only", "pub/sub", "event relay", "appflow"],
)
def test_every_envelope_gives_the_same_change(wrapped):
    assert read(wrapped) == read(EVENT)
    assert [(c.case_id, c.user_id, c.new.closed_date) for c in read(wrapped)] == [(case_id(1), AGENT_A, AT)]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-04T09:15:27.000Z",
        "2026-03-04T09:15:27.999+0000",
        "2026-03-04T10:15:27+01:00",
        "2026-03-04 09:15:27",
        " 2026-03-04t09:15:27z ",
        1772615727000,
        "1772615727000",
        1772615727,
        {"long": 1772615727000},
    ],
)
def test_a_time_means_the_same_however_it_is_spelt(spelling):
    assert read(closed(1, ClosedDate=spelling))[0].new.closed_date == AT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_and_letter_case_do_not_matter(encoding):
    record = {name.lower(): value for name, value in closed(1, AT, IsClosed="TRUE").items()}
    (change,) = read_json(json.dumps(record).encode(encoding), ORG)
    assert (change.case_id, change.new.is_closed, change.new.closed_date) == (case_id(1), True, AT)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("ClosedDate", "04/03/2026 09:15"),
        ("ClosedDate", "2026-03-04"),
        ("IsClosed", "maybe"),
        ("Id", "nonsense"),
    ],
)
def test_a_bad_record_names_its_field_and_spares_its_neighbours(field, value):
    records = [closed(1), closed(2, **{field: value}), closed(3)]
    for changes in read(records), read_outbound(outbound_message(ORG, records), ORG):
        assert [change.action for change in changes] == [
            ChangeType.SNAPSHOT,
            ChangeType.MALFORMED,
            ChangeType.SNAPSHOT,
        ]
        assert field in changes[1].problem
        assert value not in changes[1].problem


def test_absent_empty_and_nil_fields_are_alike():
    body = outbound_message(ORG, [closed(1, Status="x", CaseNumber="y")])
    body = body.replace(b"<sf:Status>x</sf:Status>", b'<sf:Status xsi:nil="true"/>').replace(b">y<", b"> <")
    (change,) = read_outbound(b"\n " + body, ORG)
    assert (change.new.status, change.new.number, change.new.is_closed) == (None, None, True)


def test_other_objects_are_told_apart():
    contact = "003xx000004TmiQAAS"
    event = change_event([contact, contact])
    event["ChangeEventHeader"]["entityName"] = "Contact"
    changes = read([event, {"Id": contact}, {"attributes": {"type": "Task"}, "Status": "Closed"}])
    assert [change.action for change in changes] == [ChangeType.OTHER_OBJECT] * 4


@pytest.mark.parametrize("typed", ["case", " Case ", "Case.", "\uff23ase"])
def test_a_typed_object_name_is_still_a_case(typed):
    assert read(closed(1, attributes={"type": typed}))[0].case_id == case_id(1)


def test_overflow_and_wildcard_events():
    changes = read([change_event(["000000000000000AAA"], kind="GAP_OVERFLOW"), change_event(["500*"])])
    assert [change.action for change in changes] == [ChangeType.OVERFLOW] * 2


@pytest.mark.parametrize(
    "document",
    [
        closed(1, organizationId=OTHER_ORG),
        [closed(1), {"new": [closed(2)], "organizationId": OTHER_ORG}],
        {"source": f"aws.partner/salesforce.com/{OTHER_ORG}/0YL", "detail": {"payload": EVENT}},
    ],
)
def test_json_from_another_org_is_refused(document):
    with pytest.raises(WrongOrg, match=OTHER_ORG):
        read(document)


@pytest.mark.parametrize(
    ("reader", "body", "refusal", "cause"),
    [
        (read_outbound, outbound_message(OTHER_ORG, [closed(1)]), WrongOrg, OTHER_ORG),
        (read_outbound, b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', Refused, "DTD"),
        (read_outbound, '<!DOCTYPE a SYSTEM "absent.dtd"><a/>'.encode("utf-16"), Refused, "DTD"),
        (read_outbound, b"<a>", Refused, "not well-formed"),
        (read_outbound, b"<a>" * 300 + b"</a>" * 300, Refused, "depth"),
        (read_outbound, b"<a/>", Refused, "not an outbound message"),
        (read_outbound, outbound_message(ORG, [{"Id": case_id(1)}] * 1001), TooLarge, "1,000 notifications"),
        (read_json, b"", Refused, "not JSON"),
        (read_json, b'{"hello": 1}', Refused, "not an event"),
        (read_json, b"[" * 40 + b"1" + b"]" * 40, Refused, "nested"),
        (read_json, b"[" * 100_000, Refused, "nested"),
        (read_json, json.dumps([0] * 200_001).encode(), TooLarge, "200,000 events"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(reader, body, refusal, cause):
    with pytest.raises(refusal, match=cause):
        reader(body, ORG)
