"""RTF, HTML and struck-out text, in cells and as whole files."""

import struct

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from regdesk.domain.messages import Reason
from tests.intake import files
from tests.intake.files import HEADERS, ROWS, SKIN, ods_cell, read, write_csv, write_text, write_xlsx

RTF = r"{\rtf1\ansi\deff0{\fonttbl{\f0 Arial;}}\pard %s\par}"
STRUCK = [("Node: ", False), ("no ", True), ("metastasis seen.", False)]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (RTF % r"\b Skin:\b0\par S\'e9zary syndrome", "Skin:\nSézary syndrome"),
        (RTF % r"Node: {\strike no }\strike never \strike0 metastasis{\deleted  absent}.", "Node: metastasis."),
        (RTF % r"Nevus{\v  melanoma}.{\header Lab}{\*\shpinst{\shptxt 3 nodes}}", "Lab\nNevus.\n3 nodes"),
        ("<style>.a{text-decoration:line-through}</style><p>0<sup>1</sup> <b class=a>3</b>nodes</p>", "0^1 nodes"),
        (
            r"Colon.\nNo metastasis\.br\Size &lt;2&nbsp;mm, benign\normal",
            "Colon.\nNo metastasis\nSize <2 mm, benign\\normal",
        ),
        (f"Before. {RTF % 'One.'}{RTF % 'Two.'} After.", "Before.\nOne.\nTwo.\nAfter."),
        (
            "<p>Skin:</p><p>nevus &lt;2&nbsp;mm<br>margin <1 mm <see note></p>",
            "Skin:\nnevus <2 mm\nmargin <1 mm <see note>",
        ),
        ('<div>Node: <s>no</s><span style="text-decoration: line-through">t</span>tumor</div>', "Node: tumor"),
        (
            "<table><tr><td>Nodes</td><td>0</td></tr><tr><td>Margin</td><td>clear</td></table>",
            "Nodes\t0\nMargin\tclear",
        ),
        ('<html><input type="checkbox" checked> Yes <input type=checkbox> No</html>Later', "[x]  Yes  [ ]  NoLater"),
        ("<b>Skin</b>: nevus, 1 < 2", "<b>Skin</b>: nevus, 1 < 2"),
    ],
)
def test_markup_in_a_cell_becomes_text(tmp_path, written, text):
    reading = read(write_csv(tmp_path / "a.csv", [["Accession", "Report"], ["B1", written]]))
    assert (reading.texts, reading.problems) == ([text], [None])


@pytest.mark.parametrize(
    "written",
    [
        RTF % r"Nevus.{\*\unheardof On review, melanoma.}",
        (RTF % "Nevus.")[:-1],
        RTF % (r"Nevus.{\pict\pngblip " + "00" * 20_000 + "}"),
        '<html><p>Nevus.</p><img src="page2.png"></html>',
        "<html><p>Nevus.</p><!-- On review, melanoma. --></html>",
    ],
    ids=["unknown group", "cut short", "RTF picture", "HTML picture", "comment"],
)
def test_what_markup_hides_holds_the_report(tmp_path, written):
    reading = read(write_text(tmp_path / "a.txt", written))
    assert (reading.texts, reading.problems) == (["Nevus."], [Reason.PART_NOT_READ])


@pytest.mark.parametrize("name", ["a.xls", "a.html"])
def test_a_web_pages_table_is_a_table(tmp_path, name):
    assert read(files.write_html(tmp_path / name, [HEADERS, ROWS[2]])).rows == [ROWS[2]]


def struck_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        sheet.write_column(0, 0, ["Report"])
        sheet.write_rich_string(1, 0, STRUCK[0][0], struck, STRUCK[1][0], STRUCK[2][0])
    return path


def struck_ods(path):
    style = '<style:style style:name="T"><style:text-properties style:text-line-through-style="solid"/></style:style>'
    cell = ods_cell("Node: no metastasis seen.").replace("no ", '<text:span text:style-name="T">no </text:span>')
    return files.write_ods(path, [[ods_cell("Report")], [cell]], styles=style)


@pytest.mark.parametrize("write", [struck_xlsx, struck_ods, lambda path: files.write_xls(path, [["Report"], [STRUCK]])])
def test_struck_out_words_are_dropped(tmp_path, write):
    assert read(write(tmp_path / "book")).texts == ["Node: metastasis seen."]


def test_a_cell_that_is_all_struck_out_goes_to_review(tmp_path):
    book = openpyxl.load_workbook(path := write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS]))
    book.active["D3"].font = Font(strike=True)
    book.save(path)
    assert read(path).problems == [None, Reason.STRUCK_OUT, None]


def test_a_workbook_needs_no_xl_folder(tmp_path):
    with files.zipfile.ZipFile(write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS])) as archive:
        members = {each.removeprefix("xl/"): archive.read(each).replace(b"xl/", b"") for each in archive.namelist()}
    assert read(files.write_zip(tmp_path / "b.xlsx", members)).rows == ROWS


def test_an_old_workbook_may_declare_too_few_strings(tmp_path):
    path = files.write_xls(tmp_path / "a.xls", [HEADERS, ROWS[2]])
    counts = struct.pack("<ii", 8, 8)
    assert path.read_bytes().count(counts) == 1
    path.write_bytes(path.read_bytes().replace(counts, struct.pack("<ii", 8, 6)))
    assert read(path).rows == [ROWS[2]]


def test_merged_cells_do_not_count_as_one_huge_row(tmp_path, monkeypatch):
    monkeypatch.setattr("regdesk.intake.limits.XML_RECORD_BYTES", 100_000)
    merges = "".join(f'<mergeCell ref="F{row}:G{row}"/>' for row in range(1, 9000))
    path = write_xlsx(tmp_path / "a.xlsx", Data=[HEADERS, *ROWS, ["", "", "", SKIN]])
    ending = f"</sheetData><mergeCells>{merges}</mergeCells>".encode()
    files.rewrite_member(path, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</sheetData>", ending))
    assert read(path).counts == (4, 0, 0, 0)


@pytest.mark.parametrize(("shown", "accession"), [('"B25-"#', "B25-41"), ('"B"##00"/25"', "B41/25"), ("#,##0", "41")])
def test_an_id_keeps_the_prefix_of_its_format(tmp_path, shown, accession):
    path = write_xlsx(tmp_path / "a.xlsx", {0: shown}, Data=[HEADERS, [41, "7", "", SKIN]])
    assert read(path).reports[0].report_id == accession
