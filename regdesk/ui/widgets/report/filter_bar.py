"""The search box and filters above a list of reports."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from regdesk.domain.dates import parse_date
from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.messages.reasons import kind_of_reason
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SearchBox, button, characters_width, combo_box, set_items
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox
from regdesk.ui.wording import STATUS_LABELS, class_name


class FilterBar(QWidget):
    """A search box, a combo box for each task, and filters by status, lab and collection date.

    With `for_review`, it matches only reports that wait for review, and offers their reasons in place of the status.
    """

    changed = Signal()
    return_pressed = Signal()

    def __init__(self, session: Session, for_review: bool) -> None:
        super().__init__()
        self._session, self._for_review = session, for_review
        self._import_key = 0
        self.search = SearchBox("Search", "Search text, ids or names (Ctrl+F)")
        self._since, self._until = SearchBox("Collected from", "From date"), SearchBox("Collected until", "To date")
        for box in (self.search, self._since, self._until):
            box.search_changed.connect(self.changed)
            box.returnPressed.connect(self.return_pressed)
        for box in (self._since, self._until):
            box.setFixedWidth(characters_width(self, 12) + 24)
            box.setToolTip("A collection date, year first: 2024, 2024-03 or 2024-03-14")
        self._code_boxes: dict[str, QComboBox] = {}
        self._first_tasks, self._more_tasks = hbox(spacing=6), hbox(STRETCH, spacing=6)
        self._status_or_reason = combo_box("Reason" if for_review else "Status", self.changed.emit)
        self._lab = combo_box("Lab", self.changed.emit, 7)
        self._all_imports_button = button("Show every import", lambda: self.reset(), "plain")
        boxes = (self._first_tasks, self._status_or_reason, self._lab, self._since, self._until)
        layout = hbox(self.search, *boxes, self._all_imports_button, spacing=6)
        self.search.setMinimumWidth(characters_width(self, 16))
        layout.setStretchFactor(self.search, 3)
        layout.setStretchFactor(self._status_or_reason, 2 if for_review else 0)
        self.setLayout(vbox(layout, self._more_tasks, spacing=4))
        session.overview_changed.connect(self._update_choices)
        session.cleared.connect(self.reset)
        self._update_choices()
        self._all_imports_button.hide()

    @property
    def filter(self) -> Filter:
        """The filter that the controls describe. A partial end date, such as 2024-03, includes all of its period."""
        status = self._status_or_reason.currentData()
        until = _typed_date(self._until)
        return Filter(
            search=self.search.text().strip(),
            codes={task: box.currentData() for task, box in self._code_boxes.items() if box.currentData()},
            status=Status.REVIEW if self._for_review else Status(status) if status else None,
            lab=self._lab.currentData(),
            since=_typed_date(self._since),
            until=until and until + "-12-31"[len(until) - 4 :],
            reason=self._reason,
            import_key=self._import_key,
        )

    def reset(self, import_key: int = 0, search: str = "") -> None:
        """Clears the filters, except for the given import and search text."""
        self._import_key = import_key
        self._all_imports_button.setVisible(bool(import_key))
        self.search.setText(search)
        for box in (self._since, self._until):
            box.clear()
        for choice in (*self._code_boxes.values(), self._status_or_reason, self._lab):
            choice.setCurrentIndex(0)
        self.changed.emit()

    @property
    def _reason(self) -> Reason | None:
        return Reason.__members__.get(self._status_or_reason.currentData()) if self._for_review else None

    def _update_choices(self) -> None:
        overview, reason = self._session.overview, self._reason
        reasons = sorted((kind_of_reason(each), each.name) for each in {*overview.reasons, *filter(None, [reason])})
        statuses = [(text, status.value) for status, text in STATUS_LABELS.items()]
        self._update_task_boxes(overview.tasks)
        for box, any_text, items in (
            (
                self._status_or_reason,
                "All reasons" if self._for_review else "Any status",
                reasons if self._for_review else statuses,
            ),
            (self._lab, "All labs", [(lab, lab) for lab in overview.labs]),
        ):
            set_items(box, [(any_text, ""), *items], box.currentData())
        self._lab.setVisible(bool(overview.labs))

    def _update_task_boxes(self, tasks: list[Task]) -> None:
        if list(self._code_boxes) != [task.name for task in tasks]:
            for box in self._code_boxes.values():
                box.hide()
                box.deleteLater()
            self._code_boxes = {task.name: combo_box(task.title, self.changed.emit, 12) for task in tasks}
            previous: QWidget = self.search
            for position, box in enumerate(self._code_boxes.values()):
                layout = self._first_tasks if position < 2 else self._more_tasks
                layout.insertWidget(layout.count() - (position >= 2), box)
                box.setMinimumWidth(1)  # So that many tasks do not widen the window.
                self.setTabOrder(previous, box)
                previous = box
        for task in tasks:
            describe = task.describe if task.name == METASTASIS.name else partial(class_name, task)
            any_text = "All groups" if task.name == TUMOR_GROUP.name else f"Any {task.title.lower()}"
            box = self._code_boxes[task.name]
            set_items(box, [(any_text, ""), *((describe(code), code) for code in task.choices)], box.currentData())


def _typed_date(box: QLineEdit) -> str:
    """The date in `box` in ISO form. If the text is not yet a date, strikes it through and returns ""."""
    try:
        iso_date = parse_date(box.text())
    except ValueError:
        iso_date = ""
    font = box.font()
    font.setStrikeOut(bool(box.text()) and not iso_date)
    box.setFont(font)
    return iso_date
