"""OpenDocument spreadsheets, read from their XML.

They store each cell as it is shown, which keeps an id's zeros. Libraries drop that.
"""

from collections.abc import Generator, Iterator, Set
from pathlib import Path
from zipfile import ZipFile

from regdesk.domain.messages import Reason
from regdesk.intake import limits
from regdesk.intake.failures import damaged, password_protected
from regdesk.intake.formats.archives import Element, open_zip, xml_events
from regdesk.intake.formats.sheet import Row, Sheet, date_cell, number_text

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_WHITE_SPACE = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def ods_sheets(path: Path) -> list[Sheet]:
    with open_zip(path) as archive:
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise password_protected(path)
        struck = set(_struck_styles(path, archive))
    names = [element.get(f"{_TABLE}name", "") for starts_sheet, element, _ in _walk(path) if starts_sheet]
    return [_OdsSheet(path, name, struck) for name in names]


def _struck_styles(path: Path, archive: ZipFile) -> Iterator[str]:
    """The names of the styles that strike text out."""
    for part in {"styles.xml", "content.xml"}.intersection(archive.namelist()):
        with archive.open(part) as stream:
            for _, style in xml_events(path, stream, "style", "table-row"):
                if style.tag != f"{_STYLE}style":
                    break
                if any(each.get(f"{_STYLE}text-line-through-style", "none") != "none" for each in style):
                    yield style.get(f"{_STYLE}name")


class _OdsSheet(Sheet):
    def __init__(self, path: Path, name: str, struck_styles: Set[str]) -> None:
        super().__init__(path, name)
        self._struck = struck_styles

    def rows(self) -> Generator[Row]:
        for numbers, element, fraction in self._row_elements():
            self.fraction_read = fraction
            self._note_extras(numbers.start, element)
            if cells := _cells(element, self._struck):
                if numbers.stop - 1 > limits.ROWS_IN_A_SHEET:
                    raise damaged(self.path)
                yield from (Row(number, cells) for number in numbers)

    def _note_extras(self, number: int, row: Element) -> None:
        """Notes a row's comments and text boxes, and whether it has a picture or a cell that is struck out."""
        for cell in (cell for cell in row if len(cell)):
            if cell.get(f"{_TABLE}style-name") in self._struck:
                self.problems[number] = Reason.STRUCK_OUT()
            for extra in (child for child in cell if child.tag != f"{_TEXT}p"):
                self.add_note(number, "\n".join(_words(each, self._struck) for each in extra.iter(f"{_TEXT}p")))
                if extra.find(".//{*}image") is not None:
                    self.problems[number] = Reason.PART_NOT_READ()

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


def _cells(row: Element, struck: Set[str]) -> list[str]:
    cells: list[str] = []
    for cell in row:
        room = limits.COLUMNS + 1 - len(cells)
        cells += [_value(cell, struck)] * min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), room)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _value(cell: Element, struck: Set[str]) -> str:
    if day := cell.get(f"{_OFFICE}date-value"):
        return date_cell(day)
    shown = "\n".join(_words(paragraph, struck) for paragraph in cell.iterchildren(f"{_TEXT}p"))
    number = cell.get(f"{_OFFICE}value")
    if number and (not shown or any(mark in shown for mark in (",", ".", "#", "\xa0"))):
        return number_text(float(number))
    return shown or cell.get(f"{_OFFICE}string-value", "")


def _words(element: Element, struck: Set[str]) -> str:
    if struck and element.get(f"{_TEXT}style-name") in struck:
        return ""
    if space := _WHITE_SPACE.get(element.tag):
        return space * min(int(element.get(f"{_TEXT}c", 1)), 1000)
    return (element.text or "") + "".join(_words(child, struck) + (child.tail or "") for child in element)
