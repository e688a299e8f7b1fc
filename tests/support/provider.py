"""oidc-provider-mock on a thread, and the settings for signing on with it."""

import threading
import warnings
from operator import attrgetter

import flask
import pytest
from authlib.deprecate import AuthlibDeprecationWarning
from authlib.oauth2.rfc6749 import OAuth2Request
from werkzeug.serving import make_server

# The provider's last release for Python 3.11 imports parts of Authlib that are deprecated.
with warnings.catch_warnings(action="ignore", category=AuthlibDeprecationWarning):
    import oidc_provider_mock
    from oidc_provider_mock._app import OpenIDCode

SECRET = "client-secret-for-tests"
ANN = {"email": "Ann@Example.com", "email_verified": True}


@pytest.fixture(scope="session")
def running_provider():
    app = oidc_provider_mock.app(require_nonce=True)
    server = make_server("127.0.0.1", 0, app, threaded=True)

    @app.before_request
    def refuse_basic():
        is_basic = flask.request.path == "/oauth2/token" and flask.request.authorization
        return ({"error": "invalid_client"}, 401) if is_basic and server.refuses_basic else None

    @app.after_request
    def change_reply(response):
        change = server.changes.get(flask.request.path)
        return flask.make_response(change(response.json)) if change else response

    # To a browser this is another site than 127.0.0.1, so SameSite applies.
    server.url = f"http://localhost:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def provider(running_provider, monkeypatch):
    """`changes[path]` is a function that replaces the JSON of a reply."""
    _fit_to_authlib(monkeypatch)
    running_provider.changes, running_provider.refuses_basic = {}, False
    return running_provider


@pytest.fixture
def oidc(provider):
    return {
        "oidc_issuer": f"{provider.url}/",
        "oidc_client_id": "caserelay",
        "oidc_client_secret": SECRET,
        "oidc_operators": "ANN@example.com, kim@example.com, On call, group:team@example.com",
        "oidc_viewers": "support, ann@example.com",
    }


def _fit_to_authlib(monkeypatch):
    """The provider was written for Authlib 1.6, whose server classes have since renamed these."""
    for name in ("redirect_uri", "data"):
        monkeypatch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    monkeypatch.setattr(
        OpenIDCode, "resolve_client_private_key", lambda self, _: self.get_jwt_config(None)["key"]
    )
    monkeypatch.setattr(
        OpenIDCode, "get_client_claims", lambda self, _: {"iss": self.get_jwt_config(None)["iss"]}
    )
    # pytest puts the filters back after each test.
    warnings.filterwarnings("ignore", category=AuthlibDeprecationWarning)
