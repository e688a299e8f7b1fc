"""Makes every Python verify certificates alike, and says why a certificate was refused.

Python 3.13 began to demand extensions that a company's own authority often lacks, and that curl and browsers
do not ask for. The chain, the dates and the host name are still verified.
"""

import ssl
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context


def as_other_clients(context: ssl.SSLContext) -> ssl.SSLContext:
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


class TrustingSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.mount("https://", _Adapter())
        # A session without `auth` takes a login from .netrc, in place of our Authorization header.
        self.auth = lambda request: request


class _Adapter(HTTPAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._context = as_other_clients(create_urllib3_context())

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context}


def why_unreachable(error: requests.RequestException) -> str:
    """Never the error's own text, which holds the URL and its query."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted: {cause.verify_message}. "
            "If your company's own authority issued it, set REQUESTS_CA_BUNDLE"
        )
    return f"TLS failed: {cause.reason}" if isinstance(cause, ssl.SSLError) else type(error).__name__
