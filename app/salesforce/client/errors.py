"""One error type for all that goes wrong with the org, for a whole call or for one record."""

from typing import Any

import jwt
import requests
from simple_salesforce.exceptions import SalesforceAuthenticationFailed, SalesforceError

from app.core.errors import RelayError
from app.settings import trust

_PASSING = (
    "UNABLE_TO_LOCK_ROW",
    "REQUEST_RUNNING_TOO_LONG",
    "SERVER_UNAVAILABLE",
    "UNKNOWN_EXCEPTION",
    "QUERY_TIMEOUT",
)


class OrgError(RelayError):
    """`permanent`: the org has refused this request or record. `hiccup`: it may work in a second."""

    def __init__(self, code: str, message: str, *, permanent: bool = False, hiccup: bool = False) -> None:
        # That message quotes the value, perhaps cut short, where no mask would find it.
        said = "a value is longer than its field" if code == "STRING_TOO_LONG" else message
        super().__init__(f"{code}: {said}")
        self.code, self.permanent, self.hiccup = code, permanent, hiccup

    @property
    def is_lack_of_access(self) -> bool:
        return self.code in ("INVALID_TYPE", "INVALID_FIELD", "INSUFFICIENT_ACCESS", "NOT_FOUND")

    @property
    def is_refusal(self) -> bool:
        """Whether the org is up, and will not do what was asked."""
        return self.permanent or self.is_lack_of_access


def of_record(result: dict[str, Any]) -> OrgError | None:
    """A Collections call answers 200 even when its records fail."""
    if result.get("success") is True:
        return None
    error = (result.get("errors") or [{}])[0]
    code, message = str(error.get("statusCode", "UNKNOWN_EXCEPTION")), str(error.get("message", ""))
    return OrgError(code, message, permanent=code not in _PASSING)


def of_call(error: Exception) -> OrgError:
    if isinstance(error, OrgError):
        return error
    if isinstance(error, RelayError):
        return OrgError("STOPPED", str(error))
    if isinstance(error, SalesforceAuthenticationFailed):
        if isinstance(error.code, int):
            return _page(error.code)
        return OrgError("LOGIN_FAILED", f"{error.code}: {error.auth_message}")
    if isinstance(error, SalesforceError):
        first = error.content[0] if isinstance(error.content, list) and error.content else None
        if not isinstance(first, dict):
            return _page(error.status)
        code = str(first.get("errorCode"))
        passing = code in _PASSING or error.status >= 500
        return OrgError(
            code,
            str(first.get("message")),
            permanent=error.status == 400 and not passing,
            hiccup=passing and code != "QUERY_TIMEOUT",
        )
    if isinstance(error, requests.Timeout):
        return OrgError("TIMEOUT", "Salesforce did not answer in time")
    if isinstance(error, requests.JSONDecodeError):
        return OrgError(
            "BAD_REPLY",
            "Salesforce's reply could not be read, so a proxy may have answered instead",
            hiccup=True,
        )
    if isinstance(error, requests.RequestException):
        return OrgError(
            "NO_CONNECTION", f"cannot reach Salesforce ({trust.why_unreachable(error)})", hiccup=True
        )
    if isinstance(error, jwt.PyJWTError):
        return OrgError(
            "LOGIN_FAILED", f"CASERELAY_SALESFORCE_PRIVATE_KEY_FILE is not a readable RSA key: {error}"
        )
    return OrgError("BAD_REPLY", f"{type(error).__name__}: {error}")


def _page(status: int) -> OrgError:
    return OrgError(
        f"HTTP_{status}",
        "Salesforce, or a proxy in front of it, answered with an error page",
        hiccup=status >= 420,
    )
