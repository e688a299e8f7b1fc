"""An hour in the life of a 0.1.0 service. `generate.py` runs this, and the imports are those of 0.1.0.

The dump is taken while jobs are running, so it holds what a kill at that moment would leave. 0.1.0 then
carries on, and the requests that it sends are recorded as those that an upgraded service must send.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from app.times import iso, utcnow
from structlog.testing import capture_logs

from app.operations import access
from app.salesforce import backfill
from app.simulator import Simulator
from tests.db.release_0_1_0 import plugin
from tests.support.events import change_event, webhook
from tests.support.postgres import Postgres, find_programs
from tests.support.relay import Relay, environment
from tests.support.waiting import Clock, until

BEGIN = datetime(2026, 6, 1, 9, tzinfo=UTC)
START_AT = iso(BEGIN + timedelta(minutes=30))
# Fields of a Case that are left out, to keep the files small.
UNUSED = ("OwnerId", "CreatedById", "IsDeleted", "SystemModstamp")
SETTINGS = {"sweep_interval": 0.05, "retry_delays": "600", "writeback_interval": 0.1, "reconcile_interval": 1}


def plain(record, *without):
    kept = {name: value for name, value in record.items() if value is not None and name not in without}
    return {name: iso(value) if isinstance(value, datetime) else value for name, value in kept.items()}


def requests(made):
    names = ("case_id", "agent_id", "idempotency_key", "secret_key")
    return [{name: getattr(request, name) for name in names} for request in made]


class Scenario:
    def __init__(self, sim, clock, url):
        self.sim, self.org, self.clock, self.url = sim, sim.org, clock, url
        self.cases, self.pushed, self.chains = {}, [], {}

    def start(self, work=True, **settings):
        self.relay = Relay(environment(self.sim, self.url, **SETTINGS | settings), self.clock, work)
        return self.relay

    def close(self, name, at=None, status="Closed"):
        (case,) = self.org.create_cases(1, at=BEGIN - timedelta(days=30))
        self.cases[name] = case
        self.org.close(case, self.org.agents[len(self.cases) % 4], at, status)
        return case

    def close_without_trace(self, name):
        """No stamps and no history, and someone else has edited the Case since."""
        self.org.history_tracking = False
        case = self.close(name, self.clock() - timedelta(minutes=5))
        self.org.edit(case, self.org.agents[5], Closed_At__c=None, Closed_By__c=None)
        self.org.history_tracking = True
        return case

    def record(self, case, *without):
        return plain(self.org.case(case), *UNUSED, *without)

    def push(self, event):
        self.pushed.append(event)
        self.relay.push(event)

    def wait(self, case, count=1, **wanted):
        def found():
            callouts = self.relay.callouts(case_id=case)
            return len(callouts) == count and wanted.items() <= callouts[0].items() and callouts[0]["id"]

        return until(found)

    def send(self, case, **wanted):
        self.push(self.record(case))
        return self.wait(case, **wanted)

    def act(self, path, **body):
        self.relay.act(path, **body).raise_for_status()

    def before_the_cut_over(self):
        self.start()
        self.act("pause")
        self.send(self.close("cancelled by START_AT"), state="pending")
        self.relay.stop()
        self.clock.advance(hours=1)

    def with_no_org(self):
        self.start(start_at=START_AT, retry_delays="0.05", give_up_after=0.01)
        self.act(f"callouts/{self.send(self.close('cancelled by an operator'), state='pending')}/cancel")
        self.act("resume")

        self.send(self.close("forced"), state="delivered")
        case = self.close("change event")
        closed = self.org.case(case)
        self.push(change_event([case], closed["ClosedDate"], closed["Closed_By__c"]))
        self.wait(case, state="delivered")

        self.send(self.close_without_trace("held"), state="held")
        named = self.send(self.close_without_trace("named"), state="held")
        self.act(f"callouts/{named}/resend", agent_id=self.org.agents[6])
        self.wait(self.cases["named"], state="delivered")

        dates = ("ClosedDate", "Closed_At__c", "Closed_By__c")
        case = self.close("undated")
        self.push(self.record(case, *dates, "LastModifiedDate"))
        self.wait(case, state="delivered")
        case = self.close("undated and reopened", self.clock() - timedelta(minutes=20))
        self.push(self.record(case, *dates))
        self.wait(case, state="delivered")
        self.org.reopen(case, at=self.clock() - timedelta(minutes=15))
        self.push(self.record(case, *dates))
        self.org.close(case, self.org.agents[7], self.clock() - timedelta(minutes=10))
        self.push(self.record(case, *dates))
        self.wait(case, 2, state="delivered")

        self.push(self.record(self.close("ignored status", status="Merged")))
        self.push(self.record(self.close("too old", BEGIN - timedelta(days=2))))
        (self.cases["merged"],) = self.org.create_cases(1)
        self.org.merge(self.cases["merged"], case)
        self.push(self.record(self.cases["merged"]))

        self.sim.workforce.failing_ids.add(case := self.close("failed"))
        self.send(case, state="failed")
        self.relay.stop()

    def with_an_org(self):
        relay = self.start(org=True, start_at=START_AT, plugins=plugin.__name__)
        until(lambda: relay.api("stats")["reconciled_at"] and not relay.callouts(writeback="pending"))

        case = self.close("key written")
        self.push(webhook(self.record(case), self.org.case(case)["Closed_By__c"]))
        self.wait(case, writeback="written")
        self.org.validation_rule = "A closed Case cannot be edited"
        self.send(self.close("key refused"), writeback="failed")
        self.org.validation_rule = None
        self.sim.workforce.failing_ids.add(case := self.close("retrying"))
        self.send(case, state="retrying")

    def start_chains(self):
        for name in ("stall-20", "unsafe", "fail"):
            Path(name).touch()
        for name, job, wanted in (
            ("batch", plugin.AddBatch(count=50), {"state": "running", "records": 20}),
            ("walk", plugin.AddWalk(count=35), {"state": "scheduled", "records": 10}),
            ("scheduled", plugin.AddInAnHour(number=7), {"state": "scheduled"}),
            ("failed", plugin.AddOrFail(number=9), {"state": "failed"}),
        ):
            with self.relay.service.transaction() as tx:
                plugin.Double().set_shared("sum", 500).then(job).then(plugin.Double()).execute(tx)
            self.wait_for_chain(name, wanted)

    def wait_for_chain(self, name, wanted):
        self.chains[name] = self.relay.api("chains")["items"][0]["id"]
        until(lambda: wanted.items() <= self.relay.api(f"chains/{self.chains[name]}")["current"].items())

    def start_backfill(self):
        since = BEGIN - timedelta(days=10)
        cases = sorted(self.close(f"backfill {n}", since + timedelta(hours=n)) for n in range(1, 5))
        with self.relay.service.db.write() as tx:
            backfill.start(tx, backfill.Backfill(since=since, until=since + timedelta(days=1)), 4, "cli")
        self.wait_for_chain("backfill", {"state": "scheduled", "records": 2})
        for case in cases[:2]:
            self.wait(case, writeback="written")

    def give_access(self):
        with self.relay.service.db.write() as tx:
            roles = {"viewer": "viewer", "night shift": "operator", "revoked": "operator"}
            tokens = {name: access.create_token(tx, name, access.Role(r), "cli") for name, r in roles.items()}
            access.revoke_token(tx, "revoked", "cli")
            return {"tokens": tokens, "session": access.open_session(tx, tokens["viewer"])}

    def leave_work_waiting(self, logged):
        """The org and the API stop answering, and the worker is told to stop. Intake goes on."""
        self.org.outage = "hang"
        until(self.reconcile_is_mid_run)
        self.send(self.close("key pending"), writeback="pending")
        self.sim.workforce.hold()
        self.send(self.close("request out"), sending=True)
        until(lambda: self.sim.workforce.in_flight)

        stopping = self.relay
        logged.clear()
        stopping._loop.call_soon_threadsafe(stopping._stop.set)
        until(lambda: any(line["event"] == "worker.stopping" for line in logged))

        self.start(org=True, work=False, start_at=START_AT, plugins=plugin.__name__)
        self.send(self.close("pending 1"), state="pending")
        self.send(self.close("pending 2"), state="pending")
        self.push({"Id": self.close("lookup")})
        self.act(f"callouts/{self.wait(self.cases['forced'])}/resend", force=True)
        return stopping

    def reconcile_is_mid_run(self):
        query = "SELECT position FROM chains WHERE routine = 'reconcile'"
        with self.relay.service.db.read() as tx:
            return tx.connection.exec_driver_sql(query).scalar() == 1

    def facts(self):
        relay = self.relay
        return {
            "dumped_at": iso(self.clock()),
            "start_at": START_AT,
            "case_ids": self.cases,
            "chain_ids": self.chains,
            "cases": [plain(case, *UNUSED) for case in self.org.records("Case")],
            "history": [plain(row, "Id", "Field", "OldValue") for row in self.org.records("CaseHistory")],
            "accepted": requests(self.sim.workforce.accepted),
            "pushed": self.pushed,
            "callouts": [relay.api(f"callouts/{callout['id']}") for callout in relay.callouts()],
            "chains": [relay.api(f"chains/{chain}") for chain in self.chains.values()],
            "events": relay.api("events", limit=500)["items"],
            "audit": relay.api("audit", limit=500)["items"],
            "counters": [
                line
                for line in relay.get("/metrics").text.splitlines()
                if line.startswith(("caserelay_deliveries", "caserelay_attempt", "caserelay_callouts"))
            ],
        }

    def carry_on(self, stopping):
        """Return the requests that follow the dump, and the one that was out, which a kill repeats."""
        sent = len(self.sim.workforce.requests)
        self.org.outage = None
        Path("stall-20").unlink()
        out = self.sim.workforce.open_requests
        self.sim.workforce.release()
        stopping.stop()
        self.relay.stop()
        self.sim.workforce.failing_ids.clear()
        self.clock.advance(hours=2)
        self.start(org=True, start_at=START_AT)
        waiting = ("forced", "retrying", "pending 1", "pending 2", "lookup", "request out")
        for name, case in self.cases.items():
            if name in waiting or name.startswith("backfill"):
                self.wait(case, state="delivered")
        self.relay.stop()
        following = requests(out + self.sim.workforce.requests[sent:])
        return [[each["case_id"], each["agent_id"], each["idempotency_key"]] for each in following]


def dump(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("BEGIN")
            lines = list(connection.iterdump())
    else:
        command = [find_programs() / "pg_dump", "--no-owner", "--rows-per-insert=1000", url]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        # Session settings differ between versions, and only psql knows backslash commands.
        lines = [line for line in lines if line and not line.startswith(("--", "SET ", "\\"))]
    return "\n".join(lines) + "\n"


def as_json(facts):
    """One item of a list to a line."""

    def compact(value):
        return json.dumps(value, separators=(",", ":"))

    def section(value):
        return "[\n" + ",\n".join(map(compact, value)) + "\n]" if isinstance(value, list) else compact(value)

    return "{\n" + ",\n".join(f'"{name}":{section(value)}' for name, value in facts.items()) + "\n}\n"


def main(engine, folder):
    clock = Clock()
    clock.advance(seconds=(BEGIN - utcnow()).total_seconds())
    with ExitStack() as stack:
        logged = stack.enter_context(capture_logs())
        # The host's name would otherwise be stored with the worker.
        stack.enter_context(patch("socket.gethostname", return_value="host"))
        url = "sqlite:///caserelay.db"
        if engine == "postgresql":
            url = stack.enter_context(Postgres(durable=False)).new_database()
        scenario = Scenario(stack.enter_context(Simulator(clock=clock)), clock, url)
        scenario.before_the_cut_over()
        scenario.with_no_org()
        scenario.with_an_org()
        scenario.start_chains()
        # A backfill would otherwise need over 2,000 Cases to be caught between two chunks.
        with patch.multiple(backfill.Backfill, chunk_size=2, put_off=30, safe_to_reenqueue=lambda *_: False):
            scenario.start_backfill()
        facts = scenario.give_access()
        stopping = scenario.leave_work_waiting(logged)
        facts |= scenario.facts()
        (folder / f"{engine}.sql").write_text(dump(url))
        facts["still_to_send"] = scenario.carry_on(stopping)
        (folder / f"{engine}.json").write_text(as_json(facts))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
