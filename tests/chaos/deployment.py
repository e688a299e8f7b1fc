"""A simulator, a database and a fleet of real processes, with the handles that faults need."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from app.db import Database
from app.simulator import Simulator
from tests.chaos.clock import Offset
from tests.chaos.fleet import Fleet
from tests.support import postgres
from tests.support.link import Link
from tests.support.relay import as_settings, environment

API_LATENCY = 0.05


class OffsetPostgres(postgres.Postgres):
    def __init__(self, offset):
        super().__init__()
        self._environment = os.environ | offset.for_libfaketime()

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        options = {"user": postgres._USER, "cwd": self.folder, "stdout": subprocess.DEVNULL, "check": check}
        subprocess.run(command, env=self._environment if program == "pg_ctl" else None, **options)


class Deployment:
    """On PostgreSQL, the first web process and the first worker reach the server through `link`."""

    def __init__(self, folder, dialect, seed):
        self.folder, self.dialect, self.seed = folder, dialect, seed

    def set_up(self, stack, webs, workers, **settings):
        self.sim = stack.enter_context(Simulator(self.seed))
        self.sim.workforce.latency = API_LATENCY
        url = self._create_database(stack)
        values = environment(self.sim, url, org=True, **settings)
        self.settings = as_settings(values)
        self.db = stack.enter_context(closing(Database(url, self.offset.now if self.link is None else None)))
        offset = None if self.postgres else self.offset
        self.fleet = stack.enter_context(Fleet(self.folder, values, self.db, webs, workers, offset))
        if self.link:
            for member in (self.fleet.webs[0], self.fleet.workers[0]):
                member.settings["database_url"] = url.replace(
                    f":{self.postgres.port}/", f":{self.link.port}/"
                )

        self.fleet.run("migrate").check_returncode()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.fleet.bring_up, self.fleet.members))
        self.sim.outbox.url = [web.client.outbound_url for web in self.fleet.webs]

    def _create_database(self, stack):
        # PostgreSQL may run as another user, who cannot enter `folder`.
        public = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="caserelay-clock-")))
        public.chmod(0o755)
        self.offset = Offset(public / "offset")
        self.offset.set(timedelta())
        if self.dialect == "sqlite":
            self.postgres = self.link = None
            return f"sqlite:///{self.folder / 'caserelay.db'}"
        self.postgres = stack.enter_context(OffsetPostgres(self.offset))
        self.link = stack.enter_context(Link(self.postgres.port))
        return self.postgres.new_database()
