"""What a seed stands for: months with a few closures and many faults, or one bad day at the full load."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from tests.months.steps.cases import (
    close,
    close_in_bulk,
    delete_case,
    late_messages,
    reopen_or_close_again,
    repeat_closure,
)
from tests.months.steps.operators import (
    backfill,
    cancel,
    force,
    mark_delivered,
    pause,
    release_or_cancel,
    resend,
    resume,
    undo_void,
    void,
)
from tests.months.steps.outages import API_FAULTS, bad_case, break_api, break_org, mend_api, mend_org
from tests.months.steps.processes import (
    RESTORE_OF_SENT_CALLOUT,
    add_worker,
    back_up,
    correct_clock,
    crash_and_restart,
    days_pass,
    kill_worker,
    restore,
    step_clock,
    switch_off,
)
from tests.months.steps.settings import change_back, change_setting, set_hold_above, set_repeat_window
from tests.support.bad_days import DAYS, MINUTE, Day

LENGTH = 18
# Seconds that pass after a step.
RESTS = (1, 1, 3, 10, 40, 40, 150, 330)

TRAFFIC = [close, reopen_or_close_again, late_messages]
FAULTS = [
    [close_in_bulk],
    [break_api, break_api, mend_api],
    [break_api, bad_case, mend_api],
    [break_org, mend_org, delete_case],
    [kill_worker, add_worker],
    [step_clock, correct_clock],
    [switch_off, days_pass],
    [back_up, restore, restore],
    [change_setting, change_back, backfill],
    [pause, resume],
    [resend, force, cancel],
    [break_api, mark_delivered, cancel],
    [set_hold_above, change_back, release_or_cancel],
    [set_repeat_window, change_back, repeat_closure],
    [void, void, undo_void],
]
# What may disturb steady traffic. Each step comes with the seconds that pass before the next.
DISTURBANCES = [
    [(add_worker, 20), (kill_worker, 20), (kill_worker, 0)],
    [(crash_and_restart, 7)] * 20,
    [(back_up, 70), (restore, 0)],
    [(pause, 80), (resume, 0)],
]

ORG_FAULT_IS_MET = "a call to Salesforce fails"
# Everything that a run can cover. A step is covered only if it really acts.
KINDS = {
    *(step.__name__ for group in (TRAFFIC, *FAULTS) for step in group),
    *(f"{step.__name__} in steady traffic" for group in DISTURBANCES for step, _ in group),
    *(f"the API {fault}" for fault in API_FAULTS),
    *(day.title for day in DAYS.values()),
    RESTORE_OF_SENT_CALLOUT,
    ORG_FAULT_IS_MET,
}


class Step(NamedTuple):
    act: Callable
    # The seed of the step's own dice, so that dropping one step does not change the others.
    dice: str
    rest: float


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    day: Day | None = None
    outlives_retention: bool = False


def plan(seed):
    """Every fourth seed is a bad day."""
    return _bad_day(seed) if seed % 4 == 3 else _months(seed)


def _months(seed):
    """A seed uses only some of the faults, so that each has room to show."""
    dice = Random(seed)
    chosen = dice.sample(FAULTS, dice.randint(2, 4))
    acts = [*TRAFFIC, *(step for group in chosen for step in group)]
    steps = [Step(dice.choice(acts), f"{seed} {number}", dice.choice(RESTS)) for number in range(LENGTH)]
    return Plan(steps, outlives_retention=seed % 3 == 0)


def _bad_day(seed):
    """The days come in rounds: short, short and disturbed, whole, and whole and disturbed."""
    round_number, day_number = divmod(seed // 4, len(DAYS))
    day, dice = list(DAYS.values())[day_number], Random(seed)
    if round_number % 4 < 2:
        day = _shortened(day)
    timed = []
    for group in dice.sample(DISTURBANCES, 2) if round_number % 2 else []:
        timed += [(_wait, dice.uniform(0.05, 0.3) * day.length), *group]
    return Plan([Step(act, f"{seed} {number}", rest) for number, (act, rest) in enumerate(timed)], day)


def _shortened(day):
    """The day at a third of its length. The load and the API's speed stay the same."""
    fault = day.fault
    if fault:
        fault = replace(fault, start=fault.start / 3, length=max(fault.length / 3, MINUTE / 2))
    return replace(day, length=day.length / 3, backlog=day.backlog // 3, fault=fault)


def _wait(story, dice):
    return False


def mend_everything(story):
    story.world.workforce.failing_ids.clear()
    for step in (mend_api, mend_org, correct_clock, change_back, resume, late_messages):
        step(story)
    story.tell("all faults have ended")
