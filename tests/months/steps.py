"""What can happen to the service. Each step takes the story and its own dice, and tells what it did."""

from datetime import timedelta
from random import Random

from app.core.times import iso, span
from app.simulator import Reply
from tests.months.story import HOLD_ABOVE, REPEAT_WINDOW, SETTINGS, Closure

LENGTH = 18
# Seconds that pass after a step.
RESTS = (1, 1, 3, 10, 40, 40, 150, 330)
# Salesforce gives a message up after this long.
MESSAGE_LIFE = timedelta(hours=24)
# No void changes the totals of a day that retention has reached.
NOT_YET_FROZEN = timedelta(days=SETTINGS["retention_days"] - 1)


def plan(seed):
    """(step, the seed of its dice). A seed uses only some of the faults, so that each has room to show."""
    dice = Random(seed)
    chosen = dice.sample(FAULTS, dice.randint(2, 4))
    steps = [*TRAFFIC, *(step for group in chosen for step in group)]
    return [(dice.choice(steps), f"{seed} {number}") for number in range(LENGTH)]


def take(story, step, seed):
    dice = Random(seed)
    rest = dice.choice(RESTS)
    step(story, dice)
    story.live(rest)


# Cases and their messages


def close(story, dice, count=None):
    org = story.world.org
    cases = org.create_cases(count or dice.randint(1, 3), Priority=dice.choice(["High", "Medium"]))
    for case_id in cases:
        story.case_names[case_id] = f"Case {len(story.case_names) + 1}"
    _close(story, dice, cases, dice.choice([*org.agents[:3] * 3, org.customer]))


def close_in_bulk(story, dice):
    close(story, dice, 25)


def reopen_or_close_again(story, dice):
    org = story.world.org
    if not (cases := [case_id for case_id in story.case_names if case_id not in story.deleted]):
        return
    case_id = dice.choice(cases[-4:])
    if org.case(case_id)["IsClosed"]:
        org.reopen(case_id, by=org.customer)
        story.tell(f"{story.case_names[case_id]} is reopened")
        story.live(dice.choice([5, 60]))
    if dice.random() < 0.75:
        _close(story, dice, [case_id], dice.choice(org.agents[:4]))


def repeat_closure(story, dice):
    """The same agent closes the Case again, within the window or outside it."""
    org = story.world.org
    closures = [
        each for each in story.closures.values() if not (each.by_customer or each.case_id in story.deleted)
    ]
    if not closures:
        return
    last = closures[-1]
    if org.case(last.case_id)["IsClosed"]:
        org.reopen(last.case_id, by=org.customer)
        story.tell(f"{story.case_names[last.case_id]} is reopened")
    story.live(dice.choice([5, 5, 60, REPEAT_WINDOW]))
    _close(story, dice, [last.case_id], last.agent_id)


def delete_case(story, dice):
    """Only one whose closures a restore cannot take, since nothing could find those again."""
    cases = [
        case_id
        for case_id in story.case_names
        if all(map(story.known_successes, story.of_case(case_id))) and case_id not in story.deleted
    ]
    if cases and not story.backup:
        story.deleted.add(cases[-1])
        story.world.org.delete(cases[-1])
        story.tell(f"{story.case_names[cases[-1]]} is deleted")


def late_messages(story, dice=None):
    for queued_at, cases in story.late_messages:
        if story.world.now - queued_at < MESSAGE_LIFE:
            story.world.send_message(cases).raise_for_status()
            story.tell(f"a late message arrives for {_names(story, cases)}")
    story.late_messages.clear()


def _close(story, dice, cases, agent_id):
    world = story.world
    world.org.close(cases, agent_id)
    who = _who(story, agent_id)
    for case in map(world.org.case, cases):
        name = f"{who}'s closure of {story.case_names[case['Id']]}"
        if earlier := sum(each.agent_id == agent_id for each in story.of_case(case["Id"])):
            name += f" (number {earlier + 1})"
        story.closures[case["Id"], agent_id, case["ClosedDate"]] = Closure(
            case["Id"], agent_id, case["ClosedDate"], name, agent_id == world.org.customer, case["Priority"]
        )
    fate = dice.choice(["sent"] * 5 + ["lost", "late", "repeated"]) if world.is_running else "late"
    if fate in ("sent", "repeated"):
        world.send_message(cases).raise_for_status()
    else:
        story.begin("message")
    if fate in ("late", "repeated"):
        story.late_messages.append((world.now, cases))
    story.tell(
        f"{who} closes {_names(story, cases)}" + ("" if fate == "sent" else f"; the message is {fate}")
    )


def _who(story, user_id):
    agents = story.world.org.agents
    return f"agent {agents.index(user_id) + 1}" if user_id in agents else "a customer"


def _names(story, cases):
    first, last = story.case_names[cases[0]], story.case_names[cases[-1]]
    return first if first == last else f"{first} to {last.split()[-1]}"


# The API and the org

API_FAULTS = {
    "answers 500": {"outage": "500"},
    "answers 503": {"outage": "503"},
    "answers 410": {"outage": "410"},
    "rejects each request": {"outage": "422"},
    "hangs": {"outage": "hang"},
    "stores each request, and then answers 502": {"success": Reply(502)},
    "stores each request, and answers too late": {"success": Reply(delay_seconds=45)},
    "takes 20 s": {"success": Reply(delay_seconds=20)},
    "gives no key": {"success": Reply(200, {"success": True})},
}


def break_api(story, dice):
    fault = dice.choice(list(API_FAULTS))
    vars(story.world.workforce).update({"outage": None, "success": Reply()} | API_FAULTS[fault])
    story.tell(f"the API {fault}")
    if dice.random() < 0.5:
        close(story, dice)


def mend_api(story, dice=None):
    api = story.world.workforce
    if api.outage or api.success != Reply():
        api.outage, api.success = None, Reply()
        story.tell("the API is well")


def bad_case(story, dice):
    close(story, dice, 1)
    case_id = list(story.case_names)[-1]
    story.world.workforce.failing_ids.add(case_id)
    story.tell(f"the API answers 500 for {story.case_names[case_id]}")


def break_org(story, dice):
    org = story.world.org
    org.outage, org.validation_rule, told = dice.choice(
        [("503", None, "is down"), ("lock", None, "has its rows locked"), (None, "No", "refuses saves")]
    )
    story.begin("org")
    story.tell(f"the org {told}")


def mend_org(story, dice=None):
    if "org" in story.faults:
        story.world.org.outage = story.world.org.validation_rule = None
        story.end("org")
        story.tell("the org is well")


# Processes and time


def kill_worker(story, dice):
    world = story.world
    _with_requests_out(story, dice)
    story.note_deaths(story.settings_of_workers())
    world.kill(dice.choice(world.workers))
    story.tell("a worker dies")
    if not world.workers:
        story.live(dice.choice([1, 1, 100]))
        add_worker(story)


def add_worker(story, dice=None):
    if len(story.world.workers) < 2:
        story.world.add_worker()
        story.tell("a worker starts")


def step_clock(story, dice):
    _with_requests_out(story, dice)
    length = dice.choice([timedelta(seconds=5), timedelta(seconds=70), timedelta(days=365)])
    way = dice.choice([1, -1])
    story.world.clocks.skew = way * length
    story.begin("clock")
    story.steady_since = story.lived
    story.tell(f"the service's clock is {span(length)} {'ahead' if way > 0 else 'behind'}")


def correct_clock(story, dice=None):
    if "clock" in story.faults:
        story.world.clocks.skew = timedelta()
        story.end("clock")
        story.steady_since = story.lived
        story.tell("the clock is right")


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


def days_pass(story, dice):
    story.world.stop()
    length = timedelta(days=dice.choice([1, 1, 4, 4, 8, 40]))
    story.skip(length)
    story.restart()
    story.tell(f"{span(length)} have passed")


def _with_requests_out(story, dice):
    api = story.world.workforce
    if dice.random() < 0.5:
        usual, api.latency = api.latency, 20
        close(story, dice)
        story.live(1)
        api.latency = usual
        story.tell(f"requests out: {api.in_flight}")


# Backups


def back_up(story, dice):
    _with_requests_out(story, dice)
    story.backup = story.world.now, story.world.snapshot(), story.settings_of_workers()
    story.tell("a snapshot is taken")


def restore(story, dice):
    world = story.world
    if not story.backup:
        return back_up(story, dice)
    taken_at, copy, settings = story.backup
    story.note_deaths(settings)
    world.restore(copy)
    # A restore takes some minutes. One that takes less than a minute needs `caserelay restore`.
    story.skip(timedelta(minutes=dice.choice([5, 1500])))
    story.forgotten.append((taken_at, world.now))
    story.begin("message")
    story.ended["restore"] = story.lived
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
        return story.restart()
    story.tell("the snapshot is restored, with `caserelay restore`")
    assert story.command("restore").code == 0
    story.pauses.append((world.now, True))
    story.restart()
    story.live(10)
    return resume(story)


# Settings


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
    _set(story, dice, name, value)


def set_hold_above(story, dice):
    _set(story, dice, "hold_above", HOLD_ABOVE)
    close(story, dice, dice.randint(2, HOLD_ABOVE + 1))


def set_repeat_window(story, dice):
    _set(story, dice, "repeat_window", REPEAT_WINDOW)
    close(story, dice, 1)
    # Times have whole seconds, and a reopen in the second of the close is not taken to follow it.
    story.live(1)
    repeat_closure(story, dice)


def _set(story, dice, name, value):
    if story.world.settings.get(name) == value:
        return
    story.tell(f"{name.upper()} is set to {'agent 1' if name == 'ignored_agents' else value}")
    story.ever_set.add(name)
    _roll_out(story, dice, {name: value})
    story.begin("setting")


def change_back(story, dice=None):
    if "setting" in story.faults:
        story.tell("the setting is taken out")
        _roll_out(story, dice, {})
        story.end("setting")
        if dice and dice.random() < 0.5:
            story.live(1)
            backfill(story, dice)


def _roll_out(story, dice, changes):
    if dice and changes and dice.random() < 0.3:
        story.tell("a worker has it, beside the old ones")
        story.world.add_worker(**changes)
        story.live(1)
        close(story, dice)
        story.live(40)
    story.start(**changes)


# Operators


def pause(story, dice):
    story.world.act("pause").raise_for_status()
    story.pauses.append((story.world.now, True))
    story.tell("an operator pauses")


def resume(story, dice=None):
    if story.is_paused():
        story.world.act("resume").raise_for_status()
        story.pauses.append((story.world.now, False))
        story.tell("an operator resumes")


def resend(story, dice):
    _act(story, dice, "resend", ("retrying", "failed", "held", "cancelled"), "resend")


def force(story, dice):
    _act(story, dice, "force", ("delivered",), "resend", force=True)


def cancel(story, dice):
    _act(story, dice, "cancel", ("pending", "retrying", "failed", "held"), "cancel")


def release_or_cancel(story, dice):
    action = dice.choice(["resend", "cancel"])
    _act(story, dice, action, ("held",), action)


def void(story, dice):
    _act(story, dice, "void", ("delivered",), "void", reason="a mistake")


def undo_void(story, dice):
    _act(story, dice, "unvoid", ("voided",), "void", undo=True)


def backfill(story, dice):
    since = max(story.began_at, story.world.now - timedelta(days=dice.choice([1, 4])))
    ran = story.command("backfill", "--since", iso(since), "--yes")
    # It is refused for pruned time, beside another backfill, and while the org is down.
    if is_started := ran.code in (0, 130):
        story.backfills.append((story.world.now, since))
    said = ran.out.partition(",")[0] if is_started else ran.err.strip()
    story.tell(f"an operator backfills since {story.when(since)}: {said}")


def _act(story, dice, action, states, route, **body):
    callouts = {
        closure: callout["id"]
        for callout in story.world.callouts()
        if (callout["state"] in states or (callout["voided"] and "voided" in states))
        and (closure := story.of_callout(callout))
        and (route != "void" or story.world.now - closure.at < NOT_YET_FROZEN)
    }
    if callouts:
        closure = dice.choice(sorted(callouts, key=str))
        if story.world.act(f"callouts/{callouts[closure]}/{route}", **body).is_success:
            closure.actions.append((story.world.now, action))
            story.tell(f"an operator {action}s {closure}")


def mend_everything(story):
    story.world.workforce.failing_ids.clear()
    for step in (mend_api, mend_org, correct_clock, change_back, resume, late_messages):
        step(story)
    story.tell("all faults have ended")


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
    [set_hold_above, change_back, release_or_cancel],
    [set_repeat_window, change_back, repeat_closure],
    [void, void, undo_void],
]
