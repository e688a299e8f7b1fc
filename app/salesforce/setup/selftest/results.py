"""What the self-test found for each assumption."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from app.salesforce.client.errors import OrgError
from app.salesforce.setup.fixes import fix_for
from app.salesforce.setup.selftest.assumptions import ASSUMPTIONS

Result = Literal["confirmed", "contradicted", "not_tried"]


class Outcome(BaseModel):
    """All but `error` is our own text, a count or an error's code, so the JSON holds no customer data."""

    name: str
    assumption: str
    result: Result
    needed: bool
    observed: str | None
    meaning: str
    error: str | None = Field(default=None, exclude=True)  # in the org's words


class Report(BaseModel):
    version: str
    api_version: str
    edition: str
    is_sandbox: bool
    leftovers_deleted: int
    cases_deleted: int
    assumptions: list[Outcome]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failed(self) -> list[str]:
        """The assumptions that the service needs, and that the org contradicts."""
        return [each.name for each in self.assumptions if each.needed and each.result == "contradicted"]


class Results:
    def __init__(self) -> None:
        self._outcomes: dict[str, Outcome] = {}

    def judge(self, name: str, holds: bool, observed: str | None = None) -> None:
        assumption = ASSUMPTIONS[name]
        if holds:
            self._add(name, "confirmed", assumption.if_so, observed)
        else:
            self._add(name, "contradicted", assumption.if_not, observed)

    def fail(self, name: str, meaning: str, observed: str | None = None) -> None:
        """It is contradicted in a way that the service cannot work around."""
        self._add(name, "contradicted", meaning, observed).needed = True

    def refused(self, name: str, error: OrgError, fix: str | None = None) -> None:
        self.fail(name, f"{ASSUMPTIONS[name].if_not} {fix or fix_for(error)}", error.code)
        self._outcomes[name].error = str(error)

    def skip(self, name: str, why: str, error: OrgError | None = None) -> None:
        self._add(name, "not_tried", why, error.code if error else None).error = str(error) if error else None

    def result(self, name: str) -> str:
        return self._outcomes[name].result if name in self._outcomes else "not_tried"

    def all(self) -> list[Outcome]:
        for name, assumption in ASSUMPTIONS.items():
            if name not in self._outcomes:
                self.skip(name, "It depends on an assumption above that was not confirmed.")
            if isinstance(assumption.needed, str) and self.result(assumption.needed) != "confirmed":
                self._outcomes[name].needed = True
        return [self._outcomes[name] for name in ASSUMPTIONS]

    def _add(self, name: str, result: Result, meaning: str, observed: str | None) -> Outcome:
        assumption = ASSUMPTIONS[name]
        self._outcomes[name] = Outcome(
            name=name,
            assumption=assumption.statement,
            result=result,
            needed=assumption.needed is True,
            observed=observed,
            meaning=meaning,
        )
        return self._outcomes[name]
