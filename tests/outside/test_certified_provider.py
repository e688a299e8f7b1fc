"""Sign-on against npm's oidc-provider, which the OpenID Foundation has certified."""

import subprocess

import pytest
from lxml import html

from tests.outside import checks
from tests.support.marks import on_sqlite
from tests.support.waiting import free_port
from tests.web.console.conftest import Console, text_of

FOLDER = checks.HERE / "provider"
# The provider decodes Basic authentication as the RFC says, so these characters must be encoded.
SECRET = "a secret+with/odd:%signs"


@pytest.fixture
def browser(processes):
    checks.require(FOLDER)
    port = free_port()
    command = ["node", FOLDER / "serve.mjs", f"http://127.0.0.1:{port}/login/callback", SECRET]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as provider:
        service = processes.serve(
            "--no-worker",
            port=port,
            oidc_issuer=provider.stdout.readline().strip(),
            oidc_client_id="caserelay",
            oidc_client_secret=SECRET,
            oidc_operators="ann@example.com",
            oidc_viewers="support",
        )
        with Console(service.url) as console:
            yield console


def sign_on(browser, page, name):
    """Follow the page's link, and submit the provider's forms until it sends the browser back."""
    page = browser.get(html.fromstring(page.text).xpath("//a[contains(@href, '/login/sso')]/@href")[0])
    for _ in range(5):
        if page.url.port == browser.base_url.port:
            break
        (form,) = html.fromstring(page.text).forms
        fields = dict(form.form_values()) | {"login": name, "password": "any"}
        page = browser.post(page.url.join(form.action), data=fields)
    return page


@on_sqlite
def test_a_refused_person_signs_on_with_another_account(browser):
    refused = sign_on(browser, browser.get("/audit"), "eve")
    assert (refused.status_code, "eve@example.com is not listed" in text_of(refused)) == (403, True)
    landed = sign_on(browser, refused, "support")
    assert (landed.url.path, "support@example.com (viewer)" in text_of(landed)) == ("/audit", True)
