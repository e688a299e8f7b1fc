"""Checks what the integration user may see and do."""

from collections.abc import Iterator

from app.operations.search import case_id_in, spellings
from app.salesforce.client.cases import STANDARD_FIELDS
from app.salesforce.client.org import SPENT, Org
from app.salesforce.setup.doctor.context import OWNER, Examination
from app.salesforce.setup.findings import Finding, fault, fix_for, ok, warning
from app.salesforce.sync.users import STANDARD, licence_of
from app.settings import PREFIX

_SHOW_USERS = f"Give the integration user View All Users, or set {PREFIX}AGENT_USER_TYPES=any."


def view_all(context: Examination) -> Iterator[Finding]:
    check = "View All on Case"
    if _has_permission(context.org, "ViewAllData") or _views_all_cases(context.org):
        yield ok(check, "granted")
    else:
        detail = (
            "not granted, so reconcile and the reports silently miss any Case that is not shared with the "
            "user"
        )
        yield fault(check, detail, "Assign Caserelay_Integration, or grant View All on Case.")


def sees_others_cases(context: Examination) -> Iterator[Finding]:
    if not all(map(context.cases.has_field, STANDARD_FIELDS)):
        return  # The check of those fields reports that.
    owners = {record.new.fields.get(OWNER.lower()) for record in context.recent.values()}
    if owners - {context.org.session.user_id}:
        yield ok(
            "View All on Case",
            "the integration user sees Cases that others own. The permission itself, which "
            "Caserelay_Integration grants, can be read only with View Setup",
        )
    else:
        yield warning(
            "View All on Case",
            "the integration user sees no Case that someone else owns and that was closed in the last week",
            "If the org has such Cases, assign Caserelay_Integration. "
            "Otherwise close one, and run doctor again.",
        )


def users(context: Examination) -> Iterator[Finding]:
    if "any" in context.settings.agent_user_types:
        yield ok("users", "not needed, since CASERELAY_AGENT_USER_TYPES is any")
        return
    if context.sees_other_users:
        yield ok("users", "readable")
    else:
        yield fault("users", "the integration user can read no other user, so closures are held", _SHOW_USERS)


def licences(context: Examination) -> Iterator[Finding]:
    if "any" in context.settings.agent_user_types:
        yield ok("licences", "not needed, since CASERELAY_AGENT_USER_TYPES is any")
    elif not context.sees_other_users:
        return
    elif all(licence_of(row) for row in context.some_users if row["UserType"] == STANDARD):
        yield ok("licences", "readable, so Agentforce agents and integration users are told from people")
    else:
        yield warning(
            "licences",
            "Salesforce does not show users' licences, so Agentforce agents and other integrations' users "
            "would be credited as people",
            "Grant the integration user View All Profiles, or add those users to CASERELAY_IGNORED_AGENTS.",
        )


def view_all_users(context: Examination) -> Iterator[Finding]:
    check = "View All Users"
    if "any" in context.settings.agent_user_types or not context.sees_other_users:
        return
    if _has_permission(context.org, "ViewAllUsers"):
        yield ok(check, "granted")
    else:
        yield warning(
            check, "not granted, so a closure is held if sharing rules hide the user who made it", _SHOW_USERS
        )


def allowance(context: Examination) -> Iterator[Finding]:
    if context.org.session.usage is None:
        return
    used, total = context.org.session.usage
    detail = f"{used:,} of {total:,} calls used today"
    if used >= SPENT * total:
        fix = f"Past {SPENT:.0%}, the daily check, backfills and the mirror wait. Find what spends the calls."
        yield fault("API allowance", detail, fix)
    else:
        yield ok("API allowance", detail)


def write(context: Examination) -> Iterator[Finding]:
    """A save with no fields: it changes no value, but meets the same sharing and validation rules."""
    if context.own_case is None:
        return
    case_id = case_id_in(context.own_case) or context.cases.id_by_number(spellings(context.own_case))
    if case_id is None:
        yield fault(
            "test write", f"the org shows no Case {context.own_case}", "Give a Case's number, id or URL."
        )
    elif error := context.org.update("Case", [{"id": case_id}])[0]:
        yield fault("test write", str(error), fix_for(error))
    else:
        yield ok("test write", f"Case {case_id} can be saved")


def _has_permission(org: Org, name: str) -> bool:
    field = f"Permissions{name}"
    return any(row[field] for row in org.query(f"SELECT {field} FROM UserPermissionAccess"))


def _views_all_cases(org: Org) -> bool:
    # A profile and a permission set group each have a permission set of their own, so this covers them.
    soql = (
        "SELECT PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType = 'Case' AND ParentId IN "
        "(SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = {})"
    )
    return any(row["PermissionsViewAllRecords"] for row in org.query(soql, org.session.user_id))
