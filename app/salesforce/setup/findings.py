"""What `doctor` and `selftest` report, and what to do about it. Only a fault makes them exit with 1."""

from typing import Literal

from pydantic import BaseModel

from app.salesforce.client.errors import OrgError
from app.settings import PREFIX

DEPLOY = "Deploy the project from `caserelay salesforce-package`, and assign Caserelay_Integration."
TRACK_STATUS = "In Setup, under Case, Set History Tracking, tick Status."

_UNAVAILABLE = "Salesforce may be down, or a proxy may be in the way. Try again."
_BY_CODE = {
    "WRONG_ORG": f"Point {PREFIX}SALESFORCE_URL at the intended org, or correct {PREFIX}SALESFORCE_ORG_ID.",
    "LOGIN_FAILED": "Check the client id, the secret or key, and that the app allows this flow for its user. "
    "If the login used to work, see whether the user is frozen: Salesforce may freeze a user whose calls "
    "come through a VPN or a proxy.",
    "REQUEST_LIMIT_EXCEEDED": "The org's API allowance is spent. Wait, or find what spends it.",
    "UNSUPPORTED_API_VERSION": f"Raise {PREFIX}SALESFORCE_API_VERSION.",
    "QUERY_TIMEOUT": "The org took too long over this query. Try again when it is less busy.",
    "TIMEOUT": f"Try again, or raise {PREFIX}SALESFORCE_TIMEOUT.",
    "NO_CONNECTION": f"Check {PREFIX}SALESFORCE_URL, and that this host can reach it.",
    "FIELD_CUSTOM_VALIDATION_EXCEPTION": "Exempt the integration user from this rule, and then run "
    "`caserelay retry-writeback`.",
    "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY": "A trigger failed. Fix it, or exempt the integration user.",
    "CANNOT_EXECUTE_FLOW_TRIGGER": "A Flow failed. Fix it, or exempt the integration user.",
    "INSUFFICIENT_ACCESS_OR_READONLY": "Give the integration user Modify All on Case.",
    "INVALID_FIELD_FOR_INSERT_UPDATE": "Let the integration user edit that field.",
    "ENTITY_IS_DELETED": "Choose a Case that is not deleted.",
    "INVALID_CROSS_REFERENCE_KEY": "Check that the id belongs to this org.",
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


def fix_for(error: OrgError, otherwise: str = "Show this error to the org's admin.") -> str:
    if "not supported on this domain" in str(error):
        return f"Set {PREFIX}SALESFORCE_URL to the My Domain URL, such as https://acme.my.salesforce.com."
    if error.code in _BY_CODE:
        return _BY_CODE[error.code]
    if error.is_lack_of_access:
        return "Check that the org has this object or field, and that the integration user may read it."
    return _UNAVAILABLE if error.hiccup else otherwise
