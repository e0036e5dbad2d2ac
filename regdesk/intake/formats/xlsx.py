"""Excel workbooks, streamed from their XML.

Libraries hold all of a workbook's text in memory, or hide the number formats that give ids their zeros.
"""

import posixpath
import re
from collections.abc import Generator, Iterator
from functools import lru_cache, reduce
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from regdesk.domain.messages import Reason
from regdesk.intake import limits
from regdesk.intake.formats.archives import Element, open_zip, xml_events
from regdesk.intake.formats.sheet import Row, Sheet, StruckCell, date_cell, date_text, number_text
from regdesk.intake.prose import findings_in
from regdesk.storage.sqlite.spool import Spool

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# Other programs store a text that starts with "=" as a formula, which then has no value.
_NO_FORMULA = re.compile(r'^=|^[^"]*\w \w+ \w')
# Built-in formats have only a number. From 27 on, most are East Asian or Thai dates.
_BUILT_IN_DATES = (*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59), *range(71, 82))
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


def xlsx_sheets(path: Path) -> list[Sheet]:
    with open_zip(path) as archive:
        book = _Book(path, archive)
    return [_XlsxSheet(path, name, part, book) for name, part in book.sheets.items()]


class _CellStyle(NamedTuple):
    number_format: str = ""
    is_date: bool = False
    is_struck: bool = False


class _Book:
    """What a workbook's sheets share: its strings, number formats and epoch. A part is a file in its ZIP archive."""

    def __init__(self, path: Path, archive: ZipFile) -> None:
        self._path, self._archive = path, archive
        self._members = {member.lower(): member for member in archive.namelist()}  # Links ignore letter case.
        (main,) = self._linked("", "officeDocument").values()
        worksheets = self._linked(main, "worksheet")
        self.sheets: dict[str, str] = {}  # The part that holds each sheet, by the sheet's name.
        self._from_1904 = False
        for element in self._elements(main, "workbookPr", "sheet"):
            self._from_1904 |= element.get("date1904") in ("1", "true")
            links = (link for name, link in element.items() if name.endswith("}id") and link in worksheets)
            self.sheets |= {_unescape(element.get("name")): worksheets[link] for link in links}
        self._styles = [each for part in self._shared(main, "styles") for each in self._cell_styles(part)]
        self.struck_styles = {str(number) for number, style in enumerate(self._styles) if style.is_struck}
        self.notes = {part: list(self._notes(part)) for part in self.sheets.values()}
        parts = self._shared(main, "sharedStrings")
        self._strings = Spool(_string(item) for part in parts for item in self._elements(part, "si"))

    def text(self, cell: Element) -> str:
        """Gives a cell's content as the user sees it, but with dates in ISO form."""
        cell_type, value, formula = cell.get("t"), "", ""
        for child in cell:
            if child.tag.endswith("}v"):
                value = child.text or ""
            elif child.tag.endswith("}is"):
                return _string(child)
            elif child.tag.endswith("}f"):
                formula = child.text or ""
        if formula and value in ("", "0", "0.0", "#NAME?") and _NO_FORMULA.search(formula):
            return f"={_unescape(formula)}"
        if not value or cell_type in ("str", "e", "inlineStr"):
            return _unescape(value)
        if cell_type == "s":
            return self._strings[int(value)]
        if cell_type == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if cell_type == "d":
            return date_cell(value) if value[4:5] == "-" else value.removeprefix("T")
        style = int(cell.get("s") or 0)
        number_format, is_date, _ = self._styles[style] if style < len(self._styles) else _CellStyle()
        number = int(value) if value.isdecimal() else float(value)
        return date_text(number, self._from_1904) if is_date else number_text(number, number_format)

    def _cell_styles(self, part: str) -> Iterator[_CellStyle]:
        """Gives each cell style, in order."""
        struck_fonts: list[bool] = []
        codes = dict.fromkeys(map(str, _BUILT_IN_DATES), "ymd")
        elements = self._elements(part, "numFmt", "font", "xf", "cellXfs")
        for element in takewhile(lambda each: not each.tag.endswith("}cellXfs"), elements):
            if element.tag.endswith("}numFmt"):
                codes[element.get("numFmtId")] = element.get("formatCode", "")
            elif element.tag.endswith("}font"):
                struck_fonts.append(_is_struck(element))
            elif element.getparent().tag.endswith("}cellXfs"):
                code = codes.get(element.get("numFmtId"), "")
                is_date = bool(re.search("[dmyhs]", _LITERALS.sub("", code).split(";")[0], re.I))
                yield _CellStyle(code, is_date, struck_fonts[int(element.get("fontId", 0)) :][:1] == [True])

    def _notes(self, sheet: str) -> Iterator[tuple[int, str | None]]:
        """Gives the row and the text of each comment and text box on a sheet. None marks a row that needs review."""
        for part_type, tag in (("comments", "comment"), ("threadedComment", "threadedComment")):
            for comment in (each for part in self._attached(sheet, part_type) for each in self._elements(part, tag)):
                text = comment.find("{*}text")
                note = "" if text is None else (text.text or "").strip() or _string(text)
                if not note.startswith("[Threaded comment]"):  # A copy for older programs.
                    yield int(re.sub(r"\D", "", comment.get("ref", "")) or 0), note
        for part in self._attached(sheet, "drawing"):
            for anchor in self._elements(part, "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"):
                row = int(anchor.findtext("{*}from/{*}row") or -1) + 1
                text = "\n".join("".join(line.itertext("{*}t", with_tail=False)) for line in anchor.iter("{*}p"))
                yield row, text
                if anchor.find(".//{*}pic") is not None or findings_in(text):  # It floats, and may be meant for either.
                    yield from ((row - 1, None), (row, None))

    def _attached(self, sheet: str, part_type: str) -> list[str]:
        folder, name = posixpath.split(sheet)
        has_links = posixpath.join(folder, "_rels", f"{name}.rels").lower() in self._members
        return (
            [part for part in self._linked(sheet, part_type).values() if part.lower() in self._members]
            if has_links
            else []
        )

    def _shared(self, main: str, part_type: str) -> list[str]:
        """Finds the part that holds the styles or the shared strings, if there is one.

        Some programs link to such a part and never write it. Others write it and leave out the link.
        """
        parts = self._linked(main, part_type).values() or [f"xl/{part_type}.xml"]
        return [part for part in parts if part.lower() in self._members]

    def _linked(self, part: str, part_type: str) -> dict[str, str]:
        """Gives the parts of one type that `part` refers to, by the id of the link."""
        folder, name = posixpath.split(part)
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/").lower()
            for link in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
            if link.get("Type").endswith(f"/{part_type}")
        }
        return {link: self._members.get(target, target) for link, target in targets.items()}

    def _elements(self, part: str, *tags: str) -> Iterator[Element]:
        with self._archive.open(self._members.get(part.lower(), part)) as stream:
            yield from (element for _, element in xml_events(self._path, stream, *tags))


class _XlsxSheet(Sheet):
    def __init__(self, path: Path, name: str, part: str, book: _Book) -> None:
        super().__init__(path, name)
        self._part, self._book = part, book
        for row, note in book.notes[part]:
            if note is None:
                self.problems[row] = Reason.PART_NOT_READ()
            else:
                self.add_note(row, note)

    def rows(self) -> Generator[Row]:
        number, struck_styles = 0, self._book.struck_styles
        with open_zip(self.path) as archive, archive.open(self._part) as stream:
            size = archive.getinfo(self._part).file_size
            for _, row in xml_events(self.path, stream, "row", "sheetData"):
                if row.tag.endswith("}sheetData"):
                    break
                number, column, filled = int(float(row.get("r") or number + 1)), -1, {}  # Positions are optional.
                for cell in row:
                    column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
                    if text := self._book.text(cell):
                        filled[column] = text
                        if struck_styles and cell.get("s") in struck_styles:
                            self.problems[number] = Reason.STRUCK_OUT()
                self.fraction_read = stream.tell() / size
                width = min(max(filled, default=-1), limits.COLUMNS) + 1
                yield Row(number, [filled.get(column, "") for column in range(width)])

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        with open_zip(self.path) as archive, archive.open(self._part) as stream:
            for _, element in xml_events(
                self.path, stream, "row", "mergeCell", "hyperlink", "cfRule", "dataValidation"
            ):
                if corners := re.fullmatch(r"([A-Z]+)(\d+):[A-Z]+(\d+)", element.get("ref", "")):
                    yield int(corners[2]), int(corners[3]), _column(corners[1])


@lru_cache(maxsize=limits.COLUMNS)
def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters, 0) - 1


def _string(item: Element) -> str:
    if len(item) == 1 and not len(item[0]):
        return _unescape(item[0].text or "")
    runs = [run for run in item.iter("{*}t") if not run.getparent().tag.endswith("}rPh")]  # rPh is a phonetic hint.
    kept = [run for run in runs if not _is_struck(run.getparent().find("{*}rPr"))]
    text = "".join(_unescape(run.text or "") for run in kept or runs)
    return text if kept or not runs else StruckCell(text)


def _is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _unescape(value: str) -> str:
    if "_x" not in value:
        return value
    unescaped = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # An emoji may come as two halves.
