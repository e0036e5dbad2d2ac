"""One order of day and month for a whole column."""

import re
from collections.abc import Iterable

from regdesk.domain.dates import AmbiguousDate, DateOrder, parse_date, possible_orders
from regdesk.domain.messages import FileProblem
from regdesk.intake.failures import LayoutError
from regdesk.intake.options import LayoutQuestion, Setting
from regdesk.intake.tables.table import InputTable

_ORDERS = (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST)
_YEAR_MAY_BE_FIRST = re.compile(r"\D*\d\d\D+(0?\d|1[0-2])\D+\d\d?(?!\d)")


class DateColumn:
    def __init__(self, table: InputTable, column: int, order: DateOrder | None, usual: DateOrder | None = None) -> None:
        """`order` outranks what the dates show, and `usual` counts only where they leave it open."""
        self._table, self._column, self._usual = table, column, usual
        self.order = order
        self.question: LayoutQuestion | None = None
        needing_order = list(filter(possible_orders, table.values(column)))
        if not order and usual is DateOrder.YEAR_FIRST and all(map(_YEAR_MAY_BE_FIRST.match, needing_order)):
            self.order = usual  # 25/03/14 only seems to settle it for the day.
        if not self.order and needing_order:
            self._settle()

    def read(self, written: str) -> str:
        """Raises ValueError for a cell that is no date in the column's order."""
        try:
            return parse_date(written, self.order)
        except AmbiguousDate:
            if self.order or not possible_orders(written):
                raise
        self._settle()  # The first rows gave no cause to.
        if self.question:
            raise LayoutError(self._table.sheet.path, self.question.unanswered)
        return parse_date(written, self.order)

    def _settle(self) -> None:
        """One row that fits a single order settles it, unless another row fits only the other."""
        progress = self._table.sheet.fraction_read
        shown = _orders_shown(row.cells[self._column] for row in self._table.rows() if not row.fault)
        self._table.sheet.fraction_read = progress
        self.order = next(iter(shown)) if len(shown) == 1 else self._usual
        if self.order:
            return
        doubt = FileProblem.DATE_ORDERS_MIXED if shown else FileProblem.DATE_ORDER_UNCLEAR
        self.question = LayoutQuestion(doubt(header=self._table.headers[self._column]), _ORDERS, Setting.DATE_ORDER)


def _orders_shown(dates: Iterable[str]) -> set[DateOrder]:
    """Stops after a thousand rows agree, so that a long file is not read twice."""
    shown: set[DateOrder] = set()
    agreeing = 0
    for written in dates:
        if len(orders := possible_orders(written)) == 1:
            shown |= orders
            agreeing += 1
            if len(shown) > 1 or agreeing == 1000:
                break
    return shown
