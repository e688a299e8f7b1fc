"""Takes the service through one plan, and has the judges look at it after each step."""

import random
from dataclasses import replace
from datetime import timedelta

from structlog.testing import capture_logs

from tests.months import accounts, delay_judge, health_judge, judge, plans
from tests.months.steps.operators import settle_accounts
from tests.months.story import Story
from tests.months.traffic import Traffic
from tests.months.view import View
from tests.support.bad_days import Day
from tests.support.snapshots import snapshot
from tests.support.world import World

# The six hours of G11. Living through all of them would cost too much, so the service's host mostly sleeps.
NAPS = [timedelta(minutes=minutes) for minutes in (0, 15, 30, 60, 60, 60, 60, 40, 10, 0)]
BETWEEN_NAPS = 150
# Seconds between looks at steady traffic.
BETWEEN_LOOKS = 30
GOOD_DAY = Day("Answers at once", reply_seconds=(0.05, 0.05))


class Fault(Exception):
    pass


class _Watched(list):
    """The API's list of requests. Unlike `on_taken_up`, it also sees those that are refused as too many."""

    def __init__(self, on_arrival):
        self._on_arrival = on_arrival

    def append(self, request):
        super().append(request)
        self._on_arrival(request)


def run(database_url, seed, plan):
    """Returns the story, and whether a judge found a fault. The fault is then the story's last line."""
    # The service's own dice, as for the jitter of retries.
    random.seed(seed)
    with snapshot(database_url) as copy, capture_logs() as logged, World(copy, seed) as world:
        GOOD_DAY.apply(world.workforce)
        story = Story(world, plan.day and Traffic(world, plan.day, seed))
        try:
            Run(story, logged).through(plan)
        except Fault as fault:
            story.tell(fault)
            return story, True
    return story, False


def shrink(database_url, seed, plan, story):
    """The story of a run that still fails, without the steps that the failure does not need."""
    for step in reversed(plan.steps):
        shorter = replace(plan, steps=[each for each in plan.steps if each is not step])
        found, has_failed = run(database_url, seed, shorter)
        if has_failed:
            plan, story = shorter, found
    return story


class Run:
    def __init__(self, story, logged):
        self._story, self._logged, self._found = story, logged, []
        self._next_look = 0
        story.world.workforce.requests = _Watched(self._judge_request)

    def through(self, plan):
        story = self._story
        story.start()
        if plan.day:
            self._bad_day(plan)
        else:
            self._months(plan)
        plans.mend_everything(story)
        self._recover(judge.of_outcome, health_judge.of_final_health, judge.of_report)
        settle_accounts(story)
        self._require(accounts.of_totals(story, self._look()))
        if plan.outlives_retention:
            # The receipts of what was just marked edit their Cases, and those edits must grow old too.
            story.live(BETWEEN_NAPS)
            story.skip(judge.RETENTION + timedelta(days=2))
            story.tell("all is now older than RETENTION_DAYS")
            self._recover(judge.of_outcome, health_judge.of_final_health, judge.of_retention, judge.of_report)
        self._require(judge.of_secrets(story, self._logged))

    def _months(self, plan):
        self._story.live(5)
        for step in plan.steps:
            if step.act(self._story, random.Random(step.dice)):
                self._story.covered.add(step.act.__name__)
            self._story.live(step.rest)
            self._look()

    def _bad_day(self, plan):
        story, day = self._story, plan.day
        story.tell(f"closures arrive steadily for {day.length:.0f} s. The API's day: {day.title}")
        story.covered.add(day.title)
        for step in plan.steps:
            if step.act(story, random.Random(step.dice)):
                story.covered.add(f"{step.act.__name__} in steady traffic")
            self._watch(step.rest)
        self._watch(day.length + delay_judge.allowance(day) - story.traffic.seconds)
        self._require(delay_judge.of_pace(story))
        self._require(delay_judge.of_order(story, self._look()))
        GOOD_DAY.apply(story.world.workforce)

    def _watch(self, seconds):
        story = self._story
        end = story.lived + seconds
        while story.lived < end:
            story.live(min(end, self._next_look) - story.lived)
            if story.lived >= self._next_look:
                self._next_look = story.lived + BETWEEN_LOOKS
                self._require(self._found)
                self._require(health_judge.of_health(story, View(story, only_unfinished=True)))
                self._require(delay_judge.of_pace(story))

    def _judge_request(self, request):
        self._found += judge.of_request(self._story, request)
        if self._story.api_fault:
            self._story.covered.add(f"the API {self._story.api_fault}")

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
        view = View(self._story)
        self._require(judge.of_records(self._story, view))
        self._require(health_judge.of_health(self._story, view))
        if "org" in self._story.faults and (view.stats["routine_errors"] or view.stats["keys_failed"]):
            self._story.covered.add(plans.ORG_FAULT_IS_MET)
        return view

    def _require(self, faults):
        for fault in faults:
            raise Fault(fault)
