import csv
import io
import zipfile

import pytest
from xlsxwriter import Workbook

from app.core.errors import RelayError
from app.operations import case_files, columns, sheets
from app.operations.case_files import every_row, read_listing
from app.operations.search import case_id_in, spellings
from tests.support.events import case_id

REPORT = """Closed Cases, März

"Case Owner","Case Number","Age"
"Büro Köln","00001001","3"

"Support, EMEA","00001002","1,200"
"Grand Totals (2 records)"
"Copyright (c) 2000-2026 salesforce.com, inc."
"""
NUMBERS = ["00001001", "00001002"]
ID = "500xx000000AbCdAAK"
WITH_PARENT = f"Número,Asunto,Principal\n00001001,Impresora,{ID}\n00001002,Acceso,"


KNOWN = [*(f"{n:08}" for n in (1, 2, 3, 7, 24, *range(1001, 3001))), "CS-2026-0042", "CASE-0043"]


def case_of(text):
    return case_id_in(text) or case_id(KNOWN.index(text) + 1)


def find(references):
    known = set(KNOWN)
    return {
        text: {case_id_in(text)} - {None} or {case_of(each) for each in spellings(text) if each in known}
        for text in references
    }


@pytest.fixture
def listing(tmp_path):
    def listing(content, column=None):
        (tmp_path / "cases").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_listing(tmp_path / "cases", column, find)

    return listing


@pytest.fixture
def read(listing):
    """The Cases by number or id, and "?" before a listed cell that names none."""
    numbers = {case_id(at + 1): number for at, number in enumerate(KNOWN)}

    def read(content, column=None):
        cases = listing(content, column).cases
        named = (numbers.get(min(ids), min(ids)) if ids else f"?{text}" for text, ids in cases.items())
        return list(dict.fromkeys(named))

    return read


def workbook(**rows_by_sheet):
    """Rows are a list, or a dict of cells by place."""
    file = io.BytesIO()
    with Workbook(file) as book:
        for name, rows in rows_by_sheet.items():
            sheet = book.add_worksheet(name)
            if isinstance(rows, dict):
                for place, value in rows.items():
                    sheet.write(place, value)
            else:
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
    return file.getvalue()


def rewritten(archive, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(file, "w") as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def zipped(name, text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return file.getvalue()


def open_document(text):
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>'
            for c in row
        )
        + "</table:table-row>"
        for row in csv.reader(text.splitlines())
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Cases">{rows}</table:table>')
    return file.getvalue()


LISTED = [["Case Number"], *([number] for number in NUMBERS)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *((REPORT.encode(encoding), NUMBERS) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *((REPORT.replace('","', f'"{mark}"').replace("\n", "\r\n"), NUMBERS) for mark in ";\t|"),
        ('CASE_NUMBER\tAge\n="00001001"\t1\n 1002.0 \t2\n"1,003"\t3\n1002\t4', [*NUMBERS, "00001003"]),
        ("CS-2026-0001\nCS-2026-0042", ["?CS-2026-0001", "CS-2026-0042"]),
        ("Case Number\n1,001\n1,002", NUMBERS),
        ("00001001\n00001002\n", NUMBERS),
        ("Case 00001001\n'00001002", NUMBERS),
        ("3\n1001\n1002", ["00000003", *NUMBERS]),
        ("To resend\n\n1001\n1002\nFrom Pat", NUMBERS),
        ("\n".join(map(str, range(3000, 1000, -1))), [f"{n:08}" for n in range(3000, 1000, -1)]),
        (f"Case Number,Case ID\n8,{ID[:15]}\n", [ID]),
        (
            f"Case ID,Case Number\n{case_of('00001001')},1001\n{ID},8\n{case_of('00001002')},",
            ["00001001", ID, "00001002"],
        ),
        (f"Id,CaseNumber,ParentId\n{case_of('00000007')},00000007,{ID}", ["00000007"]),
        ("Nr,Betreff\n00001001,a\ncs-2026-0042,b\nCASE-0043,c", ["00001001", "CS-2026-0042", "CASE-0043"]),
        ('"Case Number","Subject"\n"00001001","a"\n"00001002","b"\n\n"By Pat 3/4/2026"\n"FY2026"', NUMBERS),
        (f"Case Number,Subject\n00001001,{'x' * 140_000}\n00001002,b", NUMBERS),
        ('\ufeff"Subject, short",Nr\ra,00001001\rb,00001002', NUMBERS),
        ("sep=;\nInhaber;Nummer;Alter\nLee, Pat;1001;24\nLee, Sam;1002;7", NUMBERS),
        ("Case Number\n00001001\nCase Number\nSubtotal\n00001002", NUMBERS),
        (
            "00009000\n00001001\nn/a\n00001002\n00009001",
            ["?00009000", NUMBERS[0], "?n/a", NUMBERS[1], "?00009001"],
        ),
        (f"{ID[:12]}x\n{ID}\n{ID} (urgent)", [f"?{ID[:12]}x", ID, f"?{ID} (urgent)"]),
        ("Número,Horas\n00009000,24\n00009001,7", ["?00009000", "?00009001"]),
        (f"{ID.lower()}\nhttps://acme.lightning.force.com/lightning/r/Case/{ID}/view", [ID]),
        ("<table><tr><th>Case Number</th></tr><tr><td>00001001</td></tr></table>", NUMBERS[:1]),
        ('<?xml version="1.0" encoding="UTF-8"?><table><tr><td>00001001</td></tr></table>', NUMBERS[:1]),
        ("Subject,Case Number\nTotal,00001001\nCount,00001002\nTotal,2", NUMBERS),
        ("Inhaber,,Nummer\nPat,,00001001\n,,00001002\nZwischensumme,Anzahl,2\nGesamt,Anzahl,2", NUMBERS),
        ("Número,Horas\n00001001,24\n00001002,7", NUMBERS),
        (f"Número,Id. del caso\n00001001,{case_of('00001001')}\n00001002,{case_of('00001002')}", NUMBERS),
        (workbook(Report=[["Closed"], [], [None, "Case Number ↑"], [None, 1001], ["Total", 1]]), NUMBERS[:1]),
        (workbook(Pivot=[["Inhaber", "Fälle"], ["Pat", 2]], Empty=[], Data=LISTED), NUMBERS),
        (rewritten(workbook(Data=LISTED), b'ref="A1:A3"', b'ref="A1:A2"'), NUMBERS),
        (workbook(Data={"XFD1048576": "00001001"}), NUMBERS[:1]),
        (open_document(REPORT), NUMBERS),
        (f"Case No,id\n1002,{case_of('00001001')}\n1003,{case_of('00001002')}", NUMBERS),
        (f"Id,CaseNumber\n{case_of('00001001')},00009001\n{case_of('00001002')},00009002", NUMBERS),
        ("Case Number,Parent\n1001,00001005\n1002,", NUMBERS),
        (
            "<table><tr><td>Report</td><td><table><tr><td>00001001</td></tr></table></td></tr></table>",
            NUMBERS[:1],
        ),
    ],
    ids=lambda value: "",
)
def test_files_as_they_are_saved(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (" \n\n,,\n", "it is empty"),
        (workbook(Data=[]), "it is empty"),
        ("Case Number,Agent\n", "a header, but no rows"),
        (zipped("cases.csv", "00001001"), "zip archive; unpack it"),
        ("x" * 2**21, "a line of over"),
        ("<table><tr><td>some words " * 250 + "x" * 100_000, "nested more than 10 deep"),
        ("Case,Ticket\n00001005,00001001\n,00001002\n,00001003", "several columns"),
        ('Case Number,Subject\n00001001,"Printer\n00001002,b', "is never closed"),
        ("Jahr,2026\nInhaber,Nummer\nPat,00001001", "row 1: '2026' could be"),
        ("Case Number,Subject\n00001001,a\n\n2026", "row 4: '2026' could be"),
        ("callout_id,case_id\n7,x\nseven,y", "row 3: 'seven' is not a callout's id"),
        ("<!-- x -->", "cannot be read"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be read"),
        ("Subject,Case Number\nPrinter,1001\nTotal,1002", "row 3: '1002' could be"),
        ("Omistaja,Numero\nPat,00001001\n,00001002\nYhteensä,2", "row 4: '2' could be"),
        ("Owner,Case Number\nPat,1001\nYhteensä,1\nSam,1002", "row 3: '1' could be"),
        ("1001\n1002\n2", "row 3: '2' could be"),
        ("Owner,Record Count\nPat,1001", "may be counts.*--column"),
        ("Omistaja,Määrä\nPat,3", "may be counts.*--column"),
        ("id,state\n3,failed", "may be counts.*--column"),
        ("1001,2003\n1002,2004", "several columns could hold the Cases: A, B. .*--column"),
        (f"Case ID,Case Number\n{ID},\n,00001002", "several columns"),
        (WITH_PARENT, r"A \('Número'\), C \('Principal'\). .*--column"),
        (WITH_PARENT.replace("0000100", "100"), "several columns"),
        ("Case Number,Case Number\n00001001,00001005", "several columns"),
        (workbook(May=LISTED, June=LISTED[:2]), "May!A .*, June!A "),
        (workbook(Data={"A1": "00001001", "XFD5000": "x"}), "spans too many cells"),
        (workbook(Data={"A1": "00001001", "A1048576": "x"}), "more than 250,000 rows"),
        ("1," * 3000, "more than 2,000 columns"),
    ],
    ids=lambda value: "",
)
def test_what_is_unclear_is_refused(read, content, cause):
    with pytest.raises(RelayError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        (WITH_PARENT, " NÚMERO", NUMBERS),
        (WITH_PARENT, "c", [ID]),
        ("Year,5000\nOwner,Ticket ↑\nPat,1001\nSam,1002\nTotal,2", "ticket", NUMBERS),
        ("1001,3\n1002,4", "A", NUMBERS),
        (workbook(May=LISTED, June=LISTED[:2]), "june!case number", NUMBERS[:1]),
        (workbook(Data={"C5": 1001, "D5": 1002}), "Data!D", NUMBERS[1:]),
    ],
    ids=lambda value: "",
)
def test_a_column_settles_it(read, content, column, expected):
    assert read(content, column) == expected


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (WITH_PARENT, "Nummer", r"none of its columns: A \('Número'\), B \('Asunto'\)"),
        (WITH_PARENT, "Asunto", "names no Case"),
        ("Nr,Nr\n1001,1002", "nr", "several columns"),
    ],
)
def test_a_column_that_settles_nothing(read, content, column, cause):
    with pytest.raises(RelayError, match=cause):
        read(content, column)


@pytest.mark.parametrize(
    ("module", "limit", "content", "cause"),
    [
        (sheets, "MAX_TEXT_BYTES", "1001", "larger than"),
        (sheets, "MAX_WORKBOOK_BYTES", workbook(Data=LISTED), "larger than"),
        (sheets, "MAX_UNPACKED_BYTES", workbook(Data=LISTED), "unpacks to more than"),
        (case_files, "MAX_ROWS", "1001\n1002", "more than 1 rows"),
        (case_files, "MAX_CASES", "1001\n1002", "more than 1 Cases"),
    ],
    ids=lambda value: "",
)
def test_limits(read, monkeypatch, module, limit, content, cause):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(RelayError, match=cause):
        read(content)


def test_a_workbook_whose_filter_hides_rows_is_refused(read):
    def saved(condition):
        with Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["Case Number", "00001001", "00001002"])
            sheet.autofilter(0, 0, 2, 0)
            if condition:
                sheet.filter_column(0, condition)
                sheet.set_row(2, options={"hidden": True})
        return file.getvalue()

    assert read(saved(None))
    with pytest.raises(RelayError, match="a filter hides some rows"):
        read(saved("x == 00001001"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_short_file_keeps_its_accents(listing, encoding):
    assert "Määrä" in listing("Omistaja,Määrä\nPat,00001001\n".encode(encoding)).column


def test_a_title_and_a_footer_are_named(listing):
    assert listing("To resend\nCase Number\n00001001\nFY2026").summary() == (
        "Read 1 Case from column A ('Case Number'). These name no Case: 'To resend', 'FY2026'."
    )


def test_a_callout_id_column_selects_callouts(listing):
    content = f"difference;Callout ID;case_id\nlacking;1.204;{ID}\nnot_ours;;{ID}\nlacking;7;{ID}"
    assert (listing(content).callout_ids, listing(content).cases) == ([7, 1204], {})
    assert listing(content, "case_id").cases == {ID: {ID}}


def test_entries_keep_repeats_and_whole_rows_beyond_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "_SAMPLE_CELLS", 100)
    rows = [["ana@example.com", f"{number:08}"] for number in (*range(9000, 15000), 1001, 1001)]
    (path := tmp_path / "export.csv").write_text("\n".join(map(",".join, [["who", "ticket"], *rows])))
    found = list(every_row(columns.choose(columns.read_columns(path, find, 10_000), None), find))
    assert [entry.row for entry in found if entry.is_listed] == rows
    assert [entry.number for entry in found if entry.case_ids] == [6002, 6003]
