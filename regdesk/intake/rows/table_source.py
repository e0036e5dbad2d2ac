"""Reports from a table: one to a row, one line to a row, or spread over several columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from regdesk.domain.messages import FileProblem, Message, Note, Reason
from regdesk.domain.registry.grouping import group_code
from regdesk.domain.report import Reject, Report
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.intake.column_names import ColumnKind, squeeze
from regdesk.intake.columns.dates import DateColumn
from regdesk.intake.columns.lab_times import LabTimeColumns
from regdesk.intake.columns.layout import TableLayout
from regdesk.intake.columns.patient_details import PatientColumns
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.markup import plain_text
from regdesk.intake.formats.sheet import Row, StruckCell
from regdesk.intake.formats.text import tidy
from regdesk.intake.options import PATIENT_ROLES, LayoutOptions, Role
from regdesk.intake.prose import findings_in, is_prose, is_statement, sounds_like_a_diagnosis
from regdesk.intake.rows.continued_rows import fill_merged_cells, flag_rows_without_ids
from regdesk.intake.rows.cut_off import CutOffCheck, rejoined
from regdesk.intake.rows.footers import FOOTER_START, is_footer
from regdesk.intake.rows.other_cells import OtherCells
from regdesk.intake.rows.report_lines import LineJoiner, ReportRows
from regdesk.intake.source import Source
from regdesk.intake.statuses import gravest_problem, unmistakable_problem, version_kind
from regdesk.intake.tables.own_exports import exported_status, why_not_to_import
from regdesk.intake.tables.table import InputTable

_PREVIEW_ROWS = 20
_ALSO_KEPT = (Role.STATUS, *PATIENT_ROLES)  # Among the other columns.
_SLIPPED_ID = re.compile(r"\d{3,}\n\n")  # A bare number where the text should be, and prose in another column.
_SPOILED_ID = re.compile(r"\d([.,]\d+)?E\+\d+|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")


class TableSource(Source):
    """The reports in one of a file's tables. `tables` holds them all, and `options` or a guess picks the one."""

    def __init__(self, format_name: str, tables: list[InputTable], options: LayoutOptions) -> None:
        super().__init__(tables[0].sheet.path, format_name, tables[0].sheet.size())
        self.layout = TableLayout(tables, options)
        self._table = table = self.layout.table
        self._file = self.path.name
        # Row numbers alone are unclear where several sheets are read.
        self._sheet_place = f"sheet {table.sheet.name}, " if self.layout.other_report_sheets else ""
        self._positions = positions = self.layout.columns
        dated = positions[Role.COLLECTED]
        self._dates = DateColumn(table, dated[0], options.date_order, options.usual_date_order) if dated else None
        self._patient, self._lab_times = PatientColumns(table, positions), LabTimeColumns(table)
        self._given_order = options.date_order or options.usual_date_order
        self._is_results = table.is_results
        self.not_to_import = why_not_to_import(table)
        taken = {column for role, columns in positions.items() if role not in _ALSO_KEPT for column in columns}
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
        self._cut_off_checks = {
            column: CutOffCheck(cells[column] for cells in table.sample) for column in positions[Role.TEXT]
        }
        answers = self.layout.labels.union(filter(self._holds_answers, range(table.width)))
        sections = {self._section} if self._section is not None and positions[Role.LINE] else set()
        self._others = OtherCells(table, positions, self.layout.set_aside | sections, answers)
        self._title_problem = next(filter(None, map(unmistakable_problem, table.titles)), None)
        loose = (*table.titles, *(note for notes in table.sheet.notes.values() for note in notes))
        # The accessions that a diagnosis outside the table's cells speaks of.
        self._mentioned = {word.strip(".,:;()") for each in loose if findings_in(each) for word in each.split()}
        self._mentioned = {word for word in self._mentioned if len(word) > 3 and not word.isalpha()}
        self._noted_rows: set[int] = set()  # Those whose notes a report has taken.

        if table.sheet.in_workbook:
            self.sheets, self.sheet = [each.sheet.name for each in tables], table.sheet.name
        self.report_sheets, self.doubts = self.layout.other_report_sheets, self.layout.doubts
        self.continued_on = self.layout.continued_on
        self.headers = table.headers
        self.preview = table.sample[:_PREVIEW_ROWS]
        self.columns = self.layout.headers_by_role()
        self.extra_headers = list(self._extra)
        self.also_read, self.unread, self.set_aside = (
            [table.headers[column] for column in sorted(columns)]
            for columns in (self._others.read, self._others.unread, self.layout.set_aside)
        )
        self.date_order = self._dates.order if self._dates else None
        self.questions = self.layout.questions
        if self._dates and self._dates.question:
            self.questions = [*self.questions, self._dates.question]

    def _holds_answers(self, column: int) -> bool:
        """Whether a column has the right answers to one of the starter's tasks."""
        table = self._table
        task = TUMOR_GROUP if table.kinds[column] is ColumnKind.GROUP else METASTASIS
        is_named = task is TUMOR_GROUP or squeeze(table.headers[column]) == task.name
        return is_named and any(group_code(value) in task.classes for value in table.values(column))

    def remarks(self) -> list[Message]:
        if self._table.is_results:
            return []
        named = ((Note.COLUMNS_ALSO_READ, self._others.read), (Note.COLUMNS_SET_ASIDE, self._others.passed_over))
        notes = [note(headers=tuple(map(self._table.quotable, sorted(columns)))) for note, columns in named if columns]
        return notes + [Note.BIRTH_YEARS_ONLY()] * self._patient.kept_years_only

    def _read(self) -> Iterator[Report | Reject]:
        items = map(_without_footer, self._joined_lines() if self._positions[Role.LINE] else self._single_rows())
        for item in items if self._table.is_results else flag_rows_without_ids(items):
            self.fraction_read = self._table.sheet.fraction_read
            yield item
        for number, notes in self._table.sheet.notes.items():
            if number not in self._noted_rows and any(map(_may_be_a_diagnosis, notes)):
                yield self._reject(Row(number, [], FileProblem.TEXT_OUTSIDE_TABLE()))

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
        rows, sheet = report_rows.rows, self._table.sheet
        numbers = [row.number for row in rows]
        text, text_problem = self._text(rows)
        text, other_problem = self._others.add_to(text, rows)
        self._noted_rows |= sheet.notes.keys() & numbers
        if len(rows) == 1:
            cells, place = rows[0].cells, f"row {numbers[0]}"
        else:
            columns = zip(*(row.cells for row in rows), strict=True)
            cells = [next((cell for cell in column if cell.strip()), "") for column in columns]
            place = f"rows {min(numbers)}-{max(numbers)}"
        report_id, patient_id = self._cell(cells, Role.REPORT_ID), self._cell(cells, Role.PATIENT_ID)
        collected, note, assumed, order = "", None, "", self._given_order
        if dates := self._dates:
            collected, note = dates.read(written := cells[self._positions[Role.COLLECTED][0]])
            assumed, order = dates.assumed(written), dates.order or order
        shown_order = order if dates and dates.is_order_shown else None
        born, born_assumed = self._patient.born(cells, order)
        statuses = [row.cells[column] for row in rows for column in self._positions[Role.STATUS]]
        is_correction, is_addendum = version_kind(statuses)
        problems = (
            exported_status(self._table, cells) if self._is_results else gravest_problem(statuses),
            self._title_problem,
            report_rows.problem,
            Reason.SPOILED_ID() if _SPOILED_ID.fullmatch(report_id) or _SPOILED_ID.fullmatch(patient_id) else None,
            *map(sheet.problems.get, numbers),
            Reason.STRUCK_OUT() if any(StruckCell in map(type, row.cells) for row in rows) else None,
            Reason.PART_NOT_READ() if report_id in self._mentioned else None,
            Reason.CELLS_SHIFTED() if text[:1].isdecimal() and _SLIPPED_ID.match(text) else None,
            other_problem,
            text_problem,
        )
        report = Report(
            text,
            report_id,
            patient_id,
            collected,
            lab=self._cell(cells, Role.LAB),
            extra={header: cells[column].strip() for header, column in self._extra.items()},
            file=self._file,
            place=self._sheet_place + place,
            problem=next(filter(None, problems), None),
            note=note,
            rows=len(rows),
            name=self._patient.name(cells),
            born=born,
            sex=self._patient.sex(cells),
            issued=self._lab_times.read(cells, shown_order),
            is_correction=is_correction,
            is_addendum=is_addendum,
            written_dates=(assumed, "" if shown_order else born_assumed),
        )
        if report.patient or report.accession:
            return report
        return replace(report, file_digest=self.content_key)

    def _text(self, rows: list[Row]) -> tuple[str, Message | None]:
        """Joins the text columns of a report's rows, under their headings. Also gives any reason for review."""
        sections: list[tuple[str, list[tuple[str, CutOffCheck]]]] = []  # Each has what goes before it, and its cells.
        section_name, section = "", self._section if len(rows) > 1 or self._positions[Role.LINE] else None
        for row in rows:
            if section is not None and (name := tidy(row.cells[section])) not in ("", section_name):
                section_name = name
                sections.append((f"\n{name.rstrip(':')}:\n", []))
            gap = "\n"
            for column, check in self._cut_off_checks.items():
                cell = row.cells[column]
                if len(self._cut_off_checks) > 1 and not cell.strip():
                    continue
                if self._has_headings:
                    sections.append((f"{gap}{self.headers[column].replace('_', ' ').rstrip(':')}:\n", []))
                    gap = "\n\n"
                elif not sections:
                    sections.append(("", []))
                sections[-1][1].append((cell, check))
        text, problem = "", None
        for before, pieces in sections:
            cells, cut_off = rejoined(pieces)
            plain, unread_part = plain_text(cells[0] if len(cells) == 1 else "\n".join(map(tidy, cells)))
            text, problem = text.rstrip("\n") + before + plain, problem or cut_off or unread_part
        return text.strip(), problem

    def _cell(self, cells: list[str], role: Role) -> str:
        columns = self._positions[role]
        return tidy(cells[columns[0]]) if columns else ""

    def _is_loose_text(self, row: Row) -> bool:
        """Whether a faulty row looks like the rest of the text above, cut off by an unquoted line break."""
        start = row.cells[0]
        is_words = start.count(" ") > 1 or not any(character.isdigit() for character in start)
        return len(row.cells) < self._table.width and is_words and '"' not in start and not FOOTER_START.match(start)

    def _reject(self, row: Row) -> Reject:
        assert row.fault
        return Reject(self._file, f"{self._sheet_place}row {row.number}", row.fault)


def _may_be_a_diagnosis(note: str) -> bool:
    """Unlike a title such as "Melanoma cases, 2024"."""
    return is_prose(note) and is_statement(note) and sounds_like_a_diagnosis(note)


def _without_footer(item: Report | Reject) -> Report | Reject:
    return (
        Reject(item.file, item.place, FileProblem.FOOTER_ROW())
        if isinstance(item, Report) and is_footer(item)
        else item
    )
