"""The files that the service is deployed with."""

import json
import re
import sys
import tomllib
from collections import defaultdict
from importlib.metadata import packages_distributions
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families
from typer.main import get_command

from app.cli import cli
from app.settings import PREFIX, Settings
from tests.support.marks import on_sqlite
from tests.support.relay import ROOT
from tests.support.waiting import until


def test_every_runtime_package_is_pinned_by_hash():
    for line in (ROOT / "requirements.txt").read_text().replace("\\\n", "").splitlines():
        assert re.fullmatch(r"[\w.-]+==\S+( ; [^/]+?)?( +--hash=sha256:[0-9a-f]{64})+", line), line


def test_compose_names_only_settings():
    named = re.findall(rf"{PREFIX}(\w+)", (ROOT / "compose.yaml").read_text())
    assert named
    assert {name.removesuffix("_FILE").lower() for name in named} <= set(Settings.model_fields)


@on_sqlite
def test_the_kubernetes_pods_have_whole_settings_real_commands_and_time_to_stop(relay, tmp_path, monkeypatch):
    config, _, web, worker = yaml.safe_load_all((ROOT / "examples/kubernetes.yaml").read_text())
    files = [Path(value) for name, value in config["data"].items() if name.endswith("_FILE")]
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("production", "single-sign-on"))
    for file in files:
        assert f"secrets/{file.name}" in manual, file
        is_database = file.name == "database"
        (tmp_path / file.name).write_text("postgresql:///relay\n" if is_database else f"{file.name * 4}\n")
    for name, value in config["data"].items():
        value = value.replace("YOUR_ORG_ID", "00DQy000000012W")
        monkeypatch.setenv(name, str(tmp_path / Path(value).name) if name.endswith("_FILE") else value)
    settings = Settings.load(_env_file=None)

    for pod in (each["spec"]["template"]["spec"] for each in (web, worker)):
        (container,) = pod["containers"]
        assert pod["terminationGracePeriodSeconds"] >= settings.workforce_timeout + 5
        assert {str(file.parent) for file in files} <= {
            each["mountPath"] for each in container["volumeMounts"]
        }
        command, *arguments = container["args"]
        options = get_command(cli).get_command(None, command).make_context(command, arguments).params
        for probe in (value for name, value in container.items() if name.endswith("Probe")):
            if "httpGet" in probe:
                assert relay.get(probe["httpGet"]["path"]).json() == {"status": "ok"}
            else:
                assert probe["exec"]["command"] == ["caserelay", "probe", str(options["health_path"])]


@on_sqlite
def test_each_query_of_the_dashboard_names_metrics_labels_and_values_that_exist(start_relay):
    relay = start_relay(org=True)
    until(lambda: relay.api("stats")["reconciled_at"])
    labels = defaultdict(set)
    for family in text_string_to_metric_families(relay.get("/metrics").text):
        for sample in family.samples:
            labels[sample.name] |= {("job", "$job"), *sample.labels.items()}

    panels = json.loads((ROOT / "examples/grafana-dashboard.json").read_text())["panels"]
    for target in (target for panel in panels for target in panel["targets"]):
        query = target["expr"]
        metrics = re.findall(r"caserelay_\w+", query)
        assert metrics, query
        for metric in metrics:
            assert set(re.findall(r'(\w+)!?="([^"]*)"', query)) <= labels[metric], query
            grouped = set(re.findall(r"by \((\w+)\)", query))
            assert grouped <= {name for name, _ in labels[metric]}, query
            assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= grouped, query


def test_every_package_that_the_source_imports_is_declared():
    source = [path for folder in ("app", "migrations") for path in (ROOT / folder).rglob("*.py")]
    imports = re.compile(r"(?m)^\s*(?:from (\w+)[\w.]* import |import (\w+)[\w.]*$)")
    modules = {
        name for path in source for found in imports.findall(path.read_text()) for name in found if name
    }
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w-]+", each)[0] for each in declared}
    packages = packages_distributions()
    undeclared = [
        module
        for module in modules - sys.stdlib_module_names - {"app"}
        if names.isdisjoint(each.lower().replace("_", "-") for each in packages[module])
    ]
    assert undeclared == []
