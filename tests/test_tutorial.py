"""The manual's commands and examples, run as a reader would run them."""

import json
import re
import shlex
import subprocess
import sys

from app.simulator import Reply
from tests.support.alerts import alert_receiver
from tests.support.marks import on_sqlite
from tests.support.relay import ROOT, Processes, environment
from tests.support.waiting import free_port, until

# Ids, keys, dates, times and durations in milliseconds.
VARYING = re.compile(
    r"\b(?:500|005)\w{15}\b|simkey-\w+|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d+(?= (?:error|success) )"
)
# Commands that only look, and so can be repeated until the service has caught up.
LOOKS = ("status", "callouts", "report", "simulate show")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())


def is_like(output, shown):
    def plain(text):
        return VARYING.sub("*", " ".join(text.split()))

    pattern = ".*".join(re.escape(part.strip()) for part in plain(shown).split("…"))
    return re.fullmatch(pattern, plain(output))


def test_each_step_of_the_tutorial_gives_its_output(caserelay, tmp_path):
    ports = {fixed: str(free_port()) for fixed in ("8000", "8101", "8102")}
    steps = re.findall(
        r"(?m)^\$ caserelay (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks("tutorial.md", "console"))
    )
    assert len(steps) > 15
    simulator = ["--relay", f"http://127.0.0.1:{ports['8000']}", "--org-port", ports["8101"]]
    log, outputs = tmp_path / "service.log", []

    def run(command, shown):
        name, *rest = shlex.split(command)
        ran = caserelay({}, name, *["--workforce-port", ports["8102"]] * (name == "simulate"), *rest)
        outputs.append(ran.out + ran.err)
        return is_like(outputs[-1], shown)

    # A retry comes only when the tutorial asks for it, and nothing else is waited for.
    quick = {
        "retry_delays": 3600,
        "reconcile_interval": 0.5,
        "writeback_interval": 0.1,
        "reconcile_only": True,
    }
    with Processes(tmp_path, {}) as processes:
        for command, shown in steps:
            if command.startswith("simulate --"):
                processes.start(*shlex.split(command), *simulator, "--workforce-port", ports["8102"])
                until(lambda shown=shown: is_like(log.read_text(), shown))
            elif command == "serve":
                processes.serve(port=ports["8000"], **quick)
                assert is_like(log.read_text().replace('"', " "), shown)
            elif command.startswith(LOOKS):
                try:
                    until(lambda command=command, shown=shown: run(command, shown))
                except AssertionError:
                    raise AssertionError(f"{command} printed:\n{outputs[-1]}") from None
            else:
                assert run(command, shown), f"{command} printed:\n{outputs[-1]}"
            if command.startswith("init"):
                env = tmp_path / ".env"
                env.write_text(re.sub(r"(?<=:)810[12]\b", lambda fixed: ports[fixed[0]], env.read_text()))


def test_the_simulator_cannot_be_steered_unless_it_runs(caserelay):
    ran = caserelay({}, "simulate", "--workforce-port", free_port(), "close")
    assert (ran.code, "Start `caserelay simulate`" in ran.err) == (2, True)


def test_the_plugins_own_tests_pass(tmp_path):
    plugin, its_test, _, hook, hooks_test = blocks("plugins.md", "python")
    (tmp_path / "priorities.py").write_text(plugin)
    (tmp_path / "test_priorities.py").write_text(its_test)
    (tmp_path / "log_cases.py").write_text(hook)
    (tmp_path / "test_log_cases.py").write_text(hooks_test)
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in ran.stdout, ran.stdout


@on_sqlite
def test_the_rest_examples_resend_what_failed(relay, sim, caserelay, database_url):
    sim.outbox.url = relay.outbound_url
    sim.workforce.script(*[Reply(422)] * 3)
    sim.org.close(cases := sim.org.create_cases(3))
    relay.wait_for("failed", 3)
    token = caserelay(environment(sim, database_url), "tokens", "create", "script", "--role", "operator").out
    variables = {"TOKEN": token.strip(), "API": f"{relay.url}/api/v1", "PATH": "/usr/bin:/bin"}

    def includes(reply, shown):
        names = re.findall(r'"(\w+)":', shown)
        return all(f'"{name}":' in json.dumps(reply) for name in names)

    replies = []
    for command, shown in zip(blocks("rest-api.md", "sh")[1:], blocks("rest-api.md", "json"), strict=True):
        command = command.replace("500Qy00000AbCdEIAV", cases[2])
        ran = subprocess.run(command, shell=True, env=variables, capture_output=True, check=True)
        replies.append(json.loads(ran.stdout))
        assert includes(replies[-1], shown), replies[-1]
    found, resent, planned, _ = replies
    assert (found["items"][0]["state"], resent["state"], planned["can_change"]) == ("failed", "pending", 2)
    relay.wait_for("delivered", 1)


@on_sqlite
def test_a_test_alert_goes_to_each_url_and_a_broken_one_is_named(sim, caserelay, database_url):
    with alert_receiver() as working, alert_receiver() as broken:
        broken.status = 500
        urls = f"{working.url}/hidden-token,{broken.url}/hidden-token"
        ran = caserelay(environment(sim, database_url, alert_urls=urls), "doctor", "--test-alert")
    assert [line.split()[:4] for line in ran.out.splitlines()[:2]] == [
        ["ok", "alert", "URL", "1"],
        ["fault", "alert", "URL", "2"],
    ]
    assert (ran.code, len(working.alerts), "hidden-token" in ran.out + ran.err) == (1, 1, False)
    assert "CASERELAY_ALERT_URLS" in caserelay(environment(sim, database_url), "doctor", "--test-alert").out
