"""Translates SOQL to SQL, and refuses what Salesforce refuses."""

import re
from collections import deque
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, TypeVar

from app.simulator.faults import ApiError
from app.simulator.ids import full_id
from app.simulator.schema import Field, SObject

T = TypeVar("T")

MAX_OFFSET = 2000
MAX_STRING = 4000

_DATETIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,3})?(?:Z|[+-]\d\d:?\d\d)")
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d+)?")
_STRING = re.compile(r"'(?:[^'\\\n]|\\.)*'")
_TOKEN = re.compile(rf"{_STRING.pattern}|{_DATETIME.pattern}|{_NUMBER.pattern}|[\w.]+|[<>!]=|\S")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
# In SOQL, unlike SQL, null = null is true, and so is null != 'a'.
_OPERATORS = {"=": "IS", "!=": "IS NOT", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


class Query(NamedTuple):
    sobject: SObject
    fields: list[Field]  # Empty for COUNT().
    sql: str
    parameters: list[object]


def translate(soql: str, find: Callable[[str], SObject], *, include_deleted: bool) -> Query:
    return _Parser(soql, find).query(include_deleted)


def _malformed(message: str) -> ApiError:
    return ApiError("MALFORMED_QUERY", message)


def _unescape(match: re.Match[str]) -> str:
    if match[1].lower() not in _ESCAPES:
        raise _malformed(f"Invalid string literal: illegal character sequence '{match[0]}'")
    return _ESCAPES[match[1].lower()]


def _literal(field: Field, token: str) -> object:
    if token.lower() == "null":
        return False if field.type == "boolean" else None
    if field.type == "boolean" and token.lower() in ("true", "false"):
        return token.lower() == "true"
    if field.type in ("int", "double") and _NUMBER.fullmatch(token):
        return float(token)
    if field.type == "datetime" and _DATETIME.fullmatch(token):
        try:
            return datetime.fromisoformat(token).timestamp()
        except ValueError:
            raise _malformed(f"Invalid datetime: {token}") from None
    if not (field.length and _STRING.fullmatch(token)):
        message = f"value of filter criterion for field '{field.name}' must be of type {field.type}"
        raise ApiError("INVALID_FIELD", message)
    text = re.sub(r"\\(.)", _unescape, token[1:-1])
    if len(text) > MAX_STRING:
        raise _malformed(f"A string in WHERE holds at most {MAX_STRING} characters")
    if not field.holds_id:
        return text or None
    if record_id := full_id(text):
        return record_id
    raise ApiError("INVALID_QUERY_FILTER_OPERATOR", f"invalid ID field: {text}")


class _Parser:
    def __init__(self, soql: str, find: Callable[[str], SObject]) -> None:
        self.tokens: deque[str] = deque(_TOKEN.findall(soql))
        self.parameters: list[object] = []
        self.expect("SELECT")
        self.names = [] if self.accept("COUNT", "(", ")") else self.several(self.take)
        self.expect("FROM")
        self.sobject = find(self.take())

    def query(self, include_deleted: bool) -> Query:
        fields = [self.sobject.field(name) for name in self.names]
        if len(set(fields)) < len(fields):
            raise _malformed("duplicate field selected")
        where = self.condition() if self.accept("WHERE") else "TRUE"
        if "IsDeleted" in self.sobject and not include_deleted:
            where = f"({where}) AND NOT IsDeleted"
        # Salesforce does not order ties, so shuffle them by the end of the id.
        order = self.several(self.ordering) if self.accept("ORDER", "BY") else []
        if order and not any(term.startswith("Id ") for term in order):
            order.append("substr(Id, 14)")
        limit = self.count() if self.accept("LIMIT") else -1
        offset = self.count() if self.accept("OFFSET") else 0
        if self.tokens:
            raise self.unexpected()
        if offset > MAX_OFFSET:
            raise ApiError("NUMBER_OUTSIDE_VALID_RANGE", f"Maximum SOQL offset allowed is {MAX_OFFSET}")
        columns = ", ".join(["Id", *(field.name for field in fields)])
        sql = f'SELECT {columns} FROM "{self.sobject.name}" WHERE {where}'
        if order:
            sql += f" ORDER BY {', '.join(order)}"
        return Query(self.sobject, fields, f"{sql} LIMIT {limit} OFFSET {offset}", self.parameters)

    def condition(self) -> str:
        terms = [self.term()]
        # SOQL gives AND no precedence over OR, so mixing them takes parentheses.
        for joiner in ("AND", "OR"):
            while self.accept(joiner):
                terms.append(self.term())
            if len(terms) > 1:
                return f" {joiner} ".join(terms)
        return terms[0]

    def term(self) -> str:
        if self.accept("("):
            inner = self.condition()
            self.expect(")")
            return f"({inner})"
        field = self.filterable("filtered")
        if self.accept("IN"):
            return self.membership(field)
        if self.accept("NOT", "IN"):
            return f"({self.membership(field)}) IS NOT TRUE"
        if not self.tokens or self.tokens[0] not in _OPERATORS:
            raise self.unexpected()
        return f"{field.name} {_OPERATORS[self.take()]} {self.value(field)}"

    def membership(self, field: Field) -> str:
        self.expect("(")
        if self.accept(")"):
            raise _malformed("unexpected token: ')'")
        marks = self.several(lambda: self.value(field))
        self.expect(")")
        return f"{field.name} IN ({', '.join(marks)})"

    def value(self, field: Field) -> str:
        self.parameters.append(_literal(field, self.take()))
        return "?"

    def ordering(self) -> str:
        field = self.filterable("sorted")
        direction = self.one_of("ASC", "DESC")
        nulls = self.one_of("NULLS FIRST", "NULLS LAST")
        return f"{field.name} {direction} {nulls}"

    def filterable(self, use: str) -> Field:
        field = self.sobject.field(self.take())
        if not field.filterable:
            raise ApiError("INVALID_FIELD", f"field '{field.name}' can not be {use} in a query call")
        return field

    def count(self) -> int:
        if not self.tokens or not self.tokens[0].isdecimal():
            raise self.unexpected()
        return int(self.take())

    def several(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def one_of(self, default: str, other: str) -> str:
        return next((choice for choice in (default, other) if self.accept(*choice.split())), default)

    def accept(self, *words: str) -> bool:
        if len(self.tokens) < len(words) or any(self.tokens[n].upper() != w for n, w in enumerate(words)):
            return False
        for _ in words:
            self.tokens.popleft()
        return True

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.unexpected()

    def take(self) -> str:
        if not self.tokens:
            raise self.unexpected()
        return self.tokens.popleft()

    def unexpected(self) -> ApiError:
        return _malformed(f"unexpected token: '{self.tokens[0] if self.tokens else '<EOF>'}'")
