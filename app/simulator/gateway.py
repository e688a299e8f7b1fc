"""A gateway in front of the workforce API. It issues OAuth 2 tokens, and demands one once it is told to."""

import secrets
from base64 import b64encode
from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import quote_plus

from aiohttp import web

from app.simulator.org import Clock
from app.simulator.workforce import Workforce

TOKEN_PATH = "/oauth/token"


class Gateway:
    def __init__(self, workforce: Workforce, clock: Clock) -> None:
        self.token_url = ""  # Set when the server starts.
        self.token_seconds: float | None = None  # A token's lifetime. With None, the API needs no token.
        self.client_id, self.client_secret = "simulated-client", "simulated/workforce+secret"
        self.secret_in: Literal["basic", "unencoded basic", "form"] = "basic"
        self.scope: str | None = None
        self.audience: str | None = None  # As with Auth0, the token request must then name it.
        self.token_reply: dict[str, Any] = {}  # Overrides fields of a token's reply. None removes one.
        self.token_requests = 0
        self.tokens: dict[str, datetime] = {}  # Every token that was issued, and when it expires.
        self.refused = 0  # Requests to the API that got a 401.
        self._workforce, self._clock = workforce, clock

    def revoke_tokens(self) -> None:
        self.tokens = dict.fromkeys(self.tokens, self._clock())

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if self.token_seconds is None:
            return await self._workforce.handle(http)
        if http.path == TOKEN_PATH:
            return await self._issue(http, self.token_seconds)
        token = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if token in self.tokens and self._clock() < self.tokens[token]:
            return await self._workforce.handle(http)
        self.refused += 1
        # It echoes the token, as some gateways do.
        return web.json_response({"error": f"Invalid token: {token}"}, status=401)

    async def _issue(self, http: web.BaseRequest, seconds: float) -> web.Response:
        self.token_requests += 1
        form = dict(await http.post())
        authorization = http.headers.get("Authorization")
        if not self._is_client(authorization, form):
            echo = f"Unknown client: {authorization or await http.text()}"
            return web.json_response({"error": "invalid_client", "error_description": echo}, status=401)
        if form.get("grant_type") != "client_credentials":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        if form.get("scope") != self.scope:
            return web.json_response({"error": "invalid_scope"}, status=400)
        if form.get("audience") != self.audience:
            return web.json_response({"error": "access_denied"}, status=403)
        token = f"simtoken-{secrets.token_urlsafe()}"
        self.tokens[token] = self._clock() + timedelta(seconds=seconds)
        reply = {"access_token": token, "token_type": "Bearer", "expires_in": seconds} | self.token_reply
        return web.json_response({name: value for name, value in reply.items() if value is not None})

    def _is_client(self, authorization: str | None, form: dict[str, Any]) -> bool:
        client = (self.client_id, self.client_secret)
        if self.secret_in == "form":
            return not authorization and (form.get("client_id"), form.get("client_secret")) == client
        login = ":".join(map(quote_plus, client) if self.secret_in == "basic" else client)
        return authorization == f"Basic {b64encode(login.encode()).decode()}"
