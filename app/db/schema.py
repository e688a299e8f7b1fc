"""Every table. A change here needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TextClause,
    false,
    text,
)

from app.db.types import Instant, Serial

metadata = MetaData()

# Conditions of partial indexes. SQLite uses such an index only for a query that repeats its condition
# to the letter, so queries take them from here.
READY = text("(due_at IS NULL AND claim IS NULL)")
UNDELIVERED = text("(state <> 'delivered')")
KEY_UNWRITTEN = text("(writeback IN ('pending', 'failed'))")
RECONCILED = text("(source = 'reconcile')")
WITHOUT_CALLOUT = text("(verdict IN ('ignored', 'lookup', 'unreadable'))")
TO_ANNOUNCE = text("(announcement IS NOT NULL AND state NOT IN ('held', 'cancelled'))")
FORCED = text("(forced > 0)")
KEY_RENEWED = text("(key_version > 0)")
VOIDED = text("(voided_at IS NOT NULL)")
LEFT_OUT_NOTE = text("(kind = 'left_out')")
MIRROR_BEHIND = text(
    "(mirrored_state <> state OR mirrored_count <> failures + forced"
    " OR (mirrored_state IS NOT NULL AND coalesce(mirrored_agent_id, '') <> coalesce(agent_id, ''))"
    " OR (mirrored_state IS NULL AND (state IN ('held', 'failed') OR failures >= 3)))"
)


def _partial(name: str, *columns: str, where: TextClause, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


def _id() -> Column[Any]:
    return Column("id", Serial, primary_key=True)


# One row. Every write locks it first, and it holds what all processes must agree on; see `app.db.gate`.
gate = Table(
    "gate",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("paused", Boolean, nullable=False, server_default=false()),
    Column("resumed_at", Instant),
    Column("send_window", Double),
    Column("failure_streak", Integer, nullable=False, server_default="0"),
    Column("opened_at", Instant),
    Column("api_at_fault", Boolean, nullable=False, server_default=false()),
    Column("paced_at", Instant),
    Column("delivered_at", Instant),
    Column("failing_since", Instant),
    Column("failed_at", Instant),
    Column("delivery_error", Text),
    Column("delivery_fault", Text),
    Column("refusals", Integer, nullable=False, server_default="0"),
    Column("refused_since", Instant),
    Column("refused_at", Instant),
    Column("refusal", Text),
    Column("first_started_at", Instant),
    Column("pruned_before", Instant),
    Column("shared_settings", Text, nullable=False, server_default="{}"),
    Column("settings_differ_since", Instant),
    Column("rules_cursor", BigInteger),
    Column("beat_at", Instant),
    Column("gap_ended_at", Instant),
    Column("outage_ended_at", Instant),
    # Seconds by which our clock was ahead of the org's, at the org's last reply.
    Column("clock_skew", Float, nullable=False, server_default="0"),
)

# Unfinished work only. A job is ready (no due_at, no claim), scheduled (due_at) or running (claim).
jobs = Table(
    "jobs",
    metadata,
    _id(),
    Column("name", Text, nullable=False),
    Column("ref", BigInteger),  # the callout or chain that the job works for
    Column("lane", Integer, nullable=False),
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("due_at", Instant),
    Column("due_since", Instant),  # when it became ready or, while it is scheduled, when that was done
    Column("not_before", Instant),  # it is not brought forward to before this time
    Column("claim", BigInteger),
    Column("worker", Text),  # who has claimed it
    Column("ahead", Boolean, nullable=False, server_default=false()),  # claimed, but without a slot yet
    Index("jobs_owner", "ref", "name", unique=True),
    _partial("jobs_ready", "lane", "due_since", "id", where=READY),
    _partial("jobs_scheduled", "due_at", where=text("due_at IS NOT NULL")),
    _partial("jobs_running", "claim", where=text("claim IS NOT NULL")),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job_names", JSON, nullable=False),
    Column("settings", Text, nullable=False),
    Column("lease", Double, nullable=False),
    Column("beats", BigInteger, nullable=False),
    Column("beat_at", Instant, nullable=False),
    Column("alive_since", Instant, nullable=False),
)

periodic_jobs = Table(
    "periodic_jobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("cursor", JSON(none_as_null=True)),  # null between runs
    Column("woken", Boolean, nullable=False, server_default=false()),  # asked for since its run began
    Column("error", Text),
    Column("completed_at", Instant),
    Column("succeeded_at", Instant),  # of any step
    Column("failing_since", Instant),
    Column("recovered_at", Instant),  # the end of the last run of failures that was long enough to report
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("cron", Text, nullable=False),
    Column("next_run_at", Instant, nullable=False),
)

callouts = Table(
    "callouts",
    metadata,
    _id(),
    Column("case_id", Text, nullable=False),
    Column("closed_at", Instant, nullable=False),
    Column("case_number", Text),
    Column("agent_id", Text),
    Column("agent_source", Text),
    Column("source", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),  # a code of app.core.reasons
    Column("reason_detail", Text),  # such as the error, or who cancelled it
    Column("idempotency_key", Text, nullable=False),  # without its version
    Column("forced", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("trying_since", Instant),
    Column("created_at", Instant, nullable=False),
    Column("delivered_at", Instant),
    Column("writeback", Text),  # what has become of its row in `waiting_keys`
    Column("writeback_error", Text),
    Column("no_key", Text),  # why no key is written, as a code
    Column("written_at", Instant),
    Column("mirrored_state", Text),
    Column("mirrored_count", Integer),
    Column("announcement", Text),  # set until the plugins' hooks have heard of it
    Column("fact", BigInteger),  # the number of the fact that gave it its agent
    # An operator has resent or cancelled it, which outranks the rules.
    Column("by_operator", Boolean, nullable=False, server_default=false()),
    Column("key_version", Integer, nullable=False, server_default="0"),  # the least for its next attempt
    Column("unknowns", Integer, nullable=False, server_default="0"),  # unknown attempts since the last resend
    # The gate's `gap_ended_at` as it was when the Case's receipt was read, or was known not to matter.
    Column("checked_gap", Instant),
    # The request as JSON, unless WORKFORCE_FIELDS has its default. Then a digest of the mapping and agent.
    Column("fields", Text),
    Column("fields_for", Integer),
    Column("voided_at", Instant),  # set while a delivered callout is not to be counted
    # The other agent whom a forced resend names. It becomes `agent_id` when that resend succeeds.
    Column("resend_agent_id", Text),
    Column("mirrored_agent_id", Text),  # any other agent on its record was typed by an admin
    Column("backfill_id", BigInteger),  # the chain of the backfill that queued it
    Index("callouts_closure", "case_id", "closed_at"),
    Index("callouts_closed_at", "closed_at"),
    Index("callouts_agent", "agent_id", "id"),
    _partial("callouts_case_number", "case_number", where=text("case_number IS NOT NULL")),
    _partial("callouts_undelivered", "state", "source", "closed_at", where=UNDELIVERED),
    _partial("callouts_key_unwritten", "writeback", "id", where=KEY_UNWRITTEN),
    _partial("callouts_reconciled", "created_at", where=RECONCILED),
    _partial("callouts_mirror_behind", "id", where=MIRROR_BEHIND),
    _partial("callouts_to_announce", "announcement", "id", where=TO_ANNOUNCE),
    _partial("callouts_forced", "closed_at", where=FORCED),
    _partial("callouts_key_renewed", "closed_at", where=KEY_RENEWED),
    _partial("callouts_backfill", "backfill_id", "state", where=text("backfill_id IS NOT NULL")),
    _partial("callouts_voided", "closed_at", where=VOIDED),
    sqlite_autoincrement=True,
)

# One row for each Case whose key or receipt is still to be written; see `app.callouts.waiting_keys`.
waiting_keys = Table(
    "waiting_keys",
    metadata,
    Column("case_id", Text, primary_key=True),
    Column("callout_id", BigInteger, nullable=False),
    # Both are sealed; see `app.core.sealing`. The second is a success whose key was not found.
    Column("secret_key", Text),
    Column("unread_reply", Text),
    Column("due_at", Instant),  # null if the row stays only for its reply
    Column("refusals", Integer, nullable=False, server_default="0"),
    Column("error_code", Text),  # of the last refusal
    Column("dismissed", Boolean, nullable=False, server_default=false()),  # so it is no longer a problem
    # The gate's `gap_ended_at` as it was when the Case's receipt was read, or was known not to matter.
    Column("checked_gap", Instant),
    Index("waiting_keys_due", "refusals", "due_at"),
)

# The record of what the workforce API has received; see `app.callouts.received`.
attempts = Table(
    "attempts",
    metadata,
    Column("callout_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("started_at", Instant, nullable=False),
    Column("duration_ms", Integer),
    Column("outcome", Text),  # null while the request is out
    Column("status_code", Integer),
    Column("error", Text),
    Column("response", Text),
    # Whom the request named.
    Column("agent_id", Text),
    Column("agent_source", Text),
    Column("key_version", Integer),
    Column("body_digest", Integer),
    Column("encoding", Text),
    Column("evidence", Text, nullable=False, server_default="reply"),  # how the outcome is known
    sqlite_with_rowid=False,
)

# What is known of each Case's closures; app.trigger.facts explains the columns.
facts = Table(
    "facts",
    metadata,
    Column("case_id", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("at", Instant, nullable=False),
    Column("source", Text),
    Column("earliest", Instant),
    Column("user_id", Text),
    Column("basis", Text),
    Column("credited", Text),
    Column("closes", Boolean, nullable=False, server_default=false()),
    Column("status", Text),
    Column("merged", Boolean),
    Column("seen_at", Instant),
    Column("reason", Text),
    Column("subject", Text),
    Index("facts_at", "at"),
    _partial("facts_left_out", "at", where=LEFT_OUT_NOTE),
    sqlite_with_rowid=False,
)

# A copy of the org's users. `type` is null for one that the org was asked for and did not show.
users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    Column("type", Text),
    Column("name", Text),
    Column("email", Text),
)

# Only a log: no decision depends on it.
events = Table(
    "events",
    metadata,
    _id(),
    Column("received_at", Instant, nullable=False),
    Column("source", Text, nullable=False),
    Column("case_id", Text),
    Column("case_number", Text),
    Column("status", Text),
    Column("changed_at", Instant),
    Column("closed_at", Instant),
    Column("agent_id", Text),
    Column("verdict", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Index("events_case", "case_id"),
    _partial("events_case_number", "case_number", where=WITHOUT_CALLOUT),
)

# Cases to read from Salesforce.
lookups = Table(
    "lookups",
    metadata,
    _id(),
    Column("case_id", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("wants_history", Boolean, nullable=False, server_default=false()),
    Column("created_at", Instant, nullable=False),
    sqlite_autoincrement=True,
)

# Counts by the minute, so that charts and metrics need not scan the attempts.
counters = Table(
    "counters",
    metadata,
    Column("minute", Instant, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# Each day's totals, which outlive retention; app.reports explains them.
report_days = Table(
    "report_days",
    metadata,
    Column("day", Text, primary_key=True),  # an ISO date in `zone`
    Column("zone", Text, nullable=False),
    Column("since", Instant, nullable=False),
    Column("until", Instant, nullable=False),
    Column("is_compared", Boolean, nullable=False),
    Column("is_frozen", Boolean, nullable=False),
    Column("fingerprint", Text),
    # For health: the sum of the count `missing`, and how much of it is no longer a problem.
    Column("missing", Integer, nullable=False, server_default="0"),
    Column("dismissed", Integer, nullable=False, server_default="0"),
    # JSON: {count: {agent: closures}}, or null for a day that was pruned before it was counted.
    Column("totals", Text, nullable=False, server_default="{}"),
    # When the last daily check ended, and how many closures only that check found.
    Column("checked_at", Instant),
    Column("found", Integer, nullable=False, server_default="0"),
)

# Exports that were uploaded in the console, for a day.
uploads = Table(
    "uploads",
    metadata,
    Column("token", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("content", LargeBinary, nullable=False),  # compressed
)

chains = Table(
    "chains",
    metadata,
    _id(),
    Column("state", Text, nullable=False),
    Column("lane", Integer, nullable=False),
    Column("position", Integer, nullable=False),
    Column("shared", JSON, nullable=False),
    Column("schedule", Text),  # the name of the schedule that started it
    Column("created_at", Instant, nullable=False),
    Column("finished_at", Instant),
    Index("chains_state", "state", "finished_at"),
    sqlite_autoincrement=True,
)

links = Table(
    "links",
    metadata,
    Column("chain_id", BigInteger, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("sets", JSON, nullable=False),  # shared variables to set when the link begins
    Column("cursor", JSON(none_as_null=True)),
    Column("chunks", Integer, nullable=False, server_default="0"),
    Column("records", BigInteger, nullable=False, server_default="0"),
    Column("total", BigInteger),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("failing_since", Instant),
    Column("losses", Integer, nullable=False, server_default="0"),  # of its worker, in a row
    Column("error", Text),
    Column("started_at", Instant),
    Column("finished_at", Instant),
)

# What a Batch's `start` yielded, one row a chunk, until that chunk is done.
batch_chunks = Table(
    "batch_chunks",
    metadata,
    Column("chain_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("content", Text, nullable=False),
)

# Small named values that outlive a process, such as how far reconcile has read.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
    Column("set_at", Instant, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    _id(),
    Column("at", Instant, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("callout_id", BigInteger),
    Column("detail", Text, nullable=False),
    # For a batch of a bulk action: its callouts' ids, and the lowest and the highest of them.
    Column("batch", JSON(none_as_null=True)),
    Column("batch_first", BigInteger),
    Column("batch_last", BigInteger),
    Column("chain_id", BigInteger),
    _partial("audit_callout", "callout_id", where=text("callout_id IS NOT NULL")),
    _partial("audit_batch", "batch_last", "batch_first", where=text("batch_last IS NOT NULL")),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
    Index("tokens_digest", "digest", unique=True),
)

# Console logins: with a token, or as a person who signed on.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token_digest", Text),
    Column("expires_at", Instant, nullable=False),
    Column("person", JSON(none_as_null=True)),
)
