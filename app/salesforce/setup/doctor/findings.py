"""What a check reports. Only a fault makes `doctor` exit with 1."""

from typing import Literal

from pydantic import BaseModel

from app.salesforce.client.errors import OrgError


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


def not_checked(check: str, error: OrgError, fix: str) -> Finding:
    return warning(check, f"not checked: {error}", fix)
