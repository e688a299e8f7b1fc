"""The REST API's writes. Every record of a call is checked before any is saved."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from app.simulator.faults import ApiError, row_locked
from app.simulator.ids import full_id
from app.simulator.org import Org
from app.simulator.schema import CASE, STATUSES, Field, Record, SObject

MAX_RECORDS = 200
MAX_REPEATS = 12


class Change(NamedTuple):
    sobject: SObject
    record_id: str | None  # None for a new record.
    fields: Record

    @property
    def saves_case(self) -> bool:
        return self.sobject.name == CASE.name and "IsDeleted" not in self.fields


def _unreadable(message: str) -> ApiError:
    return ApiError("JSON_PARSER_ERROR", message)


def _no_access() -> ApiError:
    return ApiError("INSUFFICIENT_ACCESS_OR_READONLY", "insufficient access rights on object id")


def _typed(field: Field, value: Any) -> Any:
    if value is None or value == "":
        return False if field.type == "boolean" else None
    try:
        match field.type, value:
            case ("boolean", bool()) | ("double", int() | float()):
                return value
            case "datetime", str():
                return datetime.fromisoformat(value)
            case _, str() if field.length:
                return value
    except ValueError:
        pass
    raise _unreadable(f"Cannot deserialize instance of {field.type} from {value!r}")


def _values(sobject: SObject, record: Record) -> Record:
    """An unknown field or a value of the wrong type fails the whole call."""
    given = [(sobject.field(name), value) for name, value in record.items() if name != "attributes"]
    return {field.name: _typed(field, value) for field, value in given}


def _records(body: Record) -> list[tuple[str, Record]]:
    try:
        records = [(str(record["attributes"]["type"]), record) for record in body["records"]]
    except (KeyError, TypeError):
        raise _unreadable("Expected records, each with attributes.type") from None
    _check_size(len(records))
    return records


def _check_size(records: int) -> None:
    if records > MAX_RECORDS:
        raise ApiError("EXCEEDED_ID_LIMIT", f"record limit is {MAX_RECORDS} records per request")


def _attempt(check: Callable[..., Change], *arguments: object) -> Change | ApiError:
    try:
        return check(*arguments)
    except ApiError as error:
        return error


def _without_repeated_keys(checked: list[Change | ApiError]) -> list[Change | ApiError]:
    """Refuse each new record whose unique key an earlier record of the same call has taken."""
    taken, results = set(), list(checked)
    for n, change in enumerate(checked):
        if isinstance(change, ApiError):
            continue
        for name, value in change.fields.items():
            if value and change.sobject.field(name).external_id:
                if value.lower() in taken:
                    results[n] = ApiError("DUPLICATE_VALUE", f"duplicate value found: {name}", name)
                taken.add(value.lower())
    return results


class Writes:
    """The writes of one call. The caller holds the store's lock."""

    def __init__(self, org: Org, *, auto_assign: bool) -> None:
        self._org = org
        self._auto_assign = auto_assign

    def update_one(self, sobject: SObject, record_id: str, record: Record) -> None:
        self._commit_one(self._update(sobject, record_id, _values(sobject, record)))

    def create_one(self, sobject: SObject, record: Record) -> Record:
        return self._commit_one(self._checked(sobject, None, _values(sobject, record)))

    def delete_one(self, sobject: SObject, record_id: str) -> None:
        self._commit_one(self._delete(sobject, record_id))

    def upsert_one(self, sobject: SObject, key_field: str, key: str, record: Record) -> Record:
        name = self._external_id(sobject, key_field)
        change = self._upsert(sobject, name, _values(sobject, record) | {name: key})
        return self._commit_one(change) | {"created": change.record_id is None}

    def create(self, body: Record) -> list[Record]:
        records = [(self._org.visible(name), record) for name, record in _records(body)]
        checked = [_attempt(self._checked, each, None, _values(each, record)) for each, record in records]
        return self._commit(_without_repeated_keys(checked), bool(body.get("allOrNone")))

    def delete(self, ids: list[str], *, all_or_none: bool) -> list[Record]:
        if not ids:
            raise ApiError("MISSING_ARGUMENT", "ids must be specified")
        _check_size(len(ids))
        return self._commit(
            [_attempt(self._delete, self._object_of(each), each) for each in ids], all_or_none
        )

    def update(self, body: Record) -> list[Record]:
        records = _records(body)
        sobjects = {name: self._org.visible(name) for name in {name for name, _ in records}}
        seen: Counter[str | None] = Counter()
        checked: list[Change | ApiError] = []
        for name, record in records:
            values = _values(sobjects[name], record)
            record_id = values.pop("Id", None)
            seen[record_id] += 1
            try:
                if seen[record_id] > MAX_REPEATS:
                    raise ApiError("DUPLICATE_VALUE", "Maximum number of duplicate updates in one batch")
                checked.append(self._update(sobjects[name], record_id, values))
            except ApiError as error:
                checked.append(error)
        return self._commit(checked, bool(body.get("allOrNone")))

    def upsert(self, sobject: SObject, key_field: str, body: Record) -> list[Record]:
        name = self._external_id(sobject, key_field)
        records = [_values(sobject, record) for _, record in _records(body)]
        keys = Counter(values[name].lower() for values in records if values.get(name))
        checked: list[Change | ApiError] = []
        for values in records:
            try:
                if values.get(name) and keys[values[name].lower()] > 1:
                    raise ApiError(
                        "DUPLICATE_VALUE", f"Duplicate external id specified: {values[name]}", name
                    )
                checked.append(self._upsert(sobject, name, values))
            except ApiError as error:
                checked.append(error)
        return [
            result | {"created": result["success"] and isinstance(change, Change) and not change.record_id}
            for result, change in zip(
                self._commit(checked, bool(body.get("allOrNone"))), checked, strict=True
            )
        ]

    def _external_id(self, sobject: SObject, name: str) -> str:
        if not sobject.field(name).external_id:
            raise ApiError("NOT_FOUND", f"Provided external ID field does not exist: {name}", status=404)
        return sobject.field(name).name

    def _update(self, sobject: SObject, record_id: str | None, values: Record) -> Change:
        if not sobject.writable:
            raise ApiError("INVALID_TYPE_FOR_OPERATION", f"entity type {sobject.name} cannot be updated")
        if record_id is None:
            raise ApiError("MISSING_ARGUMENT", "Id not specified in an update call")
        return self._checked(sobject, self._accessible(sobject, record_id), values)

    def _upsert(self, sobject: SObject, key_field: str, values: Record) -> Change:
        if not values.get(key_field):
            raise ApiError("MISSING_ARGUMENT", f"{key_field} not specified", key_field)
        return self._checked(sobject, self._holder(sobject, key_field, values[key_field]), values)

    def _object_of(self, record_id: str) -> SObject:
        """A delete by Collections names no object. An id that no custom object has is taken for a Case."""
        for table in self._org.schema.tables.values():
            if table.name.endswith("__c") and self._org.store.records(table, Id=full_id(record_id)):
                return table
        return self._org.schema.case

    def _delete(self, sobject: SObject, given: str) -> Change:
        if not self._org.may_delete(sobject) or sobject.name in self._org.hidden_objects:
            raise _no_access()
        record_id = self._accessible(sobject, given)
        if record_id in self._org.locked_ids:
            raise row_locked()
        return Change(sobject, record_id, {"IsDeleted": True})

    def _accessible(self, sobject: SObject, given: str) -> str:
        org, record_id = self._org, self._existing(sobject, given)
        if record_id in org.hidden_cases:
            raise _no_access()
        owned_only = sobject.name == CASE.name and not org.view_all_cases
        if owned_only and org.case(record_id)["OwnerId"] != org.integration_user:
            raise _no_access()
        return record_id

    def _holder(self, sobject: SObject, key_field: str, key: str) -> str | None:
        found = self._org.store.records(sobject, IsDeleted=False, **{key_field: key})
        return found[0]["Id"] if found else None

    def _existing(self, sobject: SObject, given: str) -> str:
        if not (record_id := full_id(given)):
            raise ApiError("MALFORMED_ID", f"malformed id {given}")
        found = self._org.store.select(f'SELECT IsDeleted FROM "{sobject.name}" WHERE Id = ?', [record_id])
        if not found:
            raise ApiError("INVALID_CROSS_REFERENCE_KEY", "invalid cross reference id", status=404)
        if found[0][0]:
            raise ApiError("ENTITY_IS_DELETED", "entity is deleted", status=404)
        return record_id

    def _checked(self, sobject: SObject, record_id: str | None, values: Record) -> Change:
        if record_id is None and not self._org.may_create(sobject):
            raise ApiError(
                "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", f"entity type cannot be inserted: {sobject.name}"
            )
        for name, value in values.items():
            field = sobject.field(name)
            if not self._org.may_write(sobject, field):
                raise ApiError(
                    "INVALID_FIELD_FOR_INSERT_UPDATE", f"Unable to create/update fields: {name}.", name
                )
            if name == "Status" and value not in STATUSES:
                raise ApiError("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", f"bad value: {value}", name)
            if isinstance(value, str) and len(value) > field.length:
                message = f"{name}: data value too large: {value} (max length={field.length})"
                raise ApiError("STRING_TOO_LONG", message, name)
            if field.external_id and self._holder(sobject, name, value) not in (None, record_id):
                raise ApiError("DUPLICATE_VALUE", f"duplicate value found: {name}", name)
        if values.get("Case__c"):
            values["Case__c"] = self._existing(CASE, values["Case__c"])
        if record_id in self._org.locked_ids:
            raise row_locked()
        if sobject.name == CASE.name:
            self._check_rules(record_id, values)
        return Change(sobject, record_id, values)

    def _check_rules(self, case_id: str | None, values: Record) -> None:
        org = self._org
        missing = sorted(name for name in org.required_fields if values.get(name) is None)
        if case_id is None and missing:
            message = f"Required fields are missing: [{', '.join(missing)}]"
            raise ApiError("REQUIRED_FIELD_MISSING", message, missing[0])
        if org.validation_rule:
            raise ApiError("FIELD_CUSTOM_VALIDATION_EXCEPTION", org.validation_rule)
        is_frozen = org.closed_cases_frozen and case_id and org.case(case_id)["IsClosed"]
        if is_frozen and STATUSES[values.get("Status", "Closed")].closed:
            raise ApiError("FIELD_CUSTOM_VALIDATION_EXCEPTION", "A closed Case cannot be edited")

    def _trigger_error(self, changes: list[Change]) -> ApiError | None:
        """The org's trigger runs once for all the Cases of a save, so its error fails them all."""
        org, ids = self._org, [change.record_id for change in changes if change.saves_case]
        if org.trigger_max_rows is not None and len(ids) > org.trigger_max_rows:
            cause = "System.LimitException: Too many SOQL queries: 101"
        elif not org.trigger_failing_ids.isdisjoint(ids):
            cause = "System.NullPointerException: Attempt to de-reference a null object"
        else:
            return None
        return ApiError("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", f"CaseTrigger: {cause}")

    def _commit_one(self, change: Change) -> Record:
        if error := self._trigger_error([change]):
            raise error
        return self._save(change)

    def _commit(self, checked: list[Change | ApiError], all_or_none: bool) -> list[Record]:
        if error := self._trigger_error([each for each in checked if isinstance(each, Change)]):
            checked = [error if isinstance(each, Change) and each.saves_case else each for each in checked]
        if all_or_none and any(isinstance(each, ApiError) for each in checked):
            innocent = ApiError("ALL_OR_NONE_OPERATION_ROLLED_BACK", "Not all records were valid")
            checked = [each if isinstance(each, ApiError) else innocent for each in checked]
        return [self._save(each) if isinstance(each, Change) else self._refused(each) for each in checked]

    def _refused(self, error: ApiError) -> Record:
        errors = [{"statusCode": error.code, "message": error.message, "fields": error.fields}]
        return {"success": False, "errors": errors}

    def _save(self, change: Change) -> Record:
        org, (sobject, record_id, fields) = self._org, change
        if not change.saves_case:
            record_id = org.save(sobject, record_id, fields, org.integration_user)
        elif record_id:
            if self._auto_assign or org.trigger_reassigns:
                fields = fields | {"OwnerId": self._assigned(org.case(record_id)["OwnerId"])}
            org.edit(record_id, org.integration_user, **fields)
        else:
            owner = fields.get("OwnerId") or org.integration_user
            fields = fields | {"OwnerId": self._assigned(owner) if self._auto_assign else owner}
            status = fields.pop("Status", "New")
            [record_id] = org.create_cases(1, by=org.integration_user, status=status, **fields)
        return {"id": record_id, "success": True, "errors": []}

    def _assigned(self, owner: str) -> str:
        """The assignment rule always picks a new owner, so that a test notices a missing header."""
        return self._org.agents[-1] if owner == self._org.queue_id else self._org.queue_id
