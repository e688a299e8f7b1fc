"""A schedule, as written for 0.2.0. The dumps name this module, so do not move it."""

from app.jobs import schedule
from tests.db.release_0_1_0.plugin import note


@schedule("0 2 * * *")
def nightly():
    note("nightly", "ran")
