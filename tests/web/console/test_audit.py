"""A manager does the monthly audit, and reads the Reports page, without a terminal."""

import csv
import io
from datetime import timedelta

import pytest
from lxml import html
from python_calamine import load_workbook

from app.simulator import Reply
from tests.reports.conftest import DAY, close_unheard, console_of, live_on
from tests.support.events import AGENT_A, case_id, closed
from tests.web.console.conftest import text_of


def upload(console, text, **fields):
    form = {"csrf": console.csrf("/reports"), "first": str(DAY), "last": str(DAY)} | fields
    return console.post("/reports/compare", data=form, files={"file": ("march.csv", text.encode())})


def rows_of(workbook):
    header, *rows = (
        load_workbook(io.BytesIO(workbook.content)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def export(world):
    """Six closures, of which the API lost the first, doubled the second, and stored the failed sixth."""
    api = world.workforce
    world.start(org=False)
    for number in range(1, 7):
        if number == 6:
            api.script(Reply(422, accepts=True))
        world.push(closed(number, world.now))
        world.let_pass(seconds=1)
    api.accepted[0] = api.accepted[1]
    world.skip(hours=2)
    world.let_pass(seconds=6)
    return api.export()


def test_one_upload_shows_the_differences_and_one_button_fixes_our_side(world, export):
    console = console_of(world)
    result = upload(console, export)
    page = html.fromstring(result.text)
    assert page.xpath("//section[starts-with(@id, 'kind-')]/@id") == [
        "kind-lacking",
        "kind-arrived",
        "kind-doubled",
    ]
    assert page.xpath("//*[@id='kind-doubled']//td[2]/text()") == ["3"]
    assert text_of(console.get(result.url)) == text_of(result)

    (for_owners,) = page.xpath("//a[starts-with(., 'Download the list')]/@href")
    (row,) = rows_of(console.get(for_owners))
    assert (row["case_id"], row["their_row"]) == (case_id(2), 3)
    assert any("Remove" in str(cell) for cell in row.values())

    (fix,) = page.xpath("//a[starts-with(., 'Fix caserelay')]/@href")
    press = console.form(fix, "Send 1 closure again, and mark 1 closure as delivered")
    press()
    world.let_pass(seconds=2)
    press()
    world.let_pass(seconds=2)
    assert [len(world.requests(case_id(number))) for number in (1, 2, 6)] == [2, 1, 1]
    assert {callout["state"] for callout in world.callouts()} == {"delivered"}


def test_a_viewer_may_compare_but_not_fix(world, export):
    console = console_of(
        world, world.command("tokens", "create", "manager", "--role", "viewer").out.split()[-1]
    )
    result = upload(console, export)
    assert "Missing from the export: 1" in text_of(result)
    assert "Fix caserelay's side…" not in text_of(result)
    assert console.get(result.url.copy_with(path="/reports/compare/fix")).status_code == 403


def test_a_column_in_doubt_is_chosen_from_a_list_without_a_second_upload(world, export):
    console = console_of(world)
    rows = [f"{case_id(number)},{case_id(7 - number)}" for number in range(1, 6)]
    page = html.fromstring(upload(console, "\n".join(["One,Other", *rows])).text)
    choices = [" ".join(label.text_content().split()) for label in page.xpath("//*[@id='columns']/label")]
    assert choices[0] == f"A: One {case_id(1)}, {case_id(2)}, {case_id(3)}"

    (form,) = page.xpath("//*[@id='compare']/form")
    chosen = console.post(form.action, data=dict(form.form_values()) | {"column": "A"})
    assert "of march.csv" in text_of(chosen)
    assert "5 matched" in text_of(chosen)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "it is empty"), ("Ticket,Agent\n", "it has a header, but no rows")]
)
def test_a_refusal_keeps_the_form_and_what_was_typed(world, export, text, cause):
    refused = upload(console_of(world), text, agent_column="Employee")
    assert (refused.status_code, cause in text_of(refused)) == (422, True)
    typed = dict(html.fromstring(refused.text).xpath("//*[@id='compare']/form")[0].form_values())
    assert (typed["first"], typed["agent_column"]) == (str(DAY), "Employee")


def test_the_wrong_dates_offer_no_fix(world, export):
    world.skip(days=1)
    world.push(*(closed(number, world.now) for number in range(10, 30)))
    world.let_pass(seconds=6)
    world.skip(hours=2)
    next_day = str(DAY + timedelta(1))
    page = html.fromstring(upload(console_of(world), export, first=next_day, last=next_day).text)
    assert "wrong" in page.get_element_by_id("warning").text_content()
    assert page.xpath("//a[starts-with(., 'Fix')]") == []


def test_the_reports_page_says_whether_a_closure_was_missed(world):
    def verdict():
        first = str(DAY - timedelta(2))
        page = console_of(world).page("/reports", first=first, last=str(DAY))
        assert page.xpath("//*[@id='totals']//span[contains(@class, 'badge')]/text()")[1:] == 2 * [
            "before caserelay started"
        ]
        return " ".join(page.get_element_by_id("verdict").text_content().split())

    world.start()
    close_unheard(world, 2)
    world.let_pass(seconds=6)
    world.org.outage = "503"
    live_on(world, days=1)
    assert "1 day cannot be checked yet, because calls to Salesforce are failing" in verdict()

    world.org.outage = None
    live_on(world, hours=1)
    assert verdict().startswith("No closure was missed. The check against Salesforce finished")


def test_the_export_by_agent_and_day(world):
    world.start(org=False)
    for numbers in ([1, 2], [3]):
        world.push(*(closed(number, world.now) for number in numbers))
        world.let_pass(seconds=6)
        world.skip(days=1)
    dates = {"first": str(DAY), "last": str(DAY + timedelta(1))}
    text = console_of(world).get("/reports/by-agent-and-day.csv", params=dates).content.decode("utf-8-sig")
    rows = [(row["agent_id"], row["day"], row["delivered"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [(AGENT_A, dates["first"], "2"), (AGENT_A, dates["last"], "1")]


def test_voided_closures_show_beside_the_delivered_and_on_the_corrections_page(world):
    world.start(org=False)
    world.push(*(closed(number, world.now) for number in (1, 2, 3)))
    world.let_pass(seconds=2)
    for number in (1, 2):
        world.command("void", case_id(number), "--reason", "a training Case")
    console = console_of(world)
    assert "3 2 of them voided" in console.read("/")
    assert "voided" in console.read("/callouts", state="delivered")
    corrections = console.read("/corrections", first=str(DAY), last=str(DAY))
    assert ("00000001" in corrections, "00000003" in corrections) == (True, False)
    assert "a training Case" in corrections
