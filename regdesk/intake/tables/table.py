"""A sheet seen as a table: its header, wherever that is, and the rows below."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from regdesk.domain.messages import FileProblem, Message
from regdesk.intake import limits
from regdesk.intake.column_names import ColumnKind, count_known, kind_of_header, squeeze
from regdesk.intake.failures import LayoutError, UnreadableFileError
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.readers import open_reader
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.formats.text import tidy
from regdesk.intake.options import LabelSetting, Role, Setting
from regdesk.intake.tables.header import count_data_cells, count_filled, find_header

_SAMPLE_ROWS = 200
_ROWS_SEARCHED_FOR_HEADER = 40
_HEADERS_LISTED = 30
# Rows with these faults cast no doubt on the rows around them.
HEADER_FAULTS = (FileProblem.ROW_ABOVE_HEADER(), FileProblem.HEADER_REPEATED())


class InputTable:
    """A sheet with its header found. Columns are counted from 0, and these lists have an entry for each:

        written_headers  as in the file, and "" where there is none
        headers          made unique and never empty, to name the column to a user
        kinds            what each header says that the column holds, or None

    `titles` are the lines above the header. `sample` holds the first rows below it, with shape (rows, width).
    `regularity` is the share of them that came with exactly `width` cells.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self._last_saved = sheet, sheet.last_saved()
        with closing(sheet.rows()) as rows:
            top = list(islice(filter(has_content, rows), _SAMPLE_ROWS))
        self._header = sheet.header or find_header([row for row in top[:_ROWS_SEARCHED_FOR_HEADER] if not row.fault])
        self.has_header = bool(self._header.cells)
        below = [row.cells for row in top if row.number > self._header.number and not row.fault]
        self.width = len(self._header.cells)
        if not (sheet.delimited and self.has_header):
            self.width = max([self.width, *map(len, below)])
        if self.width > limits.COLUMNS:
            raise UnreadableFileError(sheet.path, FileProblem.TOO_MANY_COLUMNS(limit=limits.COLUMNS))
        self.written_headers = [" ".join(tidy(cell).split()) for cell in self._padded(self._header.cells)]
        self.headers = _unique_headers(self.written_headers)
        self.kinds = [kind_of_header(header) for header in self.written_headers]
        self.sample = [self._padded(cells) for cells in below]
        self.titles = [" ".join(row.cells).strip() for row in top if row.number < self._header.number]
        self.regularity = sum(len(cells) == self.width for cells in below) / len(below) if below else 1.0

    @property
    def known_headers(self) -> int:
        """How many of the headers are names that regdesk knows."""
        return count_known(self.kinds)

    @property
    def is_results(self) -> bool:
        """Whether regdesk wrote it. Its x_suggested stands beside other columns of task x, unlike a lab's own."""
        headers = [header.casefold() for header in self.headers]
        tasks = (header.removesuffix("_suggested") for header in headers if header.endswith("_suggested"))
        return any(sum(header.startswith(task) for header in headers) > 1 for task in tasks)

    def named(self, *kinds: ColumnKind | None) -> list[int]:
        """Gives the columns whose headers are of these kinds."""
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    def values(self, column: int) -> list[str]:
        """Gives a column's filled cells in `sample`, stripped."""
        return [value for cells in self.sample if (value := cells[column].strip())]

    def find(self, header: str) -> int | None:
        """Gives the column that a user means by a header, or by a number counted from 1. None if there is none."""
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

    def quotable(self, column: int) -> str:
        """Names a column for a message. A top row with few known names may be a patient's data, so it has a number."""
        return self.headers[column] if self.known_headers > 1 or count_known([self.kinds[column]]) else str(column + 1)

    def listing(self) -> Message:
        """Lists the columns for a message, if they are `quotable`."""
        if not self.known_headers:
            return FileProblem.COLUMNS_UNNAMED(columns=self.width)
        shown = [
            *map(self.quotable, range(min(self.width, _HEADERS_LISTED))),
            *["..."] * (self.width > _HEADERS_LISTED),
        ]
        return FileProblem.COLUMN_NAMES(headers=tuple(shown))

    def rows(self, needed: int = 1) -> Iterator[Row]:
        """Gives every row with content, either with `width` cells or with a fault.

        A row of delimited text with fewer than `needed` cells has a fault. Other short rows are padded.
        What a workbook's row has beyond the last column becomes a note.
        """
        if self.sheet.last_saved() != self._last_saved:  # Its columns, or a workbook's shared strings, may have moved.
            raise UnreadableFileError(self.sheet.path, FileProblem.FILE_CHANGED())
        header, width, delimited = self._header, self.width, self.sheet.delimited
        names, order = set(header.cells), list[int]()
        for row in filter(has_content, self.sheet.rows()):
            number, cells, fault = row
            if number <= header.number:
                if (
                    number < header.number
                    and count_filled(cells) >= count_filled(header.cells) > 2
                    and count_data_cells(cells)
                ):
                    yield Row(number, cells, FileProblem.ROW_ABOVE_HEADER())
                elif number < header.number:
                    self.sheet.add_note(number, " ".join(cells))
            elif fault:
                yield row
            elif cells == header.cells:
                yield Row(number, cells, FileProblem.HEADER_REPEATED())
            elif cells[0] in names and sorted(cells) == sorted(header.cells) and len(names) == len(cells):
                order = list(map(cells.index, header.cells))  # A second table, with its columns in another order.
                yield Row(number, cells, FileProblem.HEADER_REPEATED())
            elif order and len(cells) <= len(order):
                yield Row(number, self._padded([self._padded(cells)[column] for column in order]))
            elif len(cells) == width:
                yield row
            elif delimited and (len(cells) < needed or count_filled(cells[width:])):
                yield Row(number, cells, FileProblem.WRONG_CELL_COUNT(cells=len(cells), columns=width))
            else:
                self.sheet.add_note(number, " ".join(cells[width:]))
                yield Row(number, self._padded(cells))

    def _padded(self, cells: list[str]) -> list[str]:
        return cells[: self.width] + [""] * (self.width - len(cells))


def open_tables(path: Path, file_format: FileFormat, encoding: str) -> list[InputTable]:
    """Gives a table for each sheet of a file. Raises UnreadableFileError if its format holds no tables."""
    sheets = open_reader(path, file_format, encoding)
    if not isinstance(sheets, list):
        raise UnreadableFileError(path, FileProblem.NOT_A_TABLE(format=file_format))
    return tables_from_sheets(path, sheets)


def tables_from_sheets(path: Path, sheets: list[Sheet]) -> list[InputTable]:
    """Gives a table for each sheet of a workbook, or the one table whose separator fits a text file best."""
    for number, sheet in enumerate(sheets, 1):
        sheet.number = number
    tables = [InputTable(sheet) for sheet in sheets]
    if not tables:
        raise UnreadableFileError(path, FileProblem.NO_SHEETS())
    return [max(tables, key=_separator_score)] if sheets[0].delimited else tables


def choose_sheet(tables: list[InputTable], name: str) -> InputTable:
    """Gives the table of the sheet with this name, or else this number. Raises LayoutError if there is none.

    A file without sheets ignores the name, so that one command can read workbooks and CSV files together.
    """
    for table in tables:
        if not table.sheet.in_workbook or table.sheet.name.strip().casefold() == name.strip().casefold():
            return table
    for table in tables:
        if str(table.sheet.number) == name.strip():
            return table
    raise LayoutError(tables[0].sheet.path, FileProblem.NO_SUCH_SHEET(sheets=len(tables)))


def _separator_score(table: InputTable) -> tuple[int, float, bool]:
    """Higher for a separator that gives more known headers, and then for one that gives rows of even width."""
    if table.known_headers:
        return table.known_headers, table.regularity, table.width > 1
    return 0, table.regularity if table.width > 1 else 0.7, table.has_header


def has_content(row: Row) -> bool:
    """False for a row of blanks, a DOS end-of-file mark or a Markdown fence."""
    return any(cell and not cell.isspace() and cell not in ("\x1a", "```") for cell in row.cells)


def _unique_headers(headers: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for position, written in enumerate(headers, 1):
        header = written or f"Column {position}"
        unique.append(f"{header} ({position})" if seen[header] else header)
        seen[header] += 1
    return unique
