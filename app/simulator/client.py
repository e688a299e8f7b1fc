"""A simple-salesforce client for the simulated org, for tests of plugins."""

from typing import Any
from urllib.parse import urlsplit

import requests
from simple_salesforce.api import Salesforce

from app.simulator.org import Org

API_VERSION = "66.0"


class _LoopbackSession(requests.Session):
    """simple-salesforce always asks for https, and the simulator speaks plain HTTP."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._origin, self.trust_env = urlsplit(url), False
        # The service's own client also keeps assignment rules from running, and plugins rely on that.
        self.headers["Sforce-Auto-Assign"] = "FALSE"

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        target = urlsplit(url)._replace(scheme=self._origin.scheme, netloc=self._origin.netloc)
        return super().request(method, target.geturl(), *arguments, **options)


def log_in(org: Org) -> Salesforce:
    return Salesforce(
        consumer_key=org.client_id,
        consumer_secret=org.client_secret,
        domain="my",
        version=API_VERSION,
        session=_LoopbackSession(org.url),
        object_pairs_hook=None,
    )
