"""Jobs for the tests of chains. They leave a trace in the working directory, which outlives a kill."""

from datetime import timedelta
from pathlib import Path

from app.jobs import Batch, Ouroboros, Queueable, Schedulable
from tests.support.waiting import until


def trace(line, name="trace"):
    with Path(name).open("a") as file:
        print(line, file=file)


def add(ctx, numbers):
    trace(f"{ctx.chain_id}:{numbers[0]}")
    ctx.shared["sum"] += sum(numbers)
    if Path(f"fail-{numbers[0]}").exists():
        raise ValueError(f"no luck with {numbers[0]}")
    until(lambda: not Path(f"stall-{numbers[0]}").exists())


class Note(Queueable):
    word: str

    async def execute(self, ctx):
        ctx.shared["notes"] = [*ctx.shared.get("notes", []), f"{self.word}={ctx.shared.get('sum')}"]


class Soon(Schedulable):
    seconds: float = 0.1

    def next_run(self, now):
        return now + timedelta(seconds=self.seconds)

    def execute(self, ctx):
        ctx.shared["notes"] = [*ctx.shared.get("notes", []), "soon"]


class AddBatch(Batch):
    count: int
    batch_size = 10
    retry_delays = (0,)

    def start(self, ctx):
        yield from range(self.count)

    def execute(self, ctx, scope):
        add(ctx, scope)

    async def finish(self, ctx):
        ctx.shared["finished"] = True


class AddWalk(Ouroboros):
    count: int
    chunk_size = 10
    retry_delays = (0,)
    put_off = 600

    async def fetch(self, ctx, after, limit):
        return range(0 if after is None else after + 1, self.count)[:limit]

    def key(self, record):
        return record

    def execute(self, ctx, chunk):
        add(ctx, chunk)

    def safe_to_reenqueue(self, ctx):
        return not Path("unsafe").exists()


class Block(Queueable):
    def execute(self, ctx):
        trace("blocked")
        until(Path("release").exists, timeout=60)


class BlockTheLoop(Queueable):
    async def execute(self, ctx):
        until(Path("release").exists, timeout=60)


class Misbehave(Queueable):
    how: str
    retry_delays = ()

    def execute(self, ctx):
        if self.how == "exit":
            raise SystemExit(3)
        if self.how == "set":
            ctx.shared["seen"] = {1}
        if self.how == "leak":
            raise RuntimeError(ctx.settings.ingest_token[0].get_secret_value())


class Stumble(Queueable):
    retry_delays = ()

    def execute(self, ctx):
        raise ValueError("the ledger is <locked>")


class AskTheOrg(Queueable):
    def execute(self, ctx):
        ctx.shared["cases"] = ctx.salesforce.query("SELECT COUNT() FROM Case")["totalSize"]
        Note(word=ctx.settings.salesforce_org_id).execute(ctx.tx)
