from datetime import timedelta

from app.callouts import counters
from app.salesforce.sync import backfill
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.plugin import Stumble
from tests.support.waiting import until
from tests.web.console.conftest import fail, text_of


@on_sqlite
def test_pause_and_resume(relay, console):
    until(lambda: "All is well: nothing is waiting." in console.read("/"))
    console.press("/", "Pause sending")
    relay.push(closed(1))
    assert "Sending is paused, with 1 closure waiting." in console.read("/")
    console.press("/", "Resume sending")
    relay.wait_for("delivered")
    assert [entry["action"] for entry in relay.api("audit")["items"]] == ["resume", "pause"]


@on_sqlite
def test_an_outage_and_its_causes(relay, sim, console, clock):
    fail(relay, sim, 1, "no roster for 005000000000001")
    fail(relay, sim, 2, "no roster for 005000000000002")
    sim.workforce.outage = "503"
    relay.push(*map(closed, range(3, 30)))
    until(lambda: relay.api("stats")["breaker"] == "open")
    clock.advance(minutes=3)
    until(lambda: "No request to the workforce API has succeeded for" in console.read("/"))
    shown = console.read("/")
    assert "slowed after failures" in shown
    assert "failed HTTP 422: no roster for … 2" in shown


def test_charts_sum_the_minutes_of_the_chosen_range(relay, console):
    with relay.service.db.write() as tx:
        for minutes_ago, delivered in ((2, 30), (30, 10), (600, 5), (1500, 1)):
            counts = {"delivered": delivered, "success": delivered, "error": 1, "within_250": delivered + 1}
            counts["duration_ms"] = 200 * (delivered + 1)
            counters.add(tx, counts, tx.now - timedelta(minutes=minutes_ago))

    def figures(shown):
        return console.page("/", range=shown).xpath("//figcaption/b/text()")

    assert figures("15m") == ["30", "1", "200 ms"]
    assert figures("1h") == figures("6h") == ["40", "2", "200 ms"]
    assert figures("24h") == ["45", "3", "200 ms"]
    assert console.page("/").xpath("(//figure)[1]//rect/@height") == ["33.3", "100.0"]
    assert "95% within 250 ms" in console.read("/")


@on_sqlite
def test_refused_keys_are_retried_from_the_overview(start_relay, sim, open_console):
    relay = start_relay(org=True)
    sim.org.read_only_fields.add("Secret_Key__c")
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(2))
    until(lambda: relay.api("stats")["keys_failed"] == 2)
    sim.org.read_only_fields.clear()
    console = open_console(relay)
    console.log_in()
    assert "Salesforce refused the secret key" in console.read("/callouts/1")
    (retry,) = console.page("/").xpath("//a[.='Retry…']/@href")
    console.press(retry, "Retry the write-back of 2 callouts")
    until(lambda: len(relay.callouts(writeback="written")) == 2)
    assert len(sim.workforce.requests) == 2


@on_sqlite
def test_a_periodic_jobs_error_is_shown(start_relay, sim, open_console):
    relay = start_relay(org=True, salesforce_client_secret="not-the-secret")
    error = until(lambda: relay.api("stats")["routine_errors"].get("reconcile"))
    console = open_console(relay)
    console.log_in()
    for path in ("/", "/chains"):
        assert error in console.read(path)


@on_sqlite
def test_a_backfill_shows_its_progress_and_that_no_worker_knows_it(relay, console):
    with relay.service.db.write() as tx:
        yesterday = backfill.Backfill(since=tx.now - timedelta(days=1), until=tx.now)
        backfill.start(tx, yesterday, 1200, "test")
    assert "0 of 1,200" in console.read("/chains")
    assert "no running worker has" in console.read("/")


def test_a_failed_chain_is_retried_or_cancelled(start_relay, open_console):
    relay = start_relay(plugins="tests.support.plugin")
    console = open_console(relay)
    console.log_in()
    with relay.service.transaction() as tx:
        Stumble().set_shared("total", 3).execute(tx)
    (chain,) = until(lambda: relay.api("chains", state="failed")["items"])
    page = f"/chains/{chain['id']}"
    assert "the ledger is <locked>" in console.read("/chains", state="failed")
    assert '"total": 3' in console.read(page)
    assert "has resumed" in text_of(console.press(page, "Retry from the failed step"))
    assert "was cancelled" in text_of(console.press(page, "Cancel for good"))
    assert relay.api("chains")["items"][0]["state"] == "cancelled"
