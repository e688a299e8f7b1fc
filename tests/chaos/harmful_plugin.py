"""The plugin of the `plugins` scenario: each harm as a step, and as a hook that one Case sets off."""

import os
import re
import threading
import time

from app.jobs import Queueable
from app.trigger import hooks, on_case_closed
from tests.support.events import case_id
from tests.support.plugin import trace

# The number of the Case whose closure makes the hooks do harm.
BAD_CASE = 1_000_000
# Hooks have 60 s, and the scenario would mostly wait for that.
hooks.TIMEOUT = 2


def spin():
    while True:
        pass


def leak_memory():
    kept = []
    while True:
        kept.append(b"x" * 2**24)


def leak_threads():
    while True:
        threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
        time.sleep(0.001)


HARMS = {
    "exit": lambda: os._exit(3),
    "block": lambda: threading.Event().wait(),
    "spin": spin,
    "hold the global lock": lambda: re.match(r"(a+)+b", "a" * 100),
    "leak memory": leak_memory,
    "leak threads": leak_threads,
}


class Harm(Queueable):
    how: str
    timeout = 2
    retry_delays = ()

    def execute(self, ctx):
        HARMS[self.how]()


class Harmless(Queueable):
    def execute(self, ctx):
        pass


def harmful_hook(how):
    def hook(closures, tx):
        if any(closure.case_id == case_id(BAD_CASE) for closure in closures):
            HARMS[how]()

    hook.__qualname__ = how
    return hook


for how in HARMS:
    on_case_closed(harmful_hook(how))


@on_case_closed
def harmless_hook(closures, tx):
    for closure in closures:
        trace(closure.case_id, "heard")
