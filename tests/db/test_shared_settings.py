"""A shared setting changes only when a process that names it has started."""

import socket
from datetime import timedelta

from app.core.times import iso
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite


def changes(relay):
    return [line["detail"] for line in reversed(relay.api("audit")["items"]) if line["action"] == "setting"]


def test_leaving_one_out_changes_nothing_and_none_clears_it(start_relay, clock):
    start_at = iso(clock() - timedelta(hours=1))
    first = start_relay(work=False, start_at=start_at, ignored_agents=AGENT_B, max_running_jobs=7)
    second = start_relay(work=False)
    early = clock() - timedelta(hours=2)
    assert second.push(closed(1, early), closed(2, by=AGENT_B)) == {"ignored": 2}
    assert second.api("stats")["limit"] == 7

    start_relay(work=False, start_at="None", ignored_agents="none", max_running_jobs="none")
    assert first.push(closed(3, early), closed(4, by=AGENT_B)) == {"queued": 2}
    assert changes(first) == [
        "MAX_RUNNING_JOBS: from 50 to 7",
        f"START_AT: from none to {start_at}",
        f"IGNORED_AGENTS: from none to {AGENT_B}",
        "MAX_RUNNING_JOBS: from 7 to 50",
        f"START_AT: from {start_at} to none",
        f"IGNORED_AGENTS: from {AGENT_B} to none",
    ]


@on_sqlite
def test_only_a_process_that_names_one_and_starts_changes_it(start_relay, processes, folder):
    relay = start_relay(work=False, start_at="2026-01-01")
    before = ["START_AT: from none to 2026-01-01T00:00:00Z"]
    named = {"max_running_jobs": 200, "ignored_agents": AGENT_A, "start_at": "none"}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert processes.run("serve", "--port", taken.getsockname()[1], **named).returncode == 2
    assert processes.run("serve", "--port", 0, plugins="no_such_plugin", **named).returncode == 2
    assert (relay.api("stats")["limit"], changes(relay)) == (50, before)

    (folder / "limit").write_text("7\n")
    processes.serve("--no-worker", max_running_jobs_file="limit")
    assert changes(relay) == [*before, "MAX_RUNNING_JOBS: from 50 to 7"]
    assert relay.service.current_settings().start_at == relay.service.settings.start_at
