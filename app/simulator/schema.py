"""The org's objects, their fields, and its Case statuses."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from app.simulator.faults import ApiError

Record = dict[str, Any]

DEFAULT_PREFIX = "Caserelay_"


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    length: int = 0
    writable: bool = False
    external_id: bool = False
    filterable: bool = True
    refers_to: str | None = None

    @property
    def encrypted(self) -> bool:
        return self.type == "encryptedstring"

    @property
    def holds_id(self) -> bool:
        return self.type in ("id", "reference")

    @property
    def custom(self) -> bool:
        return self.name.endswith("__c")

    @property
    def relationship(self) -> str | None:
        """The name of a lookup in a SOQL path: Owner for OwnerId, and Case__r for Case__c."""
        if not self.refers_to:
            return None
        return self.name.removesuffix("__c") + "__r" if self.custom else self.name.removesuffix("Id")


class SObject:
    def __init__(self, name: str, *fields: Field) -> None:
        self.name = name
        self.fields = fields
        self.writable = any(field.writable for field in fields)
        self._by_name = {field.name.lower(): field for field in fields}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._by_name

    def field(self, name: str) -> Field:
        if name not in self:
            raise ApiError("INVALID_FIELD", f"No such column '{name}' on entity '{self.name}'.")
        return self._by_name[name.lower()]

    def only(self, fields: list[Field]) -> "SObject":
        return SObject(self.name, *fields)

    def lookup(self, relationship: str) -> Field:
        for field in self.fields:
            if field.relationship and field.relationship.lower() == relationship.lower():
                return field
        raise ApiError("INVALID_FIELD", f"Didn't understand relationship '{relationship}' in field path.")


class Status(NamedTuple):
    label: str
    closed: bool


# By API name. A Case holds the API name and its history holds the label.
STATUSES = {
    "New": Status("New", False),
    "Working": Status("Working", False),
    "Escalated": Status("Escalated", False),
    "Closed": Status("Closed", True),
    "Resolved": Status("Resolved", True),
    "Closed_No_Response": Status("Closed - No Response", True),
    "Merged": Status("Merged", True),
}
RECORD_TYPES = ("Support", "Billing", "Internal")


def _lookup(name: str, refers_to: str, *, writable: bool = False) -> Field:
    return Field(name, "reference", 18, writable=writable, refers_to=refers_to)


_ID = Field("Id", "id", 18)
_CREATED = (_lookup("CreatedById", "User"), Field("CreatedDate", "datetime"))
_MODIFIED = (
    _lookup("LastModifiedById", "User"),
    Field("LastModifiedDate", "datetime"),
    Field("SystemModstamp", "datetime"),
)
_AUDIT = (*_CREATED, Field("IsDeleted", "boolean"), *_MODIFIED)

USER = SObject(
    "User",
    _ID,
    Field("Name", "string", 121),
    Field("Email", "email", 128),
    Field("Username", "string", 80),
    Field("UserType", "picklist", 40),
    Field("IsActive", "boolean"),
    Field("FederationIdentifier", "string", 512),
    Field("EmployeeNumber", "string", 20),
    _lookup("ProfileId", "Profile"),
    *_CREATED,
    *_MODIFIED,
)
PROFILE = SObject("Profile", _ID, _lookup("UserLicenseId", "UserLicense"))
USER_LICENSE = SObject("UserLicense", _ID, Field("LicenseDefinitionKey", "string", 255))
GROUP = SObject("Group", _ID, Field("Name", "string", 40), Field("Type", "picklist", 40))
# A Case's owner is a user or a queue. SOQL reads it through this object, which lacks most User fields.
NAME = SObject(
    "Name",
    _ID,
    Field("Name", "string", 255),
    Field("Type", "picklist", 40),
    Field("Email", "email", 128),
    Field("Username", "string", 80),
    Field("IsActive", "boolean"),
)
RECORD_TYPE = SObject(
    "RecordType",
    _ID,
    Field("Name", "string", 80),
    Field("DeveloperName", "string", 80),
    Field("SobjectType", "picklist", 40),
)
ACCOUNT = SObject("Account", _ID, Field("Name", "string", 255), Field("Type", "picklist", 255), *_AUDIT)
CONTACT = SObject(
    "Contact",
    _ID,
    Field("Name", "string", 121),
    Field("Email", "email", 80),
    _lookup("AccountId", "Account"),
    *_AUDIT,
)
# caserelay does not use it, but plugins do.
TASK = SObject(
    "Task",
    _ID,
    Field("Subject", "string", 255, writable=True),
    Field("Description", "textarea", 32_000, writable=True, filterable=False),
    Field("Status", "picklist", 255, writable=True),
    Field("Priority", "picklist", 255, writable=True),
    _lookup("WhatId", "Case", writable=True),
    _lookup("OwnerId", "Name", writable=True),
    *_AUDIT,
)
CASE_STATUS = SObject(
    "CaseStatus",
    _ID,
    Field("ApiName", "string", 255),
    Field("MasterLabel", "string", 255),
    Field("IsClosed", "boolean"),
    Field("SortOrder", "int"),
)
CASE_HISTORY = SObject(
    "CaseHistory",
    _ID,
    _lookup("CaseId", "Case"),
    Field("Field", "picklist", 255),
    Field("OldValue", "anyType", 255, filterable=False),
    Field("NewValue", "anyType", 255, filterable=False),
    *_CREATED,
)
ORGANIZATION = SObject(
    "Organization",
    _ID,
    Field("Name", "string", 80),
    Field("IsSandbox", "boolean"),
    Field("OrganizationType", "picklist", 40),
)


def _permissions(*names: str) -> list[Field]:
    return [Field(f"Permissions{name}", "boolean") for name in names]


_USER_PERMISSIONS = _permissions(
    "ApiEnabled", "EnableNotifications", "ModifyAllData", "ViewAllData", "ViewAllUsers", "ViewSetup"
)
USER_PERMISSION_ACCESS = SObject("UserPermissionAccess", _ID, *_USER_PERMISSIONS)
# These need View Setup and Configuration. For FlowDefinitionView that is an assumption.
SETUP_OBJECTS = (
    SObject(
        "FlowDefinitionView",
        _ID,
        Field("ApiName", "string", 255),
        Field("IsActive", "boolean"),
        Field("IsOutOfDate", "boolean"),
    ),
    SObject("PermissionSet", _ID, Field("Name", "string", 80), *_USER_PERMISSIONS),
    SObject(
        "PermissionSetAssignment",
        _ID,
        _lookup("AssigneeId", "User"),
        _lookup("PermissionSetId", "PermissionSet"),
    ),
    SObject(
        "ObjectPermissions",
        _ID,
        _lookup("ParentId", "PermissionSet"),
        Field("SobjectType", "picklist", 255),
        *_permissions("Read", "Create", "Edit", "Delete", "ViewAllRecords", "ModifyAllRecords"),
    ),
)

# What an org that came from Apex may already have, under the names that the package has without a prefix.
LEGACY_CLOSED_BY = _lookup("Closed_By__c", "User", writable=True)
LEGACY_CALLOUT = SObject(
    "Callout__c",
    _ID,
    _lookup("Case__c", "Case", writable=True),
    Field("Endpoint__c", "string", 255, writable=True),
    Field("Status__c", "string", 40, writable=True),
    *_AUDIT,
)


def _case(prefix: str, *own_fields: Field) -> SObject:
    return SObject(
        "Case",
        _ID,
        Field("CaseNumber", "string", 30),
        Field("Subject", "string", 255, writable=True),
        Field("Description", "textarea", 32_000, writable=True, filterable=False),
        Field("Status", "picklist", 255, writable=True),
        Field("Origin", "picklist", 255, writable=True),
        Field("Priority", "picklist", 255, writable=True),
        Field("Type", "picklist", 255, writable=True),
        Field("Reason", "picklist", 255, writable=True),
        Field("SuppliedEmail", "email", 80, writable=True),
        Field("IsEscalated", "boolean", writable=True),
        Field("IsClosed", "boolean"),
        Field("ClosedDate", "datetime"),
        _lookup("OwnerId", "Name", writable=True),
        _lookup("RecordTypeId", "RecordType", writable=True),
        _lookup("AccountId", "Account", writable=True),
        _lookup("ContactId", "Contact", writable=True),
        _lookup("ParentId", "Case", writable=True),
        _lookup("MasterRecordId", "Case"),
        Field("Secret_Key__c", "encryptedstring", 175, writable=True, filterable=False),
        Field(f"{prefix}Closed_At__c", "datetime", writable=True),
        _lookup(f"{prefix}Closed_By__c", "User", writable=True),
        Field(f"{prefix}Sent_For__c", "datetime", writable=True),
        *own_fields,
        *_AUDIT,
    )


def _callout(prefix: str) -> SObject:
    return SObject(
        f"{prefix}Callout__c",
        _ID,
        _lookup("Case__c", "Case", writable=True),
        Field("Key__c", "string", 80, writable=True, external_id=True),
        Field("State__c", "string", 20, writable=True),
        Field("Agent_Id__c", "string", 255, writable=True),
        Field("Attempts__c", "double", writable=True),
        Field("Last_Attempt_At__c", "datetime", writable=True),
        Field("Last_Status_Code__c", "double", writable=True),
        Field("Last_Error__c", "string", 255, writable=True),
        Field("Resend__c", "boolean", writable=True),
        *_AUDIT,
    )


# The two objects as the package defines them by default.
CASE, CALLOUT = _case(DEFAULT_PREFIX), _callout(DEFAULT_PREFIX)


class Schema:
    """Every object and field that an org with this prefix can have. Its switches remove some of them."""

    def __init__(self, prefix: str) -> None:
        if not re.fullmatch(r"([A-Za-z][A-Za-z0-9_]*)?", prefix):
            raise ValueError(f"{prefix!r} cannot start the name of a Salesforce field")
        self.closed_at, self.closed_by = f"{prefix}Closed_At__c", f"{prefix}Closed_By__c"
        self.stamps = (self.closed_at, self.closed_by)
        self.receipt = f"{prefix}Sent_For__c"
        self.case = _case(prefix, LEGACY_CLOSED_BY) if prefix else _case(prefix)
        self.callout = _callout(prefix)
        tables = [self.case, self.callout, CASE_STATUS, CASE_HISTORY, ORGANIZATION]
        tables += [PROFILE, USER_LICENSE, TASK]
        tables += [USER, GROUP, RECORD_TYPE, ACCOUNT, CONTACT, USER_PERMISSION_ACCESS, *SETUP_OBJECTS]
        if prefix:
            tables.append(LEGACY_CALLOUT)
        self.tables = {each.name.lower(): each for each in tables}
