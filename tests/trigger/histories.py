"""Draws what happens to Cases in the simulated org, and the events by which each route tells of it."""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import exists, select

from app.core.times import iso
from app.db import checkpoints
from app.db.schema import KEY_UNWRITTEN, callouts, lookups
from app.intake import read_json, read_outbound
from app.simulator import outbound_message
from app.trigger.handler import handle
from tests.support.events import change_event
from tests.support.waiting import until

IGNORED_STATUS = "Closed_No_Response"
CLOSED = ("Closed", "Closed", "Resolved", IGNORED_STATUS)
FIELDS = ("Id", "CaseNumber", "Status", "IsClosed", "ClosedDate", "MasterRecordId", "Subject")
AUDIT_FIELDS = ("CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById")


class Save(NamedTuple):
    at: datetime
    by: str
    old: dict | None
    new: dict


class TrueClosure(NamedTuple):
    at: datetime
    by: str
    status: str


class Event(NamedTuple):
    at: datetime
    case_id: str
    is_outbound: bool
    body: dict


class Histories:
    """Saves are as little as two seconds apart, and a user may save one Case twice in a row."""

    def __init__(self, org, clock, dice, cases):
        self.org, self.clock, self.dice = org, clock, dice
        self.ignored_user = org.agents[-1]
        self.not_agents = [org.customer, org.guest, org.automated_process]
        users = [*org.agents, *self.not_agents, *(org.add_user() for _ in range(4))]
        self.settings = {"ignored_agents": self.ignored_user, "ignored_statuses": f"Merged,{IGNORED_STATUS}"}
        self.saves, self.closures, self._users = {}, {}, {}
        self._winner = org.create_cases(1)[0]
        for _ in range(cases):
            by, *others = dice.sample(users, len(users))
            (case,) = org.create_cases(1, by=by, status=dice.choice(CLOSED) if dice.random() < 0.2 else "New")
            self.saves[case], self.closures[case], self._users[case] = [], [], others
            self._note(case, by, None)

    def step(self):
        """Let time pass, and save each Case once."""
        self.clock.advance(seconds=self.dice.choice([2, 3, 5, 40, 200, 900, 4000]))
        for case in self.saves:
            old, again = self._record(case), self.dice.random() < 0.3
            by = self.saves[case][-1].by if again else self._users[case].pop()
            if "MasterRecordId" not in old:
                self._act(case, by, old)
                self._note(case, by, old)

    def to_send(self, case):
        left_out = (self.ignored_user, *self.not_agents, IGNORED_STATUS, "Merged")
        return [(at, by) for at, by, status in self.closures[case] if not {by, status} & {*left_out}]

    def events(self, since=None):
        """Each save is told by up to three routes, or by none."""
        # History has no row for a Case that is created closed, so once it has changed, only this tells of it.
        created_closed = [
            Event(at, case, False, change_event([case], at, by, "CREATE", [], **new))
            for case, ((at, by, _, new), *later) in self.saves.items()
            if since is None
            and new["IsClosed"]
            and any(each.new["Status"] != new["Status"] for each in later)
        ]
        return created_closed + [
            self._told(case, place)
            for case, saves in self.saves.items()
            for place, save in enumerate(saves)
            if since is None or save.at > since
            for _ in range(self.dice.choice([0, 1, 1, 2, 3]))
        ]

    def describe(self, case, events):
        lines = [f"{iso(at)} {by} {new['Status']}" for at, by, _, new in self.saves[case]]
        lines += [f"{each.is_outbound} {_json(each.body)}" for each in events if each.case_id == case]
        return "\n".join(lines)

    def _act(self, case, by, old):
        org, dice = self.org, self.dice
        usual = ["reopen"] * 8 + ["move"] * 3 if old["IsClosed"] else ["close"] * 12 + ["undo"] * 2
        match dice.choice([*usual, *["edit"] * 4, "merge"]):
            case "close" | "move":
                org.close(case, by, status=dice.choice([each for each in CLOSED if each != old["Status"]]))
            case "reopen":
                org.reopen(case, by)
            case "undo":
                org.close_and_undo(case, by)
            case "merge":
                org.merge(case, self._winner, by)
            case "edit":
                org.edit(case, by, Subject=f"Edited by {by}")

    def _record(self, case):
        stored, names = self.org.case(case), (*FIELDS, *AUDIT_FIELDS, *self.org.schema.stamps)
        return {name: stored[name] for name in names if stored.get(name) is not None}

    def _note(self, case, by, old):
        new = self._record(case)
        # The service's write-back may have saved the Case since.
        at = self.clock().replace(microsecond=0) if new["LastModifiedById"] != by else new["LastModifiedDate"]
        self.saves[case].append(Save(at, by, old, new))
        if new["IsClosed"] and not (old and old["IsClosed"]):
            self.closures[case].append(TrueClosure(at, by, new["Status"]))

    def _told(self, case, place):
        dice, saves = self.dice, self.saves[case]
        at, by, old, new = saves[place]
        missing = {name for name in ("IsClosed", "ClosedDate") if dice.random() < 0.3}
        missing |= {*self.org.schema.stamps} if dice.random() < 0.5 else set()

        def thin(record):
            return {name: value for name, value in record.items() if name not in missing}

        route = dice.choice(["change", "change", "bitmap", "gap", "webhook", "record", "outbound"])
        if route in ("record", "outbound"):
            # It shows the Case as it is when sent.
            late = dice.choice(saves[place:]) if dice.random() < 0.3 else saves[place]
            return Event(late.at, case, route == "outbound", thin(late.new))
        if route == "webhook":
            return Event(
                at, case, False, {"new": [thin(new)], "old": [thin(old)] if old else [], "userId": by}
            )

        names = {*new, *(old or ())} - {"Id"} - missing
        changed = {name: new.get(name) for name in sorted(names) if new.get(name) != (old or {}).get(name)}
        kind = "UPDATE" if old else "CREATE"
        if route == "gap":
            header = change_event([case], at, by, f"GAP_{kind}", [])["ChangeEventHeader"]
            return Event(at, case, False, {"ChangeEventHeader": header})
        listed = [f"0x{(1 << len(changed)) - 1:X}"] if route == "bitmap" else list(changed)
        enriched = {"IsClosed": new["IsClosed"]} if dice.random() < 0.3 else {}
        body = change_event([case], at, by, kind, listed if old else [], **(enriched | changed))
        return Event(at, case, False, body)


def garbled(events, dice):
    """Shuffled, with repeats."""
    repeated = events + dice.sample(events, len(events) // 4)
    return dice.sample(repeated, len(repeated))


def take_in(service, events, batch):
    org_id = service.settings.salesforce_org_id
    for start in range(0, len(events), batch):
        changes = []
        for event in events[start : start + batch]:
            if event.is_outbound:
                changes += read_outbound(outbound_message(org_id, [event.body]), org_id)
            else:
                changes += read_json(_json(event.body).encode(), org_id)
        handle(service.db, service.settings, changes)


def settle(relay, clock):
    """Wait until the org's Cases and history have been read up to now, and no lookup or key is left."""
    now = clock()

    def is_settled():
        with relay.service.db.read() as tx:
            read = checkpoints.get(tx, checkpoints.Name.HISTORY_READ)
            waiting = tx.scalar(
                select(exists(lookups.select()) | exists(callouts.select().where(KEY_UNWRITTEN)))
            )
        is_read = read and datetime.fromisoformat(read.value) > now + timedelta(seconds=10)
        if not is_read or waiting:
            relay.let_pass(seconds=0.5 if is_read else 301)
        return is_read and not waiting

    until(is_settled, every=0.05)


def _json(body):
    return json.dumps(body, default=iso)
