"""The registry's tumors from a table with a tumor group, or with ICD-O-3 codes, such as a CanReg5 export."""

import re
from collections.abc import Callable, Iterable

from regdesk.domain.messages import FileProblem, Message
from regdesk.domain.registry.grouping import Grouping, group_code
from regdesk.domain.registry.tumor import (
    ReportField,
    Tumor,
    TumorFile,
    code_tumor,
    is_icd_o_4,
    parse_behavior,
    parse_morphology,
    parse_site,
)
from regdesk.domain.report import Reject
from regdesk.domain.task import TUMOR_GROUP
from regdesk.intake.column_names import ColumnKind, squeeze
from regdesk.intake.columns.dates import DateColumn
from regdesk.intake.failures import FileError, LayoutError, UnreadableFileError
from regdesk.intake.formats.text import tidy
from regdesk.intake.options import NO_COLUMN, LabelLayoutOptions, LabelSetting
from regdesk.intake.tables.table import InputTable, choose_sheet

_KEY_FIELDS: dict[ColumnKind | None, tuple[ReportField, ...]] = {
    ColumnKind.ACCESSION: (ReportField.REPORT_ID,),
    ColumnKind.PATIENT: (ReportField.PATIENT_ID,),
    ColumnKind.MAYBE_PATIENT: (ReportField.PATIENT_ID,),
    ColumnKind.MAYBE_ACCESSION: tuple(ReportField),
}
_NOT_KEPT = (ColumnKind.SOCIAL_SECURITY, ColumnKind.NOT_A_REPORT, ColumnKind.TEXT)
# The values with which CanReg5 marks a row that no longer counts.
_DISCARDED = {
    ColumnKind.RECORD_STATUS: ({"2", "deleted", "2 deleted"}, FileProblem.DELETED_RECORD()),
    ColumnKind.OBSOLETE_FLAG: ({"1", "-1", "true", "yes", "y"}, FileProblem.OBSOLETE_RECORD()),
    ColumnKind.WITHDRAWN_FLAG: ({"1", "-1", "true", "yes", "y"}, FileProblem.DELETED_RECORD()),
}
_CANREG_SITES = ("top", "topog")


def read_tumor_table(
    tables: list[InputTable], options: LabelLayoutOptions, grouping: Grouping, regroup: bool
) -> TumorFile:
    """Reads the tumors from whichever of a file's tables holds them.

    With `regroup`, the grouping outranks a tumor group column, wherever a tumor has codes.
    """
    return _TumorTable(_find_sheet(tables, options), options).read(grouping, regroup)


def _find_sheet(tables: list[InputTable], options: LabelLayoutOptions) -> InputTable:
    if options.sheet is not None:
        return choose_sheet(tables, options.sheet)
    coded = [table for table in tables if table.sample and table.named(ColumnKind.GROUP, ColumnKind.SITE)]
    keyed = [table for table in coded if table.named(*_KEY_FIELDS)] or coded
    if len(keyed) > 1 and not all(table.is_results for table in keyed):
        names = tuple(str(table.sheet.number) for table in keyed)
        raise LayoutError(tables[0].sheet.path, FileProblem.WHICH_TUMOR_SHEET(sheets=names))
    return (keyed or tables)[0]


class _TumorTable:
    def __init__(self, table: InputTable, options: LabelLayoutOptions) -> None:
        self._table, self._file = table, table.sheet.path.name
        if not table.sample:
            raise UnreadableFileError(table.sheet.path, FileProblem.NO_TUMOR_ROWS())
        if options.histology is None and options.group is None:
            self._refuse_icd_o_4(
                value for column in table.named(ColumnKind.HISTOLOGY) for value in table.values(column)
            )
        self._site = self._column(
            ColumnKind.SITE, options.site, LabelSetting.SITE, lambda cell: parse_site(_without_point_zero(cell))
        )
        self._histology = self._column(
            ColumnKind.HISTOLOGY, options.histology, LabelSetting.HISTOLOGY, parse_morphology
        )
        self._behavior = self._column(ColumnKind.BEHAVIOR, options.behavior, LabelSetting.BEHAVIOR, parse_behavior)
        has_codes = None not in (self._site, self._histology)
        self._group = self._column(ColumnKind.GROUP, options.group, LabelSetting.GROUP, group_code)
        if has_codes and options.group is None and not self._is_tumor_group(self._group):
            self._group = None
        self._task = table.find(options.task) if options.task and options.task != TUMOR_GROUP.name else None
        if not has_codes and self._group is None and self._task is None:
            raise UnreadableFileError(
                table.sheet.path,
                FileProblem.NO_CODE_COLUMNS(columns=table.listing()),
            )
        self._site_has_points = has_codes and self._sites_have_points()
        self._discarding = [(column, *marks) for kind, marks in _DISCARDED.items() for column in table.named(kind)]
        self._diagnosed = next(iter(table.named(ColumnKind.DIAGNOSED)), None)
        self._dates = None if self._diagnosed is None else DateColumn(table, self._diagnosed, None, options.date_order)
        if self._dates and self._dates.question:
            raise LayoutError(table.sheet.path, self._dates.question.unanswered)
        self._keys: dict[str, list[int]] = {}
        for column in table.named(*_KEY_FIELDS):  # pathReportNumber1 to 5 are one key.
            self._keys.setdefault(re.sub(r"(?<=[a-z])[1-5]$", "", table.headers[column]), []).append(column)
        if options.join_on and (chosen := table.find(options.join_on)) is not None:
            self._keys[table.headers[chosen]] = [chosen]

    def read(self, grouping: Grouping, regroup: bool) -> TumorFile:
        table = self._table
        used = {self._site, self._histology, self._behavior, self._group, self._diagnosed, *table.named(*_NOT_KEPT)}
        others = sorted(set(range(table.width)).difference(used - {self._task}, *self._keys.values()))
        tumors, rejects = [], []
        for number, cells, fault in table.rows():
            if fault := fault or self._why_discarded(cells):
                rejects.append(Reject(self._file, f"row {number}", fault))
                continue
            codes = (self._site_code(cells), _cell(cells, self._histology), _cell(cells, self._behavior))
            self._refuse_icd_o_4([codes[1]], codes[2])
            coding, written = code_tumor(grouping, *codes), group_code(_cell(cells, self._group))
            group = (coding.group or written) if regroup else (written or coding.group)
            problem = None if group else coding.problem if any(codes) else FileProblem.TUMOR_WITHOUT_CODES()
            keys = {name: tuple(_cell(cells, column) for column in columns) for name, columns in self._keys.items()}
            extra = {table.headers[column]: _cell(cells, column) for column in others}
            tumors.append(
                Tumor(keys, group, coding.site, coding.morphology, self._date(cells), extra, f"row {number}", problem)
            )
        compared = {
            key: _KEY_FIELDS.get(table.kinds[columns[0]], tuple(ReportField)) for key, columns in self._keys.items()
        }
        return TumorFile(self._file, compared, tumors, rejects)

    def _refuse_icd_o_4(self, histologies: Iterable[str], behavior: str = "") -> None:
        if any(is_icd_o_4(each, behavior) for each in histologies):
            raise UnreadableFileError(self._table.sheet.path, FileProblem.ICD_O_4())

    def _why_discarded(self, cells: list[str]) -> Message | None:
        marked = (
            why
            for column, marks, why in self._discarding
            if _without_point_zero(cells[column].strip().lower()) in marks
        )
        return next(marked, None)

    def _column(
        self, kind: ColumnKind, chosen: str | None, about: LabelSetting, parse: Callable[[str], object]
    ) -> int | None:
        """Gives the column that the user chose, or else the one of this kind whose values `parse` accepts, if any."""
        table = self._table
        if chosen == NO_COLUMN:
            return None
        if chosen is not None:
            return table.chosen(chosen, about)
        named = table.named(kind)
        fitting = [column for column in named if any(map(parse, table.values(column)))]
        if kind is ColumnKind.BEHAVIOR:  # Without it, every tumor would pass for malignant.
            fitting = fitting or named[:1]
        if len({tuple(map(parse, table.values(column))) for column in fitting}) > 1:
            headers = tuple(table.headers[column] for column in fitting)
            raise LayoutError(table.sheet.path, FileProblem.WHICH_CODE_COLUMN(about=about, candidates=headers))
        return fitting[0] if fitting else None

    def _is_tumor_group(self, column: int | None) -> bool:
        """Whether it holds tumor groups. A bare "Group" beside ICD-O-3 codes may be a stage group or a study arm."""
        return column is not None and (
            squeeze(self._table.headers[column]) != "group"
            or any(group_code(value) in TUMOR_GROUP.classes for value in self._table.values(column))
        )

    def _sites_have_points(self) -> bool:
        """Whether 50 in this column means C50.0, whose ".0" a spreadsheet dropped, or CanReg5's C05.0."""
        assert self._site is not None
        numbers = [_without_point_zero(value) for value in self._table.values(self._site) if value[0].isdecimal()]
        if any(re.fullmatch(r"\d\d?[.,]\d", number) for number in numbers):
            return True
        is_canreg = squeeze(self._table.headers[self._site]) in _CANREG_SITES or self._table.named(
            ColumnKind.RECORD_STATUS
        )
        are_most = len(numbers) * 2 > len(self._table.values(self._site))
        if are_most and max(map(len, numbers)) < 3 and not is_canreg:
            raise FileError(self._table.sheet.path, FileProblem.TWO_DIGIT_SITES())
        return False

    def _site_code(self, cells: list[str]) -> str:
        site = _without_point_zero(_cell(cells, self._site))
        return f"{site}.0" if self._site_has_points and site.isdecimal() and len(site) < 3 else site

    def _date(self, cells: list[str]) -> str:
        return self._dates.read(cells[self._diagnosed])[0] if self._dates and self._diagnosed is not None else ""


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else tidy(cells[column])


def _without_point_zero(number: str) -> str:
    return number.removesuffix(".0") if number[:1].isdecimal() else number
