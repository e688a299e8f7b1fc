"""Cases are closed, reopened and deleted, and their messages are sent, lost or delayed."""

from datetime import timedelta

from tests.months.story import REPEAT_WINDOW

# Salesforce gives a message up after this long.
MESSAGE_LIFE = timedelta(hours=24)


def close(story, dice, count=None):
    org = story.world.org
    cases = story.new_cases(count or dice.randint(1, 3), Priority=dice.choice(["High", "Medium"]))
    _close(story, dice, cases, dice.choice([*org.agents[:3] * 3, org.customer]))
    return True


def close_in_bulk(story, dice):
    return close(story, dice, 25)


def reopen_or_close_again(story, dice):
    org = story.world.org
    if not (cases := [case_id for case_id in story.case_names if case_id not in story.deleted]):
        return False
    case_id = dice.choice(cases[-4:])
    if org.case(case_id)["IsClosed"]:
        org.reopen(case_id, by=org.customer)
        story.tell(f"{story.case_names[case_id]} is reopened")
        story.live(dice.choice([5, 60]))
    if closes_again := dice.random() < 0.75:
        _close(story, dice, [case_id], dice.choice(org.agents[:4]))
    return closes_again


def repeat_closure(story, dice):
    """The same agent closes the Case again, within the window or outside it."""
    org = story.world.org
    closures = [
        each for each in story.closures.values() if not (each.by_customer or each.case_id in story.deleted)
    ]
    if not closures:
        return False
    last = closures[-1]
    if org.case(last.case_id)["IsClosed"]:
        org.reopen(last.case_id, by=org.customer)
        story.tell(f"{story.case_names[last.case_id]} is reopened")
    story.live(dice.choice([5, 5, 60, REPEAT_WINDOW]))
    _close(story, dice, [last.case_id], last.agent_id)
    return True


def delete_case(story, dice):
    """Only one whose closures a restore cannot take, since nothing could find those again."""
    cases = [
        case_id
        for case_id in story.case_names
        if all(map(story.known_successes, story.of_case(case_id))) and case_id not in story.deleted
    ]
    if not cases or story.backup:
        return False
    story.deleted.add(cases[-1])
    story.world.org.delete(cases[-1])
    story.tell(f"{story.case_names[cases[-1]]} is deleted")
    return True


def late_messages(story, dice=None):
    messages = [cases for at, cases in story.late_messages if story.world.now - at < MESSAGE_LIFE]
    for cases in messages:
        story.world.send_message(cases).raise_for_status()
        story.tell(f"a late message arrives for {_names(story, cases)}")
    story.late_messages.clear()
    return bool(messages)


def _close(story, dice, cases, agent_id):
    world = story.world
    story.close(cases, agent_id)
    who = story.who(agent_id)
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


def _names(story, cases):
    first, last = story.case_names[cases[0]], story.case_names[cases[-1]]
    return first if first == last else f"{first} to {last.split()[-1]}"
