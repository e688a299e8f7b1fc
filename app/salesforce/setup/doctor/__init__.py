"""Checks that the service and its org are set up, and says how to fix what is not.

To add a check, write a generator of findings and put it in one of the two lists.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from app.salesforce.client.errors import OrgError
from app.salesforce.setup.doctor import closers, deployed, local, rights, rules
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.findings import TRACK_STATUS, Finding, fault, fix_for, ok, warning
from app.settings import PREFIX

_OR_GRANT = "or give the integration user View Setup and Configuration."
_SEE_FLOW = f"Look in Setup, Flows, whether Caserelay Case Closed is active, {_OR_GRANT}"
_SEE_RIGHTS = f"Look in Setup whether the integration user has Caserelay_Integration, {_OR_GRANT}"
_SEE_REPORT = "Look in a report of closed Cases for robots and record types that should not be sent."
_CORRECT_IT = "Correct it, and let the integration user read each field and object that it names."


class OrgCheck(NamedTuple):
    name: str  # under which an error from the org is reported
    run: Callable[[Examination], Iterator[Finding]]
    if_refused: str | None = None
    # Whether the service needs its queries. If not, an error is only a warning.
    needed: bool = True
    # For a check that needs View Setup, which the integration user normally lacks: what can be seen without.
    without_setup: Callable[[Examination], Iterator[Finding]] | None = None


# These run with or without an org.
LOCAL_CHECKS: list[Callable[[Examination], Iterator[Finding]]] = [
    local.database,
    local.storage_key,
    local.start_at,
    local.workforce,
    local.deliveries,
    local.sign_on,
]
# These run after a login.
ORG_CHECKS = [
    OrgCheck("Case fields", deployed.case_fields),
    OrgCheck("key field", deployed.key_field),
    OrgCheck("package", deployed.prefixed_names),
    OrgCheck("Flow", deployed.flow, _SEE_FLOW, needed=False, without_setup=deployed.flow_by_stamps),
    OrgCheck(
        "View All on Case", rights.view_all, _SEE_RIGHTS, needed=False, without_setup=rights.sees_others_cases
    ),
    OrgCheck("users", rights.users),
    OrgCheck("View All Users", rights.view_all_users, _SEE_RIGHTS, needed=False),
    OrgCheck("licences", rights.licences),
    OrgCheck("closed statuses", rules.closed_statuses),
    OrgCheck("IGNORED_STATUSES", rules.ignored_statuses),
    OrgCheck("unlisted statuses", rules.unlisted_statuses),
    OrgCheck("CASE_FILTER", rules.case_filter, _CORRECT_IT),
    OrgCheck("WORKFORCE_FIELDS", rules.workforce_fields, _CORRECT_IT),
    OrgCheck("history tracking", rules.history_tracking, TRACK_STATUS, needed=False),
    OrgCheck("closers", closers.last_week, _SEE_REPORT, needed=False),
    OrgCheck("API allowance", rights.allowance),
    OrgCheck("test write", rights.write),
]
# After one of these, each further check would wait as long and fail in the same way.
_OUTAGES = ("TIMEOUT", "NO_CONNECTION", "LOGIN_FAILED", "REQUEST_LIMIT_EXCEEDED")


def examine(context: Examination) -> Iterator[Finding]:
    for check in LOCAL_CHECKS:
        yield from check(context)
    if context.settings.salesforce_url is None:
        fix = f"Set {PREFIX}SALESFORCE_URL and a login."
        if context.settings.ingest_token:
            yield warning(
                "login",
                "no org is connected, so keys are not written to Cases, and lost messages are not made up "
                "for",
                fix,
            )
        else:
            yield fault("login", "with no org and no ingest token, no closure can arrive", fix)
        return
    with closing(context.org):
        yield from _examine_org(context)


def _examine_org(context: Examination) -> Iterator[Finding]:
    try:
        context.org.call(lambda client: client)
    except OrgError as error:
        fix = fix_for(error, f"Check that {PREFIX}SALESFORCE_URL is the org's My Domain URL.")
        yield fault("org id" if error.code == "WRONG_ORG" else "login", str(error), fix)
        return
    yield ok("login", "JWT bearer" if context.settings.uses_jwt else "client credentials")
    yield ok("org id", context.settings.salesforce_org_id)
    for check in ORG_CHECKS:
        try:
            yield from _findings(check, context)
        except OrgError as error:
            fix = check.if_refused if check.if_refused and error.is_refusal else fix_for(error)
            if check.needed or error.code in _OUTAGES:
                yield fault(check.name, str(error), fix)
            else:
                yield warning(check.name, f"not checked: {error}", fix)
            if error.code in _OUTAGES:
                return


def _findings(check: OrgCheck, context: Examination) -> Iterator[Finding]:
    try:
        yield from check.run(context)
    except OrgError as error:
        if not (check.without_setup and error.is_lack_of_access):
            raise
        yield from check.without_setup(context)
