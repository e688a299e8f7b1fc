import csv
import io
import zipfile

import pytest
from xlsxwriter import Workbook

from app.core.errors import RelayError
from app.operations import case_columns, sheets
from app.operations.case_files import read_cases
from tests.support.events import case_id

REPORT = """Closed Cases, März

"Case Owner","Case Number","Age"
"Büro Köln","00001001","3"

"Support, EMEA","00001002","1,200"
"Grand Totals (2 records)"
"Copyright (c) 2000-2026 salesforce.com, inc."
"""
NUMBERS, SHORT = ["00001001", "00001002"], ["1001", "1002"]
ID = "500xx000000AbCdAAK"
WITH_PARENT = f"Número,Asunto,Principal\n00001001,Impresora,{ID}\n00001002,Acceso,"


def find(references):
    return {text: {case_id(int(text)) if text.isdecimal() else text} for text in references}


@pytest.fixture
def read(tmp_path):
    def read(content, column=None):
        (tmp_path / "cases").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cases(tmp_path / "cases", column, find).references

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
        ('CASE_NUMBER\tAge\n="00001001"\t1\n 1002.0 \t2\n"1,003"\t3\n1002\t4', ["00001001", "1002", "1003"]),
        ("Case Number\n1,001\n1,002", SHORT),
        ("00001001\n00001002\n", NUMBERS),
        ("Case 00001001\n'00001002", NUMBERS),
        ("3\n1001\n1002", ["3", *SHORT]),
        ("To resend\n\n1001\n1002\nFrom Pat", SHORT),
        ("\n".join(map(str, range(3000, 1000, -1))), list(map(str, range(3000, 1000, -1)))),
        (f"Case Number,Case ID\n7,{ID[:15]}\n", [ID]),
        (f"Case ID,Case Number\n{ID},7\n,00001002", [ID, "00001002"]),
        (f"Id,CaseNumber,ParentId\n{ID},00000007,{case_id(5)}", [ID]),
        (f"{ID.lower()}\nhttps://acme.lightning.force.com/lightning/r/Case/{ID}/view", [ID]),
        ("<table><tr><th>Case Number</th></tr><tr><td>00001001</td></tr></table>", NUMBERS[:1]),
        ('<?xml version="1.0" encoding="UTF-8"?><table><tr><td>00001001</td></tr></table>', NUMBERS[:1]),
        ("Subject,Case Number\nTotal,00001001\nCount,00001002\nTotal,2", NUMBERS),
        ("Inhaber,,Nummer\nPat,,00001001\n,,00001002\nZwischensumme,Anzahl,2\nGesamt,Anzahl,2", NUMBERS),
        ("Número,Horas\n00001001,24\n00001002,7", NUMBERS),
        (f"Número,Id. del caso\n00001001,{case_id(1001)}\n00001002,{case_id(1002)}", NUMBERS),
        (workbook(Report=[["Closed"], [], [None, "Case Number ↑"], [None, 1001], ["Total", 1]]), ["1001"]),
        (workbook(Pivot=[["Inhaber", "Fälle"], ["Pat", 2]], Empty=[], Data=LISTED, Copy=LISTED), NUMBERS),
        (rewritten(workbook(Data=LISTED), b'ref="A1:A3"', b'ref="A1:A2"'), NUMBERS),
        (workbook(Data={"XFD1048576": "00001001"}), NUMBERS[:1]),
        (open_document(REPORT), NUMBERS),
    ],
    ids=lambda value: "",
)
def test_files_as_they_are_saved(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no Case ids"),
        ("<!-- x -->", "cannot be read"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be read"),
        (f"{ID}\n{ID} (urgent)", "row 2"),
        ("Case Number\n1001\n1.00E+03\n", "row 3"),
        (f"Case ID\n{ID[:12]}x\n{ID}", "row 2"),
        (f"{ID[:12]}x\n{ID}", "row 1"),
        ("Subject,Case Number\nPrinter,1001\nTotal,1002", "row 3: '1002' may be a count"),
        ("Omistaja,Numero\nPat,00001001\n,00001002\nYhteensä,2", "row 4: '2' may be a count"),
        ("Owner,Case Number\nPat,1001\nYhteensä,1\nSam,1002", "row 3: '1' may be a count"),
        ("1001\n1002\n2", "row 3: '2' may be a count"),
        ("Owner,Record Count\nPat,1001", "no Case ids"),
        ("Omistaja,Määrä\nPat,1001", "may be counts.*--column"),
        ("id,state\n3,failed", "may be counts.*--column"),
        ("1001,3\n1002,4", "several columns could hold the Cases: A, B;.*--column"),
        (WITH_PARENT, r"A \('Número'\), C \('Principal'\);.*--column"),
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
        ("Year,2026\nOwner,Ticket ↑\nPat,1001\nSam,1002\nTotal,2", "ticket", SHORT),
        ("1001,3\n1002,4", "A", SHORT),
        (workbook(May=LISTED, June=LISTED[:2]), "june!case number", NUMBERS[:1]),
        (workbook(Data={"C5": 1001, "D5": 1002}), "Data!D", ["1002"]),
    ],
    ids=lambda value: "",
)
def test_a_column_settles_it(read, content, column, expected):
    assert read(content, column) == expected


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (WITH_PARENT, "Nummer", r"none of its columns: A \('Número'\), B \('Asunto'\)"),
        (WITH_PARENT, "Asunto", "has no Case ids"),
        ("Nr,Nr\n1001,1002", "nr", "several columns"),
    ],
)
def test_a_column_that_settles_nothing(read, content, column, cause):
    with pytest.raises(RelayError, match=cause):
        read(content, column)


@pytest.mark.parametrize(
    ("module", "limit", "content", "cause"),
    [
        (sheets, "MAX_BYTES", "1001", "larger than"),
        (sheets, "MAX_UNPACKED_BYTES", workbook(Data=LISTED), "unpacks to more than"),
        (sheets, "MAX_ROWS", "1001\n1002", "more than 1 rows"),
        (sheets, "MAX_CELLS", "1001\n1002", "more than 1 cells"),
        (case_columns, "MAX_CASES", "1001\n1002", "more than 1 Cases"),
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
