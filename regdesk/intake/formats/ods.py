"""OpenDocument spreadsheets, read from their XML.

They store each cell as it is shown, which keeps an id's zeros. Libraries drop that.
"""

from collections.abc import Generator, Iterator
from pathlib import Path

from regdesk.intake import limits
from regdesk.intake.failures import damaged, password_protected
from regdesk.intake.formats.archives import Element, open_zip, xml_events
from regdesk.intake.formats.sheet import Row, Sheet, number_text

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_WHITE_SPACE = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def ods_sheets(path: Path) -> list[Sheet]:
    with open_zip(path) as archive:
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise password_protected(path)
    names = [element.get(f"{_TABLE}name", "") for starts_sheet, element, _ in _walk(path) if starts_sheet]
    return [_OdsSheet(path, name) for name in names]


class _OdsSheet(Sheet):
    def rows(self) -> Generator[Row]:
        for numbers, element, fraction in self._row_elements():
            self.fraction_read = fraction
            if cells := _cells(element):
                if numbers.stop - 1 > limits.ROWS_IN_A_SHEET:
                    raise damaged(self.path)
                yield from (Row(number, cells) for number in numbers)

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        for numbers, element, _ in self._row_elements():
            column = 0
            for cell in element:
                yield numbers.start, numbers.start + int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1, column
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))

    def _row_elements(self) -> Iterator[tuple[range, Element, float]]:
        """Gives each row element of this sheet, as (the row numbers that it stands for, element, fraction read)."""
        inside, numbers = False, range(1)
        for starts_sheet, element, fraction in _walk(self.path):
            if starts_sheet:
                if inside:
                    return
                inside = element.get(f"{_TABLE}name", "") == self.name
            elif inside:
                numbers = range(numbers.stop, numbers.stop + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                yield numbers, element, fraction


def _walk(path: Path) -> Iterator[tuple[bool, Element, float]]:
    """Gives (is_sheet, element, fraction read) for each sheet as it starts, and each row as it ends."""
    with open_zip(path) as archive, archive.open("content.xml") as stream:
        size = archive.getinfo("content.xml").file_size
        for event, element in xml_events(path, stream, "table", "table-row", starts=True):
            is_sheet = element.tag == f"{_TABLE}table"
            if is_sheet == (event == "start"):
                yield is_sheet, element, stream.tell() / size


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row:
        room = limits.COLUMNS + 1 - len(cells)
        cells += [_value(cell)] * min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), room)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _value(cell: Element) -> str:
    if day := cell.get(f"{_OFFICE}date-value"):
        return str(day[:10])
    shown = "\n".join(_words(paragraph) for paragraph in cell.iterchildren(f"{_TEXT}p"))
    number = cell.get(f"{_OFFICE}value")
    if number and (not shown or any(mark in shown for mark in (",", ".", "#", "\xa0"))):
        return number_text(float(number))
    return shown or cell.get(f"{_OFFICE}string-value", "")


def _words(element: Element) -> str:
    if space := _WHITE_SPACE.get(element.tag):
        return space * min(int(element.get(f"{_TEXT}c", 1)), 1000)
    return (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
