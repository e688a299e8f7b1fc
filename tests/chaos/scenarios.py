"""Measures how the service, with default settings, meets a struggling API, dying workers and bad plugins."""

import argparse
import signal
import socket
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import count, pairwise, product
from random import Random

from app.simulator import Simulator
from tests.chaos.fleet import PATIENCE
from tests.chaos.plugin_scenarios import plugins, schedule
from tests.chaos.rig import rig
from tests.support.events import case_id, change_event, closed
from tests.support.waiting import until

LIMIT = 50
OUTAGE = 12


def takeover(dialect):
    with rig(dialect, 0.5, "--no-worker") as on:
        on.queue_up(10_000)
        victim = on.add_worker()
        on.api.hold()
        on.resume()
        until(lambda: on.api.in_flight == LIMIT)
        on.add_worker()
        orphans, before = {request.case_id for request in on.api.requests}, len(on.api.requests)
        victim.kill()
        killed = time.monotonic()
        on.api.release()
        took = _all_accepted(on.api, orphans, skip=before) - killed
        return (
            f"the {len(orphans)} jobs of a killed worker were all sent again after {took:.1f} s,"
            f" with {on.client.count('pending'):,} still waiting"
        )


def sigterm(dialect):
    with rig(dialect, 0.5, "--no-worker") as on:
        cases = on.queue_up(500)
        victim = on.add_worker()
        on.api.hold()
        on.resume()
        until(lambda: on.api.in_flight == LIMIT)
        on.add_worker()
        victim.terminate()
        until(lambda: "worker.stopping" in on.processes.log)
        on.api.release()
        on.client.wait_for("delivered", len(cases), timeout=PATIENCE, every=0.5)
        return (
            f"SIGTERM with {LIMIT} requests out: {len(on.api.requests) - len(cases)} repeats"
            f" among {len(cases)} closures; exit status {victim.wait(PATIENCE)}"
        )


def frozen(dialect):
    """A frozen process cannot close its connections, so a hanging API sees them beside their repeats."""
    with rig(dialect, 0, "--no-worker") as on:
        on.queue_up(500)
        victim = on.add_worker()
        on.api.outage = "hang"
        on.resume()
        until(lambda: on.api.in_flight == LIMIT)
        victim.send_signal(signal.SIGSTOP)
        on.add_worker()
        until(lambda: len(on.api.requests) >= 2 * LIMIT, PATIENCE)
        running = on.client.api("stats")["running"]
        victim.send_signal(signal.SIGCONT)
        time.sleep(1)
        return (
            f"a worker frozen while the API hangs: {running} jobs running, {on.api.peak} requests open"
            f" at the API; {on.api.in_flight} a second after it woke"
        )


def dead(outage, dialect):
    with rig(dialect, 0.1) as on:
        cases = on.queue_up(2000)
        on.api.outage = outage
        on.resume()
        time.sleep(OUTAGE)
        requests, on.api.outage = len(on.api.requests), None
        return _revived(on, outage, requests, cases)


def refused(dialect):
    # Bound but not listening, so the port refuses and stays ours.
    with socket.socket() as placeholder:
        placeholder.bind(("127.0.0.1", 0))
        port = placeholder.getsockname()[1]
        with rig(dialect, 0.1, workforce_url=f"http://127.0.0.1:{port}/") as on:
            cases = on.queue_up(2000)
            on.resume()
            time.sleep(OUTAGE)
            requests = on.count_attempts()
            placeholder.close()
            with Simulator(workforce_port=port) as returned:
                returned.workforce.latency = on.api.latency
                return _revived(on, "connection refused", requests, cases)


def _revived(on, outage, requests, cases):
    returned = time.monotonic()
    on.client.wait_for("delivered", len(cases), timeout=PATIENCE, every=0.25)
    return (
        f"{outage}: {requests} requests in the first {OUTAGE} s;"
        f" {len(cases):,} delivered {time.monotonic() - returned:.1f} s after the API's return"
    )


def poison(bad, healthy, place, dialect):
    with rig(dialect, 0.1) as on:
        cases = on.queue_up(bad + healthy)
        if place == "scattered":
            on.api.failing_ids = set(Random(1).sample(cases, bad))
        else:
            start = {"head": 0, "middle": healthy // 2, "tail": healthy}[place]
            on.api.failing_ids = set(cases[start : start + bad])
        began = on.resume()
        took = _all_accepted(on.api, set(cases) - on.api.failing_ids) - began
        return (
            f"{bad} always-500 Cases ({place}), {healthy:,} healthy: the last healthy one after {took:.1f} s"
        )


def capacity(dialect):
    with rig(dialect, 0.1) as on:
        on.api.capacity = 8
        requests, seconds = _through_backlog(on, 2000)
        statuses = Counter(request.accepted for request in requests)
        used = statuses[True] * on.api.latency / seconds / on.api.capacity
        return (
            f"an API that takes 8 at once, 100 ms each: {used:.0%} of its capacity used and"
            f" {statuses[False] / len(requests):.1%} of {len(requests):,} requests refused,"
            f" over {seconds:.0f} s"
        )


def flaky(dialect):
    with rig(dialect, 0.2) as on:
        on.api.error_rate = 0.3
        requests, seconds = _through_backlog(on, 3000)
        return (
            f"30% random 500s, 200 ms each: called at {len(requests) * on.api.latency / seconds / LIMIT:.0%}"
            f" of the limit, over {len(requests):,} requests and {seconds:.0f} s"
        )


def bulk(dialect):
    with rig(dialect, 0.05) as on, ThreadPoolExecutor(1) as thread:
        event, numbers, waits = change_event(map(case_id, range(100_000))), count(100_000), []

        def close_one():
            sent = time.monotonic()
            on.client.push(closed(next(numbers)))
            waits.append(time.monotonic() - sent)
            time.sleep(0.05)

        while len(on.api.accepted) < 20:
            close_one()
        began, accepting = time.monotonic(), thread.submit(on.client.push, event)
        while not accepting.done():
            close_one()
        ended, counts = time.monotonic(), accepting.result()
        arrivals = [r.arrived_monotonic for r in on.api.accepted if began < r.arrived_monotonic < ended]
        gap = max(later - earlier for earlier, later in pairwise([began, *arrivals, ended]))
        return (
            f"a change event of {sum(counts.values()):,} closures was accepted in {ended - began:.1f} s;"
            f" meanwhile {len(arrivals):,} deliveries, at most {gap:.2f} s apart,"
            f" and live closures were acknowledged within {max(waits):.2f} s"
        )


def _all_accepted(api, cases, skip=0):
    """Wait for the API to accept each of these Cases, and return when the last of them arrived."""

    def last_arrival():
        first = {r.case_id: r.arrived_monotonic for r in reversed(api.accepted[skip:]) if r.case_id in cases}
        return len(first) == len(cases) and max(first.values())

    return until(last_arrival, PATIENCE, every=0.25)


def _through_backlog(on, size):
    """The requests up to the first try of the last Case, and the seconds that they span."""
    cases = on.queue_up(size)
    on.resume()
    until(lambda: len({request.case_id for request in on.api.requests}) == len(cases), PATIENCE, every=0.5)
    seen = list(on.api.requests)
    end = max({request.case_id: request.arrived_monotonic for request in reversed(seen)}.values())
    return [r for r in seen if r.arrived_monotonic <= end], end - seen[0].arrived_monotonic


PLACES = ("head", "middle", "tail", "scattered")
SCENARIOS = {
    "takeover": [takeover, sigterm, frozen],
    "dead": [refused, *(partial(dead, outage) for outage in ("500", "503", "hang"))],
    "poison": [partial(poison, *shape) for shape in product((300, 800), (5, 1000), PLACES)],
    "capacity": [capacity],
    "flaky": [flaky],
    "bulk": [bulk],
    "plugins": [plugins],
    "schedule": [schedule],
}
# The trials of one scenario mostly wait, so several may run side by side.
SIDE_BY_SIDE = 4


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos.scenarios", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SCENARIOS]:
        parser.error(f"there is no scenario {unknown[0]}; choose from {', '.join(SCENARIOS)}")
    with ProcessPoolExecutor(SIDE_BY_SIDE) as pool:
        for name in options.names or SCENARIOS:
            print(f"{name}, on {options.database}", flush=True)
            for figures in [pool.submit(trial, options.database) for trial in SCENARIOS[name]]:
                print(f"  {figures.result()}", flush=True)


if __name__ == "__main__":
    main()
