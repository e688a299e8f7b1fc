"""`caserelay compare`, and its upload, against rows that are planted in the workforce API's export."""

import csv
from dataclasses import replace
from pathlib import Path

from lxml import html

from app.operations import their_export
from app.simulator import Reply
from tests.reports.conftest import DAY, console_of, counts, live_on
from tests.support.events import AGENT_A, AGENT_B, case_id, closed
from tests.support.marks import on_sqlite
from tests.web.console.conftest import text_of


def compare(world, text, *options, span=("--day", DAY)):
    Path("theirs.csv").write_text(text)
    return world.command("compare", "theirs.csv", *span, *options)


def found(ran):
    return sorted((row["difference"], row["case_id"], row["callout_id"]) for row in ran.json()["differences"])


def kinds(ran):
    return [(row["difference"], row["case_id"] or row["case_number"]) for row in ran.json()["differences"]]


def deliver(world, *numbers):
    world.push(*(closed(number, world.now) for number in numbers))
    world.let_pass(seconds=1)


def test_an_audit_names_the_planted_rows_and_its_mends_leave_only_theirs(world):
    org, api = world.org, world.workforce
    ann, bob, eve = org.agents[:3]
    world.start()
    fine, lost, doubled, miscredited, voided = world.close_cases(5, ann)
    twice = fine_twice, lost_twice, miscredited_twice, voided_twice = world.close_cases(4, ann)
    (of_customer,) = world.close_cases(by=org.customer)
    world.let_pass(seconds=20, step=10)
    org.reopen(twice)
    world.let_pass(seconds=20, step=10)
    org.close([fine_twice, voided_twice], by=ann)
    org.close([lost_twice, miscredited_twice], by=bob)
    world.send_message(twice)
    world.let_pass(seconds=2)
    api.script(Reply(400, accepts=True))
    (arrived,) = world.close_cases(by=ann)
    world.let_pass(seconds=2)

    def callout(case):
        return world.callout(case)["id"]

    def take(case, agent):
        (row,) = (row for row in api.accepted if (row.case_id, row.agent_id) == (case, agent))
        api.accepted.remove(row)
        return row

    assert kinds(compare(world, api.export(), "--json")) == [("arrived", arrived)]
    for case in (voided, voided_twice):
        assert world.command("void", callout(case), "--reason", "a test", "--yes").code == 0
    row = take(lost, ann)
    take(lost_twice, bob)
    api.accepted += [take(doubled, ann)] * 2
    api.accepted += [
        replace(take(*row), agent_id=eve) for row in ((miscredited, ann), (miscredited_twice, bob))
    ]
    api.accepted += [replace(row, case_id=case) for case in (case_id(7), of_customer)]

    theirs = [
        ("doubled", doubled, callout(doubled)),
        *(("wrong_agent", case, callout(case)) for case in (miscredited, miscredited_twice)),
        *(("voided", case, callout(case)) for case in (voided, voided_twice)),
        *(("not_ours", case, None) for case in (case_id(7), of_customer)),
    ]
    ours = [("arrived", arrived, callout(arrived)), *(("lacking", c, callout(c)) for c in (lost, lost_twice))]
    ran = compare(world, api.export(), "--json")
    assert (ran.code, found(ran)) == (1, sorted(theirs + ours))
    (line,) = (row for row in ran.json()["differences"] if row["case_id"] == of_customer)
    assert (line["reason"].startswith("left out: "), line["case_number"]) == (
        True,
        org.case(of_customer)["CaseNumber"],
    )
    text = compare(world, api.export()).out
    assert ("10 differences" in text, "resend --force --file" in text, fine in text) == (True, True, False)

    sent = len(api.requests)
    for kind, mend in {"arrived": ["cancel"], "lacking": ["resend", "--force"]}.items():
        listed = compare(world, api.export(), "--only", kind, "--csv").out
        assert listed.startswith("difference,callout_id,case_id,case_number,agent_id,")
        Path("mend.csv").write_text(listed)
        assert world.command(*mend, "--file", "mend.csv", "--yes").code == 0
    world.let_pass(seconds=2)
    assert {(row.case_id, row.agent_id) for row in api.requests[sent:]} == {(lost, ann), (lost_twice, bob)}
    assert found(compare(world, api.export(), "--json")) == sorted(theirs)
    assert counts(world) == {
        "delivered": 11,
        "voided": 2,
        "cancelled": 1,
        "ignored": 1,
        "forced": 2,
        "repeats": 1,
    }


@on_sqlite
def test_the_span_goes_by_delivery_with_grace_at_its_edges(world):
    world.start(org=False)
    nine = world.now
    # Delivered at 09:00, 10:02, 10:30, 10:58 and 11:30.
    for number, minutes in enumerate([0, 62, 28, 28, 32]):
        world.skip(minutes=minutes)
        world.push(closed(number, nine))
        world.let_pass(seconds=1)
    span = "--since", f"{DAY} 10:00", "--until", f"{DAY} 11:00"
    assert kinds(compare(world, "Case Id\n", "--json", span=span)) == [("lacking", case_id(2))]
    ran = compare(world, "\n".join(map(case_id, range(5))), span=span)
    assert (ran.code, "no difference" in ran.out, "agents are not compared" in ran.out) == (0, True, True)


@on_sqlite
def test_a_row_goes_to_the_delivery_in_the_span_first(world):
    world.start(org=False)
    deliver(world, 1, 2)
    world.skip(days=1)
    deliver(world, 1, 2)
    world.command("void", 4, "--reason", "a test", "--yes")
    rows = f"{case_id(1)},{AGENT_A}\n{case_id(2)},{AGENT_A}\n{case_id(1)},{AGENT_B}\n"
    ran = compare(world, rows, "--json", span=("--day", "today"))
    assert found(ran) == [("not_ours", case_id(1), None), ("voided", case_id(2), 4)]


@on_sqlite
def test_the_row_of_an_agent_that_a_forced_resend_replaced_is_an_extra_one(world):
    world.start(org=False)
    deliver(world, 1)
    world.act("callouts/1/resend", force=True, agent_id=AGENT_B)
    world.let_pass(seconds=1)
    assert found(compare(world, world.workforce.export(), "--json")) == [("doubled", case_id(1), 1)]


@on_sqlite
def test_a_row_whose_closure_only_a_receipt_shows_is_no_difference(world):
    world.start()
    copy = world.snapshot()
    world.close_cases()
    world.let_pass(minutes=1, step=10)
    world.restore(copy)
    world.start()
    live_on(world)
    assert (len(world.callouts()), compare(world, world.workforce.export()).code) == (1, 0)


@on_sqlite
def test_columns_are_found_by_their_contents(world):
    org = world.org
    ann, bob, boss = org.agents[:3]
    world.start()
    cases = world.close_cases(3, ann) + world.close_cases(1, bob)
    world.let_pass(seconds=2)
    a, b, c, d = (org.case(each)["CaseNumber"] for each in cases)
    text = "\n".join(
        [
            "\ufeffShift records 2026;;;",
            "Lead;Ref;Staff;Mail",
            f"{boss};{a};{ann[:15]};",
            f"{boss};{int(b)};;AGENT.01@Example.com",
            ";;;",
            f"{boss};00009999;{ann};",
            f"{boss};{c};;someone.else@example.com",
            f"{boss};{d};{bob};agent.02@example.com",
            "Confidential;Printed by a supervisor;;",
        ]
    )
    ran = compare(world, text, "--json")
    assert (ran.json()["rows"], kinds(ran)) == (5, [("wrong_agent", cases[2]), ("not_ours", "00009999")])
    assert compare(world, text, "--json", "--agent-column", "lead").json()["counts"]["wrong_agent"] == 4


@on_sqlite
def test_what_cannot_be_compared_is_refused(world, monkeypatch):
    row = f"{case_id(1)},Ann\n"
    world.start(org=False)
    deliver(world, 1)
    monkeypatch.setattr(their_export, "MAX_ROWS", 5)
    for ran, cause in [
        (compare(world, row, span=("--since", DAY)), "--day, or --since and --until"),
        (compare(world, row, span=("--day", "2099-01-01")), "in the future"),
        (compare(world, "Ann,Bob\n"), "no cell has a Case's id"),
        (compare(world, row, "--agent-column", "B"), "no user's id"),
        (compare(world, row * 6), "more than 5 rows"),
    ]:
        assert (ran.code, cause in ran.err) == (2, True), ran.err


@on_sqlite
def test_a_viewer_compares_on_the_reports_page(world):
    world.start(org=False)
    deliver(world, 1, 2)
    console = console_of(world, world.command("tokens", "create", "auditor", "--role", "viewer").out.strip())
    (form,) = console.page("/reports").xpath("//*[@id='compare']//form")

    def upload(text, **fields):
        return console.post(
            form.action, data=dict(form.form_values()) | fields, files={"file": ("a.csv", text)}
        )

    # Larger than any other form may be.
    theirs = f"Case,Agent,Note\n{case_id(1)},{AGENT_A},{'x' * 300_000}\n{case_id(3)},<b>,\n"
    rows = html.fromstring(upload(theirs).text).xpath("//*[@id='differences']//tbody/tr")
    assert [[cell.text_content() for cell in row][:4] for row in rows] == [
        ["00000002", "lacking", AGENT_A, ""],
        [case_id(3), "not ours", "", "<b>"],
    ]
    (row,) = csv.DictReader(
        upload(theirs, only="lacking", csv="true").content.decode("utf-8-sig").splitlines()
    )
    assert (row["difference"], row["callout_id"]) == ("lacking", "2")
    assert "There is no difference" in text_of(upload(world.workforce.export()))
    assert "cannot be compared" in text_of(upload("nothing\n"))
    assert "larger than 10 MiB" in text_of(upload("x" * 11 * 2**20))
    assert upload(theirs, csrf="stale").status_code == 403
