"""What the workforce API's owners should remove: each Case and agent for which it may have too many rows.

A row gives the number that should count, and not the number to remove, so applying it twice does no harm.
A retry after a timeout is not listed by itself, since only the API's own records show whether it was doubled.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from enum import StrEnum
from functools import cache

from pydantic import BaseModel
from sqlalchemy import select, union

from app.callouts.received import API_LACKS_IT, Evidence, Received, of_attempt
from app.callouts.records import QUEUED, State
from app.callouts.send import key_as_sent
from app.callouts.views import Filter
from app.core.times import EPOCH, local_iso
from app.db import Database, Row, Tx, among, audit
from app.db.audit import AuditEntry
from app.db.schema import KEY_RENEWED, UNDELIVERED, VOIDED, attempts, callouts, users
from app.operations.verbs import Verb

BATCH = 2000


class CorrectionCause(StrEnum):
    """If several apply to one Case and agent, the first is given."""

    VOIDED = "voided"
    CANCELLED = "cancelled"
    OTHER_AGENT = "other_agent"
    FORCED = "forced"


MEANINGS = {
    CorrectionCause.VOIDED: "It was delivered, and then voided",
    CorrectionCause.CANCELLED: "It was cancelled after a request that got no clear answer",
    CorrectionCause.OTHER_AGENT: "It was sent for this agent, and counts for another",
    CorrectionCause.FORCED: "It was sent again, in a forced resend",
}
_DECISIONS = {
    CorrectionCause.VOIDED: Verb.VOID,
    CorrectionCause.CANCELLED: Verb.CANCEL,
    CorrectionCause.OTHER_AGENT: Verb.FORCE,
    CorrectionCause.FORCED: Verb.FORCE,
}


class Correction(BaseModel):
    case_id: str
    case_number: str | None
    agent_id: str | None
    should_count: int
    sent: int
    maybe_sent: int
    cause: CorrectionCause
    agent_name: str | None
    agent_email: str | None
    request_times: str
    idempotency_keys: str
    decided_by: str | None
    decided_at: datetime | None
    reason: str | None


# Each request that the API has, or may have, with its callout.
_REQUESTS = (
    select(
        *callouts.c[
            "id", "case_id", "case_number", "state", "voided_at", "idempotency_key", "resend_agent_id"
        ],
        callouts.c.agent_id.label("counts_for"),
        (callouts.c.key_version > 0).label("was_renewed"),
        *attempts.c["agent_id", "started_at", "key_version", "evidence"],
        of_attempt(attempts).label("received"),
        *users.c["name", "email"],
    )
    .join_from(callouts, attempts, attempts.c.callout_id == callouts.c.id)
    .outerjoin(users, users.c.id == attempts.c.agent_id)
    .where(among(callouts.c.case_id, "case_ids"), of_attempt(attempts) > Received.NO.value)
    .order_by(callouts.c.case_id, callouts.c.closed_at, attempts.c.number)
)


def corrections(db: Database, matching: Filter, zone: tzinfo) -> Iterator[Correction]:
    """The dates choose the Cases, by when they were closed. A row counts all of that agent's closures."""

    @cache
    def decisions(verb: Verb) -> dict[int, AuditEntry]:
        with db.read() as tx:
            return audit.last_actions_since(tx, EPOCH, [verb])

    with db.read() as tx:
        case_ids = _cases_to_look_at(tx, Filter(since=matching.since, until=matching.until))
    for start in range(0, len(case_ids), BATCH):
        of_agent = defaultdict(list)
        with db.read() as tx:
            for request in tx.execute(_REQUESTS, case_ids=case_ids[start : start + BATCH]).all():
                of_agent[request.case_id, request.agent_id].append(request)
        for (_, agent_id), requests in of_agent.items():
            if matching.agent_id in (None, agent_id) and (found := _first_cause(requests)):
                cause, callout_id = found
                yield _correction(requests, cause, decisions(_DECISIONS[cause]).get(callout_id), zone)


def _cases_to_look_at(tx: Tx, dates: Filter) -> list[str]:
    """Each of these has an index. A forced resend and a change of agent both renew the Idempotency-Key."""
    cancelled = [UNDELIVERED, callouts.c.state == State.CANCELLED, ~API_LACKS_IT]
    within = select(callouts.c.case_id).where(*dates.conditions())
    return sorted(
        tx.execute(union(*(within.where(*each) for each in ([VOIDED], [KEY_RENEWED], cancelled)))).scalars()
    )


def _first_cause(requests: Sequence[Row]) -> tuple[CorrectionCause, int] | None:
    """`requests` are those of one Case and agent. Returns the cause, and the callout that has it."""
    found: dict[CorrectionCause, int] = {}
    keys = defaultdict(set)
    for each in requests:
        keys[each.id].add(each.key_version)
        is_on_its_way = each.agent_id == each.resend_agent_id and each.state in QUEUED
        if each.agent_id != each.counts_for:
            if not is_on_its_way:
                found[CorrectionCause.OTHER_AGENT] = each.id
        elif each.voided_at:
            found[CorrectionCause.VOIDED] = each.id
        elif each.state == State.CANCELLED:
            found[CorrectionCause.CANCELLED] = each.id
        elif each.was_renewed and len(keys[each.id]) > 1:
            found[CorrectionCause.FORCED] = each.id
    return next(((cause, found[cause]) for cause in CorrectionCause if cause in found), None)


def _correction(
    requests: Sequence[Row], cause: CorrectionCause, decision: AuditEntry | None, zone: tzinfo
) -> Correction:
    sent = [each for each in requests if each.received == Received.YES]
    # An operator who marks a callout as delivered vouches for its last request, and adds no further one.
    vouched = {(each.id, each.started_at) for each in sent if each.evidence == Evidence.OPERATOR}
    unsure = [
        each
        for each in requests
        if each.received == Received.MAYBE and (each.id, each.started_at) not in vouched
    ]
    listed = sorted([*sent, *unsure], key=lambda each: each.started_at)
    first = requests[0]
    return Correction(
        case_id=first.case_id,
        case_number=first.case_number,
        agent_id=first.agent_id,
        should_count=len(
            {each.id for each in sent if each.agent_id == each.counts_for and not each.voided_at}
        ),
        sent=len(sent),
        maybe_sent=len(unsure),
        cause=cause,
        agent_name=first.name,
        agent_email=first.email,
        request_times=" ".join(local_iso(each.started_at, zone) for each in listed),
        idempotency_keys=" ".join(
            dict.fromkeys(key_as_sent(each.idempotency_key, each.key_version) for each in listed)
        ),
        decided_by=decision and decision.actor,
        decided_at=decision and decision.at,
        reason=decision and decision.reason,
    )
