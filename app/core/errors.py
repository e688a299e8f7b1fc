"""Errors whose message is written for the person who has to act on it."""


class RelayError(Exception):
    """Shown as one line, without a traceback."""


class NotFound(RelayError):
    """No such callout, chain or token."""


class Conflict(RelayError):
    """The action does not apply to the thing in its present state."""
