"""The console and the commands find and export the same callouts."""

import io
from datetime import UTC, datetime

import pytest
from python_calamine import load_workbook
from sqlalchemy import insert

from app.callouts import views
from app.cli.selection import SelectionOptions
from app.core.errors import RelayError
from app.db.schema import users
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite
from tests.web.console.conftest import text_of

NOON = datetime(2026, 3, 3, 12, tzinfo=UTC)
FORMULA = '=HYPERLINK("x","y")'


@pytest.fixture
def relay(start_relay):
    relay = start_relay(work=False, timezone="Australia/Sydney", start_at="2026-01-01")
    agents = [(AGENT_A, "Zoë Ünal", "zoe@example.com"), (AGENT_B, FORMULA, "b@example.com")]
    with relay.service.db.write() as tx:
        for user_id, name, email in agents:
            tx.execute(insert(users).values(id=user_id, type="Standard", name=name, email=email))
    relay.push(closed(1001, NOON), closed(1002, NOON, by=AGENT_B))
    return relay


@pytest.fixture
def run(relay, caserelay):
    return lambda *arguments: caserelay(relay.values, *arguments)


def numbers(ran):
    return [callout["case_number"] for callout in ran.json()["items"]]


@on_sqlite
def test_a_case_number_as_people_paste_it(console, run):
    for typed in ("Case 00001001", "'00001001", "case #1001", '="00001001"', "Case Number: 00001001"):
        assert console.cases(q=typed) == ["00001001"]
        assert numbers(run("callouts", "list", "--case", typed, "--json")) == ["00001001"]


def test_an_agent_by_name_or_address(console, run):
    for typed in ("Zoë Ünal", " zoë  ünal", "ZOE@example.com", AGENT_A[:15]):
        assert console.cases(agent_id=typed) == ["00001001"]
        assert numbers(run("callouts", "list", "--agent", typed, "--json")) == ["00001001"]
    assert "Agent: no known user" in text_of(console.get("/callouts", params={"agent_id": "Zoë"}))
    assert "--agent: no known user" in run("callouts", "list", "--agent", "Zoë").err


@on_sqlite
def test_an_empty_or_reversed_span_is_refused(console, run):
    for until, cause in (("2026-03-03", "the date range is empty"), ("2026-03-02", "ends before it begins")):
        for path in ("/callouts", "/callouts.csv", "/callouts.xlsx"):
            reply = console.get(path, params={"since": "2026-03-03", "until": until})
            assert (reply.is_client_error, cause in text_of(reply)) == (True, True)
        ran = run("cancel", "--since", "2026-03-03", "--until", until)
        assert (ran.code, cause in ran.err) == (2, True)


@on_sqlite
def test_an_empty_filter_does_not_match_everything(relay, run):
    for option in ("--agent", "--case", "--day", "--state"):
        assert run("cancel", option, "", "--yes").code != 0
    assert relay.count("cancelled") == 0


def test_the_total_counts_beyond_the_page(relay, console, run, monkeypatch):
    def total(**params):
        return console.page("/callouts", **params).get_element_by_id("total").text

    relay.push(*map(closed, range(1, 61)))
    run("cancel", "--case", "1001", "--yes")
    assert [total(), total(state="pending"), total(agent_id=AGENT_B)] == ["62", "61", "1"]
    monkeypatch.setattr(views, "MAX_COUNTED", 55)
    assert total(state="pending") == "more than 55"


@on_sqlite
def test_a_workbook_keeps_zeros_text_and_local_time(console, run, tmp_path):
    assert run("callouts", "export", "--xlsx", "out.xlsx", "--day", "2026-03-03").code == 0
    for content in ((tmp_path / "out.xlsx").read_bytes(), console.get("/callouts.xlsx").content):
        sheet = load_workbook(io.BytesIO(content)).get_sheet_by_index(0, load_merged_cells=False)
        header, *rows = sheet.to_python()
        cells = dict(zip(header, zip(*rows, strict=True), strict=True))
        assert sheet.name == "Australia Sydney"
        assert cells["case_number"] == ("00001002", "00001001")
        assert cells["agent_name"] == (FORMULA, "Zoë Ünal")
        assert list(map(str, cells["closed_at"])) == ["2026-03-03 23:00:00"] * 2


@on_sqlite
def test_an_export_can_be_given_back_as_a_file(relay, run, tmp_path):
    relay.push(closed(1), closed(2))
    (tmp_path / "out.csv").write_text(run("callouts", "export", "--day", "2026-03-03").out)
    run("callouts", "export", "--day", "2026-03-03", "--xlsx", "out.xlsx")
    for name, place in (("out.csv", "B"), ("out.xlsx", "Australia Sydney!B")):
        ran = run("cancel", "--file", name, "--dry-run")
        assert (ran.code, ran.err) == (0, f"Read 2 Cases from column {place} ('case_id').\n")


@on_sqlite
def test_what_was_read_from_a_file_is_said(relay, tmp_path, capsys):
    (tmp_path / "cases.csv").write_text("Nr,Parent\n1001,1002\n4040,")
    matching, unknown = SelectionOptions(file=tmp_path / "cases.csv", column="nr").resolve(relay.service)
    assert (matching.case_ids, unknown) == ([closed(1001)["Id"]], ["4040"])
    assert "Read 2 Cases from column A ('Nr').\n" in capsys.readouterr().err
    with pytest.raises(RelayError, match="give --file too"):
        SelectionOptions(case=["1001"], column="nr").resolve(relay.service)


@on_sqlite
def test_an_unknown_case_is_looked_up_in_the_org(start_relay, sim, open_console):
    console = open_console(start_relay(org=True, work=False))
    console.log_in()
    sim.org.create_cases(1)
    for typed in ("00001001", "Case 00001001", "'00001001"):
        page = console.read("/callouts", q=typed)
        assert "This Case has no callout" in page
        assert "open" in page.partition("This Case has no callout")[2]
    assert "No such Case is known" in console.read("/callouts", q="00009999")
