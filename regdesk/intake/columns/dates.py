"""Reads a column of dates, with one order of day and month for all of it."""

import re
from collections.abc import Iterable

from regdesk.domain.dates import AmbiguousDate, DateOrder, parse_date, possible_orders
from regdesk.domain.messages import FileProblem
from regdesk.intake.failures import open_questions
from regdesk.intake.options import LayoutQuestion, Setting
from regdesk.intake.tables.table import InputTable

_ORDERS = (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST)
_YEAR_MAY_BE_FIRST = re.compile(r"\D*\d\d\D+(0?\d|1[0-2])\D+\d\d?(?!\d)")


class DateColumn:
    """A table's column of dates. `question` is set if its order of day and month is needed and cannot be found."""

    def __init__(self, table: InputTable, column: int, order: DateOrder | None, usual: DateOrder | None = None) -> None:
        """`order` outranks what the dates show, and `usual` counts only where they leave it open."""
        self._table, self._column, self._usual = table, column, usual
        self.order = order
        self.question: LayoutQuestion | None = None
        needing_order = list(filter(possible_orders, table.values(column)))
        if not order and usual is DateOrder.YEAR_FIRST and all(map(_YEAR_MAY_BE_FIRST.match, needing_order)):
            self.order = usual  # 25/03/14 only seems to settle it for the day.
        if not self.order and needing_order:
            self._find_order()

    def read(self, written: str) -> str:
        """Gives a cell's date in ISO form, or "" if it is marked unknown.

        Raises ValueError for a cell that is no date in the column's order, and LayoutError if the order is open.
        """
        try:
            return parse_date(written, self.order)
        except AmbiguousDate:
            if self.order or not possible_orders(written):
                raise
        self._find_order()  # No date in the first rows needed an order.
        if self.question:
            raise open_questions(self._table.sheet.path, [self.question])
        return parse_date(written, self.order)

    def _find_order(self) -> None:
        """Sets `order`, or else `question`. One date that fits a single order decides, if none contradicts it."""
        progress = self._table.sheet.fraction_read
        orders_seen = _orders_seen(row.cells[self._column] for row in self._table.rows() if not row.fault)
        self._table.sheet.fraction_read = progress
        self.order = next(iter(orders_seen)) if len(orders_seen) == 1 else self._usual
        if self.order:
            return
        wording = FileProblem.DATE_ORDERS_MIXED if orders_seen else FileProblem.DATE_ORDER_UNCLEAR
        self.question = LayoutQuestion(wording(header=self._table.headers[self._column]), _ORDERS, Setting.DATE_ORDER)


def _orders_seen(dates: Iterable[str]) -> set[DateOrder]:
    """Gives the orders that some date fits alone. Stops once a thousand agree, so as not to read a long file twice."""
    orders_seen: set[DateOrder] = set()
    agreeing = 0
    for written in dates:
        if len(orders := possible_orders(written)) == 1:
            orders_seen |= orders
            agreeing += 1
            if len(orders_seen) > 1 or agreeing == 1000:
                break
    return orders_seen
