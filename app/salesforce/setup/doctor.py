"""Checks that the org is set up for the service, and says how to mend what is not."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from app.db import Database, DatabaseUnavailable
from app.db.migrate import is_current
from app.salesforce.client.cases import STANDARD_FIELDS
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import SPENT, Org
from app.settings import PREFIX

Fields = dict[str, dict[str, Any]]

_MIRROR_FIELDS = (
    "Case__c",
    "Key__c",
    "State__c",
    "Agent_Id__c",
    "Attempts__c",
    "Last_Attempt_At__c",
    "Last_Status_Code__c",
    "Last_Error__c",
    "Resend__c",
)
_DEPLOY = "Deploy the project from `caserelay salesforce-package`, and assign its integration permission set."
_FIXES = {
    "WRONG_ORG": f"Point {PREFIX}SALESFORCE_URL at the intended org, or correct {PREFIX}SALESFORCE_ORG_ID.",
    "LOGIN_FAILED": "Check the client id, the secret or key, and that the app allows this flow for its user.",
    "REQUEST_LIMIT_EXCEEDED": "The org's API allowance is spent. Wait, or find what spends it.",
    "FIELD_CUSTOM_VALIDATION_EXCEPTION": "Exempt the integration user from this rule, and then run "
    "`caserelay retry-writeback`.",
    "ENTITY_IS_DELETED": "Choose a Case that is not deleted.",
    "UNABLE_TO_LOCK_ROW": "Something else is saving this Case; try again.",
}


class Finding(BaseModel):
    check: str
    result: Literal["ok", "warning", "fault"]
    detail: str
    fix: str | None = None


def ok(check: str, detail: str) -> Finding:
    return Finding(check=check, result="ok", detail=detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(check=check, result="warning", detail=detail, fix=fix)


def fault(check: str, detail: str, fix: str) -> Finding:
    return Finding(check=check, result="fault", detail=detail, fix=fix)


def examine_database(db: Database) -> Finding:
    fix = f"Check {PREFIX}DATABASE_URL, and that this user may reach and write the database."
    try:
        if is_current(db):
            with db.write():
                return ok("database", f"{db.url.database} is up to date and writable")
    except DatabaseUnavailable as error:
        return fault("database", str(error), fix)
    if db.dialect == "sqlite" and not os.access(Path(db.url.database or "").parent, os.W_OK):
        return fault("database", f"{db.url.database} cannot be created", fix)
    return ok("database", f"{db.url.database} will be set up by `caserelay serve`")


def examine(org: Org, case_id: str | None = None) -> Iterator[Finding]:
    try:
        org.call(lambda client: client)
    except OrgError as error:
        fix = _FIXES.get(error.code, f"Check that {PREFIX}SALESFORCE_URL is the org's My Domain URL.")
        yield fault("org id" if error.code == "WRONG_ORG" else "login", str(error), fix)
        return
    yield ok("login", "JWT bearer" if org.settings.uses_jwt else "client credentials")
    yield ok("org id", org.settings.salesforce_org_id)

    checks: dict[str, Callable[[Org], Iterator[Finding]]] = {
        "Case fields": _case_fields,
        org.current_settings().org_names.callout_object: _mirror,
        "closed statuses": _statuses,
        "history tracking": _history,
        "API allowance": _allowance,
    }
    if case_id:
        checks["test write"] = lambda org: _write(org, case_id)
    for name, check in checks.items():
        try:
            yield from check(org)
        except OrgError as error:
            yield fault(name, str(error), _FIXES.get(error.code, _DEPLOY))


def _describe(org: Org, sobject: str) -> tuple[dict[str, Any], Fields]:
    described: Any = org.call(lambda client: client.restful(f"sobjects/{sobject}/describe"))
    return described, {field["name"].lower(): field for field in described["fields"]}


def _case_fields(org: Org) -> Iterator[Finding]:
    settings = org.settings
    case, fields = _describe(org, "Case")
    needed = [*STANDARD_FIELDS, *filter(None, [settings.agent_field])]
    if hidden := [name for name in needed if name.lower() not in fields]:
        fix = f"Give the integration user read access, and check the spelling of {PREFIX}AGENT_FIELD."
        yield fault("Case fields", f"missing, or hidden from the integration user: {', '.join(hidden)}", fix)
    else:
        yield ok("Case fields", "readable")

    name = settings.salesforce_key_field
    if (key := fields.get(name.lower())) is None:
        yield fault("key field", f"Case.{name} is missing, or hidden from the integration user", _DEPLOY)
    elif not (key.get("updateable") and case.get("updateable", True)):
        yield fault("key field", f"the integration user may not edit Case.{name}", _DEPLOY)
    elif not key.get("encrypted"):
        yield warning(
            "key field", f"Case.{name} is not encrypted", "Limit who may read it, or use a new field."
        )
    else:
        yield ok("key field", f"Case.{name} is encrypted and writable")

    stamps = settings.org_names.closed_at, settings.org_names.closed_by
    if absent := [stamp for stamp in stamps if stamp.lower() not in fields]:
        yield warning("stamps", f"no {' or '.join(absent)}: closers must be found in CaseHistory", _DEPLOY)
    else:
        yield ok("stamps", f"{' and '.join(stamps)} are readable")


def _mirror(org: Org) -> Iterator[Finding]:
    if org.settings.callout_mirror == "off":
        return
    sobject = org.current_settings().org_names.callout_object
    fix = f"{_DEPLOY} Or set {PREFIX}CALLOUT_MIRROR=off."
    try:
        _, fields = _describe(org, sobject)
    except OrgError as error:
        if error.code not in ("NOT_FOUND", "INVALID_TYPE"):
            raise
        yield fault(sobject, "the object is missing, or hidden from the integration user", fix)
        return
    if closed := [name for name in _MIRROR_FIELDS if not fields.get(name.lower(), {}).get("updateable")]:
        yield fault(sobject, f"missing or read-only: {', '.join(closed)}", fix)
    else:
        yield ok(sobject, "writable")


def _statuses(org: Org) -> Iterator[Finding]:
    rows = list(org.query("SELECT ApiName, IsClosed FROM CaseStatus"))
    ignored = {status.casefold() for status in org.settings.ignored_statuses}
    if sent := [
        row["ApiName"] for row in rows if row["IsClosed"] and row["ApiName"].casefold() not in ignored
    ]:
        yield ok("closed statuses", ", ".join(sent))
    else:
        fix = f"Mark a status as closed in Setup, or take it out of {PREFIX}IGNORED_STATUSES."
        yield fault("closed statuses", "no status would count as a closure", fix)


def _history(org: Org) -> Iterator[Finding]:
    fix = (
        "In Setup, under Case, Set History Tracking, tick Status. It shows here after the next status change."
    )
    try:
        tracked = list(org.query("SELECT Id FROM CaseHistory WHERE Field = 'Status' LIMIT 1"))
    except OrgError as error:
        if error.code != "INVALID_TYPE":
            raise
        tracked = []
    if tracked:
        yield ok("history tracking", "CaseHistory has status changes")
    else:
        yield warning(
            "history tracking", "CaseHistory has no status change: unstamped closures may be held", fix
        )


def _allowance(org: Org) -> Iterator[Finding]:
    if org.session.usage is None:
        return
    used, total = org.session.usage
    detail = f"{used:,} of {total:,} calls used today"
    if used >= SPENT * total:
        fix = f"Salesforce work is put off past {SPENT:.0%}. Find what spends the allowance, or raise it."
        yield fault("API allowance", detail, fix)
    else:
        yield ok("API allowance", detail)


def _write(org: Org, case_id: str) -> Iterator[Finding]:
    """A save with no fields: it changes no value, but meets the same sharing and validation rules."""
    if error := org.update("Case", [{"id": case_id}])[0]:
        fix = "Give the integration user edit access to all Cases, and exempt it from rules on closed ones."
        yield fault("test write", str(error), _FIXES.get(error.code, fix))
    else:
        yield ok("test write", f"Case {case_id} can be saved")
