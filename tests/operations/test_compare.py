"""`caserelay compare`, against rows that are planted in the workforce API's export."""

import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from app.core.times import iso
from app.operations.compare import their_export
from app.simulator import Reply
from tests.reports.conftest import DAY, counts, live_on
from tests.support.events import AGENT_A, AGENT_B, case_id, closed
from tests.support.marks import on_sqlite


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


def test_an_audit_names_the_planted_rows_and_its_fix_leaves_only_theirs(world):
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
    assert ("10 differences" in text, "With --fix" in text, fine in text) == (True, True, False)

    sent = len(api.requests)
    listed = compare(world, api.export(), "--only", "lacking", "--csv").out
    assert listed.startswith("difference,callout_id,case_id,case_number,agent_id,") and "their_row" in listed
    unconfirmed = compare(world, export := api.export(), "--fix")
    assert "Send 2 closures again, and mark 1 closure as delivered?" in unconfirmed.err
    assert (world.count("failed"), world.count("pending")) == (1, 0)
    compare(world, export, "--fix", "--yes")
    world.let_pass(seconds=2)
    assert "nothing for caserelay to fix" in compare(world, export, "--fix", "--yes").err
    world.let_pass(seconds=2)
    assert {(row.case_id, row.agent_id) for row in api.requests[sent:]} == {(lost, ann), (lost_twice, bob)}
    assert found(compare(world, api.export(), "--json")) == sorted(theirs)
    assert counts(world) == {
        "delivered": 12,
        "voided": 2,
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
    ran = compare(world, case_id(2), "--json", span=span)
    assert (ran.code, kinds(ran)) == (0, [("not_checked", case_id(1)), ("not_checked", case_id(3))])
    assert "No differences" not in ran.err and "2 closures delivered near the start or the end" in ran.err
    ran = compare(world, "\n".join(map(case_id, range(5))), "--json", span=span)
    assert (ran.code, kinds(ran)) == (1, [("outside_dates", case_id(0)), ("outside_dates", case_id(4))])


@pytest.mark.parametrize(
    ("absent", "in_a_row"),
    [(range(7), 6), (range(15, 21), 5), (range(5, 12), 0), (range(4), 0)],
    ids=["starts late", "ends early", "a gap in the middle", "too few to tell"],
)
def test_an_export_that_stops_short_of_the_dates_is_pointed_out_before_a_fix(world, absent, in_a_row):
    world.start(org=False)
    since = world.now
    # The first and the last are within five minutes of an end, and so are not checked.
    for number in range(21):
        world.skip(minutes=10 if number else 0)
        deliver(world, number)
    span = "--since", iso(since), "--until", iso(world.now + timedelta(minutes=1))
    export = "\n".join(case_id(number) for number in range(21) if number not in absent)
    ran = compare(world, export, "--fix", span=span)
    for text in (ran.out, ran.err):
        assert re.findall(r"lacks (\d+) closures in a row", text) == ([str(in_a_row)] if in_a_row else [])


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
    assert (ran.json()["rows"], kinds(ran)) == (5, [("not_ours", "00009999")])
    assert (ran.json()["agents_not_compared"], ran.json()["skipped_rows"]) == (1, [])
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
        (compare(world, "Ann,Bob\nEve,Joe"), "no cell has a Case's id"),
        (compare(world, "Case Number,Agent\n"), "a header, but no rows"),
        (compare(world, ""), "it is empty"),
        (compare(world, row, "--agent-column", "B"), "no user's id"),
        (compare(world, row * 6), "more than 5 rows"),
    ]:
        assert (ran.code, cause in ran.err) == (2, True), ran.err


@pytest.mark.parametrize("day", ["today", "2031-03-01"])
def test_the_wrong_dates_are_named_and_nothing_is_advised_or_fixed(world, day):
    world.start(org=False)
    deliver(world, 1, 2, 3)
    export = world.workforce.export()
    world.skip(days=1)
    deliver(world, 4, 5, 6)
    ran = compare(world, export, "--fix", "--yes", span=("--day", day))
    assert ran.out.startswith("This is probably the wrong file, or the wrong dates.")
    assert f"3 rows of the export were delivered on {DAY}" in ran.out
    assert (ran.code, "fix" in ran.out, "resend" in ran.out.lower(), world.count("pending")) == (
        1,
        False,
        False,
        0,
    )


@on_sqlite
def test_a_report_of_totals_is_refused_even_if_a_number_equals_a_cases(world):
    world.start(org=False)
    deliver(world, 1002)
    ran = compare(
        world,
        "Interval,Handled,Total Handle Time,AHT\n09:00,12,1002,84\n09:15,17,4410,1002\n09:30,11,2875,261\n",
    )
    assert (ran.code, "one row for each closure" in ran.err) == (2, True)


@on_sqlite
def test_every_row_is_accounted_for(world):
    world.start(org=False)
    deliver(world, 1, 2)
    cases = ["ZD-1001", case_id(1), case_id(2), "", "INC0012345"]
    rows = [f"{case},{AGENT_A},2031-03-03 09:10" for case in cases]
    ran = compare(world, "\n".join(["March", "Ticket,Agent,Received", *rows, "Total,,5"]), "--json")
    assert [(row["difference"], row["their_row"]) for row in ran.json()["differences"]] == [
        ("not_ours", 3),
        ("not_ours", 7),
    ]
    assert "5 rows: 2 matched, 2 different, and 1 skipped" in ran.err
    assert "name no Case: 6." in ran.err and "not counted: 1, 2, 8." in ran.err

    clean = compare(world, "\n".join(["March", "Ticket,Agent,Received", *rows[1:3], "Total,,2"]))
    assert (clean.code, clean.out.splitlines()[0]) == (0, "No differences.")
    assert "No differences" not in compare(world, "\n".join(rows[1:4])).out


def test_a_row_that_only_another_months_closure_explains_is_found(world):
    world.start(org=False)
    deliver(world, 1, 2, 3, 4)
    first_export = world.workforce.export()
    world.workforce.accepted.clear()
    world.skip(days=1)
    deliver(world, 2)
    world.act("callouts/1/resend", force=True)
    world.let_pass(seconds=1)
    world.workforce.accepted.append(world.workforce.accepted[0])

    assert kinds(compare(world, first_export, "--json")) == []
    ran = compare(world, world.workforce.export(), "--json", span=("--day", "today"))
    assert kinds(ran) == [("doubled", case_id(1)), ("outside_dates", case_id(2))]


def test_a_lost_closure_that_was_forced_since_is_not_sent_a_third_time(world):
    world.start(org=False)
    deliver(world, 1, 2, 3)
    api = world.workforce
    api.accepted[:] = [row for row in api.accepted if row.case_id != case_id(1)]
    first_export = api.export()
    api.accepted.clear()
    world.skip(days=1)
    world.let_pass(seconds=6)
    world.act("callouts/1/resend", force=True)
    world.let_pass(seconds=1)
    world.skip(hours=2)

    compare(world, first_export, "--fix", "--yes")
    world.let_pass(seconds=5)
    assert (len(api.accepted), kinds(compare(world, first_export, "--json"))) == (1, [])
    assert kinds(compare(world, api.export(), "--json", span=("--day", "today"))) == []


@on_sqlite
def test_agents_are_compared_by_names_that_are_unique(world):
    org = world.org
    twins = [org.add_user(Name="Sam Lee", Email=f"sam{n}@example.com") for n in range(2)]
    world.start()
    cases = [*world.close_cases(4), *world.close_cases(by=twins[0])]
    world.let_pass(seconds=70, step=5)
    names = ["agent 01", '"01, Agent"', "Agent 02", "Nobody Known", "Sam Lee"]
    ran = compare(
        world, "\n".join(["Ticket,Employee", *map(",".join, zip(cases, names, strict=True))]), "--json"
    )
    assert (kinds(ran), ran.json()["agents_not_compared"]) == ([("wrong_agent", cases[2])], 2)


def test_a_cancelled_closure_that_the_api_has_is_a_difference(world):
    world.start(org=False)
    world.workforce.script(Reply(504, accepts=True))
    deliver(world, 1)
    world.command("cancel", 1)
    ran = compare(world, world.workforce.export(), "--json")
    assert (ran.code, kinds(ran)) == (1, [("cancelled", case_id(1))])
