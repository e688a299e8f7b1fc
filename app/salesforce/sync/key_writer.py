"""The one call that puts keys and their receipts on Cases. Write-back and the self-test share it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from app.core.times import iso
from app.logs import log
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Record


class Key(NamedTuple):
    case_id: str
    secret: str | None  # None if the API gave none, so that only the receipt is written
    receipt: datetime | None


class KeyWriter:
    def __init__(self, cases: Cases) -> None:
        self._cases, self._org = cases, cases.org
        # When the org last refused the receipt field, by the monotonic clock.
        self._receipt_refused_at: float | None = None

    def write(self, keys: Sequence[Key]) -> Sequence[OrgError | None]:
        """Each key's error, or None. Where the org refuses the receipt field, the keys go without it."""
        field = self._org.current_settings().org_names.receipt
        refused_at, remembered_for = self._receipt_refused_at, self._org.settings.reconcile_interval
        was_refused = refused_at is not None and self._org.monotonic() - refused_at < remembered_for
        if was_refused or not self._cases.has_field(field):
            return self._update(keys, None)
        errors = self._update(keys, field)
        refusal = next((error for error in errors if error and _is_about_field(error, field)), None)
        if refusal is None:
            return errors
        log.warning("writeback.receipt_refused", error=str(refusal))
        self._receipt_refused_at = self._org.monotonic()
        return self._update(keys, None)

    def _update(self, keys: Sequence[Key], receipt_field: str | None) -> Sequence[OrgError | None]:
        records = [_record(key, self._org.settings.salesforce_key_field, receipt_field) for key in keys]
        # Even an empty save would run the org's triggers.
        to_save = [record for record in records if len(record) > 1]
        secrets = [key.secret for key in keys if key.secret]
        try:
            errors = self._org.update("Case", to_save, secrets) if to_save else []
        except OrgError as error:
            # These may be the fault of one Case, which must not keep all later keys waiting.
            if not (error.permanent or error.code in ("UNABLE_TO_LOCK_ROW", "UNKNOWN_EXCEPTION")):
                raise
            errors = [error for _ in to_save]
        by_case = {record["id"]: error for record, error in zip(to_save, errors, strict=True)}
        return [by_case.get(key.case_id) for key in keys]


def _record(key: Key, key_field: str, receipt_field: str | None) -> Record:
    record = {"id": key.case_id}
    if key.secret:
        record[key_field] = key.secret
    if receipt_field and key.receipt:
        record[receipt_field] = iso(key.receipt)
    return record


def _is_about_field(error: OrgError, field: str) -> bool:
    """Whether it says that the field is missing, hidden or read-only."""
    is_access = error.code in ("INVALID_FIELD", "INVALID_FIELD_FOR_INSERT_UPDATE")
    return is_access and field.lower() in str(error).lower()
