"""Shows what regdesk takes each column of a table for, over a preview, and lets the user say otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QMenu, QPushButton, QWidget

from regdesk.intake.layout import NO_COLUMN, ROW_ORDER, Choices, DateOrder, Role
from regdesk.intake.source import Source
from regdesk.ui.widgets.basics import STRETCH, button, column, combo, fill, frame, label, row
from regdesk.ui.widgets.table import Column, RecordTable

_TITLES = {
    Role.TEXT: "Report text",
    Role.REPORT_ID: "Accession",
    Role.PATIENT_ID: "Patient id",
    Role.COLLECTED: "Collection date",
    Role.LAB: "Lab",
    Role.LINE: "Line number",
}
_SPECIAL = {
    NO_COLUMN: "None",
    ROW_ORDER: "In the order of the rows",
    DateOrder.DAY_FIRST: "Day first",
    DateOrder.MONTH_FIRST: "Month first",
    DateOrder.YEAR_FIRST: "Year first",
}


class ColumnPicker(QWidget):
    changed = Signal(Choices)

    def __init__(self) -> None:
        super().__init__()
        self._choices = Choices()
        self._text = QPushButton()
        self._text.setProperty("kind", "choice")
        self._text.setAccessibleName(_TITLES[Role.TEXT])
        self._text_menu = QMenu(self._text)
        self._text_menu.triggered.connect(self._choose_text)
        self._text.setMenu(self._text_menu)
        self.boxes: dict[Role, QComboBox] = {
            role: combo(_TITLES[role], partial(self._choose, role)) for role in _TITLES if role is not Role.TEXT
        }
        self._order = combo("Date order", self._choose_order)
        self._sheet = combo("Sheet", lambda: self._change(Choices(sheet=self._sheet.currentData())))
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for position, control in enumerate((self._text, *self.boxes.values(), self._order, self._sheet)):
            grid.addWidget(label(control.accessibleName(), "quiet"), position // 4 * 2, position % 4)
            grid.addWidget(control, position // 4 * 2 + 1, position % 4)
            grid.setColumnStretch(position % 4, 1)
        self.question = label("", wrap=True)
        self.question.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # No answer is the default, for a stray Enter to give.
        self._answers = row()
        self._asking = frame(column(self.question, row(self._answers, STRETCH)), "notice", 10)
        self.preview = RecordTable[Sequence[str]]("Preview")
        self.setLayout(column(self._asking, grid, self.preview, spacing=12))

    def show_source(self, source: Source, choices: Choices) -> None:
        self._choices = choices
        text = source.columns.get(Role.TEXT, ())
        self._text.setText((", ".join(text) or "Choose…")[:40].replace("&", "&&"))
        self._text_menu.clear()
        for header in source.headers:
            action = self._text_menu.addAction(header.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(header in text)
            action.setData(header)
        for role, box in self.boxes.items():
            names = (NO_COLUMN, *[ROW_ORDER] * (role is Role.LINE), *source.headers)
            fill(
                box, [(_SPECIAL.get(name, name), name) for name in names], (*source.columns.get(role, ()), NO_COLUMN)[0]
            )
        fill(
            self._order,
            [("As the dates show", ""), *((_SPECIAL[each], each.value) for each in DateOrder)],
            str(source.date_order),
        )
        fill(self._sheet, [(name, name) for name in source.sheets], source.sheet)
        self._sheet.setEnabled(len(source.sheets) > 1)
        roles = {header: _TITLES[role] for role, headers in source.columns.items() for header in headers}
        columns = [
            Column[Sequence[str]](
                f"{header}\n{'→ ' + roles[header] if header in roles else 'kept aside'}",
                itemgetter(at),
                50 if header in text else 16,
            )
            for at, header in enumerate(source.headers)
        ]
        self.preview.set_columns(columns, source.preview)
        self._ask(source)

    def _ask(self, source: Source) -> None:
        while item := self._answers.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self._asking.setVisible(bool(source.questions))
        for question in source.questions[:1]:
            self.question.setText(question.text)
            before: QWidget = self.question
            for candidate in question.candidates:
                answered = partial(self._change, self._choices.answered(question, candidate))
                choice = button(_SPECIAL.get(candidate, candidate)[:40].replace("&", "&&"), answered)
                self._answers.addWidget(choice)
                self.setTabOrder(before, choice)
                before = choice

    def _change(self, choices: Choices) -> None:
        self._choices = choices  # A second change may come before the file has been read again.
        self.changed.emit(choices)

    def _choose(self, role: Role) -> None:
        name = self.boxes[role].currentData()
        self._assign(role, () if name == NO_COLUMN else (name,))

    def _choose_text(self) -> None:
        self._assign(Role.TEXT, tuple(action.data() for action in self._text_menu.actions() if action.isChecked()))

    def _assign(self, role: Role, headers: tuple[str, ...]) -> None:
        """A column has one role, so it leaves any that the user gave it before."""
        others = {each: names for each, names in self._choices.columns.items() if not set(names) & set(headers)}
        self._change(replace(self._choices, columns=others | {role: headers}))

    def _choose_order(self) -> None:
        order = self._order.currentData()
        self._change(replace(self._choices, date_order=DateOrder(order) if order else None))
