import csv
import io
from datetime import timedelta

from app.auth.access import Role
from app.core.times import iso, utcnow
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, QUEUE, case_id, closed
from tests.support.marks import on_sqlite
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN
from tests.support.waiting import until
from tests.web.console.conftest import create_token, fail, text_of


def test_search_and_filters(relay, console):
    earlier = utcnow() - timedelta(hours=2)
    relay.push(closed(1041, at=earlier), closed(1042, by=AGENT_B))
    relay.wait_for("delivered", 2)
    pasted = f"https://org.invalid/lightning/r/Case/{case_id(1041)}/view?ws=%2F"
    for reference in ("00001041", " #1041", case_id(1041), case_id(1041)[:15], pasted):
        assert console.cases(q=reference) == ["00001041"]
    between = iso(earlier + timedelta(hours=1))
    assert console.cases(agent_id=AGENT_B[:15]) == console.cases(since=between, state="") == ["00001042"]
    assert console.cases(until=between, state="delivered", writeback="pending") == ["00001041"]
    assert "No callout matches" in console.read("/callouts", state="failed")
    assert "No such Case is known" in console.read("/callouts", q="7")


@on_sqlite
def test_a_case_with_no_callout_shows_why(relay, console):
    relay.push(closed(5, Status="Working", IsClosed=False, ClosedDate=None))
    assert "This Case has no callout" in (found := console.read("/callouts", q="5"))
    assert "The Case is open." in found
    assert "The Case is open." in console.read("/events")


def test_older_pages_keep_the_filter_and_the_export_has_all(relay, console):
    relay.act("pause")
    relay.push(closed(1, by=AGENT_B), *(closed(number) for number in range(2, 62)))
    (older,) = console.page("/callouts", agent_id=AGENT_A, state="pending").xpath("//a[@rel='next']/@href")
    assert len(console.page(older).xpath("//tbody/tr")) == 10
    export = console.get("/callouts.csv", params={"agent_id": AGENT_A})
    assert export.headers["Transfer-Encoding"] == "chunked"
    assert len(list(csv.DictReader(io.StringIO(export.text)))) == 60


@on_sqlite
def test_the_timeline_runs_from_the_closure_to_the_write_back(start_relay, sim, open_console):
    relay = start_relay(org=True)
    sim.workforce.script(Reply(500), Reply(422))
    sim.outbox.url = relay.outbound_url
    sim.org.close(case_ids := sim.org.create_cases(1))
    relay.wait_for("failed")
    console = open_console(relay)
    console.log_in(create_token(relay, "night shift", Role.OPERATOR))
    console.press("/callouts/1", "Resend")
    until(lambda: relay.callouts(writeback="written"))

    page = console.page("/callouts/1")
    assert page.xpath("//ol//strong/text()") == [
        "Closed in Salesforce",
        "Recorded",
        "Attempt 1 failed",
        "Attempt 2 was rejected",
        "Released or resent by night shift",
        "Attempt 3 was accepted",
        "The secret key was written to the Case",
    ]
    org_url = sim.settings()["SALESFORCE_URL"].rstrip("/")
    assert page.xpath("//a[.='Open in Salesforce']/@href") == [
        f"{org_url}/lightning/r/Case/{case_ids[0]}/view"
    ]
    assert page.xpath("//main/@data-refresh") == [""]
    assert "night shift resend 1 it was failed" in console.read("/audit")


@on_sqlite
def test_a_held_callout_asks_for_its_agent(relay, sim, console):
    relay.push(closed(1, by=None))
    assert "Who closed this Case?" in console.read("/callouts/1")
    assert "is without an agent" in text_of(console.press("/callouts/1", "Send with this agent"))
    assert "No known user" in text_of(console.press("/callouts/1", "Send with this agent", agent_id=QUEUE))
    console.press("/callouts/1", "Send with this agent", agent_id=f" {AGENT_B[:15]} ")
    relay.wait_for("delivered")
    assert sim.workforce.accepted[0].agent_id == AGENT_B
    assert "Agent changed by operator" in console.read("/callouts/1")


@on_sqlite
def test_a_delivered_callout_is_only_resent_by_force(relay, sim, console):
    relay.push(closed(1))
    relay.wait_for("delivered")
    assert "will count each closure again" in console.read("/callouts/1")
    refused = console.press("/callouts/1", "Force a resend", force="false")
    assert (refused.status_code, "Callout 1 is already delivered" in text_of(refused)) == (409, True)
    console.press("/callouts/1", "Force a resend")
    until(lambda: len(sim.workforce.accepted) == 2)


def test_bulk_actions_show_their_count_first(relay, console):
    relay.act("pause")
    relay.push(closed(1), closed(2), closed(3), closed(4, by=AGENT_B))
    assert "was cancelled" in text_of(console.press("/callouts/1", "Cancel this callout"))
    confirm = f"/bulk/cancel?state=pending&agent_id={AGENT_A}"
    assert "Cancel 2 callouts?" in console.read(confirm)
    assert relay.count("cancelled") == 1
    assert "Cancelled 2 callouts" in text_of(console.press(confirm, "Cancel 2 callouts"))
    assert "Cancelled 2 callouts" not in console.read("/callouts")

    assert "No callout matches" in console.read("/bulk/resend", q="no such Case")
    assert "at least one filter" in text_of(console.get("/bulk/resend"))
    console.press("/bulk/resend?state=cancelled", "Resend 3 callouts")
    assert relay.count("pending") == 4


@on_sqlite
def test_foreign_text_stays_text(relay, sim, console):
    markup = '<b id="foreign">bold</b> & "quoted"'
    page = fail(relay, sim, 1, markup)
    for path in ("/", "/callouts", page, f"/callouts?q={markup.partition(' &')[0]}"):
        assert console.page(path).xpath("//*[@id='foreign']") == []
        assert '<b id="foreign">bold</b>' in console.read(path)
    relay.push(closed(2, CaseNumber="=1+1"))
    assert next(csv.DictReader(io.StringIO(console.get("/callouts.csv").text)))["case_number"] == "'=1+1"


@on_sqlite
def test_no_page_shows_a_secret_key_or_a_token(relay, sim, console, viewer_token):
    fail(relay, sim, 1, f"who is {OPERATOR_TOKEN} or {INGEST_TOKEN}?")
    sim.workforce.script(Reply(200, {"success": True, "secretKey": "the-key", "note": "it is the-key"}))
    relay.push(closed(2))
    relay.wait_for("delivered")
    assert "secretKey" in console.read("/callouts/2")
    for path in ("", "callouts", "callouts/1", "callouts/2", "callouts.csv", "events", "chains", "audit"):
        shown = console.get(f"/{path}").raise_for_status().text
        for secret in ("the-key", OPERATOR_TOKEN, INGEST_TOKEN, viewer_token, *console.cookies.values()):
            assert secret not in shown
