"""Finds files of reports, and opens each as a Source."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from regdesk.domain.messages import FileProblem
from regdesk.intake.column_names import ColumnKind
from regdesk.intake.columns.saved_layouts import SavedLayout, save_layout
from regdesk.intake.failures import UnreadableFileError, system_errors
from regdesk.intake.formats.detection import FileFormat, detect_format
from regdesk.intake.formats.documents import DocumentSource, read_text_document
from regdesk.intake.formats.readers import open_reader
from regdesk.intake.formats.sheet import Sheet
from regdesk.intake.options import LayoutOptions, Role
from regdesk.intake.rows.table_source import TableSource
from regdesk.intake.source import Source
from regdesk.intake.tables.table import InputTable, tables_from_sheets

__all__ = ["Source", "find_files", "open_source", "remember"]

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".xls", ".xlsx", ".ods"}
_DOCUMENT_SUFFIXES = {".txt", ".text", ""}
_UPLOADS = (".filepart", ".crdownload", ".partial", ".part")  # Each gets its real name once it is whole.
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def find_files(paths: Iterable[Path], may_be_empty: bool = False) -> list[Path]:
    """Gives the files among `paths`, and those under each folder in order of name.

    Every file counts, so that one of the wrong kind is reported. Raises UnreadableFileError for a path that is missing,
    and for a folder that cannot be opened or, unless it `may_be_empty`, has no files.
    """
    found: list[Path] = []
    for path in paths:
        with system_errors(path):
            exists = path.exists()
        if not exists:
            raise UnreadableFileError(path, FileProblem.NO_SUCH_PATH(path=path), prefix_name=False)
        files = list(_files_under(path)) if path.is_dir() else [path]
        if not files and not may_be_empty:
            raise UnreadableFileError(path, FileProblem.EMPTY_FOLDER(folder=path), prefix_name=False)
        found += files
    return found


def open_source(path: Path, options: LayoutOptions = LayoutOptions()) -> Source:  # noqa: B008 (frozen, so safe to share)
    """Opens one file, whatever its format. Raises UnreadableFileError if it holds no reports that can be read."""
    with system_errors(path):
        file_format, encoding = detect_format(path)
        date_order = options.date_order or options.usual_date_order
        reader = open_reader(path, file_format, encoding, date_order)
        if isinstance(reader, Source):
            return reader
        if reader is None:
            holds_tumors = file_format is FileFormat.NAACCR or ".xml." in path.name.lower()
            problem = FileProblem.TUMORS_NOT_REPORTS if holds_tumors else FileProblem.COMPRESSED_FILE
            raise UnreadableFileError(path, problem())
        is_text = file_format is FileFormat.TEXT
        format_name = "Table in a text file" if is_text else file_format
        if not (is_text or file_format is FileFormat.HTML) or path.suffix.lower() in _TABLE_SUFFIXES:
            return TableSource(format_name, tables_from_sheets(path, reader), options)
        if (tables := _tables_if_any(path, reader)) and (_is_table if is_text else _lists_reports)(tables[0], options):
            return TableSource(format_name, tables, options)
        if is_text and path.suffix.lower() not in _DOCUMENT_SUFFIXES:
            raise UnreadableFileError(path, FileProblem.UNKNOWN_FORMAT())
        read_document = partial(read_text_document, encoding=encoding)
        return DocumentSource(path, "Text document" if is_text else file_format, read_document, date_order)


def remember(source: Source) -> None:
    """Saves the roles of a table's columns, to be used for the next file with the same headers."""
    if isinstance(source, TableSource) and not source.questions:
        save_layout(source.layout.table, SavedLayout(source.layout.columns, tuple(sorted(source.layout.set_aside))))


def _files_under(folder: Path) -> Iterator[Path]:
    unopened: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unopened.append):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        for name in sorted(names):
            if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES and not name.endswith(_UPLOADS):
                yield Path(parent, name)
    if unopened:
        raise UnreadableFileError(folder, FileProblem.FOLDER_UNREADABLE(folder=folder), prefix_name=False)


def _tables_if_any(path: Path, sheets: list[Sheet]) -> list[InputTable]:
    """No table has thousands of columns, but a report on one line may have as many commas."""
    try:
        return tables_from_sheets(path, sheets)
    except UnreadableFileError as error:
        if error.reason.code is FileProblem.TOO_MANY_COLUMNS:
            return []
        raise


def _lists_reports(table: InputTable, options: LayoutOptions) -> bool:
    """Whether a web page is a table of reports, and not one report with a table of its specimens or its ids."""
    has_text = Role.TEXT in options.columns or table.named(ColumnKind.TEXT, ColumnKind.DIAGNOSIS)
    return bool(has_text and table.named(ColumnKind.ACCESSION, ColumnKind.PATIENT) and table.sample)


def _is_table(table: InputTable, options: LayoutOptions) -> bool:
    """Whether a text file is a table, such as Excel's Unicode text, and not one report.

    A report may well start with a small table of its own.
    """
    chosen = options.columns.get(Role.TEXT)
    if table.written_headers == [Role.TEXT] or (chosen and table.width > 1 and table.find(chosen[0]) is not None):
        return True
    if table.width < 2 or any(header.endswith(":") for header in table.written_headers):
        return False
    if table.known_headers >= 2:
        return table.regularity >= 0.8 or bool(
            table.named(ColumnKind.TEXT) and table.named(ColumnKind.ACCESSION, ColumnKind.PATIENT)
        )
    has_labels = any(value.endswith(":") for value in table.values(0))
    has_ids = any(re.fullmatch(r"\S*\d{2}\S*", cell) for cells in table.sample[:1] for cell in cells)
    return table.regularity >= 0.95 and len(table.sample) >= 2 and has_ids and not has_labels
