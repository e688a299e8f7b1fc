"""The whole service lives through months of faults, in simulated time. `make soak` runs more seeds.

To see one seed again, with only the steps that its failure needs:

    make soak ARGS="--first-seed 17 --seeds 1 --database sqlite --shrink"
"""

import random
from datetime import timedelta

import pytest
from structlog.testing import capture_logs

from tests.months import health_judge, judge, steps
from tests.months.story import Story
from tests.support.snapshots import snapshot
from tests.support.world import World

# The six hours of G11. Living through all of them would cost too much, so the service's host mostly sleeps.
NAPS = [timedelta(minutes=minutes) for minutes in (0, 15, 30, 60, 60, 60, 60, 40, 10, 0)]
BETWEEN_NAPS = 150


class Fault(Exception):
    pass


def pytest_generate_tests(metafunc):
    first, count = map(metafunc.config.getoption, ("--first-seed", "--seeds"))
    metafunc.parametrize("seed", range(first, first + count))


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """The migrated database itself. Each run works on a copy and deletes it, so a soak fills no disk."""
    if request.param == "sqlite":
        return f"sqlite:///{request.getfixturevalue('migrated_sqlite')}"
    return request.getfixturevalue("postgres").url(request.getfixturevalue("migrated_postgresql"))


def test_every_guarantee_holds_for_months(database_url, seed, pytestconfig):
    plan = steps.plan(seed)
    if history := run(database_url, seed, plan):
        if pytestconfig.getoption("--shrink"):
            history = shrink(database_url, seed, plan, history)
        pytest.fail("\n".join([f"Seed {seed}", *history]), pytrace=False)


def run(database_url, seed, plan):
    """The history up to the first fault, which is its last line; or None."""
    # The service's own dice, as for the jitter of retries.
    random.seed(seed)
    with snapshot(database_url) as copy, capture_logs() as logged, World(copy, seed) as world:
        story = Story(world)
        try:
            Run(story, logged).through(plan, outlives_retention=seed % 3 == 0)
        except Fault as fault:
            story.tell(fault)
            return story.lines
    return None


def shrink(database_url, seed, plan, history):
    for step in reversed(plan):
        shorter = [each for each in plan if each is not step]
        if found := run(database_url, seed, shorter):
            plan, history = shorter, found
    return history


class Run:
    def __init__(self, story, logged):
        self._story, self._logged, self._found = story, logged, []
        api = story.world.workforce
        api.latency = 0.05
        api.on_taken_up = lambda: self._found.extend(judge.of_request(story, api.requests[-1]))

    def through(self, plan, outlives_retention):
        story = self._story
        story.start()
        story.live(5)
        for step, seed in plan:
            steps.take(story, step, seed)
            self._look()
        steps.mend_everything(story)
        self._recover(judge.of_outcome, health_judge.of_final_health, judge.of_report)
        if outlives_retention:
            story.skip(judge.RETENTION + timedelta(days=2))
            story.tell("all is now older than RETENTION_DAYS")
            self._recover(judge.of_outcome, health_judge.of_final_health, judge.of_retention, judge.of_report)
        self._require(judge.of_secrets(story, self._logged))

    def _recover(self, *checks):
        """Let time pass until these find nothing, for six hours at most."""
        for nap in NAPS:
            self._story.skip(nap)
            self._story.live(BETWEEN_NAPS)
            view = self._look()
            fault = next((fault for check in checks for fault in check(self._story, view)), None)
            if fault is None:
                return
        raise Fault(fault)

    def _look(self):
        self._require(self._found)
        self._require(judge.of_log(self._logged))
        view = judge.View(self._story)
        self._require(judge.of_records(self._story, view))
        self._require(health_judge.of_health(self._story, view))
        return view

    def _require(self, faults):
        for fault in faults:
            raise Fault(fault)
