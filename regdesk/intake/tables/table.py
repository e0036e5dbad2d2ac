"""A sheet seen as a table: its header, wherever that is, and the rows below."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from regdesk.domain.messages import FileProblem, Message
from regdesk.intake import limits
from regdesk.intake.columns.header import data_cells, filled, find_header
from regdesk.intake.columns.names import Name, count_known, recognize, squeeze
from regdesk.intake.failures import LayoutError, UnreadableFileError
from regdesk.intake.formats.delimited import SEPARATORS, DelimitedSheet
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.formats.text import tidy
from regdesk.intake.options import LabelSetting, Role, Setting

_SAMPLE_ROWS = 200
_ROWS_SEARCHED_FOR_HEADER = 40
HEADER_FAULTS = (
    FileProblem.ROW_ABOVE_HEADER(),
    FileProblem.HEADER_REPEATED(),
)  # They cast no doubt on the rows around them.


class InputTable:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self._saved = sheet, _last_saving(sheet.path)
        with closing(sheet.rows()) as rows:
            top = list(islice(filter(_has_content, rows), _SAMPLE_ROWS))
        self._header = find_header([row for row in top[:_ROWS_SEARCHED_FOR_HEADER] if not row.fault])
        self.has_header = self._header.number > 0
        below = [row.cells for row in top if row.number > self._header.number and not row.fault]
        self.width = len(self._header.cells)
        if not (sheet.delimited and self.has_header):
            self.width = max([self.width, *map(len, below)])
        if self.width > limits.COLUMNS:
            raise UnreadableFileError(sheet.path, FileProblem.TOO_MANY_COLUMNS(limit=limits.COLUMNS))
        self.written_headers = [" ".join(tidy(cell).split()) for cell in self._padded(self._header.cells)]
        self.headers = _distinct(self.written_headers)
        self.names = [recognize(header) for header in self.written_headers]
        self.sample = [self._padded(cells) for cells in below]
        self.regularity = sum(len(cells) == self.width for cells in below) / len(below) if below else 1.0

    @property
    def recognized(self) -> int:
        return count_known(self.names)

    @property
    def is_results(self) -> bool:
        """Whether regdesk wrote it. Its x_suggested stands beside other columns of task x, unlike a lab's own."""
        headers = [header.casefold() for header in self.headers]
        tasks = (header.removesuffix("_suggested") for header in headers if header.endswith("_suggested"))
        return any(sum(header.startswith(task) for header in headers) > 1 for task in tasks)

    def named(self, *names: Name | None) -> list[int]:
        return [column for column, name in enumerate(self.names) if name in names]

    def values(self, column: int) -> list[str]:
        """The filled cells among the first rows."""
        return [value for cells in self.sample if (value := cells[column].strip())]

    def find(self, header: str) -> int | None:
        """A column by the name or number that a user typed."""
        if header in self.headers:
            return self.headers.index(header)
        wanted = squeeze(header)
        names = [*map(squeeze, self.headers), *map(str, range(1, self.width + 1))]
        return names.index(wanted) % self.width if wanted and wanted in names else None

    def chosen(self, header: str, about: Role | Setting | LabelSetting) -> int:
        """The position of the column that the user named for `about`. Raises LayoutError if there is none."""
        if (column := self.find(header)) is None:
            problem = FileProblem.NO_SUCH_COLUMN(header=header, columns=self.listing(), about=about)
            raise LayoutError(self.sheet.path, problem)
        return column

    def listing(self) -> Message:
        """The columns, for a message. A top row with no known name in it may be a patient's data, and is not quoted."""
        if not self.recognized:
            return FileProblem.COLUMNS_UNNAMED(columns=self.width)
        return FileProblem.COLUMN_NAMES(headers=(*self.headers[:30], *["..."] * (self.width > 30)))

    def rows(self, needed: int = 1) -> Iterator[Row]:
        """Every row with content, at full width. A row of a text file must bring at least `needed` cells."""
        if _last_saving(self.sheet.path) != self._saved:  # Its columns, or a workbook's numbered texts, may have moved.
            raise UnreadableFileError(self.sheet.path, FileProblem.FILE_CHANGED())
        header, width, delimited = self._header, self.width, self.sheet.delimited
        for row in filter(_has_content, self.sheet.rows()):
            number, cells, fault = row
            if number <= header.number:
                if number < header.number and filled(cells) >= filled(header.cells) > 2 and data_cells(cells):
                    yield Row(number, cells, FileProblem.ROW_ABOVE_HEADER())
            elif fault:
                yield row
            elif cells == header.cells:
                yield Row(number, cells, FileProblem.HEADER_REPEATED())
            elif len(cells) == width:
                yield row
            elif delimited and (len(cells) < needed or filled(cells[width:])):
                yield Row(number, cells, FileProblem.WRONG_CELL_COUNT(cells=len(cells), columns=width))
            else:
                yield Row(number, self._padded(cells))

    def _padded(self, cells: list[str]) -> list[str]:
        return cells[: self.width] + [""] * (self.width - len(cells))


def _last_saving(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def open_tables(path: Path, kind: FileFormat, encoding: str) -> list[InputTable]:
    """One table for each sheet. For text, the separator that makes most sense of the file."""
    if kind is FileFormat.XLSX:
        from regdesk.intake.formats.xlsx import xlsx_sheets as sheets
    elif kind is FileFormat.XLS:
        from regdesk.intake.formats.xls import xls_sheets as sheets
    elif kind is FileFormat.ODS:
        from regdesk.intake.formats.ods import ods_sheets as sheets
    elif kind is FileFormat.TEXT:
        readings = (InputTable(DelimitedSheet(path, encoding, separator)) for separator in SEPARATORS)
        return [max(readings, key=_sense)]
    else:
        raise UnreadableFileError(path, FileProblem.NOT_A_TABLE(format=kind))
    tables = [InputTable(sheet) for sheet in sheets(path)]
    if not tables:
        raise UnreadableFileError(path, FileProblem.NO_SHEETS())
    return tables


def choose_sheet(tables: list[InputTable], name: str) -> InputTable:
    """A file without sheets ignores the name, so that one command can read workbooks and CSV files together."""
    for table in tables:
        if table.sheet.delimited or table.sheet.name.strip().casefold() == name.strip().casefold():
            return table
    sheets = ", ".join(table.sheet.name for table in tables)
    raise LayoutError(tables[0].sheet.path, FileProblem.NO_SUCH_SHEET(sheet=name, sheets=sheets))


def _sense(table: InputTable) -> tuple[int, float, bool]:
    if table.recognized:
        return table.recognized, table.regularity, table.width > 1
    return 0, table.regularity if table.width > 1 else 0.7, table.has_header


def _has_content(row: Row) -> bool:
    return any(cell and not cell.isspace() and cell not in ("\x1a", "```") for cell in row.cells)


def _distinct(headers: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for position, written in enumerate(headers, 1):
        header = written or f"Column {position}"
        distinct.append(f"{header} ({position})" if seen[header] else header)
        seen[header] += 1
    return distinct
