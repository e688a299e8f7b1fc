"""Three hooks, of which the second is broken."""

from app.trigger import on_case_closed
from tests.support.plugin import AddBatch, AddWalk, Note, Soon, trace


@on_case_closed
def first(closures, tx):
    for closure in closures:
        trace(closure.case_id, "heard")
    AddBatch(count=25).set_shared("sum", 0).then(Note(word=closures[0].agent_id)).execute_deferred(tx)


@on_case_closed
def broken(closures, tx):
    Note(word="lost").execute_deferred(tx)
    closures.clear()
    raise KeyError("a bug in a hook")


@on_case_closed
async def second(closures, tx):
    chain = Soon().then(AddWalk(count=15)).then(Note(word=closures[0].case_id))
    chain.set_shared("sum", 1000).execute_deferred(tx)
