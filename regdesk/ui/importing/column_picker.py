"""Shows what regdesk takes each column of a table for, over a preview, and lets the user say otherwise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QComboBox, QGridLayout, QMenu, QWidget

from regdesk.domain.dates import DateOrder
from regdesk.intake.options import NO_COLUMN, ROW_ORDER, LayoutOptions, Role, Setting
from regdesk.intake.source import Source
from regdesk.ui.widgets.controls import button, combo_box, escape_mnemonics, set_items
from regdesk.ui.widgets.layouts import captioned_grid, frame, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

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


class _Checklist(QComboBox):
    """Looks like the lists beside it, but several of its entries may be ticked."""

    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=10)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName(name)
        self.menu = QMenu(self)

    @property
    def checked(self) -> tuple[str, ...]:
        return tuple(action.data() for action in self.menu.actions() if action.isChecked())

    def offer(self, entries: Sequence[str], checked: Sequence[str]) -> None:
        set_items(self, [(", ".join(checked) or "Choose…", None)], None)
        self.menu.clear()
        for entry in entries:
            action = self.menu.addAction(escape_mnemonics(entry))
            action.setCheckable(True)
            action.setChecked(entry in checked)
            action.setData(entry)

    def showPopup(self) -> None:
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))


class ColumnPicker(QWidget):
    changed = Signal(LayoutOptions)
    all_sheets_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices = LayoutOptions()
        self._text = _Checklist(_TITLES[Role.TEXT])
        self._text.menu.triggered.connect(self._choose_text)
        self.boxes: dict[Role, QComboBox] = {
            role: combo_box(_TITLES[role], partial(self._choose, role)) for role in _TITLES if role is not Role.TEXT
        }
        self._order = combo_box("Date order", self._choose_order)
        self._sheet = combo_box("Sheet", self._choose_sheet)
        self._answers = QGridLayout()
        self.asking = NoticeBar(frame(self._answers))
        self.asking.text_label.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that no answer is there for a stray Enter.
        self.preview = RecordTable[Sequence[str]]("Preview")
        grid = captioned_grid(self._text, *self.boxes.values(), self._order, self._sheet)
        self.setLayout(vbox(self.asking, grid, self.preview, spacing=10, stretch=self.preview))

    def has_the_focus(self) -> bool:
        """In one of its lists. The answer to a question does not keep it."""
        return QApplication.focusWidget() in (self._text, *self.boxes.values(), self._order, self._sheet)

    def show_source(self, source: Source, choices: LayoutOptions, sheets_left: Sequence[str]) -> None:
        self._choices = choices
        text = source.columns.get(Role.TEXT, ())
        self._text.offer(source.headers, text)
        for role, box in self.boxes.items():
            names = (NO_COLUMN, *[ROW_ORDER] * (role is Role.LINE), *source.headers)
            set_items(
                box, [(_SPECIAL.get(name, name), name) for name in names], (*source.columns.get(role, ()), NO_COLUMN)[0]
            )
        set_items(
            self._order,
            [("As the dates show", ""), *((_SPECIAL[each], each.value) for each in DateOrder)],
            str(source.date_order),
        )
        set_items(self._sheet, [(name, name) for name in source.sheets], source.sheet)
        self._sheet.setEnabled(len(source.sheets) > 1)
        roles = {header: _TITLES[role] for role, headers in source.columns.items() for header in headers}
        columns = [
            TableColumn[Sequence[str]](
                f"{header}\n{'→ ' + roles[header] if header in roles else 'kept aside'}",
                itemgetter(at),
                50 if header in text else 16,
            )
            for at, header in enumerate(source.headers)
        ]
        self.preview.set_columns(columns, source.preview)
        self._ask(*self._question(source, sheets_left))

    def _question(self, source: Source, sheets_left: Sequence[str]) -> tuple[str, dict[str, Callable[[], None]]]:
        """With its answers. Only the source's own questions must be answered before going on."""
        sheets = "both" if len(sheets_left) == 1 else f"all {len(sheets_left) + 1}"
        every: dict[str, Callable[[], None]] = {f"Read {sheets} sheets": self.all_sheets_requested.emit}
        question = next(iter(source.questions), None)
        if question and question.about is Setting.SHEET:
            names = ", ".join(question.candidates)
            return f"Several sheets hold reports: {names}.", every | {f"Only {source.sheet}": self._choose_sheet}
        if sheets_left and not question:
            return f"These sheets may hold reports too, and will not be read: {', '.join(sheets_left)}.", every
        if question := question or next(iter(source.doubts), None):
            return str(question.text), {
                _SPECIAL.get(each, each): partial(self._change, self._choices.answered(question, each))
                for each in question.candidates
            }
        return "", {}

    def _ask(self, question: str, answers: dict[str, Callable[[], None]]) -> None:
        while item := self._answers.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self.asking.set_text(question)
        before: QWidget = self.asking.text_label
        for at, (text, answered) in enumerate(answers.items()):
            choice = button(escape_mnemonics(text[:24]), answered)
            self._answers.addWidget(choice, *divmod(at, 3))
            self.setTabOrder(before, choice)
            before = choice

    def _choose_sheet(self) -> None:
        self._change(LayoutOptions(sheet=self._sheet.currentData(), labels=self._choices.labels))

    def _change(self, choices: LayoutOptions) -> None:
        self._choices = choices  # A second change may come before the file has been read again.
        self.changed.emit(choices)

    def _choose(self, role: Role) -> None:
        name = self.boxes[role].currentData()
        self._assign(role, () if name == NO_COLUMN else (name,))

    def _choose_text(self) -> None:
        self._assign(Role.TEXT, self._text.checked)

    def _assign(self, role: Role, headers: tuple[str, ...]) -> None:
        """A column has one role, so it leaves any that the user gave it before."""
        others = {each: names for each, names in self._choices.columns.items() if not set(names) & set(headers)}
        self._change(replace(self._choices, columns=others | {role: headers}))

    def _choose_order(self) -> None:
        order = self._order.currentData()
        self._change(replace(self._choices, date_order=DateOrder(order) if order else None))
