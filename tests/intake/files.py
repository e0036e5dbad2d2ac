"""Writes small files as labs and spreadsheets do, and reads them back as every command does."""

import csv
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

import openpyxl
import pytest
import xlwt

from regdesk.cli.wording import ADVICE
from regdesk.domain.errors import UserError
from regdesk.domain.messages import code_of
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.services.pipeline.reading import open_sources, read_reports

HEADERS = ["report_id", "patient_id", "collected", "text"]
COLON = "Colon, biopsy: adenocarcinoma, moderately differentiated."
SKIN = "Skin of the arm, punch: benign nevus, margins clear."
PDF_FONT = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
ROWS = [
    ["B25-011", "0004711", "2025-01-23", "Thyroid, left lobe: papillary carcinoma.\nFocus of 800 µm; café-colored."],
    ["B25-012", "0000815", "2025-02-03", '=== DIAGNOSIS ===\nThe patient’s "lump" is a lipoma – benign.'],
    ["B25-013", "NA", "2025-12-01", COLON],
]


@dataclass
class ReportsRead:
    reports: list
    account: ReadAccount

    @property
    def rows(self):
        return [[each.report_id, each.patient_id, each.collected, each.text] for each in self.reports]

    @property
    def texts(self):
        return [each.text for each in self.reports]

    @property
    def problems(self):
        return [code_of(each.problem) for each in self.reports]

    @property
    def counts(self):
        return self.account.new, self.account.duplicate, self.account.amended, self.account.rejected


def read(*paths, **options):
    account = ReadAccount()
    incoming = read_reports(open_sources(paths, LayoutOptions(**options), account), account)
    return ReportsRead([each.report for each in incoming], account)


def refusal(*paths, **options):
    with pytest.raises(UserError) as caught:
        read(*paths, **options)
    assert "\n" not in caught.value.message.text(ADVICE)
    return caught.value.message.text(ADVICE)


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_xlsx(path, formats=None, **sheets):
    """`formats` gives number formats by column position."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if cell.data_type == "f":
                cell.data_type = "s"
            if cell.column - 1 in (formats or {}):
                cell.number_format = formats[cell.column - 1]
    book.save(path)
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def rewrite_member(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    return write_zip(path, members | {name: change(members[name])})


def ods_cell(shown, attributes='office:value-type="string"'):
    paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in shown.split("\n"))
    return f"<table:table-cell {attributes}>{paragraphs}</table:table-cell>"


def write_ods(path, rows, manifest="<manifest/>", styles=""):
    """Rows are lists of cells in XML. The sheet is padded to its full size, as LibreOffice does."""
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text", "style")
    )
    padding = '<table:table-cell table:number-columns-repeated="16380"/>'
    body = "".join(f"<table:table-row>{''.join(row)}{padding}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{padding}</table:table-row>'
    sheets = f'<table:table table:name="Blank"/><table:table table:name="Reports">{body}</table:table>'
    content = (
        f"<office:document-content {' '.join(spaces)}>{styles}<office:body><office:spreadsheet>{sheets}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return write_zip(path, {"mimetype": kind, "META-INF/manifest.xml": manifest, "content.xml": content})


def obx(value, section="22637-3^Dx^LN", kind="TX", status="F"):
    return f"OBX|1|{kind}|{section}||{value}||||||{status}"


def obr(accession="B25-1", collected="202501230815", status="F"):
    return f"OBR|1||{accession}^LAB||||{collected}{'|' * 18}{status}"


def message(*segments, patient="0042^^^^MR", kind="ORU^R01"):
    return [f"MSH|^~\\&||Bay Lab^01D1^CLIA|||20250124||{kind}|1|P|2.5.1", f"PID|1||{patient}", *segments]


def write_hl7(path, *segments, encoding="utf-8"):
    return write_text(path, "\r".join(segments) + "\r", encoding)


def write_xls(path, rows):
    """A cell is its text, or a list of (text, is_struck)."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("Reports")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if isinstance(cell, list):
                runs = [(text, xlwt.easyfont(f"struck_out {is_struck}")) for text, is_struck in cell]
                sheet.write_rich_text(number, column, runs)
            else:
                sheet.write(number, column, cell)
    book.save(path)
    return path


def write_html(path, rows):
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return write_text(path, f"<html><body><table>{body}</table></body></html>")


def drawn(text, x, y):
    """The drawing of one piece of text on a PDF page."""
    return f"BT /F 11 Tf {x} {y} Td ({text}) Tj ET\n"


def write_drawn_pdf(path, *pages, annotations=(), page_entries="", locked=False):
    """Each page is its drawing. The `annotations` are the insides of dictionaries, and go on the last page."""
    first = 3 + 2 * len(pages)
    listed = " ".join(f"{first + number} 0 R" for number in range(len(annotations)))
    fields = " ".join(f"{first + number} 0 R" for number, each in enumerate(annotations) if "/Widget" in each)
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    form = f"/AcroForm<</Fields[{fields}]/DR{PDF_FONT}>>" if fields else ""
    objects = [f"<</Type/Catalog/Pages 2 0 R{form}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for number, drawing in enumerate(pages, 1):
        entries = f"/Resources{PDF_FONT}{page_entries}" + (f"/Annots[{listed}]" if number == len(pages) else "")
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{entries}/Contents {len(objects) + 2} 0 R>>"
        objects += [page, pdf_stream(drawing)]
    return write_pdf_objects(path, [*objects, *(f"<</Type/Annot/F 4{each}>>" for each in annotations)], locked)


def write_pdf(path, *pages, locked=False):
    """A page is its text, or None for a scan."""
    scan = "600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"
    typed = "BT /F 11 Tf 50 700 Td 14 TL ({}) Tj ET"
    drawings = (scan if text is None else typed.format(text).replace("\n", ") Tj T* (") for text in pages)
    return write_drawn_pdf(path, *drawings, locked=locked)


def pdf_stream(drawing, entries=""):
    return f"<<{entries}/Length {len(drawing)}>>stream\n{drawing}\nendstream"


def write_pdf_objects(path, objects, locked=False):
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]" if locked else ""
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return write_text(path, body + table + trailer)
