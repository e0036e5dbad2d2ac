"""An Excel workbook, streamed to disk by XlsxWriter, in which a user's text stays text."""

import gc
import re
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from regdesk.atomic_file import staged_file, staging_folder
from regdesk.domain.progress import Progress, silent

# XlsxWriter has no type annotations.
Worksheet = Any
Format = Any

ACCENT_COLOR = "#1F5F8B"
HEADER_STYLE = {"bold": True, "font_color": "white", "bg_color": ACCENT_COLOR}

_CELL_LIMIT = 32_767  # In UTF-16 units.
_CUT_MARK = " [cut here: too long for an Excel cell]"
_TYPICAL_COMPRESSION = 7  # Bytes of a sheet's XML for each byte in the saved file.
# A workbook stores the character U+0001 as _x0001_, so XlsxWriter protects text that looks like such an escape.
# It overlooks a look-alike that shares its last underscore with another, or with a real escape.
_OVERLAPPING_ESCAPES = re.compile("_x[0-9A-Fa-f]{4}(?:_x[0-9A-Fa-f]{4}|[\0-\x08\x0b-\x1f\ufffe\uffff])")
_AROUND_AN_ESCAPES_X = re.compile("(?<=_)(x)(?=[0-9A-Fa-f]{4})")


class Workbook:
    """A workbook that is being written. `book` is XlsxWriter's own object, for formats and charts.

    Sheets appear in the order they are added, and can be filled in any order. Each must be filled from top to bottom:
    a row goes to disk when a lower one is begun, and XlsxWriter silently ignores later writes to it.
    """

    def __init__(self, book: Any) -> None:
        self.book = book
        self.header_format = book.add_format(HEADER_STYLE)

    def add_sheet(self, name: str) -> Worksheet:
        """An empty sheet that prints in landscape, and does not flag ids such as 007 as mistyped numbers."""
        sheet = self.book.add_worksheet(name)
        sheet.set_landscape()
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def add_titled_sheet(self, name: str, title: str) -> Worksheet:
        """A sheet that reads as a page: `title` in its first row, no gridlines, and one page wide in print."""
        sheet = self.add_sheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        write_text(sheet, 0, 0, title, self.book.add_format({"bold": True, "font_size": 16}))
        return sheet


def write_workbook(path: Path, fill: Callable[[Workbook], None], progress: Progress = silent) -> None:
    """Saves the sheets that `fill` adds, whole or not at all. `progress` covers the saving, and can cancel it.

    Rows wait unencrypted in a folder beside `path`, which is removed whatever happens.
    `fill` must keep no reference to the workbook or its sheets: see `_close_abandoned_files`.
    """
    with staged_file(path) as staged, staging_folder(path) as folder, staged.open("wb") as file:
        output = _WatchedOutput(file, folder, progress)
        try:
            _fill_and_save(output, folder, fill)
        except BaseException as error:
            output.abandon()
            _close_abandoned_files(error)
            raise


def write_text(sheet: Worksheet, row: int, column: int, text: str, cell_format: Format = None) -> None:
    """Writes `text` as text, even if it looks like a formula, link or number. Rows and columns count from 0.

    Text that is too long for a cell is cut, with a visible mark.
    """
    if len(text) * 2 > _CELL_LIMIT or not text.isascii():
        text = _storable(text)
    if "_x" in text and _OVERLAPPING_ESCAPES.search(text):
        # Escapes are read within one run of text, so none is seen across runs.
        # A control character in such a cell shows as its escape.
        sheet.write_rich_string(row, column, *_AROUND_AN_ESCAPES_X.split(text), *filter(None, [cell_format]))
    else:
        sheet.write_string(row, column, text, cell_format)


def _storable(text: str) -> str:
    """The text within a cell's limit, with U+FFFD for any lone surrogate, which an undecodable file name can hold."""
    units = text.encode("utf-16-le", errors="surrogatepass")
    if len(units) <= _CELL_LIMIT * 2:
        return units.decode("utf-16-le", errors="replace")
    start = units[: (_CELL_LIMIT - len(_CUT_MARK)) * 2].decode("utf-16-le", errors="replace")
    return start.removesuffix("\ufffd") + _CUT_MARK  # The cut may fall inside an emoji.


class _WatchedOutput:
    """The file that XlsxWriter zips into. Its writes are the only chance to report progress, or cancel, meanwhile."""

    def __init__(self, file: IO[bytes], staging: Path, progress: Progress) -> None:
        self._file: IO[bytes] | None = file
        self._staging, self._progress = staging, progress
        self._position = self._written = self._expected_size = 0

    def abandon(self) -> None:
        """Drops all further writes. A half-written ZipFile tries to finish itself as it is collected."""
        self._file = None

    def write(self, data: bytes) -> int:
        if self._file and data:
            if not self._expected_size:  # Every part of the workbook is staged before the first write.
                staged_size = sum(part.stat().st_size for part in self._staging.iterdir())
                self._expected_size = staged_size // _TYPICAL_COMPRESSION
            self._progress("Saving the workbook", min(self._written / self._expected_size, 0.99))
            self._written += self._file.write(data)
        self._position += len(data)
        return len(data)

    def seek(self, position: int) -> int:
        self._position = self._file.seek(position) if self._file else position
        return self._position

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        """The file is flushed as it is closed."""


def _fill_and_save(output: _WatchedOutput, staging: Path, fill: Callable[[Workbook], None]) -> None:
    import xlsxwriter  # Here, so that start-up and CSV exports do without it.
    from xlsxwriter.exceptions import FileCreateError

    options = {
        "constant_memory": True,
        "tmpdir": str(staging),
        "remove_timezone": True,
        "use_zip64": True,  # This only allows it. Older spreadsheet programs refuse it, and small files do without.
    }
    book = xlsxwriter.Workbook(output, options)
    fill(Workbook(book))
    try:
        book.close()
    except FileCreateError as wrapper:
        # The OSError inside says what went wrong, such as a full disk.
        raise wrapper.args[0] from None


def _close_abandoned_files(error: BaseException | None) -> None:
    """Closes XlsxWriter's staged files after `error`, since Windows cannot delete a file that is open.

    XlsxWriter has no call that gives up on a workbook. Its files close when it is collected, and only the
    finished frames in the error's traceback still refer to it.
    """
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        while error:
            traceback.clear_frames(error.__traceback__)
            error = error.__context__
        gc.collect()
