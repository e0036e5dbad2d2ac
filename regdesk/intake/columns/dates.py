"""Reads a column of dates, with one order of day, month and year for all of it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date

from regdesk.domain.dates import DateOrder, is_in_the_future, parse_date, possible_orders, read_date, settled_order
from regdesk.domain.messages import FileProblem, Message, MessageCode, Note
from regdesk.intake.failures import open_questions
from regdesk.intake.formats.sheet import DateCell, Row
from regdesk.intake.options import LayoutQuestion, Setting
from regdesk.intake.tables.table import InputTable

_ORDERS = (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST)
_YEAR_MAY_BE_FIRST = re.compile(r"\D*\d\d\D+(0?\d|1[0-2]|[A-Za-z]{3,9})\D+\d\d?(?!\d)")
_HINTS = {  # As in "Collected (DD/MM/YYYY)".
    DateOrder.DAY_FIRST: re.compile(r"(?i)\bdd?\W?mm?\W?yy"),
    DateOrder.MONTH_FIRST: re.compile(r"(?i)\bmm?\W?dd?\W?yy"),
    DateOrder.YEAR_FIRST: re.compile(r"(?i)\byy\W?mm\W?dd"),
}
_PACKED = re.compile(r"\d{5,6}")  # 140324, or 20424 where a spreadsheet has dropped a zero.
_OLDEST_DAY_NUMBER = "1990"  # A spreadsheet's day number for an earlier date is more likely a packed date.


class DateColumn:
    """A table's column of dates. `question` is set if their order is needed and cannot be found."""

    def __init__(self, table: InputTable, column: int, order: DateOrder | None, usual: DateOrder | None = None) -> None:
        """`order` outranks what the dates show, and `usual` counts only where they leave it open."""
        hinted = next((each for each, hint in _HINTS.items() if hint.search(table.headers[column])), None)
        self._table, self._column, self._usual = table, column, (usual := hinted or usual)
        self.order = order
        self.is_order_shown = bool(hinted and not order)  # By the file itself. Else it rests on the user's word.
        self.question: LayoutQuestion | None = None
        self._is_packed = _are_packed(table.values(column))
        written = list(map(self._unpacked, table.values(column)))
        if not order and self._year_may_be_first(written):
            self.order = usual
            if not usual:
                self._ask(FileProblem.YEAR_ORDER_UNCLEAR, tuple(DateOrder))
        elif not order and any(map(possible_orders, written)):
            self._find_order()
        self._is_half_converted = _is_half_converted(cells[column] for cells in table.sample) and not any(
            isinstance(cell := row.cells[column], DateCell) and cell[8:] > "12" for row in self._all_rows()
        )

    def read(self, cell: str) -> tuple[str, Message | None]:
        """As `read_date`. Raises LayoutError if the order is open."""
        if self._is_half_converted and isinstance(cell, DateCell) and cell[5:7] != cell[8:]:
            swapped, note = read_date(f"{cell[:4]}-{cell[8:]}-{cell[5:7]}")
            return swapped, note or Note.DATE_SWAPPED_BACK()
        written = self._unpacked(cell)
        if not self.order and possible_orders(written):  # No date in the first rows needed an order.
            self._find_order()
            if self.question:
                raise open_questions(self._table.sheet.path, [self.question])
        return read_date(written, self.order)

    def assumed(self, cell: str) -> str:
        """The date as it is written, if only the user's word told how to read it. Else ""."""
        if self.is_order_shown or not self.order or isinstance(cell, DateCell):
            return ""
        written = self._unpacked(cell).strip()
        return written if possible_orders(written) or _YEAR_MAY_BE_FIRST.match(written) else ""

    def _unpacked(self, cell: str) -> str:
        if self._is_packed and _PACKED.fullmatch(digits := cell.strip()):
            return _with_slashes(digits)
        return cell

    def _year_may_be_first(self, written: Sequence[str]) -> bool:
        """24/03/14 only seems to settle it for the day. The true reading has the dates close together, and recent."""
        open_dates = [each for each in written if possible_orders(each) or _YEAR_MAY_BE_FIRST.match(each)]
        if self._is_packed and not self._usual:
            return True
        if not open_dates or not all(map(_YEAR_MAY_BE_FIRST.match, open_dates)):
            return False
        if self._usual is DateOrder.YEAR_FIRST:
            return True
        spreads = [spread for order in _ORDERS if (spread := _spread(open_dates, order))]
        year_first = _spread(open_dates, DateOrder.YEAR_FIRST)
        return year_first is not None and not self._usual and all(year_first < spread for spread in spreads)

    def _find_order(self) -> None:
        """Sets `order`, or else `question`. One date that fits a single order decides, if none contradicts it."""
        shown = settled_order(self._unpacked(row.cells[self._column]) for row in self._all_rows())
        self.order, self.is_order_shown = shown or self._usual, self.is_order_shown or bool(shown)
        if not self.order:
            is_mixed = any(len(possible_orders(row.cells[self._column])) == 1 for row in self._all_rows())
            self._ask(FileProblem.DATE_ORDERS_MIXED if is_mixed else FileProblem.DATE_ORDER_UNCLEAR, _ORDERS)

    def _all_rows(self) -> Iterable[Row]:
        progress = self._table.sheet.fraction_read
        try:
            yield from (row for row in self._table.rows() if not row.fault)
        finally:
            self._table.sheet.fraction_read = progress

    def _ask(self, wording: MessageCode, orders: tuple[DateOrder, ...]) -> None:
        self.question = LayoutQuestion(wording(header=self._table.quotable(self._column)), orders, Setting.DATE_ORDER)


def _with_slashes(digits: str) -> str:
    return "/".join(re.findall("..", digits.zfill(6)))


def _past_date(written: str, order: DateOrder | None = None) -> str:
    """The date in ISO form, or "" if it is none, or has not come yet."""
    with suppress(ValueError):
        return "" if is_in_the_future(iso := parse_date(written, order)) else iso
    return ""


def _are_packed(values: Sequence[str]) -> bool:
    """Whether numbers of five or six digits are dates with two-digit years, and not months or day numbers."""
    numbers = [value for value in values if _PACKED.fullmatch(value) and value.strip("09")]
    could_be = [each for each in numbers if any(_past_date(_with_slashes(each), order) for order in DateOrder)]
    must_be = [each for each in could_be if _past_date(each) < (_OLDEST_DAY_NUMBER if len(each) == 5 else "1950")]
    return bool(must_be) and len(could_be) >= 0.75 * len(numbers)


def _spread(dates: Sequence[str], order: DateOrder) -> tuple[int, int] | None:
    """The years that these dates span in that order, and the age of the latest. None if one is then no past date."""
    years = [int(_past_date(each, order)[:4] or 0) for each in dates]
    return (max(years) - min(years), date.today().year - max(years)) if all(years) else None


def _is_half_converted(cells: Iterable[str]) -> bool:
    """Whether a spreadsheet that expected the other order seems to have read these dates.

    It then swaps the day and the month wherever it can, and leaves as text just the dates with a day past the 12th.
    """
    filled = [cell for cell in cells if cell.strip()]
    converted = [cell for cell in filled if isinstance(cell, DateCell)]
    orders = [possible_orders(cell) for cell in filled if not isinstance(cell, DateCell)]
    is_left_as_text = any(orders) and all(len(each) < 2 for each in orders)
    return is_left_as_text and bool(converted) and all(cell[8:] <= "12" for cell in converted)
