"""What simple-salesforce leaves to its `requests` session. It also covers logins and repeated calls."""

import re
from typing import Any
from urllib.parse import urlsplit

import requests
from simple_salesforce.api import Salesforce

from app.core.ids import ORG, as_id
from app.core.redaction import Redactor
from app.queue.blocking import stop_if_abandoned
from app.salesforce.client.errors import OrgError
from app.settings import PREFIX, Settings

_USAGE = re.compile(r"(?<![\w-])api-usage=(\d+)/(\d+)")


class OrgSession(requests.Session):
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        super().__init__()
        self._redact = redact
        self._settings, self._origin = settings, urlsplit(str(settings.salesforce_url))
        # Calls used and allowed today, as the last reply gave them.
        self.usage: tuple[int, int] | None = None
        # Without this a write runs the assignment rules, and may move the Case's owner. It is set here
        # because the library drops a call's own headers when it repeats the call after a new login.
        self.headers["Sforce-Auto-Assign"] = "FALSE"

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        # The library assumes *.salesforce.com. Credentials go to the configured address and nowhere else.
        target = urlsplit(url)._replace(scheme=self._origin.scheme, netloc=self._origin.netloc)
        options["allow_redirects"] = False
        options["timeout"] = options.get("timeout") or self._settings.salesforce_timeout
        stop_if_abandoned()
        response = super().request(method, target.geturl(), *arguments, **options)
        if usage := _USAGE.search(response.headers.get("Sforce-Limit-Info", "")):
            self.usage = int(usage[1]), int(usage[2])
        if target.path == "/services/oauth2/token" and response.status_code == 200:
            self._redact.learn(str(response.json().get("access_token", "")))
            self._check_org(str(response.json().get("id")))
        return response

    def _check_org(self, identity_url: str) -> None:
        found = next(filter(None, (as_id(part, ORG) for part in identity_url.split("/"))), "unknown")
        if found != self._settings.salesforce_org_id:
            raise OrgError(
                "WRONG_ORG", f"the login is to org {found}, which is not {PREFIX}SALESFORCE_ORG_ID"
            )


def log_in(settings: Settings, session: OrgSession) -> Salesforce:
    login: dict[str, Any]
    if settings.uses_jwt:
        # Here `domain` only picks the token's audience.
        sandbox = re.search(r"\.(sandbox|scratch)\.my\.", str(settings.salesforce_url))
        login = {
            "username": settings.salesforce_username,
            "privatekey_file": str(settings.salesforce_private_key_file),
            "domain": "test" if sandbox else "login",
        }
    else:
        secret = settings.salesforce_client_secret
        # Any domain but "login" and "test" selects client credentials.
        login = {"consumer_secret": secret and secret.get_secret_value(), "domain": "my"}
    return Salesforce(
        consumer_key=settings.salesforce_client_id,
        version=settings.salesforce_api_version,
        session=session,
        object_pairs_hook=None,
        **login,
    )
