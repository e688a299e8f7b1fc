"""G9 from outside: faults come one at a time, and `status --check` and a webhook must tell of each.

Each fault lasts until its alert has come. The service is then left to itself until all is clear.
"""

import json
import re
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from app.simulator import Simulator
from tests.chaos.deployment import API_LATENCY, Deployment
from tests.chaos.faults import setting
from tests.support.alerts import alert_receiver
from tests.support.relay import INGEST_TOKEN
from tests.support.waiting import free_port, until

ALERT_AFTER = 5
SETTINGS = {
    "alert_after": ALERT_AFTER,
    "sweep_interval": 0.5,
    # Below ALERT_AFTER, as the manual says it must be.
    "lease_seconds": 4,
    "workforce_timeout": 2,
    "salesforce_timeout": 2,
    "writeback_interval": 1,
    "reconcile_interval": 10,
}
# The longest that an alert may take. A fault is first noticed after an interval, a lease or a timeout.
ALARM_WITHIN, CLEAR_WITHIN = ALERT_AFTER + 25, 60
CLOSURES_A_SECOND, TICK = 50, 0.1
ENDED = re.compile(r"caserelay: (all clear|[^\n]* Still open: )")
# What an alert's first sentence must say for each condition of `status`.
WORDS = {
    "api_down": "workforce API",
    "intake_refusing": "refusing Salesforce's messages",
    "never_pushed": "Salesforce never sent",
    "lookup_stuck": "lookup",
    "writeback_stuck": "Salesforce has (been down|refused)",
    "history_stuck": "history",
    "no_worker": "No worker",
    "database_down": "database",
}
# An outage of the org holds up these stages too. `status` lists them, but they send no alert of their own.
ORG_STAGES = ("lookup_stuck", "reconcile_stale", "history_stuck", "mirror_stuck")


class Outage(NamedTuple):
    name: str
    strike: Callable
    condition: str
    # Other conditions that are true meanwhile, and so may be told.
    besides: tuple[str, ...] = ()
    # A request that the API may count is not spent on a probe, so only the next closure shows the end.
    ends_with_a_closure: bool = False


class Result(NamedTuple):
    name: str
    to_alarm: float | None
    to_clear: float | None
    violations: list[str]


def outages_for(dialect):
    database = (
        {"disk full": _disk_full, "database file gone": _file_gone}
        if dialect == "sqlite"
        else {"database read-only": _read_only, "database cut off": _cut_off}
    )
    return [
        Outage("API answers 500", partial(_api, "500"), "api_down"),
        Outage("API answers 401", partial(_api, "401"), "api_down"),
        Outage("API refuses connections", _api_stopped, "api_down"),
        Outage("API hangs", partial(_api, "hang"), "api_down", ends_with_a_closure=True),
        Outage(
            "org down", lambda drill: setting(drill.sim.org, "outage", "503"), "writeback_stuck", ORG_STAGES
        ),
        Outage("wrong org secret", _wrong_secret, "writeback_stuck", ORG_STAGES),
        Outage("stale ingest token", _stale_token, "intake_refusing", ("never_pushed",)),
        # Until its lease ends, a killed worker counts as alive, and delivery is the first to show it.
        Outage("no worker", _no_worker, "no_worker", ("api_down",)),
        *(Outage(name, strike, "database_down") for name, strike in database.items()),
        # Last, since history is read Case by Case afterwards, which is slow.
        Outage("history times out", _history_times_out, "history_stuck", ("lookup_stuck",)),
    ]


class Drill(Deployment):
    """If `busy`, Cases close all the time. Otherwise three close as each fault begins."""

    def __init__(self, folder, dialect, busy, outages):
        super().__init__(folder, dialect, seed=1)
        self.busy, self.outages = busy, outages
        self._api_port, self._stopping = free_port(), threading.Event()

    def execute(self, healthy_first=True):
        """Return a result for the healthy start, and one for each fault."""
        with ExitStack() as stack:
            self.webhook = stack.enter_context(alert_receiver())
            # The API has a server of its own, so that it can stop while the org goes on.
            self.api_server = stack.enter_context(ExitStack())
            self.start_api()
            self.set_up(stack, 1, 1, **SETTINGS, alert_urls=self.webhook.url, workforce_url=self.api.url)
            if self.busy:
                traffic = threading.Thread(target=self._close_steadily)
                traffic.start()
                stack.callback(traffic.join)
                stack.callback(self._stopping.set)
            healthy = [self._healthy()] if healthy_first else []
            return [*healthy, *map(self._suffer, self.outages)]

    def start_api(self):
        self.api = self.api_server.enter_context(Simulator(workforce_port=self._api_port)).workforce
        self.api.latency = API_LATENCY

    def _close(self, count):
        self.sim.org.close(self.sim.org.create_cases(count))

    def _close_steadily(self):
        while not self._stopping.wait(TICK):
            self._close(round(CLOSURES_A_SECOND * TICK))

    def _healthy(self):
        violations, end = [], time.monotonic() + 2 * ALERT_AFTER
        while time.monotonic() < end:
            violations += [f"`status --check` failed with {name}" for name in self._conditions()]
            time.sleep(1)
        return Result(
            "none", None, None, violations + [f"false alert: {each}" for each in self.webhook.alerts]
        )

    def _suffer(self, outage):
        first, violations = len(self.webhook.alerts), []

        def alerts():
            return [alert for alert in self.webhook.alerts[first:] if not ENDED.match(alert)]

        def is_told():
            return any(_names(alert, outage.condition) for alert in alerts())

        def is_all_clear():
            return len(self.webhook.alerts[first:]) == 2 * len(alerts())

        with outage.strike(self):
            began = time.monotonic()
            self._close(3)
            to_alarm = _seconds_until(is_told, began, ALARM_WITHIN)
            if outage.condition not in (shown := self._conditions()):
                violations.append(f"`status --check` showed {shown or 'no problem'}")
        ended = time.monotonic()
        if outage.ends_with_a_closure:
            self._close(1)
        to_clear = _seconds_until(is_all_clear, ended, CLEAR_WITHIN)
        # One stage may become a problem just as another ends, and the next fault must find none.
        if _seconds_until(lambda: is_all_clear() and not self._conditions(), ended, CLEAR_WITHIN) is None:
            violations.append(
                f"not clear after {CLEAR_WITHIN} s; `status --check` shows {self._conditions()}"
            )
        if to_alarm is None:
            violations.append(f"no alert for {outage.condition} within {ALARM_WITHIN} s")
        true = (outage.condition, *outage.besides)
        violations += [f"wrong alert: {each}" for each in alerts() if not any(_names(each, c) for c in true)]
        if outage.besides == ORG_STAGES and len(alerts()) > 1:
            violations.append(f"{len(alerts())} alerts for one cause")
        violations += [f"`status --check` also showed {name}" for name in shown if name not in true]
        return Result(outage.name, to_alarm, to_clear, violations)

    def _conditions(self):
        """What `status --check` fails for. It has only an error to show if it cannot read the database."""
        code, output, error = self.fleet.ask("status", "--check", "--json")
        if not output:
            return ["database_down" if code and "database" in error and "Traceback" not in error else error]
        names = [problem["name"] for problem in json.loads(output)["problems"]]
        return names if code == bool(names) else [f"exit status {code} for {names}"]


def _names(alert, condition):
    return re.match(rf"caserelay: [^.]*{WORDS[condition]}", alert) if condition in WORDS else None


def _seconds_until(condition, since, limit):
    try:
        until(condition, since + limit - time.monotonic(), every=0.1)
    except AssertionError:
        return None
    return time.monotonic() - since


def _api(outage, drill):
    return setting(drill.api, "outage", outage)


@contextmanager
def _api_stopped(drill):
    drill.api_server.close()
    yield
    drill.start_api()


@contextmanager
def _wrong_secret(drill):
    with setting(drill.sim.org, "client_secret", "a-rotated-secret"):
        drill.sim.org.expire_sessions()
        yield


@contextmanager
def _history_times_out(drill):
    org = drill.sim.org
    with setting(org, "index_limit", -1), setting(org, "large_objects", {"CaseHistory"}):
        yield


def _stale_token(drill):
    outbox = drill.sim.outbox
    return setting(
        outbox, "url", [url.replace(INGEST_TOKEN, "last-years-ingest-token") for url in outbox.url]
    )


@contextmanager
def _no_worker(drill):
    [worker] = drill.fleet.workers
    drill.fleet.end(worker, signal.SIGKILL)
    yield
    drill.fleet.bring_up(worker)


@contextmanager
def _disk_full(drill):
    drill.fleet.set_disk_full(True)
    yield
    drill.fleet.set_disk_full(False)


@contextmanager
def _file_gone(drill):
    moved = drill.db.file.rename(drill.folder / "moved")
    yield
    moved.rename(drill.db.file)


@contextmanager
def _read_only(drill):
    def switch(value):
        drill.postgres.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        drill.postgres.execute("SELECT pg_reload_conf()")

    switch("on")
    yield
    switch("off")


@contextmanager
def _cut_off(drill):
    drill.link.cut()
    yield
    drill.link.mend()
