"""The way in for files of reports."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.intake.columns.names import Name
from regdesk.intake.columns.saved_layouts import save_layout
from regdesk.intake.failures import UnreadableFileError, system_errors
from regdesk.intake.formats.detection import FileFormat, detect_format
from regdesk.intake.formats.documents import DocumentSource
from regdesk.intake.options import LayoutOptions, Role
from regdesk.intake.source import Source
from regdesk.intake.tables.table import InputTable, open_tables
from regdesk.intake.tables.table_source import TableSource

__all__ = ["Source", "find_files", "open_source", "remember"]

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".xls", ".xlsx", ".ods"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Expands folders, in order of name. Every file counts, so that one of the wrong kind is reported."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(FileProblem.NO_SUCH_PATH(path=path))
        files = list(_files_under(path)) if path.is_dir() else [path]
        if not files:
            raise UserError(FileProblem.EMPTY_FOLDER(folder=path))
        found += files
    return found


def open_source(path: Path, choices: LayoutOptions = LayoutOptions()) -> Source:  # noqa: B008 (frozen, so safe to share)
    with system_errors(path):
        kind, encoding = detect_format(path)
        if kind is FileFormat.NAACCR or (kind is FileFormat.ARCHIVE and ".xml." in path.name.lower()):
            raise UnreadableFileError(path, FileProblem.TUMORS_NOT_REPORTS())
        if kind is FileFormat.ARCHIVE:
            raise UnreadableFileError(path, FileProblem.COMPRESSED_FILE())
        if kind is FileFormat.HL7:
            from regdesk.intake.formats.hl7_source import Hl7Source

            return Hl7Source(path, encoding)
        if kind is FileFormat.PDF:
            return DocumentSource(path, kind, encoding)
        tables = open_tables(path, kind, encoding)
        if kind is not FileFormat.TEXT:
            return TableSource(kind, tables, choices)
        if path.suffix.lower() in _TABLE_SUFFIXES or _is_table(tables[0], choices):
            return TableSource("Table in a text file", tables, choices)
        if path.suffix.lower() in (".txt", ".text", ""):
            return DocumentSource(path, kind, encoding)
        raise UnreadableFileError(path, FileProblem.UNKNOWN_FORMAT())


def remember(source: Source) -> None:
    """Keeps a table's columns for the next file with the same headers."""
    if isinstance(source, TableSource) and not source.questions:
        save_layout(source.layout.table, source.layout.columns)


def _files_under(folder: Path) -> Iterator[Path]:
    unopened: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unopened.append):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        for name in sorted(names):
            if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES:
                yield Path(parent, name)
    if unopened:
        raise UserError(FileProblem.FOLDER_UNREADABLE(folder=folder))


def _is_table(table: InputTable, choices: LayoutOptions) -> bool:
    """Tells Excel's Unicode text from one report, which may well start with a small table of its own."""
    chosen = choices.columns.get(Role.TEXT)
    if table.written_headers == [Role.TEXT] or (chosen and table.width > 1 and table.find(chosen[0]) is not None):
        return True
    if table.width < 2 or any(header.endswith(":") for header in table.written_headers):
        return False
    if table.recognized >= 2:
        return table.regularity >= 0.8 or bool(table.named(Name.TEXT) and table.named(Name.ACCESSION, Name.PATIENT))
    labels = sum(value.endswith(":") for value in table.values(0))
    has_ids = any(re.fullmatch(r"\S*\d{2}\S*", cell) for cells in table.sample[:1] for cell in cells)
    return table.regularity >= 0.95 and len(table.sample) >= 2 and has_ids and not labels
