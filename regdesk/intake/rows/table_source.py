"""Reports from a table: one to a row, one line to a row, or spread over several columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from regdesk.domain.messages import FileProblem, Message, Note, Reason
from regdesk.domain.report import Reject, Report
from regdesk.intake.column_names import ColumnKind, squeeze
from regdesk.intake.columns.dates import DateColumn
from regdesk.intake.columns.layout import TableLayout
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.sheet import Row
from regdesk.intake.formats.text import tidy
from regdesk.intake.options import LayoutOptions, Role
from regdesk.intake.rows.continued_rows import fill_merged_cells, flag_rows_without_ids
from regdesk.intake.rows.report_lines import LineJoiner, ReportRows
from regdesk.intake.source import Source
from regdesk.intake.tables.table import InputTable

_PREVIEW_ROWS = 20
_FULL_CELL = range(32_700, 32_768)  # Excel's limit, less room for a mark that shows the cut.
_SPOILED_ID = re.compile(r"\d([.,]\d+)?E\+\d+|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_FOOTER = re.compile(r"\W*(\d+ )?(total|end of|rows?|records?|page|printed|generated|exported)\b", re.I)
_STATUSES = {
    Reason.CANCELLED_BY_LAB(): re.compile(r"^x$|\b(cancel|void|retracted|withdrawn)", re.I),
    Reason.PRELIMINARY(): re.compile(r"^p$|\b(prelim|provisional|interim|draft|unverified|unsigned)", re.I),
}


class TableSource(Source):
    """The reports in one of a file's tables. `tables` holds them all, and `options` or a guess picks the one."""

    def __init__(self, format_name: str, tables: list[InputTable], options: LayoutOptions) -> None:
        super().__init__(tables[0].sheet.path, format_name, tables[0].sheet.size())
        self.layout = TableLayout(tables, options)
        self._table = table = self.layout.table
        self._file = self.path.name
        # Row numbers alone are unclear where several sheets are read.
        self._sheet_place = f"sheet {table.sheet.name}, " if self.layout.other_report_sheets else ""
        self._statuses = table.named(ColumnKind.STATUS)
        self._positions = positions = self.layout.columns
        dated = positions[Role.COLLECTED]
        self._dates = DateColumn(table, dated[0], options.date_order, options.usual_date_order) if dated else None
        taken = {column for columns in positions.values() for column in columns}
        self._extra = {
            header: column
            for column, header in enumerate(table.headers)
            if column not in taken
            and table.kinds[column] is not ColumnKind.SOCIAL_SECURITY
            and (table.written_headers[column] or table.values(column))
        }
        stems = {squeeze(table.written_headers[column]).rstrip("0123456789") for column in positions[Role.TEXT]}
        self._has_headings = len(stems) > 1  # "Text 1" and "Text 2" are one text; "History" and "Diagnosis" are not.
        self._section = next((column for column in table.named(ColumnKind.SECTION_NAME) if column not in taken), None)

        if table.sheet.in_workbook:
            self.sheets, self.sheet = [each.sheet.name for each in tables], table.sheet.name
        self.report_sheets, self.doubts = self.layout.other_report_sheets, self.layout.doubts
        self.continued_on = self.layout.continued_on
        self.headers = table.headers
        self.preview = table.sample[:_PREVIEW_ROWS]
        self.columns = self.layout.headers_by_role()
        self.extra_headers = list(self._extra)
        self.date_order = self._dates.order if self._dates else None
        self.questions = self.layout.questions
        if self._dates and self._dates.question:
            self.questions = [*self.questions, self._dates.question]

    def _read(self) -> Iterator[Report | Reject]:
        items = self._joined_lines() if self._positions[Role.LINE] else self._single_rows()
        for item in items if self._table.is_results else flag_rows_without_ids(items):
            self.fraction_read = self._table.sheet.fraction_read
            if isinstance(item, Report) and not (item.text or item.patient_id) and _FOOTER.match(item.report_id):
                item = Reject(item.file, item.place, FileProblem.FOOTER_ROW())
            yield item

    def _rows(self) -> Iterator[tuple[Row, bool]]:
        """Gives (row, whether merged id cells tie it to the row above), with merged ids filled in."""
        positions = self._positions
        key = {*(positions[Role.REPORT_ID] or positions[Role.PATIENT_ID] + positions[Role.COLLECTED])}
        shared = [
            column for role in (Role.REPORT_ID, Role.PATIENT_ID, Role.COLLECTED, Role.LAB) for column in positions[role]
        ]
        rows = self._table.rows(needed=min(positions[Role.TEXT]) + 1)
        has_ids = bool(positions[Role.REPORT_ID] or positions[Role.PATIENT_ID])
        return (
            (row, has_ids and covered >= key) for row, covered in fill_merged_cells(self._table.sheet, rows, shared)
        )

    def _single_rows(self) -> Iterator[Report | Reject]:
        """Reads a table with one report to a row. Each waits for the next row, which may be the rest of its text."""
        pending: list[Row] = []
        try:
            for row, continues in self._rows():
                if pending and not continues:
                    rows, pending = pending, []
                    yield self._report_from_rows(
                        ReportRows(rows, Reason.BROKEN_ROW_BELOW() if row.fault and self._is_loose_text(row) else None)
                    )
                if row.fault:
                    yield self._reject(row)
                else:
                    pending.append(row)
        except UnreadableFileError:
            if pending:
                yield self._report_from_rows(ReportRows(pending))
            raise
        if pending:
            yield self._report_from_rows(ReportRows(pending))

    def _joined_lines(self) -> Iterator[Report | Reject]:
        """Reads a table with one line or specimen part to a row."""
        positions = self._positions
        ids = [*positions[Role.REPORT_ID], *positions[Role.PATIENT_ID], *positions[Role.LAB]]
        has_accession = bool(positions[Role.REPORT_ID])
        if not has_accession:
            ids += positions[Role.COLLECTED]
        joiner = LineJoiner(
            rows=lambda: (row for row, _ in self._rows()),
            ids=ids,
            has_accession=has_accession,
            line=positions[Role.LINE][0],
            text=positions[Role.TEXT],
            has_sections=self._section is not None,
        )
        for item in joiner.join():
            yield self._report_from_rows(item) if isinstance(item, ReportRows) else self._reject(item)

    def _report_from_rows(self, report_rows: ReportRows) -> Report:
        rows = report_rows.rows
        statuses = [row.cells[column].strip() for row in rows for column in self._statuses]
        problem = next(
            (reason for reason, words in _STATUSES.items() if any(map(words.search, statuses))), report_rows.problem
        )
        if len(rows) == 1 and not self._positions[Role.LINE]:
            return self._report(rows[0].cells, self._text(rows[0].cells), f"row {rows[0].number}", problem)
        parts, heading = [], ""
        for row in rows:
            if self._section is not None and (section := tidy(row.cells[self._section])) not in ("", heading):
                heading = section
                parts.append(f"{section.rstrip(':')}:")
            parts.append(self._text(row.cells))
        columns = zip(*(row.cells for row in rows), strict=True)
        first_filled = [next((cell for cell in column if cell.strip()), "") for column in columns]
        numbers = [row.number for row in rows]
        place = f"rows {min(numbers)}-{max(numbers)}" if len(rows) > 1 else f"row {numbers[0]}"
        return replace(self._report(first_filled, "\n".join(parts).strip(), place, problem), rows=len(rows))

    def _text(self, cells: list[str]) -> str:
        """Joins a row's text columns, under their headers if they are sections."""
        columns = self._positions[Role.TEXT]
        if len(columns) == 1:
            return tidy(cells[columns[0]])
        filled = [(self.headers[column], text) for column in columns if (text := tidy(cells[column]))]
        if self._has_headings:
            return "\n\n".join(f"{header.replace('_', ' ').rstrip(':')}:\n{text}" for header, text in filled)
        return "\n".join(text for _, text in filled)

    def _report(self, cells: list[str], text: str, place: str, known_problem: Message | None) -> Report:
        report_id, patient_id = self._cell(cells, Role.REPORT_ID), self._cell(cells, Role.PATIENT_ID)
        collected, note, problem = "", None, None
        if self._dates:
            try:
                collected = self._dates.read(cells[self._positions[Role.COLLECTED][0]])
            except ValueError:
                note = Note.UNREADABLE_DATE()
        if _SPOILED_ID.fullmatch(report_id) or _SPOILED_ID.fullmatch(patient_id):
            problem = Reason.SPOILED_ID()
        elif len(text) > _FULL_CELL.start // 2 and any(
            len(cells[column].encode("utf-16-le")) // 2 in _FULL_CELL for column in self._positions[Role.TEXT]
        ):
            problem = Reason.CELL_FULL()
        extra = {header: cells[column].strip() for header, column in self._extra.items()}
        report = Report(
            text,
            report_id,
            patient_id,
            collected,
            lab=self._cell(cells, Role.LAB),
            extra=extra,
            file=self._file,
            place=self._sheet_place + place,
            problem=known_problem or problem,
            note=note,
        )
        if report.patient or report.accession:
            return report
        return replace(report, file_digest=f"{self._digest} {self.sheet}")

    def _cell(self, cells: list[str], role: Role) -> str:
        columns = self._positions[role]
        return tidy(cells[columns[0]]) if columns else ""

    def _is_loose_text(self, row: Row) -> bool:
        """Whether a faulty row looks like the rest of the text above, cut off by an unquoted line break."""
        start = row.cells[0]
        is_words = start.count(" ") > 1 or not any(character.isdigit() for character in start)
        return len(row.cells) < self._table.width and is_words and '"' not in start and not _FOOTER.match(start)

    def _reject(self, row: Row) -> Reject:
        assert row.fault
        return Reject(self._file, f"{self._sheet_place}row {row.number}", row.fault)
