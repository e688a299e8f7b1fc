from datetime import timedelta

from app.db import clock


def trust_jumps(monkeypatch):
    """For a test whose jumps stand for time that has really passed, with no org to confirm it."""
    monkeypatch.setattr(clock, "LONGEST_DOUBT", timedelta(0))
