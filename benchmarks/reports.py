"""How long a year's report and a comparison take: `python -m benchmarks.reports`.

Each runs as a command, so its time includes starting Python. The callouts lie in the last 80 days, which a
worker has counted. The year's other days are frozen, and each has every agent.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import orjson
from sqlalchemy import select, update

from app.db.schema import callouts, report_days
from app.reports import days
from app.service import Service
from app.simulator import Simulator
from benchmarks import seed
from tests.support.postgres import Postgres
from tests.support.relay import Processes, as_settings, environment

AGENTS = 1500


def fill(service: Service, count: int) -> None:
    db, settings = service.db, service.settings
    service.migrate()
    seed.seed(db, count, 0, AGENTS)
    with db.write() as tx:
        tx.set_gate(first_started_at=tx.now - timedelta(days=365))
    days.lay_out(db, settings.timezone)
    agents = [seed.agent_id(number, AGENTS) for number in range(AGENTS)]
    totals = {"delivered": dict.fromkeys(agents, 40), "repeats": dict.fromkeys(agents, 2)}
    with db.write() as tx:
        old = update(report_days).where(report_days.c.until < tx.now - seed.HISTORY)
        tx.execute(old.values(is_frozen=True, totals=orjson.dumps(totals).decode()))
    seed.count_days(service)


def write_export(service: Service, path: Path) -> None:
    """A row for each callout. The three in a thousand that are failed or held are differences."""
    with service.db.read() as tx, path.open("w") as file:
        file.write("Received,Case,Agent\n")
        for case_id, agent_id in tx.execute(select(callouts.c.case_id, callouts.c.agent_id)):
            file.write(f"2026-03-04 10:00:00,{case_id},{agent_id or ''}\n")


def timed(processes: Processes, *arguments: object) -> str:
    began = time.monotonic()
    _, _, usage = os.wait4(processes.start(*arguments).pid, 0)
    took, computed = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    return f"{took:.1f} s, {computed:.1f} s of it computing, {usage.ru_maxrss // 1024} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--callouts", type=int, default=2_000_000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder}/caserelay.db"
        if options.postgresql:
            url = stack.enter_context(Postgres(durable=False)).new_database()
        values = environment(stack.enter_context(Simulator()), url)
        with Service(as_settings(values)) as service:
            fill(service, options.callouts)
            write_export(service, folder / "theirs.csv")
            with service.db.read() as tx:
                year = (
                    "--since",
                    tx.now.date() - timedelta(days=365),
                    "--until",
                    tx.now.date() + timedelta(days=1),
                )
        processes = stack.enter_context(Processes(folder, values))
        print("Starting a command:", timed(processes, "chains", "list"))
        print("A year's report by agent:", timed(processes, "report", *year, "--by", "agent", "--csv"))
        print("A comparison:", timed(processes, "compare", "theirs.csv", *year, "--csv"))
        print(f"They printed {len(processes.log.splitlines()):,} lines.")


if __name__ == "__main__":
    main()
