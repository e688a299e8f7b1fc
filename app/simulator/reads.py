"""The REST API's queries and descriptions."""

from app.simulator.faults import ApiError
from app.simulator.org import Org
from app.simulator.schema import Field, Record, SObject
from app.simulator.soql import Query, translate
from app.simulator.sources import SqlSource
from app.simulator.store import Row, loaded_value

OPEN_CURSORS = 100
MAX_GROUPS = 2000


def _shown(field: Field, stored: object) -> object:
    value = loaded_value(field, stored)
    if field.type == "datetime" and value is not None:
        return f"{value:%Y-%m-%dT%H:%M:%S}.000+0000"
    return "*" * len(value) if field.encrypted and isinstance(value, str) else value


def _empty_record(root: str, source: SqlSource, record_id: str) -> Record:
    name = resource = source.sobject.name
    if name == "Name":
        resource = "User" if record_id.startswith("005") else "Group"
    return {"attributes": {"type": name, "url": f"{root}/sobjects/{resource}/{record_id}"}}


def _record(root: str, query: Query, row: Row) -> Record:
    """A row holds the selected values, then the Id of each source. A parent nests in its child."""
    if query.aggregate:
        values = {
            each.name: _shown(each.field, value) for each, value in zip(query.columns, row, strict=True)
        }
        return {"attributes": {"type": "AggregateResult"}} | values
    ids = dict(zip(query.sources, row[len(query.columns) :], strict=True))
    record = _empty_record(root, query.sources[0], ids[query.sources[0]])
    for column, value in zip(query.columns, row, strict=False):
        holder = record
        for parent in column.source.path:
            if parent.relationship not in holder:
                holder[parent.relationship] = (
                    _empty_record(root, parent, ids[parent]) if ids[parent] else None
                )
            holder = holder[parent.relationship]
            if holder is None:
                break
        if holder is not None:
            holder[column.name] = _shown(column.field, value)
    return record


def _targets(field: Field) -> list[str]:
    if field.refers_to == "Name":
        return ["Group", "User"]
    return [field.refers_to] if field.refers_to else []


class Reads:
    def __init__(self, org: Org) -> None:
        self._org = org
        self._cursors: dict[str, tuple[Query, list[Row]]] = {}

    def query(self, root: str, soql: str, *, include_deleted: bool) -> Record:
        query = translate(soql, self._org, include_deleted=include_deleted)
        if not query.columns:
            [(count,)] = self._org.store.select(f"SELECT count(*) FROM ({query.sql})", query.parameters)
            return {"totalSize": count, "done": True, "records": []}
        rows = self._org.store.select(query.sql, query.parameters)
        if query.aggregate:
            if len(rows) > MAX_GROUPS:
                raise ApiError("EXCEEDED_ID_LIMIT", "Aggregate query does not support queryMore(), use LIMIT")
            return {"totalSize": len(rows), "done": True, "records": [_record(root, query, r) for r in rows]}
        locator = ""
        if len(rows) > self._org.page_size:
            locator = self._org.mint("0r8")
            self._cursors[locator] = query, rows
            if len(self._cursors) > OPEN_CURSORS:
                del self._cursors[next(iter(self._cursors))]
        return self._page(root, query, rows, locator, 0)

    def more(self, root: str, cursor: str) -> Record:
        locator, _, offset = cursor.partition("-")
        if locator not in self._cursors or not offset.isdecimal():
            raise ApiError("INVALID_QUERY_LOCATOR", "invalid query locator")
        return self._page(root, *self._cursors[locator], locator, int(offset))

    def describe(self, sobject: SObject) -> Record:
        return {
            "name": sobject.name,
            "createable": self._org.may_create(sobject),
            "deletable": self._org.may_delete(sobject),
            "updateable": sobject.writable,
            "queryable": True,
            "fields": [
                {
                    "name": field.name,
                    "type": field.type,
                    "length": field.length,
                    "createable": self._org.may_create(sobject) and self._org.may_write(sobject, field),
                    "updateable": self._org.may_write(sobject, field),
                    "filterable": field.filterable,
                    "externalId": field.external_id,
                    "unique": field.external_id,
                    "encrypted": False,  # It stands for Shield. Classic encryption shows in the type.
                    "custom": field.custom,
                    "relationshipName": field.relationship,
                    "referenceTo": _targets(field),
                    "picklistValues": self._picklist(sobject, field),
                }
                for field in sobject.fields
            ],
        }

    def _picklist(self, sobject: SObject, field: Field) -> list[Record]:
        if (sobject.name, field.name) != ("Case", "Status"):
            return []
        return [
            {"value": name, "label": label, "active": True, "defaultValue": name == "New"}
            for name, label in self._org.status_labels().items()
        ]

    def _page(self, root: str, query: Query, rows: list[Row], locator: str, offset: int) -> Record:
        end = offset + self._org.page_size
        page: Record = {"totalSize": len(rows), "done": end >= len(rows)}
        if not page["done"]:
            page["nextRecordsUrl"] = f"{root}/query/{locator}-{end}"
        return page | {"records": [_record(root, query, row) for row in rows[offset:end]]}
