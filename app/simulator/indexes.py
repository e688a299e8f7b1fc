"""Decides whether a query on a large object can use an index. One that cannot gets QUERY_TIMEOUT.

The rules are strict: a real org may answer a query that is refused here. In particular, ORDER BY an indexed
field with a LIMIT does not make a query selective, and neither does a filter on a parent's field.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from app.simulator.faults import ApiError
from app.simulator.org import Org
from app.simulator.schema import CASE_HISTORY, SObject
from app.simulator.sources import Parameters, SqlColumn, SqlCondition


def require_selective(org: Org, sobject: SObject, where: SqlCondition | None, parameters: Parameters) -> None:
    if sobject.name not in org.large_objects:
        return
    if where is None or _Planner(org, sobject, parameters).rows_read(where) > org.index_limit:
        raise ApiError("QUERY_TIMEOUT", "Your query request was running for too long.")


def _conjuncts(condition: SqlCondition) -> Iterator[SqlCondition]:
    if condition.kind != "AND":
        yield condition
        return
    for term in condition.terms:
        yield from _conjuncts(term)


class _Planner:
    def __init__(self, org: Org, sobject: SObject, parameters: Parameters) -> None:
        self._org, self._sobject, self._parameters = org, sobject, parameters

    def rows_read(self, condition: SqlCondition) -> float:
        """How many rows the best index gives for the condition. Infinite if no index applies."""
        choices = [math.inf]
        ranges: defaultdict[str, list[str]] = defaultdict(list)
        for term in _conjuncts(condition):
            if term.kind == "OR":
                choices.append(sum(map(self.rows_read, term.terms)))
            elif term.column and self._is_indexed(term.column):
                if term.kind == "range":
                    ranges[term.column.sql].append(term.sql)
                else:
                    choices.append(self._commonest_value(term.sql, term.column))
        # The bounds on one field form one range. Ranges on different fields do not narrow each other.
        choices += [self._count(" AND ".join(bounds)) for bounds in ranges.values()]
        return min(choices)

    def _is_indexed(self, column: SqlColumn) -> bool:
        field = column.field
        if column.source.path or field.name in self._org.schema.stamps:
            return False
        if field.name == "CreatedDate":
            return self._sobject.name != CASE_HISTORY.name or self._org.history_date_indexed
        return field.holds_id or field.external_id or field.name in ("SystemModstamp", "CaseNumber")

    def _commonest_value(self, where: str, column: SqlColumn) -> int:
        # Each value of an IN list counts alone, so that a test's small limit still allows 200 ids.
        counts = f"SELECT count(*) AS n {self._rows(where)} GROUP BY {column.sql}"
        return self._number(f"SELECT coalesce(max(n), 0) FROM ({counts})")

    def _count(self, where: str) -> int:
        return self._number(
            f"SELECT count(*) FROM (SELECT 1 {self._rows(where)} LIMIT {self._org.index_limit + 1})"
        )

    def _rows(self, where: str) -> str:
        return f'FROM "{self._sobject.name}" AS root WHERE {where}'

    def _number(self, sql: str) -> int:
        return int(self._org.store.select(sql, self._parameters)[0][0])
