"""What runs under the gate must not grow with the backlog."""

from app.callouts import results
from tests.support.events import closed
from tests.support.marks import on_sqlite


@on_sqlite
def test_a_delivery_takes_the_same_work_however_many_callouts_and_keys_wait(world, monkeypatch):
    steps, record = [], results.record

    def counted(tx, finished, *rest):
        """Counts hundreds of SQLite's own instructions, which do not depend on the machine."""
        connection, hundreds = tx.connection.connection.driver_connection, []
        connection.set_progress_handler(lambda: hundreds.append(1), 100)
        record(tx, finished, *rest)
        connection.set_progress_handler(None, 0)
        if finished:
            steps.append(len(hundreds) / len(finished))

    monkeypatch.setattr(results, "record", counted)
    world.start(org=False, max_running_jobs=10)
    world.push(*(closed(number, world.now) for number in range(10)))
    world.let_pass(seconds=2)
    alone = max(steps)
    world.push(*(closed(number, world.now) for number in range(10, 1000)))
    world.let_pass(minutes=5, until=lambda: world.count("delivered") == 1000)
    assert (world.count("delivered"), max(steps) < 2 * alone) == (1000, True)
