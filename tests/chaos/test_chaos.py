import sys

import pytest

from tests.chaos.alarms import Drill, outages_for
from tests.chaos.faults import kinds_for
from tests.chaos.run import QUICK, Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults need prlimit and /proc/locks")


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_the_guarantees_hold_through_every_kind_of_fault(dialect, tmp_path, request):
    if dialect == "postgresql":
        # Only for its rule on skipping. The run crashes a server of its own.
        request.getfixturevalue("postgres")
    kinds = kinds_for(dialect, clock_jumps=False)
    run = Run(tmp_path, dialect, closures=1200, fault_count=len(kinds), seed=1, pace=QUICK, kinds=kinds)

    checks = run.execute()

    violations = [f"{check.name}: {each}" for check in checks for each in check.violations[:5]]
    assert not violations, "\n".join(violations)
    assert sorted(run.struck) == sorted(kinds)
    assert len(run.sim.org.closures) >= 1200
    assert set(run.replies_while_away) == {503}
    assert any(line["possibly_doubled"] for line in run.reported)


def test_three_closures_that_cannot_be_delivered_raise_an_alert_that_clears(tmp_path):
    """`make chaos` does this for every fault, busy and quiet, on both databases."""
    drill = Drill(tmp_path, "sqlite", busy=False, outages=outages_for("sqlite")[:1])

    [result] = drill.execute(healthy_first=False)

    assert (result.name, result.violations) == ("API answers 500", [])
