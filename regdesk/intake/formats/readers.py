"""Which module reads which format."""

from functools import partial
from pathlib import Path
from typing import assert_never

from regdesk.domain.dates import DateOrder
from regdesk.intake.formats.delimited import SEPARATORS, DelimitedSheet
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.documents import DocumentSource, read_text_document
from regdesk.intake.formats.sheet import Sheet
from regdesk.intake.source import Source


def open_reader(
    path: Path, file_format: FileFormat, encoding: str, date_order: DateOrder | None = None
) -> list[Sheet] | Source | None:
    """Gives the sheets of a table, the source of a file that needs no columns, or None if it cannot hold reports.

    Plain text gives one sheet for each separator that it might have. A format's library is imported only when needed.
    `date_order` is for a document whose own dates leave it open.
    """
    match file_format:
        case FileFormat.TEXT:
            return [DelimitedSheet(path, encoding, separator) for separator in SEPARATORS]
        case FileFormat.XLSX:
            from regdesk.intake.formats.xlsx import xlsx_sheets

            return xlsx_sheets(path)
        case FileFormat.XLS:
            from regdesk.intake.formats.xls import xls_sheets

            return xls_sheets(path)
        case FileFormat.ODS:
            from regdesk.intake.formats.ods import ods_sheets

            return ods_sheets(path)
        case FileFormat.HL7:
            from regdesk.intake.formats.hl7.source import Hl7Source

            return Hl7Source(path, encoding)
        case FileFormat.PDF:
            from regdesk.intake.formats.pdf.reader import read_pdf

            return DocumentSource(path, file_format, read_pdf, date_order)
        case FileFormat.RTF:
            return DocumentSource(path, file_format, partial(read_text_document, encoding=encoding), date_order)
        case FileFormat.HTML:
            from regdesk.intake.formats.html_table import html_sheets

            return html_sheets(path, encoding)
        case FileFormat.NAACCR | FileFormat.ARCHIVE:  # Coded tumors come in these. See intake/registry.
            return None
        case _:
            assert_never(file_format)
