"""Building chains, and running them with no worker."""

import re
import runpy
from datetime import UTC, datetime
from typing import Any

import pytest

from app.core.cases import Closure
from app.jobs import Batch, Chain, Ouroboros, Queueable, Schedulable, Transaction
from app.jobs.testing import run_inline
from app.trigger import hooks
from tests.support.plugin import AddBatch, AddWalk, Note
from tests.support.relay import ROOT


@pytest.fixture
def own_hooks(monkeypatch):
    monkeypatch.setattr(hooks, "HOOKS", [])
    return hooks.HOOKS


def test_the_manuals_examples_run(folder, own_hooks):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/chains.md").read_text(), re.DOTALL)
    (folder / "manual.py").write_text("\n".join(blocks))
    shared = run_inline(runpy.run_path(str(folder / "manual.py"))["chain"])
    assert (shared["total"], shared["amount"]) == (2, 2000)
    own_hooks[0]([Closure("a", datetime.now(UTC))], tx := Transaction())
    assert [run_inline(chain) for chain in tx.end()] == [{"total": 1}]


def test_the_example_plugin_makes_each_task_once(own_hooks, sim):
    runpy.run_path(str(ROOT / "examples/follow_up.py"))
    still_closed, reopened = cases = sim.org.create_cases(2, status="Closed")
    sim.org.reopen(reopened)
    agent, salesforce = sim.org.agents[0], sim.salesforce()
    own_hooks[0]([Closure(case, datetime.now(UTC), agent) for case in cases], tx := Transaction())
    (chain,) = tx.end()
    assert [run_inline(chain, salesforce=salesforce) for _ in range(2)] == [{"tasks": 1}] * 2
    tasks = salesforce.query_all("SELECT WhatId, OwnerId FROM Task")["records"]
    assert [(task["WhatId"], task["OwnerId"]) for task in tasks] == [(still_closed, agent)]


def test_a_chain_of_any_length_may_be_built_in_a_loop():
    class Count(Queueable):
        def execute(self, ctx):
            ctx.shared["count"] += 1

    head = Count()
    head.set_shared("count", 0)
    for _ in range(2999):
        head.then(Count())
    assert run_inline(head) == {"count": 3000}


def test_a_job_that_heads_one_chain_can_be_used_in_another():
    note, tx = Note(word="a"), Transaction()
    note.then(Note(word="b")).execute(tx)
    note.then(Note(word="c")).execute(tx)
    assert [run_inline(chain)["notes"] for chain in tx.end()] == [["a=None", "b=None"], ["a=None", "c=None"]]


def test_execute_may_come_from_a_mixin():
    class Marks:
        def execute(self, ctx):
            ctx.shared["ran"] = True

    class Marked(Marks, Queueable): ...

    Marked().execute(tx := Transaction())
    assert [run_inline(chain) for chain in tx.end()] == [{"ran": True}]


def test_empty_data_sets_still_finish():
    assert run_inline(Chain(AddBatch(count=0), AddWalk(count=0))) == {"finished": True}


def test_start_may_be_an_async_generator():
    class Stream(Batch):
        batch_size = 2

        async def start(self, ctx):
            for number in range(5):
                yield number

        def execute(self, ctx, scope):
            ctx.shared["scopes"].append(scope)

    assert run_inline(Stream().set_shared("scopes", []))["scopes"] == [[0, 1], [2, 3], [4]]


@pytest.mark.parametrize("fetched", [lambda after: [1, 2], lambda after: [after or 0, (after or 0) + 1]])
def test_a_key_that_does_not_advance_fails_before_a_record_is_repeated(fetched):
    seen = []

    class Stuck(Ouroboros):
        def fetch(self, ctx, after, limit):
            return fetched(after)

        def key(self, record):
            return record

        def execute(self, ctx, chunk):
            seen.extend(chunk)

    with pytest.raises(ValueError, match="did not advance"):
        run_inline(Stuck())
    assert len(seen) == len(set(seen)) == 2


@pytest.mark.parametrize("order", [[3, 2, 1], [1, 3, 2], [2, 1, 3]])
def test_keys_out_of_order_fail_before_a_record_is_run(order):
    seen = []

    class Unsorted(Ouroboros):
        def fetch(self, ctx, after, limit):
            return [key for key in order if key > (after or 0)]

        def key(self, record):
            return record

        def execute(self, ctx, chunk):
            seen.extend(chunk)

    with pytest.raises(ValueError, match="rising order"):
        run_inline(Unsorted())
    assert seen == []


def test_mistakes_fail_at_the_call():
    class Anything(Queueable):
        value: Any

        def execute(self, ctx): ...

    class Never(Schedulable):
        cron = "at noon"

        def execute(self, ctx): ...

    for value in (object(), {1: "key is not text"}, datetime.now(UTC), float("nan")):
        with pytest.raises(TypeError, match="cannot be stored"):
            Anything(value=value).execute_deferred(Transaction())
        with pytest.raises(TypeError, match="cannot be stored"):
            Chain().set_shared("value", value)
    with pytest.raises(TypeError, match="retry_delays"):
        type("Typo", (Anything,), {"retry_delays": 60, "__module__": __name__})
    with pytest.raises(ValueError, match="valid cron"):
        Chain(Never())
    with pytest.raises(TypeError, match="takes a job"):
        Chain(Note)
    with pytest.raises(ValueError, match="wrod"):
        Note(word="a", wrod="b")
