"""A Case's closures, computed from all its facts. Pure, so the order of their arrival cannot matter (G2, G3).

A closure is a Case and its closing date. Each known date takes one closing row of history, the nearest first.
A row that is left over is a closure of its own. So two closing rows are always two closures.

    dates       09:00:00                  09:05:00
    rows        09:00:03     09:02:00     09:05:03
    closures    09:00:00     09:02:00     09:05:00
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, zip_longest
from operator import attrgetter

from app.core.times import EPOCH
from app.trigger.facts import LONGEST_SAVE, NOTES, SAME_SAVE, Fact, FactKind
from app.trigger.known_closure import KnownClosure, OpenTimes

# Within this distance, a row may belong to a date even if the two name different users.
NEAR = timedelta(seconds=30)

_AT = attrgetter("at")
_Pairs = dict[KnownClosure, Fact]


def closures(facts: Iterable[Fact]) -> list[KnownClosure]:
    """Oldest first."""
    of: dict[FactKind, list[Fact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: (fact.at, fact.user_id or "", fact.earliest or EPOCH)):
        of[fact.kind].append(fact)
    open_times = OpenTimes([fact.at for fact in of[FactKind.OPEN]])

    found = _dates(of[FactKind.CLOSED], of[FactKind.MOVED], open_times)
    if rows := [*of[FactKind.CLOSING_ROW], *of[FactKind.UNSURE_MOVE], *of[FactKind.CLOSED_TO_CLOSED]]:
        pairs = _nearest_first(found, sorted(rows, key=_AT), {note.at for note in of[FactKind.HISTORY_READ]})
        left_over = [row for row in of[FactKind.CLOSING_ROW] if row not in pairs.values()]
        found = _without_moved_dates(_with_rows(found, pairs, left_over), pairs)

    for receipt in of[FactKind.RECEIPT]:
        _add_receipt(found, receipt.at, open_times)
    _add_notes(found, [note for kind, same in of.items() if kind in NOTES for note in same])
    for closure, following in zip_longest(found, found[1:]):
        closure.choose_facts(following, open_times)
        if following:
            following.may_be_the_previous = not open_times.any_between(closure.at, following.at)
    return found


def _dates(dated: list[Fact], moves: list[Fact], open_times: OpenTimes) -> list[KnownClosure]:
    """An event that proves a move, and has no date, uses its own time unless a known date is of its save."""
    by_date: dict[datetime, list[Fact]] = defaultdict(list)
    for fact in dated:
        by_date[fact.at].append(fact)
    found = [KnownClosure(at, True, same) for at, same in by_date.items()]

    def is_same_save(closure: KnownClosure, move: Fact) -> bool:
        closers = {fact.user_id for fact in (move, *closure.facts) if fact.closes and fact.user_id}
        is_in_time = (move.earliest or move.at) <= closure.at <= move.at + SAME_SAVE
        return closure.at == move.at or (
            is_in_time and len(closers) < 2 and not open_times.any_between(closure.at, move.at)
        )

    for move in moves:
        if closure := next((each for each in _around(found, move.at) if is_same_save(each, move)), None):
            closure.facts.append(move)
        else:
            insort(found, KnownClosure(move.at, False, [move]), key=_AT)
    return found


def _nearest_first(dates: list[KnownClosure], rows: list[Fact], history_read: set[datetime]) -> _Pairs:
    """Each date's row. Among near rows, one by the user whom the date names comes first."""
    choices = []
    for place, date in enumerate(dates):
        users = date.named_closers
        first = bisect_left(rows, date.at - LONGEST_SAVE, key=_AT)
        for number in range(first, bisect_right(rows, date.at + LONGEST_SAVE, key=_AT)):
            row, distance = rows[number], abs(rows[number].at - date.at)
            is_other_user = bool(users and row.user_id and row.user_id not in users)
            if row.kind == FactKind.CLOSED_TO_CLOSED and date.is_proven:
                continue
            if distance <= NEAR or not is_other_user:
                # A move between closed statuses names no user, so only its distance can speak for it.
                is_not_theirs = is_other_user or bool(users and row.kind == FactKind.CLOSED_TO_CLOSED)
                doubt = distance > NEAR, is_not_theirs, not users, row.kind == FactKind.UNSURE_MOVE
                choices.append((doubt, distance, place, number))

    pairs: _Pairs = {}
    taken = set()
    for _, distance, place, number in sorted(choices):
        date = dates[place]
        if date in pairs or date.awaits_history or number in taken:
            continue
        if distance <= SAME_SAVE or any(fact.at in history_read for fact in date.facts):
            pairs[date] = rows[number]
            taken.add(number)
        else:
            # History was last read before this date was known, so its own row may be missing.
            date.awaits_history = True
    return pairs


def _with_rows(dates: list[KnownClosure], pairs: _Pairs, left_over: list[Fact]) -> list[KnownClosure]:
    """Gives each date its row, and makes a closure of each row that is left over."""
    closing = {date: row for date, row in pairs.items() if row.kind != FactKind.CLOSED_TO_CLOSED}
    for date, row in closing.items():
        date.facts.append(row)

    found = list(dates)
    for row in left_over:
        closure = KnownClosure(row.at, False, [row])
        for date, its_row in closing.items():
            if its_row.at == row.at and its_row.user_id != row.user_id:
                # Two users closed the Case in one second, so both gave this date.
                closure.facts += [fact for fact in date.facts if fact.user_id == row.user_id]
                date.facts = [fact for fact in date.facts if fact.user_id != row.user_id] or date.facts
            if min(date.at, its_row.at) <= row.at <= max(date.at, its_row.at):
                # The row's own time would put it on the wrong side of this date.
                closure.at = date.at + (row.at - its_row.at)
        found.append(closure)
    found.sort(key=_AT)
    for closure, following in pairwise(found):
        # Notes find their closure by its time.
        if following.at <= closure.at:
            following.at = closure.at + timedelta.resolution
    return found


def _without_moved_dates(found: list[KnownClosure], pairs: _Pairs) -> list[KnownClosure]:
    """In some orgs, a move between two closed statuses changes ClosedDate. That date is no new closure."""
    kept: list[KnownClosure] = []
    for closure in found:
        is_moved = closure in pairs and pairs[closure].kind == FactKind.CLOSED_TO_CLOSED
        if is_moved and kept:
            kept[-1].facts += closure.facts
        else:
            closure.is_dated &= not is_moved
            kept.append(closure)
    return kept


def _around(found: Sequence[KnownClosure], at: datetime) -> list[KnownClosure]:
    """The closures just before and after a time, the nearer first."""
    place = bisect_right(found, at, key=_AT)
    return sorted(found[max(0, place - 1) : place + 1], key=lambda closure: abs(closure.at - at))


def _add_receipt(found: list[KnownClosure], at: datetime, open_times: OpenTimes) -> None:
    for closure in _around(found, at)[:1]:
        is_near = abs(closure.at - at) <= LONGEST_SAVE and not open_times.any_between(closure.at, at)
        closure.has_receipt |= closure.at == at or (is_near and not closure.is_dated)


def _add_notes(found: list[KnownClosure], notes: list[Fact]) -> None:
    """A note belongs to the closure with a fact at its time, even if the closure's time has changed."""
    if not notes:
        return
    owners = {fact.at: closure for closure in found for fact in closure.facts}
    owners |= {closure.at: closure for closure in found}
    for note in notes:
        if note.at in owners:
            owners[note.at].notes.append(note)
