"""An earlier release's database is upgraded and carries on: nothing is lost, and nothing is sent twice.

Every migration must keep this passing, so it looks only at what users see: routes, the org, the workforce
API and a plugin's files. Each release's `scenario.py` says what its database holds.
"""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from app.simulator import Simulator
from tests.support.events import closed
from tests.support.waiting import until

PLUGINS = "tests.db.release_0_1_0.plugin,tests.db.release_0_2_0.plugin"

pytestmark = pytest.mark.empty_database


def only(release):
    return pytest.mark.parametrize("release", [release])


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return request.param


@pytest.fixture
def old(release, database_url, clock, tmp_path, monkeypatch):
    """Load the dump, set the clock to a minute after it, and return what was recorded beside it."""
    engine = database_url.partition(":")[0]
    folder = Path(__file__).parent / f"release_{release.replace('.', '_')}"
    dump = (folder / f"{engine}.sql").read_text()
    if engine == "sqlite":
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(dump)
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(dump)
    facts = SimpleNamespace(**json.loads((folder / f"{engine}.json").read_text()))
    if release == "0.1.0":
        facts.settings, facts.prefix = {"start_at": facts.start_at}, ""
        facts.hidden_cases = facts.hidden_users = []
    else:
        facts.prefix = "Caserelay_"
    clock.advance(seconds=(datetime.fromisoformat(facts.dumped_at) - clock()).total_seconds() + 60)
    monkeypatch.chdir(tmp_path)
    Path("heard").touch()
    return facts


@pytest.fixture
def sim(old, clock):
    """The org as it was at the dump."""
    with Simulator(clock=clock, prefix=old.prefix) as simulator:
        org = simulator.org
        org.add_user(Name="No Mail", Email=None)
        for case in old.cases:
            rebuild(org, case, [row for row in old.history if row["CaseId"] == case["Id"]])
        org.hidden_cases, org.hidden_users = set(old.hidden_cases), set(old.hidden_users)
        yield simulator


def rebuild(org, case, history):
    time = datetime.fromisoformat
    assert org.create_cases(1, at=time(case["CreatedDate"])) == [case["Id"]]
    for row in history:
        org.edit(case["Id"], row["CreatedById"], time(row["CreatedDate"]), Status=row["NewValue"])
    if not history:
        org.history_tracking = False
        org.close(case["Id"], at=time(case["ClosedDate"]))
        org.history_tracking = True
    texts = ("Secret_Key__c", "MasterRecordId", "Priority", f"{org.prefix}Closed_By__c")
    fields = {name: case.get(name) for name in texts}
    for name in (f"{org.prefix}Closed_At__c", f"{org.prefix}Sent_For__c"):
        fields[name] = time(case[name]) if name in case else None
    org.edit(case["Id"], case["LastModifiedById"], time(case["LastModifiedDate"]), **fields)
    rebuilt = org.case(case["Id"])
    closed_at = time(case["ClosedDate"]) if "ClosedDate" in case else None
    assert (rebuilt["Status"], rebuilt["ClosedDate"]) == (case["Status"], closed_at)


@pytest.fixture
def upgrade(old, start_relay):
    def start(work=True, **settings):
        relay = start_relay(work=work, plugins=PLUGINS, reconcile_interval=0.5, **old.settings | settings)
        # A forced resend from before downtime is held, as soon as a worker has started.
        forced = {"case_id": old.case_ids["forced"]}
        if work and not relay.callouts(state="delivered", **forced):
            (held,) = until(lambda: relay.callouts(state="held", **forced))
            relay.act(f"callouts/{held['id']}/resend").raise_for_status()
        return relay

    return start


def as_in(before, now):
    """`now` without the fields that later releases have added."""
    if isinstance(before, dict) and isinstance(now, dict):
        return {name: as_in(value, now[name]) for name, value in before.items() if name in now}
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        return list(map(as_in, before, now))
    return now


def progress(chain):
    links = [(link["name"], link["chunks"], link["records"], link["error"]) for link in chain["links"]]
    return chain["state"], chain["shared"], chain["current"]["position"], links


def outcome(callout):
    return [callout[name] for name in ("case_id", "state", "agent_id", "attempt_count")]


def outcomes(relay):
    return {callout["id"]: outcome(callout) for callout in relay.callouts()}


def sent(sim):
    return sorted([each.case_id, each.agent_id, each.idempotency_key] for each in sim.workforce.requests)


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def wait_until_delivered(relay, cases):
    until(lambda: set(cases) <= {callout["case_id"] for callout in relay.callouts(state="delivered")})


def wait_for_chain(relay, chain_id):
    until(lambda: relay.api(f"chains/{chain_id}")["state"] == "done")
    return relay.api(f"chains/{chain_id}")


def wait_for_reconcile(relay):
    before = relay.api("stats")["reconciled_at"]
    until(lambda: relay.api("stats")["reconciled_at"] != before)


def push_again(relay, old, sim, org):
    """Push every old event, then a new closure that queues behind them. Return that one's Case."""
    relay.push(*old.pushed)
    (case,) = sim.org.create_cases(1)
    sim.org.close(case)
    at = sim.org.case(case)["ClosedDate"]
    relay.push({"Id": case} if org else closed(0, at, sim.org.agents[0], Id=case, CaseNumber=None))
    wait_until_delivered(relay, [case])
    if org:
        wait_for_reconcile(relay)
    until(lambda: not relay.count("pending"))
    return case


def test_everything_reads_as_before(old, upgrade):
    relay = upgrade(org=True, work=False)

    assert [callout["id"] for callout in relay.callouts()] == [callout["id"] for callout in old.callouts]
    for before in old.callouts:
        # A pending callout has the time of asking, and the wait after two unknown attempts has a new rule.
        if before["state"] == "pending" or before["case_id"] == old.case_ids.get("waits for a success"):
            del before["next_attempt_at"]
        if before["state"] in ("held", "cancelled"):
            del before["reason"]  # It is worded when it is read.
        if before["case_id"] == old.case_ids["forced"]:
            del before["delivered_at"]  # It is now kept during a forced resend.
        if before["state"] in ("delivered", "cancelled") and before.get("fields"):
            before["fields"] = None  # Mapped values are erased once they are not needed.
        if before["writeback"] is None and relay.api(f"callouts/{before['id']}")["no_key"] == "not_given":
            del before["writeback"]  # A reply without a key now has its receipt written.
        assert as_in(before, relay.api(f"callouts/{before['id']}")) == before
    for before in old.events:
        del before["explanation"]  # It is worded when it is read.
    assert as_in(old.events, relay.api("events", limit=500)["items"]) == old.events
    # Newest first, and an upgrade may add lines of its own.
    assert as_in(old.audit, relay.api("audit", limit=500)["items"][-len(old.audit) :]) == old.audit
    assert {chain["id"] for chain in relay.api("chains")["items"]} == set(old.chain_ids.values())
    for before in old.chains:
        assert progress(relay.api(f"chains/{before['id']}")) == progress(before)
    assert set(old.counters) <= set(relay.get("/metrics").text.splitlines())

    def statuses(token):
        headers = {"Authorization": f"Bearer {token}"}
        looking = relay.get("/api/v1/stats", headers=headers)
        return looking.status_code, relay.post("/api/v1/pause", headers=headers).status_code

    allowed = {name: statuses(token) for name, token in old.tokens.items()}
    assert allowed == {"viewer": (200, 403), "night shift": (200, 200), "revoked": (401, 401)}
    assert relay.api("audit")["items"][0]["actor"] == "night shift"
    assert relay.get("/").is_redirect
    assert relay.get("/", headers={"Cookie": f"caserelay_session={old.session}"}).status_code == 200


def test_waiting_work_is_done_once_and_old_events_are_repeats(old, upgrade, sim, clock):
    case, chain = old.case_ids, old.chain_ids
    relay = upgrade(org=True)

    # What was due goes at once. Retry-After and the Schedulable keep their times.
    not_due = {case[name] for name in ("retrying", "Retry-After") if name in case}
    wait_until_delivered(relay, {request[0] for request in old.still_to_send} - not_due)
    batch, walk = wait_for_chain(relay, chain["batch"]), wait_for_chain(relay, chain["walk"])
    assert wait_for_chain(relay, chain["backfill"])["current"]["records"] == 4
    assert lines("scheduled") == lines("failed") == []
    assert case.get("Retry-After") not in [request.case_id for request in sim.workforce.requests]
    relay.stop()
    clock.advance(hours=1)
    relay = upgrade(org=True)
    wait_until_delivered(relay, not_due)
    scheduled = wait_for_chain(relay, chain["scheduled"])
    relay.act(f"chains/{chain['failed']}/retry").raise_for_status()
    failed = wait_for_chain(relay, chain["failed"])

    # Each chain had 1,000 when it reached its second link, and its third doubles the sum.
    sums = [each["shared"]["sum"] for each in (batch, walk, scheduled, failed)]
    assert sums == [2 * (1000 + added) for added in (sum(range(50)), sum(range(35)), 7, 9)]
    assert lines("batch") == ["20", "30", "40", "finish"]
    assert lines("walk") == ["10", "20", "30"]
    assert (lines("scheduled"), lines("failed")) == (["7"], ["9"])

    # Every Case gets the last key that the API gave for it, also one that had been refused.
    until(lambda: not relay.callouts(writeback="pending"))
    keys = {each["Id"]: each.get("Secret_Key__c") for each in old.cases}
    given = (request for request in old.accepted if request["case_id"] != case.get("key not found"))
    keys |= {request["case_id"]: request["secret_key"] for request in given}
    keys |= {request.case_id: request.secret_key for request in sim.workforce.accepted}
    assert {each: sim.org.case(each)["Secret_Key__c"] for each in case.values()} == keys

    wait_for_reconcile(relay)
    assert sent(sim) == sorted(old.still_to_send)
    settled = outcomes(relay)
    for before in old.callouts:
        if before["state"] not in ("pending", "retrying"):
            assert settled[before["id"]] == outcome(before)
    (repeated,) = relay.callouts(case_id=case["request out"])
    attempts = relay.api(f"callouts/{repeated['id']}")["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["unknown", "success"]

    new = [push_again(relay, old, sim, org=True)]
    until(lambda: any(line.startswith(new[0]) for line in lines("heard")))
    assert {number: each for number, each in outcomes(relay).items() if each[0] not in new} == settled
    assert [request for request in sent(sim) if request[0] not in new] == sorted(old.still_to_send)

    announced = [each for name, each in case.items() if name.startswith(("pending", "lookup"))] + new
    expected = [f"{case_id} {agent_id}" for case_id, agent_id, _ in sent(sim) if case_id in announced]
    until(lambda: len(lines("heard")) >= len(expected))
    assert sorted(lines("heard")) == expected


@only("0.1.0")
def test_old_events_are_repeats_with_no_org(old, upgrade, sim):
    relay = upgrade()
    waiting = [callout["case_id"] for callout in old.callouts if callout["state"] == "pending"]
    wait_until_delivered(relay, waiting)
    settled = outcomes(relay)
    assert set(settled) == {callout["id"] for callout in old.callouts}

    new = push_again(relay, old, sim, org=False)
    assert {number: each for number, each in outcomes(relay).items() if each[0] != new} == settled
    expected = sorted(request for request in old.still_to_send if request[0] in waiting)
    assert [request for request in sent(sim) if request[0] != new] == expected


@only("0.1.0")
def test_an_old_callout_can_be_forced_and_a_force_taken_back(old, upgrade, sim):
    relay = upgrade(work=False)
    (forced,) = (each for each in old.callouts if each["case_id"] == old.case_ids["forced"])
    relay.act(f"callouts/{forced['id']}/cancel").raise_for_status()
    undone = relay.api(f"callouts/{forced['id']}")
    assert (undone["state"], undone["agent_id"]) == ("delivered", forced["agent_id"])
    assert forced["attempts"][0]["started_at"][:16] <= undone["delivered_at"] < old.dumped_at

    relay = upgrade()
    until(lambda: sim.workforce.requests)
    (first,) = (each for each in old.accepted if each["case_id"] == old.case_ids["change event"])
    (callout,) = relay.callouts(case_id=first["case_id"])
    relay.act(f"callouts/{callout['id']}/resend", force=True).raise_for_status()
    again = until(lambda: [request for request in sent(sim) if request[0] == first["case_id"]])
    assert again == [[first["case_id"], first["agent_id"], f"{first['idempotency_key']}-1"]]


@only("0.2.0")
def test_reports_give_the_same_totals(old, upgrade, caserelay):
    relay = upgrade(org=True, work=False)
    span = "--since", old.report["since"], "--until", old.report["until"]
    for day in old.report["days"]:
        day["proof"] = day["proof"].replace("not_compared", "before_start")
    assert as_in(old.report, caserelay(relay.values, "report", *span, "--json").json()) == old.report
    # Of the two, one was dismissed.
    assert "1 closure missing" in caserelay(relay.values, "status").out


@only("0.2.0")
def test_what_waited_for_a_setting_or_a_time_follows(old, upgrade, sim, clock):
    clock.advance(days=2)
    relay = upgrade(org=True, workforce_key_field="token")
    wait_until_delivered(relay, [old.case_ids["waits for fields"]])
    (request,) = (each for each in sim.workforce.requests if each.case_id == old.case_ids["waits for fields"])
    assert (request.fields["priority"], request.fields["mail"].endswith("@example.com")) == ("Medium", True)

    (given,) = (each for each in old.accepted if each["case_id"] == old.case_ids["key not found"])
    until(lambda: sim.org.case(given["case_id"])["Secret_Key__c"] == given["secret_key"])
    assert until(lambda: lines("nightly")) == ["ran"]
