"""The scenarios with plugins. `scenarios` runs them."""

import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count

import psutil

from app.service import Service
from tests.chaos import harmful_plugin, scheduled_plugin
from tests.chaos.fleet import PATIENCE
from tests.chaos.harmful_plugin import BAD_CASE, HARMS, Harm, Harmless
from tests.chaos.rig import rig
from tests.chaos.scheduled_plugin import PERIOD
from tests.support.chains import chains, start, traced
from tests.support.events import case_id, closed
from tests.support.relay import as_settings
from tests.support.waiting import until

PERIODS = 10


def plugins(dialect):
    with (
        rig(dialect, 0.05, "--no-worker", plugins=harmful_plugin.__name__) as on,
        Service(as_settings(on.processes.values)) as service,
    ):
        worker = psutil.Process(on.add_worker().pid)
        acked, sizes, numbers, harmless = {}, [], count(), count(1)

        def close(number):
            on.client.push(closed(number))
            acked[case_id(number)] = time.monotonic()

        def at_rest():
            # The step makes sure that there is a plugin process to measure.
            start(service, Harmless())
            chains(on.client, "done", next(harmless), every=0.1)
            return "{} MB, {} threads, {} files".format(*_tree_size(worker))

        def hook_errors():
            return [
                line["detail"] for line in on.client.api("audit")["items"] if line["action"] == "hook.failed"
            ]

        with _repeating(lambda: close(next(numbers))), _repeating(lambda: sizes.append(_tree_size(worker))):
            until(lambda: len(on.api.accepted) >= 20)
            lines, failed = [f"at first: {at_rest()}"], 0
            for how, at_once in [*((how, 1) for how in HARMS), ("spin", 25)]:
                start(service, *(Harm(how=how) for _ in range(at_once)))
                failed += at_once
                ended = chains(on.client, "failed", failed, timeout=PATIENCE, every=0.2)[-at_once:]
                errors = "; ".join({chain["error"] for chain in ended})
                lines.append(f"{at_once} x {how}: {errors}; then {at_rest()}")
            close(BAD_CASE)
            lines += [*reversed(until(hook_errors, PATIENCE, every=0.2)), f"after the hooks: {at_rest()}"]
        on.client.wait_for("delivered", len(acked), timeout=PATIENCE)
        heard = on.processes.folder / "heard"
        until(lambda: set(traced(heard)) == set(acked), PATIENCE, every=0.2)
        slowest = max(request.arrived_monotonic - acked[request.case_id] for request in on.api.requests)
        summary = (
            f"{len(acked)} live closures, {len(on.api.requests) - len(acked)} repeats, the slowest"
            f" {slowest:.2f} s from Ack to request; {failed} chains and {len(hook_errors())} of {len(HARMS)}"
            f" harmful hooks failed; the harmless hook heard of {len(traced(heard))};"
            " peaks of {} MB, {} threads, {} files".format(*map(max, zip(*sizes, strict=True)))
        )
        return "\n    ".join([summary, *lines])


def schedule(dialect):
    with rig(dialect, 0, "--no-worker", plugins=scheduled_plugin.__name__) as on:
        workers = [on.add_worker() for _ in range(3)]
        first, signals = int(time.time() // PERIOD) + 1, Counter()
        # One worker is replaced in each period, and the signals fall at different points of it.
        for number in range(PERIODS):
            time.sleep(max(0, (first + number + number / PERIODS) * PERIOD - time.time()))
            victim, which = workers.pop(0), (signal.SIGTERM, signal.SIGKILL)[number % 2]
            victim.send_signal(which)
            victim.wait(PATIENCE)
            signals[which] += 1
            workers.append(on.processes.start("worker"))
        time.sleep(max(0, (first + PERIODS) * PERIOD - time.time()))

        def period_of(chain):
            return int(datetime.fromisoformat(chain["created_at"]).timestamp() // PERIOD) - first

        def when_ended():
            found = [chain for chain in on.client.api("chains")["items"] if 0 <= period_of(chain) < PERIODS]
            return all(chain["state"] != "running" for chain in found) and found

        found = until(when_ended, PATIENCE, every=0.2)
        period_by_id = {str(chain["id"]): period_of(chain) for chain in found}
        started = Counter(period_by_id.values())
        ran = Counter(map(period_by_id.get, traced(on.processes.folder / "runs")))
        return (
            f"three workers, {signals[signal.SIGTERM]} restarts by SIGTERM and {signals[signal.SIGKILL]} by"
            f" kill -9; in each period of {PERIOD} s, chains: {[started[n] for n in range(PERIODS)]},"
            f" runs of the job: {[ran[n] for n in range(PERIODS)]};"
            f" failed in periods {[period_of(chain) for chain in found if chain['state'] == 'failed']}"
        )


def _tree_size(root):
    """Megabytes, threads and open files of a process and all its descendants."""
    size = threads = files = 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            size += process.memory_info().rss
            threads += process.num_threads()
            files += process.num_fds()
    return size // 2**20, threads, files


@contextmanager
def _repeating(action):
    """Call `action` about ten times a second, on a thread, until the block ends."""
    ended = threading.Event()

    def repeat():
        while not ended.wait(0.1):
            action()

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat)
        try:
            yield
        finally:
            ended.set()
        repeating.result()
