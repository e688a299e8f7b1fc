"""`caserelay doctor` names each planted fault and no other, with a fix that fits it."""

from datetime import timedelta

import pytest

from app.core.times import iso
from app.db import checkpoints
from app.salesforce.setup.doctor import closers, context
from app.simulator import Simulator
from app.simulator.faults import ApiError
from app.simulator.reads import Reads
from tests.support.marks import on_sqlite
from tests.support.relay import environment


@pytest.fixture
def doctor(sim, caserelay):
    """Returns the findings that are not ok, by check. `doctor.findings` has all of the last run."""

    def run(*arguments, of=sim, database_url="sqlite:///new.db", without=None, **settings):
        values = environment(of, database_url, org=True, **settings)
        values.pop(without, None)
        ran = caserelay(values, "doctor", "--json", *arguments)
        run.findings = ran.json()
        unwell = {each["check"]: each for each in run.findings if each["result"] != "ok"}
        assert ran.code == any(each["result"] == "fault" for each in unwell.values())
        assert all(each["fix"] for each in unwell.values())
        return unwell

    return run


@pytest.fixture(autouse=True)
def case(sim):
    (case_id,) = sim.org.create_cases(1, Secret_Key__c="kept")
    sim.org.close(case_id)
    return case_id


def test_without_view_setup_the_flow_is_judged_by_the_latest_closure(doctor, sim, clock):
    assert not sim.org.view_setup and doctor() == {}
    sim.org.flow_active = False
    clock.advance(seconds=5)
    sim.org.close(sim.org.create_cases(1))
    assert results(doctor()) == {"Flow": "warning"}


@pytest.mark.parametrize(
    ("switch", "value", "check", "result"),
    [
        ("flow_active", False, "Flow", "warning"),
        ("flow_out_of_date", True, "Flow", "warning"),
        ("view_all_cases", False, "View All on Case", "fault"),
    ],
)
def test_with_view_setup_the_flow_and_the_rights_are_read(doctor, sim, switch, value, check, result):
    sim.org.view_setup = True
    setattr(sim.org, switch, value)
    assert results(doctor())[check] == result


def test_the_test_write_takes_a_case_number(doctor, sim, case):
    assert not doctor("--case", sim.org.case(case)["CaseNumber"].lstrip("0"))
    assert details(doctor, "test write") == [f"Case {case} can be saved"]
    assert results(doctor("--case", "4040")) == {"test write": "fault"}


def results(unwell):
    return {check: finding["result"] for check, finding in unwell.items()}


def details(doctor, check):
    return [finding["detail"] for finding in doctor.findings if finding["check"] == check]


@pytest.mark.parametrize(
    ("switch", "value", "expected"),
    [
        ("legacy_names", True, {}),
        ("client_secret", "rotated", {"login": "fault"}),
        ("read_only_fields", {"Secret_Key__c"}, {"key field": "fault"}),
        ("hidden_fields", {"CaseNumber"}, {"Case fields": "fault"}),
        ("hidden_objects", {"Caserelay_Callout__c"}, {"Caserelay_Callout__c": "fault"}),
        ("stamps", False, {"stamps": "warning"}),
        ("receipts", False, {"receipt": "warning"}),
        ("read_only_fields", {"Caserelay_Sent_For__c"}, {"receipt": "warning"}),
        ("view_setup", True, {}),
        ("view_all_users", False, {"users": "fault"}),
        ("hidden_objects", {"User"}, {"users": "fault"}),
        ("hidden_objects", {"CaseHistory"}, {"history tracking": "warning"}),
        ("api_used", 4_900_000, {"API allowance": "fault"}),
        ("validation_rule", "Closed Cases are read-only", {"test write": "fault"}),
        (
            "view_all_cases",
            False,
            {"View All on Case": "warning", "history tracking": "warning", "test write": "fault"},
        ),
    ],
)
def test_a_planted_fault_is_named(doctor, sim, case, switch, value, expected):
    secret = sim.org.client_secret
    setattr(sim.org, switch, value)
    assert results(doctor("--case", case, salesforce_client_secret=secret)) == expected
    assert (sim.org.case(case)["Secret_Key__c"], sim.org.case(case)["OwnerId"]) == ("kept", sim.org.queue_id)
    assert sim.workforce.requests == []


@pytest.mark.parametrize(
    ("wrong", "check", "result", "said"),
    [
        ({"workforce_url": ""}, "settings", "fault", "WORKFORCE_URL"),
        ({"salesforce_org_id": "00Dxx0000001gPF"}, "org id", "fault", "SALESFORCE_ORG_ID"),
        ({"database_url": "sqlite:///no/such/folder.db"}, "database", "fault", "DATABASE_URL"),
        (
            {"ignored_statuses": "Closed,resolved,Merged,Closed_No_Response"},
            "closed statuses",
            "fault",
            "Mark",
        ),
        ({"ignored_statuses": "Merged,Resolvd"}, "IGNORED_STATUSES", "fault", "Did you mean Resolved?"),
        (
            {"ignored_statuses": "Closed - No Response"},
            "IGNORED_STATUSES",
            "fault",
            "mean Closed_No_Response",
        ),
        ({"case_filter": "Orign = 'Web'"}, "CASE_FILTER", "fault", "Orign"),
        ({"case_filter": "RecordType.DeveloperName = 'Suport'"}, "CASE_FILTER", "warning", "0 of 1"),
        ({"workforce_fields": '{"id": "Id", "by": "Agent.Emial"}'}, "WORKFORCE_FIELDS", "fault", "Emial"),
        ({"start_at": "2999-01-01"}, "START_AT", "warning", "no closure before then"),
        ({"start_at": "2020-01-01"}, "START_AT", "warning", "will send the closures since"),
        ({"salesforce_prefix": "none"}, "SALESFORCE_PREFIX", "fault", "SALESFORCE_PREFIX=Caserelay_"),
    ],
)
def test_a_wrong_setting_is_named(doctor, wrong, check, result, said):
    unwell = doctor(**wrong)
    assert results(unwell) == {check: result}
    assert said in unwell[check]["detail"] + unwell[check]["fix"]


def test_an_org_with_the_first_releases_package_is_told_its_prefix(doctor, clock):
    with Simulator(clock=clock, prefix="") as old:
        old.org.receipts = False
        old.org.close(old.org.create_cases(1))
        assert results(doctor(of=old)) == {"receipt": "warning"}
        unwell = doctor(of=old, without="salesforce_prefix")
    assert list(unwell) == ["SALESFORCE_PREFIX"]
    assert "SALESFORCE_PREFIX=none" in unwell["SALESFORCE_PREFIX"]["fix"]


def test_a_login_that_the_api_refuses_is_called_untested(doctor, sim):
    without_login = {"workforce_token_url": "", "workforce_client_id": "", "workforce_client_secret": ""}
    sim.gateway.token_seconds = 60
    assert doctor() == {}
    assert "the credentials could not be tested" in doctor(**without_login)["workforce API"]["detail"]
    # The API takes none of the tokens that are issued, as when they are for another audience.
    sim.gateway.token_seconds = 0
    assert results(doctor()) == {"workforce API": "warning"}


def test_the_key_field_counts_as_encrypted_by_its_type(doctor):
    assert doctor() == {}
    assert results(doctor(salesforce_key_field="Description")) == {"key field": "warning"}


def test_a_login_on_the_wrong_domain_blames_the_url(doctor, sim):
    sim.org.is_my_domain = False
    assert doctor()["login"]["fix"].startswith("Set CASERELAY_SALESFORCE_URL to the My Domain URL")


def test_no_deployment_into_the_orgs_own_object_is_advised(doctor, sim):
    sim.org.legacy_names, sim.org.stamps = True, False
    unwell = doctor(salesforce_prefix="none")
    assert list(unwell) == ["SALESFORCE_PREFIX"]
    assert "would merge" in unwell["SALESFORCE_PREFIX"]["fix"]


def test_a_timeout_is_never_told_to_deploy(doctor, monkeypatch):
    def time_out(*_, **__):
        raise ApiError("QUERY_TIMEOUT", "Your query request was running for too long.")

    monkeypatch.setattr(Reads, "query", time_out)
    fixes = [finding["fix"] for finding in doctor(case_filter="Origin = 'Web'").values()]
    assert len(fixes) > 5
    assert set(fixes) == {"The org took too long over this query. Try again when it is less busy."}


def test_last_weeks_closers_and_record_types_are_listed_in_a_large_org(doctor, sim, clock, monkeypatch):
    org, robot = sim.org, sim.org.agents[5]
    org.flow_active = False
    for days, closer in enumerate([robot, robot, robot, org.customer, org.customer], 1):
        at = clock() - timedelta(days=days)
        cases = org.create_cases(2, at=at, RecordTypeId=org.record_types["Billing"])
        org.close(cases, by=closer, at=at)
        org.edit(cases, by=org.agents[1], at=at + timedelta(minutes=5))
    org.create_cases(3, status="Closed", at=clock() - timedelta(days=8))
    org.flow_active, org.large_objects, org.index_limit = True, {"Case", "CaseHistory", "User"}, 4

    assert doctor(ignored_agents=robot, case_filter="RecordType.DeveloperName = 'Billing'") == {}
    assert details(doctor, "closer") == [
        f"6 by Agent 06 (Standard, {robot}), left out by CASERELAY_IGNORED_AGENTS",
        f"4 by Customer 01 (CspLitePortal, {org.customer}), left out by CASERELAY_AGENT_USER_TYPES",
        f"1 by Agent 01 (Standard, {org.agents[0]})",
    ]
    assert details(doctor, "record types") == ["Billing 10, Support 1"]
    assert "matches 10 of 11" in details(doctor, "CASE_FILTER")[0]

    for module in (context, closers):
        monkeypatch.setattr(module, "MOST_RECENT", 2)
    doctor()
    assert "the first" in details(doctor, "closers")[0]


@on_sqlite
def test_my_own_settings_are_checked_with_what_the_service_has_seen(doctor, start_relay, database_url, clock):
    start = iso(clock() - timedelta(days=30))
    relay = start_relay(ignored_statuses="Merged")
    with relay.service.db.write() as tx:
        checkpoints.put(tx, checkpoints.Name.UNLISTED_STATUSES, ["Erledigt", "Resolved"])

    unwell = doctor(database_url=database_url, ignored_statuses="Canceled", start_at=start)
    assert results(unwell) == {"IGNORED_STATUSES": "fault", "unlisted statuses": "warning"}
    assert unwell["unlisted statuses"]["detail"].endswith(": Erledigt")
    assert details(doctor, "START_AT") == [f"{start}, 30 days ago"]


def test_a_fix_is_printed_under_its_finding(sim, caserelay):
    sim.org.view_setup, sim.org.flow_active = True, False
    out = caserelay(environment(sim, "sqlite:///new.db", org=True), "doctor").out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[lines.index("Fix: Activate it in Setup, Flows.") - 1].startswith("warning Flow ")


def test_it_says_when_last_weeks_closers_would_have_needed_a_rule(doctor, sim, clock):
    org, at = sim.org, clock() - timedelta(days=2)
    cases = org.create_cases(101, at=at)
    org.close(cases, by=org.agents[3], at=at)
    org.reopen(cases[0], at=at + timedelta(minutes=1))
    org.close(cases[0], by=org.agents[3], at=at + timedelta(minutes=2))

    unwell = doctor()
    assert results(unwell) == {"HOLD_ABOVE": "warning"}
    assert f"Agent 04 ({org.agents[3]}) closed 101 Cases within an hour" in unwell["HOLD_ABOVE"]["detail"]
    assert details(doctor, "REPEAT_WINDOW")[0].startswith("1 time, a user closed the same Case again")
    assert doctor(hold_above=100, repeat_window=60) == {}
    assert (len(details(doctor, "HOLD_ABOVE")), details(doctor, "REPEAT_WINDOW")) == (1, [])
