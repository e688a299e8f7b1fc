"""A finding for each assumption. One that is contradicted is a fault only if the service needs it."""

from pydantic import BaseModel, computed_field

from app.salesforce.client.errors import OrgError
from app.salesforce.setup.findings import Finding, fault, ok, warning
from app.salesforce.setup.fixes import fix_for
from app.salesforce.setup.selftest.assumptions import ASSUMPTIONS


class Report(BaseModel):
    version: str
    api_version: str
    edition: str
    is_sandbox: bool
    leftovers_deleted: int
    cases_deleted: int
    assumptions: list[Finding]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failed(self) -> list[str]:
        """The assumptions that the service needs, and that the org contradicts."""
        return [each.check for each in self.assumptions if each.result == "fault"]


class Results:
    def __init__(self, quote_errors: bool) -> None:
        """An error's words may be the customer's, so without `quote_errors` only its code is given."""
        self._quote_errors = quote_errors
        self._findings: dict[str, Finding] = {}
        self._holds: dict[str, bool] = {}

    def add(self, finding: Finding) -> None:
        self._findings[finding.check] = finding

    def judge(self, name: str, holds: bool, observed: str | None = None) -> None:
        self._holds[name] = holds
        if holds:
            self.add(ok(name, _detail("confirmed", name, observed)))
        else:
            self.add(warning(name, _detail("contradicted", name, observed), ASSUMPTIONS[name].if_not))

    def fail(self, name: str, fix: str, observed: str | None = None) -> None:
        """It is contradicted in a way that the service cannot work around."""
        self._holds[name] = False
        self.add(fault(name, _detail("contradicted", name, observed), fix))

    def refused(self, name: str, error: OrgError, fix: str | None = None) -> None:
        self.fail(name, f"{ASSUMPTIONS[name].if_not} {fix or fix_for(error)}", self._words(error))

    def skip(self, name: str, why: str, error: OrgError | None = None) -> None:
        self.add(warning(name, f"not tried: {self._words(error)}" if error else "not tried", why))

    def holds(self, name: str) -> bool | None:
        """None if it was not tried."""
        return self._holds.get(name)

    def all(self) -> list[Finding]:
        for name, assumption in ASSUMPTIONS.items():
            if name not in self._findings:
                self.skip(name, "Confirm the assumptions above first.")
            is_needed = assumption.needed and not (assumption.unless and self.holds(assumption.unless))
            if is_needed and self.holds(name) is False:
                self._findings[name].result = "fault"
        return list(self._findings.values())

    def _words(self, error: OrgError) -> str:
        return str(error) if self._quote_errors else error.code


def _detail(verdict: str, name: str, observed: str | None) -> str:
    return f"{verdict}: {ASSUMPTIONS[name].statement}" + (f" ({observed})" if observed else "")
