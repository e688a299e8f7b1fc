"""G1 to G8, and G10. The truth is what the simulator saw; the service's own records are held against it."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import select

from app.callouts.results import TOO_LATE
from app.core.cases import PUSHED
from app.core.times import parse_time
from app.db.schema import attempts, callouts, events

LIMIT, BUDGET = 50, 5
KEY_PREFIX = "simkey-"


class Check(NamedTuple):
    name: str
    figures: str
    violations: list[str]


class Evidence:
    """A Case's two closers differ, so the Case and the agent name a closure on the API's side."""

    def __init__(self, run):
        self.run, self.org, self.workforce = run, run.sim.org, run.sim.workforce
        self.closures = self.org.closures
        self.requests = _grouped(self.workforce.requests, lambda r: (r.case_id, r.agent_id))
        with run.db.read() as tx:
            self.callouts = tx.execute(select(callouts)).all()
            self.attempts = tx.execute(select(attempts).order_by(attempts.c.number)).all()
            pushed = select(events.c.case_id, events.c.closed_at).where(events.c.source.in_(PUSHED))
            self.pushed = set(map(tuple, tx.execute(pushed)))
            # While our clock is behind, a closure's time is not believed, and its row says `lookup`.
            self.looked_up = {
                case_id for case_id, _ in tx.execute(pushed.where(events.c.verdict == "lookup"))
            }
        closure_of = {callout.id: (callout.case_id, callout.agent_id) for callout in self.callouts}
        self.attempts_of = _grouped(self.attempts, lambda attempt: closure_of[attempt.callout_id])
        self.reported = {(line["case_id"], parse_time(line["closed_at"])): line for line in run.reported}

    def line(self, closure):
        """What `report` says of it."""
        return self.reported.get((closure.case_id, closure.closed_at), {})

    def spent_its_budget(self, closure):
        """It is not lost, if `report` shows it to an operator as failed."""
        own = self.attempts_of.get((closure.case_id, closure.agent_id), [])
        return self.line(closure).get("fate") == "failed" and _unknown(own) >= BUDGET

    def counted(self, closure):
        return [request for request in self.sent(closure) if request.accepted]

    def sent(self, closure):
        return self.requests.get((closure.case_id, closure.agent_id), [])


def check_all(run):
    evidence = Evidence(run)
    checks = (none_lost, one_callout, right_agent, limit, attempt_rows, repeats, keys, secrets)
    return [check(evidence) for check in (*checks, budget, recovery)]


def none_lost(seen):
    unsent = [c for c in seen.closures if not seen.counted(c)]
    # Reconcile would find a closure whose event was lost, and so hide the loss.
    undated = [c for c in seen.closures if (c.case_id, c.closed_at) not in seen.pushed]
    unlogged = [c for c in undated if c.case_id not in seen.looked_up]
    total, unacknowledged = len(seen.closures), seen.run.sim.outbox.pending
    return Check(
        "G1 no closure is lost",
        f"of {total:,} closures, {total - len(unsent):,} accepted by the API and {total - len(unlogged):,}"
        f" with a pushed event row; {unacknowledged:,} notifications unacknowledged",
        [f"never accepted: {seen.line(c) or c}" for c in unsent if not seen.spent_its_budget(c)]
        + [f"no pushed event: {c}" for c in unlogged]
        + [
            f"neither delivered nor failed by its budget: {seen.line(c) or c}"
            for c in seen.closures
            if seen.line(c).get("fate") != "delivered" and not seen.spent_its_budget(c)
        ],
    )


def one_callout(seen):
    made = Counter((callout.case_id, callout.closed_at) for callout in seen.callouts)
    due = Counter((closure.case_id, closure.closed_at) for closure in seen.closures)
    keys = {closure: {r.idempotency_key for r in requests} for closure, requests in seen.requests.items()}
    uses = Counter(key for own in keys.values() for key in own)
    return Check(
        "G2 one callout a closure",
        f"{len(seen.callouts):,} callouts and {len(uses):,} Idempotency-Keys for {due.total():,} closures",
        [f"no callout: {closure}" for closure in due - made]
        + [f"a callout too many: {closure}" for closure in made - due]
        + [f"{len(own)} keys: {closure}" for closure, own in keys.items() if len(own) > 1]
        + [f"key {key} served {count} closures" for key, count in uses.items() if count > 1 or not key],
    )


def right_agent(seen):
    closers = {(closure.case_id, closure.closed_at): closure.agent_id for closure in seen.closures}
    by_key = {c.idempotency_key: (c.case_id, closers.get((c.case_id, c.closed_at))) for c in seen.callouts}
    requests = seen.workforce.requests
    wrong = [r for r in requests if by_key.get(r.idempotency_key) != (r.case_id, r.agent_id)]
    reclosed = len(closers) - len({case_id for case_id, _ in closers})
    return Check(
        "G3 the agent is the closer",
        f"{len(requests) - len(wrong):,} of {len(requests):,} requests;"
        f" {reclosed:,} Cases were closed again by another agent",
        [f"{r.case_id} was sent with {r.agent_id}" for r in wrong],
    )


def limit(seen):
    census, peak = seen.run.census, seen.workforce.peak
    figures = (
        f"peak of {census.peak_awake} open requests, not counting those of frozen workers"
        f" (up to {census.peak_frozen}); counting them, the API saw {peak}"
    )
    return Check(
        f"G4 at most {LIMIT} at once",
        figures + (f", which is OVER {LIMIT}" if peak > LIMIT else ""),
        [f"{census.peak_awake} requests at once"] if census.peak_awake > LIMIT else [],
    )


def attempt_rows(seen):
    """An attempt with a known outcome answers for a request with its status; an `unknown` one, for any."""
    violations = [
        f"attempt {a.number} of callout {a.callout_id} never ended" for a in seen.attempts if not a.outcome
    ]
    for closure, requests in seen.requests.items():
        own = seen.attempts_of.get(closure, [])
        answered = Counter(request.status for request in requests)
        recorded = Counter(a.status_code for a in own if a.status_code and a.outcome != "unknown")
        if recorded - answered or (answered - recorded).total() > _unknown(own):
            violations.append(f"{closure}: the API answered {dict(answered)}; attempts: {_outcomes(own)}")
    return Check(
        "G5 every request has an attempt",
        f"{len(seen.workforce.requests):,} requests; {len(seen.attempts):,} attempts:"
        f" {dict(Counter(_outcomes(seen.attempts)))}",
        violations,
    )


def repeats(seen):
    violations, repeated = [], 0
    for closure, requests in seen.requests.items():
        own, accepted = seen.attempts_of.get(closure, []), sum(request.accepted for request in requests)
        repeated += max(0, accepted - 1)
        # A success that a frozen worker recorded only after the repeat had left says so in its `error`.
        is_after_success = any(each.outcome == "success" and each.error != TOO_LATE for each in own[:-1])
        if is_after_success or accepted > _outcomes(own).count("success") + _unknown(own):
            violations.append(f"{closure}: accepted {accepted} times; attempts: {_outcomes(own)}")
    return Check(
        "G6 a repeat only after `unknown`",
        f"{repeated:,} repeats of an accepted request; {_unknown(seen.attempts):,} `unknown` attempts",
        violations,
    )


def keys(seen):
    latest = {closure.case_id: closure for closure in seen.closures if not seen.spent_its_budget(closure)}
    wrong, changed = [], []
    for case in seen.org.records("Case"):
        closure = latest.get(case["Id"])
        due = {request.secret_key for request in seen.counted(closure)} if closure else {None}
        if case["Secret_Key__c"] not in due:
            wrong.append(f"{case['Id']} holds {'another' if case['Secret_Key__c'] else 'no'} key")
        elif (case["OwnerId"], case["Status"]) != (seen.org.queue_id, "Closed"):
            changed.append(f"{case['Id']} is {case['Status']}, and owned by {case['OwnerId']}")
    return Check(
        "G7 each Case has its latest key",
        f"{len(latest) - len(wrong):,} of {len(latest):,} Cases; {len(changed)} with another owner or status",
        wrong + changed,
    )


def secrets(seen):
    run = seen.run
    hidden = {KEY_PREFIX, *run.settings.secrets(), *seen.org.sessions}
    places = {name: "\n".join(texts) for name, texts in run.shown.items()} | {
        "logs": run.fleet.log,
        "stored replies": "\n".join(f"{a.response} {a.error}" for a in seen.attempts),
        "stored errors": "\n".join(f"{c.reason} {c.writeback_error}" for c in seen.callouts),
        "callout records": str(seen.org.records(seen.org.schema.callout.name)),
    }
    return Check(
        "G8 no key or token shows",
        "characters searched: " + ", ".join(f"{name} {len(text):,}" for name, text in places.items()),
        [
            f"{secret} is in the {name}"
            for name, text in places.items()
            for secret in hidden
            if secret in text
        ],
    )


def budget(seen):
    counts = {closure: len(seen.counted(closure)) for closure in seen.closures}
    doubled = [closure for closure in seen.closures if len(seen.counted(closure)) > 1]
    flagged = sum(line["possibly_doubled"] for line in seen.reported.values())
    return Check(
        f"G10 at most {BUDGET} counted requests",
        f"the most for one closure is {max(counts.values())}; {len(doubled):,} were counted twice or more,"
        f" and `report` has {flagged:,} as possibly doubled;"
        f" {sum(map(seen.spent_its_budget, seen.closures)):,} failed by their budget",
        [f"counted {count} times: {closure}" for closure, count in counts.items() if count > BUDGET]
        + [f"doubled, and not reported: {c}" for c in doubled if not seen.line(c).get("possibly_doubled")],
    )


def recovery(seen):
    run, replies = seen.run, seen.run.replies_while_away
    return Check(
        "Outages are refused and outlived",
        f"intake's replies while the database was away: {dict(Counter(replies))};"
        f" {run.recoveries} recoveries without a restart; {len(run.fleet.failed_starts)} starts failed",
        [f"intake answered {reply} while the database was away" for reply in replies if reply != 503]
        + run.fleet.bad_exits
        + run.mishaps,
    )


def _outcomes(rows):
    return [attempt.outcome for attempt in rows]


def _unknown(rows):
    return _outcomes(rows).count("unknown")


def _grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
