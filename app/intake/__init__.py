"""Parses bytes into `CaseChange`s, with one module for each wire format. Nothing here does I/O.

A message that cannot be read at all is refused. A bad record inside a readable message becomes a
MALFORMED change, so that the other records are still accepted.
"""

from app.intake.json_events import read_json
from app.intake.outbound import read_outbound
from app.intake.records import read_record
from app.intake.refusals import Refused, TooLarge, WrongOrg

__all__ = ["Refused", "TooLarge", "WrongOrg", "read_json", "read_outbound", "read_record"]
