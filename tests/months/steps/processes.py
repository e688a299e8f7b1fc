"""Workers die, the clock goes wrong, the service is switched off, and its database is restored."""

from datetime import timedelta

from app.core.times import span
from tests.months.accounts import apply_corrections
from tests.months.steps.cases import close
from tests.months.steps.operators import resume

# Only the wait for receipts keeps such a callout from being sent a second time.
RESTORE_OF_SENT_CALLOUT = "a restore brings back a callout that was sent after the snapshot"


def kill_worker(story, dice):
    world = story.world
    _with_requests_out(story, dice)
    story.note_deaths(story.settings_of_workers())
    had_requests_out = bool(world.workforce.in_flight)
    world.kill(dice.choice(world.workers))
    story.tell("a worker dies")
    if not world.workers:
        story.live(dice.choice([1, 1, 100]))
        add_worker(story)
    return had_requests_out


def crash_and_restart(story, dice):
    """Every worker dies, and a new one starts at once."""
    story.note_deaths(story.settings_of_workers())
    story.world.kill(*story.world.workers)
    story.world.add_worker()
    story.tell("the worker crashes, and is restarted")
    return True


def add_worker(story, dice=None):
    if len(story.world.workers) >= 2:
        return False
    story.world.add_worker()
    story.world.let_pass(seconds=0)
    story.tell("a worker starts")
    return True


def step_clock(story, dice):
    _with_requests_out(story, dice)
    length = dice.choice([timedelta(seconds=5), timedelta(seconds=70), timedelta(days=365)])
    way = dice.choice([1, -1])
    story.world.clocks.skew = way * length
    story.begin("clock")
    story.steady_since = story.lived
    story.tell(f"the service's clock is {span(length)} {'ahead' if way > 0 else 'behind'}")
    return True


def correct_clock(story, dice=None):
    if "clock" not in story.faults:
        return False
    story.world.clocks.skew = timedelta()
    story.end("clock")
    story.steady_since = story.lived
    story.tell("the clock is right")
    return True


def switch_off(story, dice):
    how = dice.choice(["stopped", "killed"])
    if how == "stopped":
        story.world.stop()
    else:
        story.note_deaths(story.settings_of_workers())
        story.world.kill()
    story.tell(f"the service is {how}")
    story.skip(timedelta(hours=dice.choice([1, 50])))
    close(story, dice)
    story.skip(timedelta(hours=dice.choice([1, 30])))
    story.restart()
    story.tell("the service starts")
    return True


def days_pass(story, dice):
    # The list of corrections is sent on before retention can take its callouts.
    apply_corrections(story)
    story.world.stop()
    length = timedelta(days=dice.choice([1, 1, 4, 4, 8, 40]))
    story.skip(length)
    story.restart()
    story.tell(f"{span(length)} have passed")
    return True


def _with_requests_out(story, dice):
    api = story.world.workforce
    # Steady traffic has requests out already, and its day sets the API's speed.
    if dice.random() < 0.5 and not story.traffic:
        usual, api.latency = api.latency, 20
        close(story, dice)
        story.live(1)
        api.latency = usual
        story.tell(f"requests out: {api.in_flight}")


def back_up(story, dice):
    _with_requests_out(story, dice)
    queued = [callout for state in ("pending", "retrying") for callout in story.world.callouts(state=state)]
    waiting = [] if story.is_paused() else [story.of_callout(each) for each in queued if not each["sending"]]
    story.backup = story.world.now, story.world.snapshot(), story.settings_of_workers(), waiting
    story.tell("a snapshot is taken")
    return True


def restore(story, dice):
    world = story.world
    if not story.backup:
        back_up(story, dice)
        return False
    taken_at, copy, settings, waiting = story.backup
    story.note_deaths(settings)
    world.restore(copy)
    # A restore takes some minutes. One that takes less than a minute needs `caserelay restore`.
    story.skip(timedelta(minutes=dice.choice([5, 1500])))
    story.forgotten.append((taken_at, world.now))
    story.begin("message")
    story.ended["restore"] = story.lived
    story.restores.append(story.lived)
    for closure in story.closures.values():
        _, receipt = story.on_case(closure.case_id)
        # The receipt of a later closure that the database sent itself says nothing of this one.
        closure.had_receipt = any(
            each.at == receipt and (each is closure or not story.known_successes(each))
            for each in story.of_case(closure.case_id)
            if each.at >= closure.at
        )
    story.skip(timedelta(seconds=1))
    if dice.random() < 0.5:
        story.tell("the snapshot is restored, with no command")
        if any(closure.had_receipt for closure in waiting):
            story.covered.add(RESTORE_OF_SENT_CALLOUT)
        story.restart()
        return True
    story.tell("the snapshot is restored, with `caserelay restore`")
    assert story.command("restore").code == 0
    story.pauses.append((world.now, True))
    story.restart()
    story.live(10)
    resume(story)
    return True
