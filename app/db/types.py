"""Column types that behave alike on both databases."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, TypeDecorator
from sqlalchemy.types import TypeEngine

from app.core.times import EPOCH

_MICROSECOND = timedelta(microseconds=1)

# Only a column spelt INTEGER becomes SQLite's rowid.
Serial = BigInteger().with_variant(Integer, "sqlite")


def microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - EPOCH) // _MICROSECOND


class Instant(TypeDecorator[datetime]):
    """An aware UTC time. SQLite has no such type, so there it is microseconds since 1970."""

    impl = DateTime
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return BigInteger() if dialect.name == "sqlite" else DateTime(timezone=True)

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> Any:
        return microseconds(value) if dialect.name == "sqlite" else value

    def process_result_value(self, value: Any, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        moment: datetime = EPOCH + _MICROSECOND * value if dialect.name == "sqlite" else value.astimezone(UTC)
        return moment
