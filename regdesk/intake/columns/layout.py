"""Settles the sheet and the columns: the user's choices first, then a remembered layout, then a guess."""

import re

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Message
from regdesk.intake.columns.guessing import BY_ROW_ORDER, ColumnGuess, Columns
from regdesk.intake.columns.names import Name
from regdesk.intake.columns.saved_layouts import recall_layout
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.options import ROW_ORDER, LayoutOptions, LayoutQuestion, Role, Setting
from regdesk.intake.tables.table import InputTable, choose_sheet

_PATHOLOGY = re.compile(r"oma\b|osis\b|itis\b|ectomy|biops|benign|malignan|metasta|excision|dysplas|leuka?emia", re.I)


class TableLayout:
    def __init__(self, tables: list[InputTable], choices: LayoutOptions) -> None:
        self.questions: list[LayoutQuestion] = []
        if choices.sheet is not None:
            self.table = choose_sheet(tables, choices.sheet)
        else:
            self.table = self._find_sheet(tables, choices)
        if not self.table.sample and not any(self.table.rows()):
            raise UnreadableFileError(self.table.sheet.path, _why_empty(self.table, len(tables) > 1))
        guess = _guess(self.table, choices)
        if not guess.has_text:
            raise UnreadableFileError(self.table.sheet.path, _why_no_text(self.table))
        self.columns = guess.columns
        self.questions += guess.questions
        self.doubts = guess.doubts()
        others = [table for table in tables if table is not self.table]
        if self.table.is_results:  # Its other sheets repeat it, but for those on which it goes on past Excel's limit.
            others = [table for table in others if _first_part(table) == _first_part(self.table)]
        self.continued_on = [table.sheet.name for table in others if self.table.is_results]
        self.other_report_sheets = [table.sheet.name for table in others if _may_hold_reports(table, choices)]

    def headers_by_role(self) -> dict[Role, tuple[str, ...]]:
        return {
            role: tuple(ROW_ORDER if at == BY_ROW_ORDER else self.table.headers[at] for at in self.columns[role])
            for role in Role
        }

    def _find_sheet(self, tables: list[InputTable], choices: LayoutOptions) -> InputTable:
        """Asks when two sheets hold reports, since taking one would lose the other's without a word."""
        if len(tables) == 1:
            return tables[0]
        ranks = [_promise(table, choices) for table in tables]
        best = [table for table, rank in zip(tables, ranks, strict=True) if rank == max(ranks)]
        if len(best) == 1 or max(ranks) < 2 or all(table.is_results for table in best):
            return max(
                best, key=lambda table: (table.is_results, len(table.sample) * table.is_results, table.recognized)
            )
        names = tuple(table.sheet.name for table in best)
        self.questions.append(LayoutQuestion(FileProblem.WHICH_SHEET(), names, Setting.SHEET))
        return best[0]


def _first_part(table: InputTable) -> str:
    return table.sheet.name.partition(" (continued ")[0]


def _may_hold_reports(table: InputTable, choices: LayoutOptions) -> bool:
    """Without column names, prose counts if it stands beside something like an id, or has a pathologist's words."""
    return _promise(table, choices) == 3 or any(
        cell.count(" ") > 2 and (_PATHOLOGY.search(cell) or any(re.fullmatch(r"\S*\d{3}\S*", each) for each in row))
        for row in (table.written_headers, *table.sample)
        for cell in row
    )


def _promise(table: InputTable, choices: LayoutOptions) -> int:
    """3 for a sheet of reports, 2 for one with prose that may be mere notes, 1 for other tables."""
    try:
        guess = _guess(table, choices)
    except UserError:
        return 0
    if not (table.sample and guess.has_text):
        return int(bool(table.sample))
    has_ids = guess.columns[Role.REPORT_ID] or guess.columns[Role.PATIENT_ID]
    if has_ids or table.named(Name.TEXT, Name.DIAGNOSIS, Name.ACCESSION, Name.PATIENT):
        return 3
    return 1 if table.named(Name.RESULT) or table.recognized > 2 else 2


def _guess(table: InputTable, choices: LayoutOptions) -> ColumnGuess:
    chosen: Columns = {
        role: tuple(_position(table, role, header) for header in headers) for role, headers in choices.columns.items()
    }
    labels = {column for column in map(table.find, choices.labels) if column is not None}
    taken = labels.union(*chosen.values())
    remembered = {role: columns for role, columns in recall_layout(table).items() if taken.isdisjoint(columns)}
    return ColumnGuess(table, remembered | chosen, labels)


def _position(table: InputTable, role: Role, header: str) -> int:
    return BY_ROW_ORDER if role is Role.LINE and header == ROW_ORDER else table.chosen(header, role)


def _why_empty(table: InputTable, one_of_several: bool) -> Message:
    if one_of_several:
        return (FileProblem.SHEET_WITHOUT_ROWS if table.has_header else FileProblem.EMPTY_SHEET)(sheet=table.sheet.name)
    return FileProblem.TABLE_WITHOUT_ROWS() if table.has_header else FileProblem.EMPTY_TABLE()


def _why_no_text(table: InputTable) -> Message:
    if table.is_results:
        return FileProblem.RESULTS_WITHOUT_TEXT()
    if table.named(Name.GROUP) or (table.named(Name.SITE) and table.named(Name.HISTOLOGY)):
        return FileProblem.TUMORS_NOT_REPORTS()
    return FileProblem.NO_TEXT_COLUMN(columns=table.listing())
