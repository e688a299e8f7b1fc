from contextlib import ExitStack

import httpx
import pytest
from lxml import html

from app.auth import access
from app.auth.access import Role
from app.simulator import Reply
from tests.support.events import closed
from tests.support.provider import oidc, provider, running_provider  # noqa: F401
from tests.support.relay import OPERATOR_TOKEN
from tests.support.waiting import until


class Console(httpx.Client):
    """A browser without a script: it keeps cookies, follows redirects and submits forms."""

    def __init__(self, url, transport=None):
        headers = {"Accept": "text/html"}
        super().__init__(
            base_url=url,
            headers=headers,
            follow_redirects=True,
            timeout=60,
            trust_env=False,
            verify=False,
            transport=transport,
        )

    def page(self, path, **params):
        return html.fromstring(self.get(path, params=params or None).raise_for_status().text)

    def read(self, path, **params):
        return text_of(self.get(path, params=params or None).raise_for_status())

    def csrf(self, path="/"):
        return self.page(path).xpath("//input[@name='csrf']/@value")[0]

    def log_in(self, token=OPERATOR_TOKEN, **fields):
        return self.post("/login", data={"csrf": self.csrf("/login"), "token": token, **fields})

    def form(self, path, label, **fields):
        """Load a page, and return a function that submits one of its forms."""
        (form,) = self.page(path).xpath("//form[.//button[normalize-space() = $label]]", label=label)
        return lambda: self.post(form.action, data=dict(form.form_values()) | fields)

    def press(self, path, label, **fields):
        return self.form(path, label, **fields)()

    def cases(self, **params):
        return self.page("/callouts", **params).xpath("//*[@aria-label='Results']//td[1]/a/text()")


def text_of(response):
    assert response.headers["Content-Type"].startswith("text/html")
    return " ".join(" ".join(html.fromstring(response.text).body.itertext()).split())


def create_token(relay, name, role, expires_at=None):
    with relay.service.db.write() as tx:
        return access.create_token(tx, name, role, "test", expires_at)


def fail(relay, sim, number, error="This agent is not on any roster"):
    """Close a Case that the API rejects, and return its callout's page."""
    before = relay.count("failed")
    sim.workforce.script(Reply(422, {"success": False, "error": error}))
    relay.push(closed(number))
    until(lambda: relay.count("failed") > before)
    return f"/callouts/{relay.callouts()[0]['id']}"


@pytest.fixture
def open_console():
    """`open_console(relay)` returns a new client that has not logged in."""
    with ExitStack() as stack:
        yield lambda relay: stack.enter_context(Console(relay.url))


@pytest.fixture
def stranger(relay, open_console):
    return open_console(relay)


@pytest.fixture
def console(relay, open_console):
    client = open_console(relay)
    client.log_in()
    return client


@pytest.fixture
def viewer_token(relay):
    return create_token(relay, "wallboard", Role.VIEWER)
