import json
import os
import re
import subprocess
import sys

import pytest

from app.salesforce.setup import package
from tests.outside import checks
from tests.support.relay import ROOT, as_settings, environment

# What the scanner finds in our Flow, and why that is intended.
ACCEPTED = {
    # It ships as a draft.
    "InactiveFlow": ["Draft"],
    # ClosedDate is not set before the save. The Flow starts only on the move to closed, so it cannot recur.
    "RecursiveAfterUpdate": ["Stamp"],
}

SENDS_BAD_SOQL = """
from contextlib import closing, suppress

import pytest

from app.core.redaction import Redactor
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from tests.support.relay import as_settings, environment


def ask(sim, soql):
    org = Org(as_settings(environment(sim, "sqlite:///unused.db", org=True)), Redactor())
    with closing(org), suppress(OrgError):
        list(org.query(soql))


def test_by_mistake(sim):
    ask(sim, "SELECT Id, FROM Case")


@pytest.mark.malformed_soql
def test_on_purpose(sim):
    ask(sim, "SELECT Id, FROM Case")
"""


@pytest.fixture(autouse=True)
def installed():
    checks.require()


@pytest.fixture
def scan(sim, tmp_path):
    def run(right="", wrong="", **settings):
        values = environment(sim, "sqlite:///unused.db", **settings)
        files = package.render(as_settings(values), "https://relay.example.com", "relay@example.com")
        (name,) = [name for name in files if name.endswith(".flow-meta.xml")]
        package.write(tmp_path / "project", files | {name: re.sub(right, wrong, files[name])})
        return checks.scan_flow(tmp_path / "project" / name)

    return run


@pytest.mark.parametrize("settings", [{}, {"salesforce_prefix": "none"}, {"reconcile_only": True}], ids=str)
def test_the_scanner_finds_nothing_new_in_the_flow(scan, settings):
    assert scan(**settings) == ACCEPTED


@pytest.mark.parametrize(
    ("right", "wrong", "rule"),
    [
        ("<targetReference>Is_Bypassed<", "<targetReference>Stamp<", "UnconnectedElement"),
        (r"\bfaultConnector", "unknown", "MissingFaultPath"),
        ("<triggerOrder>2000</triggerOrder>", "", "TriggerOrder"),
    ],
)
def test_the_scanner_finds_a_broken_flow(scan, right, wrong, rule):
    assert rule in scan(right, wrong)


def test_the_parser_refuses_bad_soql(soql_parser):
    bad = {
        "SELECT FROM Case",
        "SELECT Id FROM Case WHERE Id IN ()",
        "SELECT Id FROM Case WHERE Subject = 'it's'",
        "SELECT Id FROM Case WHERE IsClosed = true AND Origin = 'a' OR Origin = 'b'",
        "SELECT Id FROM Case LIMIT 1 ORDER BY Id",
    }

    assert set(soql_parser.errors({*bad, "SELECT Id FROM Case ORDER BY Id LIMIT 1"})) == bad


def test_a_test_that_sends_bad_soql_fails_unless_it_is_marked(tmp_path):
    (tmp_path / "test_sends.py").write_text(SENDS_BAD_SOQL)
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-q", "test_sends.py"]
    variables = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)

    assert "2 passed, 1 error" in run.stdout
    assert "ERROR test_sends.py::test_by_mistake" in run.stdout
    assert "apex-parser refuses this SOQL:\nSELECT Id, FROM Case" in run.stdout


def test_every_package_is_locked():
    """npm's own record of what it installed. A bundled package comes inside its parent."""
    installed = json.loads((checks.HERE / "node_modules" / ".package-lock.json").read_text())["packages"]

    assert json.loads((checks.HERE / "package.json").read_text())["dependencies"] == {
        path.removeprefix("node_modules/"): found["version"]
        for path, found in installed.items()
        if not found.get("inBundle")
    }
