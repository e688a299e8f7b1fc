"""Checks, against the org, the settings and the history that decide what is sent."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from app.core.fields import needs_org
from app.core.times import iso
from app.db import checkpoints
from app.salesforce.client import history
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.findings import TRACK_STATUS, Finding, fault, ok, warning
from app.salesforce.sync.fields import Wanted, read_values
from app.settings import PREFIX, Settings

_NO_CASE = "500000000000000AAA"


def closed_statuses(context: Examination) -> Iterator[Finding]:
    rows = context.org.query("SELECT ApiName FROM CaseStatus WHERE IsClosed = true")
    ignored = {status.casefold() for status in context.settings.ignored_statuses}
    if sent := [row["ApiName"] for row in rows if row["ApiName"].casefold() not in ignored]:
        yield ok("closed statuses", ", ".join(sent))
    else:
        fix = f"Mark a status as closed in Setup, or take it out of {PREFIX}IGNORED_STATUSES."
        yield fault("closed statuses", "no status would count as a closure", fix)


def ignored_statuses(context: Examination) -> Iterator[Finding]:
    labels = context.cases.layout.labels
    api_names = {name.casefold() for name in labels.values()}
    typed = context.settings.ignored_statuses
    # Only orgs that merge Cases have the default status.
    default = Settings.model_fields["ignored_statuses"].default
    unknown = [status for status in typed if status.casefold() not in api_names and status not in default]
    for status in unknown:
        near = get_close_matches(status.casefold(), labels, n=1, cutoff=0.8)
        fix = f"Did you mean {labels[near[0]]}?" if near else "Correct it, or take it out."
        detail = f"no status has the API name {status}, so it leaves nothing out"
        yield fault("IGNORED_STATUSES", detail, fix)
    if not unknown:
        existing = [status for status in typed if status.casefold() in api_names]
        yield ok("IGNORED_STATUSES", ", ".join(existing) or "no status of this org is left out")


def unlisted_statuses(context: Examination) -> Iterator[Finding]:
    if not context.has_database:
        return
    with context.db.read() as tx:
        seen = checkpoints.get(tx, checkpoints.Name.UNLISTED_STATUSES)
    if seen is None:
        return
    if unlisted := [status for status in seen.value if status.casefold() not in context.cases.layout.labels]:
        detail = (
            f"at {iso(seen.set_at)} history had statuses that the org does not list: {', '.join(unlisted)}"
        )
        fix = (
            "If one was a closed status, Cases that were closed with it and reopened may be unsent. "
            "If they are translations, give the integration user that language."
        )
        yield warning("unlisted statuses", detail, fix)


def case_filter(context: Examination) -> Iterator[Finding]:
    condition = context.settings.case_filter
    if condition is None:
        return
    sample: list[str] = []
    # The filter can be tried without a sample, and the check of closers reports that error.
    with suppress(OrgError):
        sample = _latest(context)
    matching = context.cases.matching(sample or [_NO_CASE], condition)
    detail = f"it runs, and matches {len(matching)} of {len(sample)} Cases closed in the last week"
    if sample and not matching:
        yield warning("CASE_FILTER", detail, "Check its values: a Case that does not match is never sent.")
    else:
        yield ok("CASE_FILTER", detail)


def workforce_fields(context: Examination) -> Iterator[Finding]:
    mapping = context.settings.workforce_fields
    if not needs_org(mapping):
        return
    wanted = Wanted(_NO_CASE, None, context.org.now(), str(context.org.session.user_id))
    read_values(context.org, mapping, [wanted])
    yield ok("WORKFORCE_FIELDS", "each field is readable")


def history_tracking(context: Examination) -> Iterator[Finding]:
    # Only a query by Case is sure to have an index. An org with no recent closure is hardly a large one.
    sample = _latest(context)
    any_change = "SELECT Id FROM CaseHistory WHERE Field = 'Status' LIMIT 1"
    if history.of_cases(context.cases, sample) if sample else context.org.query_or_less(any_change):
        yield ok("history tracking", "CaseHistory has status changes")
    else:
        detail = "Case history shows no change of status, so a closure without the Flow's stamps may be held"
        yield warning("history tracking", detail, f"{TRACK_STATUS} It shows here after the next closure.")


def _latest(context: Examination) -> list[str]:
    return list(context.recent)[-BATCH:]
