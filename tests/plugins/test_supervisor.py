"""A plugin cannot harm the worker, nor another plugin's step."""

import asyncio
import signal

import psutil
import pytest

from app.core.errors import RelayError
from app.core.times import utcnow
from app.jobs.steps import Progress, Step
from app.plugins import supervisor
from tests.plugins.harmful import Endless, Harm, Innocent, LikeAScript, OddValues, Overrun
from tests.support.chains import chains, start, traced
from tests.support.events import case_id, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until

PLUGIN = "tests.plugins.harmful"

# The plugin process has no database, so one engine is enough.
pytestmark = on_sqlite


@pytest.fixture
def relay(start_relay):
    # A stop waits a little longer than `workforce_timeout` for steps that are still running.
    return start_relay(plugins=PLUGIN, max_plugin_memory=200, workforce_timeout=3)


def alive(name="pids"):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, traced(name)) if runs(pid)]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (Harm(how="exit"), "exited with code 3"),
        (Harm(how="exit slowly"), "exited with code 3"),
        (Harm(how="hang up"), "closed its connection"),
        (Harm(how="fork and exit"), "exited with code 3"),
        (Harm(how="memory"), "MAX_PLUGIN_MEMORY"),
        (Harm(how="threads"), "more than 250 threads"),
        (Overrun(how="block"), "timed out after 0.5 s"),
        (Overrun(how="spin"), "timed out"),
        (Overrun(how="await"), "timed out"),
        (Overrun(how="hold the global lock"), "timed out"),
    ],
    ids=lambda value: getattr(value, "how", ""),
)
def test_a_harmful_step_fails_alone_and_leaves_no_process(relay, folder, job, cause):
    start(relay.service, Innocent())
    until(lambda: traced("innocent"))
    start(relay.service, job)
    (failed,) = chains(relay, "failed", timeout=60)
    assert (cause in failed["error"], alive()) == (True, []), failed["error"]
    (folder / "release").touch()
    assert chains(relay, "done")[0]["current"]["name"].endswith("Innocent")


def test_a_hook_that_exits_costs_no_request_and_no_other_hook(relay, sim):
    relay.push(*map(closed, range(20)))
    relay.wait_for("delivered", 20)
    (line,) = until(lambda: relay.api("audit")["items"], timeout=60)
    assert line["action"] == "hook.failed"
    assert "exits failed for 20 closures: the plugin process exited with code 7" in line["detail"]
    assert (traced("heard"), len(sim.workforce.requests)) == ([case_id(n) for n in range(20)], 20)


@pytest.mark.parametrize("how", ["a few threads", "files"])
def test_a_process_that_has_leaked_is_replaced_without_failing_anything(relay, how):
    start(relay.service, Harm(how=how))
    chains(relay, "done")
    until(lambda: not alive())
    start(relay.service, Harm(how="nothing"))
    chains(relay, "done", 2)
    assert len(set(traced("pids"))) == 2


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_no_plugin_code_outlives_its_worker(processes, service, number):
    start(service, Harm(how="hold the global lock"))
    worker = processes.start("worker", plugins=PLUGIN, lease_seconds=2)
    until(lambda: len(alive()) == 2)
    worker.send_signal(number)
    assert until(lambda: not alive())


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM to every process"])
def test_a_stop_lets_a_running_step_finish(processes, service, folder, how):
    start(service, Innocent())
    worker = processes.start("worker", plugins=PLUGIN)
    until(lambda: traced("innocent"))
    if how == "Ctrl-C":
        worker.send_signal(signal.SIGINT)
    else:
        for process in (*psutil.Process(worker.pid).children(), worker):
            process.terminate()
    until(lambda: "worker.stopping" in processes.log)
    (folder / "release").touch()
    assert (worker.wait(60), len(traced("innocent")), alive("innocent")) == (0, 1, [])
    assert "chain.done" in processes.log


def test_a_step_that_holds_the_global_lock_fails_no_later_step(relay, monkeypatch):
    start(relay.service, Harm(how="hold the global lock"))
    until(lambda: len(alive()) == 2)
    monkeypatch.setattr(supervisor, "BEGIN_TIMEOUT", 1)
    start(relay.service, Harm(how="nothing"))
    assert chains(relay, "done")[0]["id"] == 2


def test_a_step_may_read_stdin_and_use_multiprocessing(relay):
    start(relay.service, LikeAScript())
    assert chains(relay, "done")[0]["shared"] == {"stdin": "", "fork": 1, "spawn": 1}


def test_odd_values_come_back_unchanged(relay):
    start(relay.service, OddValues())
    assert chains(relay, "done")[0]["shared"] == {"odd": [1.0, 10**30, "?", "?"]}
    assert traced()[1] == ascii([(10**30, "\ud800"), {"odd": [1.0, 10**30, "\x00\n", "\udfff"]}])


def test_a_batch_does_not_run_ahead_of_the_database(service):
    step = Step(1, Endless.job_name, "{}", {}, Progress(), None, utcnow(), utcnow())
    yielded = []

    async def save_slowly(chunks):
        await asyncio.sleep(0.5)
        yielded.extend(traced())
        raise RelayError("no room")

    async def run():
        async with supervisor.Supervisor(
            service.settings.model_copy(update={"plugins": [PLUGIN]})
        ) as plugins:
            return await plugins.run_step(step, save_slowly)

    assert asyncio.run(run()).error == "no room"
    assert len(yielded) < 5


def test_a_result_that_is_too_large_to_store_fails_its_step(relay):
    start(relay.service, Harm(how="a large variable"))
    assert "over 16 MB" in chains(relay, "failed")[0]["error"]


HOOK = """
import os, pathlib
from app.trigger import on_case_closed
from tests.support.plugin import trace

trace(os.getpid(), "pids")
if pathlib.Path("die").exists():
    os.remove("die")
    os.kill(os.getpid(), 9)
if pathlib.Path("deployed").exists():
    on_case_closed(lambda closures, tx: trace("new"))

@on_case_closed
def hook(closures, tx):
    trace("old")
"""


STARVED_HOOK = """
import pathlib, time
from app.trigger import hooks, on_case_closed
from tests.support.plugin import trace

slow = not pathlib.Path("began").exists()
hooks.TIMEOUT = 0.2 if slow else 60

@on_case_closed
def hook(closures, tx):
    pathlib.Path("began").touch()
    time.sleep(600 if slow else 0)
    trace("heard")
"""


def test_a_hook_that_overruns_in_the_shared_process_runs_again_alone(start_relay, folder):
    (folder / "starved.py").write_text(STARVED_HOOK)
    start_relay(plugins="starved").push(closed(1))
    assert until(traced) == ["heard"]


@pytest.mark.parametrize("meanwhile", ["die", "deployed"])
def test_a_hook_is_called_after_its_idle_process_was_killed(start_relay, folder, meanwhile):
    """The next process is killed while it starts, or finds other hooks on disk."""
    (folder / "one_hook.py").write_text(HOOK)
    relay = start_relay(plugins="one_hook")
    (folder / meanwhile).touch()
    psutil.Process(*alive()).kill()
    until(lambda: not alive())
    relay.push(closed(1))
    assert until(traced) == ["old"]


@pytest.mark.parametrize(
    ("text", "cause"), [("import no_such_module", "cannot import bad"), ("import os; os._exit(9)", "code 9")]
)
def test_a_plugin_that_cannot_be_imported_stops_start_up(processes, folder, text, cause):
    (folder / "bad.py").write_text(text)
    ran = processes.run("worker", plugins="bad")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert "CASERELAY_PLUGINS" in ran.stderr and cause in ran.stderr
