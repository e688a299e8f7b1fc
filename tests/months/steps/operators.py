"""Operators pause sending, act on callouts, and start backfills."""

from datetime import timedelta
from random import Random

from app.core.times import iso
from tests.months.story import RETENTION_DAYS

# No void changes the totals of a day that retention has reached.
NOT_YET_FROZEN = timedelta(days=RETENTION_DAYS - 1)


def pause(story, dice):
    story.world.act("pause").raise_for_status()
    story.pauses.append((story.world.now, True))
    story.tell("an operator pauses")
    return True


def resume(story, dice=None):
    if not story.is_paused():
        return False
    story.world.act("resume").raise_for_status()
    story.pauses.append((story.world.now, False))
    story.tell("an operator resumes")
    return True


def resend(story, dice):
    return _act(story, dice, "resend", ("retrying", "failed", "held", "cancelled"), "resend")


def force(story, dice):
    return _act(story, dice, "force", ("delivered",), "resend", force=True)


def cancel(story, dice):
    return _act(story, dice, "cancel", ("pending", "retrying", "failed", "held"), "cancel")


def release_or_cancel(story, dice):
    action = dice.choice(["resend", "cancel"])
    return _act(story, dice, action, ("held",), action)


def mark_delivered(story, dice):
    """Only a closure that the API really has, as its owners would confirm."""
    states = ("retrying", "failed", "held", "cancelled")
    return _act(story, dice, "mark", states, "mark-delivered", only=_is_stored, reason="confirmed")


def settle_accounts(story):
    """As after a monthly audit: mark as delivered what the API has, and should count."""
    while _act(
        story, Random(0), "mark", ("failed", "held"), "mark-delivered", only=_is_stored, reason="audit"
    ):
        pass


def _is_stored(closure, callout):
    return not callout["delivered_at"] and any(request.accepted for request in closure.requests)


def void(story, dice):
    return _act(story, dice, "void", ("delivered",), "void", reason="a mistake")


def undo_void(story, dice):
    return _act(story, dice, "unvoid", ("voided",), "void", undo=True)


def backfill(story, dice):
    since = max(story.began_at, story.world.now - timedelta(days=dice.choice([1, 4])))
    ran = story.command("backfill", "--since", iso(since), "--yes")
    # It is refused for pruned time, beside another backfill, and while the org is down.
    if is_started := ran.code in (0, 130):
        story.backfills.append((story.world.now, since))
    said = ran.out.partition(",")[0] if is_started else ran.err.strip()
    story.tell(f"an operator backfills since {story.when(since)}: {said}")
    return is_started


def _act(story, dice, action, states, route, only=lambda closure, callout: True, **body):
    callouts = {
        closure: callout
        for callout in story.world.callouts()
        if (callout["state"] in states or (callout["voided"] and "voided" in states))
        and (closure := story.of_callout(callout))
        and only(closure, callout)
        and (route not in ("void", "mark-delivered") or story.world.now - closure.at < NOT_YET_FROZEN)
    }
    if not callouts:
        return False
    closure = dice.choice(sorted(callouts, key=str))
    if not story.world.act(f"callouts/{callouts[closure]['id']}/{route}", **body).is_success:
        return False
    # Resending a callout that is waiting only sends it sooner. The rules and its five attempts still apply.
    if action == "resend" and callouts[closure]["state"] == "retrying":
        action = "hasten"
    if action == "unvoid":
        # As the plan asks, the API's owners put back what they had removed.
        story.removed -= set(map(id, closure.requests))
    closure.actions.append((story.world.now, action))
    story.tell(f"an operator {action}s {closure}")
    return True
