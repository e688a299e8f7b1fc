"""The plugin of the `schedule` scenario."""

from pathlib import Path

from app.jobs import Queueable, schedule
from tests.support.plugin import trace

PERIOD = 4


class Run(Queueable):
    fails: bool
    retry_delays = ()

    def execute(self, ctx):
        trace(ctx.chain_id, "runs")
        if self.fails:
            raise ValueError("a bad run")


@schedule(f"*/{PERIOD} * * * * *")
def often():
    trace("called", "calls")
    return Run(fails=len(Path("calls").read_text().splitlines()) == 4)
