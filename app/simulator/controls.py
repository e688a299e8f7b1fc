"""Lets `caserelay simulate close` and its like steer a simulator that runs in another process."""

from typing import Any

from aiohttp import web

from app.simulator.org import Org
from app.simulator.outbox import Outbox
from app.simulator.workforce import Workforce

CONTROL_PATH = "/simulator/"

# For each way in which the API can be told to behave: its outage, its hang rate, and a description.
API_MODES: dict[str, tuple[Any, float, str]] = {
    "ok": (None, 0, "works normally"),
    "down": ("503", 0, "answers 503 to every request"),
    "reject": ("422", 0, "rejects every request with 422"),
    "hang": (None, 1, "stores every closure, but never answers"),
}


class Controls:
    """Each action answers with the text that the command prints."""

    def __init__(self, org: Org, outbox: Outbox, workforce: Workforce) -> None:
        self._org, self._outbox, self._workforce = org, outbox, workforce

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        actions: dict[str, Any] = {
            "close": self._close,
            "api": self._api,
            "show": self._show,
            "export": self._workforce.export,
        }
        action = actions[http.path.removeprefix(CONTROL_PATH)]
        return web.Response(text=action(**await http.json()))

    def _close(self, count: int, by_customer: bool, lose_message: bool) -> str:
        org, was_enabled = self._org, self._outbox.enabled
        closer = org.customer if by_customer else org.agents[len(org.closures) % len(org.agents)]
        case_ids = org.create_cases(count)
        self._outbox.enabled = was_enabled and not lose_message
        org.close(case_ids, by=closer)
        self._outbox.enabled = was_enabled

        first, last = (org.case(each)["CaseNumber"] for each in (case_ids[0], case_ids[-1]))
        cases = f"Case {first}" if count == 1 else f"Cases {first} to {last}"
        lost = " Salesforce sends no message." if lose_message else ""
        return f"{org.records('User', Id=closer)[0]['Name']} closed {cases}.{lost}\n"

    def _api(self, mode: str) -> str:
        self._workforce.outage, self._workforce.hang_rate, description = API_MODES[mode]
        return f"The workforce API now {description}.\n"

    def _show(self, number: str) -> str:
        found = self._org.records("Case", CaseNumber=number.strip().zfill(8))
        if not found:
            raise web.HTTPNotFound(text=f"the simulated org has no Case with the number {number}")
        names = ("CaseNumber", "Id", "Status", "ClosedDate", "Secret_Key__c", self._org.schema.receipt)
        return "".join(f"{name:24}{found[0].get(name) or '(empty)'}\n" for name in names)
