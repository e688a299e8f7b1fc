"""Writes the dumps and JSON files in this folder, by running `scenario.py` on the code of 0.1.0.

    python -m tests.db.release_0_1_0.generate

It needs the git history, PostgreSQL's programs, and packages that 0.1.0 runs on. Run it only to add to the
scenario. If a migration breaks the test, mend the migration.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMIT = "2e81618"
HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def main():
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CASERELAY_")}
    with tempfile.TemporaryDirectory() as release:
        subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
        shutil.copytree(HERE, Path(release) / HERE.relative_to(ROOT))
        for engine in ("sqlite", "postgresql"):
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(
                    [sys.executable, "-m", f"{__package__}.scenario", engine, HERE],
                    cwd=folder,
                    env=inherited | {"PYTHONPATH": release, "NO_PROXY": "127.0.0.1"},
                    check=True,
                )


if __name__ == "__main__":
    main()
