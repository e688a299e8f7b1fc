"""The kinds of difference, what each means, and who fixes it."""

from enum import StrEnum
from typing import NamedTuple


class DifferenceKind(StrEnum):
    LACKING = "lacking"
    ARRIVED = "arrived"
    CANCELLED = "cancelled"
    VOIDED = "voided"
    DOUBLED = "doubled"
    WRONG_AGENT = "wrong_agent"
    OUTSIDE_DATES = "outside_dates"
    NOT_OURS = "not_ours"
    NOT_CHECKED = "not_checked"


class DifferenceWords(NamedTuple):
    label: str
    meaning: str
    # What the workforce API's owners should do with the row, if anything.
    for_owners: str | None = None


WORDS = {
    DifferenceKind.LACKING: DifferenceWords(
        "Missing from the export", "caserelay delivered these closures, but the export has no row for them."
    ),
    DifferenceKind.ARRIVED: DifferenceWords(
        "Received, though caserelay saw no reply",
        "The export has these closures, but their callouts have failed, are held or are still waiting.",
    ),
    DifferenceKind.CANCELLED: DifferenceWords(
        "Cancelled, but in the export",
        "An operator cancelled these closures. The API's owners should remove the rows. If a closure should "
        "count after all, mark its callout as delivered instead.",
        "Remove this row. The closure was cancelled.",
    ),
    DifferenceKind.VOIDED: DifferenceWords(
        "Voided, but in the export",
        "An operator voided these closures. The API's owners should remove the rows.",
        "Remove this row. The closure was voided.",
    ),
    DifferenceKind.DOUBLED: DifferenceWords(
        "Counted more than once",
        "The export has more rows than there are closures. The API's owners should remove the extra rows.",
        "Remove this row. Another row already counts this closure.",
    ),
    DifferenceKind.WRONG_AGENT: DifferenceWords(
        "Credited to another agent",
        "The export names another agent than caserelay sent. The API's owners should correct the rows.",
        "Change this row's agent to the one in agent_id.",
    ),
    DifferenceKind.OUTSIDE_DATES: DifferenceWords(
        "Delivered outside these dates",
        "Only a delivery from outside these dates explains these rows. Either the export covers more days "
        "than you chose, or the rows are doubles.",
        "Check this row's date. If it is within the audited dates, remove it, because it is a double.",
    ),
    DifferenceKind.NOT_OURS: DifferenceWords(
        "Not sent by caserelay",
        "caserelay sent nothing that explains these rows. The API's owners should find where they came from.",
        "Find where this row came from. caserelay did not send it.",
    ),
    DifferenceKind.NOT_CHECKED: DifferenceWords(
        "Not checked",
        "caserelay delivered these closures within five minutes of the start or the end of the dates, so "
        "their rows may be in the neighbouring export. To check them, compare an export with wider dates.",
    ),
}

# The kinds that caserelay fixes, and how.
OUR_SIDE = {
    DifferenceKind.LACKING: "records that their requests were lost, and sends them again",
    DifferenceKind.ARRIVED: "marks them as delivered, and sends nothing",
}
