from pathlib import Path

from app.jobs import schedule
from tests.support.plugin import AddBatch, Misbehave, Note, trace


@schedule("0 2 * * *")
def nightly():
    trace("called", "nightly")
    if Path("raise").exists():
        raise ValueError("a bad night")
    if Path("fail").exists():
        return Misbehave(how="exit")
    return AddBatch(count=5).set_shared("sum", 0).then(Note(word="night"))
