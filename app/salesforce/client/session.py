"""What simple-salesforce leaves to its `requests` session. It also covers logins and repeated calls."""

import re
import threading
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from simple_salesforce.api import Salesforce
from simple_salesforce.exceptions import SalesforceAuthenticationFailed

from app.core.ids import ORG, USER, as_id
from app.core.redaction import Redactor
from app.core.times import within_range
from app.queue.blocking import stop_if_abandoned
from app.salesforce.client.errors import OrgError
from app.settings import PREFIX, Settings, trust

_USAGE = re.compile(r"(?<![\w-])api-usage=(\d+)/(\d+)")
_TOKEN_PATH = "/services/oauth2/token"
# These hosts only log in, and name the org's own in their reply.
_LOGIN_HOSTS = ("login.salesforce.com", "test.salesforce.com")
# Calls in a row that may get a 401, and so a new login, before we give up on one.
_MAX_REFUSALS = 3


class OrgSession(trust.TrustingSession):
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        super().__init__()
        self._redact, self._settings = redact, settings
        self._login_origin = self._origin = urlsplit(str(settings.salesforce_url))
        self._refusals, self._last_reply = threading.local(), threading.local()
        # Calls used and allowed today, as the last reply gave them.
        self.usage: tuple[int, int] | None = None
        # The integration user, once logged in.
        self.user_id: str | None = None
        # Without this a write runs the assignment rules, and may move the Case's owner. It is set here
        # because the library drops a call's own headers when it repeats the call after a new login.
        self.headers["Sforce-Auto-Assign"] = "FALSE"

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        # The library assumes *.salesforce.com. Credentials go to the configured address and nowhere else.
        is_login = urlsplit(url).path == _TOKEN_PATH
        origin = self._login_origin if is_login else self._origin
        target = urlsplit(url)._replace(scheme=origin.scheme, netloc=origin.netloc)
        options["allow_redirects"] = False
        options["timeout"] = options.get("timeout") or self._settings.salesforce_timeout
        stop_if_abandoned()
        response = super().request(method, target.geturl(), *arguments, **options)
        if usage := _USAGE.search(response.headers.get("Sforce-Limit-Info", "")):
            self.usage = int(usage[1]), int(usage[2])
            # A gateway's own reply has no usage, and its clock is not the org's.
            self._last_reply.date = response.headers.get("Date", "")
        if not is_login:
            self._log_in_again_if_refused(response)
        elif response.status_code == 200:
            self._accept_login(response.json())
        return response

    def take_org_time(self) -> datetime | None:
        """The Date of this thread's last reply, once."""
        date, self._last_reply.date = getattr(self._last_reply, "date", ""), ""
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(date)
            return within_range(moment.replace(tzinfo=moment.tzinfo or UTC))
        return None

    def _log_in_again_if_refused(self, response: requests.Response) -> None:
        """The library logs in again only for INVALID_SESSION_ID, so every 401 is given that code."""
        refusals = getattr(self._refusals, "count", 0) + 1 if response.status_code == 401 else 0
        self._refusals.count = refusals % _MAX_REFUSALS
        if refusals == _MAX_REFUSALS:
            code = re.search(r'"errorCode"\s*:\s*"(\w+)"', response.text)
            said = f" ({code[1]})" if code else ""
            raise OrgError("LOGIN_FAILED", f"Salesforce answers 401{said} even after a new login")
        if refusals:
            response._content = b'[{"errorCode": "INVALID_SESSION_ID", "message": "the session was refused"}]'

    def _accept_login(self, reply: dict[str, Any]) -> None:
        self._redact.learn(str(reply.get("access_token", "")))
        identity = str(reply.get("id")).split("/")
        org_id = next(filter(None, (as_id(part, ORG) for part in identity)), "unknown")
        if org_id != self._settings.salesforce_org_id:
            raise OrgError(
                "WRONG_ORG", f"the login is to org {org_id}, which is not {PREFIX}SALESFORCE_ORG_ID"
            )
        self.user_id = as_id(identity[-1], USER)
        if self._login_origin.hostname in _LOGIN_HOSTS:
            self._origin = urlsplit(str(reply.get("instance_url")))._replace(scheme="https")


def log_in(settings: Settings, session: OrgSession) -> Salesforce:
    connect = partial(
        Salesforce,
        consumer_key=settings.salesforce_client_id,
        version=settings.salesforce_api_version,
        session=session,
        object_pairs_hook=None,
    )
    if not settings.uses_jwt:
        secret = settings.salesforce_client_secret
        # Any domain but "login" and "test" selects client credentials.
        return connect(consumer_secret=secret.get_secret_value() if secret else None, domain="my")

    # Here `domain` only picks the token's audience. The address suggests it, but cannot always tell.
    connect = partial(connect, username=settings.salesforce_username, privatekey=_private_key(settings))
    is_sandbox = re.search(r"//test\.|\.(sandbox|scratch)\.my\.|--", str(settings.salesforce_url))
    likely, other = ("test", "login") if is_sandbox else ("login", "test")
    try:
        return connect(domain=likely)
    except SalesforceAuthenticationFailed as error:
        if "audience" not in str(error.auth_message):
            raise
    return connect(domain=other)


def _private_key(settings: Settings) -> str:
    problem = f"{PREFIX}SALESFORCE_PRIVATE_KEY_FILE"
    try:
        pem = Path(str(settings.salesforce_private_key_file)).read_bytes()
        load_pem_private_key(pem, password=None)
    except TypeError:
        problem += " is encrypted; write a copy without its passphrase: openssl pkey -in KEY -out COPY"
    except (OSError, ValueError):
        problem += " is not a readable private key in PEM format"
    else:
        return pem.decode(errors="ignore")
    raise OrgError("LOGIN_FAILED", problem)
