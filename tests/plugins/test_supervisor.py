"""A plugin cannot harm the worker, nor another plugin's step."""

import psutil
import pytest

from tests.plugins.harmful import Harm, Innocent, Overrun
from tests.support.chains import chains, start, traced
from tests.support.events import case_id, closed
from tests.support.waiting import until

PLUGIN = "tests.plugins.harmful"

# The plugin process has no database, so one engine is enough.
pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def relay(start_relay):
    return start_relay(plugins=PLUGIN, max_plugin_memory=200)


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


def test_a_process_that_has_leaked_is_replaced_without_failing_anything(relay):
    start(relay.service, Harm(how="a few threads"))
    chains(relay, "done")
    until(lambda: not alive())
    start(relay.service, Harm(how="nothing"))
    chains(relay, "done", 2)
    assert len(set(traced("pids"))) == 2


def test_the_plugin_process_ends_when_its_worker_is_killed(processes, service):
    start(service, Innocent())
    worker = processes.start("worker", plugins=PLUGIN)
    until(lambda: alive("innocent"))
    worker.kill()
    assert until(lambda: not alive("innocent"))


@pytest.mark.parametrize(
    ("text", "cause"), [("import no_such_module", "cannot import bad"), ("import os; os._exit(9)", "code 9")]
)
def test_a_plugin_that_cannot_be_imported_stops_start_up(processes, folder, text, cause):
    (folder / "bad.py").write_text(text)
    ran = processes.run("worker", plugins="bad")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert "CASERELAY_PLUGINS" in ran.stderr and cause in ran.stderr
