"""A Case's fields, in any of the spellings that Salesforce's transports give them."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from app.core.cases import CaseChange, CaseRecord, ChangeType, Source
from app.core.ids import CASE, USER, as_id
from app.core.redaction import storable
from app.core.times import EPOCH, parse_time

Fields = dict[str, Any]

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
# A Flow or a template that puts an empty field into text writes "null".
_EMPTY = ("", "null", "NULL", "Null")
_AVRO_TYPES = frozenset({"string", "boolean", "long", "int", "double", "array"})


class BadField(ValueError):
    """Names the field and never quotes its value, because the event log keeps no customer text."""


def read_record(record: Mapping[str, Any], source: Source) -> CaseChange:
    """Read a Case record as a snapshot: its current values, without the old ones."""
    return snapshot(fields_of(record), source)


def snapshot(fields: Fields, source: Source, object_type: object = None) -> CaseChange:
    if isinstance(attributes := fields.get("attributes"), dict):
        object_type = attributes.get("type")
    record_id = as_id(fields.get("id"))
    if not is_case(object_type, record_id):
        return CaseChange(source, ChangeType.OTHER_OBJECT)
    if record_id is None:
        problem = "Id is not a Salesforce id" if "id" in fields else "Id is missing"
        return CaseChange(source, ChangeType.MALFORMED, problem=problem)
    try:
        return CaseChange(source, ChangeType.SNAPSHOT, record_id, case_record(fields))
    except BadField as error:
        return CaseChange(source, ChangeType.MALFORMED, record_id, problem=str(error))


def is_case(object_type: object, record_id: str | None) -> bool:
    """Whether a record can be a Case, going by whichever of its type and its id are known."""
    return keyword(object_type or "case") == "CASE" and (record_id or CASE).startswith(CASE)


def keyword(value: object) -> str:
    """Normalise a name such as "Case" or "UPDATE", which may have been typed into a Flow's sample JSON."""
    return unicodedata.normalize("NFKC", str(value)).strip(" .").upper()


def fields_of(record: Mapping[str, Any]) -> Fields:
    """The fields that have a value, by lower-case name. Absent, null and empty all mean the same."""
    fields = {}
    for name, value in record.items():
        if isinstance(value, dict) and len(value) == 1 and value.keys() <= _AVRO_TYPES:
            (value,) = value.values()
        if isinstance(value, str):
            value = value.strip()
        if value is not None and value not in _EMPTY:
            fields[name.strip().lower()] = value
    return fields


def case_record(fields: Fields) -> CaseRecord:
    return CaseRecord(
        number=_text(fields, "CaseNumber"),
        status=_text(fields, "Status"),
        is_closed=_boolean(fields, "IsClosed"),
        closed_date=time_field(fields, "ClosedDate"),
        created_date=time_field(fields, "CreatedDate"),
        modified_date=time_field(fields, "LastModifiedDate"),
        modified_by=as_id(fields.get("lastmodifiedbyid"), USER),
        created_by=as_id(fields.get("createdbyid"), USER),
        merged=as_id(fields.get("masterrecordid"), CASE) is not None,
        fields=fields,
    )


def time_field(fields: Mapping[str, object], name: str) -> datetime | None:
    if (value := fields.get(name.lower())) is None:
        return None
    try:
        return _to_the_second(str(value)[:64])
    except (ValueError, OverflowError):
        raise BadField(f"{name} is not an ISO 8601 date and time, or epoch milliseconds") from None


@lru_cache(maxsize=256)
def _to_the_second(text: str) -> datetime:
    whole = text.partition(".")[0]
    if whole.isdigit() and 10 <= len(whole) <= 13:
        return EPOCH + timedelta(seconds=int(whole) // (1000 if len(whole) > 10 else 1))
    if len(text) <= len("2026-03-04"):
        # A closure is identified by its time, so reading a date as midnight would create a duplicate.
        raise ValueError("a date without a time")
    return parse_time(text).replace(microsecond=0)


def _text(fields: Fields, name: str) -> str | None:
    value = fields.get(name.lower())
    if isinstance(value, dict | list):
        raise BadField(f"{name} is not text")
    return None if value is None else storable(str(value), 255)


def _boolean(fields: Fields, name: str) -> bool | None:
    if (value := fields.get(name.lower())) is None:
        return None
    if (answer := _BOOLEANS.get(str(value).lower())) is None:
        raise BadField(f"{name} is neither true nor false")
    return answer
