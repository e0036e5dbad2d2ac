import random

import pytest

from regdesk.domain.messages import FileProblem
from regdesk.intake import limits
from tests.intake.files import (
    COLON,
    HEADERS,
    ROWS,
    read,
    refusal,
    rewrite_member,
    write_csv,
    write_ods,
    write_pdf,
    write_text,
    write_xlsx,
    write_zip,
)

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1024)
SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", b"", "empty"),
        ("a.xlsx", b"\xef\xbb\xbf\r\n", "empty"),
        ("a.csv", b"report_id,text\r\n", "no rows"),
        ("a.txt", "report_id\ttext\r\n".encode("utf-16"), "no rows"),
        ("a.csv", b"mrn,age,name\n1,50,Jane Q Doe Jr\n", "No column holds report text"),
        ("a.csv", b"REGNO\tTOP\tMOR\n1\t504\t8500\n", "coded tumors"),
        ("a.xml", b'<?xml version="1.0"?><NaaccrData/>', "coded tumors"),
        ("a.jpg", b"\xff\xd8\xff\xe0JFIF", "picture"),
        ("a.doc", COMPOUND_FILE + "WordDocument\0".encode("utf-16-le"), "Word"),
        ("a.xls", b'<?xml version="1.0"?><Workbook/>', "This is XML"),
        ("a.json", b'{"text": "Colon"}', "neither a table nor HL7"),
        ("a.csv", random.Random(1).randbytes(4000), "not text"),
        ("a.txt", random.Random(2).randbytes(300), "not text"),
        ("a.xlsx", COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.xls", COMPOUND_FILE, "damaged"),
        ("a.pdf", b"Not a PDF", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_wrong_kind_of_file_gets_one_clear_line(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    message = refusal(tmp_path / name)
    assert message.startswith(name) and words in message


def test_word_files_and_archives(tmp_path):
    assert "Word" in refusal(write_zip(tmp_path / "a.docx", {"[Content_Types].xml": "", "word/document.xml": ""}))
    assert "Unpack" in refusal(write_zip(tmp_path / "a.zip", {"B1.txt": COLON}))


def test_passwords(tmp_path):
    assert "password" in refusal(write_pdf(tmp_path / "a.pdf", COLON, locked=True))
    assert "password" in refusal(write_ods(tmp_path / "a.ods", [], "<manifest><encryption-data/></manifest>"))


@pytest.mark.parametrize("write", [lambda path: write_xlsx(path, Data=[HEADERS, *ROWS]), lambda p: write_pdf(p, COLON)])
def test_a_truncated_file_says_so(tmp_path, write):
    path = write(tmp_path / "file")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in refusal(path)


def test_a_sheet_that_breaks_off_keeps_what_was_read_and_says_so(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *([f"B{n}", n, "", COLON] for n in range(900))])
    reading = read(rewrite_member(path, SHEET, lambda xml: xml[: xml.index(b'<row r="802"')]))
    (reject,) = reading.account.rejects
    assert (reading.account.new, reject.place) == (800, "everything after row 801")


def test_when_no_file_can_be_read_that_is_an_error(tmp_path):
    assert "None of the 2 files" in refusal(write_text(tmp_path / "a.csv", ""), write_text(tmp_path / "b.csv", ""))


def test_a_report_past_the_length_limit_is_rejected_alone(tmp_path):
    long = "x " * (limits.REPORT_CHARACTERS // 2 + 1)
    reading = read(write_csv(tmp_path / "a.csv", [["text"], [long], [COLON]]), write_text(tmp_path / "b.txt", long))
    assert reading.texts == [COLON]
    assert [each.reason.code for each in reading.account.rejects] == [FileProblem.REPORT_TOO_LONG] * 2


def test_limits_of_line_length_and_width(tmp_path, monkeypatch):
    assert "2,000 columns" in refusal(write_csv(tmp_path / "a.csv", [["text", *"a" * 2000], [COLON, *"b" * 2000]]))
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    assert "line is longer" in refusal(write_text(tmp_path / "a.csv", "text\n" + "x" * 2000))


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1_000_000)
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS])
    assert "250 times" in refusal(rewrite_member(path, SHEET, lambda xml: xml + b" " * 9_000_000))


def test_a_sheet_nested_too_deep_is_refused(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS])
    nest = b"<a>" * 300 + b"</a>" * 300
    assert "deeper" in refusal(
        rewrite_member(path, SHEET, lambda xml: xml.replace(b"<sheetData>", b"<sheetData>" + nest))
    )
