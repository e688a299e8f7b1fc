"""The callout job."""

from datetime import datetime

from app.callouts.records import SEND_JOB
from app.jobs import Context, Queueable
from app.workforce.client import Workforce
from app.workforce.replies import Reply


class Send(Queueable):
    """One attempt of one callout. Its arguments are read from the callout when the job is claimed."""

    job_name = SEND_JOB

    callout_id: int
    number: int
    started_at: datetime
    case_id: str
    agent_id: str
    agent_source: str
    closure_key: str
    forced: int

    @property
    def idempotency_key(self) -> str:
        return f"{self.closure_key}-{self.forced}" if self.forced else self.closure_key

    async def execute(self, ctx: Context) -> Reply:
        return await ctx.use(Workforce).post(self.case_id, self.agent_id, self.idempotency_key)
