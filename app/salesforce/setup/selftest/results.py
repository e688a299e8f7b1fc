"""What became of each assumption. One that is contradicted is a fault only if the service needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from app.salesforce.client.errors import OrgError
from app.salesforce.setup.findings import Finding, fault, fix_for, ok, warning
from app.salesforce.setup.selftest.assumptions import ASSUMPTIONS

Result = Literal["confirmed", "contradicted", "not_tried"]


class TrialOutcome(BaseModel):
    name: str
    assumption: str
    result: Result
    needed: bool
    observed: str | None
    meaning: str = Field(description="What follows, and what to do. Empty if there is nothing to do")

    @property
    def has_failed(self) -> bool:
        return self.needed and self.result == "contradicted"

    def as_finding(self) -> Finding:
        detail = f"{self.result.replace('_', ' ')}: {self.assumption}"
        if self.observed:
            detail += f" ({self.observed})"
        if not self.meaning:
            return ok(self.name, detail)
        return (fault if self.has_failed else warning)(self.name, detail, self.meaning)


class SelftestReport(BaseModel):
    version: str
    api_version: str
    edition: str
    is_sandbox: bool
    leftovers_deleted: int
    cases_deleted: int
    assumptions: list[TrialOutcome]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failed(self) -> list[str]:
        """The assumptions that the service needs, and that the org contradicts."""
        return [each.name for each in self.assumptions if each.has_failed]


class Results:
    def __init__(self, quote_errors: bool) -> None:
        """An error's words may be the customer's, so without `quote_errors` only its code is given."""
        self._quote_errors = quote_errors
        self._outcomes: dict[str, TrialOutcome] = {}

    def judge(self, name: str, holds: bool, observed: str | None = None) -> None:
        if holds:
            self._add(name, "confirmed", "", observed)
        else:
            self._add(name, "contradicted", ASSUMPTIONS[name].if_not, observed)

    def fail(self, name: str, fix: str, observed: str | None = None) -> None:
        """It is contradicted in a way that the service cannot work around."""
        self._add(name, "contradicted", fix, observed)
        self._outcomes[name].needed = True

    @contextmanager
    def failing_if_refused(self, name: str, way_out: str | None = None) -> Iterator[None]:
        try:
            yield
        except OrgError as error:
            if not error.is_refusal:
                raise
            fix = way_out if way_out and not error.is_lack_of_access else fix_for(error)
            self.fail(name, f"{ASSUMPTIONS[name].if_not} {fix}", self._words(error))

    @contextmanager
    def skipping_if_refused(self, name: str, why: str) -> Iterator[None]:
        try:
            yield
        except OrgError as error:
            if not error.is_refusal:
                raise
            self._add(name, "not_tried", why, self._words(error))

    def skip(self, name: str, why: str) -> None:
        self._add(name, "not_tried", why, None)

    def needless(self, name: str, because: str) -> None:
        self._add(name, "not_tried", "", f"not needed, since {because}")

    def holds(self, name: str) -> bool | None:
        """None if it was not tried."""
        result = self._outcomes[name].result if name in self._outcomes else "not_tried"
        return None if result == "not_tried" else result == "confirmed"

    def all(self) -> list[TrialOutcome]:
        for name, assumption in ASSUMPTIONS.items():
            if name not in self._outcomes:
                self.skip(name, "Confirm the assumptions above first.")
            if assumption.unless and not self.holds(assumption.unless):
                self._outcomes[name].needed = True
        return [self._outcomes[name] for name in ASSUMPTIONS]

    def _add(self, name: str, result: Result, meaning: str, observed: str | None) -> None:
        assumption = ASSUMPTIONS[name]
        self._outcomes[name] = TrialOutcome(
            name=name,
            assumption=assumption.statement,
            result=result,
            needed=assumption.needed and not assumption.unless,
            observed=observed,
            meaning=meaning,
        )

    def _words(self, error: OrgError) -> str:
        return str(error) if self._quote_errors else error.code
