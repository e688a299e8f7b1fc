"""The files that the service is deployed with."""

import re

from app.settings import PREFIX, Settings
from tests.support.relay import ROOT


def test_every_runtime_package_is_pinned_by_hash():
    for line in (ROOT / "requirements.txt").read_text().replace("\\\n", "").splitlines():
        assert re.fullmatch(r"[\w.-]+==\S+( ; [^/]+?)?( +--hash=sha256:[0-9a-f]{64})+", line), line


def test_compose_names_only_settings():
    named = re.findall(rf"{PREFIX}(\w+)", (ROOT / "compose.yaml").read_text())
    assert named
    assert {name.removesuffix("_FILE").lower() for name in named} <= set(Settings.model_fields)
