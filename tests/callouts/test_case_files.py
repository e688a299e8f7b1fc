import openpyxl
import pytest

from app.callouts.case_files import read_cases
from app.core.errors import RelayError

REPORT = """Closed Cases, März

"Case Owner","Case Number","Age"
"Büro Köln","00001001","3"

"Support, EMEA","00001002","1,200"
"Grand Totals (2 records)"
"Copyright (c) 2000-2026 salesforce.com, inc."
"""
NUMBERS = ["00001001", "00001002"]
ID = "500xx000000AbCdAAK"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *((REPORT.encode(encoding), NUMBERS) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        (REPORT.replace('","', '";"').replace("\n", "\r\n").encode(), NUMBERS),
        (b'CASE_NUMBER\tAge\n="00001001"\t1\n 1002.0 \t2\n"1,003"\t3\n1002\t4', ["00001001", "1002", "1003"]),
        (b"00001001\n00001002\n", NUMBERS),
        (f"Case Number,Case ID\n7,{ID[:15]}\n".encode(), [ID]),
        (f"{ID.lower()}\nhttps://acme.lightning.force.com/lightning/r/Case/{ID}/view".encode(), [ID]),
        (b"<table><tr><th>Case Number</th></tr><tr><td>00001001</td></tr></table>", NUMBERS[:1]),
        (b'<?xml version="1.0" encoding="UTF-8"?><table><tr><td>00001001</td></tr></table>', NUMBERS[:1]),
        (b"Subject,Case Number\nTotal,00001001\nCount,00001002\nTotal,2", NUMBERS),
        (f"Case ID,Case Number\n{ID},7\n,00001002".encode(), [ID, "00001002"]),
    ],
    ids=lambda value: "",
)
def test_files_as_they_are_exported(tmp_path, content, expected):
    (tmp_path / "cases").write_bytes(content)
    assert read_cases(tmp_path / "cases") == expected


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Closed Cases"], [], [None, "Case Number ↑", "Age"], [None, 1001, 3], [None, "Total", 1]):
        workbook.active.append(row)
    workbook.save(tmp_path / "report.xlsx")
    assert read_cases(tmp_path / "report.xlsx") == ["1001"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no Case ids"),
        ("<!-- x -->", "cannot be read"),
        ("Case 00001001\n00001002", "line 1"),
        (f"{ID}\n{ID} (urgent)", "line 2"),
        ("Subject,Case Number\nPrinter,1001\nTotal,1002", "line 3"),
        ("1001,3\n1002,4", "several columns"),
        ("Case Number\n1001\n1.00E+03\n", "line 3"),
        (f"Case ID\n{ID[:12]}x\n{ID}", "line 2"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, content, cause):
    (tmp_path / "cases").write_text(content)
    with pytest.raises(RelayError, match=cause):
        read_cases(tmp_path / "cases")
