import os
import re
import shutil
from datetime import timedelta

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from app.chains import chains
from app.db.schema import users
from app.jobs.chain import Chain, Link
from app.salesforce.sync import backfill
from app.salesforce.sync.users import User, save
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, closed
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
# These are the widest fonts that a browser commonly falls back to.
IN_A_WIDE_FONT = "document.body.style.fontFamily = 'DejaVu Sans, Verdana'"
OVERFLOWS = "[...document.querySelectorAll('html, .card')].map((e) => e.scrollWidth - e.clientWidth)"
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


def test_every_action_survives_a_double_click_a_reload_and_a_second_operator(
    start_relay, sim, browser, clock
):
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

        def act(path, label, action, settle=lambda: None, result="#notice"):
            before = len(relay.api("audit")["items"])
            page.goto(path)
            for summary in page.locator("details:has(form) > summary").all():
                summary.click()
            button = page.get_by_role("button", name=label, exact=True)
            target, form = button.evaluate("b => [b.form.action, Object.fromEntries(new FormData(b.form))]")
            button.dblclick(delay=30)
            expect(page.locator(result)).to_be_visible()
            expect(page.locator("body")).not_to_contain_text("Nothing was done")
            settle()
            # What a reload sends, and a second operator who had the page open.
            assert "already done" in page.request.post(target, form=form).text()
            assert [entry["action"] for entry in relay.api("audit")["items"]][::-1][before:] == [action]

        span = "since=2020-01-01&until=2100-01-01"
        act("/callouts/1", "Cancel this callout", "cancel")
        # A pause has a banner instead of a notice.
        act("/", "Pause sending", "pause", result="#paused")
        act("/bulk/resend?state=cancelled", "Resend 1 callout", "resend")
        act("/bulk/cancel?state=pending", "Cancel 1 callout", "cancel")
        act("/", "Resume sending", "resume")
        act("/callouts/1", "Resend", "resend", keys_are_refused)
        act("/callouts/1", "Force a resend", "force_resend", keys_are_refused)
        force, retry = f"/bulk/force-resend?state=delivered&{span}", f"/bulk/retry-writeback?{span}"
        clock.advance(hours=1)
        act(force, "Force a resend of 1 callout", "force_resend", keys_are_refused)
        act(retry, "Retry the write-back of 1 callout", "retry_writeback", keys_are_refused)
        act("/dismiss-keys", "Dismiss 1 key", "dismiss_keys")
        act(f"/chains/{chain['id']}", "Retry from the failed step", "chain.retry")
        act(f"/chains/{chain['id']}", "Cancel for good", "chain.cancel")
    assert len(sim.workforce.accepted) == 3


def test_on_a_phone_resume_is_not_where_pause_was_and_causes_can_be_tapped(relay, sim, page):
    fail(relay, sim, 1)
    page.set_viewport_size({"width": 360, "height": 640})
    log_in(page)
    link = page.locator("#causes a").bounding_box()
    assert min(link["width"], link["height"]) >= 44
    label = (
        page.locator("#stage-delivery td").nth(2).evaluate("td => getComputedStyle(td, '::before').content")
    )
    assert label == '"Last success"'
    pause = page.get_by_role("button", name="Pause sending")
    paused_at = pause.bounding_box()
    pause.click()
    resume = page.get_by_role("button", name="Resume sending").bounding_box()
    assert resume["x"] + resume["width"] < paused_at["x"] + paused_at["width"] / 2


def test_a_refresh_keeps_focus_and_scroll_and_says_when_it_fails(relay, sim, page):
    page.set_viewport_size({"width": 1000, "height": 400})
    log_in(page)
    (link := page.get_by_role("link", name="24 hours")).focus()
    page.evaluate("scrollTo(0, 60)")
    relay.push(closed(1), closed(2, by=None))
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 callout is held")
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") >= 60
    relay.stop()
    expect(page.get_by_role("alert")).to_contain_text("out of date")


def test_a_refresh_keeps_what_is_being_typed(relay, page):
    relay.push(closed(1, by=None))
    log_in(page)
    page.goto("/callouts/1")
    (field := page.get_by_label("The agent").first).fill(AGENT_B)
    relay.push(closed(1, by=None))
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(field).to_be_focused()
    expect(field).to_have_value(AGENT_B)


def test_every_page_fits_a_phone_and_starts_with_a_skip_link(relay, sim, page):
    callout = fail(relay, sim, 1, "unbroken" * 30)
    with relay.service.db.write() as tx:
        chains.start(tx, Chain(Link("a.long.job.name" * 10, "queueable", "{}")))
    page.set_viewport_size({"width": 320, "height": 640})
    log_in(page)
    for path in (
        "/",
        "/callouts?q=1",
        callout,
        "/bulk/resend?q=1",
        "/bulk/force-resend",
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


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    return page.locator("#notice")


def test_a_forced_resend_in_bulk_is_easy_to_find_and_going_back_does_not_repeat_it(relay, sim, page, clock):
    relay.push(closed(1, clock()), closed(2, clock()))
    relay.wait_for("delivered", 2)
    log_in(page)
    page.goto("/callouts")
    page.get_by_role("link", name="Force a resend…").click()
    page.get_by_label("Or closed on or after").fill("2020-01-01T00:00")
    page.get_by_label("Closed before").fill("2100-01-01T00:00")
    page.get_by_role("button", name="Show the plan").click()
    expect(page.locator(".dialog")).to_contain_text("already has 2 closures")
    page.get_by_label("Reason").fill("INC-42")
    expect(press(page, "Force a resend of 2 callouts")).to_have_text("Queued a forced resend of 2 callouts.")
    until(lambda: len(sim.workforce.accepted) == 4)
    page.go_back()
    expect(page.locator(".dialog")).to_contain_text(
        re.compile(r"Nothing to send.*operator already forced a resend \d+ s ago", re.S)
    )
    expect(page.locator(".dialog button")).to_have_count(0)
    assert relay.api("audit")["items"][0]["detail"].endswith("reason: INC-42")


def test_a_plan_says_what_it_leaves_alone_and_leads_there(relay, sim, page):
    fail(relay, sim, 1)
    relay.act(fail(relay, sim, 2).removeprefix("/") + "/cancel")
    relay.act("pause")
    log_in(page)
    page.goto("/callouts?since=2020-01-01")
    page.get_by_role("link", name="Resend all…").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Resend 1 callout?")
    page.get_by_role("link", name="Resend the cancelled ones…").click()
    expect(press(page, "Resend 1 callout")).to_contain_text("Queued 1 callout. Sending is paused")
    assert [callout["state"] for callout in relay.callouts()] == ["pending", "failed"]


def test_another_agent_after_an_unknown_attempt_is_warned_of_and_named(start_relay, sim, browser, clock):
    sim.org.add_user(Name="Ana Silva")
    relay = start_relay(org=True, retry_delays="9999", timezone="Asia/Tokyo")
    until(lambda: relay.periodic("users").completed_at)
    sim.outbox.url = relay.outbound_url
    sim.workforce.script(Reply(504))
    sim.org.close(sim.org.create_cases(1))
    relay.wait_for("retrying")
    with browser.new_context(base_url=relay.url) as context:
        log_in(page := context.new_page())
        page.goto("/callouts/1")
        expect(page.get_by_label("Credit another agent")).to_be_hidden()
        page.get_by_text("Correct its agent").click()
        expect(page.get_by_text("goes on the list of corrections")).to_be_visible()
        page.get_by_label("Credit another agent").fill("ana silva")
        press(page, "Force a resend")
        expect(page.locator("#timeline")).to_contain_text(re.compile(r"from Agent 01 .* to Ana Silva"))
        relay.wait_for("delivered")
        clock.advance(hours=1)
        relay.act("callouts/resend", state="delivered", since="2020-01-01", until="2100-01-01", force=True)
        page.goto("/audit")
        expect(page.locator("tbody")).to_contain_text("closed from 2020-01-01 09:00:00 JST")


def test_an_ambiguous_agent_keeps_the_filter_and_can_be_picked(relay, page, clock):
    with relay.service.db.write() as tx:
        tx.insert(users, [{"id": each, "type": "Standard", "name": "Zoë Lee"} for each in (AGENT_A, AGENT_B)])
    relay.push(closed(1, clock()), closed(2, clock(), by=AGENT_B))
    day = relay.callouts()[0]["closed_at"][:10]
    log_in(page)
    page.goto("/callouts")
    page.get_by_label("Day").fill(day)
    page.get_by_label("Agent").fill("zoë lee")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_label("Day")).to_have_value(day)
    page.get_by_role("link", name=AGENT_B).click()
    page.locator("tbody").get_by_role("link", name=AGENT_B).click()
    expect(page.get_by_label("Day")).to_have_value(day)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    header, row = download.value.path().read_text().splitlines()
    assert (header[:3], "Zoë Lee" in row, "00000002" in row) == ("\ufeffid", True, True)


def test_a_cancelled_backfill_follows_its_requests_that_are_out(start_relay, sim, browser, clock):
    sim.outbox.enabled = False
    closed_at = clock() - timedelta(days=30)
    sim.org.close(sim.org.create_cases(3, at=closed_at - timedelta(days=1)), at=closed_at)
    relay = start_relay(org=True)
    sim.workforce.hold()
    with relay.service.db.write() as tx:
        span = backfill.Backfill(since=closed_at - timedelta(days=1), until=closed_at + timedelta(days=1))
        chain_id = backfill.start(tx, span, 3, "test")
    until(lambda: len(sim.workforce.requests) == 3)
    with browser.new_context(base_url=relay.url) as context:
        log_in(page := context.new_page())
        page.goto(f"/chains/{chain_id}")
        page.get_by_text("Cancel this backfill").click()
        expect(press(page, "Cancel for good")).to_contain_text("It had 3 requests out")
        expect(page.locator("#out")).to_contain_text("Still out: 3 requests")
        sim.workforce.release()
        expect(page.locator("#deliveries")).to_contain_text("Delivered3")
        expect(page.locator("#out")).to_have_count(0)


def test_reports_fit_any_laptop_in_a_wide_font(relay, page, clock):
    with relay.service.db.write() as tx:
        tx.insert(users, [{"id": AGENT_A, "type": "Standard", "name": "Maria Fernanda de Albuquerque"}])
    relay.push(closed(1, clock()))
    log_in(page)
    too_wide = {}
    for by in ("day", "agent"):
        # A day before caserelay started has the longest badge.
        page.goto(f"/reports?by={by}&first={clock().date() - timedelta(days=2)}&last={clock().date()}")
        expect(page.locator("tbody tr").first).to_be_visible()
        page.locator(".sum .number").evaluate_all(
            "cells => cells.forEach((td) => (td.textContent = '20,000'))"
        )
        page.evaluate(IN_A_WIDE_FONT)
        for width in (961, 1000, 1217, 1366):
            page.set_viewport_size({"width": width, "height": 700})
            if excess := max(page.evaluate(OVERFLOWS)):
                too_wide[by, width] = excess
    assert too_wide == {}


def test_a_long_name_leaves_room_for_the_reason_on_a_small_laptop(relay, sim, page):
    with relay.service.db.write() as tx:
        tx.insert(users, [{"id": AGENT_A, "type": "Standard", "name": "Maria Fernanda de Albuquerque"}])
    fail(relay, sim, 1, "No roster was found for this agent")
    page.set_viewport_size({"width": 961, "height": 700})
    log_in(page)
    page.goto("/callouts")
    page.evaluate(IN_A_WIDE_FONT)
    expect(page.locator("tbody")).to_contain_text("Albuquerque")
    assert not any(page.evaluate(OVERFLOWS))
    assert page.locator("td.prose").bounding_box()["width"] >= 190


def test_an_audit_survives_back_and_a_reload_and_refuses_a_large_file(relay, sim, page, tmp_path):
    relay.push(*map(closed, (1, 2, 3)))
    relay.wait_for("delivered", 3)
    export = tmp_path / "export.csv"
    export.write_bytes(b"x" * 11 * 2**20)
    log_in(page)
    page.goto("/reports")
    chooser = page.get_by_label("The workforce system's export")
    chooser.set_input_files(export)
    assert "10 MiB" in chooser.evaluate("input => input.validationMessage")

    sim.workforce.accepted.append(sim.workforce.accepted[0])
    export.write_text(sim.workforce.export())
    chooser.set_input_files(export)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("main")).to_contain_text("1 different")
    page.locator("#kind-doubled").get_by_role("link").click()
    page.go_back()
    page.reload()
    expect(page.locator("#kind-doubled tbody tr")).to_have_count(1)


def test_ticked_callouts_are_released_and_the_sent_part_of_a_bulk_close_can_be_voided(
    start_relay, browser, sim
):
    relay = start_relay(hold_above=2)
    relay.push(closed(1), closed(2))
    relay.wait_for("delivered", 2)
    relay.push(*map(closed, range(3, 9)))
    with browser.new_context(base_url=relay.url) as context:
        log_in(page := context.new_page())
        page.goto("/callouts?state=held")
        page.get_by_role("button", name="Release ticked…").click()
        expect(page.locator("#notice")).to_have_text("Tick at least one callout first.")
        for callout in (3, 5):
            page.get_by_label(f"Tick callout {callout}").check()
        page.get_by_role("button", name="Release ticked…").click()
        page.get_by_role("button", name="Release 2 callouts").click()
        relay.wait_for("delivered", 4)
        expect(page.locator("#total")).to_have_text("4")

        page.get_by_label("Tick every callout on this page").check()
        page.get_by_role("button", name="Cancel ticked…").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Cancel 4 callouts?")
        # The two that were released are real work.
        page.get_by_role("link", name="Void the delivered ones…").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Void 2 callouts?")


def test_the_void_of_ticked_callouts_is_undone_and_the_audit_log_says_which(relay, page):
    relay.push(*map(closed, (1, 2, 3)))
    relay.wait_for("delivered", 3)
    for callout in (1, 2, 3):
        relay.act(f"callouts/{callout}/void", reason="a training Case").raise_for_status()
    log_in(page)
    page.goto("/callouts?voided=yes")
    expect(page.locator("#ticked button")).to_have_text(["Undo the void of the ticked…"])
    for callout in (1, 3):
        page.get_by_label(f"Tick callout {callout}").check()
    page.get_by_role("button", name="Undo the void of the ticked…").click()
    page.get_by_role("button", name="Undo the void of 2 callouts").click()
    expect(page.locator("#total")).to_have_text("1")
    page.goto("/audit")
    expect(page.locator("td.prose").first).to_have_text("2 callouts (selected by ids 1, 3; voided)")


def test_cancelling_the_pending_callouts_mentions_the_retrying_ones(relay, sim, page):
    sim.workforce.script(Reply(503, headers={"Retry-After": "3600"}))
    relay.push(closed(1))
    relay.wait_for("retrying")
    relay.act("pause")
    relay.push(closed(2))
    log_in(page)
    page.goto("/callouts?state=pending")
    page.get_by_role("link", name="Cancel all…").click()
    expect(page.locator("main")).to_contain_text("also has 1 retrying callout, which will still be sent")


def test_the_paused_banner_says_who_and_why_and_a_notice_ends(relay, page):
    page.clock.install()
    log_in(page)
    page.locator("#health").get_by_label("Reason").fill("The API is being upgraded")
    page.get_by_role("button", name="Pause sending").click()
    expect(page.locator("#paused")).to_contain_text("operator paused sending at")
    expect(page.locator("#paused")).to_contain_text("The reason: The API is being upgraded.")
    page.get_by_role("button", name="Resume sending").click()
    expect(page.locator("#notice")).to_be_visible()
    page.clock.fast_forward(10_000)
    expect(page.locator("#notice")).to_have_count(0)


def test_an_ambiguous_agent_is_chosen_in_the_form(relay, sim, page):
    twins = [
        User(agent, "Standard", "Agent 01", f"{number}@example.com")
        for number, agent in enumerate(sim.org.agents[:2])
    ]
    with relay.service.db.write() as tx:
        save(tx, twins)
    relay.push(closed(1, LastModifiedById=None))
    log_in(page)
    page.goto("/callouts/1")
    form = page.locator("form", has_text="Send with this agent")
    form.get_by_label("The agent").fill("agent 01")
    form.get_by_label("Reason").fill("Asked the team")
    form.get_by_role("button").click()
    expect(form.get_by_label("Reason")).to_have_value("Asked the team")
    form.get_by_label("The agent").select_option(f"Agent 01, 1@example.com, {twins[1].id}")
    form.get_by_role("button").click()
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [twins[1].id]
