"""Differences are planted in two months' exports. The audits find exactly those, and the fixes end them."""

import csv
import io
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, case_id, closed

MARCH, APRIL = ("2031-03-01", "2031-04-01"), ("2031-04-01", "2031-05-01")
AGENTS = [AGENT_A, AGENT_B]
FATES = ["fine"] * 8 + [
    "lacking",
    "doubled",
    "wrong_agent",
    "not_ours",
    "voided",
    "cancelled",
    "arrived",
    "timeout",
]


def audit(world, month, *options):
    """Returns the rows of the month's export, and the differences."""
    rows = [row for row in world.workforce.accepted if month[0] <= f"{row.arrived_at:%F}" < month[1]]
    lines = [f"{row.arrived_at},{row.case_id},{row.agent_id}" for row in rows]
    Path("month.csv").write_text("\n".join(["Received,Ticket,Employee", *lines]))
    ran = world.command("compare", "month.csv", "--since", month[0], "--until", month[1], "--csv", *options)
    return rows, list(csv.DictReader(io.StringIO(ran.out)))


def live_a_month(world, dice, closers):
    """Some Cases are closed in both months. Returns the differences that were planted."""
    api, planted = world.workforce, Counter()
    for number in dice.sample(range(1, 41), 28):
        agent, fate, case = dice.choice(AGENTS), dice.choice(FATES), case_id(number)
        if fate in ("cancelled", "arrived", "timeout"):
            api.script(Reply(422 if fate == "arrived" else 504, accepts=True))
        world.push(closed(number, world.now, agent))
        world.let_pass(seconds=10 if fate == "timeout" else 1)
        row = api.accepted[-1]
        if fate == "lacking":
            api.accepted.pop()
        elif fate == "wrong_agent":
            api.accepted[-1] = replace(row, agent_id=AGENTS[agent == AGENT_A])
        elif fate == "not_ours":
            api.accepted.append(replace(row, case_id=(case := case_id(1000 + number))))
        elif fate == "doubled":
            api.accepted.append(replace(row))
        elif fate in ("voided", "cancelled"):
            world.command("void" if fate == "voided" else "cancel", case, "--reason", "a test")
        closers[case_id(number), agent] += fate not in ("voided", "cancelled")
        if fate != "fine":
            planted["doubled" if fate == "timeout" else fate, case] += 1
    return planted


@pytest.mark.parametrize("seed", range(3))
def test_the_audits_find_what_was_planted_and_nothing_once_it_is_fixed(world, seed):
    dice, api, should_count = Random(seed), world.workforce, Counter()
    world.start(org=False)
    planted = {MARCH: live_a_month(world, dice, should_count)}
    world.skip(days=31)
    planted[APRIL] = live_a_month(world, dice, should_count)
    world.skip(hours=2)
    world.let_pass(seconds=6)

    for month in (MARCH, APRIL):
        rows, differences = audit(world, month, "--fix", "--yes")
        # An extra row for a Case that its agent also closed in the other month may be that closure's.
        extra = {case for kind, case in planted[month] if kind == "doubled"}
        kinds = ["doubled" if row["case_id"] in extra else row["difference"] for row in differences]
        assert Counter(zip(kinds, (row["case_id"] for row in differences), strict=True)) == planted[month]
        for row in differences:
            theirs = rows[int(row["their_row"]) - 2] if row["their_row"] else None
            if row["difference"] == "wrong_agent":
                theirs.agent_id = row["agent_id"]
            elif row["difference"] not in ("lacking", "arrived"):
                api.accepted[:] = [each for each in api.accepted if each is not theirs]
        world.let_pass(seconds=5)

    assert [audit(world, month)[1] for month in (MARCH, APRIL)] == [[], []]
    assert Counter((row.case_id, row.agent_id) for row in api.accepted) == +should_count
    report = world.command("report", "--since", MARCH[0], "--json").json()["counts"]
    assert report["delivered"] + report["late"] == len(api.accepted)
