"""Checks that the service and its org are set up, and says how to fix what is not.

To add a check, write a generator of findings and put it in one of the two lists.
"""

from collections.abc import Callable, Iterator
from contextlib import closing

from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from app.salesforce.setup.doctor import closers, deployed, local, rights, rules, sign_on
from app.salesforce.setup.doctor.context import Context, OrgContext
from app.salesforce.setup.findings import Finding, fault, ok, warning
from app.salesforce.setup.fixes import TRACK_STATUS, fix_for
from app.settings import PREFIX

# These run with or without an org.
LOCAL_CHECKS: list[Callable[[Context], Iterator[Finding]]] = [
    local.database,
    local.storage_key,
    local.start_at,
    local.workforce,
    sign_on.issuer,
]
# These run after a login. An error from the org is reported under the name given here.
ORG_CHECKS: list[tuple[str, Callable[[OrgContext], Iterator[Finding]]]] = [
    ("Case fields", deployed.case_fields),
    ("key field", deployed.key_field),
    ("package", deployed.prefixed_names),
    ("Flow", deployed.flow),
    ("View All on Case", rights.view_all),
    ("users", rights.users),
    ("View All Users", rights.view_all_users),
    ("closed statuses", rules.closed_statuses),
    ("IGNORED_STATUSES", rules.ignored_statuses),
    ("unlisted statuses", rules.unlisted_statuses),
    ("CASE_FILTER", rules.case_filter),
    ("WORKFORCE_FIELDS", rules.workforce_fields),
    ("history tracking", rules.history_tracking),
    ("closers", closers.last_week),
    ("API allowance", rights.allowance),
    ("test write", rights.write),
]
_OR_GRANT = "or give the integration user View Setup and Configuration."
# The service does not need the queries of these checks, so an error is only a warning, with this advice.
_IF_NOT_CHECKED = {
    "Flow": f"Look in Setup, Flows, whether Caserelay Case Closed is active, {_OR_GRANT}",
    "View All on Case": f"Look in Setup whether the integration user has Caserelay_Integration, {_OR_GRANT}",
    "View All Users": f"Look in Setup whether the integration user has Caserelay_Integration, {_OR_GRANT}",
    "history tracking": TRACK_STATUS,
    "closers": "Look in a report of closed Cases for robots and record types that should not be sent.",
}
# After one of these, each further check would wait as long and fail in the same way.
_OUTAGES = ("TIMEOUT", "NO_CONNECTION", "LOGIN_FAILED", "REQUEST_LIMIT_EXCEEDED")


def examine(context: Context, own_case: str | None = None) -> Iterator[Finding]:
    for check in LOCAL_CHECKS:
        yield from check(context)
    if context.settings.salesforce_url is None:
        fix = f"Set {PREFIX}SALESFORCE_URL and a login."
        if context.settings.ingest_token:
            yield warning("login", "no org is connected: keys wait here, and nothing is reconciled", fix)
        else:
            yield fault("login", "with no org and no ingest token, no closure can arrive", fix)
        return
    with closing(Org(context.settings, context.redact)) as org:
        yield from _examine_org(OrgContext(context, org, own_case))


def _examine_org(context: OrgContext) -> Iterator[Finding]:
    try:
        context.org.call(lambda client: client)
    except OrgError as error:
        fix = fix_for(error, f"Check that {PREFIX}SALESFORCE_URL is the org's My Domain URL.")
        yield fault("org id" if error.code == "WRONG_ORG" else "login", str(error), fix)
        return
    yield ok("login", "JWT bearer" if context.settings.uses_jwt else "client credentials")
    yield ok("org id", context.settings.salesforce_org_id)
    for name, check in ORG_CHECKS:
        try:
            yield from check(context)
        except OrgError as error:
            if name in _IF_NOT_CHECKED and error.code not in _OUTAGES:
                fix = _IF_NOT_CHECKED[name] if error.is_refusal else fix_for(error)
                yield warning(name, f"not checked: {error}", fix)
            else:
                yield fault(name, str(error), fix_for(error))
            if error.code in _OUTAGES:
                return
