"""What the org says of the integration user's rights, and of the Flow.

The service needs none of these queries. An org may refuse them, as without View Setup and Configuration.
"""

from app.salesforce.client.org import Org
from app.salesforce.sync import users

FLOW = "Caserelay_Case_Closed"


def views_all_cases(org: Org) -> bool:
    if _has_permission(org, "ViewAllData"):
        return True
    # A profile and a permission set group each have a permission set of their own, so this covers them.
    soql = (
        "SELECT PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType = 'Case' AND ParentId IN "
        "(SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = {})"
    )
    return any(row["PermissionsViewAllRecords"] for row in org.query(soql, org.session.user_id))


def views_all_users(org: Org) -> bool:
    return _has_permission(org, "ViewAllUsers")


def sees_other_users(org: Org) -> bool:
    return len(users.query(org, "LIMIT 2")) == 2


def flow_is_active(org: Org) -> bool | None:
    """None if the org does not have the Flow."""
    rows = list(org.query("SELECT IsActive FROM FlowDefinitionView WHERE ApiName = {}", FLOW))
    return any(row["IsActive"] for row in rows) if rows else None


def _has_permission(org: Org, name: str) -> bool:
    field = f"Permissions{name}"
    return any(row[field] for row in org.query(f"SELECT {field} FROM UserPermissionAccess"))
