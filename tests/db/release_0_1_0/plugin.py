"""A user's plugin, as written for 0.1.0. The dumps name this module and its classes, so do not move them.

It is steered and observed through files in the working directory, so it may run in any process.
"""

import time
from datetime import timedelta
from pathlib import Path

from app.jobs import Batch, Ouroboros, Queueable, Schedulable
from app.trigger import on_case_closed


def note(name, line):
    with Path(name).open("a") as file:
        print(line, file=file)


def add(ctx, name, numbers):
    note(name, numbers[0])
    ctx.shared["sum"] += sum(numbers)


class AddBatch(Batch):
    count: int
    batch_size = 10

    def start(self, ctx):
        note("batch", "start")
        return range(self.count)

    def execute(self, ctx, scope):
        add(ctx, "batch", scope)
        while Path(f"stall-{scope[0]}").exists():
            time.sleep(0.02)

    def finish(self, ctx):
        note("batch", "finish")


class AddWalk(Ouroboros):
    count: int
    chunk_size = 10
    put_off = 30

    def fetch(self, ctx, after, limit):
        return range(0 if after is None else after + 1, self.count)[:limit]

    def key(self, record):
        return record

    def execute(self, ctx, chunk):
        add(ctx, "walk", chunk)

    def safe_to_reenqueue(self, ctx):
        return not Path("unsafe").exists()


class AddInAnHour(Schedulable):
    number: int

    def next_run(self, now):
        return now + timedelta(hours=1)

    def execute(self, ctx):
        add(ctx, "scheduled", [self.number])


class AddOrFail(Queueable):
    number: int
    retry_delays = ()

    def execute(self, ctx):
        if Path("fail").exists():
            raise ValueError("told to fail")
        add(ctx, "failed", [self.number])


class Double(Queueable):
    def execute(self, ctx):
        ctx.shared["sum"] *= 2


@on_case_closed
def listen(closures, tx):
    # Once imported, this hook may also run in other tests, which make no such file.
    if Path("heard").exists():
        for closure in closures:
            note("heard", f"{closure.case_id} {closure.agent_id}")
