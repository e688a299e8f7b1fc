"""The client of the OpenID provider: the authorization code flow with PKCE. PyJWT checks the ID token.

Nothing is cached: sign-ons are rare, and so a change of the provider's keys takes effect at once.
"""

import hashlib
import hmac
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import jwt
import requests

from app.auth.access import role_of
from app.core import principals
from app.core.errors import RelayError
from app.core.redaction import storable
from app.core.urls import parse_base_url, require_encrypted
from app.settings import PREFIX, Settings, trust

CALLBACK_PATH = "/login/callback"
GOOGLE = "https://accounts.google.com"
# Seconds for each request to the provider, and by which its clock may differ from ours.
TIMEOUT, CLOCK_SKEW = 5, 120

_SCOPES = ("openid", "email", "profile")
# Only those with a private key. The provider's published keys must not be enough to sign a token.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_ADVICE = {
    "invalid_scope": f"set {PREFIX}OIDC_SCOPES to the scopes that this client has",
    "invalid_client": f"check {PREFIX}OIDC_CLIENT_ID and {PREFIX}OIDC_CLIENT_SECRET",
}
# What providers answer when they do not find the client's id and secret where they expect them.
_OF_CLIENT = ("invalid_client", "unauthorized_client", "invalid_request")

Claims = Mapping[str, Any]


class SignOnRefused(RelayError):
    """The message is shown to a stranger, so it quotes no more of the provider than an error's code."""


class ProviderUnavailable(SignOnRefused):
    """It gave no answer, or none that OpenID Connect knows."""


class _ClientRefused(SignOnRefused):
    """The code was not used, so it may be offered again."""


@dataclass(frozen=True)
class Identity:
    name: str
    address: str | None  # only a verified one
    groups: list[str]
    # Entra ID sends no groups for a person who has more than 200.
    has_group_overage: bool

    @property
    def principals(self) -> frozenset[str]:
        return frozenset(filter(None, [self.address, *map(principals.of_group, self.groups)]))


@dataclass(frozen=True)
class SignOnAttempt:
    """One sign-on. Its values derive from a secret in the browser's cookie, so any process can finish it."""

    secret: str
    redirect_uri: str

    def derive(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()

    def has_state(self, state: str) -> bool:
        return hmac.compare_digest(state.encode(errors="replace"), self.derive("state").encode())


def authorization_url(settings: Settings, attempt: SignOnAttempt, another_account: bool) -> str:
    challenge = hashlib.sha256(attempt.derive("verifier").encode()).digest()
    with _provider(settings) as provider:
        query = {
            "response_type": "code",
            "client_id": settings.oidc_client_id,
            "redirect_uri": attempt.redirect_uri,
            "scope": " ".join(settings.oidc_scopes or provider.default_scopes()),
            "state": attempt.derive("state"),
            "nonce": attempt.derive("nonce"),
            "code_challenge": urlsafe_b64encode(challenge).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        if another_account:
            # Google documents only select_account, which several other providers refuse.
            query["prompt"] = "select_account" if settings.oidc_issuer == GOOGLE else "login"
        endpoint = provider.metadata["authorization_endpoint"]
        return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"


def identify(settings: Settings, attempt: SignOnAttempt | None, answer: Mapping[str, str]) -> Identity:
    """`answer` is the query that the browser brought back, and `attempt` the one that has its state."""
    # Before the state, which some providers leave out of a refusal.
    if not answer.get("code"):
        raise _refusal("the provider did not sign you on", answer.get("error"))
    if attempt is None:
        raise SignOnRefused("the sign-on is out of date or began in another browser; try again")
    with _provider(settings) as provider:
        tokens = provider.redeem(answer["code"], attempt)
        claims = provider.verify(tokens["id_token"], required=["sub", "exp", "iat"])
        if claims.get("nonce") != attempt.derive("nonce"):
            raise SignOnRefused("the provider's ID token is not valid (it is for another sign-on)")
        lacks_groups = _lists_groups(settings) and _claim(claims, settings.oidc_groups_claim) is None
        identity = _identity(settings, claims, {})
        if lacks_groups or "email_verified" not in claims:
            try:
                return _identity(settings, claims, provider.userinfo(tokens["access_token"], claims["sub"]))
            except (ProviderUnavailable, requests.RequestException):
                # Entra ID's userinfo is on another host, which a firewall may not let us reach.
                if role_of(identity.principals, settings) is None:
                    raise
        return identity


def check(settings: Settings) -> None:
    """Raise `SignOnRefused` unless the issuer describes itself and gives its keys."""
    with _provider(settings) as provider:
        if not provider.signing_keys():
            raise ProviderUnavailable("the provider publishes no signing keys")


class _Provider:
    def __init__(self, settings: Settings, session: requests.Session) -> None:
        self._settings, self._session = settings, session
        self.metadata = self._discover()
        if "{tenantid}" in self.metadata["issuer"]:
            raise SignOnRefused(
                f"{PREFIX}OIDC_ISSUER is Entra ID's address for every tenant. "
                "Put your own tenant's id in place "
                "of `common` or `organizations`, as in https://login.microsoftonline.com/TENANT_ID/v2.0"
            )
        if parse_base_url(self.metadata["issuer"]) != settings.oidc_issuer:
            raise SignOnRefused("the provider calls itself by another name than CASERELAY_OIDC_ISSUER")
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
            require_encrypted(self.metadata[name])

    def default_scopes(self) -> tuple[str, ...]:
        # Some providers name groups only for this scope, and others refuse a scope that they do not know.
        offers_groups = "groups" in self.metadata.get("scopes_supported", ())
        return (*_SCOPES, "groups") if offers_groups and _lists_groups(self._settings) else _SCOPES

    def redeem(self, code: str, attempt: SignOnAttempt) -> Claims:
        assert self._settings.oidc_client_id and self._settings.oidc_client_secret
        client_id = self._settings.oidc_client_id
        secret = self._settings.oidc_client_secret.get_secret_value()
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": attempt.redirect_uri,
            "code_verifier": attempt.derive("verifier"),
        }
        ask = partial(self._request, self.metadata["token_endpoint"], "POST")
        in_form = form | {"client_id": client_id, "client_secret": secret}
        methods = self.metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        response = None
        if "client_secret_basic" in methods:
            # A provider may list both ways, and take only the one that this client was registered with.
            with suppress(_ClientRefused):
                response = ask(data=form, auth=(quote(client_id, safe=""), quote(secret, safe="")))
        tokens: Claims = (response or ask(data=in_form)).json()
        if "id_token" not in tokens:
            raise SignOnRefused("the provider sent no ID token")
        return tokens

    def signing_keys(self, metadata: Claims | None = None) -> list[Claims]:
        keys = self._request(require_encrypted((metadata or self.metadata)["jwks_uri"])).json()["keys"]
        return [key for key in keys if key.get("use", "sig") == "sig"]

    def verify(self, token: str, required: list[str]) -> Claims:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in _ALGORITHMS:
            raise SignOnRefused("the provider's ID token is not valid (it is not signed with a private key)")
        # A provider with one key need not name it.
        keys = [key for key in self.signing_keys() if header.get("kid") in (None, key.get("kid"))]
        if not keys:
            # Entra ID publishes an app's own signing key only when it is asked for that app.
            of_app = self.signing_keys(self._discover(appid=self._settings.oidc_client_id))
            keys = [key for key in of_app if key.get("kid") == header.get("kid")]
        if not keys:
            raise SignOnRefused("the provider's ID token is not valid (its key is not published)")
        claims = jwt.decode(
            token,
            jwt.PyJWK(dict(keys[0]), header["alg"]),
            _ALGORITHMS,
            options={"require": required},
            audience=self._settings.oidc_client_id,
            issuer=self.metadata["issuer"],
            leeway=CLOCK_SKEW,
        )
        if claims.get("azp", self._settings.oidc_client_id) != self._settings.oidc_client_id:
            raise SignOnRefused("the provider's ID token is not valid (it is for another client)")
        return claims

    def userinfo(self, access_token: str, subject: str) -> Claims:
        if "userinfo_endpoint" not in self.metadata:
            return {}
        url = require_encrypted(self.metadata["userinfo_endpoint"])
        response = self._request(url, headers={"Authorization": f"Bearer {access_token}"})
        is_signed = response.headers.get("Content-Type", "").startswith("application/jwt")
        claims: Claims = self.verify(response.text, required=["sub"]) if is_signed else response.json()
        if claims["sub"] != subject:
            raise SignOnRefused("the provider's userinfo is about another person")
        return claims

    def _discover(self, **query: str | None) -> Claims:
        url = f"{self._settings.oidc_issuer}/.well-known/openid-configuration"
        metadata: Claims = self._request(url, params=query).json()
        return metadata

    def _request(self, url: str, method: str = "GET", **options: Any) -> requests.Response:
        response = self._session.request(method, url, timeout=TIMEOUT, allow_redirects=False, **options)
        if method == "POST" and response.status_code in (400, 401, 403):
            code = response.json().get("error")
            is_of_client = response.status_code == 401 or code in _OF_CLIENT
            refusal = _refusal("the provider did not confirm the sign-on", code)
            raise _ClientRefused(str(refusal)) if is_of_client else refusal
        if response.status_code != 200:
            raise ProviderUnavailable(f"the provider answered HTTP {response.status_code}")
        return response


@contextmanager
def _provider(settings: Settings) -> Iterator[_Provider]:
    try:
        with trust.TrustingSession() as session:
            yield _Provider(settings, session)
    except jwt.PyJWTError as error:
        raise SignOnRefused(f"the provider's ID token is not valid ({type(error).__name__})") from None
    # The code above takes the shape of the provider's JSON on trust.
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ProviderUnavailable("the provider's answer is not OpenID Connect over https") from None
    except requests.RequestException as error:
        raise ProviderUnavailable(
            f"the provider cannot be reached ({trust.why_unreachable(error)})"
        ) from None


def _identity(settings: Settings, id_token: Claims, userinfo: Claims) -> Identity:
    claims, groups_claim = {**userinfo, **id_token}, settings.oidc_groups_claim
    # An address and the word that it is verified must come from the same document.
    address = _verified_address(settings, id_token if "email_verified" in id_token else userinfo)
    listed = _claim(claims, groups_claim)
    groups = [group for group in (listed if isinstance(listed, list) else [listed]) if isinstance(group, str)]
    has_overage = not groups and (groups_claim in claims.get("_claim_names", ()) or "hasgroups" in claims)
    # People may choose their own user names, so the provider's id comes first.
    called = claims.get("preferred_username") or claims.get("name")
    name = address or f"sso:{claims['sub']}" + (f" ({called})" if called else "")
    return Identity(storable(name, 100), address, groups, has_overage)


def _claim(claims: Claims, name: str) -> Any:
    """A name such as realm_access.roles is a path, unless a claim has exactly that name."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), Mapping) else None


def _verified_address(settings: Settings, claims: Claims) -> str | None:
    address = principals.of_address(str(claims.get("email")))
    if address is None or claims.get("email_verified") is not True:
        return None
    # A personal Google account keeps its `email_verified` after its owner has lost the address.
    is_googles_own = claims.get("hd") or address.endswith(("@gmail.com", "@googlemail.com"))
    return address if settings.oidc_issuer != GOOGLE or is_googles_own else None


def _lists_groups(settings: Settings) -> bool:
    return any(map(principals.is_group, (*settings.oidc_operators, *settings.oidc_viewers)))


def _refusal(what: str, error: object) -> SignOnRefused:
    code = error if isinstance(error, str) and re.fullmatch(r"[a-z_]{1,40}", error) else "no reason given"
    return SignOnRefused(f"{what} ({code})" + (f"; {_ADVICE[code]}" if code in _ADVICE else ""))
