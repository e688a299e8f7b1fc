"""Checks what the integration user may see and do."""

from collections.abc import Iterator

from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import SPENT
from app.salesforce.setup import access
from app.salesforce.setup.doctor.context import OrgContext
from app.salesforce.setup.doctor.findings import Finding, fault, needs_view_setup, ok, warning
from app.salesforce.setup.fixes import fix_for
from app.settings import PREFIX


def view_all(context: OrgContext) -> Iterator[Finding]:
    check = "View All on Case"
    try:
        is_granted = access.views_all_cases(context.org)
    except OrgError as error:
        if not error.is_lack_of_access:
            raise
        yield needs_view_setup(check, "in Setup whether the integration user has Caserelay_Integration")
        return
    if is_granted:
        yield ok(check, "granted")
    else:
        detail = "not granted: reconcile and `report` miss, with no error, the Cases that are not shared"
        yield fault(check, detail, "Assign Caserelay_Integration, or grant View All on Case.")


def users(context: OrgContext) -> Iterator[Finding]:
    if "any" in context.settings.agent_user_types:
        yield ok("users", "not needed, since AGENT_USER_TYPES is any")
        return
    fix = f"Give the integration user View All Users, or set {PREFIX}AGENT_USER_TYPES=any."
    if not access.sees_other_users(context.org):
        yield fault("users", "the integration user can read no other user, so closures are held", fix)
    elif access.views_all_users(context.org):
        yield ok("users", "all are readable")
    else:
        yield warning("users", "no View All Users: closures by a user that sharing hides are held", fix)


def allowance(context: OrgContext) -> Iterator[Finding]:
    if context.org.session.usage is None:
        return
    used, total = context.org.session.usage
    detail = f"{used:,} of {total:,} calls used today"
    if used >= SPENT * total:
        fix = f"Salesforce work is put off past {SPENT:.0%}. Find what spends the allowance, or raise it."
        yield fault("API allowance", detail, fix)
    else:
        yield ok("API allowance", detail)


def write(context: OrgContext) -> Iterator[Finding]:
    """A save with no fields: it changes no value, but meets the same sharing and validation rules."""
    if context.case_id is None:
        return
    if error := context.org.update("Case", [{"id": context.case_id}])[0]:
        yield fault("test write", str(error), fix_for(error))
    else:
        yield ok("test write", f"Case {context.case_id} can be saved")
