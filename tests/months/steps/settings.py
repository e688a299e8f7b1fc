"""A setting is changed, either at once or in a rollout, and is changed back."""

from tests.months.steps.cases import close, repeat_closure
from tests.months.steps.operators import backfill
from tests.months.story import HOLD_ABOVE, REPEAT_WINDOW


def change_setting(story, dice):
    name, value = dice.choice(
        [
            ("ignored_agents", story.world.org.agents[0]),
            ("start_at", "2072-03-03"),
            ("case_filter", "Priority = 'High'"),
            ("workforce_encoding", "json"),
            ("hold_above", HOLD_ABOVE),
            ("repeat_window", REPEAT_WINDOW),
        ]
    )
    return _set(story, dice, name, value)


def set_hold_above(story, dice):
    _set(story, dice, "hold_above", HOLD_ABOVE)
    close(story, dice, dice.randint(2, HOLD_ABOVE + 1))
    return True


def set_repeat_window(story, dice):
    _set(story, dice, "repeat_window", REPEAT_WINDOW)
    close(story, dice, 1)
    return repeat_closure(story, dice)


def _set(story, dice, name, value):
    if story.world.settings.get(name) == value:
        return False
    story.tell(f"{name.upper()} is set to {'agent 1' if name == 'ignored_agents' else value}")
    story.ever_set.add(name)
    _roll_out(story, dice, {name: value})
    story.begin("setting")
    return True


def change_back(story, dice=None):
    if "setting" not in story.faults:
        return False
    story.tell("the setting is taken out")
    _roll_out(story, dice, {})
    story.end("setting")
    if dice and dice.random() < 0.5:
        story.live(1)
        backfill(story, dice)
    return True


def _roll_out(story, dice, changes):
    if dice and changes and dice.random() < 0.3:
        story.tell("a worker has it, beside the old ones")
        story.world.add_worker(**changes)
        story.live(1)
        close(story, dice)
        story.live(40)
    story.start(**changes)
