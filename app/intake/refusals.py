"""Reasons to refuse a whole message."""

from app.core.errors import RelayError
from app.core.ids import ORG, as_id


class Refused(RelayError):
    """The body cannot be read."""


class TooLarge(Refused):
    """The body is past a stated limit."""


class WrongOrg(Refused):
    """The message is from another org, such as a sandbox that copied the endpoint URL."""


def check_org(named: object, org_id: str) -> None:
    if (found := as_id(named, ORG)) != org_id:
        sender = f"org {found}" if found else "an org whose id cannot be read"
        raise WrongOrg(f"the message is from {sender}, which is not CASERELAY_SALESFORCE_ORG_ID")
