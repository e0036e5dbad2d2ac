"""Tables in a web page. Many lab systems export these under the name .xls."""

from collections.abc import Generator, Iterator
from pathlib import Path

from regdesk.domain.messages import Reason
from regdesk.intake import limits
from regdesk.intake.failures import parser_errors
from regdesk.intake.formats.archives import Element
from regdesk.intake.formats.html import html_text, is_read_whole, parse_html
from regdesk.intake.formats.sheet import Row, Sheet
from regdesk.intake.formats.text import read_whole

_OWN_ROWS = "./tr | ./thead/tr | ./tbody/tr | ./tfoot/tr"


def html_sheets(path: Path, encoding: str) -> list[Sheet]:
    """One sheet, with the rows of all the page's tables. Text outside them is among its notes."""
    written = read_whole(path, encoding)
    with parser_errors(path):
        return [_HtmlSheet(path, parse_html(written))]


class _HtmlSheet(Sheet):
    in_workbook = False

    def __init__(self, path: Path, root: Element) -> None:
        super().__init__(path)
        self._rows: list[Row] = []
        self._spans: list[tuple[int, int, int]] = []
        for table in list(_data_tables(root)):
            covered_until: dict[int, int] = {}  # By column, the last row that a cell from above reaches.
            for row in table.xpath(_OWN_ROWS):
                self._add_row(row, covered_until)
                row.clear(keep_tail=True)
        for line in html_text(root).splitlines():
            self.add_note(0, line)

    def rows(self) -> Generator[Row]:
        for row in self._rows:
            self.fraction_read = row.number / len(self._rows)
            yield row

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        return iter(self._spans)

    def _add_row(self, row: Element, covered_until: dict[int, int]) -> None:
        number = len(self._rows) + 1
        cells: list[str] = []
        for cell in row.xpath("./td | ./th"):
            while covered_until.get(len(cells), 0) >= number:
                cells.append("")
            if (height := _span(cell, "rowspan")) > 1:
                covered_until[len(cells)] = number + height - 1
                self._spans.append((number, number + height - 1, len(cells)))
            if not (text := html_text(cell)) and (text := html_text(cell, keep_struck=True)):
                self.problems[number] = Reason.STRUCK_OUT()
            cells += [text, *[""] * (_span(cell, "colspan") - 1)]
            del cells[limits.COLUMNS + 1 :]
        self._rows.append(Row(number, cells))
        if not is_read_whole(row):
            self.problems[number] = Reason.PART_NOT_READ()
        if "line-through" in row.get("style", ""):
            self.problems[number] = Reason.STRUCK_OUT()


def _data_tables(parent: Element) -> Iterator[Element]:
    """The outermost tables, but for those that only lay the page out around another."""
    depth = len(parent.xpath("ancestor-or-self::table"))
    for table in parent.xpath(f".//table[count(ancestor::table) = {depth}]"):
        rows = table.xpath(_OWN_ROWS)
        has_data = any(len(row.xpath("./*[normalize-space() and not(.//table)]")) > 1 for row in rows)
        yield from [table] if has_data or not table.xpath(".//table") else _data_tables(table)


def _span(cell: Element, name: str) -> int:
    written = cell.get(name, "")[:6]
    return max(min(int(written), limits.COLUMNS), 1) if written.isdecimal() else 1
