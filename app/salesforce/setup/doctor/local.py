"""Checks that need no org."""

import asyncio
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select

from app.auth import oidc
from app.callouts import outage, sealed
from app.callouts.records import State
from app.core.errors import RelayError
from app.core.times import iso, span, utcnow
from app.core.wording import in_words
from app.db import DatabaseUnavailable
from app.db.migrate import is_current
from app.db.schema import UNDELIVERED, callouts
from app.db.sqlite import wal_reset_warning
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.findings import Finding, fault, ok, warning
from app.settings import PREFIX
from app.workforce import client

_SEE_STATUS = "`caserelay status` says what to do."


def database(context: Examination) -> Iterator[Finding]:
    db = context.db
    fix = f"Check {PREFIX}DATABASE_URL, and that this user may reach and write the database."
    try:
        is_ready = is_current(db)
        if is_ready:
            db.check_writable()
    except DatabaseUnavailable as error:
        yield fault("database", str(error), fix)
        return
    if is_ready:
        yield ok("database", f"{db.url.database} is up to date and writable")
    elif db.dialect == "sqlite" and not os.access(Path(db.url.database or "").parent, os.W_OK):
        yield fault("database", f"{db.url.database} cannot be created", fix)
    else:
        yield ok("database", f"`caserelay serve` will create or upgrade the tables in {db.url.database}")
    if db.file and (note := wal_reset_warning()):
        yield warning("SQLite", note, "Use a Python with a later SQLite, or PostgreSQL.")


def storage_key(context: Examination) -> Iterator[Finding]:
    marks = context.settings.sealer.marks
    unreadable = older = 0
    if context.has_database:
        with context.db.read() as tx:
            unreadable, older = sealed.count_without(tx, marks), sealed.count_without(tx, marks[:1])
    if unreadable:
        fix = "Add the old value to the list. If it is lost, run `caserelay give-up-keys`."
        yield fault("STORAGE_KEY", f"it cannot read {unreadable:,} waiting keys", fix)
    elif not context.settings.storage_key:
        fix = f"Set {PREFIX}STORAGE_KEY for every process, to the output of `openssl rand -hex 24`."
        yield warning("STORAGE_KEY", "not set, so keys wait in the database unencrypted", fix)
    elif older:
        fix = "Restart the workers with this list, and keep its older values until this check passes."
        yield warning(
            "STORAGE_KEY", f"{older:,} waiting keys are not yet encrypted with its first value", fix
        )
    else:
        yield ok("STORAGE_KEY", "every waiting key is encrypted with its first value")


def start_at(context: Examination) -> Iterator[Finding]:
    start, now = context.settings.start_at, utcnow()
    first_start = None
    if context.has_database:
        with context.db.read() as tx:
            first_start, now = tx.gate.first_started_at, tx.now
    if start is None:
        when = f", {iso(first_start)}" if first_start else ""
        yield ok("START_AT", f"not set, so sending begins with the first start{when}")
    elif start > now:
        detail = f"{iso(start)}, in {span(start - now)}: no closure before then is sent"
        yield warning(
            "START_AT", detail, "If that is not your cut-over, correct it. Its default zone is UTC."
        )
    elif first_start is None and now - start > timedelta(days=1):
        detail = f"{iso(start)}, {span(now - start)} ago: the first start will send the closures since then"
        yield warning("START_AT", detail, "If another system has sent them, set it to when that one stops.")
    else:
        yield ok("START_AT", f"{iso(start)}, {span(now - start)} ago")


def workforce(context: Examination) -> Iterator[Finding]:
    try:
        status = asyncio.run(client.check(context.settings, context.redact))
    except RelayError as error:
        fix = f"Check {PREFIX}WORKFORCE_URL, its login and certificate, and any proxy."
        yield fault("workforce API", str(error), fix)
        return
    if status in (401, 403):
        detail = f"it answered HTTP {status} to an OPTIONS request, so the credentials could not be tested"
        fix = (
            f"Some APIs refuse every OPTIONS request. Check {PREFIX}WORKFORCE_HEADERS, the certificate, and "
            f"the token's scope or audience ({PREFIX}WORKFORCE_TOKEN_FIELDS). Then watch the first callout."
        )
        yield warning("workforce API", detail, fix)
        return
    login = "issued a token, and " if context.settings.workforce_token_url else ""
    yield ok(
        "workforce API",
        f"it {login}accepts connections. Only a real closure can test whether it accepts the credentials "
        "and the form, and doctor sends none",
    )


def deliveries(context: Examination) -> Iterator[Finding]:
    """What the running service has seen, which `workforce` cannot test."""
    if not context.has_database:
        return
    with context.db.read() as tx:
        gate, failing_since = tx.gate, outage.failing_since(tx)
        newest = select(callouts.c.reason, callouts.c.reason_detail).where(
            UNDELIVERED, callouts.c.state == State.FAILED
        )
        failed = tx.execute(newest.limit(1)).first()
    if failing_since:
        detail = f"no request has succeeded since {iso(failing_since)}. The last error: {gate.delivery_error}"
        # One failed request, which will be retried, is no fault.
        is_lasting = gate.delivery_fault or gate.failure_streak > 1
        yield (fault if is_lasting else warning)("deliveries", detail, _SEE_STATUS)
    elif failed:
        yield warning("deliveries", f"callouts have failed: {in_words(*failed)}", _SEE_STATUS)
    elif gate.delivered_at:
        yield ok("deliveries", f"the workforce API last accepted a closure at {iso(gate.delivered_at)}")


def sign_on(context: Examination) -> Iterator[Finding]:
    """Only a person's sign-on can try the client's id and secret."""
    settings = context.settings
    if not settings.oidc_issuer:
        return
    try:
        oidc.check(settings)
    except oidc.SignOnRefused as error:
        fix = (
            f'Check that {PREFIX}OIDC_ISSUER is the "issuer" in the provider\'s '
            "/.well-known/openid-configuration, and that this host may reach it."
        )
        yield fault("sign-on", str(error), fix)
        return
    redirect_uri = f"{settings.public_url or ''}{oidc.CALLBACK_PATH}"
    yield ok("sign-on", f"the issuer answers; sign on to try the secret and the redirect URI {redirect_uri}")
