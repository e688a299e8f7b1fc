"""Checks the guarantees on real processes. Needs Linux.

The storm closes Cases while faults overlap, and checks all but G9. The alarms check G9, a fault at a time.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.chaos.alarms import ALERT_AFTER, CLOSURES_A_SECOND, Drill, outages_for
from tests.chaos.clock import find_libfaketime
from tests.chaos.faults import kinds_for
from tests.chaos.run import FULL, QUICK, Run
from tests.support.postgres import find_programs

EXAMPLES = 5


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--closures", type=positive, default=100_000)
    parser.add_argument("--faults", type=positive, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["sqlite", "postgresql", "both"], default="both")
    parser.add_argument("--quick", action="store_true", help="shorten leases, timeouts and intervals")
    parser.add_argument("--phase", choices=["storm", "alarms", "both"], default="both")
    options = parser.parse_args()
    if options.database != "sqlite" and not find_programs():
        parser.error("PostgreSQL's initdb was not found; install it, or pass --database sqlite")
    dialects = ["sqlite", "postgresql"] if options.database == "both" else [options.database]
    passed = []
    if options.phase != "alarms":
        passed += [run_on(dialect, options) for dialect in dialects]
    if options.phase != "storm":
        passed.append(drill_on(dialects))
    return 0 if all(passed) else 1


def positive(text):
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def run_on(dialect, options):
    folder = Path(tempfile.mkdtemp(prefix="caserelay-chaos-"))
    pace = QUICK if options.quick else FULL
    run = Run(folder, dialect, options.closures, options.faults, options.seed, pace, kinds_for(dialect))
    print(
        f"{dialect}: {options.closures:,} closures and {options.faults} faults over {run.seconds:.0f} s,"
        f" seed {options.seed}, {pace.settings or 'default settings'}; logs in {folder}",
        flush=True,
    )
    if dialect == "postgresql" and not find_libfaketime():
        print("The clock will not jump, since libfaketime is not installed.")
    checks = run.execute()
    report(run, checks)
    return conclude(folder, passed=not any(check.violations for check in checks))


def drill_on(dialects):
    """A busy and a quiet deployment for each database, all side by side, since most of a drill is waiting."""
    folder = Path(tempfile.mkdtemp(prefix="caserelay-alarms-"))
    print(f"Seconds to alarm and to clear, with ALERT_AFTER={ALERT_AFTER}; logs in {folder}", flush=True)

    def drill(dialect, busy):
        own = folder / f"{dialect}-{'busy' if busy else 'quiet'}"
        own.mkdir()
        return Drill(own, dialect, busy, outages_for(dialect)).execute()

    with ThreadPoolExecutor(2 * len(dialects)) as pool:
        drills = {name: [pool.submit(drill, name, busy) for busy in (True, False)] for name in dialects}
    passed = [report_alarms(name, *(each.result() for each in pair)) for name, pair in drills.items()]
    return conclude(folder, all(passed))


def report_alarms(dialect, when_busy, when_quiet):
    print(f"{'':6}{dialect:24}{f'{CLOSURES_A_SECOND} a second':>14}{'3 closures':>14}")
    for busy, quiet in zip(when_busy, when_quiet, strict=True):
        times = (busy.to_alarm, busy.to_clear, quiet.to_alarm, quiet.to_clear)
        cells = "".join(f"{'-':>7}" if seconds is None else f"{seconds:7.1f}" for seconds in times)
        print(f"{'FAIL' if busy.violations or quiet.violations else 'ok':6}{busy.name:24}{cells}")
        for traffic, result in (("busy", busy), ("quiet", quiet)):
            for violation in result.violations:
                print(f"        {traffic}: {violation}")
    return not any(result.violations for result in when_busy + when_quiet)


def conclude(folder, passed):
    if passed:
        shutil.rmtree(folder)
    print("PASSED\n" if passed else f"FAILED; {folder} is kept\n", flush=True)
    return passed


def report(run, checks):
    print(f"{len(run.struck)} faults in {run.storm_seconds:.0f} s:")
    for kind, count in sorted(Counter(run.struck).items()):
        print(f"  {count:4}  {kind}")
    for what, outcomes in run.notes.items():
        print(f"  {what}: {sum(outcomes)} of {len(outcomes)}")
    print(f"The drain took {run.drain_seconds:.0f} s.")
    for name, figures, violations in checks:
        print(f"{'FAIL' if violations else 'ok':4}  {name}: {figures}")
        for violation in violations[:EXAMPLES]:
            print(f"        {violation}")
        if len(violations) > EXAMPLES:
            print(f"        and {len(violations) - EXAMPLES:,} more")


if __name__ == "__main__":
    sys.exit(main())
