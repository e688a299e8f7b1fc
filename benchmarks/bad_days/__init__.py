"""How caserelay and pgqueuer keep up with a slow, unreliable API.

tests/support/bad_days.py defines the days. Each run has a system in a process of its own, an empty database
and a simulated API. Closures reach the system over HTTP at 200 a minute, at the same moments for every
system. No Salesforce org is connected. A run ends when every closure is delivered, or is cut off some time
after the last one arrives. `figures` defines what is measured.

Time passes ten times as fast, and all results are in unscaled time. The days, caserelay's settings and
pgqueuer's waits are scaled. These waits are not, so each counts for ten times its length:

- The time that computing and commits take, in both systems. It leaves a slot empty between two requests,
  which lowers the share of its capacity at which an API is used.
- caserelay's poll, at most 0.2 s. Intake, a reply and the sweep each wake the worker, so it seldom matters.
- The spacing of caserelay's requests while it is slowed after failures. That is a tenth of the outage's
  length, which scales, but it is kept between 1 and 60 s, which count as 10 s and 10 minutes. So caserelay
  notices the end of a short outage up to 9 s late, and of the 45-minute one up to 3.5 minutes late. It also
  sends fewer requests during an outage than it would in real time.
- caserelay's waits after the second, third and fourth attempt with no reply: 2 minutes, 30 minutes and 5.5
  hours. Any success ends them, so they matter only while nothing succeeds. Then they reduce the requests
  and the doubles.
- The 5 s after which a 503 counts as slow. Every 503 here is prompt.
- The lease, 15 s. No worker dies here, and a scaled lease could end while a worker was only waiting for a
  core.

`--scale 1` runs a day in real time, to check these effects.

Runs share the machine, and one starts whenever the cores have room. If the cores were too busy during a
run, or the API's timers too late, the run is refused: the tables go to standard error, and the command
fails.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

from benchmarks.bad_days import tables
from benchmarks.bad_days.runs import Run, Turns
from benchmarks.bad_days.systems import chosen_systems
from benchmarks.output import progress
from benchmarks.rig import InvalidRun, Plan, Rig
from tests.support.bad_days import DAYS, MINUTE, Day

# How long a run may continue after the last closure arrives. The longest retry delay is 30 minutes.
PATIENCE = 30 * MINUTE
# The API needs 50 minutes for this day's closures, even if no request is wasted.
LONGER_PATIENCE = {"one-a-second": 75 * MINUTE}


def run(rig: Rig, plan: Plan) -> str:
    systems, skipped = chosen_systems(plan)
    if not systems:
        return "\n".join([*skipped, "This section runs only caserelay and pgqueuer."])
    turns = Turns(plan.side_by_side)
    with ExitStack() as stack:
        runs = [
            Run(
                name,
                _shortened(DAYS[name], plan.shorten),
                system,
                stack.enter_context(rig.database(system.database)),
                LONGER_PATIENCE.get(name, PATIENCE) / plan.shorten,
                plan.scale,
            )
            for name in dict.fromkeys(plan.days)
            for system in systems
        ]
        threads = stack.enter_context(ThreadPoolExecutor(len(runs)))
        stack.callback(turns.stopped.set)
        started = {}
        for each in sorted(runs, key=lambda each: -each.cut_off):
            turns.take()
            started[each] = threads.submit(each.measure, turns)
        results = [started[each].result() for each in runs]

    notes = [f"Time is scaled by {plan.scale}, and results are in unscaled time.", *skipped]
    if plan.shorten > 1:
        notes.append(f"This is only a trial: the days are {plan.shorten} times shorter than they should be.")
    text = "\n\n".join([" ".join(notes), *tables.describe(results)])
    if refused := [each for each in results if each.load.is_too_high]:
        progress(text)
        raise InvalidRun(
            f"the machine was too busy during {len(refused)} of {len(results)} runs; "
            "repeat those days on an idle machine, or with a lower --side-by-side"
        )
    return text


def _shortened(day: Day, times: int) -> Day:
    fault = day.fault and replace(day.fault, start=day.fault.start / times, length=day.fault.length / times)
    return replace(day, length=day.length / times, backlog=day.backlog // times, fault=fault)
