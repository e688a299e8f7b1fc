"""Plain names for stages, holds, jobs and kinds of link. JSON and metrics keep their codes."""

from app.core.reasons import Held
from app.monitoring.stages import StageName

STAGES = {
    StageName.INTAKE: "Receiving messages",
    StageName.LOOKUP: "Looking up Cases",
    StageName.DELIVERY: "Sending to the API",
    StageName.WRITEBACK: "Writing keys back",
    StageName.RECONCILE: "Reconciling",
    StageName.HISTORY: "Reading Case history",
    StageName.PROOF: "Checking each day",
    StageName.MIRROR: "Copying to Salesforce",
    StageName.CHAINS: "Running chains",
    StageName.HOUSEKEEPING: "Housekeeping",
}

PERIODIC_JOBS = {
    "fields": "Read the Case and user fields that requests need",
    "history": "Read Case history, to find reopened closures",
    "log retention": "Delete old events and audit entries",
    "lookup": "Look up Cases whose message said too little",
    "mirror": "Copy callouts that need attention to Salesforce",
    "mirror retention": "Delete old copies of callouts from Salesforce",
    "proof": "Check each finished day against Salesforce",
    "receipts": "Read receipts after downtime or a restore",
    "reconcile": "Find closures whose message was lost",
    "recover_keys": "Look for keys in the replies that were kept",
    "reseal": "Encrypt waiting keys with the newest storage key",
    "resend requests": "Resend what admins have ticked in Salesforce",
    "retention": "Delete old callouts",
    "rules": "Apply changed rules to waiting callouts",
    "totals": "Keep each day's totals",
    "users": "Keep the copy of Salesforce's users up to date",
    "writeback": "Write keys and receipts to Cases",
}

LINK_KINDS = {
    "queueable": "runs once",
    "schedulable": "runs on a schedule",
    "batch": "runs in chunks",
    "ouroboros": "fetches one chunk at a time",
}

# Each follows "those", as in "Release those with no agent".
HOLDS: dict[str, str] = {
    Held.NO_CLOSER: "with no agent",
    Held.NOT_IN_HISTORY: "with no agent in the Case's history",
    Held.EMPTY_AGENT_FIELD: "with an empty agent field",
    Held.IN_THE_FUTURE: "dated in the future",
    Held.HIDDEN_USER: "closed by a hidden user",
    Held.HIDDEN_CASE: "of hidden Cases",
    Held.HIDDEN_FIELDS: "whose Case's fields cannot be read",
    Held.EMPTY_USER_FIELD: "whose agent has an empty field",
    Held.LATER_RECEIPT: "probably sent before the restore",
    Held.KEY_WITHOUT_RECEIPT: "whose Case already has a key",
    Held.KEY_REPLACED: "that the old system may have sent",
    Held.FORCED_BEFORE_GAP: "with a forced resend in doubt",
    Held.TOO_MANY: "of a bulk close",
    Held.ASKING: "waiting for Salesforce",
}
