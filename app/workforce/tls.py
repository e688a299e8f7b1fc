"""The client certificate, and how to tell that a server refused it."""

import re
import ssl
from typing import NoReturn

import httpx

from app.core.errors import RelayError
from app.settings import Settings, trust
from app.workforce.replies import CHECK_CERTIFICATE

# Alerts that a server sends only during a handshake, and so before it reads a request (RFC 8446, 6.2).
_HANDSHAKE_ALERT = re.compile(
    r"_ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|ACCESS_DENIED|HANDSHAKE_FAILURE|DECRYPT_ERROR)"
)


def tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = trust.as_other_clients(httpx.create_ssl_context())
    except OSError as error:
        raise RelayError(f"SSL_CERT_FILE cannot be read as PEM certificates: {error.strerror}") from None
    if not settings.workforce_cert_file:
        return context
    # In TLS 1.3 a server may ask for the certificate after the handshake only if the client offers that.
    context.post_handshake_auth = True
    try:
        context.load_cert_chain(
            settings.workforce_cert_file, settings.workforce_private_key_file, password=_refuse_encrypted_key
        )
    except ssl.SSLError:
        raise _unusable("it takes a certificate and the private key that matches it, both in PEM") from None
    except OSError as error:
        raise _unusable(str(error.strerror)) from None
    return context


def handshake_alert(error: BaseException | None) -> str | None:
    """The alert behind `error`, if the server refused the handshake.

    In TLS 1.3 the client sends its request before the server has judged its certificate. The refusal then
    arrives on the first read, and looks like a connection that broke.
    """
    while error:
        if isinstance(error, ssl.SSLError) and (alert := _HANDSHAKE_ALERT.search(str(error))):
            return alert[1].lower().replace("_", " ")
        error = error.__cause__
    return None


def _refuse_encrypted_key() -> NoReturn:
    # Without this callback, OpenSSL would wait for a passphrase on the terminal.
    raise _unusable("its private key is encrypted, so decrypt it with `openssl pkey`")


def _unusable(cause: str) -> RelayError:
    return RelayError(f"The client certificate cannot be used: {cause}; {CHECK_CERTIFICATE}")
