"""The org, as the service's own jobs call it: batched, and retried briefly."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from operator import methodcaller
from typing import Any, TypeVar

from simple_salesforce.api import Salesforce
from simple_salesforce.format import format_soql
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.core.times import utcnow
from app.db import Database, checkpoints, clock, shared_settings
from app.salesforce.client.described import Described
from app.salesforce.client.errors import OrgError, of_call, of_record
from app.salesforce.client.session import OrgSession, log_in
from app.settings import PREFIX, Settings

# Records in one Collections call, and ids in one IN list.
BATCH = 200
# The share of the day's API calls past which the work that can wait is put off.
SPENT = 0.9

T = TypeVar("T")
Record = dict[str, Any]

_COLLECTIONS = "composite/sobjects"
_BRIEFLY = Retrying(
    retry=retry_if_exception(lambda error: isinstance(error, OrgError) and error.hiccup),
    stop=stop_after_attempt(3),
    wait=wait_random_exponential(0.5, max=2),
    reraise=True,
)


class Org:
    def __init__(self, settings: Settings, redact: Redactor, db: Database | None = None) -> None:
        """With `db`, the org's time and its allowance are stored from each reply."""
        if settings.salesforce_url is None:
            raise RelayError(f"no org is connected: set {PREFIX}SALESFORCE_URL")
        self.settings, self._redact, self._db = settings, redact, db
        self.monotonic = db.monotonic if db else time.monotonic
        self.session = OrgSession(settings, redact)
        # Cases to save in one call. It falls while the org's triggers cannot do that many in time.
        self.save_size = BATCH
        self._client: Salesforce | None = None
        self._login = threading.Lock()

    def current_settings(self) -> Settings:
        """Read each time, since another process may have changed a shared setting."""
        if self._db is None:
            return self.settings
        with self._db.read() as tx:
            return shared_settings.current(tx, self.settings)

    def now(self) -> datetime:
        """By the org's clock, as far as its last reply tells."""
        if self._db is None:
            return utcnow()
        with self._db.read() as tx:
            return clock.org_now(tx)

    def client(self) -> Salesforce:
        """Threads share it. A new login replaces its token whole, so the worst race is a second login."""
        with self._login:
            if self._client is None:
                self._client = log_in(self.settings, self.session)
            return self._client

    def query(self, soql: str, *values: object) -> Iterator[Record]:
        """With values, each `{}` in `soql` takes the next one, quoted."""
        text = format_soql(soql, *values) if values else soql
        page: Record = self.call(lambda client: client.query(text))
        yield from page["records"]
        while not page["done"]:
            page = self.call(methodcaller("query_more", page["nextRecordsUrl"], identifier_is_url=True))
            yield from page["records"]

    def query_or_less(self, *queries: str) -> list[Record]:
        """The rows of the first query that the org accepts, or none if it hides what the last one names."""
        for soql in queries:
            try:
                return list(self.query(soql))
            except OrgError as error:
                has_another = soql != queries[-1]
                if not (error.is_refusal if has_another else error.is_lack_of_access):
                    raise
        return []

    def describe(self, sobject: str) -> Described:
        path = f"sobjects/{sobject}/describe"
        return self.call(lambda client: Described.model_validate(client.restful(path)))

    def update(
        self, sobject: str, records: Sequence[Record], secrets: Sequence[str] = ()
    ) -> list[OrgError | None]:
        """Each record's error, or None, in order. `secrets` are masked in every message."""
        return self._errors(self._save("PATCH", _COLLECTIONS, sobject, records, secrets), secrets)

    def upsert(self, sobject: str, external_id: str, records: Sequence[Record]) -> list[OrgError | None]:
        return self._errors(self._save("PATCH", f"{_COLLECTIONS}/{sobject}/{external_id}", sobject, records))

    def create(self, sobject: str, records: Sequence[Record]) -> list[str | OrgError]:
        """Each record's new id, or its error. A call whose reply is lost is repeated, and creates twice."""
        results = self._save("POST", _COLLECTIONS, sobject, records)
        return [error or result["id"] for result, error in zip(results, self._errors(results), strict=True)]

    def delete(self, ids: Sequence[str]) -> list[OrgError | None]:
        """A record that was deleted before is no error."""
        params = {"ids": ",".join(ids), "allOrNone": "false"}
        results = self.call(lambda client: client.restful(_COLLECTIONS, params, "DELETE"))
        errors = self._errors(_one_each(results, len(ids)))
        return [None if error and error.code == "ENTITY_IS_DELETED" else error for error in errors]

    def allowance_is_low(self) -> bool:
        if self._db is None:
            return False
        with self._db.read() as tx:
            reading = checkpoints.get(tx, checkpoints.Name.ALLOWANCE)
        # Reconcile is never put off, so its calls show when the allowance has come back.
        return bool(reading and reading.value[0] >= SPENT * reading.value[1])

    def require_allowance(self) -> None:
        """For work that can wait."""
        if self.allowance_is_low():
            raise OrgError(
                "ALLOWANCE_LOW", f"put off, because {SPENT:.0%} of the org's daily API calls are spent"
            )

    def call(self, request: Callable[[Salesforce], T], secrets: Sequence[str] = ()) -> T:
        answer: T = _BRIEFLY(self._call_once, request, secrets)
        return answer

    def close(self) -> None:
        self.session.close()

    def _call_once(self, request: Callable[[Salesforce], T], secrets: Sequence[str]) -> T:
        began = self._our_time()
        try:
            return request(self.client())
        except Exception as error:
            failure = of_call(error)
            self._mask([failure], secrets)
            raise failure from None
        finally:
            self._note_reply(began)

    def _save(
        self, method: str, path: str, sobject: str, records: Sequence[Record], secrets: Sequence[str] = ()
    ) -> list[Record]:
        body = {"allOrNone": False, "records": [{"attributes": {"type": sobject}, **row} for row in records]}
        results = self.call(lambda client: client.restful(path, method=method, json=body), secrets)
        return _one_each(results, len(records))

    def _errors(self, results: list[Record], secrets: Sequence[str] = ()) -> list[OrgError | None]:
        errors = list(map(of_record, results))
        self._mask([error for error in errors if error], secrets)
        return errors

    def _mask(self, errors: Sequence[OrgError], secrets: Sequence[str]) -> None:
        masked = self._redact.each(list(map(str, errors)), secrets, limit=500)
        for error, text in zip(errors, masked, strict=True):
            error.args = (text,)

    def _our_time(self) -> datetime:
        if self._db is None:
            return utcnow()
        with self._db.read() as tx:
            return tx.now

    def _note_reply(self, began: datetime) -> None:
        usage, org_time = self.session.usage, self.session.take_org_time()
        if self._db is None or not (usage or org_time):
            return
        self.session.usage = None
        with self._db.write() as tx:
            # If our clock jumped during the call, the reply may be from before the jump or after it.
            if org_time and abs(tx.now - began) <= clock.TOLERANCE:
                clock.note_org_time(tx, org_time)
            if usage:
                checkpoints.put(tx, checkpoints.Name.ALLOWANCE, usage)


def in_batches(items: Sequence[T], size: int = BATCH) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _one_each(results: object, count: int) -> list[Record]:
    if not isinstance(results, list) or len(results) != count:
        raise OrgError("BAD_REPLY", "Salesforce did not answer for each record")
    return results
