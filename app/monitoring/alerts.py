"""Notifies each alert URL once when a condition starts, and once when it ends.

This is not a job, because it must also run when no worker does. Every process checks the conditions.
The database records the alerts sent to each URL, and a short lease lets only one process send at a time.
"""

import asyncio
import hashlib
from datetime import datetime, timedelta

import apprise

from app.core.errors import RelayError
from app.core.times import iso
from app.db import Database, DatabaseUnavailable, Tx, checkpoints
from app.logs import log
from app.monitoring.health import ALL_CLEAR, Problem, problems
from app.monitoring.status import stats
from app.settings import PREFIX, Settings

# A condition must last this many sweep intervals, so that a restart or a brief fault sends no alert.
MIN_SWEEPS = 2
LEASE = timedelta(seconds=60)
RETRY = timedelta(seconds=10)

# For each receiver, the conditions that it was alerted to and that have not been cleared since.
OpenAlerts = dict[str, list[str]]


class Alerts:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._since: dict[str, datetime] = {}
        self._receivers: dict[str, apprise.Apprise] = {}
        for number, url in enumerate((secret.get_secret_value() for secret in settings.alert_urls), 1):
            receiver = apprise.Apprise()
            if not receiver.add(url):
                raise RelayError(f"{PREFIX}ALERT_URLS: URL number {number} is not one that Apprise knows")
            self._receivers[hashlib.sha256(url.encode()).hexdigest()[:16]] = receiver

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(self._settings.sweep_interval)
            try:
                await asyncio.to_thread(self.check)
            except DatabaseUnavailable:
                continue
            except Exception:
                log.exception("alerts.check_failed")

    def check(self) -> None:
        with self._db.read() as tx:
            open_alerts, _ = _stored(tx)
            if not self._due(tx, open_alerts):
                return
        with self._db.write() as tx:
            open_alerts, busy_until = _stored(tx)
            if busy_until > iso(tx.now):
                return
            _store(tx, open_alerts, iso(tx.now + LEASE))
        # Check again under the lease: another process may have sent these alerts since the first check.
        with self._db.read() as tx:
            due = self._due(tx, open_alerts)
        sent = [self._send(open_alerts, receiver, name, problem) for receiver, name, problem in due]
        with self._db.write() as tx:
            _store(tx, open_alerts, "" if all(sent) else iso(tx.now + RETRY))

    def _due(self, tx: Tx, open_alerts: OpenAlerts) -> list[tuple[str, str, Problem | None]]:
        """The messages to send, as (receiver, condition, problem). The problem is None for an all-clear."""
        present = {problem.name: problem for problem in problems(stats(tx, self._settings), self._settings)}
        self._since = {name: self._since.get(name, tx.now) for name in present}
        min_duration = timedelta(seconds=MIN_SWEEPS * self._settings.sweep_interval)
        lasting = {name for name, since in self._since.items() if tx.now - since >= min_duration}
        due = []
        for receiver in self._receivers:
            alerted = open_alerts.get(receiver, ())
            for name in ALL_CLEAR:
                started = name in lasting and name not in alerted
                ended = name in alerted and name not in present
                if started or ended:
                    due.append((receiver, name, present.get(name)))
        return due

    def _send(self, open_alerts: OpenAlerts, receiver: str, name: str, problem: Problem | None) -> bool:
        if problem:
            title, body, kind = f"caserelay: {problem.summary}", problem.advice, apprise.NotifyType.FAILURE
        else:
            title, body, kind = "caserelay: all clear", ALL_CLEAR[name], apprise.NotifyType.SUCCESS
        if not self._receivers[receiver].notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
            log.warning("alert.not_sent", condition=name)
            return False
        alerted = set(open_alerts.get(receiver, ()))
        open_alerts[receiver] = sorted(alerted | {name} if problem else alerted - {name})
        log.info("alert.sent" if problem else "alert.cleared", condition=name)
        return True


def _stored(tx: Tx) -> tuple[OpenAlerts, str]:
    """The open alerts, and the ISO time before which no process may send ("" if there is none)."""
    checkpoint = checkpoints.get(tx, checkpoints.Name.ALERTS)
    if not checkpoint:
        return {}, ""
    return checkpoint.value["told"], checkpoint.value["busy_until"]


def _store(tx: Tx, open_alerts: OpenAlerts, busy_until: str) -> None:
    checkpoints.put(tx, checkpoints.Name.ALERTS, {"told": open_alerts, "busy_until": busy_until})
