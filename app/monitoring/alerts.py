"""Notifies each alert URL once when a condition starts, and once when it ends.

A condition is the cause of one or more problems; see `app.monitoring.common_causes`.

This is not a job, because it must also run when no worker does. Every process checks the conditions.
The database records the alerts sent to each URL, and a short lease lets only one process send at a time.
That cannot work for trouble with the database itself, so each process alerts to that on its own.
"""

import asyncio
import hashlib
from datetime import datetime, timedelta

import apprise

from app.core.errors import RelayError
from app.core.times import iso
from app.core.tracing import untraced
from app.core.words import counted
from app.db import Database, DatabaseUnavailable, Tx, checkpoints
from app.logs import log
from app.monitoring import health
from app.monitoring.behind import QUEUES
from app.monitoring.health import Health
from app.monitoring.problem import DATABASE, FALLING_BEHIND, NO_WORKER, Problem
from app.monitoring.problems import ALL_CLEAR, database_problem
from app.settings import PREFIX, Settings

# A condition must last this many sweep intervals, so that a restart or a brief fault sends no alert. A stage
# that is stuck has lasted long enough already.
MIN_SWEEPS = 2
LEASE = timedelta(seconds=60)
RETRY = timedelta(seconds=10)

# For each receiver, the conditions that it was alerted to and that have not been cleared since.
OpenAlerts = dict[str, list[str]]


class Alerts:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._since: dict[str, datetime] = {}
        self._database_down_since: float | None = None
        self._told_of_database: OpenAlerts = {}
        self._receivers: dict[str, apprise.Apprise] = {}
        self._schemes: list[tuple[str, str]] = []
        for number, url in enumerate((secret.get_secret_value() for secret in settings.alert_urls), 1):
            receiver = apprise.Apprise()
            if not receiver.add(url):
                raise RelayError(f"{PREFIX}ALERT_URLS: URL number {number} is not one that Apprise knows")
            key = hashlib.sha256(url.encode()).hexdigest()[:16]
            self._receivers[key] = receiver
            self._schemes.append((key, url.partition("://")[0]))

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(self._settings.sweep_interval)
            try:
                await asyncio.to_thread(self.check)
            except Exception:
                log.exception("alerts.check_failed")

    def check(self) -> None:
        try:
            current = health.check(self._db, self._settings)
            trouble = next((problem for problem in current.problems if problem.name == DATABASE), None)
            if trouble is None:
                self._check_conditions(current)
        except DatabaseUnavailable as error:
            trouble = database_problem(error)
        self._check_database(trouble, [] if trouble else current.one_for_each_cause)

    def send_test(self) -> list[tuple[str, bool]]:
        """Each URL's scheme, and whether it took the message. The rest of a URL is secret."""
        body = "This is a test from `caserelay doctor --test-alert`. Nothing is wrong."
        return [
            (scheme, _notify(self._receivers[key], "caserelay: test alert", body, apprise.NotifyType.INFO))
            for key, scheme in self._schemes
        ]

    def _check_database(self, trouble: Problem | None, still_open: list[Problem]) -> None:
        now = self._db.monotonic()
        self._database_down_since = (self._database_down_since or now) if trouble else None
        if self._database_down_since and now - self._database_down_since < self._settings.alert_after:
            return
        for receiver in self._receivers:
            was_told = DATABASE in self._told_of_database.get(receiver, ())
            if was_told != bool(trouble):
                self._send(self._told_of_database, receiver, DATABASE, trouble, still_open)

    def _check_conditions(self, current: Health) -> None:
        with self._db.read() as tx:
            open_alerts, _ = _stored(tx)
        if not self._due(current, open_alerts):
            return
        with self._db.write() as tx:
            open_alerts, is_busy = _stored(tx)
            if is_busy:
                return
            _store(tx, open_alerts, tx.now + LEASE)
        # Check again under the lease: another process may have sent these alerts since the first check.
        current = health.check(self._db, self._settings)
        due, still_open = self._due(current, open_alerts), current.one_for_each_cause
        sent = [self._send(open_alerts, *message, still_open) for message in due]
        with self._db.write() as tx:
            _store(tx, open_alerts, None if all(sent) else tx.now + RETRY)

    def _due(self, current: Health, open_alerts: OpenAlerts) -> list[tuple[str, str, Problem | None]]:
        """The messages to send, as (receiver, condition, problem). The problem is None for an all-clear."""
        # Of two problems with one cause, the first is sent.
        present = {
            problem.cause: problem for problem in reversed(current.problems) if problem.name != DATABASE
        }
        self._since = {name: self._since.get(name, current.as_of) for name in present}
        min_duration = timedelta(seconds=MIN_SWEEPS * self._settings.sweep_interval)
        lasting = {
            name
            for name, seen in self._since.items()
            if present[name].since or current.as_of - seen >= min_duration
        }
        due = []
        for receiver in self._receivers:
            alerted = open_alerts.get(receiver, ())
            for name in ALL_CLEAR:
                started = name in lasting and name not in alerted
                ended = name in alerted and _has_ended(name, current.problems)
                if started or ended:
                    due.append((receiver, name, present.get(name)))
        return due

    def _send(
        self,
        open_alerts: OpenAlerts,
        receiver: str,
        name: str,
        problem: Problem | None,
        still_open: list[Problem],
    ) -> bool:
        if problem:
            title, body, kind = f"caserelay: {problem.summary}", problem.advice, apprise.NotifyType.FAILURE
            body += f"\n{problem.see_manual}"
            if self._settings.public_url:
                page = next((step.page for step in problem.steps if step.page), "/")
                body += f"\n{self._settings.public_url}{page}"
        elif still_open:
            title = f"caserelay: {ALL_CLEAR[name]} Still open: {counted(len(still_open), 'problem')}."
            body = "\n".join([ALL_CLEAR[name], "Still open:", *(f"- {each.summary}" for each in still_open)])
            kind = apprise.NotifyType.WARNING
        else:
            title, body, kind = "caserelay: all clear", ALL_CLEAR[name], apprise.NotifyType.SUCCESS
        if not _notify(self._receivers[receiver], title, body, kind):
            log.warning("alert.not_sent", condition=name)
            return False
        alerted = set(open_alerts.get(receiver, ()))
        open_alerts[receiver] = sorted(alerted | {name} if problem else alerted - {name})
        log.info("alert.sent" if problem else "alert.cleared", condition=name)
        return True


def _notify(receiver: apprise.Apprise, title: str, body: str, kind: apprise.NotifyType) -> bool:
    with untraced():
        return bool(receiver.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT))


def _has_ended(condition: str, problems: list[Problem]) -> bool:
    # With no worker, a stage that looks quiet has not recovered.
    if any(each.name in (condition, NO_WORKER) or each.cause == condition for each in problems):
        return False
    # A stage that was behind and is now stuck has not caught up.
    return not (condition == FALLING_BEHIND and any(each.since and each.stage in QUEUES for each in problems))


def _stored(tx: Tx) -> tuple[OpenAlerts, bool]:
    """The open alerts, and whether no process may send at present."""
    checkpoint = checkpoints.get(tx, checkpoints.Name.ALERTS)
    if not checkpoint:
        return {}, False
    # A time further ahead than a lease was stored by a wrong clock.
    is_busy = iso(tx.now) < checkpoint.value["busy_until"] <= iso(tx.now + LEASE)
    return checkpoint.value["told"], is_busy


def _store(tx: Tx, open_alerts: OpenAlerts, busy_until: datetime | None) -> None:
    value = {"told": open_alerts, "busy_until": iso(busy_until) if busy_until else ""}
    checkpoints.put(tx, checkpoints.Name.ALERTS, value)
