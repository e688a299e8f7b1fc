"""Checks by tools that we did not write: a SOQL parser and a Flow scanner. Both run on Node."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from app.simulator.faults import ApiError
from app.simulator.reads import Reads

HERE = Path(__file__).parent
MISSING = "Node or its packages are missing; run `make outside-checks`"


def is_installed(folder=HERE):
    packages = json.loads((folder / "package.json").read_text())["dependencies"]
    return bool(shutil.which("node")) and all((folder / "node_modules" / name).is_dir() for name in packages)


def require(folder=HERE):
    if not is_installed(folder):
        (pytest.fail if os.environ.get("REQUIRE_OUTSIDE_CHECKS") else pytest.skip)(MISSING)


def scan_flow(path):
    """The names of the elements that break each rule."""
    return json.loads(subprocess.check_output(["node", HERE / "scan_flow.js", path], timeout=120))


class SoqlParser:
    """One Node process for a whole run, since starting it costs more than a test's queries."""

    def __init__(self):
        self._node, self._errors = None, {}

    def errors(self, queries):
        """The first error of each query that has one."""
        if new := sorted(set(queries) - self._errors.keys()):
            if self._node is None:
                command = ["node", HERE / "parse_soql.js"]
                self._node = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
                )
            print(json.dumps(new), file=self._node.stdin, flush=True)
            answer = self._node.stdout.readline()
            assert answer, "the SOQL parser has ended"
            self._errors.update(zip(new, json.loads(answer), strict=True))
        return {soql: self._errors[soql] for soql in queries if self._errors[soql]}

    def close(self):
        if self._node:
            self._node.communicate(timeout=60)


@pytest.fixture(scope="session")
def soql_parser():
    """None where the parser is not installed."""
    parser = SoqlParser()
    yield parser if is_installed() else None
    parser.close()


@pytest.fixture(autouse=True)
def parse_every_query(request, soql_parser):
    """Fails a test if a simulator in this process was asked a query that the parser refuses."""
    if soql_parser is None:
        yield
        return
    # The simulator's own tests check what it refuses.
    on_purpose = request.node.get_closest_marker("malformed_soql") or request.path.parent.name == "simulator"
    seen, refused, query = [], [], Reads.query

    def record(reads, root, soql, **options):
        seen.append(soql)
        try:
            return query(reads, root, soql, **options)
        except ApiError:
            refused.append(soql)
            raise

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Reads, "query", record)
        yield
    if errors := soql_parser.errors(set(seen) - set(refused if on_purpose else ())):
        lines = [f"{soql[:500]}\n  {error}" for soql, error in errors.items()]
        advice = "If the test sends it on purpose, mark the test with `malformed_soql`."
        pytest.fail("\n".join(["apex-parser refuses this SOQL:", *lines, advice]), pytrace=False)
