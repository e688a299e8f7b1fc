"""Commands that check the set-up: doctor and selftest."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated

import typer

from app import logs
from app.cli.common import Json, cell, opened, parsed, print_json
from app.core.errors import RelayError
from app.db import DatabaseUnavailable
from app.db.migrate import is_current
from app.monitoring.alerts import Alerts
from app.plugins.supervisor import check_plugins
from app.salesforce.setup import selftest
from app.salesforce.setup.doctor import examine
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.findings import Finding, fault, ok
from app.salesforce.setup.selftest.results import SelftestReport
from app.service import Service


def doctor(
    case: Annotated[
        str | None, typer.Option(help="Also try a harmless save of this Case, by number or id.")
    ] = None,
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Only send a test message to each of CASERELAY_ALERT_URLS.")
    ] = False,
    json: Json = False,
) -> None:
    """Check the settings, the database and Salesforce. No closure is sent to the workforce API."""
    findings = list(_test_alerts() if test_alert else _examine(case))
    if json:
        print_json(findings)
    else:
        _print_findings(findings)
    raise typer.Exit(int(any(finding.result == "fault" for finding in findings)))


def run_selftest(
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A field that the org requires on a Case. May be repeated."),
    ] = None,
    wait: Annotated[int, typer.Option(min=0, max=86400, help="Seconds to wait for the messages.")] = 120,
    json: Json = False,
) -> None:
    """Check, with test Cases in a sandbox, that Salesforce behaves as caserelay expects.

    Run it with the service's own settings, so that none of its closures reaches the workforce API.
    """
    fields = dict(parsed("--field", _name_and_value, text) for text in field or ())
    with opened() as service, _progress_until_a_signal() as progress:
        service.db.ignores_stored = True
        context = Examination(service.settings, service.db, service.redact)
        with closing(context.org):
            report = selftest.run(context, fields, wait, progress, quote_errors=not json)
    if json:
        print_json(report)
    else:
        _print_report(report)
    raise typer.Exit(int(bool(report.failed)))


def _examine(own_case: str | None) -> Iterator[Finding]:
    try:
        service = Service()
        check_plugins(service.settings)
        Alerts(service.db, service.settings)
    except RelayError as error:
        yield fault("settings", str(error), "Correct it in .env or in the environment.")
        return
    yield ok("settings", "complete")
    with service:
        try:
            with suppress(DatabaseUnavailable):
                if is_current(service.db):
                    service.require_own_org()
        except RelayError as error:
            yield fault("database's org", str(error), "Give each org a database of its own.")
        service.db.ignores_stored = True
        yield from examine(Examination(service.settings, service.db, service.redact, own_case))


def _test_alerts() -> Iterator[Finding]:
    with Service() as service:
        logs.configure("error", service.redact)
        results = Alerts(service.db, service.settings).send_test()
    if not results:
        yield fault("alerts", "no alert URL is set", "Set CASERELAY_ALERT_URLS to one or more Apprise URLs.")
    for number, (scheme, was_sent) in enumerate(results, 1):
        if was_sent:
            yield ok(f"alert URL {number}", f"a test message was sent to {scheme}://…")
        else:
            fix = "Check that URL's address and credentials, and that this host can reach it."
            yield fault(f"alert URL {number}", f"the test message could not be sent to {scheme}://…", fix)


def _name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise ValueError("write NAME=VALUE, as in Origin=Web")
    return name.strip(), value.strip()


@contextmanager
def _progress_until_a_signal() -> Iterator[Callable[[str], None]]:
    """A signal ends the test between two calls, so that no Case is being created while we delete them."""
    received: list[int] = []
    last_step = None

    def progress(step: str) -> None:
        nonlocal last_step
        if received:
            print("Interrupted. Deleting the Cases.", file=sys.stderr)
            raise typer.Exit(128 + received[0])
        if step != last_step:
            print(cell(step), file=sys.stderr)
        last_step = step

    numbers = signal.SIGINT, signal.SIGTERM
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield progress
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _print_findings(findings: list[Finding]) -> None:
    width = max(len(finding.check) for finding in findings) + 2
    for finding in findings:
        print(f"{finding.result:8}{finding.check:{width}}{cell(finding.detail)}")
        if finding.fix:
            print(f"{'':{8 + width}}Fix: {cell(finding.fix)}")


def _print_report(report: SelftestReport) -> None:
    findings = [each.as_finding() for each in report.assumptions]
    _print_findings(findings)
    earlier = f", and {report.leftovers_deleted} of an earlier run" if report.leftovers_deleted else ""
    print(f"\nDeleted its {report.cases_deleted} Cases{earlier}.")
    if report.failed:
        print(f"Failed. The service needs: {', '.join(report.failed)}.")
    else:
        warnings = sum(each.result == "warning" for each in findings)
        print(
            "Passed: Salesforce does everything that caserelay needs, as far as it could be tested. "
            f"Warnings: {warnings}."
        )
