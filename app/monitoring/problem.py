"""What a problem consists of, and what the tests in `app.monitoring.problems` look at."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.core.steps import NextStep, with_commands
from app.db import Tx
from app.monitoring.manual import HEADINGS
from app.monitoring.stages import Stage, StageName
from app.monitoring.status import Stats
from app.settings import Settings

# The names that code refers to. Alert rules use them too, so they never change.
DATABASE = "database_down"
NO_WORKER = "no_worker"
API_DOWN = "api_down"
FALLING_BEHIND = "falling_behind"
OVERDUE = "overdue"

DOCTOR = NextStep(label="Check Salesforce", command="caserelay doctor")
PERIODIC_JOBS = NextStep(label="See the periodic jobs", page="/chains#periodic")


class ProblemWords(NamedTuple):
    summary: str
    guidance: str
    steps: Sequence[NextStep] = ()
    since: datetime | None = None
    heading: str | None = None  # In the manual, if it is not the usual one for the problem's name.


class Problem(BaseModel):
    name: str
    cause: str = Field(description="Problems with the same cause are shown once, and send one alert")
    stage: StageName | None
    summary: str
    advice: str = Field(description="The guidance, followed by the steps' commands")
    guidance: str
    steps: list[NextStep]
    is_grave: bool = Field(description="Whether it keeps closures from being sent")
    since: datetime | None = Field(None, description="For a stage that is stuck or behind, since when")
    heading: str = Field(description="The heading in the manual's Troubleshooting page")

    @property
    def see_manual(self) -> str:
        return f'In the manual, see Troubleshooting: "{self.heading}".'

    @staticmethod
    def of(name: str, cause: str, stage: StageName | None, is_grave: bool, words: ProblemWords) -> "Problem":
        advice = with_commands(words.guidance, words.steps)
        values = words._asdict() | {"heading": words.heading or HEADINGS[name]}
        return Problem(name=name, cause=cause, stage=stage, is_grave=is_grave, advice=advice, **values)


class Look(NamedTuple):
    """The state of the service at one moment."""

    tx: Tx
    settings: Settings
    stats: Stats
    stages: list[Stage]

    def stage(self, name: StageName | None) -> Stage | None:
        """None for a stage that needs Salesforce, if no org is connected."""
        return next((stage for stage in self.stages if stage.name is name), None)
