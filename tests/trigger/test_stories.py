"""Every short story of one Case gives its closures and their agents, in the whole running service.

`make test` lives a seeded sample. STORIES=all lives them all, which takes some minutes.
"""

import csv
import io
import os
from collections import defaultdict
from datetime import timedelta
from itertools import product
from random import Random
from typing import NamedTuple

import pytest

from app.core.times import parse_time
from tests.support.marks import on_sqlite

SAMPLE = None if os.environ.get("STORIES") == "all" else 250
# Seconds by which a late message is late. It shows the Case as it is when it is sent.
LATE = 30
FATES = ("on time", "late", "lost")


class Story(NamedTuple):
    closers: str  # one letter for each closure
    gaps: tuple[int, ...]  # seconds from a close to its reopen, from that to the next close, and so on
    messages: tuple[str, ...]
    is_created_closed: bool
    closer_reopens: bool  # otherwise an automation does

    def steps(self):
        """Each is the second, the order within that second, what happens, and who does it."""
        second = 0
        for number, closer in enumerate(self.closers):
            action = "create" if self.is_created_closed and not number else "close"
            yield second, 3 * number, action, closer
            if self.messages[number] != "lost":
                delay = LATE if self.messages[number] == "late" else 0
                yield second + delay, 3 * number + 1, "send", None
            if gaps := self.gaps[2 * number : 2 * number + 2]:
                yield second + gaps[0], 3 * number + 2, "reopen", closer if self.closer_reopens else "robot"
                second += sum(gaps)

    def saves(self, *actions):
        return [(second, user) for second, _, action, user in self.steps() if action in actions]

    @property
    def closures(self):
        return self.saves("create", "close")

    @property
    def cannot_be_known(self):
        """The two kinds that docs/guarantees.md names."""
        closures = self.closures
        looks_undone = any(
            user == other and abs(second - then) <= 1
            for second, user in closures
            for then, other in self.saves("reopen")
        )
        return looks_undone or len(set(closures)) < len(closures)


def every_story():
    short, ends = (0, 1, 3, 60, 900), ((), (0,), (60,))
    for closers, gaps, end in product(("AA", "AB"), product(short, short), ends):
        for rest in product(product(FATES, repeat=2), (False, True), (False, True)):
            yield Story(closers, (*gaps, *end), *rest)
    for closers, gaps in product(("AAA", "AAB", "ABA", "ABB"), product((0, 60), (2, 300), repeat=2)):
        for rest in product(product(FATES, repeat=3), (False, True), [False]):
            yield Story(closers, gaps, *rest)


def live(world, stories):
    """Returns each story's Case. The stories begin together, and equal steps are done in bulk."""
    org, cases, steps = world.org, {}, defaultdict(list)
    users = {"A": org.agents[0], "B": org.agents[1], "robot": org.automated_process, None: None}
    for story in stories:
        if not story.is_created_closed:
            [cases[story]] = org.create_cases(1)
        for step in story.steps():
            steps[step].append(story)
    world.let_pass(seconds=20)
    began = world.now
    for (second, _, action, user), due in sorted(steps.items(), key=lambda item: item[0][:2]):
        at = began + timedelta(seconds=second)
        if at > world.now:
            world.let_pass(seconds=(at - world.now).total_seconds(), step=7)
        if action == "create":
            cases |= zip(due, org.create_cases(len(due), by=users[user], at=at, status="Closed"), strict=True)
        elif action == "send":
            for start in range(0, len(due), 100):
                world.send_message([cases[story] for story in due[start : start + 100]]).raise_for_status()
        else:
            getattr(org, action)([cases[story] for story in due], users[user], at)
    world.let_pass(minutes=12, step=7)
    return began, cases


@on_sqlite
@pytest.mark.parametrize("skew", [0, -3, 3])
@pytest.mark.parametrize("stamps", [True, False])
def test_every_story_gives_its_closures_and_their_agents(world, stamps, skew):
    stories = list(every_story())
    stories = Random(f"{stamps} {skew}").sample(stories, SAMPLE) if SAMPLE else stories
    world.org.stamps, world.org.history_skew = stamps, timedelta(seconds=skew)
    world.start()
    began, cases = live(world, stories)

    letters, sent, dated = (
        dict(zip(world.org.agents, "AB", strict=False)),
        defaultdict(list),
        defaultdict(list),
    )
    for request in world.workforce.requests:
        sent[request.case_id].append(letters.get(request.agent_id, "?"))
    for callout in csv.DictReader(
        io.StringIO(world.command("callouts", "export", "--state", "delivered").out)
    ):
        second = (parse_time(callout["closed_at"]) - began.replace(microsecond=0)).total_seconds()
        dated[callout["case_id"]].append((letters.get(callout["agent_id"], "?"), second))

    def is_right(story):
        case, true = cases[story], sorted((user, second) for second, user in story.closures)
        if story.cannot_be_known:
            # A closure may be missed, but nobody is credited with more than they closed.
            return all(sent[case].count(user) <= story.closers.count(user) for user in "AB?")
        return (
            sorted(sent[case]) == sorted(story.closers)
            and len(dated[case]) == len(true)
            and all(
                user == found and abs(second - at) <= 4 * abs(skew)
                for (user, second), (found, at) in zip(true, sorted(dated[case]), strict=True)
            )
        )

    wrong = [f"{story} {sorted(dated[cases[story]])}" for story in stories if not is_right(story)]
    assert not wrong, f"{len(wrong)} of {len(stories)} stories:\n" + "\n".join(wrong[:12])
    assert world.callouts(state="held") == []
