"""Measures caserelay, and prints Markdown tables. Progress goes to standard error."""

import argparse
import os
import platform
import signal
import sys
from pathlib import Path

from benchmarks import bad_days, distance, drain, intake, latency, scale, startup
from benchmarks.rig import DATABASES, InvalidRun, Plan, Rig
from tests.support.bad_days import DAYS

SECTIONS = {
    "bad-days": bad_days.run,
    "drain": drain.run,
    "distance": distance.run,
    "intake": intake.run,
    "latency": latency.run,
    "scale": scale.run,
    "startup": startup.run,
}


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def read_arguments() -> tuple[list[str], Plan]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    add("--systems", nargs="+", choices=drain.SYSTEMS, default=drain.SYSTEMS, help="default: all")
    add("--databases", nargs="+", choices=DATABASES, default=list(DATABASES), help="for caserelay")
    add("--latencies", nargs="+", type=positive, default=[20, 100], metavar="MS", help="default: 20 100")
    add("--round-trips", nargs="+", type=float, default=[2, 5], metavar="MS", help="distance (default: 2 5)")
    add("--repeats", type=positive, default=3, help="runs behind each median (default: 3)")
    add("--jobs", type=positive, help="closures in each run (default: enough for several seconds)")
    add("--waiting", type=positive, default=1_000_000, help="scale: jobs (default: 1,000,000)")
    add("--finished", type=positive, default=5_000_000, help="scale: callouts (default: 5,000,000)")
    add("--idle", type=positive, default=15, metavar="SECONDS", help="latency: time at rest (default: 15)")
    add("--chart", type=Path, metavar="PATH", help="drain: write an SVG bar chart")
    add("--days", nargs="+", choices=DAYS, default=list(DAYS), help="bad-days (default: all)")
    add("--scale", type=positive, default=10, help="bad-days: how much faster time passes (default: 10)")
    add("--shorten", type=positive, default=1, metavar="TIMES", help="bad-days: shorter days, for a trial")
    add("--side-by-side", type=positive, default=6, metavar="RUNS", help="bad-days: the most (default: 6)")
    options = vars(parser.parse_args())
    sections = options.pop("sections") or list(SECTIONS)
    if unknown := [name for name in sections if name not in SECTIONS]:
        parser.error(f"no section is named {unknown[0]}; choose from {', '.join(SECTIONS)}")
    return sections, Plan(**options)


def main() -> None:
    sections, plan = read_arguments()
    # So that the servers are stopped and their files removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} {platform.machine()} cores, Python {platform.python_version()}", flush=True)
    try:
        with Rig() as rig:
            for name in sections:
                title = name.replace("-", " ").capitalize()
                print(f"\n## {title}\n\n{SECTIONS[name](rig, plan)}", flush=True)
    except InvalidRun as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
