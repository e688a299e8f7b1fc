"""Many rows or values as one JSON parameter.

The statement's text then does not depend on the size of the batch, so it is compiled and planned once,
and a batch costs one round trip.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from orjson import dumps
from sqlalchemy import (
    Boolean,
    ColumnElement,
    Dialect,
    FromClause,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    column,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from app.db.types import Instant, microseconds

Rows = Sequence[Mapping[str, Any]]


def given(table: Table, names: Sequence[str], dialect: str) -> FromClause:
    """The parameter `rows`, a list of dicts, as a table with those columns of `table`."""
    if dialect == "sqlite":
        fields = ", ".join(f"json_extract(value, '$[{i}]') AS \"{name}\"" for i, name in enumerate(names))
        query = f"SELECT {fields} FROM json_each(:rows)"
    else:
        fields = ", ".join(f'"{name}"' for name in names)
        query = f"SELECT {fields} FROM json_populate_recordset(NULL::{table.name}, CAST(:rows AS json))"
    times = tuple(isinstance(table.c[name].type, Instant) for name in names)
    return (
        text(query)
        .bindparams(bindparam("rows", type_=_RowsAsJson(tuple(names), times)))
        .columns(*(column(name, table.c[name].type) for name in names))
        .subquery("given")
    )


def among(subject: ColumnElement[Any], values: str | Iterable[int | str]) -> ColumnElement[bool]:
    """`subject IN values`, for integers or text. A string names a parameter that is bound later."""
    if isinstance(values, str):
        return _Among(subject, bindparam(values, type_=_ListAsJson())).as_comparison(1, 2)
    return _Among(subject, bindparam(None, list(values), type_=_ListAsJson())).as_comparison(1, 2)


class _RowsAsJson(TypeDecorator[Rows]):
    impl = Text
    cache_ok = True

    def __init__(self, names: tuple[str, ...], times: tuple[bool, ...]) -> None:
        super().__init__()
        self.names, self.times = names, times

    def process_bind_param(self, value: Rows | None, dialect: Dialect) -> str:
        if dialect.name != "sqlite":
            return dumps(value).decode()
        fields = list(zip(self.names, self.times, strict=True))
        return dumps(
            [
                [microseconds(row[name]) if is_time else row[name] for name, is_time in fields]
                for row in value or ()
            ]
        ).decode()


class _ListAsJson(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return dumps(list(value)).decode()


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    subject, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{subject} IN (SELECT value FROM json_each({values}))"
    cast = "text" if isinstance(element.clauses.clauses[0].type, Text) else "bigint"
    return f"{subject} = ANY(ARRAY(SELECT json_array_elements_text({values}::json)::{cast}))"
