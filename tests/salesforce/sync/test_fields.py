"""WORKFORCE_FIELDS."""

import json

import pytest

from app.core.errors import RelayError
from app.simulator import Reply
from tests.support.marks import on_sqlite
from tests.support.relay import as_settings, environment
from tests.support.waiting import until

AWKWARD = 'a "b"\r\n--caserelay-form-boundary\r\n&x=1 é {0} \U0001f600'


@pytest.fixture
def mapped(connect, sim):
    sim.workforce.case_field, sim.workforce.agent_field = "ticket", "agent"

    def start(more=None, agent="Agent.Email", **settings):
        mapping = {"ticket": "CaseNumber", "agent": agent, **(more or {})}
        return connect(workforce_fields=json.dumps(mapping), **settings)

    return start


def close_one(sim, by, **fields):
    (case,) = sim.org.create_cases(1, **fields)
    sim.org.close(case, by=by)
    return case


@pytest.mark.parametrize("encoding", ["multipart", "urlencoded", "json"])
@on_sqlite
def test_each_value_arrives_as_text(mapped, sim, encoding):
    more = {"what": "subject", "when": "closedat", "done": "IsClosed", "type": "RecordType.DeveloperName"}
    more |= {"parent": "MasterRecordId"}
    relay = mapped(more | {"staff no": "agent.EmployeeNumber"}, workforce_encoding=encoding)
    case = close_one(sim, sim.org.add_user(Email="a@example.com", EmployeeNumber="007"), Subject=AWKWARD)
    relay.wait_for("delivered")
    callout = relay.api("callouts/1")
    assert sim.workforce.accepted[0].fields == {
        "ticket": sim.org.case(case)["CaseNumber"],
        "agent": "a@example.com",
        "what": AWKWARD,
        "when": callout["closed_at"],
        "done": "true",
        "type": "Support",
        "parent": "",
        "staff no": "007",
    }


def test_values_are_read_in_batches(mapped, sim):
    relay = mapped({"channel": "Origin"})
    relay.act("pause")
    sim.org.close(sim.org.create_cases(150, Origin="Web"))
    relay.wait_for("pending", 150)
    relay.act("resume")
    relay.wait_for("delivered", 150)
    assert {request.fields["channel"] for request in sim.workforce.accepted} == {"Web"}
    assert sum("Origin" in (call.soql or "") for call in sim.org.calls) < 15


def test_an_empty_value_for_the_agent_holds_the_callout(mapped, sim):
    relay, agent = mapped(agent="Agent.EmployeeNumber"), sim.org.add_user(EmployeeNumber=None)
    close_one(sim, agent)
    relay.wait_for("held")
    assert "EmployeeNumber, which is empty" in relay.api("callouts/1")["reason"]
    sim.org.edit_user(agent, EmployeeNumber="42")
    relay.act("callouts/1/resend").raise_for_status()
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == ["42"]


@pytest.mark.parametrize(("first", "subjects"), [(504, ["old", "old"]), (422, ["old", "new"])])
def test_a_resend_reads_the_values_again_unless_the_api_may_have_counted_them(mapped, sim, first, subjects):
    relay = mapped({"what": "Subject"}, retry_delays="600")
    sim.workforce.script(Reply(first))
    case = close_one(sim, None, Subject="old")
    until(lambda: relay.count("retrying") + relay.count("failed"))
    sim.org.edit(case, Subject="new")
    relay.act("callouts/1/resend").raise_for_status()
    relay.wait_for("delivered")
    assert [request.fields["what"] for request in sim.workforce.requests] == subjects
    assert len({request.idempotency_key for request in sim.workforce.requests}) == len(set(subjects))


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ('{"a": "Id FROM User"}', "is not a Case field"),
        ('{"a": {"b": "Id"}}', "WORKFORCE_FIELDS"),
        ("{}", "WORKFORCE_FIELDS"),
        ("id=Id", "must be a JSON object"),
        ('{"a": "Agent.Email"}', "needs CASERELAY_SALESFORCE_URL"),
    ],
)
def test_a_wrong_mapping_stops_start_up(sim, typed, error):
    with pytest.raises(RelayError, match=error):
        as_settings(environment(sim, "sqlite:///x.db", workforce_fields=typed))
