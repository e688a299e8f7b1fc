"""The self-test's steps. A refusal is a finding. Any other error from the org ends the test."""

import time
from datetime import datetime

from sqlalchemy import func, select

from app.core.cases import PUSHED, CaseRecord
from app.core.ids import USER, as_id
from app.core.reasons import Why
from app.db import among
from app.db.schema import events
from app.intake.records import time_field
from app.queue import registry
from app.salesforce.client import history
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.salesforce.setup.doctor import deployed, rights
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.selftest.own_cases import OwnCases
from app.salesforce.setup.selftest.results import Results
from app.salesforce.setup.selftest.template import Template
from app.salesforce.sync.scan import Scan
from app.trigger.facts import LONGEST_SAVE
from app.trigger.policy import CLOCK_SKEW

# As many Cases as write-back puts in one call.
BULK = BATCH

_ASSIGN = "Assign Caserelay_Selftest to the integration user."
_WAY_OUT = (
    "Give the fields that the org asks for, as in --field Origin=Web, or exempt the integration user "
    "from the rule. --field Status=NAME picks another status. A record type must be assigned to that user."
)


def let_a_second_pass() -> None:
    """Salesforce keeps whole seconds, so a new ClosedDate shows only after one."""
    time.sleep(1.1)


class Trial:
    def __init__(
        self, context: Examination, own: OwnCases, template: Template, results: Results, wait: float
    ) -> None:
        self._context, self._db, self._settings = context, context.db, context.settings
        self._cases, self._org = context.cases, context.org
        self._own, self._template, self._results, self._wait = own, template, results, wait
        self._closed: list[str] = []

    def run(self) -> None:
        self._ask_about_setup()
        if not self._cases.has_field("ClosedDate"):
            self._results.judge("closed_date", False, "the field is hidden")
            return
        if not self._close_the_first():
            return
        (case_id,) = self._closed
        record = self._read(case_id)
        closed_at = record.closed_date
        is_now = closed_at is not None and abs(self._org.now() - closed_at) <= CLOCK_SKEW
        self._results.judge("closed_date", is_now)
        if closed_at is None:
            return
        self._check_reconcile(case_id, closed_at)
        self._check_stamps(record)
        self._check_history(case_id, closed_at)
        self._write_a_key(case_id, closed_at)
        self._move_between_closed_statuses(case_id, closed_at)
        self._reopen_and_close(case_id)
        self._close_in_bulk()
        self._wait_for_messages()

    def _ask_about_setup(self) -> None:
        checks = {
            "view_all": rights.view_all,
            "users": rights.users,
            "licences": rights.licences,
            "flow": deployed.flow,
        }
        for name, check in checks.items():
            with self._results.skipping_if_refused(name, _ASSIGN):
                for finding in check(self._context):
                    self._results.judge(name, finding.result == "ok", finding.detail)

    def _close_the_first(self) -> bool:
        """One Case goes first, so that an org that closes new Cases by itself does it to only one."""
        case = self._cases.layout.case
        if not (case.createable and case.deletable and self._cases.has_field("Subject")):
            self._results.fail("own_cases", f"No Case was created. {_ASSIGN}", "a right is missing")
            return False
        with self._results.failing_if_refused("own_cases", _WAY_OUT):
            self._close_new(1)
            self._results.judge("own_cases", True)
        return bool(self._closed)

    def _close_new(self, count: int) -> list[str]:
        ids = self._own.create(count, self._template.fields | {"Status": self._template.open_status})
        if any(record.is_closed for record in self._own.read(ids).values()):
            raise OrgError("CLOSED_AT_ONCE", "the org's automation closed a new Case", permanent=True)
        self._own.set_status(ids, self._template.closed_status, is_closed=True)
        self._closed += ids
        return ids

    def _check_reconcile(self, case_id: str, closed_at: datetime) -> None:
        steps = Scan(self._cases, closed_at).steps()
        with self._results.failing_if_refused("reconcile"):
            self._results.judge("reconcile", any(case_id in found.case_ids for found in steps))

    def _check_stamps(self, record: CaseRecord) -> None:
        names = self._settings.org_names
        if not (self._cases.has_field(names.closed_at) and self._cases.has_field(names.closed_by)):
            self._results.judge(
                "stamps", False, "the fields are missing or hidden; check CASERELAY_SALESFORCE_PREFIX"
            )
            return
        at = time_field(record.fields, names.closed_at)
        by = as_id(record.fields.get(names.closed_by.lower()), USER)
        holds = (at, by) == (record.closed_date, self._org.session.user_id)
        self._results.judge("stamps", holds, None if at else "they are empty")

    def _check_history(self, case_id: str, closed_at: datetime) -> None:
        changes = history.of_cases(self._cases, [case_id])
        closing = next((change for change in changes if change.closes), None)
        self._results.judge("history", closing is not None and closing.user_id == self._org.session.user_id)
        if not changes:
            return
        self._check_history_labels(case_id)
        with self._results.skipping_if_refused("history_by_date", "The org refused the query."):
            self._check_history_by_date(closed_at)
        if closing is None:
            return
        gap = abs(closing.at - closed_at)
        observed = f"{gap.total_seconds():.0f} s apart"
        if gap > LONGEST_SAVE:
            self._results.fail("history_time", "The row may be sent as a closure of its own.", observed)
        else:
            self._results.judge("history_time", not gap, observed)

    def _check_history_labels(self, case_id: str) -> None:
        statuses = self._org.query("SELECT ApiName, MasterLabel FROM CaseStatus")
        untranslated = {row[name] for row in statuses for name in ("ApiName", "MasterLabel")}
        soql = "SELECT OldValue, NewValue FROM CaseHistory WHERE Field = 'Status' AND CaseId = {}"
        held = {row[name] for row in self._org.query(soql, case_id) for name in ("OldValue", "NewValue")}
        if all(str(text).casefold() in self._cases.layout.labels for text in held):
            self._results.judge("history_labels", held <= untranslated)
        else:
            meaning = "The service cannot read them. Give the integration user the org's default language."
            self._results.fail("history_labels", meaning)

    def _check_history_by_date(self, closed_at: datetime) -> None:
        soql = "SELECT Id FROM CaseHistory WHERE Field = 'Status' AND CreatedDate >= {} LIMIT 1"
        try:
            list(self._org.query(soql, closed_at))
        except OrgError as error:
            if error.code not in ("QUERY_TIMEOUT", "TIMEOUT"):
                raise
            self._results.judge("history_by_date", False, error.code)
        else:
            self._results.judge("history_by_date", True)

    def _write_a_key(self, case_id: str, closed_at: datetime) -> None:
        owners = self._own.owners([case_id])
        with self._results.failing_if_refused("key"):
            self._own.write_keys([case_id])
            fields = self._read(case_id).fields
            self._results.judge("key", self._settings.salesforce_key_field.lower() in fields)
            self._results.judge("receipt", time_field(fields, self._settings.org_names.receipt) == closed_at)
            if owners:
                self._results.judge("owner", self._own.owners([case_id]) == owners)
            else:
                self._results.skip("owner", "The integration user may not read OwnerId.")

    def _move_between_closed_statuses(self, case_id: str, closed_at: datetime) -> None:
        status = self._template.other_closed_status
        if status is None:
            self._results.needless("closed_to_closed", "the org has only one closed status")
            return
        let_a_second_pass()
        with self._results.skipping_if_refused("closed_to_closed", "The org refused the move."):
            self._own.set_status([case_id], status, is_closed=True)
            self._results.judge("closed_to_closed", self._read(case_id).closed_date == closed_at)

    def _reopen_and_close(self, case_id: str) -> None:
        before = self._read(case_id).closed_date
        with self._results.skipping_if_refused("reopen", "The org refused the reopen."):
            self._own.set_status([case_id], self._template.open_status, is_closed=False)
            self._results.judge("reopen", self._read(case_id).closed_date is None)
        if self._results.holds("reopen") is None:
            return
        let_a_second_pass()
        with self._results.skipping_if_refused("reclose", "The org refused the second close."):
            self._own.set_status([case_id], self._template.closed_status, is_closed=True)
            self._results.judge("reclose", self._read(case_id).closed_date not in (None, before))

    def _close_in_bulk(self) -> None:
        with self._results.skipping_if_refused("bulk", f"The org refused some Cases. {_WAY_OUT}"):
            ids = self._close_new(BULK)
            if not self._results.holds("key"):
                return
            with self._results.failing_if_refused("key"):
                self._own.write_keys(ids)
                is_whole = self._org.save_size == BATCH
                self._results.judge("bulk", is_whole, None if is_whole else "calls had to be halved")

    def _wait_for_messages(self) -> None:
        """It comes before the Cases are deleted, since a message is read from its Case when it is sent."""
        if self._settings.reconcile_only:
            self._results.needless("message", "CASERELAY_RECONCILE_ONLY is set")
            return
        with self._db.read() as tx:
            is_running = bool(registry.alive(tx))
        deadline = time.monotonic() + self._wait
        while is_running and self._pushed() < len(self._closed) and time.monotonic() < deadline:
            self._own.progress(f"Waiting up to {self._wait:.0f} s for the messages")
            time.sleep(0.1)
        pushed, closed = self._pushed(), len(self._closed)
        if is_running or pushed == closed:
            self._results.judge("message", pushed == closed, f"{pushed} of {closed} arrived")
        else:
            self._results.skip("message", "No service runs on this database. Start it, and try again.")

    def _pushed(self) -> int:
        """How many of the closed Cases the event log has a pushed closure for."""
        query = select(func.count(events.c.case_id.distinct())).where(
            among(events.c.case_id, self._closed),
            events.c.source.in_(sorted(PUSHED)),
            events.c.reason.not_in([Why.OPEN, Why.NO_STATUS_CHANGE]),
        )
        with self._db.read() as tx:
            return int(tx.execute(query).scalar_one())

    def _read(self, case_id: str) -> CaseRecord:
        return self._own.read([case_id])[case_id]
