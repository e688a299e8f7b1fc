import os
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from app.chains import chains
from app.jobs.chain import ChainData, Link
from app.simulator import Reply
from tests.support.events import AGENT_B, closed
from tests.support.marks import on_sqlite
from tests.support.nginx import nginx
from tests.support.plugin import Stumble
from tests.support.provider import ANN
from tests.support.relay import OPERATOR_TOKEN
from tests.support.waiting import free_port, until
from tests.web.console.conftest import fail

pytestmark = on_sqlite

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
expect.set_options(timeout=30_000)


# Playwright keeps an event loop running on this thread, so it must end before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as launched,
    ):
        yield launched


@pytest.fixture
def page(browser, relay):
    """Fails the test if a script throws or the content security policy blocks anything."""
    faults = []
    with browser.new_context(base_url=relay.url) as context:
        context.expose_function("reportViolation", lambda directive: faults.append(directive))
        context.add_init_script(
            "addEventListener('securitypolicyviolation', (event) => reportViolation(event.violatedDirective))"
        )
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
    assert faults == []


def log_in(page, token=OPERATOR_TOKEN):
    page.goto("/")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("/")


def find(page, number):
    page.keyboard.press("/")
    page.keyboard.type(f"{number}\n")
    page.wait_for_url(f"/callouts?q={number}")
    page.get_by_role("link", name=f"{number:08}").click()


def test_an_operator_finds_a_failed_case_and_resends_it(relay, sim, page):
    fail(relay, sim, 1042, "<i>No roster</i>")
    log_in(page)
    find(page, 1042)
    expect(page.locator("#reason")).to_have_text("HTTP 422: <i>No roster</i>")

    sim.workforce.hold()
    page.get_by_role("button", name="Resend").click()
    expect(page.locator("#timeline")).to_contain_text("Attempt 2 is out now")
    sim.workforce.release()
    expect(page.get_by_role("heading", level=1)).to_have_text("Case 00001042 delivered")
    expect(page.locator("#timeline")).to_contain_text("Attempt 2 was accepted")
    expect(page.locator("#reason")).to_have_count(0)


def test_every_action_survives_a_double_click_a_reload_and_a_second_operator(start_relay, sim, browser):
    relay = start_relay(org=True, plugins="tests.support.plugin")
    sim.outbox.url = relay.outbound_url
    sim.org.read_only_fields.add("Secret_Key__c")
    sim.workforce.script(Reply(422))
    sim.org.close(sim.org.create_cases(1))
    relay.wait_for("failed")
    with relay.service.transaction() as tx:
        Stumble().execute(tx)
    (chain,) = until(lambda: relay.api("chains", state="failed")["items"])

    def keys_are_refused():
        until(lambda: relay.callouts(state="delivered", writeback="failed"))

    with browser.new_context(base_url=relay.url) as context:
        page = context.new_page()
        log_in(page)
        slow = {"offline": False, "latency": 100, "downloadThroughput": -1, "uploadThroughput": -1}
        network = context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", slow)

        def act(path, label, action, settle=lambda: None):
            before = len(relay.api("audit")["items"])
            page.goto(path)
            for summary in page.locator("details:has(form) > summary").all():
                summary.click()
            button = page.get_by_role("button", name=label, exact=True)
            target, form = button.evaluate("b => [b.form.action, Object.fromEntries(new FormData(b.form))]")
            button.dblclick(delay=30)
            expect(page.locator("#notice")).to_be_visible()
            expect(page.locator("#notice")).not_to_contain_text("Nothing was done")
            settle()
            # What a reload sends, and a second operator who had the page open.
            assert "already done" in page.request.post(target, form=form).text()
            assert [entry["action"] for entry in relay.api("audit")["items"]][::-1][before:] == [action]

        span = "since=2020-01-01&until=2100-01-01"
        act("/callouts/1", "Cancel this callout", "cancel")
        act("/", "Pause sending", "pause")
        act("/bulk/resend?state=cancelled", "Resend 1 callout", "resend")
        act("/bulk/cancel?state=pending", "Cancel 1 callout", "cancel")
        act("/", "Resume sending", "resume")
        act("/callouts/1", "Resend", "resend", keys_are_refused)
        act("/callouts/1", "Force a resend", "force_resend", keys_are_refused)
        force, retry = f"/bulk/force-resend?state=delivered&{span}", f"/bulk/retry-writeback?{span}"
        act(force, "Force a resend of 1 callout", "force_resend", keys_are_refused)
        act(retry, "Retry the write-back of 1 callout", "retry_writeback", keys_are_refused)
        act("/", "Dismiss", "dismiss_keys")
        act(f"/chains/{chain['id']}", "Retry from the failed link", "chain.retry")
        act(f"/chains/{chain['id']}", "Cancel for good", "chain.cancel")
    assert len(sim.workforce.accepted) == 3


def test_on_a_phone_resume_is_not_where_pause_was_and_causes_can_be_tapped(relay, sim, page):
    fail(relay, sim, 1)
    page.set_viewport_size({"width": 360, "height": 640})
    log_in(page)
    link = page.locator("#causes a").bounding_box()
    assert min(link["width"], link["height"]) >= 44
    pause = page.get_by_role("button", name="Pause sending")
    paused_at = pause.bounding_box()
    pause.click()
    resume = page.get_by_role("button", name="Resume sending").bounding_box()
    assert resume["x"] + resume["width"] < paused_at["x"] + paused_at["width"] / 2


def test_a_viewer_reads_why_but_cannot_resend(relay, sim, page, viewer_token):
    path = fail(relay, sim, 1042)
    log_in(page, viewer_token)
    find(page, 1042)
    expect(page.locator("#reason")).to_contain_text("not on any roster")
    expect(page.get_by_role("button")).to_have_text(["Log out"])
    form = {"csrf": page.locator("[name=csrf]").input_value()}
    assert page.request.post(f"{path}/resend", form=form).status == 403
    assert len(sim.workforce.requests) == 1


def test_a_refresh_keeps_focus_and_scroll_and_says_when_it_fails(relay, sim, page):
    page.set_viewport_size({"width": 1000, "height": 400})
    log_in(page)
    (link := page.get_by_role("link", name="24 hours")).focus()
    page.evaluate("scrollTo(0, 60)")
    relay.push(closed(1), closed(2, by=None))
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 callout held")
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") >= 60
    relay.stop()
    expect(page.get_by_role("alert")).to_contain_text("out of date")


def test_a_refresh_keeps_what_is_being_typed(relay, page):
    relay.push(closed(1, by=None))
    log_in(page)
    page.goto("/callouts/1")
    (field := page.get_by_label("The agent")).fill(AGENT_B)
    relay.push(closed(1, by=None))
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(field).to_be_focused()
    expect(field).to_have_value(AGENT_B)


def test_every_page_fits_a_phone_and_starts_with_a_skip_link(relay, sim, page):
    callout = fail(relay, sim, 1, "unbroken" * 30)
    with relay.service.db.write() as tx:
        chains.start(tx, ChainData([Link("a.long.job.name" * 10, "queueable", "{}")]))
    page.set_viewport_size({"width": 320, "height": 640})
    log_in(page)
    for path in (
        "/",
        "/callouts?q=1",
        callout,
        "/bulk/resend?q=1",
        "/events",
        "/chains",
        "/chains/1",
        "/audit",
    ):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to content")).to_be_focused()


def test_the_main_links_stay_on_a_phones_screen_in_a_wide_font(page):
    page.set_viewport_size({"width": 320, "height": 640})
    log_in(page)
    navigation = page.get_by_role("navigation", name="Main")
    # Installed fonts differ between machines. Extra letter spacing makes any of them too wide for one row.
    navigation.evaluate("element => element.style.letterSpacing = '5px'")
    boxes = [link.bounding_box() for link in navigation.get_by_role("link").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 320
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_person_signs_on_behind_nginx(start_relay, oidc, provider, browser, folder):
    port = free_port()
    base = f"https://127.0.0.1:{port}/caserelay"
    relay = start_relay(public_url=base, **oidc)
    httpx.put(f"{provider.url}/users/ann", json=ANN).raise_for_status()
    with nginx(folder, port, relay.base_url.port), browser.new_context(ignore_https_errors=True) as context:
        # The provider's page asks for a style sheet from a CDN.
        context.route(re.compile(r"^https://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        page, faults = context.new_page(), []
        page.on(
            "response", lambda reply: reply.status >= 400 and base in reply.url and faults.append(reply.url)
        )
        page.goto(f"{base}/?range=6h")
        page.get_by_role("link", name="single sign-on").click()
        page.get_by_placeholder("sub").fill("ann")
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(f"{base}/?range=6h")
        page.get_by_role("button", name="Pause sending").click()
        page.get_by_role("link", name="Audit").click()
        expect(page.locator("tbody")).to_contain_text("ann@example.com")
        assert {(each["path"], each["secure"]) for each in context.cookies(base)} == {("/caserelay", True)}
    assert faults == []
