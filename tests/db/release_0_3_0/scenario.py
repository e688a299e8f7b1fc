"""An hour in the life of a 0.3.0 service. `generate.py` runs this, and the imports are those of 0.3.0."""

import sys
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from app.auth import access
from app.operations import actions
from app.salesforce.sync.writeback import WriteKeys
from app.simulator.workforce import KEY, Reply
from tests.db.recording import Recording, record
from tests.support.events import change_event
from tests.support.waiting import until

RECEIPT = "Caserelay_Sent_For__c"
PLUGINS = "tests.db.release_0_1_0.plugin"


class Scenario(Recording):
    def play(self):
        self.patches = ExitStack()
        self.start(org=True, plugins=PLUGINS)
        self.later(seconds=600)
        self.receipts()
        self.decisions()
        self.closures()
        self.keys()
        self.start_chains()
        given = self.give_access(access)
        self.leave_work_waiting()
        return given | {"settings": {}, "hidden_cases": [], "hidden_users": []}

    def later(self, seconds=10):
        self.relay.let_pass(seconds=seconds)

    def close_again(self, name, **wanted):
        self.later()
        self.org.reopen(case := self.cases[name])
        self.later()
        self.org.close(case, self.org.agents[6])
        self.push(self.record(case))
        return self.wait(case, count=2, **wanted)

    def with_receipt(self, case):
        self.org.edit(case, **{RECEIPT: self.org.case(case)["ClosedDate"], "Secret_Key__c": "from before"})
        self.push(self.record(case))

    def receipts(self):
        """As after a restore: the Cases show deliveries that this database has no record of."""
        self.send(self.close("delivered"), writeback="written")
        self.act("pause")
        at = self.clock().replace(microsecond=0)
        self.push(
            self.record(self.close("only a receipt", at, **{RECEIPT: at, "Secret_Key__c": "from before"}))
        )
        self.send(case := self.close("cancelled for its receipt"), state="pending")
        self.with_receipt(case)
        self.wait(case, state="cancelled")
        self.send(self.close("later receipt", at - timedelta(minutes=5), **{RECEIPT: at}), state="held")
        self.act("resume")

    def decisions(self):
        self.act(f"callouts/{self.send(self.close('voided'), writeback='written')}/void", reason="a mistake")
        callout = self.send(case := self.close("forced for another agent"), writeback="written")
        self.sim.workforce.script(Reply(422))
        self.act(f"callouts/{callout}/resend", force=True, agent_id=self.org.agents[8])
        self.wait(case, state="failed")
        self.sim.workforce.script(Reply(504, accepts=True))
        callout = self.send(self.close("cancelled after a timeout"), state="retrying", sending=False)
        self.act(f"callouts/{callout}/cancel")

    def closures(self):
        """Each kind of fact from which 0.3.0 made a closure."""
        case = self.close("change event with no date")
        closed = self.org.case(case)
        self.push(
            change_event(
                [case], closed["ClosedDate"], closed["LastModifiedById"], Status="Closed", IsClosed=True
            )
        )
        self.wait(case, writeback="written")

        self.org.flow_active = False
        with patch.object(self.org, "outage", "503"):
            case = self.close("only in history")
            self.later()
            self.org.reopen(case)
        self.org.flow_active = True
        self.later(seconds=60)
        self.wait(case, writeback="written")

        self.send(self.close("closed twice"), writeback="written")
        self.close_again("closed twice", writeback="written")

    def keys(self):
        self.org.validation_rule = "A closed Case cannot be edited"
        self.send(self.close("key dismissed"), writeback="failed")
        with self.relay.service.db.write() as tx:
            assert actions.dismiss_keys(tx, "cli") == 1
        self.send(self.close("key refused"), writeback="failed")
        self.send(self.close("two keys refused"), writeback="failed")
        self.close_again("two keys refused", writeback="failed")
        self.org.validation_rule = None
        self.sim.workforce.script(Reply(body={"success": True, "token": KEY}, accepts=True))
        self.send(self.close("key not found"), writeback="written")
        self.patches.enter_context(patch.object(WriteKeys, "run", return_value=None))
        self.send(self.close("key pending"), writeback="pending")

    def leave_work_waiting(self):
        self.sim.workforce.failing_ids.add(case := self.close("retrying"))
        self.send(case, state="retrying", sending=False)
        self.sim.workforce.hold()
        self.send(self.close("request out"), sending=True)
        until(lambda: self.sim.workforce.in_flight)
        self.act("pause")
        self.send(self.close("pending"), state="pending")
        self.stop_claiming()
        self.start(org=True, work=False, plugins=PLUGINS)
        self.act("resume")
        self.push({"Id": self.close("lookup")})

    def carry_on(self):
        self.patches.close()
        self.start(org=True, plugins=PLUGINS)
        for name in ("retrying", "request out", "pending", "lookup"):
            self.wait(self.cases[name], state="delivered")


if __name__ == "__main__":
    record(Scenario, sys.argv[1], Path(sys.argv[2]))
