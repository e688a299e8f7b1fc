"""A problem names the stage and the cause that are at fault, and no other (G9)."""

import pytest

from app.callouts.records import SEND_JOB
from app.core.redaction import Redactor
from app.lanes import Lane
from app.monitoring import stalls
from app.monitoring.stages import Stage, StageName
from app.queue import store
from app.workforce.replies import ReplyRules, read_reply
from app.workforce.tls import CHECK_CERTIFICATE
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until

NGINX = read_reply(400, b"<title>400 The SSL certificate error</title>", None, Redactor(), ReplyRules())


def problems(relay):
    return {problem["name"] for problem in relay.api("stats")["problems"]}


@on_sqlite
def test_requests_that_hold_every_slot_blame_only_delivery(start_relay, sim, clock):
    relay = start_relay(org=True)
    until(lambda: relay.api("stats")["reconciled_at"] and relay.periodic("users").completed_at)
    sim.workforce.hold()
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(50))
    until(lambda: sim.workforce.in_flight == 50)
    clock.advance(seconds=200)
    relay.wait_for_sweep()
    assert problems(relay) == {"api_down"}


@on_sqlite
def test_a_callout_that_waits_for_fields_from_an_org_that_is_gone_is_a_problem(relay, clock):
    relay.act("pause")
    relay.push(closed(1))
    with relay.service.db.write() as tx:
        store.move(tx, SEND_JOB, [1], Lane.UNREAD)
    relay.act("resume")
    relay.wait_for_sweep()
    clock.advance(seconds=121)
    assert "lookup_stuck" in problems(relay)


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (NGINX.error, 400, "refused our credentials"),
        (
            f"no connection: the TLS handshake was refused (unknown ca); {CHECK_CERTIFICATE}",
            None,
            "credentials",
        ),
        ("no connection: Cannot connect [SSL: CERTIFICATE_VERIFY_FAILED]", None, "not been trusted"),
        ("login failed: HTTP 401 (invalid_client); check", None, "refused our credentials"),
        ("login failed: HTTP 503 (no usable access_token); check", None, "token endpoint has been down"),
        ("HTTP 429: the API is overloaded", 429, "too many"),
    ],
)
def test_delivery_names_its_cause(error, status, words):
    assert words in stalls.of(Stage(name=StageName.DELIVERY, error=error), status).summary
