"""The form that assigns a table's columns to their roles."""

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

_ROLE_TITLES = {
    Role.TEXT: "Report text",
    Role.REPORT_ID: "Accession",
    Role.PATIENT_ID: "Patient id",
    Role.COLLECTED: "Collection date",
    Role.LAB: "Lab",
    Role.LINE: "Line number",
    Role.STATUS: "Report status",
    Role.NAME: "Patient name",
    Role.BIRTH_DATE: "Birth date",
    Role.SEX: "Sex",
}
_VALUE_TITLES = {
    NO_COLUMN: "None",
    ROW_ORDER: "In the order of the rows",
    DateOrder.DAY_FIRST: "Day first",
    DateOrder.MONTH_FIRST: "Month first",
    DateOrder.YEAR_FIRST: "Year first",
}


class _MultiSelectBox(QComboBox):
    """Looks like a combo box, but opens a menu in which several items can be ticked."""

    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=10)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName(name)
        self.menu = QMenu(self)

    @property
    def checked(self) -> tuple[str, ...]:
        return tuple(action.data() for action in self.menu.actions() if action.isChecked())

    def set_choices(self, entries: Sequence[str], checked: Sequence[str], if_none: str = "Choose…") -> None:
        set_items(self, [(", ".join(checked) or if_none, None)], None)
        self.menu.clear()
        for entry in entries:
            action = self.menu.addAction(escape_mnemonics(entry))
            action.setCheckable(True)
            action.setChecked(entry in checked)
            action.setData(entry)

    def showPopup(self) -> None:
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))


class ColumnPicker(QWidget):
    """A combo box for each role, such as the patient id, over a preview of the table and under any open question.

    It emits `changed` with the user's options. Its owner then reads the file again, and calls `show_source`.
    """

    changed = Signal(LayoutOptions)
    all_sheets_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._options = LayoutOptions()
        self._source: Source | None = None
        self._text_columns = _MultiSelectBox(_ROLE_TITLES[Role.TEXT])
        self._text_columns.menu.triggered.connect(self._choose_text)
        self._name_columns = _MultiSelectBox(_ROLE_TITLES[Role.NAME])
        self._name_columns.menu.triggered.connect(lambda: self._assign(Role.NAME, self._name_columns.checked))
        self.boxes: dict[Role, QComboBox] = {
            role: combo_box(_ROLE_TITLES[role], partial(self._choose_column, role))
            for role in _ROLE_TITLES
            if role not in (Role.TEXT, Role.NAME)
        }
        self._date_order = combo_box("Date order", self._choose_date_order)
        self._sheet = combo_box("Sheet", self._choose_sheet)
        self._answer_grid = QGridLayout()
        self.question_bar = NoticeBar(frame(self._answer_grid))
        # So that a stray Enter answers nothing.
        self.question_bar.text_label.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.preview = RecordTable[Sequence[str]]("Preview")
        of_report = (self.boxes[role] for role in (Role.REPORT_ID, Role.COLLECTED, Role.LAB, Role.STATUS, Role.LINE))
        of_patient = (
            self.boxes[Role.PATIENT_ID],
            self._name_columns,
            self.boxes[Role.BIRTH_DATE],
            self.boxes[Role.SEX],
        )
        self._controls = (self._text_columns, *of_report, *of_patient, self._date_order, self._sheet)
        grid = captioned_grid(*self._controls)
        self.setLayout(vbox(self.question_bar, grid, self.preview, spacing=10, stretch=self.preview))

    def combo_box_has_focus(self) -> bool:
        """Whether the focus is in one of the combo boxes, as opposed to a button that answers a question."""
        return QApplication.focusWidget() in self._controls

    def show_source(self, source: Source, options: LayoutOptions, unread_sheets: Sequence[str]) -> None:
        """Shows how `source` was read with `options`. `unread_sheets` are its other sheets that may hold reports."""
        self._options, self._source = options, source
        text = (*source.columns.get(Role.TEXT, ()), *source.also_read)
        self._text_columns.set_choices(source.headers, text)
        self._name_columns.set_choices(source.headers, source.columns.get(Role.NAME, ()), "None")
        for role, box in self.boxes.items():
            names = (NO_COLUMN, ROW_ORDER, *source.headers) if role is Role.LINE else (NO_COLUMN, *source.headers)
            set_items(
                box,
                [(_VALUE_TITLES.get(name, name), name) for name in names],
                (*source.columns.get(role, ()), NO_COLUMN)[0],
            )
        set_items(
            self._date_order,
            [("As the dates show", ""), *((_VALUE_TITLES[each], each.value) for each in DateOrder)],
            str(source.date_order),
        )
        set_items(self._sheet, [(name, name) for name in source.sheets], source.sheet)
        self._sheet.setEnabled(len(source.sheets) > 1)
        uses = {header: f"→ {_ROLE_TITLES[role]}" for role, headers in source.columns.items() for header in headers}
        uses = dict.fromkeys(source.also_read, "→ Added to the text") | uses
        uses = dict.fromkeys(source.unread, "not read: names tumors") | uses
        columns = [
            TableColumn[Sequence[str]](
                f"{header}\n{uses.get(header, 'not read')}",
                itemgetter(index),
                50 if header in text else 16,
            )
            for index, header in enumerate(source.headers)
        ]
        self.preview.set_columns(columns, source.preview)
        self._show_question(*self._next_question(source, unread_sheets))

    def _next_question(self, source: Source, unread_sheets: Sequence[str]) -> tuple[str, dict[str, Callable[[], None]]]:
        """The text of the next question, or "", and the action of each answer's button, by the button's text.

        Only those in `source.questions` must be answered before the import can go on.
        """
        sheets = "both" if len(unread_sheets) == 1 else f"all {len(unread_sheets) + 1}"
        read_all: dict[str, Callable[[], None]] = {f"Read {sheets} sheets": self.all_sheets_requested.emit}
        question = next(iter(source.questions), None)
        if question and question.about is Setting.SHEET:
            names = ", ".join(question.candidates)
            return f"Several sheets hold reports: {names}.", read_all | {f"Only {source.sheet}": self._choose_sheet}
        if unread_sheets and not question:
            return f"These sheets may hold reports too, and will not be read: {', '.join(unread_sheets)}.", read_all
        if question := question or next(iter(source.doubts), None):
            return str(question.text), {
                _VALUE_TITLES.get(each, each): partial(self._set_options, self._options.answered(question, each))
                for each in question.candidates
            }
        for header in (each for each in source.unread if not any(each in named for named in source.columns.values())):
            text = f'The column "{header}" names tumors that the text does not. Such reports will go to review.'
            ticked = self._text_columns.checked
            return text, {
                "Read it as text": partial(self._set_text_columns, (*ticked, header)),
                "Set it aside": partial(self._set_text_columns, ticked, aside=header),
            }
        return "", {}

    def _show_question(self, question: str, answers: dict[str, Callable[[], None]]) -> None:
        while item := self._answer_grid.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self.question_bar.set_text(question)
        previous: QWidget = self.question_bar.text_label
        for index, (text, on_answer) in enumerate(answers.items()):
            answer_button = button(escape_mnemonics(text[:24]), on_answer)
            self._answer_grid.addWidget(answer_button, *divmod(index, 3))
            self.setTabOrder(previous, answer_button)
            previous = answer_button

    def _choose_sheet(self) -> None:
        self._set_options(LayoutOptions(sheet=self._sheet.currentData(), labels=self._options.labels))

    def _set_options(self, options: LayoutOptions) -> None:
        self._options = options  # A second change may come before the file has been read again.
        self.changed.emit(options)

    def _choose_column(self, role: Role) -> None:
        name = self.boxes[role].currentData()
        self._assign(role, () if name == NO_COLUMN else (name,))

    def _choose_text(self) -> None:
        self._set_text_columns(self._text_columns.checked)

    def _set_text_columns(self, ticked: Sequence[str], aside: str = "") -> None:
        """A column that was read and is no longer `ticked` is set aside, as is `aside`."""
        assert self._source
        source = self._source
        dropped = (*source.set_aside, *source.columns[Role.TEXT], *source.also_read, aside)
        self._options = replace(self._options, set_aside=tuple(each for each in dropped if each not in ("", *ticked)))
        # Making a text column of one whose prose is read anyway would change the text of every other row.
        self._assign(Role.TEXT, tuple(each for each in ticked if each not in source.also_read) or tuple(ticked))

    def _assign(self, role: Role, headers: tuple[str, ...]) -> None:
        """Gives `role` to these columns. A column has one role, so it loses any that the user gave it before."""
        others = {each: names for each, names in self._options.columns.items() if not set(names) & set(headers)}
        self._set_options(replace(self._options, columns=others | {role: headers}))

    def _choose_date_order(self) -> None:
        order = self._date_order.currentData()
        self._set_options(replace(self._options, date_order=DateOrder(order) if order else None))
