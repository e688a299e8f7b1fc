"""Tells each alert URL once when a condition starts, and once when it ends.

This is not a job, because it must also run when no worker does. Every process watches; what each URL has
been told is in the database, and a short lease lets one process at a time do the telling.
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

# A condition must last this many sweep intervals, so that a restart or a blip wakes nobody.
PATIENCE = 2
LEASE = timedelta(seconds=60)
RETRY = timedelta(seconds=10)

Told = dict[str, list[str]]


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
            if not self._news(tx, _stored(tx)[0]):
                return
        with self._db.write() as tx:
            told, busy_until = _stored(tx)
            if busy_until > iso(tx.now):
                return
            _store(tx, told, iso(tx.now + LEASE))
        # Looked at afresh: another process may have spoken since the first look.
        with self._db.read() as tx:
            news = self._news(tx, told)
        sent = [self._tell(told, *item) for item in news]
        with self._db.write() as tx:
            _store(tx, told, "" if all(sent) else iso(tx.now + RETRY))

    def _news(self, tx: Tx, told: Told) -> list[tuple[str, str, Problem | None]]:
        """For each receiver, the conditions that have started, and with None those that have ended."""
        present = {problem.name: problem for problem in problems(stats(tx, self._settings), self._settings)}
        self._since = {name: self._since.get(name, tx.now) for name in present}
        patience = timedelta(seconds=PATIENCE * self._settings.sweep_interval)
        lasting = {name for name, since in self._since.items() if tx.now - since >= patience}
        return [
            (receiver, name, present.get(name))
            for receiver in self._receivers
            for name in ALL_CLEAR
            if (name not in present if name in told.get(receiver, ()) else name in lasting)
        ]

    def _tell(self, told: Told, receiver: str, name: str, problem: Problem | None) -> bool:
        if problem:
            title, body, kind = f"caserelay: {problem.summary}", problem.advice, apprise.NotifyType.FAILURE
        else:
            title, body, kind = "caserelay: all clear", ALL_CLEAR[name], apprise.NotifyType.SUCCESS
        if not self._receivers[receiver].notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
            log.warning("alert.not_sent", condition=name)
            return False
        told[receiver] = sorted({*told.get(receiver, ())} ^ {name})
        log.info("alert.sent" if problem else "alert.cleared", condition=name)
        return True


def _stored(tx: Tx) -> tuple[Told, str]:
    mark = checkpoints.get(tx, checkpoints.Name.ALERTS)
    return (mark.value["told"], mark.value["busy_until"]) if mark else ({}, "")


def _store(tx: Tx, told: Told, busy_until: str) -> None:
    checkpoints.put(tx, checkpoints.Name.ALERTS, {"told": told, "busy_until": busy_until})
