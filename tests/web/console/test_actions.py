"""An action applies to what was shown, once."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import typer
from sqlalchemy import delete

from app.core.ids import parse_id
from app.core.times import iso, utcnow
from app.db import schema
from app.operations import actions
from app.salesforce.sync import backfill
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until
from tests.web.console.conftest import fail, text_of

SPAN = {"since": "2020-01-01", "until": "2100-01-01"}
FORCE = ("resend", "--state", "delivered", "--since", SPAN["since"], "--until", SPAN["until"], "--force")


def states(relay):
    return [callout["state"] for callout in reversed(relay.callouts())]


def test_a_bulk_action_changes_only_what_was_counted(relay, sim, console):
    relay.act("pause")
    relay.push(*map(closed, range(1, 5)))
    relay.act("callouts/1/cancel")
    press = console.form("/bulk/cancel?state=pending", "Cancel 3 callouts")
    relay.act("callouts/1/resend")
    relay.act("callouts/2/resend")
    relay.push(closed(5))

    assert "Cancelled 2 callouts. 1 callout had changed" in text_of(press())
    assert "For 2 callouts, this was already done by operator at 2" in text_of(press())
    assert states(relay) == ["pending", "pending", "cancelled", "cancelled", "pending"]
    in_bulk = "Cancelled by operator"
    assert [in_bulk in console.read(f"/callouts/{each}") for each in (2, 3, 4)] == [False, True, True]
    count = console.read("/bulk/resend", since=SPAN["since"])
    assert (
        "Resend 3 callouts?" in count,
        "2 callouts are not included, because they are cancelled" in count,
    ) == (
        True,
        True,
    )


def test_racing_forced_resends_in_bulk_send_each_closure_once(relay, sim, console, monkeypatch):
    monkeypatch.setattr(actions, "BATCH", 2)
    relay.push(*map(closed, range(7)))
    relay.wait_for("delivered", 7)
    (link,) = console.page("/callouts", state="delivered", **SPAN).xpath("//a[.='Force a resend…']/@href")
    presses = [console.form(link, "Force a resend of 7 callouts") for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert [reply.status_code for reply in pool.map(lambda press: press(), presses[:2])] == [200, 200]
    relay.wait_for("delivered", 7)
    assert "For 7 callouts, this was already done" in text_of(presses[2]())
    keys = [request.idempotency_key for request in sim.workforce.requests]
    assert (len(keys), len(set(keys)), states(relay)) == (14, 14, ["delivered"] * 7)
    assert {relay.api(f"callouts/{each}")["forced"] for each in range(1, 8)} == {1}


@pytest.mark.parametrize("cancel", [{"path": "callouts/1/cancel"}, {"path": "callouts/cancel", **SPAN}])
def test_a_cancelled_forced_resend_stays_delivered(start_relay, sim, cancel):
    relay = start_relay(retry_delays="9999")
    relay.push(closed(1))
    relay.wait_for("delivered")
    before = relay.callouts()[0]
    sim.workforce.script(Reply(500))
    relay.act("callouts/1/resend", force=True, agent_id=AGENT_B)
    relay.wait_for("retrying")
    relay.act(**cancel).raise_for_status()

    assert relay.callouts() == [before | {"attempt_count": 2}]
    assert (relay.count("delivered"), relay.api("callouts/1")["forced"]) == (1, 0)
    assert relay.act("callouts/resend", **SPAN).json()["changed"] == 0
    relay.act("callouts/1/resend", force=True)
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [AGENT_A, AGENT_B, AGENT_A]
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 3


@on_sqlite
def test_an_outdated_form_does_nothing_and_says_why(relay, sim, console):
    page = fail(relay, sim, 1)
    resend, pause = console.form(page, "Resend"), console.form("/", "Pause sending")
    console.press(page, "Cancel this callout")
    assert "another action came first: cancel by operator" in text_of(resend())
    pause()
    relay.act("resume")
    assert (pause().status_code, relay.api("stats")["paused"]) == (409, False)
    assert console.post("/pause", data={"csrf": console.csrf()}).status_code == 409
    assert console.press("/", "Pause sending", shown="é").status_code == 422

    relay.push(closed(2, at := utcnow(), by=None))
    cancel = console.form("/callouts/2", "Cancel this callout")
    relay.push(closed(2, at))
    relay.wait_for("delivered")
    assert "shown as held for no agent, and is now delivered" in text_of(cancel())

    one, other = (console.form("/callouts/2", "Force a resend", agent_id=each) for each in (AGENT_B, AGENT_A))
    one()
    assert ("already done" in text_of(one()), other().status_code) == (True, 409)


@on_sqlite
def test_the_api_checks_what_was_shown_when_it_is_given(relay, sim, clock):
    relay.push(closed(1))
    relay.wait_for("delivered")
    relay.act("resume")
    relay.act("resume")
    shown = relay.api("callouts/1")["shown"]
    # As retention would, after which SQLite's ids begin again.
    with relay.service.db.write() as tx:
        tx.execute(delete(schema.audit))
    assert relay.act("callouts/1/resend", force=True, shown=shown).status_code == 202
    relay.wait_for("delivered")
    assert "already done" in relay.act("callouts/1/resend", force=True, shown=shown).json()["detail"]

    clock.advance(hours=1)
    force = {"state": "delivered", "force": True, **SPAN}
    for missing in ("state", "since", "until"):
        assert relay.act("callouts/resend", **force | {missing: None}).status_code == 422
    shown = relay.act("callouts/resend", **force, dry_run=True).json()["shown"]
    assert relay.act("callouts/cancel", **SPAN, shown=shown).status_code == 422
    for changed in (1, 0):
        counts = relay.act("callouts/resend", **force, shown=shown).json()
        assert (counts.pop("notes", None) is None) == changed
        assert counts == {"matched": 1, "changed": changed, "already_done": 1 - changed}
        relay.wait_for("delivered")
    assert len(sim.workforce.requests) == 3


@on_sqlite
def test_the_command_confirms_a_count_and_keeps_to_it(relay, sim, caserelay, monkeypatch):
    relay.push(closed(1))
    relay.wait_for("delivered")
    assert (
        "of 1 callout? Nothing was done: without a terminal, confirm with --yes"
        in caserelay(relay.values, *FORCE).err
    )
    assert "date range" in caserelay(relay.values, "resend", "--state", "delivered", "--force", "--yes").err
    assert caserelay(relay.values, *FORCE, "--dry-run").out == "1 matched, 0 changed; 1 would change.\n"

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def confirm(question, **_):
        assert question.endswith(". Force a resend of 1 callout?")
        relay.push(closed(2))
        relay.wait_for("delivered", 2)

    monkeypatch.setattr("tests.support.commands.io", type("io", (), {"StringIO": Terminal}))
    monkeypatch.setattr(typer, "confirm", confirm)
    assert caserelay(relay.values, *FORCE).out == "1 matched, 1 changed.\n"
    assert [relay.api(f"callouts/{each}")["forced"] for each in (1, 2)] == [1, 0]


@on_sqlite
def test_a_delivered_callouts_agent_is_corrected_to_a_user_of_the_org(start_relay, sim, open_console):
    relay = start_relay(org=True)
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(1))
    relay.wait_for("delivered")
    console = open_console(relay)
    console.log_in()
    suggested = until(lambda: console.page("/callouts/1").xpath("//datalist/option/@value")[3:])
    name, email, agent = suggested[0].split(", ")

    nobody = parse_id("005Qy0000099999")
    assert "no user with the id" in text_of(console.press("/callouts/1", "Force a resend", agent_id=nobody))
    assert relay.act("callouts/1/resend", force=True, agent_id=nobody).status_code == 422
    console.press("/callouts/1", "Force a resend", agent_id=email.upper())
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [sim.org.agents[0], agent]
    assert f"for {name} ({agent})" in console.read("/callouts/1")


def test_cancelling_a_backfill_cancels_its_unsent_callouts(start_relay, sim, open_console, caserelay, clock):
    sim.outbox.enabled = False
    march = clock() - timedelta(days=30)
    sim.org.close(sim.org.create_cases(3, at=march - timedelta(days=1)), at=march)
    relay = start_relay(org=True)
    relay.act("pause")
    relay.push(closed(1, by=sim.org.agents[0]))
    with relay.service.db.write() as tx:
        span = backfill.Backfill(since=march - timedelta(days=1), until=march + timedelta(days=1))
        first = backfill.start(tx, span, 3, "test")
    until(lambda: relay.api(f"chains/{first}")["state"] == "done")

    console = open_console(relay)
    console.log_in()
    assert "Pending 3" in console.read(f"/chains/{first}")
    press = console.form(f"/chains/{first}", "Cancel for good")
    assert "cancelled, with 3 unsent callouts" in text_of(press())
    assert "already done" in text_of(press())
    assert relay.count("cancelled") == 3 == len(relay.callouts()) - 1
    shown = caserelay(relay.values, "chains", "show", first).out
    assert f"Backfill from {iso(march - timedelta(days=1))[:10]}" in shown
    assert "0 delivered, 0 failed, 3 cancelled" in shown
    empty = caserelay(relay.values, "backfill", "--since", "2020-01-01", "--until", "2020-01-01")
    assert "the date range is empty" in empty.err
