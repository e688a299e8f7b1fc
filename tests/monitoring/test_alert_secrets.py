"""An alert URL is a secret in all its parts."""

import logging

import pytest
import requests
from opentelemetry import context

from app import logs
from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.monitoring.alerts import Alerts
from tests.support.marks import on_sqlite
from tests.support.relay import as_settings, environment

pytestmark = on_sqlite


@pytest.fixture
def alerts_to(sim, service, database_url, monkeypatch):
    def make(url):
        settings = as_settings(environment(sim, database_url, alert_urls=url))
        handler = logs._LibraryHandler(Redactor(settings.secrets()))
        monkeypatch.setattr(logging.getLogger(), "handlers", [handler])
        return Alerts(service.db, settings)

    return make


def send(alerts, clock):
    """No worker is alive, so the second check sends that alert."""
    alerts.check()
    clock.advance(minutes=5)
    alerts.check()


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/hunter2!hunter2",
        "slack://hunter2-Hunter2/x/y",
        "tgram://hunter2Hunter2/123",
        "json://127.0.0.1/path?method=hunter2",
        "json://127.0.0.1/path?method=%68unter2",
        "mailto://me:password@127.0.0.1?mode=Hunter2",
        "hooks.invalid/services/hunter2",
    ],
)
def test_no_part_of_a_rejected_url_is_logged(alerts_to, logged, url):
    with pytest.raises(RelayError, match="URL number 1"):
        alerts_to(url)
    assert "library.message" in str(logged)
    assert "unter2" not in str(logged).lower()


def test_a_failure_is_logged_with_its_cause_and_no_part_of_the_url(alerts_to, receiver, logged, clock):
    receiver.status = 500
    alerts = alerts_to(f"{receiver.url}/hunter2")
    send(alerts, clock)
    assert "error=500" in str(logged)
    receiver.shutdown()
    receiver.server_close()
    send(alerts, clock)
    assert "Connection error" in str(logged)
    assert "127.0.0.1" not in str(logged)


def test_an_alert_is_sent_with_tracing_suppressed(alerts_to, receiver, clock, monkeypatch):
    suppressed, send_request = [], requests.Session.send

    def instrumented(*arguments, **options):
        suppressed.append(context.get_value("suppress_instrumentation"))
        return send_request(*arguments, **options)

    monkeypatch.setattr(requests.Session, "send", instrumented)
    send(alerts_to(receiver.url), clock)
    assert (len(receiver.alerts), suppressed) == (1, [True])
