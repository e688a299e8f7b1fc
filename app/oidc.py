"""The client of the OpenID provider. Authlib speaks the protocol and checks the ID token.

Nothing is cached: sign-ons are rare, and so a change of the provider's keys takes effect at once.
"""

import hashlib
import hmac
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    InvalidIDTokenError,
    MismatchingIssuerError,
    OAuth2Mixin,
    OpenIDMixin,
)
from authlib.integrations.requests_client import OAuth2Session
from joserfc.errors import JoseError

from app.core import principals
from app.core.errors import RelayError
from app.core.redaction import storable
from app.core.urls import require_encrypted
from app.settings import Settings

CALLBACK_PATH = "/login/callback"
# Seconds for each request to the provider.
TIMEOUT = 5

Claims = Mapping[str, Any]


class SignOnRefused(RelayError):
    """The message is shown to a stranger, so it quotes no more of the provider than an error's code."""


class ProviderUnavailable(SignOnRefused):
    """It gave no answer, or none that OpenID Connect knows."""


@dataclass(frozen=True)
class Identity:
    name: str
    principals: frozenset[str]
    has_verified_address: bool


@dataclass(frozen=True)
class Attempt:
    """One sign-on. Its values derive from a secret in the browser's cookie, so any process can finish it."""

    secret: str
    redirect_uri: str

    def derive(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


class _Client(OAuth2Mixin[requests.Response], OpenIDMixin, BaseApp[requests.Response]):
    client_cls = OAuth2Session


def authorization_url(settings: Settings, attempt: Attempt) -> str:
    with _provider(settings) as client:
        # Some providers name groups only for this scope, and others refuse a scope that they do not know.
        offers_groups = "groups" in client.server_metadata.get("scopes_supported", ())
        created = client.create_authorization_url(
            attempt.redirect_uri,
            scope="openid email profile" + (" groups" if offers_groups and _lists_groups(settings) else ""),
            state=attempt.derive("state"),
            nonce=attempt.derive("nonce"),
            code_verifier=attempt.derive("verifier"),
        )
        return str(created["url"])


def identify(settings: Settings, attempt: Attempt, answer: Mapping[str, str]) -> Identity:
    """`answer` is the query that the browser brought back from the provider."""
    # Before the state, which some providers leave out of a refusal.
    if not answer.get("code"):
        raise SignOnRefused(f"the provider did not sign you on ({_code(answer.get('error'))})")
    state = answer.get("state", "").encode(errors="replace")
    if not attempt.secret or not hmac.compare_digest(state, attempt.derive("state").encode()):
        raise SignOnRefused("the sign-on is out of date or began in another browser; try again")
    with _provider(settings) as client:
        token = client.fetch_access_token(
            attempt.redirect_uri, code=answer["code"], code_verifier=attempt.derive("verifier")
        )
        claims = client.parse_id_token(token, attempt.derive("nonce"))
        if claims is None:
            raise SignOnRefused("the provider sent no ID token")
        is_complete = "email_verified" in claims and ("groups" in claims or not _lists_groups(settings))
        if is_complete or "userinfo_endpoint" not in client.server_metadata:
            return _identity(claims, {})
        # Given the ID token's claims, Authlib checks that both are about one person.
        return _identity(claims, client.userinfo(token={**token, "userinfo": claims}))


def check(settings: Settings) -> None:
    """Raise `SignOnRefused` unless the issuer describes itself and gives its keys."""
    with _provider(settings) as client:
        if not client.fetch_jwk_set()["keys"]:
            raise ProviderUnavailable("the provider publishes no signing keys")


@contextmanager
def _provider(settings: Settings) -> Iterator[_Client]:
    assert settings.oidc_client_secret, "the settings require it with an issuer"
    client = _Client(
        FrameworkIntegration("oidc"),
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{settings.oidc_issuer}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT},
    )
    try:
        metadata = client.load_server_metadata()
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
            require_encrypted(metadata[name])
        require_encrypted(metadata.get("userinfo_endpoint", metadata["issuer"]))
        methods = metadata.get("token_endpoint_auth_methods_supported")
        if methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except MismatchingIssuerError:
        raise SignOnRefused("the provider calls itself by another name than OIDC_ISSUER") from None
    except InvalidIDTokenError as error:
        raise SignOnRefused(f"the provider's ID token is not valid ({_code(error.error)})") from None
    except (AuthlibBaseError, JoseError) as error:
        raise SignOnRefused(f"the provider did not confirm the sign-on ({_code(error.error)})") from None
    except requests.HTTPError as error:
        raise ProviderUnavailable(f"the provider answered HTTP {error.response.status_code}") from None
    # Authlib takes the shape of the provider's JSON on trust.
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ProviderUnavailable("the provider's answer is not OpenID Connect over https") from None
    except requests.RequestException as error:
        raise ProviderUnavailable(f"the provider cannot be reached ({type(error).__name__})") from None


def _identity(id_token: Claims, userinfo: Claims) -> Identity:
    claims = {**userinfo, **id_token}
    # An address and the word that it is verified must come from the same document.
    source = id_token if "email_verified" in id_token else userinfo
    is_verified = source.get("email_verified") is True
    address = principals.of_address(str(source.get("email"))) if is_verified else None
    groups = claims.get("groups")
    listed = groups if isinstance(groups, list) else [groups]
    held = {principals.of_group(group) for group in listed if isinstance(group, str)}
    if address:
        return Identity(storable(address, 100), frozenset({address, *held}), True)
    # People may choose their own user names, so the provider's id comes first.
    called = claims.get("preferred_username") or claims.get("name")
    name = f"sso:{claims['sub']}" + (f" ({called})" if called else "")
    return Identity(storable(name, 100), frozenset(held), False)


def _lists_groups(settings: Settings) -> bool:
    return any(map(principals.is_group, (*settings.oidc_operators, *settings.oidc_viewers)))


def _code(error: object) -> str:
    return error if isinstance(error, str) and re.fullmatch(r"[a-z_]{1,40}", error) else "no reason given"
