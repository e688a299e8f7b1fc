"""Outbound messages: delivered at least once, in any order, with the values that a Case has when sent."""

import asyncio
import threading
from collections import deque
from random import Random
from typing import NamedTuple

import aiohttp

from app.simulator.org import Org
from app.simulator.schema import Record
from app.simulator.soap import is_ack, outbound_message

BATCH_SIZE = 100
SENDERS = 4
TIMEOUT = 20
IDLE = 0.02
FIRST_RETRY, LAST_RETRY = 0.1, 1.0
FIELDS = (
    "CaseNumber",
    "ClosedDate",
    "CreatedById",
    "CreatedDate",
    "IsClosed",
    "LastModifiedById",
    "LastModifiedDate",
    "MasterRecordId",
    "OwnerId",
    "Status",
)
_HEADERS = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": '""'}


class Notification(NamedTuple):
    id: str
    case_id: str
    fields: tuple[str, ...]


class Outbox:
    def __init__(self, org: Org, seed: int = 0) -> None:
        self.url: str | list[str] | None = None  # While it is None, messages stay queued.
        self.enabled = True
        self.extra_fields: list[str] = []  # Case fields to send besides those of the package's message.
        # The probability of each fault, per notification. `thin` leaves out fields.
        self.drop = 0.0
        self.repeat = 0.0
        self.delay = 0.0
        self.thin = 0.0
        self.max_delay = 1.0
        self.pending = 0  # Notifications that are waiting, held back or being sent.
        self._org = org
        self._routing = Random(f"routing {seed}")
        self._mishaps = Random(f"mishaps {seed}")
        self._lock = threading.Lock()
        self._closed: deque[str] = deque()
        self._due: deque[Notification] = deque()
        self._acknowledged: set[str] = set()

    @property
    def acknowledged(self) -> set[str]:
        with self._lock:
            return set(self._acknowledged)

    def queue(self, case_ids: list[str]) -> None:
        if self.enabled:
            self._count(len(case_ids))
            self._closed.extend(case_ids)

    async def run(self) -> None:
        timeout = aiohttp.ClientTimeout(total=TIMEOUT)
        async with (
            aiohttp.ClientSession(headers=_HEADERS, timeout=timeout) as http,
            asyncio.TaskGroup() as tasks,
        ):
            for _ in range(SENDERS):
                tasks.create_task(self._send_forever(http))

    async def _send_forever(self, http: aiohttp.ClientSession) -> None:
        while True:
            if not (self.url and (batch := self._next_batch())):
                await asyncio.sleep(IDLE)
                continue
            wait = FIRST_RETRY
            while not await self._send(http, batch):
                await asyncio.sleep(wait)
                wait = min(wait * 2, LAST_RETRY)
            with self._lock:
                self._acknowledged.update(each.case_id for each in batch)
                self.pending -= len(batch)

    def _next_batch(self) -> list[Notification]:
        while self._closed and len(self._due) < BATCH_SIZE:
            self._notify(self._closed.popleft())
        return [self._due.popleft() for _ in range(min(len(self._due), BATCH_SIZE))]

    def _notify(self, case_id: str) -> None:
        dice = self._mishaps
        if dice.random() < self.drop:
            self._count(-1)
            return
        schema = self._org.schema
        fields = (*FIELDS, *schema.stamps, schema.receipt, *self.extra_fields)
        if dice.random() < self.thin:
            fields = dice.choice([(), tuple(name for name in fields if dice.random() < 0.5)])
        notification = Notification(self._org.mint("04l"), case_id, fields)
        copies = 2 if dice.random() < self.repeat else 1
        self._count(copies - 1)
        for _ in range(copies):
            if dice.random() < self.delay:
                held_for = dice.uniform(0, self.max_delay)
                asyncio.get_running_loop().call_later(held_for, self._due.append, notification)
            else:
                self._due.append(notification)

    def _count(self, change: int) -> None:
        with self._lock:
            self.pending += change

    async def _send(self, http: aiohttp.ClientSession, batch: list[Notification]) -> bool:
        if not (urls := self.url):
            return False
        url = urls if isinstance(urls, str) else self._routing.choice(urls)
        # Salesforce cannot put an encrypted field in an outbound message.
        case = self._org.readable(self._org.schema.case)
        readable = {field.name for field in case.fields if not field.encrypted}
        records = [self._read(each, readable) for each in batch]
        message = outbound_message(self._org.id, records, [each.id for each in batch])
        try:
            async with http.post(url, data=message, allow_redirects=False) as reply:
                return 200 <= reply.status < 300 and is_ack(await reply.read())
        except (aiohttp.ClientError, TimeoutError):
            return False

    def _read(self, notification: Notification, readable: set[str]) -> Record:
        case = self._org.case(notification.case_id)
        names = () if case["IsDeleted"] else readable.intersection(notification.fields)
        return {name: case.get(name) for name in ("Id", *names)}
