"""Tries, with Cases of its own, what the service assumes of an org. It refuses production.

Its Cases are registered in the database while they are open, and the service sends no closure of a
registered Case. Its weak point: a service that uses another database does not know them, and sends them.
"""

from collections.abc import Callable, Mapping
from importlib.metadata import version

from app.core.errors import Conflict
from app.salesforce.client.org import Org, Record
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.selftest.own_cases import OwnCases
from app.salesforce.setup.selftest.results import Results, SelftestReport
from app.salesforce.setup.selftest.template import read_template
from app.salesforce.setup.selftest.trial import Trial


def run(
    context: Examination,
    fields: Mapping[str, str],
    wait: float,
    progress: Callable[[str], None],
    quote_errors: bool,
) -> SelftestReport:
    """`progress` is told each step, and may raise to end the test. The Cases are deleted even then."""
    org, cases, results = context.org, context.cases, Results(quote_errors)
    organization = _test_org(org)
    template = read_template(cases, fields)
    own = OwnCases(context.db, cases, progress)
    leftovers = own.delete_all()
    try:
        Trial(context, own, template, results, wait).run()
    finally:
        deleted = own.delete_all()
    return SelftestReport(
        version=version("caserelay"),
        api_version=org.settings.salesforce_api_version,
        edition=organization["OrganizationType"],
        is_sandbox=organization["IsSandbox"],
        leftovers_deleted=leftovers,
        cases_deleted=deleted,
        assumptions=results.all(),
    )


def _test_org(org: Org) -> Record:
    """A scratch org counts as a sandbox."""
    only = "selftest runs only in a sandbox, scratch or Developer org"
    rows = org.query_or_less(
        "SELECT IsSandbox, OrganizationType FROM Organization", "SELECT IsSandbox FROM Organization"
    )
    if not rows:
        raise Conflict(f"{only}, and cannot tell what this one is; assign Caserelay_Selftest")
    organization: Record = {"OrganizationType": "unknown"} | rows[0]
    if not organization["IsSandbox"] and organization["OrganizationType"] != "Developer Edition":
        raise Conflict(f"{only}, and this one is production; use `caserelay doctor` here")
    return organization
