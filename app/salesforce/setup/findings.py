"""What `doctor` and `selftest` report. Only a fault makes them exit with 1."""

from typing import Literal

from pydantic import BaseModel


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
