"""Writes the dumps and JSON files in a release's folder, by running its `scenario.py` on that release's code.

    python -m tests.db.generate release_0_2_0

It needs the git history, PostgreSQL's programs, and packages that the release runs on. Run it only to add to
a scenario. If a migration breaks the test, fix the migration.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMITS = {"release_0_1_0": "2e81618", "release_0_2_0": "8db3ee5", "release_0_3_0": "f6ffc5d"}
HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def main(name):
    archive = subprocess.run(["git", "archive", COMMITS[name]], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CASERELAY_")}
    with tempfile.TemporaryDirectory() as release:
        subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
        shutil.copytree(HERE, Path(release) / HERE.relative_to(ROOT), dirs_exist_ok=True)
        for engine in ("sqlite", "postgresql"):
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(
                    [sys.executable, "-m", f"{__package__}.{name}.scenario", engine, HERE / name],
                    cwd=folder,
                    env=inherited | {"PYTHONPATH": release, "NO_PROXY": "127.0.0.1"},
                    check=True,
                )


if __name__ == "__main__":
    main(sys.argv[1])
