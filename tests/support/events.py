"""Events in Salesforce's layouts."""

from app.core.ids import parse_id
from app.core.times import iso, utcnow

ORG = "00DQy000000012WMAQ"
AGENT_A, AGENT_B, QUEUE = "005Qy000000000BIAQ", "005Qy000000000CIAQ", "00GQy0000000007MAA"


def case_id(number):
    return parse_id(f"500Qy{number:010}")


def closed(number, at=None, by=AGENT_A, **fields):
    """A Case record as it stands right after its closure. A field that is None is left out."""
    at = iso(at or utcnow())
    record = {
        "Id": case_id(number),
        "CaseNumber": f"{number:08}",
        "Status": "Closed",
        "IsClosed": True,
        "ClosedDate": at,
        "LastModifiedDate": at,
        "LastModifiedById": by,
    }
    return {name: value for name, value in (record | fields).items() if value is not None}


def change_event(ids, at=None, by=AGENT_A, kind="UPDATE", changed=None, **fields):
    """With no fields, a plain close."""
    at = at or utcnow()
    fields = fields or {
        "Status": "Closed",
        "IsClosed": True,
        "ClosedDate": iso(at),
        "LastModifiedDate": iso(at),
    }
    header = {
        "entityName": "Case",
        "recordIds": list(ids),
        "changeType": kind,
        "changedFields": list(fields) if changed is None else changed,
        "commitTimestamp": int(at.timestamp() * 1000),
        "commitUser": by,
    }
    return {"ChangeEventHeader": header, **fields}


def webhook(new, by=AGENT_A, **old):
    """With no old values given, the Case was open before."""
    return {
        "new": [new],
        "old": [{"Id": new["Id"], **(old or {"Status": "New", "IsClosed": False})}],
        "userId": by,
    }
