"""What plugin authors import: the four kinds of job, chains and schedules. docs/chains.md is the manual."""

from app.jobs.chain import Chain, Transaction
from app.jobs.context import Context
from app.jobs.job import Batch, Job, Ouroboros, Queueable, Schedulable
from app.jobs.schedules import schedule

__all__ = [
    "Batch",
    "Chain",
    "Context",
    "Job",
    "Ouroboros",
    "Queueable",
    "Schedulable",
    "Transaction",
    "schedule",
]
