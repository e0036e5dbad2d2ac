"""Chooses the sheet and the columns: by the user's options first, then a saved layout, then a guess."""

import re
from collections.abc import Iterable
from enum import IntEnum

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Message
from regdesk.intake.column_names import ColumnKind
from regdesk.intake.columns.guessing import BY_ROW_ORDER, ColumnGuess, ColumnPositions
from regdesk.intake.columns.saved_layouts import load_layout
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.options import PATIENT_ROLES, ROW_ORDER, LayoutOptions, LayoutQuestion, Role, Setting
from regdesk.intake.prose import findings_in
from regdesk.intake.tables.own_exports import is_own_list
from regdesk.intake.tables.table import InputTable, choose_sheet

_PATHOLOGY = re.compile(r"oma\b|osis\b|itis\b|ectomy|biops|benign|malignan|metasta|excision|dysplas|leuka?emia", re.I)


class _SheetContent(IntEnum):
    """What a sheet seems to hold. The highest is read."""

    NOTHING = 0  # Or it lacks a column that the user named.
    OTHER_TABLE = 1
    PROSE = 2  # It may be mere notes.
    REPORTS = 3


class TableLayout:
    """Which of a file's tables holds the reports, the roles of its columns, and the questions that are left open.

    Raises UnreadableFileError if that table is empty, or has no column that could be the text.
    """

    def __init__(self, tables: list[InputTable], options: LayoutOptions) -> None:
        self.questions: list[LayoutQuestion] = []
        if options.sheet is not None:
            self.table = choose_sheet(tables, options.sheet)
        else:
            self.table = self._find_sheet(tables, options)
        if not self.table.sample and not any(self.table.rows()):
            raise UnreadableFileError(self.table.sheet.path, _why_empty(self.table, len(tables) > 1))
        if is_own_list(self.table):
            raise UnreadableFileError(self.table.sheet.path, FileProblem.OWN_LIST())
        guess = _guess(self.table, options)
        if not guess.has_text:
            raise UnreadableFileError(self.table.sheet.path, _why_no_text(self.table))
        self.columns = guess.columns
        self.labels = _positions(self.table, options.labels)
        self.set_aside = self._set_aside(options)
        self.questions += guess.questions
        self.doubts = guess.doubts()
        others = [table for table in tables if table is not self.table]
        if self.table.is_results:  # Its other sheets repeat it, but for those on which it goes on past Excel's limit.
            others = [table for table in others if _first_sheet_name(table) == _first_sheet_name(self.table)]
        self.continued_on = [table.sheet.name for table in others if self.table.is_results]
        self.other_report_sheets = [table.sheet.name for table in others if _may_hold_reports(table, options)]

    def headers_by_role(self) -> dict[Role, tuple[str, ...]]:
        return {
            role: tuple(
                ROW_ORDER if column == BY_ROW_ORDER else self.table.headers[column] for column in self.columns[role]
            )
            for role in Role
        }

    def _set_aside(self, options: LayoutOptions) -> set[int]:
        read = [columns for role, columns in self.columns.items() if role not in PATIENT_ROLES]
        if options.only_named_text or self.table.is_results:
            return set(range(self.table.width)).difference(*read)
        saved = () if Role.TEXT in options.columns else load_layout(self.table).set_aside
        return _positions(self.table, options.set_aside).union(saved).difference(*read)

    def _find_sheet(self, tables: list[InputTable], options: LayoutOptions) -> InputTable:
        """Picks the likeliest sheet. Adds a question if several hold reports, so that none is lost in silence."""
        if len(tables) == 1:
            return tables[0]
        ranks = [_rank_sheet(table, options) for table in tables]
        best = [table for table, rank in zip(tables, ranks, strict=True) if rank == max(ranks)]
        if len(best) == 1 or max(ranks) < _SheetContent.PROSE or all(table.is_results for table in best):
            # Of regdesk's own sheets the longest is Results, since the others hold a selection of its rows.
            return max(
                best,
                key=lambda table: (table.is_results, len(table.sample) if table.is_results else 0, table.known_headers),
            )
        names = tuple(table.sheet.name for table in best)
        numbers = tuple(str(table.sheet.number) for table in best)
        self.questions.append(LayoutQuestion(FileProblem.WHICH_SHEET(), names, Setting.SHEET, numbers))
        return best[0]


def _first_sheet_name(table: InputTable) -> str:
    """Gives "Results" for the sheet "Results (continued 2)"."""
    return table.sheet.name.partition(" (continued ")[0]


def _may_hold_reports(table: InputTable, options: LayoutOptions) -> bool:
    """Whether a sheet has the columns of reports, or has prose beside an id or with a pathologist's words in it."""
    return _rank_sheet(table, options) is _SheetContent.REPORTS or any(
        (cell.count(" ") > 2 and (_PATHOLOGY.search(cell) or any(re.fullmatch(r"\S*\d{3}\S*", each) for each in row)))
        or (findings_in(cell, is_personal=True) and any(re.fullmatch(r"\w+\d[-/]\d+", each) for each in row))
        for row in (table.written_headers, *table.sample)
        for cell in row
    )


def _rank_sheet(table: InputTable, options: LayoutOptions) -> _SheetContent:
    try:
        guess = _guess(table, options)
    except UserError:
        return _SheetContent.NOTHING
    if not table.sample:
        return _SheetContent.NOTHING
    if not guess.has_text:
        return _SheetContent.OTHER_TABLE
    has_ids = guess.columns[Role.REPORT_ID] or guess.columns[Role.PATIENT_ID]
    if has_ids or table.named(ColumnKind.TEXT, ColumnKind.DIAGNOSIS, ColumnKind.ACCESSION, ColumnKind.PATIENT):
        return _SheetContent.REPORTS
    if table.named(ColumnKind.RESULT) or table.known_headers > 2:
        return _SheetContent.OTHER_TABLE
    return _SheetContent.PROSE


def _guess(table: InputTable, options: LayoutOptions) -> ColumnGuess:
    chosen: ColumnPositions = {
        role: tuple(_position(table, role, header) for header in headers) for role, headers in options.columns.items()
    }
    labels = _positions(table, options.labels)
    taken = labels.union(*chosen.values())
    saved = {role: columns for role, columns in load_layout(table).columns.items() if taken.isdisjoint(columns)}
    return ColumnGuess(table, saved | chosen, labels)


def _positions(table: InputTable, headers: Iterable[str]) -> set[int]:
    return {column for column in map(table.find, headers) if column is not None}


def _position(table: InputTable, role: Role, header: str) -> int:
    return BY_ROW_ORDER if role is Role.LINE and header == ROW_ORDER else table.chosen(header, role)


def _why_empty(table: InputTable, one_of_several: bool) -> Message:
    if one_of_several:
        return (FileProblem.SHEET_WITHOUT_ROWS if table.has_header else FileProblem.EMPTY_SHEET)(
            sheet=table.sheet.number
        )
    return FileProblem.TABLE_WITHOUT_ROWS() if table.has_header else FileProblem.EMPTY_TABLE()


def _why_no_text(table: InputTable) -> Message:
    if table.is_results:
        return FileProblem.RESULTS_WITHOUT_TEXT()
    if table.named(ColumnKind.GROUP) or (table.named(ColumnKind.SITE) and table.named(ColumnKind.HISTOLOGY)):
        return FileProblem.TUMORS_NOT_REPORTS()
    return FileProblem.NO_TEXT_COLUMN(columns=table.listing())
