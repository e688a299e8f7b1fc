import pytest

from app.salesforce.setup.doctor import local


@pytest.fixture(autouse=True)
def sound_sqlite(monkeypatch):
    """`doctor` warns of some versions of SQLite, which must not depend on the host in these tests."""
    monkeypatch.setattr(local, "wal_reset_warning", lambda: None)
