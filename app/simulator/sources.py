"""The tables that a query reads: its object, its parents, and which of their rows the user may see."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from app.simulator import setup_objects
from app.simulator.faults import ApiError
from app.simulator.org import Org
from app.simulator.schema import NAME, Field, SObject
from app.simulator.tokens import malformed

MAX_DEPTH = 5


class Parameters(dict[str, object]):
    def bind(self, value: object) -> str:
        name = f"p{len(self)}"
        self[name] = value
        return f":{name}"


@dataclass(eq=False)
class SqlSource:
    sobject: SObject
    alias: str
    relationship: str = ""  # Empty for the query's own object.
    path: tuple["SqlSource", ...] = ()  # The parents that lead here, ending with this one.


class SqlColumn(NamedTuple):
    source: SqlSource
    field: Field
    sql: str
    name: str  # Its key in the reply.


class SqlCondition(NamedTuple):
    sql: str
    kind: str = "other"  # AND, OR, equality, range or other.
    column: SqlColumn | None = None  # What an equality or a range compares.
    terms: tuple["SqlCondition", ...] = ()  # What AND or OR joins.


class Sources:
    """Resolves the field paths of one SELECT, and joins each parent once."""

    def __init__(self, org: Org, name: str, parameters: Parameters) -> None:
        self._org, self._parameters = org, parameters
        self.root = SqlSource(self._open(name), "root")
        self.sql = f'"{self.root.sobject.name}" AS root'
        self._parents: dict[tuple[SqlSource, str], SqlSource] = {}

    @property
    def all(self) -> list[SqlSource]:
        return [self.root, *self._parents.values()]

    def column(self, path: str) -> SqlColumn:
        *relationships, name = path.split(".")
        if relationships and relationships[0].lower() == self.root.sobject.name.lower():
            del relationships[0]  # As in Case.Status.
        if len(relationships) > MAX_DEPTH:
            raise malformed(f"cannot query foreign key relationships more than {MAX_DEPTH} levels away")
        source = self.root
        for relationship in relationships:
            source = self._parent(source, source.sobject.lookup(relationship))
        field = source.sobject.field(name)
        return SqlColumn(source, field, f"{source.alias}.{field.name}", field.name)

    def visibility(self, source: SqlSource, *, include_deleted: bool = False) -> str:
        """An SQL condition that holds for the rows that the integration user can see."""
        org, alias = self._org, source.alias
        terms = []
        user = self._parameters.bind(org.integration_user)
        if "IsDeleted" in source.sobject and not include_deleted:
            terms.append(f"NOT {alias}.IsDeleted")
        match source.sobject.name:
            case "User" | "Name":
                terms += self._excluding(f"{alias}.Id", org.hidden_users)
                if source.sobject.name == "User" and not org.view_all_users:
                    terms.append(f"{alias}.Id = {user}")
            case "Case":
                terms += self._excluding(f"{alias}.Id", org.hidden_cases)
                if not org.view_all_cases:
                    terms.append(f"{alias}.OwnerId = {user}")
            case "CaseHistory":
                terms += self._excluding(f"{alias}.CaseId", org.hidden_cases)
                if not org.view_all_cases:
                    terms.append(f'{alias}.CaseId IN (SELECT Id FROM "Case" WHERE OwnerId = {user})')
        return " AND ".join(terms) or "TRUE"

    def _open(self, name: str) -> SObject:
        sobject = self._org.visible(name)
        setup_objects.refresh(self._org, sobject)
        return sobject

    def _excluding(self, column: str, ids: set[str]) -> list[str]:
        if not ids:
            return []
        return [f"{column} NOT IN (SELECT value FROM json_each({self._parameters.bind(json.dumps([*ids]))}))"]

    def _parent(self, child: SqlSource, lookup: Field) -> SqlSource:
        if (child, lookup.name) in self._parents:
            return self._parents[child, lookup.name]
        parent = SqlSource(self._target(lookup), f"parent{len(self._parents)}", str(lookup.relationship))
        parent.path = (*child.path, parent)
        self._parents[child, lookup.name] = parent
        self.sql += (
            f' LEFT JOIN "{parent.sobject.name}" AS {parent.alias}'
            f" ON {parent.alias}.Id = {child.alias}.{lookup.name} AND {self.visibility(parent)}"
        )
        return parent

    def _target(self, lookup: Field) -> SObject:
        if lookup.refers_to == NAME.name:
            return NAME
        try:
            return self._open(str(lookup.refers_to))
        except ApiError:
            message = f"Didn't understand relationship '{lookup.relationship}' in field path."
            raise ApiError("INVALID_FIELD", message) from None
