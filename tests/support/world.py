"""The whole service, the org and the workforce API in one process, in simulated time.

    def test_a_hung_api_is_named(world):
        world.start(alert_after=60)
        world.workforce.outage = "hang"
        [case] = world.close_cases()
        world.let_pass(minutes=2)
        assert world.problems() == ["api_down"]
        assert world.callout(case)["attempts"][0]["outcome"] == "unknown"

Nothing happens between the test's calls. The workers and the API share one event loop, so timeouts and the
API's delays are in simulated time. The org has a thread of its own and answers at once: let it fail with
"503" or "drop", since "hang" would take real time. Plugins and alerts do not run here.
"""

import asyncio
import io
import math
import os
import sys
from contextlib import AsyncExitStack, ExitStack, redirect_stderr, redirect_stdout
from datetime import timedelta
from functools import cache, partialmethod
from unittest.mock import patch

import httpx

from app import logs
from app.cli import main
from app.queue.worker import POLL
from app.service import Service
from app.settings import PREFIX
from app.simulator import Simulator, Workforce, outbound_message
from app.simulator.outbox import FIELDS
from app.simulator.server import serving
from app.web.application import create_app
from tests.support.bad_days import serving_day
from tests.support.commands import Ran
from tests.support.relay import OPERATOR_TOKEN, Client, as_settings, environment
from tests.support.simulated_time import INSTANT, Clocks, Loop, no_real_time
from tests.support.snapshots import snapshot

# Loading the certificate authorities takes longer than the rest of a worker's start.
_shared_tls = cache(httpx.create_ssl_context)


class World(Client):
    """As a `Client`, it reaches a web process that has no worker: see `api`, `act`, `push` and `callouts`."""

    def __init__(self, database_url, seed=0):
        httpx.Client.__init__(
            self,
            base_url="http://127.0.0.1",
            headers={"Authorization": f"Bearer {OPERATOR_TOKEN}"},
            transport=httpx.MockTransport(self._ask_web),
        )
        self.clocks = Clocks()
        self.sim = Simulator(seed, self.clocks.true)
        self.org, self.workforce = self.sim.org, self.sim.workforce
        self.sim.outbox.enabled = False
        self.database_url = database_url
        # What `start` was last given. Commands and further workers use them too.
        self.settings = {}
        self.workers = []
        self._apis, self._web = [], None
        self._loop = Loop(self.clocks, self._awaits_network)

    def __enter__(self):
        with ExitStack() as stack:
            stack.callback(self._loop.close)
            stack.enter_context(self.sim)
            stack.enter_context(no_real_time(self.clocks))
            stack.enter_context(patch.object(httpx, "create_ssl_context", _shared_tls))
            self._web_loop = stack.enter_context(asyncio.Runner(loop_factory=asyncio.new_event_loop))
            self._servers = AsyncExitStack()
            stack.callback(lambda: self._loop.finish(self._servers.aclose()))
            self._serve(self.workforce, self.sim.gateway.handle)
            self._copies = stack.enter_context(ExitStack())
            stack.callback(self.kill)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    # Processes

    def start(self, org=True, workers=1, **settings):
        """Stop what runs, and start with these settings, by lower-case name. The rest have their defaults."""
        self.stop()
        self.settings = {"org": org, **settings}
        service = self._service()
        self._web = service, create_app(service)
        service.start()
        for _ in range(workers):
            self.add_worker()
        self._work()

    @property
    def is_running(self):
        return self._web is not None

    def add_worker(self, **differences):
        """It begins to work when time passes."""
        worker = WorkerProcess(self._service(**differences), self._loop)
        self.workers.append(worker)
        return worker

    def stop(self, *workers):
        """As SIGTERM, so time passes until their requests have ended. With no argument, every process."""
        stopping = workers or list(self.workers)
        for each in stopping:
            each.stop()
        while any(each.worker.running for each in stopping):
            self._tick(1)
        for each in stopping:
            self._loop.finish(each.worker.run())
        self.kill(*workers)

    def kill(self, *workers):
        """As `kill -9`. With no argument, every process."""
        for each in workers or list(self.workers):
            self.workers.remove(each)
            each.end()
        if self._web and not workers:
            self._web[0].db.close()
            self._web = None

    def command(self, *arguments, stdin="", **differences):
        """Run `caserelay`. One that waits for the workers, as `backfill` does, is left with Ctrl-C."""
        values = {f"{PREFIX}{name.upper()}": str(value) for name, value in self._values(differences).items()}
        with_clocks = partialmethod(Service.__init__, clock=self.clocks.wall, monotonic=self.clocks.monotonic)
        with (
            patch.dict(os.environ, values),
            patch.object(Service, "__init__", with_clocks),
            patch.object(logs, "configure"),
            patch.multiple(sys, argv=["caserelay", *map(str, arguments)], stdin=io.StringIO(stdin)),
            patch("time.sleep", side_effect=KeyboardInterrupt),
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as err,
        ):
            try:
                main()
            except SystemExit as ended:
                return Ran(ended.code, out.getvalue(), err.getvalue())
        raise AssertionError("the command gave no exit code")

    def snapshot(self):
        return self._copies.enter_context(snapshot(self.database_url))

    def restore(self, copy):
        """Kill every process, and put a snapshot in the database's place."""
        self.kill()
        self.database_url = self._copies.enter_context(snapshot(copy))

    # Time

    @property
    def now(self):
        """The true time, which the org and the API have."""
        return self.clocks.true()

    def let_pass(self, step=2, until=lambda: False, **length):
        """Live through this time, as in `let_pass(minutes=5)`, or less if `until()` comes true.

        Workers poll when a job ends, and every `step` seconds. A poll costs about 2 ms, and a periodic job 5.
        For hours, lengthen the step, and the intervals in the settings. A step stays under half a lease,
        and one of over a minute makes a gap each time.
        """
        end = self.clocks.monotonic() + timedelta(**length).total_seconds()
        while (left := end - self.clocks.monotonic()) > 0 and not until():
            self._tick(min(step, left, *(each.lease / 2 for each in self.workers)))
        self._work()

    def skip(self, **length):
        """The service is off, or its host sleeps, for this time. It costs nothing."""
        self.clocks.suspend(timedelta(**length).total_seconds())

    def step_clock(self, **length):
        """Move the service's wall clock, and nobody else's. It may go back."""
        self.clocks.skew += timedelta(**length)

    # The org and the API

    def close_cases(self, count=1, by=None, **fields):
        """Close new Cases, send their message, and return their ids. `org.close` sends no message."""
        cases = self.org.create_cases(count, **fields)
        self.org.close(cases, by)
        self.send_message(cases).raise_for_status()
        return cases

    def send_message(self, cases):
        """An outbound message, with the values that the Cases have now."""
        names = ("Id", *FIELDS, *self.org.schema.stamps, self.org.schema.receipt)
        records = [{name: case.get(name) for name in names} for case in map(self.org.case, cases)]
        return self.ingest("outbound", content=outbound_message(self.org.id, records))

    def add_api(self):
        """A second workforce API, at its own `url`."""
        api = Workforce(len(self._apis), self.clocks.true)
        self._serve(api, api.handle)
        return api

    def begin_day(self, day):
        """The API has this bad day from now on, at a new `url`. Call it before `start`."""
        self._loop.finish(self._servers.enter_async_context(serving_day(day, self.workforce)))

    def requests(self, case):
        return [request for request in self.workforce.requests if request.case_id == case]

    # What an operator sees

    def health(self):
        return self.api("stats")["health"]

    def problems(self):
        return [problem["name"] for problem in self.api("stats")["problems"]]

    def callout(self, case):
        """The Case's newest callout, with its attempts."""
        return self.api(f"callouts/{self.callouts(case_id=case)[0]['id']}")

    def _values(self, differences):
        return environment(self.sim, self.database_url, **self.settings | differences)

    def _service(self, **differences):
        return Service(as_settings(self._values(differences)), self.clocks.wall, self.clocks.monotonic)

    def _serve(self, api, handler):
        api.url = f"{self._loop.finish(self._servers.enter_async_context(serving(handler, 0)))}/closed-cases"
        self._apis.append(api)

    def _ask_web(self, request):
        async def ask():
            response = await httpx.ASGITransport(self._web[1]).handle_async_request(request)
            return httpx.Response(
                response.status_code, headers=response.headers, content=await response.aread()
            )

        assert self._web, "the service is not running"
        return self._web_loop.run(ask())

    def _running(self):
        return [claim for each in self.workers for claim in each.worker.running]

    def _awaits_network(self):
        """At rest, each running job is a request that the API keeps waiting."""
        return len(self._running()) != sum(api.in_flight for api in self._apis)

    def _work(self):
        """Poll until no worker has anything to record or start. Returns the seconds that they may rest."""
        for _ in range(10_000):
            self.clocks.advance(INSTANT)
            rests = [each.poll() for each in self.workers]
            if not any(each.has_results for each in self.workers):
                return min(rests, default=math.inf)
        raise AssertionError("the workers never come to rest")

    def _tick(self, most):
        end = min(most, self._work()) + self.clocks.monotonic()
        while (left := end - self.clocks.monotonic()) > 0:
            self._loop.advance(left)
            if any(each.has_results for each in self.workers):
                return


class WorkerProcess:
    def __init__(self, service, loop):
        self.service, self.lease, self._loop = service, service.settings.lease_seconds, loop
        self._stack, self._after_poll, self._is_stopping = AsyncExitStack(), [], False
        self._stack.enter_context(service)
        self.worker = loop.finish(self._stack.enter_async_context(service.worker()))
        service.start()

    @property
    def has_results(self):
        return self.worker.running != self._after_poll

    def poll(self):
        """Run one cycle. Returns the seconds until it needs another, leaving out its routine ones."""

        async def cycle():
            rest = await self.worker.poll()
            self._after_poll = self.worker.running
            return rest

        rest = self._loop.finish(cycle())
        return math.inf if rest >= POLL or self._is_stopping else max(rest, INSTANT)

    def stop(self):
        self._is_stopping = True
        self.worker.stop()

    def end(self):
        """Its connections close, and what it has not recorded is lost."""
        self._loop.finish(self._stack.aclose())
