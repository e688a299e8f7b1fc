import subprocess
import sys

from tests.support.relay import ROOT

PROGRAM = """
import logging
from app import logs
from app.core.redaction import Redactor

logs.configure("info", Redactor(['a "quoted" secret']))
logs.log.info("plugin.careless", value='a "quoted" secret')
try:
    raise ValueError('a "quoted" secret')
except ValueError:
    logging.getLogger("some.library").exception("failed with %s", 'a "quoted" secret')
"""


def test_a_configured_secret_is_masked_whoever_logs_it():
    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert ["***" in line for line in ran.stderr.splitlines()] == [True, True]
    assert "quoted" not in ran.stderr
