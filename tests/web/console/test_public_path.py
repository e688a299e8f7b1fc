import re

import pytest
from lxml import html

from app.monitoring.alerts import Alerts
from tests.support.alerts import alert_receiver
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.relay import OPERATOR_TOKEN, as_settings
from tests.web.console.conftest import fail, text_of

pytestmark = on_sqlite

PATH = "/ops/relay"


@pytest.fixture
def relay(start_relay):
    return start_relay(public_url=f"http://127.0.0.1{PATH}/")


@pytest.fixture
def console(stranger):
    stranger.press(PATH, "Log in", token=OPERATOR_TOKEN)
    return stranger


def addresses(response):
    """Every link that lxml knows of, and any other attribute that looks like a path."""
    page = html.fromstring(response.text)
    found = {link for _, _, link, _ in page.iterlinks()}
    found |= set(page.xpath("//@*[starts-with(., '/') and name() != 'value' and . != '/']"))
    return {address for address in found if not address.startswith("#")}


def test_no_page_has_an_address_outside_the_path(relay, sim, console):
    """It follows every link, so it covers a page that is added later."""
    fail(relay, sim, 1, error='see <a href="/elsewhere">')
    relay.push(closed(2), closed(3, by=None))
    relay.wait_for("delivered")
    waiting, seen = [f"{PATH}{start}" for start in ("/", "/docs", "/nowhere", "/callouts/99")], set()
    while waiting:
        address = waiting.pop()
        # One page for each path, with and without a query.
        shape = re.sub(r"(?<=\?).*|#.*", "", address)
        if shape in seen:
            continue
        seen.add(shape)
        response = console.get(address)
        assert response.status_code < 500, address
        if response.headers["Content-Type"].startswith("text/html"):
            assert [each for each in addresses(response) if not each.startswith(f"{PATH}/")] == [], address
            waiting += addresses(response)
        elif "/static/" in address:
            assert not re.search(r"""(url|fetch|assign)\(["'`]?/""", response.text), address
    assert {
        f"{PATH}/reports",
        f"{PATH}/callouts/1",
        f"{PATH}/bulk/resend?",
        f"{PATH}/static/console.js?",
    } < seen
    assert 'see <a href="/elsewhere">' in console.read(f"{PATH}/callouts/1")


def test_redirects_and_cookies_stay_under_the_path(stranger):
    landed = stranger.press(f"{PATH}/callouts?state=held", "Log in", token=OPERATOR_TOKEN)
    assert landed.url.raw_path.decode() == f"{PATH}/callouts?state=held"
    stranger.press(f"{PATH}/", "Pause sending")
    resumed = stranger.press(f"{PATH}/", "Resume sending")
    assert (resumed.url.path, "Sending has resumed" in text_of(resumed)) == (f"{PATH}/", True)
    assert "Sending has resumed" not in stranger.read(f"{PATH}/")
    assert {cookie.path for cookie in stranger.cookies.jar} == {PATH}
    for target in ("/../other", "/x/%2E%2e/%2e./other"):
        assert stranger.get(f"{PATH}/login", params={"next": target}).url.path == f"{PATH}/"
    assert stranger.press(f"{PATH}/", "Log out").url.path == f"{PATH}/login"
    assert "caserelay_session" not in stranger.cookies


def test_a_proxy_may_strip_the_path(console):
    cookie = {
        "Cookie": f"caserelay_session={console.cookies['caserelay_session']}; caserelay_session=of-root"
    }
    stripped = console.get("/callouts", headers=cookie, follow_redirects=False)
    assert addresses(stripped) == addresses(console.get(f"{PATH}/callouts"))
    assert console.get("/openapi.json").json()["servers"] == [{"url": PATH}]


@pytest.mark.parametrize("path", ["/salesforce", "/api", "/health"])
def test_routes_answer_with_and_without_a_path_that_begins_like_them(start_relay, path):
    relay = start_relay(work=False, public_url=f"https://relay.invalid{path}")
    assert relay.push(closed(1))
    for route in ("/healthz", "/api/v1/stats", "/login", "/openapi.json"):
        assert relay.get(route).status_code == relay.get(path + route).status_code == 200
    assert "Secure" in relay.get("/login").headers["Set-Cookie"]


def test_an_alert_links_to_the_page_that_the_overview_does(relay, sim, console, clock):
    fail(relay, sim, 1)
    with alert_receiver() as receiver:
        alerts = Alerts(relay.service.db, as_settings(relay.values | {"alert_urls": receiver.url}))
        for _ in range(2):
            alerts.check()
            clock.advance(seconds=1)
    (link,) = console.page(f"{PATH}/").xpath("//*[@id='problem-failed']//a[not(@class)]/@href")
    assert link == f"{PATH}/callouts?state=failed"
    assert [alert.split()[-1] for alert in receiver.alerts] == [f"http://127.0.0.1{link}"]


def test_the_reference_lists_every_route(stranger):
    text, api = stranger.read(f"{PATH}/docs"), stranger.get(f"{PATH}/openapi.json").json()
    assert [path for path in api["paths"] if f" {path} " not in text] == []
    assert f"http://127.0.0.1{PATH}/api/v1/stats" in text
