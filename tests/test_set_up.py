"""A new user follows docs/salesforce-setup.md, by each of its two ways, with the simulator as the org."""

import json
import re
import shlex

import pytest

from app.settings import PREFIX
from tests.support.relay import ROOT, Processes
from tests.support.waiting import free_port, until


@pytest.mark.parametrize("way", ["With outbound messages", "With reconcile alone"])
def test_a_closure_is_delivered_and_its_key_written(sim, caserelay, tmp_path, way):
    page = (ROOT / "docs/salesforce-setup.md").read_text()
    init, package = map(shlex.split, re.findall(rf"(?m)^caserelay (.*?) +# {way}$", page.replace("../", "")))
    assert caserelay({}, *init).code == 0
    env_file = tmp_path / ".env"
    env_file.write_text(
        re.sub(
            rf"(?m)^{PREFIX}(\w+)=$", lambda empty: empty[0] + sim.settings()[empty[1]], env_file.read_text()
        )
    )
    written = caserelay({}, *package)
    assert (written.code, written.err) == (0, "")
    deployed = "".join(path.read_text() for path in (tmp_path / package[1]).rglob("*.xml"))
    project = tmp_path / package[1]
    for each in json.loads((project / "sfdx-project.json").read_text())["replacements"]:
        deployed = deployed.replace(each["stringToReplace"], (project / each["replaceWithFile"]).read_text())
    endpoint = re.search(r"<endpointUrl>https://[^/]+(.*)<", deployed)
    assert caserelay({}, "doctor").code == 0

    # With messages, reconcile keeps its five minutes, so only the message can bring the closure in time.
    quick = {"writeback_interval": 0.1} | ({} if endpoint else {"reconcile_interval": 0.2})
    with Processes(tmp_path, quick) as processes:
        service = processes.serve()
        if way == "With outbound messages":
            sim.outbox.url = service.url + endpoint[1]
        else:
            assert (endpoint, "INGEST_TOKEN" in env_file.read_text()) == (None, False)
            assert f"{PREFIX}RECONCILE_INTERVAL=60\n" in env_file.read_text()
            assert {service.ingest(route).status_code for route in ("outbound", "events")} == {404}
            assert "/salesforce/" not in service.get("/openapi.json").text
        (case,) = sim.org.create_cases(1)
        sim.org.close(case, by=sim.org.agents[2])
        until(lambda: sim.org.case(case)["Secret_Key__c"])
    assert [(each.case_id, each.agent_id) for each in sim.workforce.requests] == [(case, sim.org.agents[2])]


def test_a_service_that_no_closure_could_reach_does_not_start(sim, caserelay):
    caserelay({}, "init", "--reconcile-only")
    without_org = {"salesforce_org_id": sim.org.id, "workforce_url": sim.workforce.url}
    assert "no closure can arrive" in caserelay(without_org, "doctor").out
    assert "no closure can arrive" in caserelay(without_org, "worker").err


def test_the_simulators_example_connects_a_service(caserelay, tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/simulator.md").read_text())
    caserelay({}, "init", "--simulator")
    env_file, ports = tmp_path / ".env", {fixed: free_port() for fixed in ("8000", "8101", "8102")}

    def on_free_ports(text):
        return re.sub(r"(?<=[:=])(8000|8101|8102)\b", lambda fixed: str(ports[fixed[0]]), text)

    def accepted(count):
        def wait():
            sim = names["sim"]
            until(lambda: len(sim.workforce.accepted) == count)
            # ClosedDate has whole seconds, so two closures of a Case within one would be the same.
            second = sim.org.clock().second
            until(lambda: count == 11 or sim.org.clock().second != second)

        return wait

    env_file.write_text(on_free_ports(env_file.read_text()))
    monkeypatch.chdir(tmp_path)
    with Processes(tmp_path, {"writeback_interval": 0.1}) as processes:
        before_each_enter = [lambda: processes.serve(port=ports["8000"]), accepted(10), accepted(11)]
        names = {"input": lambda _: before_each_enter.pop(0)()}
        exec(on_free_ports(example), names)
    assert capsys.readouterr().out == "11\n"
