"""The token endpoint, with the client-credentials and JWT bearer flows."""

import re
from base64 import b64encode

import jwt
from aiohttp import web

from app.simulator.faults import ApiError
from app.simulator.org import Org

_AUDIENCE = re.compile(r"https://(?P<host>login|test|[\w.-]+\.my)\.salesforce\.com/?")


class _Refused(Exception):
    """Holds the OAuth error code and its description."""


async def log_in(org: Org, request: web.BaseRequest) -> web.Response:
    form = {name: str(value) for name, value in (await request.post()).items()}
    try:
        match form.get("grant_type"):
            case "client_credentials":
                _check_secret(org, form, request.headers.get("Authorization"))
            case "urn:ietf:params:oauth:grant-type:jwt-bearer":
                _check_assertion(org, form.get("assertion", ""))
            case _:
                raise _Refused("unsupported_grant_type", "grant type not supported")
    except _Refused as refusal:
        return web.json_response({"error": refusal.args[0], "error_description": refusal.args[1]}, status=400)
    org.logins += 1
    token, now = f"{org.id[:15]}!simulated.{org.mint('0Ak')}", org.clock()
    org.sessions[token] = now
    return web.json_response(
        {
            "access_token": token,
            "instance_url": org.url,
            "id": f"https://login.salesforce.com/id/{org.id}/{org.integration_user}",
            "token_type": "Bearer",
            "issued_at": str(int(now.timestamp() * 1000)),
            "signature": "simulated",
        }
    )


def check_session(org: Org, request: web.BaseRequest) -> None:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if token in org.rejected_sessions:
        raise ApiError("INVALID_AUTH_HEADER", "INVALID_JWT_FORMAT", status=401)
    issued = org.sessions.get(token)
    if issued is None or org.clock() - issued >= org.session_lifetime:
        raise ApiError("INVALID_SESSION_ID", "Session expired or invalid", status=401)


def _check_secret(org: Org, form: dict[str, str], authorization: str | None) -> None:
    if not org.is_my_domain:
        raise _Refused("invalid_grant", "request not supported on this domain")
    basic = "Basic " + b64encode(f"{org.client_id}:{org.client_secret}".encode()).decode()
    posted = form.get("client_id"), form.get("client_secret")
    if authorization != basic and posted != (org.client_id, org.client_secret):
        raise _Refused("invalid_client", "invalid client credentials")


def _check_assertion(org: Org, assertion: str) -> None:
    if org.jwt_public_key is None:
        raise _Refused("invalid_client", "the app has no certificate")
    try:
        claims = jwt.decode(
            assertion, org.jwt_public_key, ["RS256"], options={"verify_aud": False, "require": ["exp"]}
        )
    except jwt.InvalidTokenError:
        raise _Refused("invalid_grant", "invalid assertion") from None
    if claims.get("iss") != org.client_id:
        raise _Refused("invalid_client_id", "client identifier invalid")
    audience = _AUDIENCE.fullmatch(str(claims.get("aud")))
    wrong_host = "login" if org.is_sandbox else "test"
    if not audience or audience["host"] == wrong_host:
        raise _Refused("invalid_grant", "audience is invalid")
    if claims.get("sub") != org.username:
        raise _Refused("invalid_grant", "user hasn't approved this consumer")
