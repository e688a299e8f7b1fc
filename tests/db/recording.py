"""What the scenarios of earlier releases share. It runs on their code, so it uses only what each one has.

The dump is taken while jobs are running, so it holds what a kill at that moment would leave. The release
then carries on, and the requests that it sends are recorded as those that an upgraded service must send.
"""

import json
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from structlog.testing import capture_logs

from app.simulator import Simulator
from tests.db.release_0_1_0 import plugin
from tests.support.postgres import Postgres, find_programs
from tests.support.relay import Relay, environment
from tests.support.waiting import Clock, until

BEGIN = datetime(2026, 6, 1, 9, tzinfo=UTC)
# Fields of a Case that are left out, to keep the files small.
UNUSED = ("OwnerId", "CreatedById", "IsDeleted", "SystemModstamp")
SETTINGS = {"sweep_interval": 0.05, "retry_delays": "600", "writeback_interval": 0.1, "reconcile_interval": 1}


def iso(time):
    return time.isoformat().replace("+00:00", "Z")


def plain(record, *without):
    kept = {name: value for name, value in record.items() if value is not None and name not in without}
    return {name: iso(value) if isinstance(value, datetime) else value for name, value in kept.items()}


def requests(made):
    names = ("case_id", "agent_id", "idempotency_key", "secret_key")
    return [{name: getattr(request, name) for name in names} for request in made]


class Recording:
    """A scenario adds `play`, which returns further facts, and `carry_on`, which sends what waited."""

    def __init__(self, sim, clock, url, logged):
        self.sim, self.org, self.clock, self.url, self.logged = sim, sim.org, clock, url, logged
        self.cases, self.pushed, self.chains = {}, [], {}

    def start(self, work=True, **settings):
        self.relay = Relay(environment(self.sim, self.url, **SETTINGS | settings), self.clock, work)
        return self.relay

    def close(self, name, at=None, status="Closed", by=None, **fields):
        (case,) = self.org.create_cases(1, at=BEGIN - timedelta(days=30), **fields)
        self.cases[name] = case
        self.org.close(case, by or self.org.agents[len(self.cases) % 4], at, status)
        return case

    def close_without_trace(self, name):
        """No stamps and no history, and someone else has edited the Case since."""
        self.org.history_tracking = False
        case = self.close(name, self.clock() - timedelta(minutes=5))
        stamps = [name for name in self.org.case(case) if name.endswith(("Closed_At__c", "Closed_By__c"))]
        self.org.edit(case, self.org.agents[5], **dict.fromkeys(stamps))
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

    def give_access(self, access):
        with self.relay.service.db.write() as tx:
            roles = {"viewer": "viewer", "night shift": "operator", "revoked": "operator"}
            tokens = {name: access.create_token(tx, name, access.Role(r), "cli") for name, r in roles.items()}
            access.revoke_token(tx, "revoked", "cli")
            return {"tokens": tokens, "session": access.open_session(tx, tokens["viewer"])}

    def stop_claiming(self):
        """Tell the worker to stop. It waits for its running jobs, and starts no other."""
        self.stopping = self.relay
        self.logged.clear()
        self.stopping._loop.call_soon_threadsafe(self.stopping._stop.set)
        until(lambda: any(line["event"] == "worker.stopping" for line in self.logged))

    def facts(self):
        relay = self.relay
        return {
            "dumped_at": iso(self.clock()),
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

    def still_to_send(self):
        """The requests that follow the dump, and the one that was out, which a kill repeats."""
        sent = len(self.sim.workforce.requests)
        self.org.outage = None
        for stall in Path().glob("stall-*"):
            stall.unlink()
        out = self.sim.workforce.open_requests
        self.sim.workforce.release()
        self.stopping.stop()
        self.relay.stop()
        self.sim.workforce.failing_ids.clear()
        self.clock.advance(hours=2)
        self.carry_on()
        self.relay.stop()
        following = out + self.sim.workforce.requests[sent:]
        return [[each.case_id, each.agent_id, each.idempotency_key] for each in following]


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


def record(scenario_class, engine, folder):
    clock = Clock()
    clock.advance(seconds=(BEGIN - clock()).total_seconds())
    with ExitStack() as stack:
        logged = stack.enter_context(capture_logs())
        # The host's name would otherwise be stored with the worker.
        stack.enter_context(patch("socket.gethostname", return_value="host"))
        url = "sqlite:///caserelay.db"
        if engine == "postgresql":
            url = stack.enter_context(Postgres(durable=False)).new_database()
        scenario = scenario_class(stack.enter_context(Simulator(clock=clock)), clock, url, logged)
        facts = scenario.play() | scenario.facts()
        (folder / f"{engine}.sql").write_text(dump(url))
        facts["still_to_send"] = scenario.still_to_send()
        (folder / f"{engine}.json").write_text(as_json(facts))
