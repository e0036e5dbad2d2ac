"""One order of day and month for a whole column."""

from collections.abc import Iterable

from regdesk.domain.dates import AmbiguousDate, DateOrder, parse_date, possible_orders
from regdesk.domain.errors import UserError
from regdesk.intake.layout import Question, Setting
from regdesk.intake.table import Table

UNREADABLE_DATE = "The date could not be read, and was left empty."

_ORDERS = (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST)


class DateColumn:
    def __init__(self, table: Table, column: int, order: DateOrder | None) -> None:
        self._table, self._column = table, column
        self.order = order
        self.question: Question | None = None
        if not order and any(map(possible_orders, table.values(column))):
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
            raise UserError(f"{self._table.sheet.path.name}: {self.question.for_command_line()}")
        return parse_date(written, self.order)

    def _settle(self) -> None:
        """One row that fits a single order settles it, unless another row fits only the other."""
        progress = self._table.sheet.fraction_read
        shown = _orders_shown(row.cells[self._column] for row in self._table.rows() if not row.fault)
        self._table.sheet.fraction_read = progress
        if len(shown) == 1:
            self.order = shown.pop()
            return
        doubt = "Some dates have the day first and some the month" if shown else "No date shows its order"
        text = f'{doubt} in the column "{self._table.headers[self._column]}". Does the day or the month come first?'
        self.question = Question(text, _ORDERS, Setting.DATE_ORDER)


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
