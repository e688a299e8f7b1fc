"""The objects that report the org's setup. Their rows are rebuilt from the switches for each query."""

from app.simulator.ids import make_id
from app.simulator.org import Org
from app.simulator.schema import Record, SObject

FLOW = "Caserelay_Case_Closed"

# Salesforce gives rows that are computed, and not stored, this id.
_NO_ID = "000000000000000AAA"
_PERMISSION_SET = make_id("0PS", 1)


def refresh(org: Org, sobject: SObject) -> None:
    rows = _rows(org, sobject.name)
    if rows is not None:
        org.store.replace(sobject, rows)


def _rows(org: Org, name: str) -> list[Record] | None:
    match name:
        case "Organization":
            edition = {"IsSandbox": org.is_sandbox, "OrganizationType": org.organization_type}
            return [{"Id": org.id, "Name": "Simulated Org", **edition}]
        case "FlowDefinitionView":
            return [
                {
                    "Id": _NO_ID,
                    "ApiName": FLOW,
                    "IsActive": org.flow_active,
                    "IsOutOfDate": org.flow_out_of_date,
                }
            ]
        case "UserPermissionAccess":
            return [{"Id": _NO_ID, **_user_permissions(org)}]
        case "PermissionSet":
            return [{"Id": _PERMISSION_SET, "Name": "Caserelay_Integration", **_user_permissions(org)}]
        case "PermissionSetAssignment":
            assignment = {"AssigneeId": org.integration_user, "PermissionSetId": _PERMISSION_SET}
            return [{"Id": make_id("0Pa", 1), **assignment}]
        case "ObjectPermissions":
            return [
                {"Id": make_id("110", n), "ParentId": _PERMISSION_SET, **_object_permissions(org, each)}
                for n, each in enumerate([org.schema.case, org.schema.callout], 1)
                if each.name not in org.hidden_objects
            ]
    return None


def _user_permissions(org: Org) -> Record:
    return {
        "PermissionsApiEnabled": True,
        "PermissionsEnableNotifications": org.integration_user not in org.users_without_outbound_messages,
        "PermissionsViewAllUsers": org.view_all_users,
        "PermissionsViewSetup": org.view_setup,
    }


def _object_permissions(org: Org, sobject: SObject) -> Record:
    view_all = org.view_all_cases or sobject is not org.schema.case
    return {
        "SobjectType": sobject.name,
        "PermissionsRead": True,
        "PermissionsEdit": True,
        "PermissionsCreate": org.may_create(sobject),
        "PermissionsDelete": org.may_delete(sobject),
        "PermissionsViewAllRecords": view_all,
        "PermissionsModifyAllRecords": view_all and org.may_delete(sobject),
    }
