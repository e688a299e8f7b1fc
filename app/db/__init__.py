"""Storage on SQLite or PostgreSQL: the tables, and the one way to write to them."""

from app.db.bulk import among
from app.db.database import Database, Row, Tx
from app.db.engines import DatabaseRefused, DatabaseUnavailable

__all__ = ["Database", "DatabaseRefused", "DatabaseUnavailable", "Row", "Tx", "among"]
