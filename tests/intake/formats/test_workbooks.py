import os
import re
from datetime import date, datetime

import pytest
import xlsxwriter
import xlwt

from regdesk.domain.errors import UserError
from regdesk.intake.opening import open_source
from regdesk.storage.sqlite import spool
from tests.intake.files import (
    COLON,
    HEADERS,
    ROWS,
    SKIN,
    ods_cell,
    read,
    refusal,
    rewrite_member,
    write_csv,
    write_ods,
    write_xlsx,
)

TYPED = [[row[0], int(row[1]) if row[1].isdigit() else row[1], date.fromisoformat(row[2]), row[3]] for row in ROWS]


def test_xlsx_with_notes_first_and_ids_padded_by_their_format(tmp_path):
    notes = [["About"], ["This extract was made for the registry by the lab."]]
    path = write_xlsx(tmp_path / "a.xlsx", {1: "0000000"}, Notes=notes, Data=[["Extract"], [], HEADERS, *TYPED])
    assert read(path).rows == ROWS
    source = open_source(path)
    assert (source.format_name, source.sheets, source.sheet) == ("Excel workbook", ["Notes", "Data"], "Data")


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [(42, '"B25-"0000', "B25-0042"), (1234567, r"000\-000", "1234-567"), (1e11, "General", "100000000000")],
)
def test_a_number_reads_as_it_is_shown(tmp_path, number, number_format, shown):
    path = write_xlsx(
        tmp_path / "a.xlsx", {0: number_format}, Data=[HEADERS, [number, 7, datetime(2025, 3, 4, 9), SKIN]]
    )
    assert read(path).rows == [[shown, "7", "2025-03-04", SKIN]]


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    styles = [xlwt.easyxf(num_format_str=each) for each in ("General", "0000000", "dd/mm/yyyy", "General")]
    for number, row in enumerate([HEADERS, *TYPED]):
        for column, value in enumerate(row):
            sheet.write(number, column, value, styles[column])
    book.save(tmp_path / "a.xls")
    path = tmp_path / "a.xls"
    assert read(path).rows == ROWS
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    assert "truncated" in refusal(path)
    path.write_bytes(content.replace(b"\xe1\x00\x02\x00", b"\x2f\x00\x02\x00", 1))  # Now a FILEPASS record.
    assert "password" in refusal(path)


def test_ods(tmp_path):
    rows = [[ods_cell(header) for header in HEADERS]]
    for accession, patient, day, text in ROWS:
        number = f'office:value-type="float" office:value="{int(patient)}"' if patient.isdigit() else ""
        dated = ods_cell("02/03/25", f'office:value-type="date" office:date-value="{day}"')
        rows.append(
            [ods_cell(accession), ods_cell(patient, number), dated, ods_cell(text).replace(" is", "<text:s/>is")]
        )
    assert read(write_ods(tmp_path / "a.ods", rows)).rows == ROWS


def test_two_sheets_of_reports_are_asked_about(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Jan=[HEADERS, ROWS[0]], Feb=[HEADERS, ROWS[1]])
    assert "--sheet 1 or --sheet 2" in refusal(path)
    assert read(path, sheet="feb").rows == [ROWS[1]]
    assert "by its number, from 1 to 2" in refusal(path, sheet="Mar")


def test_escapes_do_not_show_up_and_their_look_alikes_survive(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "One\r\ntwo\vthree", "Block _x000D_ and x005F_"])
    assert read(tmp_path / "a.xlsx").texts == ["One\ntwo\nthree", "Block _x000D_ and x005F_"]


def test_text_that_another_program_stored_as_a_formula_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", ROWS[1][3]])
        sheet.write_formula(2, 0, "=B3&C3", None, COLON)
    assert read(tmp_path / "a.xlsx").texts == [ROWS[1][3], COLON]


def test_rows_past_the_declared_size_are_read(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS])
    rewrite_member(path, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb'ref="A1:D4"', b'ref="A1:B2"', xml))
    assert read(path).rows == ROWS


def test_a_cell_that_excel_has_filled_to_its_limit_goes_to_review(tmp_path):
    cut, whole = read(write_xlsx(tmp_path / "a.xlsx", Data=[["text"], [(COLON * 600)[:32_767]], [COLON * 500]])).reports
    assert "cut off" in str(cut.problem) and not whole.problem


@pytest.mark.parametrize("options", [{"date_1904": True}, {"constant_memory": True}])
def test_each_kind_of_cell_reads_as_it_is_shown(tmp_path, monkeypatch, options):
    monkeypatch.setattr(spool, "HELD_BYTES", 100)
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        book.add_chartsheet().set_chart(chart := book.add_chart({"type": "bar"}))
        chart.add_series({"values": "=Sheet1!A1"})
        sheet.write_row(0, 0, [*HEADERS, "Seen", "Size", "Hour", "Sum"])
        sheet.write_row(1, 0, ["B1", 7])
        sheet.write_datetime(1, 2, date(2025, 3, 4), book.add_format({"num_format": 31}))  # An East Asian date.
        sheet.write_rich_string(1, 3, "Skin: ", bold, "melanoma", ".")
        sheet.write_boolean(1, 4, True)
        sheet.write_number(1, 5, 1.1 + 2.2, book.add_format({"num_format": '[Red]0.0 "mm"'}))
        sheet.write_number(1, 6, 0.375, book.add_format({"num_format": "hh:mm"}))
        sheet.write_formula(1, 7, "=1/0", None, "#DIV/0!")
    (report,) = read(tmp_path / "a.xlsx").reports
    assert (report.collected, report.text) == ("2025-03-04", "Skin: melanoma.")
    assert list(report.extra.values()) == ["TRUE", "3.3", "09:00:00", "#DIV/0!"]


def test_rows_and_cells_need_not_state_their_place(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS])
    rewrite_member(path, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb' r="\w+"', b"", xml))
    assert (read(path).rows, read(path).reports[2].place) == (ROWS, "row 4")


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ('<c t="inlineStr"><v>Skin</v></c>', "Skin"),
        ('<c s=""><v>4</v></c>', "4"),
        ("<c><f>= No tumor is seen</f><v>0.0</v></c>", "== No tumor is seen"),
        ('<c s="1"><v>45000.99999996</v></c>', "2023-03-15"),  # The last instant of a day, in SQL Server.
        ('<c s="1"><v>44999.99999999999</v></c>', "2023-03-15"),
        ('<c t="d"><v>2025-03-04 09:00:00</v></c>', "2025-03-04"),
        ('<c t="d"><v>T09:30:00</v></c>', "09:30:00"),
    ],
)
def test_cells_as_libraries_write_them(tmp_path, cell, shown):
    path = write_xlsx(tmp_path / "a.xlsx", Data=[[*HEADERS, "Other"], [*ROWS[2], date(2025, 1, 1)]])
    rewrite_member(path, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb'<c r="E2".*?</c>', cell.encode(), xml))
    assert read(path).reports[0].extra == {"Other": shown}


@pytest.mark.parametrize(
    ("member", "written", "instead"),
    [
        ("xl/worksheets/sheet1.xml", rb'(<row r="\d)', rb"\1.0"),
        ("xl/_rels/workbook.xml.rels", rb"<Relationship [^>]*(styles|sharedStrings)[^>]*>", b""),
        ("xl/_rels/workbook.xml.rels", rb"(?=</Rel)", b'<Relationship Id="x" Type="a/worksheet" Target="gone.xml"/>'),
    ],
)
def test_slips_of_the_program_that_wrote_a_workbook_change_nothing(tmp_path, member, written, instead):
    path = write_xlsx(tmp_path / "a.xlsx", {1: "0000000"}, Data=[HEADERS, *TYPED])
    assert read(rewrite_member(path, member, lambda xml: re.sub(written, instead, xml))).rows == ROWS


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_a_table_saved_again_after_its_preview_is_not_read_with_its_earlier_columns(tmp_path, name):
    def save(rows):
        return write_csv(tmp_path / name, rows) if name.endswith("csv") else write_xlsx(tmp_path / name, Data=rows)

    os.utime(path := save([["patient_id", "report_id", "text"], ["1001", "2002", COLON]]), (1e9, 1e9))
    source = open_source(path)
    save([["report_id", "patient_id", "text"], ["2002", "1001", COLON]])
    with pytest.raises(UserError, match="saved again"):
        next(source.read())


@pytest.mark.parametrize("others", [["Code suggested", "Code"], ["stain_suggested", "Ward"]])
def test_a_labs_own_column_of_suggestions_does_not_hide_its_other_sheets(tmp_path, others):
    sheets = {name: [HEADERS + others, [*row, "x", "y"]] for name, row in zip(("Jan", "Feb"), ROWS, strict=False)}
    assert "--sheet 1 or --sheet 2" in refusal(write_xlsx(tmp_path / "a.xlsx", **sheets))
