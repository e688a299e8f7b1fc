"""Five days in the life of a 0.2.0 service. `generate.py` runs this, and the imports are those of 0.2.0."""

import sys
import time
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

from app.reports.periodic import KeepTotals

from app.auth import access
from app.db.schema import TO_ANNOUNCE
from app.reports import span_report, unrecorded
from app.salesforce.client import walk
from app.salesforce.sync import backfill
from app.salesforce.sync.fields import ReadFields
from app.salesforce.sync.lookup import LookUp
from app.salesforce.sync.reconcile import Reconcile
from app.salesforce.sync.writeback import WriteKeys
from app.simulator.workforce import KEY, Reply
from tests.db.recording import BEGIN, Recording, iso, record
from tests.support.events import change_event
from tests.support.waiting import until

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
PLUGINS = "tests.db.release_0_1_0.plugin,tests.db.release_0_2_0.plugin"
FIELDS = '{"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "priority": "Priority"}'


class Scenario(Recording):
    def play(self):
        self.patches = ExitStack()
        self.settings = {
            "workforce_fields": FIELDS,
            "case_filter": "Priority != 'Low'",
            "ignored_agents": self.org.agents[11],
            "max_running_jobs": 20,
            "workforce_rate_limit": 500,
            "delivery_deadline": 3600,
            "retention_days": 3,
        }
        self.before_the_cut_over()
        self.a_day("pruned")
        self.compare_days(BEGIN + 3 * DAY, dismiss=True)
        # Pruning takes whole Cases, so this keeps its callout.
        self.org.reopen(self.cases["cancelled by START_AT"])
        self.push(self.record(self.cases["cancelled by START_AT"]))
        self.a_day("compared")
        self.compare_days(BEGIN + 4 * DAY, dismiss=False)
        self.serve(plugins=PLUGINS, retry_delays="0.05,600")
        until(lambda: not self.relay.callouts(case_id=self.cases["pruned: delivered"]))
        self.holds()
        self.keys()
        self.start_chains()
        self.start_backfill()
        given = self.give_access(access)
        self.retries()
        self.leave_work_waiting()
        hidden = {
            "hidden_cases": sorted(self.org.hidden_cases),
            "hidden_users": sorted(self.org.hidden_users),
        }
        return given | hidden | {"settings": self.settings, "report": self.report()}

    def serve(self, **settings):
        if hasattr(self, "relay"):
            self.relay.stop()
        return self.start(org=True, **self.settings | settings)

    def skip_to(self, moment):
        self.relay.stop()
        self.clock.advance(seconds=(moment - self.clock()).total_seconds())

    def query(self, sql):
        with self.relay.service.db.read() as tx:
            return tx.connection.exec_driver_sql(sql).scalar()

    def wait_for_history(self):
        read, now = "SELECT CAST(value AS text) FROM checkpoints WHERE name = 'history_read'", self.clock()
        until(lambda: (self.query(read) or "").strip('"') > iso(now))

    def before_the_cut_over(self):
        self.serve()
        self.act("pause")
        self.send(self.close("cancelled by START_AT", BEGIN - HOUR), state="pending")
        self.settings["start_at"] = iso(BEGIN - HOUR / 2)
        self.serve()
        self.wait(self.cases["cancelled by START_AT"], state="cancelled")
        self.act("resume")
        self.send(self.close("key without receipt", BEGIN - HOUR / 4, Secret_Key__c="Apex"), state="held")

    def a_day(self, day):
        morning = self.clock()
        self.send(self.close(f"{day}: delivered"), writeback="written")
        self.sim.workforce.script(Reply(504))
        self.serve(retry_delays="0.05")
        self.send(self.close(f"{day}: possibly doubled"), writeback="written")
        self.sim.workforce.script(Reply(422))
        self.send(self.close(f"{day}: failed"), state="failed")
        self.push(self.record(self.close(f"{day}: ignored status", status="Merged")))
        self.push(self.record(self.close(f"{day}: ignored agent", by=self.org.agents[11])))
        self.push(self.record(self.close(f"{day}: filtered", Priority="Low")))
        self.act("pause")
        self.act(f"callouts/{self.send(self.close(f'{day}: cancelled'), state='pending')}/cancel")
        self.send(late := self.close(f"{day}: late"), state="pending")
        self.skip_to(morning + 2 * HOUR)
        self.serve()
        self.act("resume")
        self.wait(late, writeback="written")
        self.wait_for_history()
        # Reconcile has passed this time, so only the proof finds these.
        self.close(f"{day}: ignored, and unheard of", morning + HOUR, by=self.org.agents[11])
        self.missing = self.close(f"{day}: missing", morning + HOUR)

    def compare_days(self, moment, dismiss):
        """The missing closure is hidden before it is looked up, so it stays missing."""
        self.skip_to(moment)
        with patch.object(LookUp, "run", return_value=None):
            self.serve()
            self.wait_for_history()
            until(lambda: self.query("SELECT count(*) FROM proven_days WHERE compared_at IS NULL") == 1)
            self.org.hidden_cases.add(self.missing)
        until(lambda: not self.query("SELECT count(*) FROM lookups"))
        if dismiss:
            with self.relay.service.db.write() as tx:
                assert unrecorded.dismiss(tx, "cli") == 1

    def holds(self):
        org = self.org
        self.send(self.close_without_trace("not in history"), state="held")
        self.send(self.close("empty user field", by=org.add_user(Name="No Mail", Email=None)), state="held")
        org.hidden_users |= {org.partner, org.customer}
        self.send(self.close("hidden user", by=org.partner), state="held")
        self.send(self.close("cancelled by a rule", by=org.customer), state="held")
        org.hidden_users.remove(org.customer)
        self.wait(self.cases["cancelled by a rule"], state="cancelled")

        for name in ("hidden case", "in the future"):
            (self.cases[name],) = org.create_cases(1, at=BEGIN)
            org.hidden_cases.add(self.cases[name])
            org.close(self.cases[name], at=self.clock() + (2 * DAY if name == "in the future" else 0 * DAY))
            self.send(self.cases[name], state="held")
        receipt = {"Caserelay_Sent_For__c": self.clock().replace(microsecond=0) - HOUR / 60}
        self.send(self.close("later receipt", self.clock() - HOUR / 6, **receipt), state="held")

        self.act("pause")
        self.send(case := self.close("hidden fields"), state="pending")
        org.hidden_cases.add(case)
        self.act("resume")
        self.wait(case, state="held")

    def keys(self):
        self.send(self.close("forced"), writeback="written")
        case = self.close("change event")
        closed = self.org.case(case)
        self.push(change_event([case], closed["ClosedDate"], closed["Caserelay_Closed_By__c"]))
        self.wait(case, writeback="written")
        self.org.validation_rule = "A closed Case cannot be edited"
        self.send(self.close("key refused"), writeback="failed")
        self.org.validation_rule = None
        self.sim.workforce.script(Reply(body={"success": True, "token": KEY}, accepts=True))
        self.send(self.close("key not found"), state="delivered")

    def start_backfill(self):
        """It would otherwise need over 2,000 Cases to be caught between two chunks."""
        since = BEGIN - 10 * DAY
        cases = [self.close(f"backfill {n}", since + n * HOUR) for n in range(1, 5)]
        self.patches.enter_context(patch.object(backfill.BackfillWalk, "_must_wait", return_value=True))
        self.patches.enter_context(patch.object(walk, "CHUNK", 2))
        with self.relay.service.db.write() as tx:
            backfill.start(tx, backfill.Backfill(since=since, until=since + DAY), 4, "cli")
        self.wait_for_chain("backfill", {"state": "scheduled", "records": 2})
        for case in cases[:2]:
            self.wait(case, writeback="written")
        # The proof now takes the other two for closures from before sending began.
        until(lambda: self.query("SELECT count(*) FROM unrecorded_closures WHERE reason = 'too_old'") == 2)
        self.patches.enter_context(patch.object(WriteKeys, "run", return_value=None))
        self.send(self.close("key pending"), writeback="pending")

    def retries(self):
        """No request succeeds after these."""
        self.sim.workforce.failing_ids.add(case := self.close("retrying"))
        self.send(case, state="retrying", attempt_count=2, sending=False)
        self.sim.workforce.script(Reply(504), Reply(504))
        self.send(self.close("waits for a success"), state="retrying", attempt_count=2, sending=False)
        self.sim.workforce.script(Reply(503, headers={"Retry-After": "1800"}))
        self.send(self.close("Retry-After"), state="retrying")

    def leave_work_waiting(self):
        """The API stops answering, and the worker is told to stop. Intake goes on."""
        self.sim.workforce.hold()
        self.send(self.close("request out"), sending=True)
        until(lambda: self.sim.workforce.in_flight)
        for job in (Reconcile, KeepTotals):
            self.stall_in_mid_run(job)
        self.patches.enter_context(patch.object(ReadFields, "run", return_value=None))
        self.send(self.close("waits for fields"), state="pending")
        until(lambda: self.query("SELECT count(*) FROM jobs WHERE lane = 7"))
        until(lambda: not self.query(f"SELECT count(*) FROM callouts WHERE {TO_ANNOUNCE}"))
        self.act("pause")
        self.send(self.close("pending"), state="pending")
        self.stop_claiming()
        self.start(org=True, work=False, plugins=PLUGINS, **self.settings)
        self.act("resume")
        self.push({"Id": self.close("lookup")})
        self.act(f"callouts/{self.wait(self.cases['forced'])}/resend", force=True)

    def stall_in_mid_run(self, job):
        stall, run, stalled = Path(f"stall-{job.name}"), job.run, []

        def stalling(self, cursor):
            while cursor and stall.exists():
                stalled.append(True)
                time.sleep(0.02)
            return run(self, cursor)

        stall.touch()
        self.patches.enter_context(patch.object(job, "run", stalling))
        until(lambda: stalled)

    def report(self):
        """The days that are over, as `caserelay report --json` gives them."""
        settings = self.relay.service.settings
        with self.relay.service.db.read() as tx:
            span = span_report.days_of(tx, date(2026, 5, 22), date(2026, 6, 5), settings.timezone)
            changed = span_report.count_changed(tx, span, settings.deadline)
            found = span_report.span_report(tx, span, settings.timezone, None, changed, {})
        return found.model_dump(mode="json")

    def carry_on(self):
        self.patches.close()
        self.serve()
        waiting = ("forced", "retrying", "Retry-After", "pending", "lookup", "request out")
        for name, case in self.cases.items():
            if name in waiting or name.startswith(("backfill", "waits")):
                self.wait(case, state="delivered")


if __name__ == "__main__":
    record(Scenario, sys.argv[1], Path(sys.argv[2]))
