"""Judges a run from outside: by the org, the workforce API, the operator API and commands. It reads no table.

Each check yields a sentence for each fault that it finds. An excuse is one that the docs state.
"""

import re
from collections import Counter, defaultdict
from datetime import timedelta

from tests.months.story import HOLD_ABOVE, RETENTION_DAYS, key_given, may_be_counted
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN, STORAGE_KEY

MOST_COUNTED = 5
RETENTION = timedelta(days=RETENTION_DAYS)
GIVE_UP_AFTER = timedelta(days=3)
DEADLINE = timedelta(days=1)
HOUR = timedelta(hours=1)
# The problem `held` names this many agents at most.
NAMED = 3


# When a request arrives


def of_request(story, request):
    closure = story.find(request.case_id, request.agent_id, request.fields["at"])
    if closure is None or closure.by_customer:
        yield f"G3: {story.case_names[request.case_id]} is sent for a closure that no agent made"
        return
    for check in (_within_the_limit, _not_after_a_success, _five_at_most, _wanted, _keyed_rightly):
        yield from check(story, closure, request)
    closure.requests.append(request)


def _within_the_limit(story, closure, request):
    others = [each for each in story.world.workforce.open_requests if each is not request]
    if len(others) >= story.settings.max_running_jobs:
        yield f"G4: {len(others) + 1} requests are open at once"
    if any(each is earlier for each in others for earlier in closure.requests):
        yield f"G4: {closure} is sent again while its request is still out"


def _not_after_a_success(story, closure, request):
    if not closure.successes:
        return
    last = closure.successes[-1].answered_at
    if story.last_action(closure, "force") > last:
        return
    if story.remembers(last):
        yield f"G6: {closure} is sent again after a success"
    elif story.last_action(closure, "resend") < last:
        if story.known_successes(closure):
            yield f"G6: a forced resend of {closure} is repeated after a restore"
        elif closure.had_receipt:
            yield f"G6: {closure} is sent again after a restore, though its Case has the receipt"


def _five_at_most(story, closure, request):
    since = story.last_action(closure, "resend", "force")
    earlier = [each for each in story.known_requests(closure) if each.arrived_at > since]
    if sum(map(may_be_counted, earlier)) >= MOST_COUNTED:
        yield f"G10: {closure} gets a sixth request that the API may count"


def _wanted(story, closure, request):
    if story.is_paused():
        yield f"{closure} is sent during a pause"
    if story.is_cancelled(closure):
        yield f"{closure} is sent though an operator cancelled it"
    if story.last_action(closure, "mark") > story.last_action(closure, "force"):
        yield f"G6: {closure} is sent though an operator marked it as delivered"
    everyone = story.settings_of_workers()
    is_json = request.headers["Content-Type"].startswith("application/json")
    if any((settings.workforce_encoding == "json") != is_json for settings in everyone):
        yield f"{closure} is sent in an encoding that a live worker does not have"
    is_spared = (
        any(map(may_be_counted, closure.requests))
        or story.last_action(closure, "resend", "force") > story.began_at
    )
    for settings in [] if is_spared else everyone:
        if closure.is_left_out_by(settings) and not (settings.start_at and story.backfills):
            yield f"{closure} is sent though the settings leave it out"
        if settings.repeat_window:
            yield from _no_repeat(story, closure)
        if settings.hold_above:
            yield from _no_mass_close(story, closure)


def _no_repeat(story, closure):
    for twin in story.twins_in_window(closure):
        if _went_by_itself(story, twin) and not story.is_voided(twin):
            yield f"{closure} is sent within REPEAT_WINDOW of {twin}"


def _no_mass_close(story, closure):
    # Backfills are exempt, and what is pruned cannot be counted.
    live = [
        each
        for each in story.closures.values()
        if (each is closure or _went_by_itself(story, each))
        and not any(since <= each.at <= at for at, since in story.backfills)
        and story.world.now - each.at < RETENTION
    ]
    if closure in live and (count := _busiest_hour(closure, live)) > HOLD_ABOVE:
        yield f"{closure} makes {count} of its agent's within an hour that go without an operator"


def _went_by_itself(story, closure):
    is_untouched = story.last_action(closure, "resend", "cancel") == story.began_at
    return is_untouched and any(map(may_be_counted, story.known_requests(closure)))


def _busiest_hour(closure, closures):
    """The most of these that its agent has in an hour that it is in."""
    times = [each.at for each in closures if each.agent_id == closure.agent_id]
    starts = {start for start in times if start <= closure.at < start + HOUR}
    return max(sum(start <= at < start + HOUR for at in times) for start in starts)


def _keyed_rightly(story, closure, request):
    known = story.known_requests(closure)
    for earlier in known:
        if earlier.idempotency_key == request.idempotency_key and earlier.body != request.body:
            yield f"{closure} is sent with another body under the same Idempotency-Key"
    if known:
        last = known[-1]
        is_repeat = may_be_counted(last) and story.last_action(closure, "force") < last.arrived_at
        if is_repeat and last.body == request.body and last.idempotency_key != request.idempotency_key:
            yield f"{closure} is repeated under a new Idempotency-Key, though the API may have counted it"


# After each step


def of_records(story, view):
    for closure in story.closures.values():
        callouts, requests = view.callouts(closure), story.known_requests(closure)
        if sum(callout["state"] != "cancelled" for callout in callouts) > 1:
            yield f"G2: {closure} has {len(callouts)} callouts"
        attempts = sum(callout["attempt_count"] for callout in callouts)
        may_be_pruned = not callouts and story.world.now - closure.at > RETENTION
        if attempts < len(requests) and not may_be_pruned:
            yield f"G5: {closure} has {len(requests)} requests, and {attempts} attempts on record"
        if view.state(closure) == "delivered" and not any(request.accepted for request in closure.requests):
            yield f"G1: {closure} is shown as delivered, and the API does not have it"
        if view.state(closure) == "failed" and not _may_fail(story, closure):
            statuses = [request.status for request in requests]
            yield f"{closure} has failed too soon, after the replies {statuses}"
        if callouts and any(callout["voided"] for callout in callouts) != story.is_voided(closure):
            yield f"{closure} is {'not ' * story.is_voided(closure)}shown as voided"
        yield from _held_rightly(story, view, closure)


def _held_rightly(story, view, closure):
    if closure in view.too_many:
        is_mass_close = _busiest_hour(closure, story.closures.values()) > HOLD_ABOVE
        if not (is_mass_close and "hold_above" in story.ever_set):
            yield f"{closure} is held as too_many, and is not"
        if story.last_action(closure, "resend", "force") > story.began_at:
            yield f"{closure} is held as too_many, though an operator released it"
    elif held_at := max(filter(story.remembers, closure.seen_held), default=None):
        # A rule may leave it out. After a restore, a receipt may show that it was delivered.
        is_left_out = closure.left_out_at and closure.left_out_at >= held_at
        has_gone_before = len(closure.requests) > len(story.known_requests(closure))
        is_decided = story.last_action(closure, "resend", "cancel", "mark") >= held_at
        state = view.state(closure)
        if not (
            is_decided or is_left_out or state == "held" or (has_gone_before and state in ("delivered", None))
        ):
            yield f"{closure} was held as too_many, and is {state} without an operator"


def _may_fail(story, closure):
    requests = story.known_requests(closure)
    # A reply that came after the snapshot is unknown to the restored database.
    unknown = [each for each in requests if may_be_counted(each) or not story.remembers(each.answered_at)]
    is_rejected = any(request.status == 422 for request in requests)
    return is_rejected or len(unknown) >= MOST_COUNTED or story.world.now - closure.at > GIVE_UP_AFTER


# Once the faults have ended


def of_outcome(story, view):
    """What is still to be done. It is a fault if it lasts for six hours."""
    for closure in story.closures.values():
        state = view.state(closure)
        if state in ("pending", "retrying"):
            yield f"G11: {closure} is still {state}"
        elif state in ("failed", "held"):
            if state not in view.problems:
                yield f"G11: {closure} is {state}, and no problem says so"
            if state == "held" and not (closure in view.too_many or _may_be_held(story, closure)):
                yield f"G11: {closure} is held: {view.callouts(closure)[0]['reason']}"
        elif _is_owed(story, closure):
            yield f"G1: {closure} was never delivered; its callout is {state or 'not there'}"
    for case_id in story.case_names:
        yield from _has_its_key(story, case_id)
    yield from _mass_closes_are_named(view)


def _mass_closes_are_named(view):
    held, summary = Counter(closure.agent_id for closure in view.too_many), view.problems.get("held", "")
    named = [agent for agent, count in held.items() if re.search(rf"{agent}[^.]* {count} held", summary)]
    if len(named) < min(len(held), NAMED):
        yield f'G11: {dict(held)} are held as too_many, and the problem says "{summary}"'


def _may_be_held(story, closure):
    """A forced resend from before a gap, or a closure under a later one's receipt that we do not know."""
    later = [each for each in story.of_case(closure.case_id) if each.at > closure.at and each.successes]
    return story.last_action(closure, "force") > story.began_at or bool(later and story.forgotten)


def _is_owed(story, closure):
    if closure.by_customer or closure.successes or story.is_cancelled(closure) or story.is_marked(closure):
        return False
    # A mark outlives a restore if its receipt was written.
    if _was_marked(closure) and story.on_case(closure.case_id)[1] == closure.at:
        return False
    return closure.left_out_at is None or any(
        story.remembers(at) and at > closure.left_out_at and since <= closure.at
        for at, since in story.backfills
    )


def _has_its_key(story, case_id):
    closures, (key, receipt) = story.of_case(case_id), story.on_case(case_id)
    if story.world.org.case(case_id)["OwnerId"] != story.world.org.queue_id:
        yield f"G7: {story.case_names[case_id]} has a new owner"
    delivered = [closure for closure in closures if story.known_successes(closure)]
    if not delivered or case_id in story.deleted:
        return
    latest = delivered[-1]
    if receipt is None or receipt < latest.at:
        yield f"G7: {latest} was delivered, and its Case lacks the receipt"
    # A success that a restore took from the database may have reached the Case first.
    last = story.known_successes(latest)[-1]
    allowed = [each for each in latest.successes if each.arrived_at >= last.arrived_at]
    allowed += [each for closure in closures if closure.at > latest.at for each in closure.successes]
    keys = list(map(key_given, allowed))
    # A later closure that an operator marked is the latest delivered one, and it has no key.
    keys += [None for closure in closures if closure.at > latest.at and story.is_marked(closure)]
    if None not in keys and key not in keys:
        yield f"G7: {latest} was delivered, and its Case has {'an older' if key else 'no'} key"


def of_report(story, view):
    first_day = story.began_at.date().isoformat()
    report = story.command("report", "--since", first_day, "--by", "agent", "--json").json()
    rows = defaultdict(Counter, {row["agent_id"]: Counter(row) for row in report["agents"]})
    if report["total"] != len(story.closures) or report["counts"]["missing"]:
        counts = {name: count for name, count in report["counts"].items() if count}
        yield f"the org has {len(story.closures)} closures, and the report has {counts}"
    for number, agent_id in enumerate(story.world.org.agents, 1):
        row = rows[agent_id]
        closures = [each for each in story.closures.values() if each.agent_id == agent_id]
        if row["voided"] != (voided := sum(map(story.is_voided, closures))):
            yield f"{voided} of agent {number}'s closures are voided, and the report says {row['voided']}"
        got = [
            each for each in closures if (each.successes or _was_marked(each)) and not story.is_voided(each)
        ]
        # Of a success that a restore took, only its own receipt tells.
        provable = [
            each for each in got if story.known_successes(each) or story.on_case(each.case_id)[1] == each.at
        ]
        if not len(provable) <= row["delivered"] + row["late"] <= len(got):
            delivered = row["delivered"] + row["late"]
            yield f"the API got {len(got)} of agent {number}'s closures, and the report says {delivered}"
        repeats = sum(any(twin.at < each.at for twin in story.twins(each)) for each in got)
        if not sum(_is_known_repeat(story, each) for each in got) <= row["repeats"] <= repeats:
            yield f"{repeats} of agent {number}'s closures are repeats, and the report says {row['repeats']}"
        firsts = [(story.known_successes(each) or [None])[0] for each in got]
        late = sum(
            first is None or first.answered_at - each.at > DEADLINE
            for each, first in zip(got, firsts, strict=True)
        )
        if row["late"] > late:
            yield f"{late} of agent {number}'s closures were late, and the report says {row['late']}"
        doubled = sum(
            sum(request.accepted for request in story.known_requests(each)) > 1
            for each in closures
            if story.last_action(each, "force") == story.began_at
        )
        if row["possibly_doubled"] < doubled:
            said = row["possibly_doubled"]
            yield f"the API counted {doubled} of agent {number}'s closures twice, and the report says {said}"


def _was_marked(closure):
    return any(kind == "mark" for _, kind in closure.actions)


def _is_known_repeat(story, closure):
    """It was delivered before retention could take the earlier closure."""
    successes = story.known_successes(closure)
    return bool(successes) and any(
        twin.at < closure.at and successes[0].answered_at - twin.at < RETENTION
        for twin in story.twins(closure)
    )


def of_retention(story, view):
    """A Case keeps all its callouts while one is unfinished, is recent, or has a reply with no key."""
    for case_id, name in story.case_names.items():
        closures = story.of_case(case_id)
        successes = [request for closure in closures for request in closure.successes]
        is_kept = any(
            not key_given(each) or story.world.now - each.answered_at < RETENTION for each in successes
        )
        if {view.state(closure) for closure in closures} - {None} == {"delivered"} and not is_kept:
            yield f"{name} is never pruned"


def of_secrets(story, logged):
    text = "".join([*story.printed, str(logged)])
    for secret in ("simkey-", INGEST_TOKEN, OPERATOR_TOKEN, STORAGE_KEY, story.world.org.client_secret):
        if secret in text:
            yield f"G8: {secret} is in a log or an answer"


def of_log(logged):
    for event in logged:
        if event["event"] in ("worker.turn_failed", "job.crashed"):
            yield f"the log has {event}"
