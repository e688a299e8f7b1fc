"""Translates SOQL to SQL, and refuses what Salesforce refuses."""

from typing import NamedTuple

from app.simulator import literals
from app.simulator.faults import ApiError
from app.simulator.indexes import require_selective
from app.simulator.org import Org
from app.simulator.schema import Field
from app.simulator.sources import Parameters, Sources, SqlColumn, SqlCondition, SqlSource
from app.simulator.tokens import Tokens, malformed

MAX_OFFSET = 2000

# In SOQL, unlike SQL, null = null is true, and so is null != 'a'.
_OPERATORS = {"=": "IS", "!=": "IS NOT", "<>": "IS NOT", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_FUNCTIONS = {
    "COUNT": "count({})",
    "COUNT_DISTINCT": "count(DISTINCT {})",
    "MIN": "min({})",
    "MAX": "max({})",
}


class Query(NamedTuple):
    sources: list[SqlSource]  # The query's object, then its parents.
    columns: list[SqlColumn]  # Empty for COUNT().
    aggregate: bool
    sql: str
    parameters: Parameters


class _Item(NamedTuple):
    """A field path, or a function of one, before FROM has said which object it belongs to."""

    function: str | None
    path: str
    alias: str | None = None


def translate(soql: str, org: Org, *, include_deleted: bool) -> Query:
    tokens = Tokens(soql)
    return _Select(tokens, org, Parameters()).query(include_deleted)


def _negated(condition: SqlCondition) -> SqlCondition:
    return SqlCondition(f"({condition.sql}) IS NOT TRUE")


def _require_subqueries_at_top(where: SqlCondition) -> None:
    """A subquery may stand alone or be joined by AND, but not in parentheses beside another condition."""

    def has_subquery(condition: SqlCondition) -> bool:
        return " IN (SELECT " in condition.sql

    if where.kind == "OR" and has_subquery(where):
        raise malformed("Semi join sub-selects are not allowed with the 'OR' operator")
    if any(term.terms and has_subquery(term) for term in where.terms):
        raise malformed("Semi join sub-selects are only allowed at the top level WHERE expressions")


class _Select:
    def __init__(self, tokens: Tokens, org: Org, parameters: Parameters) -> None:
        self.tokens, self.org, self.parameters = tokens, org, parameters
        tokens.expect("SELECT")
        self.items = [] if tokens.accept("COUNT", "(", ")") else tokens.several(self.aliased_item)
        tokens.expect("FROM")
        self.sources = Sources(org, tokens.take(), parameters)

    def query(self, include_deleted: bool) -> Query:
        tokens = self.tokens
        where = self.condition() if tokens.accept("WHERE") else None
        if where:
            _require_subqueries_at_top(where)
        groups = tokens.several(self.grouping) if tokens.accept("GROUP", "BY") else []
        aggregate = bool(groups) or any(item.function for item in self.items)
        columns = self.aggregate_columns(groups) if aggregate else self.plain_columns()
        order = []
        if tokens.accept("ORDER", "BY"):
            order = tokens.several(lambda: self.ordering(groups if aggregate else None))
        if order and not aggregate and not any(term.startswith("root.Id ") for term in order):
            # Salesforce does not order ties, so shuffle them by the end of the id.
            order.append("substr(root.Id, 14)")
        limit = tokens.integer() if tokens.accept("LIMIT") else -1
        offset = tokens.integer() if tokens.accept("OFFSET") else 0
        if tokens.peek():
            raise tokens.unexpected()
        if offset > MAX_OFFSET:
            raise ApiError("NUMBER_OUTSIDE_VALID_RANGE", f"Maximum SOQL offset allowed is {MAX_OFFSET}")
        # With nothing to filter, sort or group, the org stops reading at the limit.
        stops_early = 0 <= limit <= self.org.index_limit and not (where or order or aggregate)
        if not stops_early:
            require_selective(self.org, self.sources.root.sobject, where, self.parameters)

        selected = [column.sql for column in columns]
        if not aggregate:
            selected += [f"{source.alias}.Id" for source in self.sources.all]
        sql = f"SELECT {', '.join(selected)} {self.rows(where, include_deleted)}"
        if groups:
            sql += f" GROUP BY {', '.join(groups)}"
        if order:
            sql += f" ORDER BY {', '.join(order)}"
        return Query(
            self.sources.all, columns, aggregate, f"{sql} LIMIT {limit} OFFSET {offset}", self.parameters
        )

    def subquery(self) -> str:
        """The inner SELECT of `Id IN (SELECT ...)`."""
        columns = self.plain_columns()
        if len(columns) != 1 or columns[0].source.path or not columns[0].field.holds_id:
            raise malformed("The inner select must select one id field of its own object")
        where = self.condition() if self.tokens.accept("WHERE") else None
        require_selective(self.org, self.sources.root.sobject, where, self.parameters)
        return f"SELECT {columns[0].sql} {self.rows(where, include_deleted=False)}"

    def rows(self, where: SqlCondition | None, include_deleted: bool) -> str:
        visible = self.sources.visibility(self.sources.root, include_deleted=include_deleted)
        return f"FROM {self.sources.sql} WHERE ({where.sql if where else 'TRUE'}) AND {visible}"

    def item(self) -> _Item:
        for function in _FUNCTIONS:
            if self.tokens.accept(function, "("):
                path = self.tokens.take()
                self.tokens.expect(")")
                return _Item(function, path)
        return _Item(None, self.tokens.take())

    def aliased_item(self) -> _Item:
        item = self.item()
        if self.tokens.peek().isidentifier() and self.tokens.peek() != "FROM":
            return item._replace(alias=self.tokens.take())
        return item

    def plain_columns(self) -> list[SqlColumn]:
        if any(item.alias or item.function for item in self.items):
            raise malformed("only aggregate expressions use field aliasing")
        columns = [self.sources.column(item.path) for item in self.items]
        if len(set(columns)) < len(columns):
            raise malformed("duplicate field selected")
        return columns

    def aggregate_columns(self, groups: list[str]) -> list[SqlColumn]:
        if not self.items:
            raise malformed("COUNT() cannot be used with GROUP BY. Use COUNT(Id)")
        columns, unnamed = [], 0
        for item in self.items:
            column = self.aggregated(item, groups)
            if item.function and not item.alias:
                column, unnamed = column._replace(name=f"expr{unnamed}"), unnamed + 1
            columns.append(column._replace(name=item.alias or column.name))
        if len({column.name.lower() for column in columns}) < len(columns):
            raise malformed("duplicate alias")
        return columns

    def aggregated(self, item: _Item, groups: list[str]) -> SqlColumn:
        column = self.filterable(item.path, "aggregated")
        if not item.function:
            if column.sql not in groups:
                raise malformed(f"Field must be grouped or aggregated: {column.name}")
            return column
        field = Field(column.name, "int") if item.function.startswith("COUNT") else column.field
        return column._replace(field=field, sql=_FUNCTIONS[item.function].format(column.sql))

    def grouping(self) -> str:
        column = self.filterable(self.tokens.take(), "grouped")
        if column.field.type in ("datetime", "double"):
            raise ApiError("INVALID_FIELD", f"field '{column.name}' can not be grouped in a query call")
        return column.sql

    def ordering(self, groups: list[str] | None) -> str:
        """`groups` is None unless the query aggregates."""
        if groups is None:
            column = self.filterable(self.tokens.take(), "sorted")
        else:
            column = self.aggregated(self.item(), groups)
        direction = self.tokens.one_of("ASC", "DESC")
        return f"{column.sql} {direction} {self.tokens.one_of('NULLS FIRST', 'NULLS LAST')}"

    def condition(self) -> SqlCondition:
        if self.tokens.accept("NOT"):
            # To join it to other terms, Salesforce wants it in parentheses: a AND (NOT b).
            return _negated(self.term())
        terms = [self.term()]
        # SOQL gives AND no precedence over OR. The other one is left over, and refused as unexpected.
        for joiner in ("AND", "OR"):
            while self.tokens.accept(joiner):
                terms.append(self.term())
            if len(terms) > 1:
                return SqlCondition(
                    f" {joiner} ".join(f"({t.sql})" for t in terms), joiner, terms=tuple(terms)
                )
        return terms[0]

    def term(self) -> SqlCondition:
        tokens = self.tokens
        if tokens.accept("("):
            inner = self.condition()
            tokens.expect(")")
            return inner
        if tokens.peek() == "NOT" or not tokens.peek()[:1].isalpha():
            raise tokens.unexpected()
        column = self.filterable(tokens.take(), "filtered")
        if tokens.accept("IN"):
            return self.membership(column)
        if tokens.accept("NOT", "IN"):
            return _negated(self.membership(column))
        if tokens.accept("LIKE"):
            pattern = self.parameters.bind(literals.pattern(column.field, tokens.take()))
            return SqlCondition(f"{column.sql} LIKE {pattern} ESCAPE '\\'")
        if tokens.peek() not in _OPERATORS:
            raise tokens.unexpected()
        return self.comparison(column, _OPERATORS[tokens.take()])

    def comparison(self, column: SqlColumn, operator: str) -> SqlCondition:
        if column.field.type == "datetime":
            period = literals.date_range(self.tokens, self.org.clock())
            if period:
                return self.period_comparison(column, operator, *period)
        value = literals.value(column.field, self.tokens.take())
        sql = f"{column.sql} {operator} {self.parameters.bind(value)}"
        if value is None or operator == "IS NOT":
            return SqlCondition(sql)
        return SqlCondition(sql, "equality" if operator == "IS" else "range", column)

    def period_comparison(self, column: SqlColumn, operator: str, start: float, end: float) -> SqlCondition:
        within = SqlCondition(f"{column.sql} >= {start} AND {column.sql} < {end}", "range", column)
        if operator == "IS":
            return within
        if operator == "IS NOT":
            return _negated(within)
        bound = {"<": f"< {start}", "<=": f"< {end}", ">": f">= {end}", ">=": f">= {start}"}[operator]
        return SqlCondition(f"{column.sql} {bound}", "range", column)

    def membership(self, column: SqlColumn) -> SqlCondition:
        tokens = self.tokens
        tokens.expect("(")
        if tokens.peek() == ")":
            raise tokens.unexpected()
        if tokens.peek() == "SELECT":
            inner = _Select(tokens, self.org, self.parameters).subquery()
            tokens.expect(")")
            return SqlCondition(f"{column.sql} IN ({inner})", "range", column)
        values = tokens.several(lambda: literals.value(column.field, tokens.take()))
        tokens.expect(")")
        sql = f"{column.sql} IN ({', '.join(map(self.parameters.bind, values))})"
        if None in values:
            return SqlCondition(f"{sql} OR {column.sql} IS NULL")
        return SqlCondition(sql, "equality", column)

    def filterable(self, path: str, use: str) -> SqlColumn:
        column = self.sources.column(path)
        if not column.field.filterable:
            raise ApiError("INVALID_FIELD", f"field '{column.name}' can not be {use} in a query call")
        return column
