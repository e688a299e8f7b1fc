import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest

from tests.simulator.conftest import wait_until

ACK = """<Body><notificationsResponse xmlns="http://soap.sforce.com/2005/09/outbound">
<Ack>{}</Ack></notificationsResponse></Body>"""


class Listener(BaseHTTPRequestHandler):
    """Refuses the first message, and keeps each as a list of (notification id, fields)."""

    def do_POST(self):
        envelope = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        message = [
            (each.findtext("{*}Id"), {f.tag.partition("}")[2]: f.text for f in each.find("{*}sObject")})
            for each in envelope.iterfind(".//{*}Notification")
        ]
        self.server.messages.append(message)
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(ACK.format(str(len(self.server.messages) > 1).lower()).encode())


@pytest.fixture
def deliver(sim):
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.messages = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def deliver():
            sim.outbox.url = [f"http://127.0.0.1:{server.server_port}/"]
            wait_until(lambda: sim.outbox.pending == 0)
            return server.messages

        yield deliver
        server.shutdown()


def test_values_are_read_when_sent_and_a_false_ack_is_retried(org, deliver):
    [case] = org.create_cases(1)
    org.close(case, by=org.agents[2])
    org.reopen(case)
    refused, accepted = deliver()
    [(_, fields)] = accepted
    assert refused == accepted
    assert (fields["Id"], fields["IsClosed"], fields["Caserelay_Closed_By__c"]) == (
        case,
        "false",
        org.agents[2],
    )
    assert fields["Caserelay_Closed_At__c"] == "2026-03-04T09:15:27.000Z"
    assert "ClosedDate" not in fields


def test_mishaps(sim, org, deliver):
    outbox = sim.outbox
    outbox.drop = outbox.repeat = outbox.delay = outbox.thin = 0.2
    outbox.max_delay = 0.05
    cases = org.create_cases(500, status="Closed")
    messages = deliver()[1:]
    sent = [fields for message in messages for _, fields in message]
    assert max(map(len, messages)) == 100
    assert {fields["Id"] for fields in sent} == outbox.acknowledged < set(cases)
    assert len(sent) > len(outbox.acknowledged)
    assert {len(fields) for fields in sent} > {1, 12}


def test_a_message_has_the_creator_the_receipt_and_extra_fields(sim, org, clock, deliver):
    sim.outbox.extra_fields = ["Origin", "Secret_Key__c"]
    org.create_cases(
        1, by=org.guest, status="Closed", Origin="Web", Secret_Key__c="k", Caserelay_Sent_For__c=clock.now
    )
    [(_, fields)] = deliver()[-1]
    assert (fields["CreatedById"], fields["Origin"]) == (org.guest, "Web")
    assert fields["Caserelay_Sent_For__c"] == "2026-03-04T09:15:27.000Z"
    assert "Secret_Key__c" not in fields
