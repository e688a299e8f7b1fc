"""The heading in docs/troubleshooting.md that explains each problem."""

SALESFORCE_OUTAGE = "Salesforce cannot be reached"
KEYS_REFUSED = "Salesforce refuses keys"

_ONE_CALL = (
    "lookup_stuck",
    "writeback_stuck",
    "reconcile_stale",
    "history_stuck",
    "mirror_stuck",
    "proof_stuck",
)

# By the problem's name. The two headings above take the place of these where they apply.
HEADINGS = {
    "no_worker": "No worker is running",
    "database_down": "The database takes no writes",
    "settings_differ": "The workers' settings differ",
    "api_down": "No request to the workforce API succeeds",
    "falling_behind": "caserelay is falling behind",
    **dict.fromkeys(_ONE_CALL, "One kind of call to Salesforce is stuck"),
    "intake_refusing": "Salesforce's messages are refused",
    "start_at_ahead": "The start date is far ahead",
    "failed": "Callouts have failed",
    "held": "Callouts are held",
    "overdue": "Callouts are overdue",
    "missing": "Closures are missing",
    "keys_not_found": "Replies have no key",
    "never_pushed": "Salesforce did not send some closures",
    "unknown_status": "Case history has an unknown status",
    "clock_wrong": "The clock is wrong",
    "chain_failed": "A chain has failed",
    "chain_stuck": "A chain is stuck",
    "housekeeping_stuck": "Housekeeping is stuck",
}
