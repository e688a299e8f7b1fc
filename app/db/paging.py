"""Newest-first pages. The cursor is the last id shown, so new rows never shift a later page."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, RowMapping, Select

from app.db.database import Tx

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


def page(
    tx: Tx,
    query: Select[*tuple[Any, ...]],
    id_column: ColumnElement[Any],
    build: Callable[[RowMapping], Item],
    limit: int,
    cursor: int | None,
) -> Page[Item]:
    if cursor is not None:
        query = query.where(id_column < cursor)
    rows = tx.execute(query.order_by(id_column.desc()).limit(limit + 1)).mappings().all()
    next_cursor = str(rows[limit - 1]["id"]) if len(rows) > limit else None
    return Page(items=[build(row) for row in rows[:limit]], next_cursor=next_cursor)
