"""An hour in the life of a 0.1.0 service. `generate.py` runs this, and the imports are those of 0.1.0."""

import sys
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from app.operations import access
from app.salesforce import backfill
from tests.db.recording import BEGIN, Recording, iso, record
from tests.db.release_0_1_0 import plugin
from tests.support.events import change_event, webhook
from tests.support.waiting import until

START_AT = iso(BEGIN + timedelta(minutes=30))


class Scenario(Recording):
    def play(self):
        self.before_the_cut_over()
        self.with_no_org()
        self.with_an_org()
        self.start_chains()
        # A backfill would otherwise need over 2,000 Cases to be caught between two chunks.
        with patch.multiple(backfill.Backfill, chunk_size=2, put_off=30, safe_to_reenqueue=lambda *_: False):
            self.start_backfill()
        given = self.give_access(access)
        self.leave_work_waiting()
        return given | {"start_at": START_AT}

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

    def start_backfill(self):
        since = BEGIN - timedelta(days=10)
        cases = sorted(self.close(f"backfill {n}", since + timedelta(hours=n)) for n in range(1, 5))
        with self.relay.service.db.write() as tx:
            backfill.start(tx, backfill.Backfill(since=since, until=since + timedelta(days=1)), 4, "cli")
        self.wait_for_chain("backfill", {"state": "scheduled", "records": 2})
        for case in cases[:2]:
            self.wait(case, writeback="written")

    def leave_work_waiting(self):
        """The org and the API stop answering, and the worker is told to stop. Intake goes on."""
        self.org.outage = "hang"
        until(self.reconcile_is_mid_run)
        self.send(self.close("key pending"), writeback="pending")
        self.sim.workforce.hold()
        self.send(self.close("request out"), sending=True)
        until(lambda: self.sim.workforce.in_flight)

        self.stop_claiming()
        self.start(org=True, work=False, start_at=START_AT, plugins=plugin.__name__)
        self.send(self.close("pending 1"), state="pending")
        self.send(self.close("pending 2"), state="pending")
        self.push({"Id": self.close("lookup")})
        self.act(f"callouts/{self.wait(self.cases['forced'])}/resend", force=True)

    def reconcile_is_mid_run(self):
        query = "SELECT position FROM chains WHERE routine = 'reconcile'"
        with self.relay.service.db.read() as tx:
            return tx.connection.exec_driver_sql(query).scalar() == 1

    def carry_on(self):
        self.start(org=True, start_at=START_AT)
        waiting = ("forced", "retrying", "pending 1", "pending 2", "lookup", "request out")
        for name, case in self.cases.items():
            if name in waiting or name.startswith("backfill"):
                self.wait(case, state="delivered")


if __name__ == "__main__":
    record(Scenario, sys.argv[1], Path(sys.argv[2]))
